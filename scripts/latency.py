#!/usr/bin/env python3
"""Time solves on two hosts of scripts/local-network against the delay between them, as Markdown.

Each time is the least of a few runs. The round trip is the median of an MPI ping-pong, by mpi4py.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from typing import Any

from launch import ROOT, add_program_option, print_header, print_row

FAMILIES = ["sticky-grid", "garnet", "rmat"]


def ping_pong() -> None:
    from mpi4py import MPI  # Importing it starts MPI.

    world, message, seconds = MPI.COMM_WORLD, bytearray(8), []
    steps: list[Any] = [world.Send, world.Recv] if world.rank == 0 else [world.Recv, world.Send]
    for _ in range(101):
        start = time.perf_counter()
        for step in steps:
            step(message, 1 - world.rank)
        seconds.append(time.perf_counter() - start)
    if world.rank == 0:
        print(statistics.median(seconds))


def output_of(command: list[str], delay: str) -> Any:
    host = ["local-mpi"] if delay == "shared" else ["local-network", "2", delay]
    launcher = [str(ROOT / "scripts" / host[0]), *host[1:], "mpirun", "-n", "2"]
    return json.loads(subprocess.check_output([*launcher, *command]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("delays", nargs="*", default=["shared", "0", "50", "500", "5000"], help="one way, in µs")
    add("--states", default="1e6", help="[%(default)s]")
    add("--discount", default="0.9", help="[%(default)s]")
    add("--repeats", type=int, default=3, help="[%(default)s]")
    add("--ping-pong", action="store_true", help=argparse.SUPPRESS)
    add_program_option(parser)
    options = parser.parse_args()
    if options.ping_pong:
        return ping_pong()

    print_header(["delay", "round trip", *(f"{family}: s / passes" for family in FAMILIES)])
    for delay in options.delays:
        round_trip = output_of([sys.executable, __file__, "--ping-pong"], delay)
        row = [
            "shared memory" if delay == "shared" else f"{delay} µs",
            f"{round_trip * 1e6:.0f} µs",
        ]
        for family in FAMILIES:
            command = [str(options.program), "evaluate", f"gen:{family},n={options.states}"]
            command += ["--discount", options.discount, "--json"]
            runs = [output_of(command, delay) for _ in range(options.repeats)]
            row.append(
                f"{min(run['seconds']['solve'] for run in runs):.3f} / {runs[0]['work']:.0f}"
            )
        print_row(row)


if __name__ == "__main__":
    main()
