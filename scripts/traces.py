"""What the experiments share: traced runs, their HDF5 file, their curves and their table.

The file holds /CASE/METHOD/SEED/{work,seconds,residual,mean_value}, with the attributes `arguments`
and `converged`. A run that ran out of time has no points. The root's `cases` gives their order.
"""

import argparse
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from launch import add_program_option, command_for, print_header, print_row, run_within
from matplotlib.figure import Figure

COLUMNS = ["work", "seconds", "residual", "mean_value"]
NOT_CONVERGED = 4


@dataclass(frozen=True)
class Method:
    name: str
    arguments: str
    colour: str
    line: str = "solid"
    width: float = 1.5


PAPER_METHODS = [
    # Wider, to show beneath GSD where the two agree.
    Method("RLGL-MaxC", "--method rlgl --schedule maxc", "deepskyblue", width=3.5),
    Method("RLGL-GSD", "--method rlgl --schedule gsd", "purple"),
    Method("Gauss-Seidel", "--method gauss-seidel", "tab:orange"),
    Method("prioritized sweeping", "--method prioritized", "tab:green"),
]


@dataclass(frozen=True)
class Job:
    """One problem, for every method to solve."""

    case: str
    seed: int
    arguments: list[str]


@dataclass(frozen=True)
class Trace:
    converged: bool
    columns: dict[str, Any]


# By case, then by method, with a trace per seed.
Traces = dict[str, dict[str, list[Trace]]]


def make_parser(description: str, name: str, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--states", default="1e5", help="of each generated model [%(default)s]")
    add("--seeds", type=int, default=seeds, help="runs to average over [%(default)s]")
    add("--discount", default="0.9", help="[%(default)s]")
    add("--residual-tol", default="1e-10", help="the l1 residual to stop at [%(default)s]")
    add("--max-work", default="500", help="the most passes of a run [%(default)s]")
    add("--timeout", type=float, default=120, help="the most seconds of a run [%(default)s]")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="runs at once [the cores]")
    add("--traces", type=Path, default=Path(f"{name}.h5"), help="[%(default)s]")
    add("--figure", type=Path, default=Path(f"{name}.png"), help="[%(default)s]")
    add("--redraw", action="store_true", help="run nothing, and use the saved traces")
    add("--keep-runs", type=Path, help="a folder for the finished runs, which are not repeated")
    add("--only-seed", type=int, help="run this seed, and draw only if all others are kept too")
    add("--launcher", type=shlex.split, help="what starts one rank, such as 'srun -n 1' [nothing]")
    add_program_option(parser)
    return parser


@dataclass(frozen=True)
class Run:
    """One method on one problem. `file` keeps its trace, which goes to the group `name`."""

    name: str
    seed: int
    arguments: list[str]
    file: Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write under, so that `path` is never partial, whoever else writes it meanwhile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        unfinished = Path(folder, "unfinished" + path.suffix)
        yield unfinished
        unfinished.replace(path)


def run_traced(arguments: list[str], options: argparse.Namespace) -> Trace:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/result.h5"
        command = command_for(options.program)
        if options.launcher:
            command = [*options.launcher, str(options.program.resolve())]
        command += [*arguments, "--trace", "-o", path]
        # Runs without a launcher would share Open MPI's session folder, which each removes.
        environment = {**os.environ, "OMPI_MCA_orte_tmpdir_base": folder}
        run = run_within(command, options.timeout, subprocess.PIPE, environment)
        if run is None:
            return Trace(False, {name: np.empty(0) for name in COLUMNS})
        if run.returncode not in (0, NOT_CONVERGED):
            sys.exit(f"failed: {shlex.join(command)}\n{run.stderr}")
        with h5py.File(path) as result:
            return Trace(run.returncode == 0, {name: result["trace"][name][:] for name in COLUMNS})


def carry_out(run: Run, options: argparse.Namespace) -> Run:
    trace = run_traced(run.arguments, options)
    with replacing(run.file) as path, h5py.File(path, "w") as file:
        file.update(trace.columns)
        file.attrs.update(arguments=shlex.join(run.arguments), converged=trace.converged)
    return run


def plan(job: Job, method: Method, options: argparse.Namespace, folder: Path) -> Run:
    arguments = [*job.arguments, "--discount", options.discount]
    arguments += ["--residual-tol", options.residual_tol, "--max-work", options.max_work]
    arguments += method.arguments.split()
    # A run that was kept under other options must not pass for this one.
    key = hashlib.sha256(repr((arguments, float(options.timeout))).encode()).hexdigest()[:16]
    name = f"{job.case}/{method.name}/{job.seed}"
    return Run(name, job.seed, arguments, folder / f"seed-{job.seed}-{key}.h5")


