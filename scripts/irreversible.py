#!/usr/bin/env python3
"""Compare the paper's methods on irreversible chains, with dense and with sparse rewards.

Dense rewards are uniform in [0, 1]. Sparse ones are 1 in a few states of the largest class, so that
they matter to much of the chain. Every run has one rank. The traces are saved as HDF5, and the
table is Markdown.

All methods but `auto` go class by class. The residual is the whole chain's, so it stays level while
a large class is solved and those upstream of it wait.
"""

import csv
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

import traces
from launch import command_for
from traces import PAPER_METHODS, Job, Method

FAMILIES = ["garnet", "rmat", "tandem"]
METHODS = [
    *PAPER_METHODS,
    Method("RLGL round-robin", "--method rlgl --schedule round-robin", "tab:red", "dashed"),
    Method("auto", "--method auto", "black", "dotted"),
]
SPARSE_REWARDS = 10


def read_classes(program: Path, model: str, folder: Path) -> dict[str, str]:
    """The class of each state."""
    path = folder / "classes.csv"
    command = [*command_for(program), "classes", model, "-o", str(path)]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
        raise SystemExit(f"cannot read {model}")
    with path.open(newline="") as file:
        return {row["state"]: row["class"] for row in csv.DictReader(file)}


def make_jobs(program: Path, name: str, model: str, seed: int, folder: Path) -> Iterator[Job]:
    classes = read_classes(program, model, folder)
    [(largest, size)] = Counter(classes.values()).most_common(1)
    members = [state for state, its_class in classes.items() if its_class == largest]
    random = Random(seed)
    kinds = {
        "dense": {state: random.random() for state in classes},
        "sparse": dict.fromkeys(random.sample(members, min(SPARSE_REWARDS, size)), 1.0),
    }
    for kind, rewards in kinds.items():
        path = folder / f"{name}-{kind}-{seed}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([("state", "reward"), *rewards.items()])
        arguments = ["evaluate", model, "--normalize", "--rewards", str(path)]
        yield Job(f"{name}, {kind} rewards", seed, arguments)


def main() -> None:
    parser = traces.make_parser(__doc__, "irreversible", seeds=3)
    parser.add_argument("graphs", type=Path, nargs="*", help="directed graphs to walk on as well")
    options = parser.parse_args()
    if not options.redraw:
        with tempfile.TemporaryDirectory() as folder:
            jobs: list[Job] = []
            for seed in range(1, options.seeds + 1):
                models = {name: f"gen:{name},n={options.states},seed={seed}" for name in FAMILIES}
                for graph in options.graphs:
                    name = graph.name.split(".")[0]
                    models[graph.name if name in models else name] = str(graph)
                for name, model in models.items():
                    jobs += make_jobs(options.program, name, model, seed, Path(folder))
            traces.record(jobs, METHODS, options)

    cases = traces.load(options.traces, METHODS)
    figure, panels = traces.make_panels(len(cases) // 2)
    for panel, (name, case) in zip(panels.flat, cases.items(), strict=True):
        traces.draw(panel, case, METHODS, "residual")
        panel.set_title(name)
    traces.save(figure, options.figure)
    traces.print_table(cases, METHODS)


if __name__ == "__main__":
    main()
