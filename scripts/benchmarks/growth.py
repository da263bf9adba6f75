"""Time the main job as the model or the number of ranks grows. The tables are Markdown.

`sizes` generates a model into a file, evaluates that, writes the result and verifies it.
`ranks` compares one rank with several.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from launch import add_program_option, command_for, print_header, print_row

from benchmarks.memory import budget, touched

Summary = dict[str, Any]

DISCOUNT = ["--discount", "0.99"]
SIZES = [
    *(f"sticky-grid,n={n}" for n in ("1e5", "1e6", "1e7", "1e8")),
    *(f"garnet,n={n}" for n in ("1e5", "1e6", "1e7", "5e7")),
]
SHAPES = [f"{family},n=4e6" for family in ("sticky-grid", "garnet", "rmat")]


def start(options: argparse.Namespace, ranks: int, arguments: list[str]) -> subprocess.Popen[str]:
    command = [*command_for(options.program, ranks), *arguments, "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> Summary:
    output, _ = process.communicate()
    if process.returncode != 0:
        raise SystemExit(f"status {process.returncode} from {process.args!r}")
    return dict(json.loads(output))


def time_sizes(options: argparse.Namespace) -> None:
    phases = [f"{phase}, s" for phase in ("generate", "load", "solve", "write", "verify")]
    memory = ["peak, GB", "of the budget", "fullest rank, of its share", "model file, GB"]
    print_header(["model", "transitions", "passes", *phases, *memory])
    for spec in options.models or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            model, result = (str(Path(folder) / name) for name in ("model.h5", "result.h5"))
            steps = [
                finish(start(options, options.ranks, arguments))
                for arguments in (
                    ["generate", f"gen:{spec}", "-o", model],
                    ["evaluate", model, *DISCOUNT, "-o", result],
                    ["verify", model, result],
                )
            ]
            file_size = Path(model).stat().st_size
        generated, solved, verified = (step["seconds"] for step in steps)
        seconds = [sum(generated.values()), *solved.values(), sum(verified.values())]
        peak = max(step["peak_memory_bytes"] for step in steps)
        fullest = max(step["peak_rank_memory_bytes"] for step in steps) * options.ranks
        allowed = budget(steps[1], steps[1]["ghosts"])
        figures = [*seconds, peak / 1e9, peak / allowed, fullest / allowed, file_size / 1e9]
        counts = [f"{steps[1]['transitions']:.1e}", f"{steps[1]['work']:.0f}"]
        print_row([spec, *counts, *(f"{figure:.2f}" for figure in figures)])


def evaluate(options: argparse.Namespace, ranks: int, spec: str, last: Summary | None) -> Summary:
    """On a virtual machine, memory that has lain free for seconds can be slow to touch. So as much
    as the last run took is touched, and freed shortly before the solve."""
    arguments = ["evaluate", f"gen:{spec}", *DISCOUNT]
    if options.cold or last is None:
        return finish(start(options, ranks, arguments))
    with touched(last["peak_memory_bytes"]):
        process = start(options, ranks, arguments)
        time.sleep(0.8 * last["seconds"]["load"])
    return finish(process)


def time_ranks(options: argparse.Namespace) -> None:
    both = f"1 / {options.ranks} ranks"
    print_header(["model", f"passes, {both}", "load, s", "solve, s", "speed-up of the solve"])
    gains = []
    for spec in options.models or SHAPES:
        runs = {ranks: [evaluate(options, ranks, spec, None)] for ranks in (1, options.ranks)}
        for _ in range(options.repeats):
            for ranks, summaries in runs.items():
                summaries.append(evaluate(options, ranks, spec, summaries[-1]))
        load, solve = (
            [min(run["seconds"][phase] for run in side[1:]) for side in runs.values()]
            for phase in ("load", "solve")
        )
        gains.append(solve[0] / solve[1])
        passes = " / ".join(f"{side[0]['work']:.1f}" for side in runs.values())
        times = [f"{one:.2f} / {several:.2f}" for one, several in (load, solve)]
        print_row([spec, passes, *times, f"{gains[-1]:.2f}"])
    print_row(["geometric mean", "", "", "", f"{statistics.geometric_mean(gains):.2f}"])


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=["sizes", "ranks"])
    parser.add_argument("--models", nargs="+", help="generator specs, such as garnet,n=1e6")
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5, help="for ranks, which gives the best")
    parser.add_argument("--cold", action="store_true", help="for ranks: touch no memory ahead")
    add_program_option(parser)


def main(options: argparse.Namespace) -> None:
    (time_sizes if options.part == "sizes" else time_ranks)(options)
