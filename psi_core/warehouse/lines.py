"""Counts a long table's features from its lines as they are, which spares pivoting them to a row for each application.

A line gives the place of its value among its feature's conditions. Applications without the line are missing.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from psi_core.errors import TimedOutError, UnavailableError, WarehouseError
from psi_core.stats.grid import Cells
from psi_core.warehouse.grouped import Grouped, Target, batches
from psi_core.warehouse.probes import Operand, Probes, probes_for, select_list
from psi_core.warehouse.shapes import LongShape, names_a_feature
from psi_core.warehouse.source import Source, Spans
from psi_core.wording import phrase

_FEW_NAMES = 6


def count_lines(source: Source, spans: Spans, keys: Sequence[str], targets: Mapping[str, Target]) -> Iterator[Grouped]:
    """Like `count_groups`, but it leaves out the targets that need the pivot."""
    shape = source.shape
    if not (isinstance(shape, LongShape) and source.engine.works_row_by_row):
        return
    with shape.unpivoted():
        rest = source.rest(spans)
    if names_a_feature(" ".join([*keys, rest])):
        return
    features, held = shape.names_by_alias(), shape.parts[2].plain().named("psi_held")
    # A line has one place, so of two factors on one feature only one is counted here.
    factors = {features[column.sql]: name for name, (column, _) in targets.items() if column.sql in features}
    name_column = shape.parts[1].category().named("psi_name")
    for batch in batches(source, {name: targets[name] for name in factors.values()}, by_line=True):
        probes = {features[c.sql]: probes_for(held, grid, f"psi_{grid.binning.kind}") for c, grid in batch.values()}
        lines = _Lines(source, rest, {f"psi_key_{i}": key for i, key in enumerate(keys)}, name_column, probes)
        try:
            groups, rows, wanted_lines, irregular = lines.applications()
            if irregular.any():
                return
            places = lines.places(groups, wanted_lines)
        except UnavailableError, TimedOutError:
            raise
        except WarehouseError:
            # Counting them on the pivot finds the feature that is to blame, and keeps the rest.
            continue
        cells = [_cells(probe, counts, rows) for probe, counts in zip(probes.values(), places, strict=True)]
        yield Grouped(groups, rows, dict(zip(batch, cells, strict=True)))


def _cells(probes: Probes, places: Cells, rows: Cells) -> Cells:
    places[:, probes.missing_at] += rows - places.sum(axis=1)
    return probes.cells_from_first(places[:, :-1], rows)


@dataclass(frozen=True)
class _Lines:
    source: Source
    rest: str
    keys: Mapping[str, str]
    name: Operand
    probes: Mapping[str, Probes]
    """By feature."""

    def applications(self) -> tuple[Cells, Cells, Cells, Cells]:
        """The groups in order, and in each the applications, their lines of these features, and the irregular ones.

        One is irregular if it has a feature twice, or if its lines fall in different groups.
        """
        wanted = f"CASE WHEN {self.name.among(self.probes)} THEN psi_name END"
        lines = f"SELECT psi_shaped.psi_key, psi_span, {wanted} AS psi_wanted, {select_list(self.keys)} {self.rest}"
        tests = ["COUNT(psi_wanted) > COUNT(DISTINCT psi_wanted)", *(f"MIN({k}) < MAX({k})" for k in self.keys)]
        each = (
            f"SELECT {select_list({key: f'MIN({key})' for key in self.keys})}, COUNT(psi_wanted) AS psi_lines,"
            f" CASE WHEN {' OR '.join(tests)} THEN 1 ELSE 0 END AS psi_irregular"
            f" FROM ({lines}) psi_all GROUP BY psi_key, psi_span"
        )
        keys = ", ".join(self.keys)
        sql = f"SELECT {keys}, COUNT(*), SUM(psi_lines), SUM(psi_irregular) FROM ({each}) psi_each GROUP BY {keys}"
        table = self.source.query_counts(f"{sql} ORDER BY {keys}", [1] * (len(self.keys) + 3))
        return table[:, :-3], table[:, -3], table[:, -2], table[:, -1]

    def places(self, groups: Cells, lines: Cells) -> list[Cells]:
        """For each feature, each group's lines by the first condition that they meet, and then those that meet none."""
        starts = [0, *accumulate(len(probes.conditions) + 1 for probes in self.probes.values())]
        places = {name: _place(p, start) for (name, p), start in zip(self.probes.items(), starts, strict=False)}
        listed = select_list({**self.keys, **self._selected()})
        values = f"SELECT psi_name, {listed} {self.rest} WHERE {self.name.among(self.probes)}{self.source.engine.fence}"
        keys = ", ".join(self.keys)
        placed = f"SELECT {keys}, {self._by_name(list(places.items()))} AS psi_place FROM ({values}) psi_values"
        sql = f"SELECT {keys}, psi_place, COUNT(*) FROM ({placed}) psi_placed GROUP BY {keys}, psi_place"
        table = self.source.query_counts(sql, [1] * (len(self.keys) + 2))

        every, at = np.unique(np.vstack([groups, table[:, :-2]]), axis=0, return_inverse=True)
        counts = np.zeros((len(every), starts[-1]), np.int64)
        counts[at.ravel()[len(groups) :], table[:, -2]] = table[:, -1]
        if not np.array_equal(counts.sum(axis=1), lines):
            raise UnavailableError(phrase("error.source_changing"))
        return np.split(counts, starts[1:-1], axis=1)

    def _selected(self) -> dict[str, str]:
        """What the features' probes select, by alias. A line works out only what its own feature needs."""
        users: dict[str, dict[str, list[str]]] = {}
        for name, probes in self.probes.items():
            for alias, sql in probes.selected.items():
                users.setdefault(alias, {}).setdefault(sql, []).append(name)
        return {
            alias: f"CASE{''.join(f' WHEN {self.name.among(names)} THEN {sql}' for sql, names in ways.items())} END"
            for alias, ways in users.items()
        }

    def _by_name(self, results: Sequence[tuple[str, str]]) -> str:
        """The result for a line's feature, found by halving."""
        if len(results) <= _FEW_NAMES:
            return f"CASE{''.join(f' WHEN {self.name.equals(name)} THEN {sql}' for name, sql in results)} END"
        first, second = results[: len(results) // 2], results[len(results) // 2 :]
        is_first = self.name.among(name for name, _ in first)
        return f"CASE WHEN {is_first} THEN {self._by_name(first)} ELSE {self._by_name(second)} END"


def _place(probes: Probes, start: int) -> str:
    return probes.first_met(lambda place: str(start + place), str(start + len(probes.conditions)))
