"""Checkpoints as a queue meets them: signals, kills, damage, full disks and other rank counts.

VALUERANK names the program, and MPIEXEC starts a number of ranks.
"""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py

QUEUE = "gen:tandem,n=2500"
DISCOUNTED = f"evaluate {QUEUE} --discount 0.99"
# This method would take hours, so that whatever a test does to the run, it does mid-solve.
SLOW_PROBLEM = "evaluate gen:tandem,n=40000 --discount 0.9999999 --tol 1e-5"
ENDLESS = f"{SLOW_PROBLEM} --method power"
CHAIN = "state,next_state,probability\na,b,1\nb,a,{0}\nb,c,{0}\nc,a,1\n"


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.0005)


class Checkpoints(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "saved"

    def start(self, arguments: str, ranks: int = 1, before: str = "") -> "subprocess.Popen[str]":
        """Each rank leaves its process id in a file, and runs the shell commands `before`."""
        for old in self.folder.glob("pid*"):
            old.unlink()
        launcher = [*shlex.split(os.environ["MPIEXEC"]), str(ranks)] if ranks > 1 else []
        script = f'echo $$ > pid${{OMPI_COMM_WORLD_RANK:-0}}; {before} exec "$@"'
        words = [os.environ["VALUERANK"], *shlex.split(arguments), "--json"]
        if "--checkpoint " not in arguments:
            words += ["--checkpoint", "saved"]
        process = subprocess.Popen(
            [*launcher, "sh", "-c", script, "sh", *words],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.terminate)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int) -> tuple[str, str]:
        output, errors = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def summary(self, arguments: str, ranks: int = 1, status: int = 0) -> Any:
        return json.loads(self.finish(self.start(arguments, ranks), status)[0])

    def send(self, rank: int, number: signal.Signals) -> None:
        os.kill(int((self.folder / f"pid{rank}").read_text()), number)

    def refuse(self, arguments: str, cause: str, ranks: int = 1, status: int = 3) -> None:
        before = self.file.read_bytes()
        errors = self.finish(self.start(arguments, ranks), status)[1]
        self.assertEqual(errors.count("valuerank: "), 1, errors)
        self.assertIn(cause, errors)
        self.assertEqual(self.file.read_bytes(), before)

    def verify(self, model: str, *options: str) -> None:
        command = [os.environ["VALUERANK"], "verify", model, "result.h5", *options]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def finish_slow_problem(self, ranks: int) -> None:
        self.assertTrue(self.summary(f"{SLOW_PROBLEM} -o result.h5", ranks)["resumed"])
        self.verify(SLOW_PROBLEM.split()[1], "--tol", "1e-5")

    def test_each_command_goes_on_from_the_work_limit_on_other_ranks(self) -> None:
        for command, ranks, later_ranks in [
            (DISCOUNTED, 1, 3),
            ("pagerank gen:sticky-grid,n=2500 --damping 0.99", 2, 1),
            ("solve gen:inventory,n=300 --discount 0.99", 3, 1),
            ("stationary gen:garnet,n=2500,successors=3", 1, 2),
        ]:
            with self.subTest(command):
                fresh = self.summary(command)
                self.assertFalse(fresh["resumed"])
                self.file.unlink()
                self.summary(f"{command} --max-work {0.7 * fresh['work']}", ranks, status=4)
                resumed = self.summary(f"{command} -o result.h5", later_ranks)
                self.assertTrue(resumed["resumed"])
                self.assertLess(resumed["work"], 0.8 * fresh["work"])
                self.verify(command.split()[1])
                self.file.unlink()

    def test_a_finished_run_is_only_certified_again_or_sharpened(self) -> None:
        self.summary(f"{DISCOUNTED} --tol 1e-5")
        self.assertLessEqual(self.summary(f"{DISCOUNTED} --tol 1e-5")["work"], 2)
        self.assertTrue(self.summary(f"{DISCOUNTED} --method push -o result.h5")["resumed"])
        self.verify(QUEUE)

    def test_a_signal_to_one_rank_saves_and_stops_all(self) -> None:
        process = self.start(f"{ENDLESS} --checkpoint-every 0.05 -o result.h5", 3)
        wait_for(self.file.exists)
        self.send(2, signal.SIGUSR1)
        self.assertFalse(json.loads(self.finish(process, 85)[0])["converged"])
        self.assertFalse((self.folder / "result.h5").exists())
        self.finish_slow_problem(2)

    def test_a_signal_at_the_very_start_is_answered_after_the_load(self) -> None:
        process = self.start(ENDLESS)

        def catches_signal() -> bool:
            status = Path(f"/proc/{process.pid}/status").read_text()
            caught = int(status.split("SigCgt:")[1].split()[0], 16)
            return bool(caught >> (signal.SIGUSR1 - 1) & 1)

        wait_for(catches_signal)
        process.send_signal(signal.SIGUSR1)
        self.finish(process, 85)
        self.assertTrue(self.file.exists())

    def test_a_rank_killed_mid_solve_or_mid_save_leaves_a_sound_checkpoint(self) -> None:
        for every, moment in [("0.2", "saved"), ("0", ".valuerank-*")]:
            with self.subTest(moment):
                process = self.start(f"{ENDLESS} --checkpoint-every {every}", 2)
                wait_for(self.file.exists)
                wait_for(lambda pattern=moment: any(self.folder.glob(pattern)))  # type: ignore[misc]
                self.send(1, signal.SIGKILL)
                process.communicate(timeout=120)
                self.assertNotIn(process.returncode, (0, 85))
                self.finish_slow_problem(1)
                self.file.unlink()

    def test_another_problem_is_refused_by_what_differs(self) -> None:
        (self.folder / "chain.csv").write_text(CHAIN.format(0.5))
        (self.folder / "copy.csv").write_text(CHAIN.format("5e-1"))
        (self.folder / "other.csv").write_text(CHAIN.format(0.5).replace("c,a", "c,b"))
        self.summary("evaluate chain.csv --rewards 1 --until a")
        self.assertTrue(self.summary("evaluate copy.csv --rewards 1 --until a")["resumed"])
        for arguments, cause in [
            ("evaluate other.csv --rewards 1 --until a", "differs in the transitions"),
            ("evaluate chain.csv --rewards 2 --until a", "differs in the rewards"),
            ("evaluate chain.csv --rewards 1 --until b", "differs in the target set"),
            ("evaluate chain.csv --rewards 1 --until a --discount 0.5", "discount 1"),
            ("evaluate chain.csv --reach a", "criterion until, not reach"),
            ("stationary chain.csv", "command evaluate, not stationary"),
        ]:
            self.refuse(arguments, cause)
        mdp = "gen:garnet,n=2,actions=2,successors=2 --discount 0.5"
        (self.folder / "first.csv").write_text("state,action\n0,0\n1,0\n")
        (self.folder / "second.csv").write_text("state,action\n0,0\n1,1\n")
        for first, second, cause in [
            ("pagerank chain.csv", "pagerank chain.csv --damping 0.5", "damping 0.85, not 0.5"),
            ("pagerank chain.csv", "pagerank chain.csv --restart a", "differs in the restart"),
            (f"solve {mdp}", f"solve {mdp} --minimize", "objective maximize, not minimize"),
            (
                f"evaluate {mdp} --policy first.csv",
                f"evaluate {mdp} --policy second.csv",
                "policy.",
            ),
        ]:
            self.file.unlink()
            self.summary(first)
            self.refuse(second, cause)

    def test_a_damaged_checkpoint_is_refused_and_left_alone(self) -> None:
        self.summary(f"{DISCOUNTED} -o result.h5")
        intact = self.file.read_bytes()
        with h5py.File(self.file) as file:
            place = file["value"].id.get_offset() + 8 * 2000
        flipped = intact[:place] + bytes([intact[place] ^ 1]) + intact[place + 1 :]
        result = (self.folder / "result.h5").read_bytes()
        for content, ranks in [
            (flipped, 3),
            (intact[:place], 2),
            (intact[:-1], 1),
            (b"", 1),
            (result, 1),
        ]:
            self.file.write_bytes(content)
            self.refuse(DISCOUNTED, "cannot resume from the checkpoint saved", ranks)

    def test_a_full_disk_costs_neither_the_last_checkpoint_nor_the_answer(self) -> None:
        command = "evaluate gen:garnet,n=100 --discount 0.99"
        self.summary(f"{command} --max-work 4", status=4)
        before = self.file.read_bytes()
        process = self.start(
            f"{command} --checkpoint-every 0 -o result.csv", before="ulimit -f 16;"
        )
        output, errors = self.finish(process, 1)
        self.assertTrue(json.loads(output)["converged"])
        self.assertIn("cannot write saved", errors)
        self.assertEqual(len((self.folder / "result.csv").read_text().splitlines()), 101)
        self.assertEqual(self.file.read_bytes(), before)
        self.assertEqual(list(self.folder.glob(".valuerank-*")), [])

    def test_what_cannot_work_is_refused_before_the_model_is_read(self) -> None:
        self.file.write_text("")
        command = "evaluate missing.csv --discount 0.5"
        self.refuse(f"{command} --checkpoint no/folder", "cannot write no/folder", status=1)
        self.refuse(f"{command} --checkpoint same.h5 -o ./same.h5", "another file", status=2)
        self.refuse(f"{command} --method monte-carlo", "--checkpoint", status=2)

    def test_no_output_replaces_an_input(self) -> None:
        self.file = self.folder / "chain.csv"
        self.file.write_text(CHAIN.format(0.5))
        for arguments in [
            "stationary chain.csv -o ./chain.csv",
            "stationary chain.csv --checkpoint chain.csv",
            f"solve {QUEUE} --discount 0.5 --rewards chain.csv --q-values chain.csv",
        ]:
            self.refuse(arguments, "would replace the input chain.csv", status=2)


if __name__ == "__main__":
    unittest.main()
