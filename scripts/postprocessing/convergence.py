"""Draw the residuals of runs with --trace, by passes and by seconds."""

import argparse
from pathlib import Path

from postprocessing.pictures import add_picture_option, literally, new_figure
from postprocessing.result import Result

CLOCKS = {"work": "passes over the transitions", "seconds": "seconds"}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+")
    add_picture_option(parser)


def main(options: argparse.Namespace) -> None:
    figure = new_figure(len(CLOCKS))
    panels = figure.subplots(1, len(CLOCKS), sharey=True)
    for result in map(Result, options.results):
        if "trace" not in result:
            raise ValueError(f"{result.path} was written without --trace")
        residuals = result.column("trace/residual")[:]
        marker = "o" if len(residuals) <= 20 else ""
        for axes, (clock, label) in zip(panels, CLOCKS.items(), strict=True):
            axes.semilogy(result.column(f"trace/{clock}")[:], residuals, marker=marker)
            axes.set(xlabel=label)
    panels[0].set(ylabel="residual, in the l1 norm")
    panels[-1].legend(panels[-1].lines, map(literally, options.results))
    figure.savefig(options.output)
