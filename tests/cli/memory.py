"""What runs take, against the budget and the estimates, and which are refused."""

import resource
import unittest

import h5py
import numpy as np
from program import BYTES_PER_TRANSITION, COMMAND, ProgramTest


def budget(used):
    per_model = BYTES_PER_TRANSITION * used["transitions"] + 64 * (used["states"] + used["ghosts"])
    return per_model + 100e6 * used["ranks"]


class Memory(ProgramTest):
    def on_ranks(self, ranks):
        COMMAND[-2] = str(ranks)

    def write_walk(self, name, targets):
        """A uniform walk with a row of targets for each state."""
        states, degree = targets.shape
        with h5py.File(self.folder / name, "w") as file:
            file["transitions/indptr"] = np.arange(states + 1) * degree
            file["transitions/indices"] = targets.ravel()
            file["transitions/data"] = np.full(targets.size, 1 / degree, dtype="f4")

    def test_each_job_lies_between_its_refusal_and_its_estimate(self):
        self.on_ranks(1)
        garnet, mdp = "gen:garnet,n=8e5", "gen:garnet,n=4e5,actions=4,successors=5"
        for command, model, options, key, budgets in [
            ("evaluate", "gen:sticky-grid,n=2e6", "--discount 0.9", "", 1),
            ("evaluate", garnet, "--until 0", "undiscounted_", 1.25),
            ("stationary", garnet, "", "stationary_", 1.7),
            ("solve", mdp, "--discount 0.9", "", 1),
        ]:
            with self.subTest(command=command, options=options):
                estimate = self.summary(f"check {model}")[f"estimated_{key}memory_bytes"]
                job = f"{command} {model} {options}"
                used = self.summary(job)
                peak = used["peak_memory_bytes"]
                self.assertTrue(peak < estimate < 2 * peak, (peak, estimate))
                self.assertLess(peak, budgets * budget(used))
                self.launch(f"{job} --memory-per-rank {peak}")

    def test_multigrid_is_in_the_estimate_and_is_missed_aloud(self):
        self.on_ranks(1)
        needs = self.summary("check gen:tandem,n=4e5")
        job = "evaluate gen:tandem,n=4e5 --discount 0.99999 --max-work 400 --memory-per-rank"
        plain = needs["estimated_memory_bytes"]
        self.assertIn("without multigrid", self.launch(f"{job} {plain}", 4).stderr)
        enough = plain + needs["estimated_multigrid_extra_bytes"]
        self.assertLess(self.summary(f"{job} {enough}")["peak_memory_bytes"], enough)

    def test_no_rank_needs_much_more_than_its_share(self):
        self.on_ranks(4)
        random = np.random.default_rng(1)
        self.write_walk("hubs.h5", random.integers(0, 1000, (1_000_000, 16), dtype="i4"))
        order = random.permutation(2_000_000)
        cycle = np.empty_like(order)
        cycle[order] = np.roll(order, 1)
        self.write_walk("cycle.h5", cycle[:, None])
        for job in ["pagerank hubs.h5", "classes cycle.h5"]:
            used = self.summary(job)
            self.assertLess(used["peak_rank_memory_bytes"], 1.25 * budget(used) / 4, job)
            self.assertGreaterEqual(4 * used["peak_rank_memory_bytes"], used["peak_memory_bytes"])

    def test_a_run_that_cannot_fit_says_so_at_once(self):
        cap = resource.getrlimit(resource.RLIMIT_AS)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_AS, cap)
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, cap[1]))
        for ranks in [1, 3]:
            self.on_ranks(ranks)
            self.refuse("pagerank gen:sticky-grid,n=2e8 -o ranks.h5", 1, "does not fit in memory")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_size_that_only_reading_shows_is_refused_before_the_solve(self):
        self.on_ranks(1)
        self.write("sparse.tra", "dtmc\n0 9000000 1\n")
        self.refuse("pagerank sparse.tra --memory-per-rank 200MB", 1, "does not fit in memory")

    def test_check_sizes_up_what_it_cannot_read(self):
        self.on_ranks(3)
        spec = self.summary("check gen:sticky-grid,n=1e9 --memory-per-rank 2GB")
        self.assertFalse(spec["contents_checked"])
        per_model = BYTES_PER_TRANSITION * spec["transitions"] + 64 * spec["states"]
        self.assertAlmostEqual(spec["estimated_ranks"], per_model / 1.9e9, delta=1)

        with h5py.File(self.folder / "huge.h5", "w") as file:
            for name, size in [("indptr", 10**9 + 1), ("indices", 10**12), ("data", 10**12)]:
                file.create_dataset(f"transitions/{name}", (size,), "i8", chunks=(1 << 20,))
        huge = self.summary("check huge.h5", 1)
        self.assertEqual((huge["states"], huge["transitions"]), (10**9, 10**12))
        self.assertGreater(huge["estimated_memory_bytes"], 26e12)
        self.assertFalse(huge["contents_checked"])

    def test_check_reckons_a_text_file_by_its_header_or_its_lines(self):
        self.on_ranks(1)
        self.write("edges.txt", "1 2\n" * 5_000_000 + "10 20\n" * 15_000_000)
        edges = self.summary("check edges.txt --memory-per-rank 150MB", 1)
        self.assertAlmostEqual(edges["transitions"], 2e7, delta=1e6)
        banner = "%%MatrixMarket matrix coordinate pattern general\n"
        self.write("big.mtx", banner + "1000000 1000000 90000000000\n" + "1 2\n" * 500_000)
        listed, mirrored = (
            self.summary(f"check big.mtx {flag}", 1) for flag in ["", "--undirected"]
        )
        self.assertEqual(listed["transitions"], 9e10)
        self.assertGreater(mirrored["estimated_memory_bytes"], 2 * 26 * 9e10)


if __name__ == "__main__":
    unittest.main()
