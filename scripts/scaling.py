#!/usr/bin/env python3
"""Count passes, messages, bytes and collectives on many ranks, and model a large solve from them.

The counts do not depend on the machine, so the ranks may share a few cores. The times in the last
table are a model and no measurement: docs/scaling.md gives its method. The tables are Markdown.
"""

import argparse
import json
import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from launch import add_program_option, command_for, print_header, print_row

FAMILIES = ["sticky-grid", "garnet", "rmat"]
JOBS: dict[str, list[str]] = {"evaluate": ["--discount", "0.99"], "pagerank": []}
BYTES_PER_MESSAGE = 2048  # As in Relay::is_faster.

Counts = dict[str, float]


@cache
def count(program: Path, job: str, family: str, states: int, ranks: int) -> Counts:
    command = [*command_for(program, ranks), job, f"gen:{family},n={states}", *JOBS[job], "--json"]
    summary: Counts = json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))
    return summary


def print_counts(options: argparse.Namespace, states_on: Callable[[int], int]) -> None:
    titles = ["passes", "messages", "kB", "collectives", "ghosts", "peak MB"]
    print_header(["job", "model", "states", "ranks", *titles])
    for job in options.jobs:
        for family in options.families:
            for ranks in options.ranks:
                used = count(options.program, job, family, states_on(ranks), ranks)
                cells = [f"{used['work']:.1f}", used["rank_messages"]]
                cells += [round(used["rank_bytes_sent"] / 1e3), used["collectives"]]
                cells += [used["rank_ghosts"], round(used["peak_rank_memory_bytes"] / 1e6)]
                print_row([job, family, used["states"], ranks, *cells])


def ghosts_of(family: str, states: float, ranks: int) -> float:
    """How many a rank expects to have, under blocks."""
    if family == "sticky-grid":
        return 2 * math.sqrt(states)
    by_in_degree = [(states, 10.0)]
    if family == "rmat":
        bits = round(math.log2(states))
        by_in_degree = [
            (math.comb(bits, k) * states / 2**bits, 16 * 2**bits * 0.76 ** (bits - k) * 0.24**k)
            for k in range(bits + 1)
        ]
    reached = sum(targets * -math.expm1(-degree / ranks) for targets, degree in by_in_degree)
    return reached * (1 - 1 / ranks)


