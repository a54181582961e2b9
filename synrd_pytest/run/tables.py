"""The synthetic tables of a cell as a sequence, for plain tests."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import overload

import pandas as pd

from synrd_pytest.run.cell import Cell, DrawAll
from synrd_pytest.synthesizers.protocol import Draw, Job


class Tables(Sequence[pd.DataFrame]):
    """The tables of every fit of a cell. Each is made when it is asked for, and none is kept."""

    def __init__(self, cell: Cell, draw_all: DrawAll) -> None:
        self._jobs = cell.jobs()
        self._from_units = cell.loaded.study.from_units
        self._completed = cell.loaded.completed
        self._draw_all = partial(draw_all, cell.synthesizer)

    def _draws(self) -> Iterator[tuple[Job, Draw]]:
        for job, (draw, _) in zip(self._jobs, self._draw_all(self._jobs), strict=True):
            yield job, self._completed(job, draw)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for job, draw in self._draws():
            yield from map(self._from_units, draw.tables(job))

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return sum(draw.count(job) for job, draw in self._draws())

    @overload
    def __getitem__(self, index: int) -> pd.DataFrame: ...
    @overload
    def __getitem__(self, index: slice) -> list[pd.DataFrame]: ...
    def __getitem__(self, index: int | slice) -> pd.DataFrame | list[pd.DataFrame]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        position = index if index >= 0 else range(len(self))[index]
        for job, draw in self._draws():
            if position < draw.count(job):
                return self._from_units(draw.table(job, position))
            position -= draw.count(job)
        raise IndexError(f"there are only {len(self)} synthetic tables")
