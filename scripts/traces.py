"""What the experiments share: traced runs, their HDF5 file, their curves and their table.

The file holds /CASE/METHOD/SEED/{work,seconds,residual,mean_value}, with the attributes `arguments`
and `converged`. A run that ran out of time has no points. The root's `cases` gives their order.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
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
    add_program_option(parser)
    return parser


def run_traced(arguments: list[str], options: argparse.Namespace) -> Trace:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/result.h5"
        command = [*command_for(options.program), *arguments, "--trace", "-o", path]
        # Runs without a launcher would share Open MPI's session folder, which each removes.
        environment = {**os.environ, "OMPI_MCA_orte_tmpdir_base": folder}
        run = run_within(command, options.timeout, subprocess.PIPE, environment)
        if run is None:
            return Trace(False, {name: np.empty(0) for name in COLUMNS})
        if run.returncode not in (0, NOT_CONVERGED):
            sys.exit(f"failed: {shlex.join(command)}\n{run.stderr}")
        with h5py.File(path) as result:
            return Trace(run.returncode == 0, {name: result["trace"][name][:] for name in COLUMNS})


def record(jobs: list[Job], methods: list[Method], options: argparse.Namespace) -> None:
    """Runs each method on each job, on one rank, and saves the traces."""
    shared = ["--discount", options.discount, "--residual-tol", options.residual_tol]
    shared += ["--max-work", options.max_work]
    runs = [
        (f"{job.case}/{method.name}/{job.seed}", job.arguments + shared + method.arguments.split())
        for job in jobs
        for method in methods
    ]
    for path in (options.traces, options.figure):
        path.parent.mkdir(parents=True, exist_ok=True)
    # Earlier traces give way only to a complete set.
    unfinished = options.traces.with_name(options.traces.name + ".part")
    with (
        h5py.File(unfinished, "w") as file,
        ThreadPoolExecutor(options.jobs) as pool,
    ):
        file.attrs["cases"] = list(dict.fromkeys(job.case for job in jobs))
        traces = pool.map(lambda run: run_traced(run[1], options), runs)
        for done, ((name, arguments), trace) in enumerate(zip(runs, traces, strict=True), 1):
            print(f"{done}/{len(runs)} {name}", file=sys.stderr)
            group = file.create_group(name)
            group.update(trace.columns)
            group.attrs.update(arguments=shlex.join(arguments), converged=trace.converged)
    unfinished.replace(options.traces)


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
    figure.savefig(path, dpi=90)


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
