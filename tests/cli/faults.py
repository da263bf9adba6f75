"""Kills, full disks and failed allocations: none may hang, exit 0 or harm an earlier file."""

import contextlib
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from program import COMMAND, ProgramTest

PROGRAM = COMMAND[-1]
PRIVATE_MOUNTS = ["unshare", "--map-root-user", "--mount"]
PATIENCE = 120
EARLIER = b"an earlier result"


class FaultTest(ProgramTest):
    def start(self, arguments: str, ranks: int) -> subprocess.Popen[str]:
        """Each rank first leaves its process id in a file."""
        launcher = COMMAND[:-1] if ranks > 1 else []
        note = ["sh", "-c", 'echo $$ > "pid${OMPI_COMM_WORLD_RANK:-0}" && exec "$@"', "sh"]
        run = subprocess.Popen(
            [*launcher, *note, PROGRAM, *shlex.split(arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(run)
        self.addCleanup(run.send_signal, signal.SIGCONT)
        self.addCleanup(run.terminate)
        return run

    def process_of(self, rank: int) -> int:
        return int((self.folder / f"pid{rank}").read_text())

    def wait_until(self, condition: Callable[[], object], run: subprocess.Popen[str]) -> None:
        """Or until the run has ended."""
        deadline = time.monotonic() + PATIENCE
        while not condition() and run.poll() is None:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.001)

    def expect_failure(self, run: subprocess.Popen[str], cause: str) -> None:
        errors = run.communicate(timeout=PATIENCE)[1]
        self.assertEqual(run.returncode, 1, errors)
        self.assertEqual(errors.count("valuerank: "), 1, errors)
        self.assertIn(cause, errors)

    def unfinished(self, folder: str = ".") -> list[Path]:
        return list((self.folder / folder).glob(".valuerank-*"))


class KillTest(FaultTest):
    def is_writing(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return any(path.stat().st_size > 1 << 16 for path in self.unfinished())
        return False

    def stop_while_writing(self, name: str, ranks: int) -> subprocess.Popen[str]:
        """Stops the first rank, which alone can put the file in place."""
        for _ in range(10):
            (self.folder / name).write_bytes(EARLIER)
            run = self.start(f"generate gen:garnet,n=1e5 -o {name}", ranks)
            self.wait_until(self.is_writing, run)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process_of(0), signal.SIGSTOP)
                status = Path(f"/proc/{self.process_of(0)}/status")
                self.wait_until(lambda status=status: "(stopped)" in status.read_text(), run)
                if self.is_writing():
                    return run
                os.kill(self.process_of(0), signal.SIGCONT)
            run.wait(PATIENCE)
        self.fail("the run was never caught writing")

    def write_another_file(self) -> None:
        job = [PROGRAM, "generate", "gen:tandem,n=4", "-o", self.folder / "other.h5"]
        subprocess.run(job, stdout=subprocess.DEVNULL, check=True, timeout=PATIENCE)

    def test_the_next_run_clears_up_after_a_killed_one(self) -> None:
        for name, ranks, victim in [("m.h5", 1, 0), ("m.h5", 3, 1), ("m.csv", 3, 0)]:
            run = self.stop_while_writing(name, ranks)
            left = self.unfinished()
            self.write_another_file()
            self.assertTrue(any(path.exists() for path in left), "a living run has lost its file")
            os.kill(self.process_of(victim), signal.SIGKILL)
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.process_of(0), signal.SIGKILL)
            self.assertNotEqual(run.wait(PATIENCE), 0)
            self.assertEqual((self.folder / name).read_bytes(), EARLIER)
            self.write_another_file()
            self.assertEqual(self.unfinished(), [])

    def test_a_terminated_run_leaves_nothing(self) -> None:
        run = self.stop_while_writing("m.csv", 1)
        run.terminate()
        run.send_signal(signal.SIGCONT)
        self.assertEqual(run.wait(PATIENCE), -signal.SIGTERM)
        self.assertEqual((self.folder / "m.csv").read_bytes(), EARLIER)
        self.assertEqual(self.unfinished(), [])


@unittest.skipUnless("MAY_MOUNT" in os.environ, "io/result_test.cpp stands in, with a size limit")
class DiskTest(FaultTest):
    def mount(self, options: str) -> Path:
        disk = self.folder / "disk"
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", disk], check=True)
        self.addCleanup(subprocess.run, ["umount", disk], check=True)
        return disk

    def test_a_full_disk(self) -> None:
        disk = self.mount("size=256k")
        evaluate = "evaluate gen:tandem,n=2e4 --discount 0.5"
        generate = "generate gen:tandem,n=1e4"
        for job, name in [
            (evaluate, "r.h5"),
            (evaluate, "r.csv"),
            (generate, "m.h5"),
            (generate, "m.tra"),
        ]:
            (disk / name).write_bytes(EARLIER)
            for ranks in [1, 3]:
                run = self.start(f"{job} -o disk/{name}", ranks)
                self.expect_failure(run, "No space left on device")
                self.assertEqual((disk / name).read_bytes(), EARLIER)
                self.assertEqual(list(disk.iterdir()), [disk / name])
            (disk / name).unlink()

    def test_two_outputs_that_do_not_both_fit_replace_neither(self) -> None:
        disk = self.mount("size=256k")
        job = "solve gen:garnet,n=3600,actions=2 --discount 0.5 --q-values disk/q.csv"
        for name, ranks in [("r.csv", 1), ("r.h5", 3)]:
            for earlier in ["q.csv", name]:
                (disk / earlier).write_bytes(EARLIER)
            self.expect_failure(self.start(f"{job} -o disk/{name}", ranks), "No space left")
            self.assertEqual({path.read_bytes() for path in disk.iterdir()}, {EARLIER})

    def test_an_unwritable_path_is_found_before_the_model_is_read(self) -> None:
        self.mount("ro")
        for job in ["solve absent.h5 --discount 0.5 --q-values", "convert absent.h5 -o"]:
            self.expect_failure(self.start(f"{job} disk/r.h5", 3), "Read-only file system")


class MemoryTest(FaultTest):
    def starve(self, arguments: str, rank: int, spare: int) -> subprocess.Popen[str]:
        """Leaves a rank `spare` bytes beyond what MPI has taken, while PETSc waits for options."""
        pipe = self.folder / "options"
        os.mkfifo(pipe)
        run = self.start(f"{arguments} -options_file options", 3)
        limited = False

        def feed() -> None:
            nonlocal limited
            with (
                contextlib.suppress(OSError),
                open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "w"),
            ):
                if not limited:
                    process = self.process_of(rank)
                    pages = int(Path(f"/proc/{process}/statm").read_text().split()[0])
                    limit = pages * resource.getpagesize() + spare
                    resource.prlimit(process, resource.RLIMIT_AS, (limit, limit))
                    limited = True

        self.wait_until(feed, run)
        pipe.unlink()
        return run

    def test_one_rank_runs_out_of_memory(self) -> None:
        # The promise of memory keeps the run from being refused before it starts.
        job = "evaluate gen:garnet,n=3e5 --discount 0.9 --memory-per-rank 9G -o r.h5"
        for options, rank, spare in [
            ("", 2, 16 << 20),
            (
                "--method petsc -ksp_type gmres -ksp_gmres_restart 900 -ksp_gmres_preallocate",
                0,
                200 << 20,
            ),
        ]:
            (self.folder / "r.h5").write_bytes(EARLIER)
            self.expect_failure(self.starve(f"{job} {options}", rank, spare), "out of memory")
            self.assertEqual((self.folder / "r.h5").read_bytes(), EARLIER)
            self.assertEqual(self.unfinished(), [])


def may_mount() -> bool:
    trial = [*PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "none", Path(__file__).parent]
    with contextlib.suppress(FileNotFoundError):
        return subprocess.run(trial, capture_output=True).returncode == 0
    return False


if __name__ == "__main__":
    if "MAY_MOUNT" not in os.environ and may_mount():
        os.environ["MAY_MOUNT"] = "1"
        os.execvp(PRIVATE_MOUNTS[0], [*PRIVATE_MOUNTS, sys.executable, *sys.argv])
    unittest.main()
