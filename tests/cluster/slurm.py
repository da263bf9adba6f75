"""The job scripts on a real SLURM. Each test gets one of its own, since they mostly wait."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from jobs import MPIRUN, ROOT, SRUN, VALUERANK, Job, output, wait_for
from scipy import sparse
from scipy.sparse.linalg import spsolve

MODEL = "gen:tandem,n=2500"
AWKWARD_NAME = """it's a "$(value)" *.h5"""
SOLVE = f"evaluate {MODEL} --discount 0.9999999 --tol 1e-5 --json -o " + shlex.quote(AWKWARD_NAME)
# That method would take hours.
ENDLESS = 'set -- "$@" --method gauss-seidel'
FIRST_RUN_ENDLESS = f"((run > 1)) || {ENDLESS}"


class SlurmTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(prefix="my jobs "))

    def submit(self, script, arguments, site="", **settings):
        return Job(self.folder, script, arguments, f"{self.launcher}\n{site}", **settings)

    def true_values(self, model, discount):
        path = self.folder / "model.h5"
        output(VALUERANK, "generate", model, "-o", path)
        with h5py.File(path) as file:
            arrays = (file["transitions"][name][:] for name in ("data", "indices", "indptr"))
            chain = sparse.csr_matrix(tuple(arrays))
            return spsolve(sparse.eye(chain.shape[0]) - discount * chain, file["rewards"][:])

    def check_values(self, result, model, discount, tolerance):
        truth = self.true_values(model, discount)
        with h5py.File(self.folder / result) as answer:
            np.testing.assert_allclose(answer["value"], truth, 0, tolerance * abs(truth).max())

    def check_resumed_solve(self, job):
        job.expect(status=0, restarts=1)
        self.check_values(AWKWARD_NAME, MODEL, 0.9999999, 1e-5)
        with h5py.File(self.folder / AWKWARD_NAME) as result:
            self.assertTrue(result.attrs["resumed"])
            self.assertEqual(result.attrs["ranks"], 2)
        self.assertRegex(job.log(), "(?s)run 1, .*run 2, ")
        self.assertEqual(list(self.folder.glob("scratch/*.h5")), [])

    def start_solve(self, before=FIRST_RUN_ENDLESS, **settings):
        job = self.submit("solve.sbatch", SOLVE, before=before, **settings)
        job.wait_for_file("scratch/*.h5")
        return job

    def preempt(self, *partition_settings):
        output("scontrol", "update", "PartitionName=normal", *partition_settings)
        output("sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--wrap=true")


class OnEachLauncher(SlurmTest):
    def test_a_solve_saves_requeues_and_is_not_done_twice(self):
        job = self.start_solve()
        job.warn()
        self.check_resumed_solve(job)
        self.assertIn('"converged":false', job.log().replace(" ", ""))
        (self.folder / "pid0").unlink()
        output("scontrol", "requeue", job.id)
        job.expect(status=0, restarts=2)
        self.assertFalse((self.folder / "pid0").exists())

    def test_a_solve_survives_preemption_with_notice(self):
        job = self.start_solve()
        self.preempt("GraceTime=5")
        self.check_resumed_solve(job)

    def test_failures_end_a_job_with_their_status(self):
        self.submit("solve.sbatch", "evaluate missing.csv --discount 0.5").expect(3, restarts=0)
        short = f"evaluate {MODEL} --discount 0.99 --max-work=3 --checkpoint=mine"
        self.submit("solve.sbatch", short).expect(4, restarts=0)
        self.assertTrue((self.folder / "mine").exists())
        # These would refuse a checkpoint.
        for command in [f"classes {MODEL}", f"evaluate {MODEL} --discount 0 --states 3"]:
            self.submit("solve.sbatch", command).expect(0, restarts=0)

    def test_scaling_jobs_go_on_with_the_run_that_was_cut_off(self):
        command = "evaluate gen:garnet,n={n} --discount 0.9 -o 'value {n}.h5'"
        count_and_hold = (
            '((rank > 0)) || echo "$2" >> started\n'
            "[[ $run == 1 && $rank == 0 && $2 == *n=600 ]] && hold"
        )
        strong = self.submit(
            "strong-scaling.sbatch", f"runs --states 2e2,6e2 {command}", before=count_and_hold
        )
        strong.wait_for_file("held1")
        strong.warn()
        strong.expect(status=0, restarts=1)
        started = (self.folder / "started").read_text()
        self.assertEqual((started.count("n=200"), started.count("n=600")), (2, 3))

        weak = self.submit("weak-scaling.sbatch", f"runs --states 150 {command}")
        weak.expect(status=0, restarts=0)
        for states in (200, 600, 150, 300):
            self.check_values(f"value {states}.h5", f"gen:garnet,n={states}", 0.9, 1e-8)
        one, two = (json.loads((self.folder / f"runs/weak-150-{r}.json").read_text()) for r in "12")
        efficiency = one["seconds"]["solve"] / two["seconds"]["solve"]
        self.assertRegex(weak.log(), rf"\| 300 \| 2 \|.* \| {efficiency:.0%} \|")
        self.submit("weak-scaling.sbatch", "runs --states 150").expect(status=2, restarts=0)

    def test_the_seeds_of_an_array_make_the_figure(self):
        # The last task has the id of the whole array.
        hold_midway = '[[ $run == 1 && $2 == *grid*seed=2 ]] && hold\necho "$2" >> started'
        job = self.submit(
            "figure1.sbatch",
            "'the figure' --states 50 --seeds 2",
            before=hold_midway,
            options="--array 1-2",
        )
        job.wait_for_file("held1")
        job.warn("_2")
        job.expect(status=0, restarts=1)
        self.assertEqual(len((self.folder / "started").read_text().split()), 2 * 24)
        self.assertTrue(
            (self.folder / "the figure/figure1.png").read_bytes().startswith(b"\x89PNG")
        )
        with h5py.File(self.folder / "the figure/figure1.h5") as traces:
            for seed in "12":
                model = f"gen:sticky-er,n=50,kappa=0.1,seed={seed}"
                truth = self.true_values(model, 0.9).mean()
                for method in traces["ER, policy evaluation"].values():
                    self.assertAlmostEqual(method[seed]["mean_value"][-1], truth, 8)


