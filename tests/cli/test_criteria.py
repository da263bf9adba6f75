"""The criteria beyond a discount, `stationary` and the literal route, through the program."""

import math
import unittest

import h5py
from program import ProgramTest

# A player bets from "one" or "two" until broke or rich. Each bet is won with the chance 1/3.
RUIN = "one two 1\none broke 2\ntwo rich 1\ntwo one 2\n"
MODEL = "ruin.txt --normalize"


class Criteria(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("ruin.txt", RUIN)

    def assert_values(self, found, expected):
        self.assertEqual(found.keys(), expected.keys())
        for state, value in expected.items():
            self.assertTrue(math.isclose(found[state], value, rel_tol=1e-9), (state, found))

    def test_probabilities_and_hitting_times(self):
        self.launch(f"evaluate {MODEL} --reach rich -o out.csv")
        self.assert_values(
            self.values("out.csv"), {"broke": 0, "one": 1 / 7, "two": 3 / 7, "rich": 1}
        )
        self.launch(f"evaluate {MODEL} --rewards 1 --until broke,rich -o out.csv")
        self.assert_values(
            self.values("out.csv"), {"broke": 0, "one": 12 / 7, "two": 15 / 7, "rich": 0}
        )
        run = self.launch(f"evaluate {MODEL} --rewards 1 --until rich -o out.csv")
        self.assertIn("inf at 3 states", run.stdout)
        self.assertEqual(self.values("out.csv")["one"], math.inf)
        self.refuse(f"evaluate {MODEL} --reach wealthy", 3, "wealthy")

    def test_a_total_without_a_limit_points_to_the_average(self):
        self.write("rewards.csv", "state,reward\nrich,7\nbroke,-7\n")
        arguments = f"evaluate {MODEL} --rewards rewards.csv"
        self.refuse(f"{arguments} --discount 1", 3, "state one has no limit")
        self.launch(f"{arguments} --average -o out.csv")
        self.assert_values(self.values("out.csv"), {"broke": -7, "one": -5, "two": -1, "rich": 7})
        bias = {row["state"]: float(row["bias"]) for row in self.table("out.csv")}
        self.assert_values(bias, {"broke": 0, "one": 48 / 7, "two": 39 / 7, "rich": 0})

    def test_a_fair_bet_in_decimals_is_worth_nothing(self):
        self.write("bet.txt", "a b .1\na c .2\na d .7\nb a 1\nc a 1\nd a 1\n")
        self.write("pay.csv", "state,next_state,reward\na,b,3\na,c,2\na,d,-1\n")
        self.launch("evaluate bet.txt --transition-rewards pay.csv --discount 1 -o out.csv")
        self.assertEqual(set(self.values("out.csv").values()), {0})

    def test_distributions_and_their_eigenvalues_are_stored(self):
        lambdas = [math.sqrt(2) / 3, 1, 1]
        weight = 2 - math.sqrt(2)  # Of "one", the first state.
        self.launch(f"stationary {MODEL} -o nu.h5")
        self.launch(f"evaluate {MODEL} --rewards 1 --discount 0.5 --method reversal -o v.h5")
        with h5py.File(self.folder / "nu.h5") as nu, h5py.File(self.folder / "v.h5") as v:
            self.assertAlmostEqual(nu["value"][0], weight)
            self.assertAlmostEqual(v["weight"][0], weight)
            self.assertAlmostEqual(v["value"][0], 2)
            for column in ("restart", "pagerank"):
                self.assertAlmostEqual(sum(v[column][:2]), 1)
            for result in (nu, v):
                self.assertEqual(list(result["class"]), [0, 0, 1, 2])
                self.assert_values(
                    dict(enumerate(result["classes/lambda"])), dict(enumerate(lambdas))
                )
        self.launch(f"stationary {MODEL} -o nu.csv")
        self.assertEqual(list(self.table("nu.csv")[0]), ["state", "value", "class"])


if __name__ == "__main__":
    unittest.main()
