"""Counts a file's rows with the NumPy counter as DuckDB decodes them, which takes half the work of counting in SQL."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from psi_core.stats.columns import as_column
from psi_core.stats.counting import count_cells
from psi_core.stats.grid import Cells, Grid

# NumPy releases the interpreter's lock, so batches are counted while the next ones are decoded.
_AHEAD = 2


def count_batches(batches: Iterable[Any], keys: int, grids: Sequence[Grid]) -> Cells:
    """A line for each group, in order: its keys, then every grid's cells.

    Each Arrow batch holds the key columns, then a column for each grid.
    """
    totals: dict[tuple[int, ...], Cells] = {}

    def add(groups: Cells, cells: Cells) -> None:
        for key, line in zip(map(tuple, groups.tolist()), cells, strict=True):
            totals[key] = totals.get(key, 0) + line

    with ThreadPoolExecutor(_AHEAD) as pool:
        running = []
        for batch in filter(len, batches):
            running.append(pool.submit(_count_batch, batch, keys, grids))
            if len(running) > _AHEAD:
                add(*running.pop(0).result())
        for future in running:
            add(*future.result())
    lines = [np.concatenate([np.array(key, np.int64), totals[key]]) for key in sorted(totals)]
    return np.array(lines, np.int64).reshape(-1, keys + sum(grid.size for grid in grids))


def _count_batch(batch: Any, keys: int, grids: Sequence[Grid]) -> tuple[Cells, Cells]:
    columns = list(map(as_column, batch.columns))
    found, groups = np.zeros((1, 0), np.int64), None
    if keys:
        shape = [int(column.max()) + 1 for column in columns[:keys]]
        flat, groups = np.unique(np.ravel_multi_index(columns[:keys], shape), return_inverse=True)
        found = np.column_stack(np.unravel_index(flat, shape))
    size = len(found)
    cells = [count_cells(g, c, groups if size > 1 else None, size) for g, c in zip(grids, columns[keys:], strict=True)]
    return found, np.hstack(cells)
