"""The cells that a counter counts, and how they add up to bins.

Edges, single values, the baseline's extent and a cut-off all become cuts on one line. NumPy and SQL
only count the rows before each cut, or equal to each category; what that means is decided here, once.
A cut lies just outside the numbers that count as its value, so noise in the last digits moves no row across it.
"""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from psi_core.stats import precision
from psi_core.stats.bins import NAMED_OTHERS, Binning, Counts, Cut, most_frequent
from psi_core.stats.numbers import parse_number
from psi_core.stats.precision import Reach, Storage

Cells = NDArray[np.int64]
_TALLIES = 4
_MISSING, _BELOW, _ABOVE, _APPROVED = range(-_TALLIES, 0)


class Grid:
    """Cells run in order: those between the cuts (or one for each category), missing, and the rest.

    A numeric factor's categories are words that serve as sentinels. Their cells come last.
    """

    def __init__(self, binning: Binning, storage: Storage = Storage()) -> None:  # noqa: B008 (it is frozen)
        self.binning = binning
        self.storage = storage
        self.cuts: list[Cut] = []
        self.categories = [name for b in binning.bins for name in b.categories]
        self.reaches = precision.category_reaches(self.categories, storage.scale)
        """A value that no category spells exactly belongs to the one whose number it is."""
        named = [[i] for i, b in enumerate(binning.bins) for _ in b.categories]
        unnamed = [[binning.missing_at, _MISSING], [next(i for i, b in enumerate(binning.bins) if b.rest)]]
        targets = [*self._numeric_targets(), *unnamed, *named] if binning.kind == "numeric" else [*named, *unnamed]
        self.size = len(targets)
        self._fold = np.zeros((self.size, len(binning.bins) + _TALLIES), np.int64)
        self._fold[[cell for cell, columns in enumerate(targets) for _ in columns], list(chain(*targets))] = 1

    def cells(self, matches: Cells, missing: Cells, invalid: Cells, rows: Cells) -> Cells:
        """Cell counts from a counter's tallies, one line for each group of rows.

        `matches` has a column for each cut (rows before it), then each category (rows equal to it).
        """
        if self.binning.kind == "numeric":
            cuts = len(self.cuts)
            before, words = matches[:, :cuts], matches[:, cuts:]
            cells = np.column_stack([before, rows - missing - invalid, missing, invalid - words.sum(axis=1), words])
            cells[:, 1 : cuts + 1] -= before
            return cells
        return np.column_stack([matches, missing, rows - missing - matches.sum(axis=1)])

    def counts(self, cells: Cells) -> list[Counts]:
        folded = cells @ self._fold
        bins, tallies = folded[:, :-_TALLIES].tolist(), folded[:, -_TALLIES:].T.tolist()
        return list(map(Counts, map(tuple, bins), *tallies, strict=True))

    @property
    def values_to_ask(self) -> int:
        """How many frequent values `others` needs, since some may be categories in another spelling."""
        return NAMED_OTHERS + 2 * len(self.reaches)

    def others(self, frequent: Mapping[str, int]) -> dict[str, int]:
        """Of values that no category spells exactly, the most frequent of those in the other bin."""

        def is_other(name: str) -> bool:
            number = parse_number(name)
            return number is None or not any(low <= number <= high for low, high in self.reaches.values())

        return most_frequent({name: rows for name, rows in frequent.items() if is_other(name)}, NAMED_OTHERS)

    def _cut(self, value: float, after: bool, reach: Reach) -> Cut:
        if self.storage.float32:
            return Cut(precision.as_float32(value), after)
        return Cut(reach.high if after else reach.low, after)

    def _reaches(self, borders: list[Cut]) -> tuple[dict[float, Reach], dict[float, Reach]]:
        """Those of the values that bins are made of, and those of the extent's ends."""
        bins, extent, cutoff = self.binning.bins, self.binning.extent or (), self.binning.cutoff
        shared = [value for b in bins for value in b.values]
        shared += [cut.value for b in bins if b.kind == "value" for cut in b.span or () if cut]
        edges = [cut.value for cut in borders] + ([cutoff.value] if cutoff else [])
        was_float32 = any(map(precision.came_from_float32, [*extent, *shared]))

        def reach(value: float, *, is_edge: bool = False) -> Reach:
            if is_edge and not extent:
                # The baseline was counted by a scorecard's own tool, on exactly these edges.
                return Reach(value, value)
            own = precision.edge_reach(value) if is_edge else precision.value_reach(value, self.storage.scale)
            return own.including(*precision.float32_reach(value)) if was_float32 else own

        reaches = {value: reach(value, is_edge=True) for value in edges} | {value: reach(value) for value in shared}
        return precision.kept_apart(reaches), {value: reach(value) for value in extent}

    def _numeric_targets(self) -> list[list[int]]:
        bins, extent, cutoff = self.binning.bins, self.binning.extent, self.binning.cutoff
        ranges = [i for i, b in enumerate(bins) if b.span]
        borders = [b.span[1] for b in bins if b.span and b.span[1]]
        reaches, ends = self._reaches(borders)

        def cut(value: float, after: bool) -> Cut:
            return self._cut(value, after, reaches[value])

        edges = sorted(cut(*border) for border in borders)
        singles = {(cut(v, False), cut(v, True)): i for i, b in enumerate(bins) for v in b.values}
        low = extent and self._cut(extent[0], False, ends[extent[0]])
        high = extent and self._cut(extent[1], True, ends[extent[1]])
        approval = cutoff and cut(cutoff.value, not cutoff.approve_higher)
        marks = [mark for mark in (low, high, approval) if mark]
        self.cuts = sorted({*edges, *marks, *(mark for pair in singles for mark in pair)})

        targets = []
        for start, end in pairwise([Cut(-np.inf, False), *self.cuts, Cut(np.inf, True)]):
            single = next((i for (first, last), i in singles.items() if first <= start and end <= last), None)
            index = ranges[bisect_right(edges, start)] if single is None else single
            columns = [index]
            # A sentinel is neither out of range nor an approved score.
            if single is None or bins[index].kind == "value":
                if low and end <= low:
                    columns.append(_BELOW)
                if high and start >= high:
                    columns.append(_ABOVE)
                if cutoff and approval and (start >= approval) == cutoff.approve_higher:
                    columns.append(_APPROVED)
            targets.append(columns)
        return targets


def grid_for(binning: Binning, storage: Storage) -> Grid:
    """Laying one out takes longer than counting a thousand rows on it, so it is done once."""
    if storage not in binning.grids:
        binning.grids[storage] = Grid(binning, storage)
    grid: Grid = binning.grids[storage]
    return grid
