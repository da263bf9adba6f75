"""Tests `verify` on results that are written by hand, and on the solvers' own."""

import unittest

from program import ProgramTest

# From a, a fair coin leads to the pair b and c, which alternate, or to the absorbing d.
FORK = "a b 0.5\na d 0.5\nb c 1\nc b 1\n"


class VerifyTest(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("fork.txt", FORK)

    def result(self, **columns: list[object]) -> str:
        rows = [["state", *columns], *zip("abcd", *columns.values(), strict=True)]
        self.write("result.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))
        return "verify fork.txt result.csv"

    def test_a_csv_is_checked_by_the_criterion_given(self) -> None:
        self.launch(self.result(value=[0.5, 0, 0, 1]) + " --reach d")
        self.launch(self.result(value=["inf", 1, 0, "inf"]) + " --until c --rewards 1")
        summary = self.summary(self.result(value=[9] * 4) + " --discount 1 --rewards 1", 4)
        self.assertIn("infinite", summary["objection"])

    def test_a_gain_needs_its_bias(self) -> None:
        self.write("rewards.csv", "state,reward\nb,4\n")
        options = " --average --rewards rewards.csv"
        self.launch(self.result(value=[1, 2, 2, 0], bias=[-0.5, 1, -1, 0]) + options)
        self.refuse(self.result(value=[1, 2, 2, 0]) + options, 3, "bias")

    def test_a_csv_with_classes_holds_distributions(self) -> None:
        verify = self.result(**{"value": [1, 0.5, 0.5, 1], "class": [0, 1, 1, 2]})
        self.assertEqual(self.summary(verify)["bound_kind"], "proved")

    def test_a_criterion_replaces_the_stored_one(self) -> None:
        self.launch("evaluate fork.txt --discount 0.5 --rewards 1 -o value.h5")
        self.assertNotIn("discount", self.summary("verify fork.txt value.h5 --until c", 4))

    def test_only_the_best_stickiness_passes(self) -> None:
        model = "gen:sticky-grid,n=49"
        self.launch(f"solve {model} --discount 0.9 -o best.csv")
        self.launch(f"verify {model} best.csv --discount 0.9")
        self.launch(f"verify {model},kappa=0.1001 best.csv --discount 0.9", 4)
        rows = [f"{row['state']},{row['value']},0\n" for row in self.table("best.csv")]
        self.write("idle.csv", "state,value,action\n" + "".join(rows))
        self.launch(f"verify {model} idle.csv --discount 0.9", 4)

    def test_estimates_are_refused(self) -> None:
        self.launch("pagerank fork.txt --method monte-carlo --states a -o sampled.h5")
        self.refuse("verify fork.txt sampled.h5", 2, "Monte Carlo")


if __name__ == "__main__":
    unittest.main()
