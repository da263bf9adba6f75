"""Time the readers and writers. The tables are Markdown.

`edges` reads an R-MAT edge list beside numpy.loadtxt with SciPy. `formats` writes and reads a
random model in each format.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from launch import add_program_option, command_for, print_header, print_row
from numpy.typing import NDArray

from benchmarks.memory import budget

Summary = dict[str, Any]

# The options that write each format, and those that read the files beside it.
FORMATS = {
    "native": ("mdp.h5", ""),
    "CSV table": ("mdp.csv", ""),
    "PRISM": ("mdp.tra", "--transition-rewards mdp.trew"),
    "Storm": ("storm.tra --to storm", "--transition-rewards storm.trans.rew"),
    "DRN": ("mdp.drn", ""),
    "PETSc": ("mdp.bin", "--rewards mdp.rewards.bin"),
    "Matrix Market": ("chain.mtx --drop rewards", ""),
    "edge list": ("chain.txt --drop rewards", ""),
}
ACTIONS, SUCCESSORS = 2, 5


def run(options: argparse.Namespace, ranks: int, arguments: str, folder: Path) -> list[Summary]:
    command = [*command_for(options.program, ranks), *arguments.split(), "--json"]
    return [
        json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)
        for _ in range(options.repeats)
    ]


def best(summaries: list[Summary], phase: str) -> float:
    return min(float(summary["seconds"][phase]) for summary in summaries)


def rmat_edges(bits: int, count: int) -> NDArray[np.int32]:
    random = np.random.default_rng(1)
    edges = np.zeros((count, 2), np.int32)
    for bit in range(bits):
        draw = random.random(count, np.float32)
        edges[:, 0] |= (draw >= 0.76).astype(np.int32) << bit
        edges[:, 1] |= ((draw >= 0.57) & (draw < 0.76) | (draw >= 0.95)).astype(np.int32) << bit
    return random.permutation(1 << bits).astype(np.int32)[edges]


def write_edges(path: Path, edges: NDArray[np.int32]) -> None:
    with path.open("w") as file:
        for part in np.array_split(edges, 64):
            file.write("%d %d\n" * len(part) % tuple(part.ravel().tolist()))


def read_with_numpy(path: Path) -> tuple[float, int]:
    start = time.perf_counter()
    edges = np.loadtxt(path, dtype=np.int32)
    nodes = int(edges.max()) + 1
    matrix = scipy.sparse.csr_matrix((np.ones(len(edges)), edges.T), shape=(nodes, nodes))
    return time.perf_counter() - start, int(matrix.nnz)


def time_edges(options: argparse.Namespace, folder: Path) -> None:
    print_header(["edges", "MB", "NumPy and SciPy, s", "1 rank, s", "2 ranks, s", "ratio on 2"])
    edges = rmat_edges(20, 16_000_000)
    path = folder / "edges.txt"
    for name in ("shuffled", "sorted"):
        write_edges(path, edges[np.lexsort(edges.T[::-1])] if name == "sorted" else edges)
        peer, entries = min(read_with_numpy(path) for _ in range(options.repeats))
        runs = [
            run(options, ranks, f"pagerank {path.name} --damping 0", folder) for ranks in (1, 2)
        ]
        if any(summaries[0]["transitions"] != entries for summaries in runs):
            raise SystemExit(f"SciPy found {entries} entries, and valuerank another number")
        one, two = (best(summaries, "load") for summaries in runs)
        size = f"{path.stat().st_size / 1e6:.0f}"
        print_row([name, size, *(f"{x:.2f}" for x in (peer, one, two, peer / two))])


def share_of_budget(summary: Summary) -> float:
    return float(summary["peak_memory_bytes"] / budget(summary, ghosts=0))


def time_formats(options: argparse.Namespace, folder: Path) -> None:
    sizes = " / ".join(f"{size:.0e}" for size in options.transitions)
    print(f"Each cell gives {sizes} transitions, on {options.ranks} ranks.\n")
    print_header(["format", "MB", "read, s", "write, s", "share of the memory budget"])
    for name, (output, beside) in FORMATS.items():
        cells: list[list[str]] = []
        for size in options.transitions:
            actions = 1 if output.startswith("chain") else ACTIONS
            states = int(size) // (ACTIONS * SUCCESSORS)
            spec = f"gen:garnet,n={states},actions={actions}"
            spec += f",successors={ACTIONS * SUCCESSORS // actions}"
            writes = run(options, options.ranks, f"generate {spec} -o {output}", folder)
            reads = run(options, options.ranks, f"check {output.split()[0]} {beside}", folder)
            if reads[0]["problems"] or reads[0]["transitions"] != writes[0]["transitions"]:
                raise SystemExit(f"{name} does not read back: {reads[0]}")
            files = [folder / file for file in writes[0]["files"]]
            cells.append(
                [
                    f"{sum(file.stat().st_size for file in files) / 1e6:.0f}",
                    f"{best(reads, 'load'):.2f}",
                    f"{best(writes, 'write'):.2f}",
                    f"{max(map(share_of_budget, reads + writes)):.2f}",
                ]
            )
            for file in files:
                file.unlink()
        print_row([name, *map(" / ".join, zip(*cells, strict=True))])


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("part", choices=["edges", "formats"])
    parser.add_argument("--transitions", type=float, nargs="+", default=[1e6, 1e7])
    parser.add_argument("--ranks", type=int, default=2, help="for formats")
    parser.add_argument("--repeats", type=int, default=3)
    add_program_option(parser)


def main(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (time_edges if options.part == "edges" else time_formats)(options, Path(folder))
