"""Counts factors' cells for each group of rows, in as many queries as the engine's limits need."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_core.stats.grid import Cells, Grid
from psi_core.warehouse.probes import Operand, probes_for
from psi_core.warehouse.source import Source, Spans

Target = tuple[Operand, Grid]
# Every engine takes a statement of this size under its default settings.
_MAX_STATEMENT = 120_000


@dataclass(frozen=True)
class Grouped:
    keys: Cells
    """A line for each group, in order."""
    rows: Cells
    cells: dict[str, Cells]


def batches(source: Source, targets: Mapping[str, Target]) -> Iterator[dict[str, Target]]:
    batch: dict[str, Target] = {}
    aggregates = characters = 0
    for name, (column, grid) in targets.items():
        size = 60 * grid.size + 10 * len(column.sql) + 8 * sum(map(len, grid.categories)) + 500 * column.is_text
        if batch and (aggregates + grid.size > source.engine.max_aggregates or characters + size > _MAX_STATEMENT):
            yield batch
            batch, aggregates, characters = {}, 0, 0
        batch[name] = (column, grid)
        aggregates += grid.size
        characters += size
    if batch:
        yield batch


def count_groups(source: Source, spans: Spans, keys: Sequence[str], targets: Mapping[str, Target]) -> Grouped:
    """`keys` are SQL expressions that give small whole numbers."""
    engine = source.engine
    probes = [probes_for(column, grid, f"psi_{i}") for i, (column, grid) in enumerate(targets.values())]
    # Grouping by a constant is slower than not grouping.
    varying = {i: f"psi_key_{i}" for i, key in enumerate(keys) if not key.isdigit()}
    selected = [f"{keys[i]} AS {alias}" for i, alias in varying.items()] + [s for p in probes for s in p.selected]
    counted = [*varying.values(), "COUNT(*)", *(engine.count_if(c) for p in probes for c in p.conditions)]
    fence = engine.fence if any(p.costly for p in probes) else ""
    sql = f"SELECT {', '.join(counted)}\nFROM (SELECT {', '.join(selected)}\n{source.rest(spans)}{fence}) psi_rows"
    if varying:
        sql += f"\nGROUP BY {', '.join(varying.values())}"

    lines = sorted([int(value or 0) for value in row] for row in source.query(sql))
    table = np.array(lines, np.int64).reshape(-1, len(counted))
    table = table[table[:, len(varying)] > 0]
    found = np.tile([int(key) if key.isdigit() else 0 for key in keys], (len(table), 1))
    found[:, list(varying)] = table[:, : len(varying)]
    rows = table[:, len(varying)]
    parts = np.split(table[:, len(varying) + 1 :], np.cumsum([len(p.conditions) for p in probes])[:-1], axis=1)
    cells = {}
    for (name, (_, grid)), probe, part in zip(targets.items(), probes, parts, strict=True):
        tallies = part if probe.has_invalid else np.column_stack([part, np.zeros_like(rows)])
        cells[name] = grid.cells(tallies[:, :-2], tallies[:, -2], tallies[:, -1], rows)
    return Grouped(found, rows, cells)
