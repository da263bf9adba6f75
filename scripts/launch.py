"""What the measuring scripts share: starting the program, and printing Markdown tables."""

# The scaling jobs use this with a cluster's own Python, which may be 3.9.
from __future__ import annotations

import argparse
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def add_program_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--program", type=Path, default=ROOT / "build" / "valuerank")


def command_for(program: Path, ranks: int | None = None) -> list[str]:
    """Without `ranks` it runs alone, which spares the launcher's start-up."""
    launcher = [] if ranks is None else ["mpirun", "-n", str(ranks)]
    return [str(ROOT / "scripts" / "local-mpi"), *launcher, str(program.resolve())]


def run_within(
    command: list[str],
    timeout: float | None,
    stderr: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str] | None:
    """Returns nothing where the time runs out."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, env=environment, text=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # Unlike a kill, this lets a launcher end its ranks.
            return None
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(titles: list[str]) -> None:
    print_row(titles)
    print_row("---" for _ in titles)
