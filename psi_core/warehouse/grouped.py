"""Counts factors' cells for each group of rows, in as many queries as the engine's limits need."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_core.stats.grid import Cells, Grid
from psi_core.warehouse.engines.duck import DuckDb, Files
from psi_core.warehouse.engines.packed import one_at
from psi_core.warehouse.probes import Operand, Probes, probes_for, select_list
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


def batches(source: Source, targets: Mapping[str, Target], *, by_line: bool = False) -> Iterator[dict[str, Target]]:
    batch: dict[str, Target] = {}
    aggregates = characters = 0
    most = math.inf if by_line else source.engine.max_aggregates
    if source.config.json_column:
        most = max(most, source.engine.max_json_aggregates)
    longest = math.inf if _is_streamed(source) else source.engine.max_statement
    # Pivoting a long table tests each line for each feature of the batch, so that must stay small.
    is_packed = source.engine.packs_counts and not source.config.long
    for name, (column, grid) in targets.items():
        size = 60 * grid.size + 10 * len(column.sql) + 8 * sum(map(len, grid.categories)) + 700 * column.is_text
        size += 120 * len(grid.reaches) + 300 * bool(source.shape)
        # A packed factor is one aggregate, and up to three columns of the subquery.
        width = 3 if is_packed else grid.size
        if batch and (aggregates + width > most or characters + size > longest):
            yield batch
            batch, aggregates, characters = {}, 0, 0
        batch[name] = (column, grid)
        aggregates += width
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
    listed = ", ".join(map(select_list, filter(None, [keys, *(p.selected for p in probes)])))
    fence = engine.fence if any(p.costly for p in probes) else ""
    rest = f"FROM (SELECT {listed}\n{source.rest_for(listed, spans)}{fence}) psi_rows"
    if keys:
        rest += f"\nGROUP BY {', '.join(keys)}"

    first, widths = [*keys, "COUNT(*)"], [len(p.conditions) for p in probes]
    if engine.packs_counts:
        sums = [*first, *(f"SUM({p.first_met(one_at)})" for p in probes)]
        table = source.query_counts(f"SELECT {', '.join(sums)}\n{rest}", [1] * len(first) + widths)
    else:
        counts = [*first, *(engine.count_if(condition) for p in probes for condition in p.conditions)]
        # On whole numbers, several cuts are often one.
        places = {count: place for place, count in enumerate(dict.fromkeys(counts))}
        table = source.query_counts(f"SELECT {', '.join(places)}\n{rest}", [1] * len(places))
        table = table[:, [places[count] for count in counts]]

    table = table[np.lexsort(table[:, len(keys) :: -1].T)]
    groups, rows, *parts = _split(table[table[:, len(keys)] > 0], [len(keys), 1, *widths])
    as_cells = Probes.cells_from_first if engine.packs_counts else Probes.cells
    return groups, [as_cells(probe, part, rows[:, 0]) for probe, part in zip(probes, parts, strict=True)]


def _count_streamed(
    source: Source, spans: Spans, keys: Mapping[str, str], targets: Sequence[Target]
) -> tuple[Cells, list[Cells]]:
    grids = [grid for _, grid in targets]
    listed = ", ".join([*keys.values(), *(column.plain().sql for column, _ in targets)])
    sql = f"SELECT {listed} {source.rest_for(listed, spans)}"
    with source.running(sql) as engine:
        assert isinstance(engine, DuckDb)
        with engine.batches(sql, len(grids)) as batches:
            table = count_batches(batches, len(keys), grids)
    groups, *cells = _split(table, [len(keys), *(grid.size for grid in grids)])
    return groups, cells


def _split(table: Cells, widths: Sequence[int]) -> list[Cells]:
    return np.split(table, np.cumsum(widths)[:-1], axis=1)