def stages_of(entries: float, states: float, ranks: int) -> int:
    """As choose_stages in src/pagerank/sweep_planning.cpp has it."""
    fewest = min(12, states // ranks // 64)
    return int(min(max(entries // ranks // 2**15, fewest, 1), 16))


@dataclass
class Solve:
    """What one evaluation does, whatever its size."""

    family: str
    entries_per_state: float
    passes: float
    collectives: float
    sweeps: float = 0  # Each sends the ghosts in single precision, stage by stage.
    updates: float = 0  # Each sends them in double precision, at once and directly.

    @classmethod
    def counted(cls, family: str, used: Counts) -> "Solve":
        """With the sweeps and updates that explain the messages and bytes of a run."""
        states, ranks = used["states"], int(used["ranks"])
        solve = cls(family, used["transitions"] / states, used["work"], used["collectives"])
        each = [solve.sweep(states, ranks, may_relay=True), solve.update(states, ranks)]
        sent = [used["rank_messages"], used["rank_bytes_sent"]]
        solve.sweeps, solve.updates = np.linalg.solve(np.transpose(each), sent)
        return solve

    # These three give the messages and the bytes of one rank.

    def update(self, states: float, ranks: int) -> tuple[float, float]:
        neighbours = 2 if self.family == "sticky-grid" else ranks - 1
        return neighbours, 8 * ghosts_of(self.family, states, ranks)

    def sweep(self, states: float, ranks: int, may_relay: bool) -> tuple[float, float]:
        sent = 4 * ghosts_of(self.family, states, ranks)
        if self.family == "sticky-grid":
            return 2, sent
        stages = stages_of(self.entries_per_state * states, states, ranks)
        side = math.ceil(math.sqrt(ranks))
        messages, bundles = stages * (ranks - 1), stages * 2 * (side - 1)
        if may_relay and (messages - 2 * bundles) * BYTES_PER_MESSAGE > sent:
            return bundles, sent * 2 * side / (side + 1)
        return messages, sent

    def traffic(self, states: float, ranks: int, may_relay: bool) -> list[float]:
        each = zip(self.sweep(states, ranks, may_relay), self.update(states, ranks), strict=True)
        return [self.sweeps * sweep + self.updates * update for sweep, update in each]


def print_check(options: argparse.Namespace, solves: list[Solve]) -> None:
    ranks = max(options.ranks)
    print_header(["model", "ranks", "messages", "modelled", "kB", "modelled kB"])
    for solve in solves:
        used = count(options.program, "evaluate", solve.family, options.states, ranks)
        messages, sent = solve.traffic(used["states"], ranks, may_relay=True)
        kilobytes = [round(used["rank_bytes_sent"] / 1e3), round(sent / 1e3)]
        print_row([solve.family, ranks, used["rank_messages"], round(messages), *kilobytes])


def print_model(options: argparse.Namespace, solves: list[Solve]) -> None:
    def milliseconds(solve: Solve, ranks: int, may_relay: bool) -> list[float]:
        messages, sent = solve.traffic(options.model_states, ranks, may_relay)
        entries = solve.passes * solve.entries_per_state * options.model_states / ranks
        return [
            entries * options.entry_ns / 1e6,
            messages * options.latency_us / 1e3,
            sent / options.bandwidth_gb / 1e6,
            solve.collectives * math.log2(ranks) * options.latency_us / 1e3,
        ]

    parts = ["entries", "messages", "bytes", "collectives"]
    print_header(["model", "ranks", *parts, "total", "messages if direct", "total if direct"])
    for solve in solves:
        for ranks in [16, 64, 256, 1024, 4096]:
            times, direct = (milliseconds(solve, ranks, relay) for relay in [True, False])
            cells = [*times, sum(times), direct[1], sum(direct)]
            print_row([solve.family, ranks, *(f"{t:.{0 if t >= 10 else 1}f}" for t in cells)])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add_program_option(parser)
    add = parser.add_argument
    add("--states", type=int, default=2**18, help="of the counted runs")
    add("--ranks", type=int, nargs="+", default=[1, 4, 16, 64], help="of the counted runs")
    add("--families", nargs="+", choices=FAMILIES, default=FAMILIES, help="of models")
    add("--jobs", nargs="+", choices=list(JOBS), default=list(JOBS), help="to count")
    add("--model-states", type=float, default=1e8, help="of the modelled solve")
    add("--entry-ns", type=float, default=2, help="the time of a transition in a pass")
    add("--latency-us", type=float, default=2, help="the time of a message beyond its bytes")
    add("--bandwidth-gb", type=float, default=1, help="GB/s that each rank can send")
    options = parser.parse_args()
    options.ranks = sorted(set(options.ranks))
    if len(options.ranks) < 2 or options.ranks[-2] < 3:
        parser.error("--ranks needs two counts above 2, to fit the model and to check it")
    return options


def main() -> None:
    options = parse_options()
    states: int = options.states
    most: int = max(options.ranks)
    print("Counted, the most of any rank, for one model:\n")
    print_counts(options, lambda _: states)
    print("\nCounted, the most of any rank, for a model that grows with the ranks:\n")
    print_counts(options, lambda ranks: states // most * ranks)

    fitted_on = options.ranks[-2]
    solves = [
        Solve.counted(family, count(options.program, "evaluate", family, options.states, fitted_on))
        for family in options.families
    ]
    print(f"\nThe model's traffic, fitted on {fitted_on} ranks, beside the counts on {most}:\n")
    print_check(options, solves)
    print(f"\nA MODEL of `evaluate` on {options.model_states:.0e} states, in milliseconds:\n")
    print_model(options, solves)


if __name__ == "__main__":
    main()
