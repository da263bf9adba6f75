#!/usr/bin/env python3
"""Time `evaluate` beside PETSc's best setting for each model, to the same proved error.

Both sides start from the assembled chain and end with the same certificate, so each pays for its
own set-up. Every PETSc setting gets a trial. The fastest few then run in turns with `auto`, and the
best time of each side counts. The table is Markdown.
"""

import argparse
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
from dataclasses import dataclass

from launch import add_program_option, command_for, print_header, print_row, run_within

FAMILIES = ["sticky-er", "sticky-pa", "sticky-grid", "garnet", "rmat", "tandem"]
FINALISTS = 3


@dataclass(frozen=True)
class Run:
    load: float
    solve: float
    passes: float


@dataclass(frozen=True)
class Job:
    command: list[str]

    def run(self, options: str, timeout: float | None = None) -> Run | None:
        """Returns nothing where the run does not reach the tolerance in time."""
        # Huge pages for PETSc's own vectors too, as valuerank's have.
        environment = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ}
        stderr = subprocess.DEVNULL if timeout else None
        run = run_within([*self.command, *options.split()], timeout, stderr, environment)
        if run is None or run.returncode != 0:
            return None
        summary = json.loads(run.stdout)
        return Run(summary["seconds"]["load"], summary["seconds"]["solve"], summary["work"])


def petsc_settings(symmetric: bool, ranks: int) -> list[str]:
    """The likeliest winners come first, so that the others can be cut short."""
    settings = []
    for method in ["cg", "bcgs", "gmres"] if symmetric else ["bcgs", "gmres"]:
        factor = "icc" if method == "cg" else "ilu"
        preconditioners = [
            "eisenstat",
            "eisenstat -pc_eisenstat_omega 1.2",
            "eisenstat -pc_eisenstat_omega 1.5",
            factor if ranks == 1 else f"bjacobi -sub_pc_type {factor}",
            "jacobi",
        ]
        settings += [f"-ksp_type {method} -pc_type {pc}" for pc in preconditioners]
    settings.sort(key=lambda setting: not setting.endswith("eisenstat"))
    method = "cg" if symmetric else "bcgs"
    return settings + [f"-ksp_type {method} -pc_type {pc}" for pc in ["hypre", "gamg"]]


def compare(job: Job, settings: list[str], repeats: int) -> tuple[Run, Run, str]:
    """Returns the best run of `auto`, that of PETSc, and its setting."""
    ours = job.run("")
    if ours is None:
        sys.exit(f"failed: {shlex.join(job.command)}")
    theirs: dict[str, Run] = {}

    def try_out(setting: str, own: Run) -> None:
        best = min((run.solve for run in theirs.values()), default=100 * own.solve)
        run = job.run(f"--method petsc {setting}", timeout=2 + 1.5 * own.load + 2 * best)
        print(f"  {setting}: {f'{run.solve:.3f} s' if run else 'no result'}", file=sys.stderr)
        if run:
            theirs[setting] = run

    for setting in settings:
        try_out(setting, ours)
    if not theirs:
        sys.exit(f"no PETSc setting solves {shlex.join(job.command)}")
    # With hindsight, a fixed tolerance may spare PETSc a restart or a needless iteration.
    leader = min(theirs, key=lambda setting: theirs[setting].solve)
    for tolerance in ["1e-8", "1e-9", "3e-10", "1e-10"]:
        try_out(f"{leader} -ksp_rtol {tolerance}", ours)

    def faster(first: Run, second: Run | None) -> Run:
        return second if second and second.solve < first.solve else first

    finalists = sorted(theirs, key=lambda setting: theirs[setting].solve)[:FINALISTS]
    for _ in range(repeats - 1):
        ours = faster(ours, job.run(""))
        for setting in finalists:
            theirs[setting] = faster(theirs[setting], job.run(f"--method petsc {setting}"))
    winner = min(finalists, key=lambda setting: theirs[setting].solve)
    return ours, theirs[winner], winner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES, help="generator families")
    parser.add_argument("--states", default="1e6")
    parser.add_argument("--discounts", type=float, nargs="+", default=[0.9, 0.99])
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=4)
    add_program_option(parser)
    options = parser.parse_args()

    print_header(
        [
            "model",
            "discount",
            "`auto`, s",
            "passes",
            "PETSc, s",
            "passes",
            "its best setting",
            "ratio",
        ]
    )
    ratios = []
    for family in options.families:
        for discount in options.discounts:
            spec = f"gen:{family},n={options.states}"
            print(f"{spec} at {discount}", file=sys.stderr)
            arguments = ["evaluate", spec, "--discount", str(discount), "--json"]
            job = Job([*command_for(options.program, options.ranks), *arguments])
            settings = petsc_settings(family.startswith("sticky"), options.ranks)
            ours, theirs, setting = compare(job, settings, options.repeats)
            ratios.append(theirs.solve / ours.solve)
            costs = [
                cell
                for run in (ours, theirs)
                for cell in (f"{run.solve:.3f}", math.ceil(run.passes))
            ]
            print_row([family, discount, *costs, f"`{setting}`", f"{ratios[-1]:.2f}"])
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
