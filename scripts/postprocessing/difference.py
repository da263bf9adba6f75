"""Compare two results. The status is 1 where the values differ by more than their error bounds."""

import argparse
from pathlib import Path

import numpy as np

from postprocessing.result import Array, Result


def unequal(one: Result, other: Result, name: str, piece: slice) -> Array:
    ours, theirs = one.column(name)[piece], other.column(name)[piece]
    if (ours.dtype.kind == "S") != (theirs.dtype.kind == "S"):
        ours, theirs = ours.astype(bytes), theirs.astype(bytes)
    return np.flatnonzero(ours != theirs)


def require_same_states(one: Result, other: Result) -> None:
    if one.states != other.states:
        raise ValueError(f"{one.path} has {one.states} states, and {other.path} {other.states}")
    for piece in one.pieces():
        for row in piece.start + unequal(one, other, "state", piece)[:1]:
            raise ValueError(
                f"where {one.path} has the state {one.text('state', row)}, "
                f"{other.path} has {other.text('state', row)}"
            )


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs=2)


def main(options: argparse.Namespace) -> None:
    one, other = map(Result, options.results)
    require_same_states(one, other)
    largest, largest_row, total = 0.0, 0, 0.0
    for piece in one.pieces():
        ours, theirs = one.numbers("value")[piece], other.numbers("value")[piece]
        # Equal infinities do not differ.
        gaps = np.abs(np.subtract(ours, theirs, out=np.zeros(len(ours)), where=ours != theirs))
        gaps[np.isnan(gaps)] = np.inf
        total += gaps.sum()
        if gaps.max() > largest:
            largest, largest_row = gaps.max(), piece.start + int(gaps.argmax())

    print(f"largest difference {largest:.6g}", end="")
    print(f", at state {one.text('state', largest_row)}" if largest > 0 else "")
    print(f"l1 distance {total:.6g}")
    if "action" in one and "action" in other:
        changed = sum(len(unequal(one, other, "action", piece)) for piece in one.pieces())
        print(f"actions differ in {changed} of {one.states} states")
    bound = sum(float(result.file.attrs.get("error_bound", 0)) for result in (one, other))
    agree = largest <= bound and largest < np.inf
    print(f"{'within' if agree else 'beyond'} the sum of the error bounds, {bound:.3g}")
    raise SystemExit(0 if agree else 1)
