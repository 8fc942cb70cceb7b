"""Counts a column in memory on frozen bins."""

import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psi_core.stats.bins import Binning, Counts, Cut, most_frequent
from psi_core.stats.columns import (
    Column,
    Numbers,
    as_categories,
    as_numbers,
    code_rows,
    comparable,
    is_text,
    storage_of,
    text_numbers,
)
from psi_core.stats.grid import Cells, Grid, grid_for
from psi_core.stats.precision import FLOAT32_MAX, Storage
from psi_core.stats.whole_numbers import Tally, tally_whole_numbers

# A block stays in the processor's cache while it is compared with every cut.
_BLOCK = 1 << 17
_PAST_INT16 = 1 << 16


def count(binning: Binning, column: Column) -> Counts:
    grid = grid_for(binning, storage_of(column))
    return grid.counts(count_cells(grid, column))[0]


def count_sorted(binning: Binning, ordered: Numbers, invalid: int) -> Counts:
    """`count` for numbers that are already sorted, which leaves NaN last."""
    grid = grid_for(binning, storage_of(ordered))
    *before, present = _places(grid, ordered)
    return grid.counts(_cells(grid, [*before, len(ordered) - present], invalid, len(ordered)))[0]


def count_categories(binning: Binning, storage: Storage, names: Any, rows: Cells, missing: int) -> Counts:
    """`count` for a column whose `category_rows` are already known."""
    grid = grid_for(binning, storage)
    cells = np.bincount(_cells_of_names(grid, names), rows, grid.size).astype(np.int64)
    cells[len(grid.categories)] += missing
    return grid.counts(cells[None])[0]


def _count_tally(grid: Grid, tally: Tally) -> Cells:
    so_far = np.append(0, tally.rows.cumsum())
    *before, present = so_far[_places(grid, tally.values)]
    return _cells(grid, [*before, so_far[-1] - present], 0, so_far[-1])


def _places(grid: Grid, ordered: Numbers) -> list[int]:
    """Of sorted values, how many lie before each cut, and then how many are not NaN."""
    return [rows_before(ordered, cut) for cut in [*grid.cuts, Cut(np.inf, True)]]


def rows_before(ordered: Numbers, cut: Cut) -> int:
    return int(ordered.searchsorted(_limit(cut, ordered), "right" if cut.after else "left"))


def _limit(cut: Cut, values: Numbers) -> Any:
    """In the values' own type, which spares converting them. A cut past float32's range stays a double."""
    value = cut.value
    if values.dtype == np.float64:
        return value
    if values.dtype == np.int16:
        return (math.floor if cut.after else math.ceil)(min(max(value, -_PAST_INT16), _PAST_INT16))
    return np.float64(value) if FLOAT32_MAX < abs(value) < np.inf else values.dtype.type(value)


def count_cells(grid: Grid, column: Column, groups: NDArray[np.intp] | None = None, size: int = 1) -> Cells:
    """Rows in each cell, one line for each of `size` groups; `groups` gives each row's."""
    if grid.binning.kind != "numeric":
        codes, cell_of_code = _category_cells(grid, column)
        if groups is None:
            return np.bincount(cell_of_code, code_rows(codes, len(cell_of_code)), grid.size).astype(np.int64)[None]
        cells = cell_of_code[codes]
    elif groups is None and (tally := tally_whole_numbers(column)):
        return _count_tally(grid, tally)
    else:
        values, invalid = as_numbers(column)
        has_words = bool(grid.categories) and is_text(column)
        if groups is None and not has_words:
            return _count_before_cuts(grid, values, 0 if invalid is None else int(invalid.sum()))
        cells = _numeric_cells(grid, values, invalid)
        if has_words:
            codes, word_of_code = _category_cells(grid, column)
            words = word_of_code[codes]
            cells = np.where(words < len(grid.categories), grid.size - len(grid.categories) + words, cells)
    places = cells if groups is None else groups * grid.size + cells
    return np.bincount(places, minlength=size * grid.size).reshape(size, grid.size)


def _blocks(values: Numbers) -> Iterator[Numbers]:
    for start in range(0, len(values), _BLOCK):
        yield comparable(values[start : start + _BLOCK])


def _before_each_cut(grid: Grid, block: Numbers) -> Iterator[NDArray[np.bool_]]:
    mask = np.empty(len(block), np.bool_)
    for cut in grid.cuts:
        yield (np.less_equal if cut.after else np.less)(block, _limit(cut, block), out=mask)


def _count_before_cuts(grid: Grid, values: Numbers, invalid: int) -> Cells:
    tallies = np.zeros(len(grid.cuts) + 1, np.int64)
    for block in _blocks(values):
        tallies += [*map(np.count_nonzero, _before_each_cut(grid, block)), np.count_nonzero(np.isnan(block))]
    return _cells(grid, tallies.tolist(), invalid, len(values))


def _cells(grid: Grid, tallies: list[int], invalid: int, rows: int) -> Cells:
    """`tallies` holds the rows before each cut, then those that are NaN."""
    *before, absent = tallies
    matches = np.array([before + [0] * len(grid.categories)], np.int64)
    return grid.cells(matches, np.array([absent - invalid]), np.array([invalid]), np.array([rows]))


def _numeric_cells(grid: Grid, values: Numbers, invalid: NDArray[np.bool_] | None) -> NDArray[Any]:
    cells = np.full(len(values), len(grid.cuts), np.min_scalar_type(grid.size))
    for number, block in enumerate(_blocks(values)):
        part = cells[number * _BLOCK : (number + 1) * _BLOCK]
        for before in _before_each_cut(grid, block):
            part -= before.view(np.uint8)
        # NaN is before no cut, so this moves it from the last range on to the missing cell.
        part += np.isnan(block).view(np.uint8)
    if invalid is not None:
        cells += invalid.view(np.uint8)
    return cells


def _category_cells(grid: Grid, column: Column) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each row's code, and each code's cell."""
    if isinstance(column, np.ndarray) and not grid.categories:
        # Only missing or present is asked, so a million distinct numbers need no names.
        return np.asarray(~np.isnan(column), np.intp), np.arange(2)
    codes, names = as_categories(column)
    return codes, _cells_of_names(grid, names)


def _cells_of_names(grid: Grid, names: Any) -> NDArray[Any]:
    known = pa.array([*grid.categories, ""], names.type)
    cells = pc.index_in(names, known).fill_null(len(known)).to_numpy().copy()
    unknown = np.flatnonzero(cells == len(known))
    if grid.reaches and len(unknown):
        values = text_numbers(names.take(unknown))[0]
        for name, (low, high) in grid.reaches.items():
            cells[unknown[(low <= values) & (values <= high)]] = grid.categories.index(name)
    return np.asarray(cells)


def frequent_categories(
    names: Any, rows: Cells, limit: int, *, besides: Collection[str] = (), at_least: int = 1
) -> dict[str, int]:
    """Of a column's `category_rows`."""
    ranked = pa.table({"name": names, "rows": rows})
    order = [("rows", "descending"), ("name", "ascending")]
    top = ranked.take(pc.select_k_unstable(ranked, limit + len(besides), order)) if len(names) else ranked
    pairs = zip(top["name"].to_pylist(), top["rows"].to_pylist(), strict=True)
    return most_frequent({name: n for name, n in pairs if name not in besides}, limit, at_least)
