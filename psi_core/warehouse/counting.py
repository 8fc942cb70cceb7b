"""Reduces a source's rows to counts on frozen bins, for many periods and segments in one pass."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from math import prod

import numpy as np

from psi_core.errors import InputError, TimedOutError, UnavailableError, WarehouseError
from psi_core.failures import Failure, factor_failures
from psi_core.limits import MAX_SEGMENTS, MIN_NAMED_ROWS
from psi_core.personal import identify_people
from psi_core.stats.bins import Binning, Counts, other_bin_grew
from psi_core.stats.grid import Cells, grid_for
from psi_core.stats.identifying import impersonal, impersonal_news
from psi_core.stats.numbers import parse_number
from psi_core.stats.precision import category_reaches
from psi_core.stats.segments import (
    MISSING_SEGMENT,
    POOLED_SEGMENT,
    TOTAL,
    Segment,
    named_values,
    respelled,
    segment_key,
)
from psi_core.warehouse.grouped import Grouped, Target, batches, count_groups
from psi_core.warehouse.isolation import isolating_failures
from psi_core.warehouse.lines import count_lines
from psi_core.warehouse.shapes import BAD_JSON
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.tallies import frequent_values, volumes
from psi_core.wording import Text, phrase

# Segment columns share a pass while their combinations stay this few.
_MAX_COMBINATIONS = 1_000
_POOLED, _MISSING, _FIRST_NAMED = range(3)
Slice = tuple[int, Segment]


@dataclass(frozen=True)
class Wanted:
    column: str
    binning: Binning
    baseline: Counts | None = None
    """Given, values that swell the other bin are named."""


@dataclass
class Counted:
    rows: list[int]
    """For each span."""
    counts: dict[str, dict[Slice, Counts]] = field(default_factory=dict)
    """By factor, then by the span's position and the segment. What has no rows is absent."""
    failures: list[Failure] = field(default_factory=list)
    splits: list[Split] = field(default_factory=list, compare=False)


@dataclass(frozen=True)
class Split:
    """A segment column: the SQL that numbers its values, and which of them each span names."""

    column: str
    sql: str
    values: list[str]
    named: list[set[str]]

    def segment(self, position: int, number: int) -> Segment:
        value = self.values[number - _FIRST_NAMED] if number >= _FIRST_NAMED else None
        if value in self.named[position]:
            return Segment(self.column, segment_key(value))
        return Segment(self.column, MISSING_SEGMENT if number == _MISSING else POOLED_SEGMENT)

    @property
    def segments(self) -> dict[int, Segment]:
        """By the number that `sql` gives their rows. The pooled rest is left out."""
        named = {i: Segment(self.column, segment_key(value)) for i, value in enumerate(self.values, _FIRST_NAMED)}
        return {_MISSING: Segment(self.column, MISSING_SEGMENT), **named}


def count(
    source: Source,
    spans: Spans,
    factors: Mapping[str, Wanted],
    segments: Mapping[str, Mapping[str, int] | None] | None = None,
) -> Counted:
    """`segments` maps each column to the baseline's rows by segment key, or to None for the baseline itself."""
    return source.retrying(lambda: _count(source, spans, factors, segments or {}))


def _count(
    source: Source,
    spans: Spans,
    factors: Mapping[str, Wanted],
    segments: Mapping[str, Mapping[str, int] | None],
) -> Counted:
    counted = Counted([])
    source.connect()
    position = source.position(spans)
    targets: dict[str, Target] = {}
    reasons: dict[str, Text] = {}
    for name, wanted in factors.items():
        try:
            column = source.column(wanted.column)
            grid = grid_for(wanted.binning, column.type.storage)
            targets[name] = (column.for_grid(grid), grid)
        except InputError as error:
            reasons[name] = error.reason
    if segments or not targets:
        counted.rows = volumes(source, spans)
    for column_name, baseline in segments.items():
        try:
            counted.splits.append(_split(source, spans, column_name, counted.rows, baseline))
        except UnavailableError, TimedOutError:
            raise
        except (InputError, WarehouseError) as error:
            counted.failures.append(Failure("segment", column_name, error.reason))

    for together in _passes(counted.splits):
        keys = [position, *(split.sql for split in together)]
        left = dict(targets)
        for grouped in count_lines(source, spans, keys, targets):
            _add(counted, grouped, together, targets, len(spans or [None]))
            left = {name: target for name, target in left.items() if name not in grouped.cells}
        for batch in batches(source, left):
            ask = partial(_count_some, source, spans, keys, batch)
            for grouped in isolating_failures(source, spans, list(batch), ask, reasons):
                _add(counted, grouped, together, targets, len(spans or [None]))
    counted.rows = counted.rows or volumes(source, spans)
    counted.failures += factor_failures(reasons)
    for name in reasons:
        counted.counts.pop(name, None)
    for name, counts in counted.counts.items():
        _name_others(source, spans, factors[name], targets[name], counts)
    if not any(_rules_out_bad_json(source, targets[name], counts) for name, counts in counted.counts.items()):
        source.warn_of_bad_json(spans)
    return counted


