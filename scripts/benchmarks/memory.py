"""The memory budget, and touching memory ahead of a timed run."""

import mmap
from typing import Any


def budget(summary: dict[str, Any], ghosts: int) -> float:
    items = 26 * summary["transitions"] + 64 * (summary["states"] + ghosts)
    return float(items + 100e6 * summary["ranks"])


def touched(size: int) -> mmap.mmap:
    """So many bytes, which the machine has provided and will have at hand once they are closed."""
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    memory[:: mmap.PAGESIZE] = bytes(-(-size // mmap.PAGESIZE))
    return memory
