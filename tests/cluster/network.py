"""The main commands over TCP between three hosts, beside the same in shared memory."""

import csv
import errno
import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
VALUERANK = os.environ["VALUERANK"]
# Large enough for messages beyond TCP's eager limit, which wait for their receiver.
COMMANDS = {
    "evaluate": "evaluate gen:garnet,n=6e4 --discount 0.9",
    "until": "evaluate gen:tandem,n=900 --rewards 1 --until 0",
    "solve": "solve gen:garnet,n=2e3,actions=3 --discount 0.9",
    "pagerank": "pagerank gen:rmat,n=2e4",
    "stationary": "stationary gen:garnet,n=2e3",
    "classes": "classes gen:rmat,n=2e4",
}


def on_network(hosts, microseconds):
    return [SCRIPTS / "local-network", str(hosts), str(microseconds)]


class Network(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def output(self, *command):
        return subprocess.check_output(
            command, cwd=self.folder, stdin=subprocess.DEVNULL, text=True, timeout=300
        )

    def launch(self, machine, arguments):
        self.output(*machine, "mpirun", "-n", "3", VALUERANK, *shlex.split(arguments))

    def result(self, machine, arguments):
        self.launch(machine, arguments + " -o result.csv")
        with open(self.folder / "result.csv", newline="") as file:
            return np.array(list(csv.reader(file))[1:], dtype=float).T

    def test_answers_agree_with_shared_memory(self):
        for name, arguments in COMMANDS.items():
            with self.subTest(name):
                near = self.result([SCRIPTS / "local-mpi"], arguments)
                far = self.result(on_network(3, 100), arguments)
                for far_column, near_column in zip(far, near, strict=True):
                    both_tolerances = 2e-8 * max(1, np.abs(near_column).max())
                    np.testing.assert_allclose(far_column, near_column, 0, both_tolerances)

    def test_hosts_share_an_hdf5_model_and_result(self):
        self.launch(on_network(3, 0), "generate gen:sticky-grid,n=1e4 -o model.h5")
        self.launch(on_network(3, 0), "evaluate model.h5 --discount 0.9 -o value.h5")
        self.output(SCRIPTS / "local-mpi", VALUERANK, "verify", "gen:sticky-grid,n=1e4", "value.h5")

    def test_ranks_run_on_different_hosts(self):
        names = self.output(*on_network(3, 0), "mpirun", "-n", "3", "hostname").split()
        self.assertEqual(sorted(names), ["host1", "host2", "host3"])

    def test_an_answer_takes_at_least_twice_the_delay(self):
        knock = (
            "import socket, time; start = time.monotonic(); "
            "print(socket.socket().connect_ex(('192.0.2.2', 1)), time.monotonic() - start)"
        )
        error, seconds = self.output(*on_network(2, 100_000), sys.executable, "-c", knock).split()
        self.assertEqual(int(error), errno.ECONNREFUSED)
        self.assertGreaterEqual(float(seconds), 0.2)


if __name__ == "__main__":
    # Where the network cannot be made, its status marks this test as skipped.
    sys.exit(subprocess.call([*on_network(2, 1), "true"]) or unittest.main())
