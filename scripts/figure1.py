#!/usr/bin/env python3
"""Repeat the paper's experiment on sticky walks, and draw its Figure 1.

The left column is policy iteration, and the right the evaluation of the starting policy. Every run
has one rank. The traces are saved as HDF5, and the table is Markdown.
"""

from string import ascii_lowercase

import numpy as np
import traces
from traces import PAPER_METHODS, Job, Trace

GRAPHS = {"PA": "sticky-pa", "2D grid": "sticky-grid", "ER": "sticky-er"}
TASKS = {"policy iteration": "solve", "policy evaluation": "evaluate"}


def work_to_level_off(case: dict[str, list[Trace]]) -> float:
    """The passes after which no method's average value visibly changes."""
    latest = 1.0
    for runs in case.values():
        work, value = traces.mean_curve(runs, "mean_value")
        if len(work) > 0:
            moving = np.abs(value - value[-1]) > 0.002 * np.ptp(value)
            latest = max(latest, work[moving].max(initial=0))
    return latest


def main() -> None:
    parser = traces.make_parser(__doc__, "figure1", seeds=20)
    parser.add_argument("--kappa", default="0.1", help="the cost of stickiness [%(default)s]")
    options = parser.parse_args()
    if not options.redraw:
        size = f"n={options.states},kappa={options.kappa}"
        jobs = [
            Job(f"{graph}, {task}", seed, [command, f"gen:{family},{size},seed={seed}"])
            for graph, family in GRAPHS.items()
            for task, command in TASKS.items()
            for seed in range(1, options.seeds + 1)
        ]
        traces.record(jobs, PAPER_METHODS, options)

    cases = traces.load(options.traces, PAPER_METHODS)
    figure, panels = traces.make_panels(len(GRAPHS))
    for letter, panel, (name, case) in zip(
        ascii_lowercase, panels.flat, cases.items(), strict=False
    ):
        iterates = name.endswith("iteration")
        traces.draw(panel, case, PAPER_METHODS, "mean_value" if iterates else "residual")
        panel.set_title(f"({letter}) {name}")
        if iterates:
            panel.set_xlim(0, 1.1 * work_to_level_off(case))
    traces.save(figure, options.figure)
    traces.print_table(cases, PAPER_METHODS)


if __name__ == "__main__":
    main()
