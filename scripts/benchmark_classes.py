#!/usr/bin/env python3
"""Time `classes` on 1 and 2 ranks, on deep graphs with shuffled ids. The table is Markdown."""

import argparse
import json
import math
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

from launch import add_program_option, command_for, print_header, print_row

Edges = Iterator[tuple[int, int]]


def cycles_in_a_row(states: int, length: int) -> Edges:
    for i in range(states):
        yield i, i // length * length + (i + 1) % length
        if (i + 1) % length == 0 and i + 1 < states:
            yield i, i + 1


def torus(side: int) -> Edges:
    for i in range(side * side):
        yield i, i // side * side + (i + 1) % side
        yield i, (i + side) % (side * side)


def best_seconds(program: Path, model: Path, ranks: int, classes: int) -> float:
    command = [*command_for(program, ranks), "classes", str(model), "--json"]
    summaries = [json.loads(subprocess.check_output(command)) for _ in range(3)]
    if any(summary["classes"] != classes for summary in summaries):
        raise SystemExit(f"{ranks} ranks did not find {classes} classes")
    return min(float(summary["seconds"]["solve"]) for summary in summaries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--states", type=float, default=1e6)
    add_program_option(parser)
    options = parser.parse_args()
    states = int(options.states) // 5 * 5
    ids = list(range(states))
    Random(1).shuffle(ids)
    shapes = {
        "cycle": (cycles_in_a_row(states, states), 1),
        "torus": (torus(math.isqrt(states)), 1),
        "cycles of 5 in a row": (cycles_in_a_row(states, 5), states // 5),
    }

    print_header(["shuffled graph", "states", "1 rank, s", "2 ranks, s", "ratio"])
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "graph.txt"
        for name, (edges, classes) in shapes.items():
            with model.open("w") as file:
                file.writelines(f"{ids[source]} {ids[target]}\n" for source, target in edges)
            one, two = (best_seconds(options.program, model, ranks, classes) for ranks in (1, 2))
            print_row([name, f"{states:,}", f"{one:.2f}", f"{two:.2f}", f"{two / one:.1f}"])


if __name__ == "__main__":
    main()
