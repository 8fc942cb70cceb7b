"""Counts factors' cells for each group of rows, in as many queries as the engine's limits need."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_core.stats.grid import Cells, Grid
from psi_core.warehouse.engines.duck import DuckDb, Files
from psi_core.warehouse.probes import Operand, probes_for
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.streamed import count_batches

Target = tuple[Operand, Grid]


@dataclass(frozen=True)
class Grouped:
    keys: Cells
    """A line for each group, in order."""
    rows: Cells
    cells: dict[str, Cells]


def _is_streamed(source: Source) -> bool:
    """DuckDB is in this process, and NumPy is the quicker at counting a file's columns and a shape's text."""
    return isinstance(source.engine, Files if source.shape is None else DuckDb)


def batches(source: Source, targets: Mapping[str, Target]) -> Iterator[dict[str, Target]]:
    batch: dict[str, Target] = {}
    aggregates = characters = 0
    longest = math.inf if _is_streamed(source) else source.engine.max_statement
    for name, (column, grid) in targets.items():
        size = 60 * grid.size + 10 * len(column.sql) + 8 * sum(map(len, grid.categories)) + 700 * column.is_text
        size += 120 * len(grid.reaches) + 300 * bool(source.shape)
        if batch and (aggregates + grid.size > source.engine.max_aggregates or characters + size > longest):
            yield batch
            batch, aggregates, characters = {}, 0, 0
        batch[name] = (column, grid)
        aggregates += grid.size
        characters += size
    if batch:
        yield batch


def count_groups(source: Source, spans: Spans, keys: Sequence[str], targets: Mapping[str, Target]) -> Grouped:
    """`keys` are SQL expressions that give small whole numbers."""
    # Grouping by a constant is slower than not grouping.
    varying = [i for i, key in enumerate(keys) if not key.isdigit()]
    counter = _count_streamed if _is_streamed(source) else _count_in_sql
    groups, cells = counter(source, spans, {f"psi_key_{i}": keys[i] for i in varying}, list(targets.values()))
    found = np.tile([int(key) if key.isdigit() else 0 for key in keys], (len(groups), 1))
    found[:, varying] = groups
    return Grouped(found, cells[0].sum(axis=1), dict(zip(targets, cells, strict=True)))


def _count_in_sql(
    source: Source, spans: Spans, keys: Mapping[str, str], targets: Sequence[Target]
) -> tuple[Cells, list[Cells]]:
    engine = source.engine
    probes = [probes_for(column, grid, f"psi_{i}") for i, (column, grid) in enumerate(targets)]
    selected = [f"{sql} AS {alias}" for alias, sql in keys.items()] + [s for p in probes for s in p.selected]
    counts = [*keys, "COUNT(*)", *(count for p in probes for count in p.counts)]
    # On whole numbers, several cuts are often one.
    counted = {count: place for place, count in enumerate(dict.fromkeys(counts))}
    fence = engine.fence if any(p.costly for p in probes) else ""
    listed = ", ".join(selected)
    sql = f"SELECT {', '.join(counted)}\nFROM (SELECT {listed}\n{source.rest_for(listed, spans)}{fence}) psi_rows"
    if keys:
        sql += f"\nGROUP BY {', '.join(keys)}"

    table = source.query_counts(sql, len(counted))
    table = table[np.lexsort(table[:, len(keys) :: -1].T)][:, [counted[count] for count in counts]]
    groups, rows, *parts = _split(table[table[:, len(keys)] > 0], [len(keys), 1, *(len(p.counts) for p in probes)])
    cells = []
    for (_, grid), probe, part in zip(targets, probes, parts, strict=True):
        tallies = part if probe.has_invalid else np.column_stack([part, part[:, -1]])
        cells.append(grid.cells(tallies[:, :-2], tallies[:, -2], tallies[:, -1] - tallies[:, -2], rows[:, 0]))
    return groups, cells


def _count_streamed(
    source: Source, spans: Spans, keys: Mapping[str, str], targets: Sequence[Target]
) -> tuple[Cells, list[Cells]]:
    grids = [grid for _, grid in targets]
    listed = ", ".join([*keys.values(), *(column.plain().sql for column, _ in targets)])
    sql = f"SELECT {listed} {source.rest_for(listed, spans)}"
    with source.running(sql) as engine:
        assert isinstance(engine, DuckDb)
        with engine.batches(sql) as batches:
            table = count_batches(batches, len(keys), grids)
    groups, *cells = _split(table, [len(keys), *(grid.size for grid in grids)])
    return groups, cells


def _split(table: Cells, widths: Sequence[int]) -> list[Cells]:
    return np.split(table, np.cumsum(widths)[:-1], axis=1)
