"""Counts on a moderate number of ranks, by the script that also models more."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "scaling.py"
RANKS = 19  # Enough to relay messages, with a short last row in their square.


def rows_of(table):
    titles, _, *rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    return [dict(zip(titles, row, strict=True)) for row in rows]


class Scaling(unittest.TestCase):
    def test_passes_grow_little_and_the_model_gives_the_traffic(self):
        command = [sys.executable, SCRIPT, "--program", os.environ["VALUERANK"]]
        command += f"--states {RANKS * 1000} --ranks 1 9 {RANKS} --jobs evaluate".split()
        output = subprocess.check_output([*command, "--families", "garnet"], text=True)
        [one, few, many], _, [check], model = map(rows_of, output.strip().split("\n\n")[1::2])
        self.assertLessEqual(float(many["passes"]), 1.5 * float(one["passes"]))
        # Sent directly, the messages would grow with the other ranks, from 8 to 18.
        self.assertLess(int(many["messages"]), 1.5 * int(few["messages"]))
        self.assertAlmostEqual(int(check["messages"]) / int(check["modelled"]), 1, delta=0.25)
        self.assertLess(float(model[-1]["total"]), float(model[-1]["total if direct"]) / 5)


if __name__ == "__main__":
    unittest.main()
