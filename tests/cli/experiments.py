"""The experiment scripts, at a tiny size. They start the program themselves, on one rank."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[2]


class Experiments(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def table_of(self, script, *arguments):
        command = [sys.executable, ROOT / "scripts" / script, "--program", os.environ["VALUERANK"]]
        command += ["--states", "100", "--seeds", "1", *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True).splitlines()

    def test_figure1_is_drawn_again_from_its_traces(self):
        table = self.table_of("figure1.py")
        self.assertEqual(len(table), 2 + 6)
        with h5py.File(self.folder / "figure1.h5") as traces:
            for case in traces.values():
                self.assertEqual(len(case), 4)
                self.assertLessEqual(max(run["1/residual"][-1] for run in case.values()), 1e-10)
        self.assertEqual(self.table_of("figure1.py", "--redraw", "--figure", "again.png"), table)
        self.assertTrue((self.folder / "again.png").read_bytes().startswith(b"\x89PNG"))

    def test_irreversible_owns_up_to_its_limits(self):
        table = self.table_of("irreversible.py", ROOT / "examples/machine.txt", "--max-work", "9")
        self.assertEqual(len(table), 2 + 8)
        self.assertIn("1 of 1 stopped short", table[2])
        self.assertTrue((self.folder / "irreversible.png").exists())


if __name__ == "__main__":
    unittest.main()
