"""PSI on data in memory: the functions that `psi_core` exports."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence, ValuesView
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from psi_core.errors import InputError, UnfitError, did_you_mean
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.stats.bins import Bin, Binning, Counts, other_bin_grew
from psi_core.stats.columns import Column, as_column, category_rows, storage_of, table_columns
from psi_core.stats.counting import count, frequent_categories
from psi_core.stats.fitting import fit_and_count, require_fit
from psi_core.stats.grid import grid_for
from psi_core.stats.identifying import fit_without_people, impersonal_news
from psi_core.stats.measures import check_epsilon
from psi_core.stats.numbers import category_name
from psi_core.stats.result import Result
from psi_core.stats.spec import BinSpec
from psi_core.stats.usable import is_named_like_id, reason_to_leave_out

_FORMAT = 1
_ROWS_WORTH_THREADS = 50_000


def psi(
    baseline: Any,
    current: Any,
    bins: int = 10,
    strategy: Literal["equal_freq", "equal_width"] = "equal_freq",
    edges: Sequence[float] | None = None,
    special: Sequence[float] = (),
    closed: Literal["left", "right"] = "left",
    epsilon: float | None = None,
    kind: Literal["numeric", "categorical"] | None = None,
) -> Result:
    """The PSI of one column, on bins made from its baseline."""
    check_epsilon(epsilon)
    name = getattr(baseline, "name", None)
    frozen = _freeze(baseline, BinSpec(bins, strategy, edges, special, closed, kind))
    return _score(name if isinstance(name, str) and name else None, *frozen, current, epsilon)


def psi_from_counts(baseline: Any, current: Any, epsilon: float | None = None) -> Result:
    """The PSI of two lists of row counts, bin by bin. Two dicts or Series are matched by label."""
    labels = None
    if isinstance(baseline, Mapping | pd.Series) and isinstance(current, Mapping | pd.Series):
        sides = _by_label("baseline", baseline), _by_label("current", current)
        labels = list(sides[0] | sides[1])
        baseline, current = ([side.get(label, 0) for label in labels] for side in sides)
    before, now = _whole_counts("baseline", baseline), _whole_counts("current", current)
    if len(before.bins) != len(now.bins):
        raise InputError(f"The baseline has {len(before.bins)} bins and the current counts {len(now.bins)}.")
    labels = labels or [f"#{number}" for number in range(1, len(before.bins) + 1)]
    check_epsilon(epsilon)
    return Result(None, Binning("categorical", tuple(Bin(label, "category") for label in labels)), before, now, epsilon)


def _by_label(side: str, counts: Any) -> dict[str, Any]:
    # Matched as text, since NaN, the label of missing in value_counts(), does not equal itself.
    named = {"(missing)" if pd.isna(label) is True else category_name(label): n for label, n in counts.items()}
    if len(named) < len(counts):
        raise InputError(f"The {side} counts repeat a label. Add those up first.")
    return named


def _whole_counts(side: str, values: Any) -> Counts:
    if isinstance(values, Mapping):
        raise InputError(f"Only the {side} counts have labels. Give two dicts, or two lists.")
    try:
        counts = np.asarray(list(values) if isinstance(values, Iterator | ValuesView) else values, float)
    except TypeError, ValueError:
        raise InputError(f"The {side} counts must be a list of numbers.") from None
    if counts.ndim != 1 or not (np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))).all():
        raise InputError(f"The {side} counts must be whole numbers of rows, not shares or negative values.")
    if not counts.sum():
        raise InputError(f"The {side} counts hold no rows.")
    return Counts(tuple(map(int, counts)))


def _freeze(
    values: Any, spec: BinSpec, fit_column: Callable[[Column, BinSpec], tuple[Binning, Counts]] = fit_and_count
) -> tuple[Binning, Counts]:
    column = as_column(values)
    if not len(column):
        raise InputError("The baseline has no rows.")
    binning, counts = fit_column(column, spec)
    require_fit(binning, counts)
    return binning, counts


def _score(name: str | None, binning: Binning, baseline: Counts, values: Any, epsilon: float | None) -> Result:
    column = as_column(values)
    if not len(column):
        raise InputError("The current sample has no rows.")
    counts = count(binning, column)
    if other_bin_grew(binning, baseline, counts):
        grid = grid_for(binning, storage_of(column))
        names, rows = category_rows(column)
        frequent = frequent_categories(
            names, rows, grid.values_to_ask, besides=grid.categories, at_least=MIN_NAMED_ROWS
        )
        counts = counts._replace(others=grid.others(impersonal_news(frequent)))
    return Result(name, binning, baseline, counts, epsilon)


@dataclass(frozen=True, repr=False)
class Comparison(Mapping[str, Result]):
    """Results by factor. `left_out` says why any column has none."""

    results: dict[str, Result]
    left_out: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, factor: str | int) -> Result:
        name = str(factor)
        if name in self.left_out:
            raise KeyError(f"'{name}' was left out: {self.left_out[name]}")
        if name not in self.results:
            raise KeyError(f"No factor '{name}'.{did_you_mean(name, self.results)}")
        return self.results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def summary(self) -> pd.DataFrame:
        """One row for each factor, worst first. Columns that were left out come last, with the reason."""
        measures = ["psi", "severity", "p_value", "rows", "missing_rate", "js_distance", "ks"]
        rows: list[dict[str, Any]] = []
        for result in sorted(self.results.values(), key=lambda result: -result.psi):
            top = [{"top_bin": b.label, "top_bin_share": b.share} for b in result.top_bins(1)] or [{}]
            rows.append({"factor": result.factor, **{m: getattr(result, m) for m in measures}, **top[0]})
        rows += [{"factor": name, "severity": "unfit", "note": why} for name, why in self.left_out.items()]
        note = ["note"] if self.left_out else []
        return pd.DataFrame(rows, columns=["factor", *measures, "top_bin", "top_bin_share", *note])

    def __repr__(self) -> str:
        return self.summary.to_string(index=False, na_rep="", float_format="{:.4g}".format)

    def _repr_html_(self) -> str:
        worst = sorted(self.results.values(), key=lambda result: -result.psi)[:3]
        charts = [result._repr_html_() for result in worst if result.severity != "stable"]
        return "".join([self.summary.to_html(index=False, na_rep="", float_format="{:.4g}".format), *charts])


@dataclass(frozen=True, repr=False)
class Baseline:
    """Frozen bins and counts for each factor. It holds no rows."""

    factors: dict[str, tuple[Binning, Counts]]
    left_out: dict[str, str] = field(default_factory=dict)

    def compare(self, current: Any, epsilon: float | None = None) -> Comparison:
        check_epsilon(epsilon)
        columns = table_columns(current)
        shared = {name: columns[name] for name in self.factors if name in columns}
        if not shared:
            raise InputError(f"The current table has none of the baseline's factors: {', '.join(self.factors)}.")
        results, unfit = _each_column(lambda name, v: _score(name, *self.factors[name], v, epsilon), shared)
        absent = {name: "the current table has no such column." for name in self.factors if name not in shared}
        return Comparison(results, self.left_out | absent | unfit)

    def to_json(self) -> str:
        factors = {name: [binning.to_dict(), n.to_list()] for name, (binning, n) in self.factors.items()}
        return json.dumps({"format": _FORMAT, "factors": factors, "left_out": self.left_out}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            data = json.loads(text)
            if data["format"] == _FORMAT:
                factors = {k: (Binning.from_dict(b), Counts.from_list(n)) for k, (b, n) in data["factors"].items()}
                return cls(factors, data["left_out"])
        except AttributeError, LookupError, TypeError, ValueError:
            raise InputError("This is not the JSON that Baseline.to_json() writes.") from None
        raise InputError("This baseline was saved by a newer psi-monitor. Upgrade to open it.")

    def __repr__(self) -> str:
        return f"Baseline of {len(self.factors)} factors: {', '.join(self.factors)}"


def fit(
    baseline: Any, factors: Mapping[str, Mapping[str, Any]] | Sequence[str] | None = None, **binning: Any
) -> Baseline:
    """Freeze the bins of a table's columns.

    `factors` names the columns, or maps each to its own options; `binning` takes the options of `psi` for all.
    """
    columns, is_listed = table_columns(baseline), factors is not None
    if not isinstance(factors, Mapping):
        names = columns if factors is None else [factors] if isinstance(factors, str) else factors
        factors = {name: {} for name in names}
    specs = {str(name): _spec(binning, options or {}) for name, options in factors.items()}
    for name in specs:
        if name not in columns:
            raise InputError(f"The baseline has no column '{name}'.{did_you_mean(name, columns)}")
    frozen, unfit = _each_column(
        lambda name, v: _freeze(v, specs[name], partial(_fit_column, name, is_listed=is_listed)),
        {name: columns[name] for name in specs},
    )
    if not frozen:
        raise InputError(" ".join(["The baseline has no usable column.", *map(": ".join, unfit.items())]))
    return Baseline(frozen, unfit)


def _fit_column(name: str, column: Column, spec: BinSpec, *, is_listed: bool) -> tuple[Binning, Counts]:
    if not is_listed and is_named_like_id(name) and (reason := reason_to_leave_out(name, column)):
        raise UnfitError(reason)
    return fit_without_people(name, column, spec, is_listed=is_listed)


def _spec(shared: Mapping[str, Any], own: object) -> BinSpec:
    if not isinstance(own, Mapping):
        raise InputError(f"A factor's options are a dict, such as {{'edges': [30, 40]}}, not {own!r}.")
    options, known = {**shared, **own}, [option.name for option in fields(BinSpec)]
    for name in options:
        if name not in known:
            raise InputError(f"Unknown option '{name}'.{did_you_mean(str(name), known)}")
    return BinSpec(**options)


def compare(
    baseline: Any,
    current: Any,
    factors: Mapping[str, Mapping[str, Any]] | Sequence[str] | None = None,
    epsilon: float | None = None,
    **binning: Any,
) -> Comparison:
    """The PSI of every column of two tables."""
    return fit(baseline, factors, **binning).compare(current, epsilon)


def _each_column[T](work: Callable[[str, Any], T], columns: dict[str, Any]) -> tuple[dict[str, T], dict[str, str]]:
    """What the work gave for each column, and why it gave nothing for those unfit to monitor."""

    def attempt(name: str) -> T | UnfitError:
        try:
            return work(name, columns[name])
        except UnfitError as error:
            return error
        except InputError as error:
            raise InputError(f"Column '{name}': {error}") from None

    if any(hasattr(values, "__len__") and len(values) > _ROWS_WORTH_THREADS for values in columns.values()):
        # NumPy and Arrow release the interpreter's lock while they sort and compare.
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            outcomes = dict(zip(columns, pool.map(attempt, columns), strict=True))
    else:
        outcomes = {name: attempt(name) for name in columns}
    return (
        {name: out for name, out in outcomes.items() if not isinstance(out, UnfitError)},
        {name: str(out) for name, out in outcomes.items() if isinstance(out, UnfitError)},
    )
