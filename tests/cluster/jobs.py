"""Submits the jobs of slurm/ as users do, and steers them. It needs scripts/local-slurm."""

import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
VALUERANK = os.environ["VALUERANK"]
SRUN, MPIRUN = "", "launcher=(mpirun)"


def output(*command):
    return subprocess.check_output(command, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 400
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(output("squeue") + output("sh", "-c", "tail -n 30 $TMPDIR/*/*.log"))
        time.sleep(0.2)


class Job:
    """One submission from a folder of its own.

    `site` is added to the settings. Each rank runs the shell commands `before` and then the
    program, so a test can hold a job where it wants to disturb it, however slow the machine.
    """

    def __init__(self, folder, script, arguments, site, before="", options="--ntasks 2"):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        program = folder / "the program"
        program.write_text(
            "#!/bin/bash\n"
            "run=$((${SLURM_RESTART_COUNT:-0} + 1)) rank=$PMIX_RANK\n"
            'hold() { touch "held$run"; exec sleep 1000; }\n'
            f'echo $$ > "pid$rank"\n{before}\nexec {shlex.quote(VALUERANK)} "$@"\n'
        )
        program.chmod(0o755)
        settings = folder / "my site.sh"
        settings.write_text(
            f'source "$slurm/site.sh"\nprogram={shlex.quote(str(program))}\n'
            f"scratch={shlex.quote(str(folder / 'scratch'))}\n"
            f"python={shlex.quote(sys.executable)}\ncheckpoint_seconds=0.1\n{site}\n"
        )
        command = [ROOT / "slurm/submit", "--parsable", *options.split(), ROOT / "slurm" / script]
        self.id = subprocess.check_output(
            [*command, *shlex.split(arguments)],
            cwd=folder,
            env={**os.environ, "VALUERANK_SITE": settings.name},
            text=True,
        ).strip()

    def field(self, name):
        """With an entry for each task of an array."""
        return re.findall(rf"\b{name}=(\S+)", output("scontrol", "show", "job", self.id))

    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def has_ended(self):
        return set(self.field("JobState")) <= {"COMPLETED", "FAILED", "CANCELLED"}

    def wait_for_file(self, pattern):
        wait_for(lambda: any(self.folder.glob(pattern)) or self.has_ended())
        assert any(self.folder.glob(pattern)), self.log()

    def warn(self, task=""):
        """As SLURM does before the time limit."""
        output("scancel", "--batch", "--signal", "USR1", self.id + task)

    def expect(self, status, restarts):
        wait_for(self.has_ended)
        outcome = set(self.field("ExitCode")), sum(map(int, self.field("Restarts")))
        assert outcome == ({f"{status}:0"}, restarts), f"{outcome}\n{self.log()}"
