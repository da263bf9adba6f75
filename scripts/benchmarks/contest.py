"""What a job is, and valuerank's side of one case of it."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from launch import command_for, run_within

from benchmarks.memory import touched

from . import files
from .files import Array
from .models import Model

TOLERANCE = 1e-8


class Disagreement(Exception):
    """A peer's answer is not valuerank's."""


@dataclass(frozen=True)
class Case:
    job: str
    variant: str
    model: str
    size: int  # 0 for a file.
    ranks: int


@dataclass(frozen=True)
class Timing:
    solve: float
    process: float
    setting: str = ""
    cut_off: bool = False  # Then both times are lower bounds.


@dataclass(frozen=True)
class Rival:
    name: str
    # Returns nothing where it does not apply.
    time: Callable[["Contest"], Timing | None]
    # How many times faster valuerank aims to be: as a geometric mean, and on any model.
    target: float
    floor: float


def largest_difference(contest: "Contest", theirs: Array) -> float:
    return float(np.abs(theirs - contest.answer).max() / np.abs(contest.answer).max())


def l1_distance(contest: "Contest", theirs: Array) -> float:
    return float(np.abs(theirs - contest.answer).sum())


@dataclass(frozen=True)
class Job:
    name: str
    variants: list[str]
    arguments: Callable[[Model, str], list[str | Path]]
    rivals: list[Rival]
    distance: Callable[["Contest", Array], float] = largest_difference
    column: str = "value"


def fastest(timings: list[Timing]) -> Timing:
    best = min(timings, key=lambda timing: (timing.cut_off, timing.solve))
    finished = [timing.process for timing in timings if timing.cut_off == best.cut_off]
    return replace(best, process=min(finished))


class Contest:
    def __init__(self, job: Job, case: Case, options: argparse.Namespace) -> None:
        self.job = job
        self.case = case
        self.options = options
        self.model = Model(case.model, case.size, options.program, options.cache)
        self.folder = self.model.folder / f"{job.name}-{case.variant}"
        self.folder.mkdir(exist_ok=True)
        self.result = self.folder / "valuerank.h5"
        self.limit: float = options.limit  # For a peer's solve.

    def but(self, size: int, ranks: int) -> "Contest":
        return Contest(self.job, replace(self.case, size=size, ranks=ranks), self.options)

    def command(self, program: Path) -> list[str]:
        return command_for(program, self.case.ranks if self.case.ranks > 1 else None)

    def warm_up(self, command: list[str]) -> None:
        """Reads the command's model, and touches and frees about as much memory as it needs.

        A virtual machine may hand both back to its host within seconds. Whichever side ran first
        would then pay more for them than for the solve.
        """
        for path in map(Path, command):
            if path.parent == self.model.folder and path.is_file():
                with path.open("rb") as file:
                    while file.read(1 << 16):
                        pass
        touched(4 * self.model.native.stat().st_size).close()

    def time_valuerank(self) -> Timing | None:
        """Returns nothing where it fails."""
        arguments = self.job.arguments(self.model, self.case.variant)
        command = [*self.command(self.options.program), *map(str, arguments)]
        self.warm_up(command)
        start = time.perf_counter()
        run = run_within(
            [*command, "--json", "-o", str(self.result)], self.options.limit, subprocess.PIPE
        )
        process = time.perf_counter() - start
        if run is None or run.returncode != 0:
            print(f"  valuerank: {run.stderr.strip() if run else 'cut off'}", file=sys.stderr)
            return None
        summary = json.loads(run.stdout)
        return Timing(summary["seconds"]["solve"], process, f"{summary['work']:.3g} passes")

    def has_answer(self) -> bool:
        if not self.result.exists():
            self.time_valuerank()
        return self.result.exists()

    @property
    def answer(self) -> Array:
        return files.read_dataset(self.result, self.job.column)

    def peer_agrees(self) -> bool:
        """Each side may be a tolerance away from the truth."""
        theirs = files.read_petsc_vector(self.folder / "answer")
        return self.job.distance(self, theirs) <= 2 * TOLERANCE