def gather(runs: list[Run], cases: list[str], path: Path) -> None:
    with replacing(path) as unfinished, h5py.File(unfinished, "w") as file:
        file.attrs["cases"] = cases
        for run in runs:
            with h5py.File(run.file) as kept:
                file.copy(kept["/"], run.name)


def record(jobs: list[Job], methods: list[Method], options: argparse.Namespace) -> None:
    """Runs each method on each job, on one rank, and saves the traces.

    Under --only-seed it ends the script while other seeds are missing.
    """
    if options.only_seed is not None and not (
        options.keep_runs and 1 <= options.only_seed <= options.seeds
    ):
        sys.exit(f"--only-seed needs --keep-runs, and a seed from 1 to {options.seeds}")
    for path in (options.traces, options.figure):
        path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, ThreadPoolExecutor(options.jobs) as pool:
        folder = options.keep_runs or Path(temporary)
        runs = [plan(job, method, options, folder) for job in jobs for method in methods]
        due = [r for r in runs if options.only_seed in (None, r.seed) and not r.file.exists()]
        for done, run in enumerate(pool.map(lambda run: carry_out(run, options), due), 1):
            print(f"{done}/{len(due)} {run.name}", file=sys.stderr)
        if missing := sorted({run.seed for run in runs if not run.file.exists()}):
            print("The figure waits for the seeds", *missing)
            sys.exit(0)
        gather(runs, list(dict.fromkeys(job.case for job in jobs)), options.traces)


def load(path: Path, methods: list[Method]) -> Traces:
    def read(group: Any) -> Trace:
        return Trace(bool(group.attrs["converged"]), {name: group[name][:] for name in COLUMNS})

    with h5py.File(path) as file:
        return {
            case: {m.name: list(map(read, file[case][m.name].values())) for m in methods}
            for case in file.attrs["cases"]
        }


def mean_curve(traces: list[Trace], column: str) -> tuple[Any, Any]:
    """Work, and the mean over the seeds: geometric for residuals. An ended run stays as it is."""
    curves = [trace.columns for trace in traces if len(trace.columns["work"]) > 0]
    if not curves:
        return np.empty(0), np.empty(0)
    places = np.linspace(0, max(curve["work"][-1] for curve in curves), 1000)
    heights = [curve[column] for curve in curves]
    if column == "residual":
        heights = [np.log(np.maximum(height, 1e-16)) for height in heights]
    pairs = zip(curves, heights, strict=True)
    mean = np.mean([np.interp(places, curve["work"], height) for curve, height in pairs], axis=0)
    return places, np.exp(mean) if column == "residual" else mean


def make_panels(rows: int) -> tuple[Any, Any]:
    """A figure, and its panels in two columns."""
    figure = Figure(figsize=(10, 2.8 * rows + 0.5), layout="constrained")
    return figure, figure.subplots(rows, 2, squeeze=False)


def draw(panel: Any, case: dict[str, list[Trace]], methods: list[Method], column: str) -> None:
    for method in methods:
        curve = mean_curve(case[method.name], column)
        panel.plot(*curve, label=method.name, c=method.colour, ls=method.line, lw=method.width)
    if column == "residual":
        panel.set_yscale("log")
    label = r"$\ell_1$ Bellman residual" if column == "residual" else "average value"
    panel.set(xlabel="normalised iterations (passes)", ylabel=label, xlim=(0, None))
    panel.grid(alpha=0.3)


def save(figure: Any, path: Path) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    margin = 0.4 / figure.get_figheight()
    figure.get_layout_engine().set(rect=(0, 0, 1, 1 - margin))
    figure.legend(handles, labels, loc="upper center", ncol=len(labels), frameon=False)
    with replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=90)


def describe(traces: list[Trace]) -> str:
    if any(len(trace.columns["work"]) == 0 for trace in traces):
        return "out of time"
    work, seconds, residual = ([t.columns[name][-1] for t in traces] for name in COLUMNS[:3])
    passes = np.mean(work)
    cost = f"{passes:.{0 if passes >= 10 else 2}f} / {np.mean(seconds):.3f}"
    short = sum(not trace.converged for trace in traces)
    if short == 0:
        return cost
    return f"over {cost} ({short} of {len(traces)} stopped short, at up to {max(residual):.0e})"


def print_table(traces: Traces, methods: list[Method]) -> None:
    print_header(["mean passes / seconds", *(method.name for method in methods)])
    for name, case in traces.items():
        print_row([name, *(describe(case[method.name]) for method in methods)])
