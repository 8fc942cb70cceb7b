"""Fits bins to a baseline in a source, in bounded memory: edges may come from a sample, counts never do."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from itertools import batched, chain

import numpy as np
import pyarrow.compute as pc

from psi_core.errors import InputError, UnfitError
from psi_core.limits import MAX_CATEGORIES, MAX_FACTORS, MAX_NAME_LENGTH, SAMPLE_ROWS
from psi_core.logs import get_logger
from psi_core.stats.bins import Binning, Counts, Cut
from psi_core.stats.columns import Column, Numbers, as_numbers, category_rows, is_text, storage_of
from psi_core.stats.counting import count_cells
from psi_core.stats.fitting import (
    categorical_binning,
    fit_and_count,
    infer_kind,
    numeric_binning,
    ordinary_values,
    sentinel_words,
)
from psi_core.stats.grid import Grid, grid_for
from psi_core.stats.identifying import anonymous_binning, is_identifying, without_people
from psi_core.stats.precision import Reach, as_float32, value_reach
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.stats.usable import reason_to_leave_out
from psi_core.warehouse.counting import Counted, Wanted, count
from psi_core.warehouse.isolation import isolating_failures
from psi_core.warehouse.probes import Operand
from psi_core.warehouse.shapes import BAD_JSON
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.spellings import with_spellings_joined
from psi_core.warehouse.tallies import frequent_values
from psi_core.wording import Text, phrase

log = get_logger(__name__)
_FINITE = 1e308


@dataclass(frozen=True)
class Candidate:
    column: str
    spec: BinSpec = field(default_factory=BinSpec)
    optional: bool = False
    """Not named by the user, so it is left out if it looks like an id, a date or free text."""


@dataclass
class Fitted:
    binnings: dict[str, Binning] = field(default_factory=dict)
    left_out: dict[str, Text] = field(default_factory=dict)
    failed: dict[str, Text] = field(default_factory=dict)
    """Like `left_out`, the reason for each factor."""
    counted: dict[str, tuple[Binning, Counts]] = field(default_factory=dict)
    """For factors whose sample was the whole baseline, its rows on those bins."""

    def reject(self, name: str, candidate: Candidate, error: InputError) -> None:
        if candidate.optional and isinstance(error, UnfitError):
            self.left_out[name] = error.reason
        else:
            self.failed[name] = error.reason
        self.binnings.pop(name, None)


def fit_binnings(source: Source, spans: Spans, rows: int, candidates: Mapping[str, Candidate]) -> Fitted:
    if len(candidates) > MAX_FACTORS:
        raise InputError(phrase("error.too_many_columns", count=len(candidates), limit=MAX_FACTORS))
    fitted = Fitted()
    columns: dict[str, Operand] = {}
    for name, candidate in candidates.items():
        try:
            source.require_seen(candidate.column, spans)
            columns[name] = _usable_column(source, name, candidate)
        except InputError as error:
            fitted.reject(name, candidate, error)
    _Fitter(source, spans, rows, columns, candidates, fitted).fit()
    fitted.binnings = {name: without_people(fitted.binnings[name]) for name in candidates if name in fitted.binnings}
    fitted.binnings |= {
        name: with_spellings_joined(b) for name, b in fitted.binnings.items() if columns[name].as_numbers
    }
    return fitted


def count_baseline(
    source: Source, spans: Spans, factors: Mapping[str, Wanted], fitted: Fitted, segments: Collection[str] = ()
) -> Counted:
    """Its rows on the final bins. What was counted while fitting is not asked for again."""
    known = {
        name: n for name, (binning, n) in fitted.counted.items() if name in factors and factors[name].binning == binning
    }
    known = {} if segments else known
    wanted = {name: factor for name, factor in factors.items() if name not in known}
    counted = count(source, spans, wanted, dict.fromkeys(segments))
    found = counted.counts | {name: {(0, TOTAL): counts} for name, counts in known.items()}
    return replace(counted, counts={name: found[name] for name in factors if name in found})


def _usable_column(source: Source, name: str, candidate: Candidate) -> Operand:
    column = source.column(candidate.column)
    if len(name) > MAX_NAME_LENGTH:
        raise UnfitError(phrase("error.unfit.long_name", limit=MAX_NAME_LENGTH))
    if column.type.kind in ("date", "timestamp", "instant") and candidate.spec.kind != "categorical":
        raise UnfitError(phrase("error.left_out.dates" if candidate.optional else "error.unfit.dates"))
    return column.plain()


@dataclass
class _Open:
    """Factors whose sample is not the whole baseline, so that their bins need more from the source."""

    numeric: dict[str, tuple[Numbers, dict[str, int]]] = field(default_factory=dict)
    """Each one's ordinary values and its words."""
    categorical: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Fitter:
    source: Source
    spans: Spans
    rows: int
    columns: Mapping[str, Operand]
    candidates: Mapping[str, Candidate]
    fitted: Fitted

    def fit(self) -> None:
        """Some columns at a time. Each sample is looked at while the source fetches the next."""
        with ThreadPoolExecutor(1) as pool:
            looking = pool.submit(_Open)
            for names in batched(self.columns, self.source.engine.sample_columns):
                samples = self._ask(self._samples, list(names))
                self._close(looking.result())
                looking = pool.submit(copy_context().run, self._look_at, samples)
            self._close(looking.result())

    def _ask[T](self, ask: Callable[[list[str]], list[T]], names: list[str]) -> dict[str, T]:
        def answers() -> dict[str, T]:
            def paired(some: list[str]) -> Iterator[tuple[str, T]]:
                return zip(some, ask(some), strict=True)

            return dict(chain(*isolating_failures(self.source, self.spans, names, paired, self.fitted.failed)))

        return self.source.retrying(answers) if names else {}

    def _with_specs(self, names: list[str]) -> list[tuple[Operand, BinSpec]]:
        return [(self.columns[name], self.candidates[name].spec) for name in names]

    def _samples(self, names: list[str]) -> list[Column]:
        return sample_values(self.source, self.spans, self._with_specs(names), SAMPLE_ROWS / max(self.rows, 1))

    def _look_at(self, samples: Mapping[str, Column]) -> _Open:
        still = _Open()
        for name, values in samples.items():
            candidate = self.candidates[name]
            try:
                if candidate.optional and (reason := reason_to_leave_out(name, values)):
                    raise UnfitError(reason)
                if not candidate.optional and is_identifying(candidate.column, values):
                    log.warning("%s identifies people, so it is monitored without storing any of its values.", name)
                    self.fitted.binnings[name] = anonymous_binning(values, candidate.spec)
                elif self.rows <= SAMPLE_ROWS:
                    self._fit_whole(name, values)
                elif infer_kind(values, candidate.spec) == "numeric":
                    still.numeric[name] = ordinary_values(values, candidate.spec.special), sentinel_words(values)
                else:
                    still.categorical.append(name)
            except InputError as error:
                self.fitted.reject(name, candidate, error)
        return still

    def _fit_whole(self, name: str, values: Column) -> None:
        column, (binning, counts) = self.columns[name], fit_and_count(values, self.candidates[name].spec)
        self.fitted.binnings[name] = binning
        if column.type.storage != storage_of(values):
            grid = grid_for(binning, column.type.storage)
            (counts,) = grid.counts(count_cells(grid, values))
        # A sample of text is not always read as the counter reads it, where numbers or bad JSON come in.
        is_plain = not is_text(values) or (binning.kind == "categorical" and not Grid(binning).reaches)
        if column.as_numbers and any(rows for b, rows in zip(binning.bins, counts.bins, strict=True) if b.rest):
            # Some of a file's other values may be categories with stray spaces.
            is_plain = False
        if counts.rows == self.rows and is_plain and not (column.is_text and self.source.config.json_column):
            self.fitted.counted[name] = binning, counts

    def _close(self, still: _Open) -> None:
        def extents(names: list[str]) -> list[tuple[float, float] | None]:
            return _extents(self.source, self.spans, self._with_specs(names))

        def categories(names: list[str]) -> list[dict[str, int]]:
            return [frequent_values(self.source, self.spans, self.columns[name], MAX_CATEGORIES)[0] for name in names]

        for name, extent in self._ask(extents, list(still.numeric)).items():
            ordinary, words = still.numeric[name]
            self.fitted.binnings[name] = numeric_binning(ordinary, self.candidates[name].spec, extent, words)
        for name, frequent in self._ask(categories, still.categorical).items():
            self.fitted.binnings[name] = categorical_binning(frequent)


