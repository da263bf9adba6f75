"""Draw how many classes there are of each size, and list the largest sizes."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from postprocessing.pictures import add_picture_option, new_figure
from postprocessing.result import Result

LISTED = 10


def count_sizes(result: Result) -> dict[str, Counter[int]]:
    """For each kind of class, how many have each size."""
    # There may be a class for each state. The pages of those that do not exist stay untouched.
    sizes = np.zeros(result.states, np.min_scalar_type(result.states))
    recurrent = np.zeros(result.states, bool)
    for piece in result.pieces():
        classes = result.numbers("class")[piece]
        present, counts = np.unique(classes, return_counts=True)
        sizes[present] += counts.astype(sizes.dtype)
        if "recurrent" in result:
            recurrent[classes[result.numbers("recurrent")[piece] != 0]] = True

    kinds = ["transient", "recurrent"] if "recurrent" in result else ["all"]
    tallies: dict[str, Counter[int]] = {kind: Counter() for kind in kinds}
    for piece in result.pieces():
        for flag, tally in enumerate(tallies.values()):
            chosen = sizes[piece][(sizes[piece] > 0) & (recurrent[piece] == flag)]
            found, counts = np.unique(chosen, return_counts=True)
            tally.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
    return {kind: tally for kind, tally in tallies.items() if tally}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path, help="of `classes` or `stationary`")
    add_picture_option(parser)


def main(options: argparse.Namespace) -> None:
    figure = new_figure(1)
    axes = figure.subplots()
    for kind, tally in count_sizes(Result(options.result)).items():
        marker = "x" if kind == "recurrent" else "o"
        axes.loglog(list(tally), list(tally.values()), marker, fillstyle="none", label=kind)
        largest = sorted(tally.items(), reverse=True)
        listed = [f"{count} of size {size}" for size, count in largest[:LISTED]]
        print(f"{kind}: {', '.join(listed)}{', ...' if len(largest) > LISTED else ''}")
    axes.set(xlabel="states in a class", ylabel="classes")
    axes.legend()
    figure.savefig(options.output)
