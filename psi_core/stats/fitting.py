"""Chooses a factor's bins from its baseline values."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psi_core.errors import InputError, UnfitError
from psi_core.limits import MAX_CATEGORIES, MIN_NAMED_ROWS
from psi_core.stats import numbers
from psi_core.stats.bins import Bin, Binning, Counts, Cut, FactorKind, most_frequent
from psi_core.stats.columns import (
    Column,
    Numbers,
    as_numbers,
    category_rows,
    is_temporal,
    is_text,
    storage_of,
    text_numbers,
)
from psi_core.stats.counting import count, count_categories, count_sorted, frequent_categories, rows_before
from psi_core.stats.labels import labelled
from psi_core.stats.precision import double_reach, value_reach, without_twins
from psi_core.stats.spec import BinSpec
from psi_core.stats.whole_numbers import tally_whole_numbers
from psi_core.wording import phrase

_MIN_TIED_ROWS = 10
# More than any `value_reach`, as a share of its value.
_WIDEST_REACH = 1e-6
# Up to this many numbers beside words, as in 1, 2, 3 and 10+, do well as categories.
_FEW_NUMBERS = 20
_MAX_WORDS = 3
# Most of a baseline may lie in the other bin if the named values recur this often, and hold this share together.
_RECURRING_ROWS = 5
_NAMED_SHARE = 0.02
MISSING_BIN = Bin("", "missing", missing=True)
INVALID_BIN = Bin("", "invalid", rest=True)
OTHER_BIN = Bin("", "other", rest=True)
_PRESENCE = Binning("presence", labelled([Bin("", "present", rest=True), MISSING_BIN]))


def fit_binning(column: Column, spec: BinSpec) -> Binning:
    return fit_and_count(column, spec)[0]


def fit_and_count(column: Column, spec: BinSpec) -> tuple[Binning, Counts]:
    """The bins, and the column's own rows on them."""
    if infer_kind(column, spec) != "numeric":
        names, rows = category_rows(column)
        binning = categorical_binning(frequent_categories(names, rows, MAX_CATEGORIES))
        return binning, count_categories(binning, storage_of(column), names, rows, len(column) - int(rows.sum()))
    ordered, invalid = _sorted(column)
    words = sentinel_words(column)
    binning = numeric_binning(_ordinary(ordered, spec.special), spec, words=words)
    # A decimal's scale and the words are lost in the sorted numbers.
    if binning.kind == "numeric" and not words and not storage_of(column).scale:
        return binning, count_sorted(binning, ordered, invalid)
    return binning, count(binning, column)


def infer_kind(column: Column, spec: BinSpec) -> FactorKind:
    if spec.kind == "categorical":
        return "categorical"
    if is_temporal(column):
        raise UnfitError(phrase("error.unfit.dates"))
    if not is_text(column):
        return "numeric" if isinstance(column, np.ndarray) or _is_number_type(column.type) else "categorical"
    # Where no value is a number, the rows of each need not be counted.
    if not spec.asks_for_numbers and pa.types.is_dictionary(column.type) and _has_no_number(column.dictionary):
        return "categorical"
    names, rows = category_rows(column)
    values, invalid = text_numbers(names)
    numeric_rows = rows[~np.isnan(values)].sum()
    invalid_rows = rows[invalid].sum() - sum(sentinel_words(column).values())
    if spec.asks_for_numbers:
        if invalid_rows > numeric_rows:
            raise InputError(phrase("error.not_numbers"))
        return "numeric"
    if numeric_rows < numbers.NUMERIC_SHARE * (numeric_rows + invalid_rows) or _are_codes(names, rows):
        return "categorical"
    return "numeric"


