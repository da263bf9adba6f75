"""`--partition scotch` on several ranks, against runs by blocks and against counts made here."""

import os
import random
import subprocess
import sys
import unittest
from unittest import mock

import h5py
import numpy as np
from program import ProgramTest

SIDE = 24
ALONE = [os.environ["VALUERANK"]]
SKIPPED = 77


def shuffled_mesh(names):
    """The edges of a mesh whose states have the names in a random order."""
    names = random.Random(1).sample(names, len(names))
    for state in range(SIDE * SIDE):
        for other in [state + SIDE] + ([state + 1] if (state + 1) % SIDE else []):
            if other < SIDE * SIDE:
                yield from [(names[state], names[other]), (names[other], names[state])]


class Partitions(ProgramTest):
    def write_rows(self, name, header, rows):
        self.write(name, "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")

    def write_mesh(self, names=range(SIDE * SIDE)):
        edges = list(shuffled_mesh(names))
        self.write("mesh.txt", "".join(f"{source} {target}\n" for source, target in edges))
        return edges

    def assert_same_files(self, first, second):
        with h5py.File(self.folder / first) as expected, h5py.File(self.folder / second) as found:
            names, found_names = [], []
            expected.visit(names.append)
            found.visit(found_names.append)
            self.assertEqual(found_names, names)
            for name in (name for name in names if isinstance(expected[name], h5py.Dataset)):
                self.assertEqual(found[name].dtype, expected[name].dtype, name)
                if expected[name].dtype.kind == "f":
                    np.testing.assert_allclose(
                        found[name], expected[name], 1e-6, 1e-8, err_msg=name
                    )
                else:
                    np.testing.assert_array_equal(found[name], expected[name], name)

    def compare(self, job, also=None):
        """Both summaries, if the results are alike. `also` is an option for another file."""
        summaries = []
        for way in ["blocks", "scotch"]:
            files = f"-o {way}.h5" + (f" {also} more-{way}.h5" if also else "")
            summaries.append(self.summary(f"{job} --partition {way} {files}"))
            self.assertEqual(summaries[-1]["partition"], way)
        self.assert_same_files("blocks.h5", "scotch.h5")
        if also:
            self.assert_same_files("more-blocks.h5", "more-scotch.h5")
        self.assertEqual(summaries[0]["fingerprint"], summaries[1]["fingerprint"])
        return summaries

    def test_a_shuffled_mesh_is_cut_along_lines(self):
        edges = self.write_mesh()
        self.write_rows("rewards.csv", "state,reward", ((k, k % 7) for k in range(SIDE * SIDE)))
        job = "evaluate mesh.txt --normalize --rewards rewards.csv --discount 0.9 --until 5,300"
        blocks, scotch = self.compare(job)
        self.assertAlmostEqual(blocks["edge_cut"] / len(edges), 2 / 3, delta=0.05)
        self.assertLessEqual(scotch["edge_cut"], 1.3 * 2 * 2 * SIDE)
        self.assertLess(scotch["imbalance"], 1.1)
        self.assertLess(scotch["bytes_sent"], blocks["bytes_sent"] / 3)
        with h5py.File(self.folder / "scotch.h5") as result:
            for key in ["edge_cut", "imbalance", "bytes_sent", "messages", "collectives"]:
                self.assertEqual(result.attrs[key], scotch[key])
        again = self.summary(f"{job} --partition ptscotch --initial blocks.h5 --tol 1e-6")
        self.assertLess(again["work"], 3)

    def test_the_cut_and_the_traffic_of_a_cycle_are_counted(self):
        self.write("cycle.txt", "".join(f"{k} {(k + 1) % 30}\n" for k in range(30)))
        for method in ["power", "petsc"]:
            used = self.summary(f"pagerank cycle.txt --restart 0 --method {method}")
            self.assertEqual((used["edge_cut"], used["imbalance"]), (3, 1))
            # In a pass each rank sends one value, and all agree whether to go on.
            self.assertGreater(used["messages"], 3 * used["work"] / 2)
            self.assertGreaterEqual(used["bytes_sent"], 4 * used["messages"])
            self.assertGreater(used["collectives"], used["work"] / 2)

    def test_named_nodes_keep_their_restart_weights(self):
        self.write_mesh([f"node{k}" for k in range(SIDE * SIDE)])
        self.write_rows("restart.csv", "node,weight", [("node7", 1), ("node400", 3)])
        self.compare("pagerank mesh.txt --restart restart.csv")

    def test_sampled_states_get_their_own_estimates(self):
        self.write_mesh()
        self.write_rows("rewards.csv", "state,reward", ((k, k) for k in range(SIDE * SIDE)))
        states = "--states 3,50,51,199,400,575 --walks 2 --tol 1e9"
        self.compare(f"evaluate mesh.txt --normalize --rewards rewards.csv --discount 0 {states}")

    def test_classes_keep_their_numbers(self):
        rng = random.Random(2)
        names = rng.sample(range(300), 300)
        edges = [(k, k // 3 * 3 + (k + 1) % 3) for k in range(300)]
        edges += [(k, k + 3) for k in range(0, 297, 3) if k % 30 != 27]
        self.write("g.txt", "".join(f"{names[a]} {names[b]} {rng.random()}\n" for a, b in edges))
        self.compare("classes g.txt")
        self.compare("stationary g.txt --normalize")

    def test_actions_stay_with_their_states(self):
        rng = random.Random(3)
        edges = shuffled_mesh(range(SIDE * SIDE))
        rows = [(a, f"to{b}", b, 1, rng.random()) for a, b in edges]
        self.write_rows("mdp.csv", "state,action,next_state,probability,reward", rows)
        self.compare("solve mdp.csv --discount 0.5", also="--q-values")
        job = "solve mdp.csv --discount 0.5 --tol 1e-6 --partition scotch --initial blocks.h5"
        self.assertLessEqual(self.summary(job)["policy_iterations"], 1)
        self.compare("solve gen:sticky-pa,n=500 --discount 0.5 --tol 1e-12")

    def test_a_checkpoint_serves_another_partition_on_other_ranks(self):
        self.write_mesh()
        self.write_rows("rewards.csv", "state,reward", ((k, k % 7) for k in range(SIDE * SIDE)))
        job = (
            "evaluate mesh.txt --normalize --rewards rewards.csv --discount 0.9 --checkpoint saved"
        )
        self.assertGreater(self.summary(f"{job} --partition scotch --tol 1e-10")["work"], 10)
        with mock.patch("program.COMMAND", ALONE):
            by_blocks = self.summary(job)
        for resumed in [by_blocks, self.summary(f"{job} --partition scotch")]:
            self.assertTrue(resumed["resumed"])
            self.assertLess(resumed["work"], 3)

    def test_a_refusal_names_a_state_by_its_id(self):
        edges = [*shuffled_mesh([f"n{k}" for k in range(SIDE * SIDE)])]
        edges += [("fork", "up"), ("fork", "down")]
        self.write("g.txt", "".join(f"{source} {target}\n" for source, target in edges))
        self.write_rows("rewards.csv", "state,reward", [("up", 1), ("down", -1)])
        job = "evaluate g.txt --normalize --rewards rewards.csv --discount 1 --partition scotch"
        self.refuse(job, 3, "from state fork has no limit")

    def test_the_memory_that_it_may_take_is_weighed_against_the_given_limit(self):
        job = "classes gen:sticky-grid,n=4e5 --partition scotch --memory-per-rank"
        self.assertIn("warning: --partition scotch needs", self.launch(f"{job} 150MB").stderr)

    def test_graphs_that_leave_ranks_without_states_or_edges(self):
        star = "".join(f"0 {k}\n" for k in range(1, 4)) + "0 0\n"
        for text in ["0 1\n", "0 0\n1 1\n2 2\n3 3\n", star]:
            self.write("g.txt", text)
            self.compare("pagerank g.txt")


if __name__ == "__main__":
    trial = [*ALONE, "classes", "gen:garnet,n=20", "--partition", "scotch"]
    run = subprocess.run(trial, capture_output=True, text=True)
    if run.returncode == 2 and "PT-Scotch" in run.stderr:
        print(run.stderr)
        sys.exit(SKIPPED)
    unittest.main()
