"""Runs the program as users do. VALUERANK names it, and LAUNCHER starts its ranks."""

import csv
import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = [*shlex.split(os.environ["LAUNCHER"]), os.environ["VALUERANK"]]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MACHINE = f"{EXAMPLES}/machine.txt --rewards {EXAMPLES}/machine-rewards.csv"
# The memory budget, for which a solve holds each transition twice.
BYTES_PER_TRANSITION = 34 if "WIDE_INDICES" in os.environ else 26


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def launch(self, arguments, status=0):
        run = subprocess.run(
            [*COMMAND, *shlex.split(arguments)],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def summary(self, arguments, status=0):
        return json.loads(self.launch(arguments + " --json", status).stdout)

    def refuse(self, arguments, status, cause):
        messages = self.launch(arguments, status).stderr.split("valuerank: ")[1:]
        self.assertEqual(len(messages), 1, messages)
        self.assertIn(cause, messages[0])

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def table(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))

    def values(self, name):
        return {row["state"]: float(row["value"]) for row in self.table(name)}