class Srun(OnEachLauncher):
    launcher = SRUN

    def test_a_solve_survives_preemption_by_cancelling_but_not_scancel(self):
        job = self.start_solve(before=ENDLESS)
        self.preempt("PreemptMode=CANCEL")
        wait_for(lambda: job.log().count("the checkpoint is") == 2 or job.has_ended())
        output("scancel", job.id)
        wait_for(job.has_ended)
        self.assertEqual((job.field("JobState"), job.field("Restarts")), (["CANCELLED"], ["1"]))

    def test_a_launcher_that_starts_nothing_is_no_success(self):
        self.submit("solve.sbatch", SOLVE, "launcher=(true)").expect(status=1, restarts=0)

    def test_a_job_without_progress_gives_up(self):
        job = self.submit("solve.sbatch", SOLVE, "most_fruitless_runs=2", before="hold")
        for run in "12":
            job.wait_for_file(f"held{run}")
            job.warn()
        job.expect(status=1, restarts=1)
        self.assertIn("no progress in 2 runs", job.log())


class Mpirun(OnEachLauncher):
    launcher = MPIRUN

    def test_a_killed_rank_fails_the_job_and_a_new_one_resumes(self):
        job = self.start_solve()
        os.kill(int((self.folder / "pid1").read_text()), signal.SIGKILL)
        job.expect(status=128 + signal.SIGKILL, restarts=0)
        self.submit("solve.sbatch", SOLVE, options="--ntasks 3").expect(status=0, restarts=0)
        self.check_values(AWKWARD_NAME, MODEL, 0.9999999, 1e-5)
        with h5py.File(self.folder / AWKWARD_NAME) as result:
            self.assertTrue(result.attrs["resumed"])


def run_each_on_its_own_slurm(names):
    local_slurm = ROOT / "scripts/local-slurm"
    # Where SLURM cannot run, its status marks this test as skipped.
    if status := subprocess.call([local_slurm, "true"]):
        return status

    def fails(name):
        command = [local_slurm, sys.executable, "-m", "unittest", f"slurm.{name}"]
        run = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
        print(name, f"FAILED\n{run.stderr}" if run.returncode else "passed", flush=True)
        return run.returncode != 0

    with ThreadPoolExecutor(8) as pool:
        return int(any(list(pool.map(fails, names))))


if __name__ == "__main__":
    names_in = unittest.defaultTestLoader.getTestCaseNames
    all_names = [f"{case.__name__}.{name}" for case in (Srun, Mpirun) for name in names_in(case)]
    sys.exit(run_each_on_its_own_slurm(sys.argv[1:] or all_names))
