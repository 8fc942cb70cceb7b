"""A factor's counts in many periods, kept as one table so that they are worked on together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from psi_core.stats.bins import Counts
from psi_core.stats.measures import Floats

# In a line of tallies, the bins are followed by three that cut across them.
MISSING, BELOW, ABOVE = range(-3, 0)


def tallies(periods: Sequence[Counts]) -> Floats:
    return np.array([(*counts.bins, counts.missing, counts.below, counts.above) for counts in periods], float)


def _counts(line: Floats) -> Counts:
    *bins, missing, below, above = line.astype(int).tolist()
    return Counts(tuple(bins), missing, below, above)


@dataclass(frozen=True, eq=False)
class Timeline(Mapping[date, Counts]):
    periods: tuple[date, ...]
    table: Floats
    """A line of tallies for each period."""

    @classmethod
    def of(cls, periods: Mapping[date, Counts], bins: int) -> Self:
        return cls(tuple(periods), tallies(list(periods.values())).reshape(len(periods), bins - MISSING))

    def __len__(self) -> int:
        return len(self.periods)

    def __iter__(self) -> Iterator[date]:
        return iter(self.periods)

    def __getitem__(self, period: date) -> Counts:
        return _counts(self.table[self._positions[period]])

    @cached_property
    def _positions(self) -> dict[date, int]:
        return {period: position for position, period in enumerate(self.periods)}

    @property
    def bins(self) -> Floats:
        return self.table[:, :MISSING]

    @property
    def rows(self) -> Floats:
        return np.asarray(self.bins.sum(axis=1))

    @property
    def total(self) -> Counts:
        return _counts(self.table.sum(axis=0))

    def where(self, is_wanted: Floats) -> Timeline:
        return Timeline(tuple(compress(self.periods, is_wanted.tolist())), self.table[is_wanted])

    def part(self, start: int, end: int) -> Timeline:
        """By position, without the last."""
        return Timeline(self.periods[start:end], self.table[start:end])

    def without(self, other: Timeline) -> Timeline:
        unwanted = set(other.periods)
        if unwanted.isdisjoint(self.periods):
            return self
        return self.where(np.array([period not in unwanted for period in self.periods]))

    def plus(self, other: Timeline) -> Timeline:
        """The other's periods come last, and win where both have one."""
        kept = self.without(other)
        return Timeline(kept.periods + other.periods, np.concatenate([kept.table, other.table]))