def _rules_out_bad_json(source: Source, target: Target, counts: Mapping[Slice, Counts]) -> bool:
    """Bad JSON is in the invalid or other bin of every feature. One empty bin spares parsing all rows again."""
    column, grid = target
    if source.shape is None or column.sql not in source.shape.names_by_alias() or BAD_JSON in grid.categories:
        return False
    rest = next(i for i, b in enumerate(grid.binning.bins) if b.rest)
    return not any(n.bins[rest] for n in counts.values())


def _count_some(source: Source, spans: Spans, keys: list[str], batch: dict[str, Target], names: list[str]) -> Grouped:
    return count_groups(source, spans, keys, {name: batch[name] for name in names})


def _split(source: Source, spans: Spans, name: str, rows: list[int], baseline: Mapping[str, int] | None) -> Split:
    known = baseline or {}
    frequent = frequent_values(source, spans, source.column(name), MAX_SEGMENTS)
    seen = {value for values in frequent for value in values}
    if identify_people(
        name, seen, mostly_unique=max((n for values in frequent for n in values.values()), default=0) < 3
    ):
        raise InputError(phrase("guard.personal_segment"))
    frequent = [respelled(impersonal(values), known) for values in frequent]
    named = [set(named_values(values, n, baseline)) for values, n in zip(frequent, rows, strict=True)]
    column, values = source.column(name).category(), sorted(set().union(*named))
    whens = "".join(f" WHEN {column.equals(value)} THEN {i}" for i, value in enumerate(values, _FIRST_NAMED))
    if any(value not in values and parse_number(value) is not None for value in seen):
        # Exact spellings came first, so values that the baseline told apart stay apart.
        for value, reach in category_reaches(known).items():
            if value in values:
                whens += f" WHEN {source.column(name).number().within(reach)} THEN {values.index(value) + _FIRST_NAMED}"
    return Split(name, f"CASE WHEN {column.missing()} THEN {_MISSING}{whens} ELSE {_POOLED} END", values, named)


def _passes(splits: list[Split]) -> list[list[Split]]:
    passes: list[list[Split]] = [[]]
    for split in splits:
        if passes[-1] and prod(len(s.values) + _FIRST_NAMED for s in [*passes[-1], split]) > _MAX_COMBINATIONS:
            passes.append([])
        passes[-1].append(split)
    return passes


def _add(counted: Counted, grouped: Grouped, splits: list[Split], targets: Mapping[str, Target], size: int) -> None:
    """Fold groups, which cross every segment column, into totals and single segments."""
    positions = grouped.keys[:, 0]
    rows = _summed(grouped.rows, positions, size).tolist()
    if counted.rows not in ([], rows):
        raise UnavailableError(phrase("error.source_changing"))
    counted.rows = rows
    slices: dict[Slice, int] = {}
    members = [
        slices.setdefault((position, segment), len(slices))
        for position, *numbers in grouped.keys.tolist()
        for segment in (TOTAL, *(s.segment(position, n) for s, n in zip(splits, numbers, strict=True)))
    ]
    for name, cells in grouped.cells.items():
        folded = _summed(np.repeat(cells, len(splits) + 1, axis=0), np.array(members, int), len(slices))
        counted.counts.setdefault(name, {}).update(zip(slices, targets[name][1].counts(folded), strict=True))


def _summed(lines: Cells, into: Cells, size: int) -> Cells:
    sums = np.zeros((size, *lines.shape[1:]), np.int64)
    np.add.at(sums, into, lines)
    return sums


def _name_others(source: Source, spans: Spans, wanted: Wanted, target: Target, counts: dict[Slice, Counts]) -> None:
    if wanted.baseline is None or wanted.binning.kind != "categorical":
        return
    grown = [k for k, now in counts.items() if k[1] == TOTAL and other_bin_grew(wanted.binning, wanted.baseline, now)]
    if grown:
        column, grid = target
        others = frequent_values(source, spans, column, grid.values_to_ask, grid.categories, MIN_NAMED_ROWS)
        counts.update({key: counts[key]._replace(others=grid.others(impersonal_news(others[key[0]]))) for key in grown})
