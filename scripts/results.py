#!/usr/bin/env python3
"""Look into valuerank's HDF5 results. They are read in pieces, so they may be of any size."""

import argparse

from postprocessing import class_sizes, convergence, difference, grid_map, scaling_plot, top

VIEWS = {
    "top": top,
    "difference": difference,
    "map": grid_map,
    "classes": class_sizes,
    "convergence": convergence,
    "scaling": scaling_plot,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    views = parser.add_subparsers(dest="view", required=True)
    for name, module in VIEWS.items():
        module.add_options(views.add_parser(name, help=module.__doc__, description=module.__doc__))
    options = parser.parse_args()
    try:
        VIEWS[options.view].main(options)
    except (OSError, ValueError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


if __name__ == "__main__":
    main()
