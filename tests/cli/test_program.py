"""The commands, their files and their exit statuses."""

import contextlib
import gzip
import os
import pty
import subprocess
import unittest

import h5py
import numpy as np
from program import BYTES_PER_TRANSITION, COMMAND, EXAMPLES, MACHINE, ProgramTest


class Program(ProgramTest):
    def test_the_example_matches_a_dense_solve(self):
        summary = self.summary(f"evaluate {MACHINE} --discount 0.95 -o value.csv")
        values = self.values("value.csv")
        place = {name: k for k, name in enumerate(values)}
        p, r = np.zeros((6, 6)), np.zeros(6)
        for source, target, probability in np.loadtxt(EXAMPLES / "machine.txt", dtype=str):
            p[place[source], place[target]] = float(probability)
        for row in self.table(EXAMPLES / "machine-rewards.csv"):
            r[place[row["state"]]] = float(row["reward"])
        truth = np.linalg.solve(np.eye(6) - 0.95 * p, r)
        error = np.abs(truth - list(values.values())).max()
        self.assertLessEqual(error, summary["error_bound"])
        self.assertLessEqual(summary["error_bound"], 1e-8 * np.abs(truth).max())
        self.assertEqual((summary["states"], summary["transitions"]), (6, 12))
        self.assertEqual((summary["converged"], summary["bound_kind"]), (True, "proved"))
        self.assertEqual(set(summary["seconds"]), {"load", "solve", "write"})

    def test_a_generated_model_is_evaluated_verified_and_restarted(self):
        self.launch("generate gen:sticky-pa,n=300,seed=4 -o model.h5")
        summary = self.summary("evaluate model.h5 --discount 0.9 -o value.h5")
        with h5py.File(self.folder / "model.h5") as model:
            rows = model["transitions"]
            p = np.zeros((300, 300))
            sources = np.repeat(np.arange(300), np.diff(rows["indptr"]))
            p[sources, rows["indices"]] = rows["data"]
            truth = np.linalg.solve(np.eye(300) - 0.9 * p, model["rewards"])
        with h5py.File(self.folder / "value.h5") as result:
            self.assertEqual(list(result["state"]), list(range(300)))
            self.assertLessEqual(np.abs(result["value"] - truth).max(), summary["error_bound"])
            self.assertEqual(result.attrs["error_bound"], summary["error_bound"])
            self.assertEqual(result.attrs["format_version"], 1)

        self.assertEqual(
            self.summary("evaluate model.h5 --discount 0.9 --initial value.h5")["work"], 1
        )
        self.launch("verify gen:sticky-pa,n=300,seed=4 value.h5")
        self.launch("verify gen:sticky-pa,n=300,seed=5 value.h5", 4)

    def test_pagerank_keeps_ids_and_verifies_by_what_it_recorded(self):
        (self.folder / "links.gz").write_bytes(gzip.compress(b"# links\n70 10\n900 70\n"))
        arguments = "pagerank links.gz --transpose --damping 0.5 --restart 10 --dangling stay"
        self.launch(arguments + " -o ranks.h5")
        with h5py.File(self.folder / "ranks.h5") as result:
            self.assertEqual(list(result["state"]), [10, 70, 900])
            np.testing.assert_allclose(result["value"], [0.5, 0.25, 0.25], atol=1e-8)
        self.launch("verify links.gz ranks.h5")
        self.launch("verify links.gz ranks.h5 --dangling restart", 4)

    def test_a_csv_result_is_verified_once_its_criterion_is_named(self):
        self.write("pair.txt", "a b\nb a\n")
        self.write("value.csv", "state,value\nb,-4\na,-4\n")
        self.refuse("verify pair.txt value.csv", 2, "--discount")
        self.launch("verify pair.txt value.csv --discount 0.5 --rewards -2")

    def test_classes(self):
        self.write("graph.txt", "1 2\n2 1\n2 3\n4 1\n")
        summary = self.summary("classes graph.txt -o classes.csv")
        counts = [summary[key] for key in ("classes", "recurrent_classes", "largest_class")]
        self.assertEqual(counts, [3, 1, 2])
        self.assertEqual(
            (self.folder / "classes.csv").read_text().split(),
            ["state,class,recurrent,level", "1,0,0,1", "2,0,0,1", "3,1,1,0", "4,2,0,2"],
        )

    def test_petsc_takes_its_own_options(self):
        model = "gen:sticky-er,n=500 --discount 0.9"
        run = self.launch(f"evaluate -ksp_view {model} -ksp_type cg -pc_type jacobi -no_such")
        self.assertEqual(run.stderr, "warning: PETSc has not used -no_such\n")
        self.assertIn("type: cg", run.stdout)
        self.refuse(f"evaluate {model} -ksp_type nonesuch", 2, "nonesuch")
        self.refuse(f"evaluate {model} --method rlgl -ksp_type cg", 2, "--method petsc")

    def test_bad_input_names_its_line_and_spares_the_output(self):
        self.write("value.csv", "precious")
        self.write("bad.txt", "1 2 1\n" * 500 + "2 1 -1\n" + "2 1 1\n" * 500)
        self.refuse("pagerank bad.txt -o value.csv", 3, "bad.txt:501: ")
        self.write("huge.txt", "1 2 1e308\n1 2 1e308\n")
        self.refuse("pagerank huge.txt -o value.csv", 3, "huge.txt: ")
        self.write("weights.txt", "1 2 3\n2 1 2\n")
        self.refuse(
            "evaluate weights.txt --rewards 1 --discount 0.5 -o value.csv", 3, "--normalize"
        )
        self.assertEqual((self.folder / "value.csv").read_text(), "precious")

    def test_transition_rewards_add_to_the_others_and_are_verified(self):
        self.write("pair.txt", "a a 0.75\na b 0.25\n")
        self.write("tolls.csv", "state,next_state,reward\na,b,10\nb,b,1\n")
        job = "evaluate pair.txt --discount 0.5 --transition-rewards tolls.csv"
        self.launch(job + " -o value.csv")
        np.testing.assert_allclose(list(self.values("value.csv").values()), [4.4, 2])
        self.launch(job + " --rewards 1 -o value.h5")
        with h5py.File(self.folder / "value.h5") as result:
            np.testing.assert_allclose(result["value"], [6.4, 4])
        self.launch("verify pair.txt value.h5")

    def test_a_trace_ends_at_the_answer(self):
        for command in ["evaluate --discount 0.9", "solve --discount 0.9", "pagerank"]:
            summary = self.summary(f"{command} gen:sticky-er,n=200 --schedule gsd --trace -o t.h5")
            with h5py.File(self.folder / "t.h5") as result:
                trace = {name: column[:] for name, column in result["trace"].items()}
                self.assertAlmostEqual(trace["mean_value"][-1], np.mean(result["value"]))
            self.assertGreater(len(trace["work"]), 5)
            self.assertGreaterEqual(np.diff([trace["work"], trace["seconds"]]).min(), 0)
            self.assertEqual(trace["work"][-1], summary["work"])
            self.assertEqual(trace["residual"][-1], summary["residual"])
        self.refuse("pagerank gen:rmat,n=10 --trace -o ranks.csv", 2, "HDF5")

    def test_monte_carlo_covers_the_chosen_states(self):
        graph = f"{EXAMPLES}/machine.txt --restart new"
        for job in [f"evaluate {MACHINE} --discount 0.5", f"pagerank {graph}"]:
            self.launch(job + " -o truth.csv")
            truth = self.values("truth.csv")
            summary = self.summary(job + " --method monte-carlo --states worn,new -o sampled.csv")
            self.assertEqual((summary["bound_kind"], summary["tolerance"]), ("statistical", 0.01))
            rows = self.table("sampled.csv")
            self.assertEqual([row["state"] for row in rows], ["new", "worn"])
            for row in rows:
                self.assertTrue(float(row["lower"]) <= truth[row["state"]] <= float(row["upper"]))
        self.assertEqual(self.summary(f"pagerank {graph} --walks 1e2", 4)["walks"], 100)

    def test_solve_improves_on_the_starting_stickiness(self):
        model = "gen:sticky-grid,n=49 --discount 0.9"
        self.launch(f"evaluate {model} -o start.csv")
        self.launch(f"solve {model} --maximize -o best.csv")
        start, best = self.values("start.csv"), self.table("best.csv")
        self.assertTrue(all(float(row["value"]) > start[row["state"]] for row in best))
        self.assertEqual(max(best, key=lambda row: float(row["action"]))["state"], "24")
        self.launch(f"solve {model} -o best.h5")
        self.launch("verify gen:sticky-grid,n=49 best.h5")

    def test_what_makes_no_sense_is_a_usage_error(self):
        self.refuse("solve gen:sticky-er --discount 0.9 --minimize", 2, "without bound")
        self.refuse("pagerank gen:rmat --method reversal", 2, "only for evaluate")
        self.refuse(f"evaluate {MACHINE} --reach new --method monte-carlo", 2, "--discount")
        self.refuse("pagerank gen:rmat --method power --states 1", 2, "--method monte-carlo")

    def test_exit_statuses(self):
        self.refuse(f"evaluate {MACHINE}", 2, "--discount")
        self.refuse(f"evaluate {MACHINE} --discount 0.9 -tol 1e-12", 2, "-tol")
        self.refuse("pagerank gen:rmat,n=10 --damping 1", 2, "stationary")
        self.refuse("pagerank gen:rmat,n=10 -o absent/ranks.csv", 1, "absent/ranks.csv")
        self.assertFalse(self.summary("pagerank gen:tandem,n=900 --max-work 3", 4)["converged"])
        self.assertIn("Examples:", self.launch("evaluate --help").stdout)

    def test_progress_shows_only_on_a_terminal(self):
        arguments = "evaluate gen:tandem,n=100 --discount 0.9"
        terminal, device = pty.openpty()
        command = [*COMMAND, *arguments.split()]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=device
        ):
            os.close(device)
            shown = b""
            with contextlib.suppress(OSError):  # How Linux ends a terminal's output.
                while more := os.read(terminal, 4096):
                    shown += more
        os.close(terminal)
        self.assertIn(b"passes, error about", shown)
        self.assertNotIn("passes, error about", self.launch(arguments).stderr)

    def test_memory_stays_within_the_budget(self):
        for job in ["evaluate gen:garnet,n=2e6 --discount 0.9", "pagerank gen:tandem,n=4e6"]:
            used = self.summary(job)
            budget = BYTES_PER_TRANSITION * used["transitions"] + 64 * (
                used["states"] + used["ghosts"]
            )
            self.assertLess(used["peak_memory_bytes"], budget + 100e6 * used["ranks"])
            self.assertGreater(used["peak_memory_bytes"], 12 * used["transitions"])


if __name__ == "__main__":
    unittest.main()
