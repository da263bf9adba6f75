#!/usr/bin/env python3
"""Time valuerank beside its peers. `run` and `tune` need the build target petsc_driver."""

import argparse

from benchmarks import compare, formats, growth, report, solve

STEPS = {
    "tune": (compare, "make the models and find the peers' best settings, ahead of `run`"),
    "run": (compare, "time the jobs on chains and graphs"),
    "report": (report, "make tables and a plot of the results of `run`"),
    "solve": (solve, "time `solve` beside madupite and MDPSolver"),
    "formats": (formats, "time the readers and writers"),
    "growth": (growth, "time the main job as the model or the number of ranks grows"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    for name, (module, purpose) in STEPS.items():
        step = steps.add_parser(name, help=purpose, description=module.__doc__)
        module.add_options(step)
    options = parser.parse_args()
    STEPS[options.step][0].main(options)


if __name__ == "__main__":
    main()