def sentinel_words(column: Column) -> dict[str, int]:
    """The few words, such as Missing, that fill more than stray cells in a column of many different numbers."""
    if not is_text(column):
        return {}
    names, rows = category_rows(column)
    invalid = text_numbers(names)[1]
    if (~invalid).sum() <= _FEW_NUMBERS or rows[invalid].sum() <= (1 - numbers.NUMERIC_SHARE) * rows.sum():
        return {}
    words = dict(zip(names.filter(invalid).to_pylist(), rows[invalid].tolist(), strict=True))
    return most_frequent(words, _MAX_WORDS, max(MIN_NAMED_ROWS, int(rows.sum()) // 100))


def _has_no_number(names: pa.Array) -> bool:
    return bool(len(names) and text_numbers(names.cast(pa.large_string()))[1].all())


def _is_number_type(arrow_type: pa.DataType) -> bool:
    checks = (pa.types.is_integer, pa.types.is_decimal, pa.types.is_boolean, pa.types.is_null)
    return any(check(arrow_type) for check in checks)


def _are_codes(names: pa.Array, rows: Numbers) -> bool:
    """Leading zeros mark codes when the width is fixed, or when they are too many to be stray cells."""
    padded = rows[pc.match_substring_regex(names, numbers.LEADING_ZERO_PATTERN).to_numpy(False)].sum()
    one_width = len(pc.utf8_length(names).unique()) == 1
    return bool(padded and (one_width or padded > (1 - numbers.NUMERIC_SHARE) * rows.sum()))


def ordinary_values(column: Column, special: Sequence[float]) -> Numbers:
    """The finite values that are not sentinels, sorted."""
    return _ordinary(_sorted(column)[0], special)


def _sorted(column: Column) -> tuple[Numbers, int]:
    """Its numbers with NaN last, and how many of those stand for invalid values."""
    if tally := tally_whole_numbers(column):
        return np.repeat(tally.values, tally.rows), 0
    values, invalid = as_numbers(column)
    ordered = values.astype(np.float32 if values.dtype == np.float32 else np.float64)
    ordered.sort()
    return ordered, 0 if invalid is None else int(invalid.sum())


def _ordinary(ordered: Numbers, special: Sequence[float]) -> Numbers:
    finite = ordered[rows_before(ordered, Cut(-np.inf, True)) : rows_before(ordered, Cut(np.inf, False))]
    return _without(finite, special) if special else finite


def _runs(ordered: Numbers, values: Sequence[float]) -> tuple[Numbers, Numbers]:
    """Where the rows of each value start and end."""
    reaches = [(value, value) if ordered.dtype == np.float32 else value_reach(value) for value in values]
    with np.errstate(over="ignore"):
        lows, highs = np.array(reaches, ordered.dtype).T
    return np.asarray(ordered.searchsorted(lows)), np.asarray(ordered.searchsorted(highs, "right"))


def _without(ordered: Numbers, values: Sequence[float]) -> Numbers:
    starts, ends = _runs(ordered, sorted(values))
    if (starts == ends).all():
        return ordered
    return np.concatenate([ordered[a:b] for a, b in zip([0, *ends], [*starts, None], strict=True)])


def numeric_binning(
    ordered: Numbers, spec: BinSpec, extent: tuple[float, float] | None = None, words: Iterable[str] = ()
) -> Binning:
    """Bins from sorted ordinary values. Where those are a sample, `extent` gives the true range."""
    if not len(ordered) and spec.edges is None and not spec.special:
        return _PRESENCE
    if extent is None and len(ordered):
        extent = (float(ordered[0]), float(ordered[-1]))
    tied: list[float] = []
    edges: Iterable[float] = ()
    if spec.edges is not None:
        edges = spec.edges
    elif extent and extent[1] <= double_reach(extent[0]).high:
        tied, ordered = [extent[0]], ordered[:0]
    elif extent and spec.strategy == "equal_width":
        # Quartered, which is exact, so that the width of the widest range does not overflow.
        edges = (np.linspace(extent[0] / 4, extent[1] / 4, spec.bins + 1)[1:-1] * 4).tolist()
    elif extent:
        tied, ordered = _take_ties(ordered, spec.bins)
        edges = _quantiles(ordered, spec.bins - len(tied))
    cuts = {Cut(edge, spec.closed == "right") for edge in edges}
    special = [Bin("", "special", values=(value,)) for value in spec.special]
    special += [Bin("", "special", categories=(word,)) for word in sorted(words)]
    return Binning("numeric", labelled([*_ranges(cuts, tied, ordered), *special, MISSING_BIN, INVALID_BIN]), extent)


def _take_ties(ordered: Numbers, bins: int) -> tuple[list[float], Numbers]:
    """The values that get a bin of their own, and the rows that remain."""
    tied: list[float] = []
    while len(ordered) and len(tied) < bins:
        needed = max(_MIN_TIED_ROWS, -(-len(ordered) // (bins - len(tied))))
        if _are_apart(ordered[:: needed // 2]):
            break
        # A run that long cannot lie between two of these positions.
        candidates = without_twins(ordered[::needed].tolist())
        starts, ends = _runs(ordered, candidates)
        found = np.array(candidates)[ends - starts >= needed].tolist()
        if not found:
            break
        tied += found
        ordered = _without(ordered, found)
    return sorted(tied), ordered


def _are_apart(ordered: Numbers) -> bool:
    """Whether no two neighbours could be one value."""
    values = ordered.tolist()
    return all(high - low > _WIDEST_REACH * (abs(low) + abs(high)) + 1e-40 for low, high in pairwise(values))


def _quantiles(ordered: Numbers, bins: int) -> list[float]:
    """NumPy's linear quantiles, read off sorted values. Positions are exact, so a hit on a row is too."""
    edges = []
    for step in range(1, bins if len(ordered) else 0):
        index, remainder = divmod((len(ordered) - 1) * step, bins)
        low, high, part = float(ordered[index]), float(ordered[index + bool(remainder)]), remainder / bins
        edges.append(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))
    return [edge for edge in edges if math.isfinite(edge)]


def _ranges(cuts: set[Cut], tied: list[float], remaining: Numbers) -> list[Bin]:
    """The bins between the cuts, with the tied values in their place.

    A tied value splits its range only where one side holds no baseline rows. Otherwise it is lifted out
    of the range, like a sentinel, so that the ranges stay evenly filled.
    """
    borders = {0, len(remaining), *(rows_before(remaining, cut) for cut in cuts)} if tied else set()
    lifted = [value for value in tied if rows_before(remaining, Cut(value, False)) not in borders]
    cuts = cuts | {Cut(value, after) for value in tied if value not in lifted for after in (False, True)}
    bins = []
    for lower, upper in pairwise([None, *sorted(cuts), None]):
        single = lower and upper and lower.value == upper.value
        bins.append(Bin("", "value" if single else "range", (lower, upper)))
        while lifted and (upper is None or lifted[0] < upper.value):
            bins.append(Bin("", "value", values=(lifted.pop(0),)))
    return bins


def categorical_binning(names: Iterable[str]) -> Binning:
    def natural_order(name: str) -> tuple[float, str]:
        number = numbers.parse_number(name)
        return (math.inf if number is None or math.isnan(number) else number, name)

    bins = [Bin("", "category", categories=(name,)) for name in sorted(names, key=natural_order)]
    return Binning("categorical", labelled([*bins, OTHER_BIN, MISSING_BIN])) if bins else _PRESENCE


def require_fit(binning: Binning, baseline: Counts) -> None:
    other = sum(n for b, n in zip(binning.bins, baseline.bins, strict=True) if b.kind == "other")
    named = [n for b, n in zip(binning.bins, baseline.bins, strict=True) if b.categories]
    recur = min(named, default=0) >= _RECURRING_ROWS and sum(named) >= _NAMED_SHARE * (sum(named) + other)
    if other * 2 > baseline.rows and not recur:
        raise UnfitError(phrase("error.unfit.scattered", share=other / baseline.rows))
