"""Draw the values and the policy of a grid whose states are counted by rows."""

import argparse
import math
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from postprocessing.pictures import add_picture_option, literally, new_figure
from postprocessing.result import Array, Result, as_text

MOST_PIXELS = 1000  # Along a side.
MOST_COLOURS = 20


def sample(result: Result, name: str, width: int) -> Array:
    """Evenly spaced cells of evenly spaced rows."""
    column = result.column(name)
    across, down = (math.ceil(side / MOST_PIXELS) for side in (width, result.states // width))
    starts = range(0, result.states, width * down)
    return np.array([column[start : start + width : across] for start in starts])


def draw(axes: Axes, cells: Array, width: int, height: int) -> None:
    aspect = "equal" if 1 / 4 <= width / height <= 4 else "auto"
    place = {"extent": (-0.5, width - 0.5, height - 0.5, -0.5), "aspect": aspect}
    kinds, codes = np.unique(cells, return_inverse=True)
    if cells.dtype.kind == "f" or len(kinds) > MOST_COLOURS:
        # Infinite values are grey, and too many names are shown by their alphabetical order.
        shades = codes.reshape(cells.shape) if cells.dtype.kind == "S" else cells
        colours = matplotlib.colormaps["viridis"].with_extremes(bad="0.75")
        image = axes.imshow(shades, cmap=colours, interpolation="nearest", **place)
        axes.figure.colorbar(image, shrink=0.9)
        return
    palette = matplotlib.colormaps["tab10" if len(kinds) <= 10 else "tab20"].colors
    image = axes.imshow(
        codes.reshape(cells.shape),
        cmap=ListedColormap(palette[: len(kinds)]),
        vmin=-0.5,
        vmax=len(kinds) - 0.5,
        interpolation="nearest",
        **place,
    )
    labels = [literally(as_text(kind)) for kind in kinds]
    axes.figure.colorbar(image, shrink=0.9).set_ticks(range(len(kinds)), labels=labels)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("result", type=Path)
    parser.add_argument("--width", type=int, help="the states in a row; a square's unless given")
    parser.add_argument("--columns", nargs="+", help="the value, and any action, unless given")
    add_picture_option(parser)


def main(options: argparse.Namespace) -> None:
    result = Result(options.result)
    width = math.isqrt(result.states) if options.width is None else options.width
    if options.width is None and width**2 != result.states:
        raise ValueError(f"{result.states} states make no square; give --width")
    if width < 1 or result.states % width != 0:
        raise ValueError(f"{result.states} states do not fill rows of {width}")
    names = options.columns or ["value", *(["action"] if "action" in result else [])]
    figure = new_figure(len(names))
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        draw(axes, sample(result, name, width), width, result.states // width)
        axes.set(title=name, xlabel="column", ylabel="row")
    figure.savefig(options.output)
