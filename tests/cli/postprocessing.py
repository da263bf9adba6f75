"""scripts/results.py, on the program's results and on files longer than a piece."""

import json
import subprocess
import sys
import unittest

import h5py
import numpy as np
from matplotlib import colormaps, image
from program import EXAMPLES, ProgramTest

SCRIPT = [sys.executable, EXAMPLES.parent / "scripts" / "results.py"]
LONG = 1500**2


class Postprocessing(ProgramTest):
    def view(self, arguments, status=0):
        command = [*SCRIPT, *arguments.split()]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertNotIn("Traceback", run.stderr)
        return run.stdout if status < 2 else run.stderr

    def store(self, name, **columns):
        with h5py.File(self.folder / name, "w") as file:
            file.update(state=np.arange(LONG) + 1, **columns)
            file.attrs["error_bound"] = 0.1

    def share_of(self, picture, colour):
        pixels = image.imread(self.folder / picture)[..., :3]
        return np.mean(np.abs(pixels - colour[:3]).max(axis=-1) < 0.01)

    def test_top_and_difference_reach_across_pieces(self):
        values = np.zeros(LONG)
        values[[5, 2_000_000, 7, 1_500_000]] = 3, np.inf, -1, 3
        self.store("a.h5", value=values)
        self.assertEqual(
            self.view("top a.h5 -n 4").split(),
            ["state", "value", "2000001", "inf", "6", "3.0", "1500001", "3.0", "1", "0.0"],
        )
        values[[9, 2_100_000]] = 0.125, -0.0625
        self.store("b.h5", value=values)
        self.assertIn("0.125, at state 10\nl1 distance 0.1875", self.view("difference a.h5 b.h5"))
        values[2_000_000] = 1
        self.store("c.h5", value=values)
        self.assertIn("inf, at state 2000001", self.view("difference a.h5 c.h5", 1))

    def test_classes_are_counted_and_mapped_across_pieces(self):
        classes = np.zeros(LONG, np.int32)
        classes[[3, 2_000_000, 2_000_001]] = 1, 1, 2
        self.store("c.h5", recurrent=classes // 2, action=np.arange(LONG) // (LONG * 3 // 4))
        with h5py.File(self.folder / "c.h5", "a") as file:
            file["class"] = classes
        self.assertEqual(
            self.view("classes c.h5 -o c.png"),
            f"transient: 1 of size {LONG - 3}, 1 of size 2\nrecurrent: 1 of size 1\n",
        )
        self.view("map c.h5 --columns action -o m.png")
        first, second = (self.share_of("m.png", colormaps["tab10"](k)) for k in (0, 1))
        self.assertAlmostEqual(first / second, 3, delta=0.3)
        self.assertIn("do not fill rows of 7", self.view("map c.h5 --width 7 -o m.png", 2))

    def test_the_programs_own_results(self):
        self.write("m.csv", "state,action,next_state,probability,reward\nx,$a_$,y,1,2\ny,b,y,1,1\n")
        summary = self.summary("solve m.csv --discount 0.5 --trace -o r.h5")
        state, value, action = self.view("top r.h5 -n 1").split()[3:]
        self.assertEqual((state, round(float(value), 6), action), ("x", 3, "$a_$"))
        self.assertIn("actions differ in 0 of 2", self.view("difference r.h5 r.h5"))
        for ranks in (1, 2):
            self.write(f"strong-2-{ranks}.json", json.dumps({**summary, "ranks": ranks}))
        for view in ("map r.h5 --width 2", "convergence r.h5", "scaling ."):
            self.view(f"{view} -o p.png")
            self.assertGreater(self.share_of("p.png", colormaps["tab10"](0)), 0, view)
        self.assertIn("has no column class", self.view("classes r.h5 -o p.png", 2))
        self.assertIn("no readable HDF5 result", self.view("top m.csv", 2))


if __name__ == "__main__":
    unittest.main()
