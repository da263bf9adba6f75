#!/usr/bin/env python3
"""Tabulate the summaries that the scaling jobs in slurm/ leave in a folder, as Markdown.

The speed-up is in transitions per second of solving, over the fewest ranks that ran that size.
Efficiency is the speed-up over the growth in ranks.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from launch import print_header, print_row

Summary = dict[str, Any]
TITLES = ["states", "ranks", "load s", "solve s", "passes", "speed-up", "efficiency"]
TITLES += ["MB in all", "most MB of a rank"]


def read_series(folder: Path, kind: str) -> list[list[Summary]]:
    """The runs of each size, by rising ranks."""
    by_size: dict[int, dict[int, Summary]] = defaultdict(dict)
    for path in folder.glob(f"{kind}-*-*.json"):
        size, ranks = map(int, path.stem.split("-")[1:])
        by_size[size][ranks] = json.loads(path.read_text())
    return [[runs[ranks] for ranks in sorted(runs)] for _, runs in sorted(by_size.items())]


def read_tables(folder: Path) -> dict[str, list[list[Summary]]]:
    tables = {kind: series for kind in ("strong", "weak") if (series := read_series(folder, kind))}
    if not tables:
        raise SystemExit(f"{folder} holds no summary of a scaling job")
    return tables


def speed(run: Summary) -> float:
    return float(run["transitions"] / run["seconds"]["solve"])


def describe(run: Summary, first: Summary) -> list[str]:
    speed_up = speed(run) / speed(first)
    return [
        f"{run['states']:,}",
        str(run["ranks"]),
        f"{run['seconds']['load']:.3f}",
        f"{run['seconds']['solve']:.3f}",
        f"{run['work']:.0f}",
        f"{speed_up:.2f}",
        f"{speed_up * first['ranks'] / run['ranks']:.0%}",
        f"{run['peak_memory_bytes'] / 1e6:,.0f}",
        f"{run['peak_rank_memory_bytes'] / 1e6:,.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    for kind, series in read_tables(parser.parse_args().folder).items():
        print(f"\n{kind} scaling\n")
        print_header(TITLES)
        for runs in series:
            for run in runs:
                print_row(describe(run, runs[0]))


if __name__ == "__main__":
    main()
