"""List the states with the highest values."""

import argparse
from pathlib import Path

import numpy as np

from postprocessing.result import Array, Result


def best_rows(result: Result, name: str, count: int, sign: int) -> Array:
    """Of equal values, the earlier comes first."""
    column = result.numbers(name)
    rows, keys = np.empty(0, np.int64), np.empty(0)
    for piece in result.pieces():
        more = -sign * column[piece].astype(float)
        places = np.flatnonzero(more < keys[-1]) if len(keys) == count else np.arange(len(more))
        rows = np.concatenate([rows, piece.start + places])
        keys = np.concatenate([keys, more[places]])
        kept = np.argsort(keys, kind="stable")[:count]
        rows, keys = rows[kept], keys[kept]
    return rows


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path)
    parser.add_argument("-n", "--count", type=int, default=10)
    parser.add_argument("--column", default="value")
    parser.add_argument("--lowest", action="store_true")


def main(options: argparse.Namespace) -> None:
    if options.count < 1:
        raise ValueError("--count must be at least 1")
    result = Result(options.result)
    rows = best_rows(result, options.column, options.count, -1 if options.lowest else 1)
    names = ["state", options.column, *(["action"] if "action" in result else [])]
    lines = [names, *([result.text(name, row) for name in names] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
