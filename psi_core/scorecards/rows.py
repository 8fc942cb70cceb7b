"""A factor's bins as a file lists them, checked and completed into a binning."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from psi_core.errors import InputError
from psi_core.limits import MAX_BINS
from psi_core.logs import get_logger
from psi_core.stats.bins import Bin, BinKind, Binning, Counts, Cut
from psi_core.stats.labels import labelled
from psi_core.stats.numbers import category_name, parse_number

log = get_logger(__name__)

_QUOTES = 'If the bins are categories, put each in double quotes, as in "1-3".'


@dataclass(frozen=True)
class ImportedFactor:
    """Counts and points are aligned with the bins, and None where the files have none."""

    binning: Binning
    counts: Counts | None
    points: tuple[float, ...] | None


@dataclass
class Row:
    """One bin. `names` are its categories or, in a factor that has ranges, its single numbers."""

    text: str = ""
    low: float | None = None
    high: float = math.inf
    # None where the notation does not say, as in 30–40.
    has_low: bool | None = None
    has_high: bool | None = None
    names: tuple[str, ...] = ()
    missing: bool = False
    rest: bool = False
    count: float | None = None
    points: float | None = None
    number: int | None = None

    def __str__(self) -> str:
        return f"row {self.number} ({self.text!r})" if self.number else f"bin {self.text!r}"


def split_at(edges: Sequence[float]) -> list[Row]:
    """The left-closed ranges of a scorecard tool."""
    ends = pairwise([-math.inf, *edges, math.inf])
    return [Row(f"[{low} ~ {high})", low, high, True, False) for low, high in ends]


def assemble(listed: Sequence[Row], unseen_points: float = 0, factor: str = "") -> ImportedFactor:
    """`unseen_points` are what the tool gives to a category that no bin names."""
    rows = [replace(row) for row in listed]
    numeric = any(row.low is not None for row in rows)
    if max(len(rows), sum(len(row.names) for row in rows)) > MAX_BINS:
        raise InputError(f"the limit is {MAX_BINS} bins and {MAX_BINS} named values. Pool the rare ones.")
    if not numeric and not any(row.names for row in rows):
        raise InputError("no bin holds a range or a category.")
    _check_figures(rows)
    if numeric:
        for row in rows:
            row.names = tuple(_single_number(name, row) for name in row.names)
    _refuse_repeats(rows)
    if numeric:
        _tile(rows, factor)
    else:
        _add_spellings(rows)
    counted, scored = rows[0].count is not None, rows[0].points is not None
    added = 0 if numeric else unseen_points
    if not any(row.missing for row in rows):
        rows.append(Row(missing=True, points=added))
    if not any(row.rest for row in rows):
        rows.append(Row(rest=True, points=added))
    # As in fitted bins: ranges, single values, then missing and the rest.
    rows.sort(key=lambda r: (r.low is None, r.low, r.high, not r.names, not r.names and r.rest == numeric))
    bins = labelled([_bin(row, numeric) for row in rows])
    counts = tuple(int(row.count or 0) for row in rows)
    missing = sum(n for b, n in zip(bins, counts, strict=True) if b.kind == "missing")
    return ImportedFactor(
        Binning("numeric" if numeric else "categorical", bins),
        Counts(counts, missing) if counted else None,
        tuple(float(row.points or 0) for row in rows) if scored else None,
    )


def _check_figures(rows: list[Row]) -> None:
    for title in ("count", "points"):
        lacking = [row for row in rows if getattr(row, title) is None]
        if 0 < len(lacking) < len(rows):
            raise InputError(f"{lacking[0]} has no {title}, though other bins do. Fill it in.")
    for row in rows:
        if row.count and (row.count < 0 or row.count % 1):
            raise InputError(f"{row} has the count {row.count:g}. Give whole numbers of rows, not shares.")
        if not math.isfinite(row.points or 0):
            raise InputError(f"{row} has {row.points} points. Give a finite number.")
    if all(row.count == 0 for row in rows):
        raise InputError("every count is 0. Give the baseline's rows, or leave the counts blank.")


def _single_number(name: str, row: Row) -> str:
    number = parse_number(name)
    if number is None or not math.isfinite(number):
        raise InputError(f"{row}: {name!r} stands among ranges, but is no range or number. {_QUOTES}")
    return category_name(number)


def _refuse_repeats(rows: list[Row]) -> None:
    owners: dict[str, Row] = {}
    for row in rows:
        row.names = tuple(dict.fromkeys(row.names))
        members = list(map(repr, row.names))
        if row.missing:
            members.append("missing values")
        if row.rest:
            members.append("the rest")
        for member in members:
            if owners.setdefault(member, row) is not row:
                raise InputError(f"{owners[member]} and {row} both hold {member}. Keep it in one bin.")


def _add_spellings(rows: list[Row]) -> None:
    """Tools print a number or a flag as 1.0 or True, which in data is the category 1; editors pad cells."""
    taken = {name for row in rows for name in row.names}
    for row in rows:
        for name in row.names:
            plain = {"True": "1", "False": "0"}.get(name, re.sub(r"^(-?\d+)\.0$", r"\1", name.strip() or name))
            if plain not in taken:
                row.names += (plain,)
                taken.add(plain)


def _tile(rows: list[Row], factor: str) -> None:
    """Settle which bin takes each edge, and open the outer ones."""
    ranges = sorted((row for row in rows if row.low is not None), key=lambda row: (row.low, row.high))
    singles = {float(row.names[0]): row for row in rows if row.low is None and len(row.names) == 1}
    for row in ranges:
        if row.low is None or not (row.low < row.high or (row.low == row.high and row.has_low and row.has_high)):
            raise InputError(f"{row} is an empty range. Put the lower end first.")
    first, last = ranges[0], ranges[-1]
    # Labels such as 30–40 are closed on the side that ≤30 or >50 shows.
    right = bool(first.has_high) or (last.has_low is False and last.low not in singles and last is not first)
    for below, above in pairwise(ranges):
        edge = below.high
        if edge == above.low and edge in singles and not (below.has_high or above.has_low):
            below.has_high = above.has_low = False
            single = singles[edge]
            single.low = single.high = edge
            single.has_low = single.has_high = True
            single.names = ()
            continue
        if below.has_high is None:
            below.has_high = right if above.has_low is None else not above.has_low
        if above.has_low is None:
            above.has_low = not below.has_high
        end, start = (edge, below.has_high), (above.low or 0, not above.has_low)
        if end != start:
            fault = "leave a gap" if end < start else "overlap"
            raise InputError(f"{below} and {above} {fault}. Start each range where the last ends. {_QUOTES}")
    if (first.low, last.high) != (-math.inf, math.inf):
        if first is last:
            raise InputError(f"{first} is its only range. Add the others, under the same factor name.")
        log.warning("Factor %r: %s and %s also take all values beyond them.", factor, first, last)
    first.low, last.high = -math.inf, math.inf


def _bin(row: Row, numeric: bool) -> Bin:
    kinds: list[BinKind] = ["special" if numeric else "category" for _ in row.names]
    span = None
    if row.low is not None:
        lower, upper = Cut(row.low, not row.has_low), Cut(row.high, bool(row.has_high))
        span = (lower if math.isfinite(row.low) else None, upper if math.isfinite(row.high) else None)
        kinds.append("value" if row.low == row.high else "range")
    if row.missing:
        kinds.append("missing")
    if row.rest:
        kinds.append("invalid" if numeric else "other")
    values, categories = (tuple(map(float, row.names)), ()) if numeric else ((), row.names)
    kind: BinKind = kinds[0] if len(kinds) == 1 else "group"
    return Bin("", kind, span=span, values=values, categories=categories, missing=row.missing, rest=row.rest)
