"""A result file, read a piece at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

Array = NDArray[Any]
PIECE = 1 << 20


class Result:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.file = h5py.File(path, "r")
        except OSError as error:
            raise ValueError(f"{path} is no readable HDF5 result: {error}") from error
        self.states = len(self.column("state"))

    def __contains__(self, name: str) -> bool:
        return name in self.file

    def column(self, name: str) -> h5py.Dataset:
        if not isinstance(self.file.get(name), h5py.Dataset):
            raise ValueError(f"{self.path} has no column {name}, only {', '.join(self.file)}")
        return self.file[name]

    def numbers(self, name: str) -> h5py.Dataset:
        """A column with a number for each state."""
        column = self.column(name)
        if column.dtype.kind not in "iuf" or len(column) != self.states:
            raise ValueError(f"{name} in {self.path} is not a number for each state")
        return column

    def pieces(self) -> Iterator[slice]:
        return (slice(first, first + PIECE) for first in range(0, self.states, PIECE))

    def text(self, name: str, row: int) -> str:
        return as_text(self.column(name)[row])


def as_text(entry: object) -> str:
    return entry.decode() if isinstance(entry, bytes) else str(entry)