def fetch_sample(source: Source, spans: Spans, columns: Sequence[Operand], share: float) -> list[Column]:
    names = [f"psi_{i}" for i in range(len(columns))]
    values = [source.engine.fetched(c.sql) if c.is_text else c.shown() for c in columns]
    if source.config.json_column:
        # Those rows say nothing of a feature's kind.
        bad = source.engine.text(BAD_JSON)
        values = [f"NULLIF({v}, {bad})" if c.is_text else v for v, c in zip(values, columns, strict=True)]
    select = ", ".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
    rest = source.rest_for(select, spans)
    sql = source.engine.sample(names, select, rest, share) if share < 1 else f"SELECT {select} {rest}"
    with source.running(sql) as engine:
        fetched = engine.fetch_columns(sql, len(columns))
    return [
        as_numbers(sample)[0].astype(np.float32) if column.type.kind == "float32" else sample
        for column, sample in zip(columns, fetched, strict=True)
    ]


def sample_values(
    source: Source, spans: Spans, columns: Sequence[tuple[Operand, BinSpec]], share: float
) -> list[Column]:
    """A sample in which a file's text is read as numbers where that makes it numeric, and else as written."""
    samples = fetch_sample(source, spans, [column for column, _ in columns], share)
    texts = [i for i, (column, spec) in enumerate(columns) if column.as_numbers and spec.kind != "categorical"]
    if texts := [i for i in texts if _may_hold_numbers(samples[i])]:
        read = fetch_sample(source, spans, [columns[i][0].for_numbers() for i in texts], share)
        for i, values in zip(texts, read, strict=True):
            is_numeric = columns[i][1].asks_for_numbers or infer_kind(values, BinSpec()) == "numeric"
            if is_numeric and not np.isnan(as_numbers(values)[0]).all():
                samples[i] = values
    return samples


