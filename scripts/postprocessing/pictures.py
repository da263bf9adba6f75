"""What the pictures share."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure


def add_picture_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .png, .pdf or .svg")


def new_figure(panels: int) -> Figure:
    return Figure(figsize=(5.5 * panels, 4.4), dpi=130, layout="constrained")


def literally(text: object) -> str:
    """Matplotlib would take what stands between dollar signs for a formula."""
    return str(text).replace("$", r"\$")
