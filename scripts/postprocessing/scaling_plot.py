"""Draw the times that the scaling jobs in slurm/ have left in a folder."""

import argparse
from pathlib import Path

from scaling_table import read_tables

from postprocessing.pictures import add_picture_option, new_figure


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    add_picture_option(parser)


def main(options: argparse.Namespace) -> None:
    tables = read_tables(options.folder)
    figure = new_figure(len(tables))
    panels = figure.subplots(1, len(tables), squeeze=False)[0]
    for axes, (kind, series) in zip(panels, tables.items(), strict=True):
        for runs in series:
            ranks = [run["ranks"] for run in runs]
            seconds = [run["seconds"]["solve"] for run in runs]
            states = runs[0]["states"]
            if kind == "strong":
                label, ideal = f"{states:,} states", [seconds[0] * ranks[0] / n for n in ranks]
            else:
                label, ideal = f"{states // ranks[0]:,} states a rank", [seconds[0]] * len(ranks)
            (line,) = axes.loglog(ranks, seconds, "o-", label=label)
            axes.loglog(ranks, ideal, ":", color=line.get_color())
        ticks = sorted({run["ranks"] for runs in series for run in runs})
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xticks([], minor=True)
        axes.set(title=f"{kind} scaling; the ideal is dotted", xlabel="ranks", ylabel="solve, s")
        axes.legend()
    figure.savefig(options.output)