def _may_hold_numbers(text: Column) -> bool:
    return bool(pc.any(pc.match_substring_regex(category_rows(text)[0], r"(?i)\pN|true|false")).as_py())


def _extents(
    source: Source, spans: Spans, columns: Sequence[tuple[Operand, BinSpec]]
) -> list[tuple[float, float] | None]:
    """The exact lowest and highest ordinary value of each column, which a sample would miss."""
    selected, aggregates = [], []
    for i, (column, spec) in enumerate(columns):
        number = column.number()
        value = number.named(f"psi_{i}")
        tests = [value.before(Cut(_FINITE, False)), f"NOT ({value.before(Cut(-_FINITE, True))})"]
        for sentinel in spec.special:
            at = as_float32(sentinel)
            reach = Reach(at, at) if value.type.kind == "float32" else value_reach(sentinel)
            tests.append(f"NOT ({value.within(reach)})")
        ordinary = f"CASE WHEN {' AND '.join(tests)} THEN {value.shown()} END"
        selected.append(f"{number.sql} AS {value.sql}")
        aggregates += [f"MIN({ordinary})", f"MAX({ordinary})"]
    fence = source.engine.fence if any(column.is_text for column, _ in columns) else ""
    rows = f"SELECT {', '.join(selected)} {source.rest_for(' '.join(selected), spans)}{fence}"
    (found,) = source.query(f"SELECT {', '.join(aggregates)} FROM ({rows}) psi_rows")
    return [None if a is None else (float(a), float(b)) for a, b in zip(found[::2], found[1::2], strict=True)]
