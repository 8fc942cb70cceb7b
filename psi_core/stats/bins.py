"""A factor's frozen bins, and the counts of rows on them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from psi_core.limits import MIN_NAMED_ROWS

BinKind = Literal["range", "value", "special", "category", "group", "present", "missing", "other", "invalid"]
FactorKind = Literal["numeric", "categorical", "presence"]


class Cut(NamedTuple):
    """A place on the number line: just before `value`, or just after it. Cuts sort in that order."""

    value: float
    after: bool


# The numbers between two cuts; None is an open end.
Span = tuple[Cut | None, Cut | None]


class Bin(NamedTuple):
    """What falls in one bin. Fitted bins have one kind of member; imported ones may group several."""

    label: str
    kind: BinKind
    span: Span | None = None
    values: tuple[float, ...] = ()
    """Single numbers, taken out of whichever span surrounds them."""
    categories: tuple[str, ...] = ()
    missing: bool = False
    rest: bool = False
    """Whatever no other bin takes: other categories, or text that is not a number."""


class Cutoff(NamedTuple):
    """A score's approval rule. The cut-off itself is approved."""

    value: float
    approve_higher: bool = True


@dataclass(frozen=True)
class Binning:
    """Every value falls in exactly one bin: the spans tile the line, and one bin each takes missing and rest."""

    kind: FactorKind
    bins: tuple[Bin, ...]
    extent: tuple[float, float] | None = None
    """The baseline's lowest and highest ordinary value."""
    cutoff: Cutoff | None = None

    @cached_property
    def missing_at(self) -> int:
        return next(i for i, b in enumerate(self.bins) if b.missing)

    @cached_property
    def placeholders_at(self) -> list[int]:
        """The bins of sentinels, and of text that is no number."""
        return [i for i, b in enumerate(self.bins) if b.kind in ("special", "invalid")]

    @cached_property
    def grids(self) -> dict[Any, Any]:
        """Kept for `grid.grid_for`."""
        return {}

    def to_dict(self) -> dict[str, Any]:
        bins = [{k: v for k, v in b._asdict().items() if v or k == "label"} for b in self.bins]
        return {"kind": self.kind, "bins": bins, "extent": self.extent, "cutoff": self.cutoff}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        extent, cutoff = data["extent"], data["cutoff"]
        bins = tuple(map(_bin_from_dict, data["bins"]))
        return cls(data["kind"], bins, extent and tuple(extent), cutoff and Cutoff(*cutoff))


def _bin_from_dict(data: Mapping[str, Any]) -> Bin:
    span = data.get("span")
    return Bin(
        data["label"],
        data["kind"],
        span and (span[0] and Cut(*span[0]), span[1] and Cut(*span[1])),
        tuple(data.get("values", ())),
        tuple(data.get("categories", ())),
        data.get("missing", False),
        data.get("rest", False),
    )


class Counts(NamedTuple):
    """Rows in each bin, and the few tallies that cut across bins."""

    bins: tuple[int, ...]
    missing: int = 0
    below: int = 0
    above: int = 0
    approved: int = 0
    others: Mapping[str, int] = {}
    """The most frequent values in the other bin, where it has grown."""

    @property
    def rows(self) -> int:
        return sum(self.bins)

    def to_list(self) -> list[Any]:
        return [list(self.bins), *self[1:5], dict(self.others)]

    @classmethod
    def from_list(cls, data: list[Any]) -> Self:
        return cls(tuple(data[0]), *data[1:])


NAMED_OTHERS = 5


def most_frequent(rows: Mapping[str, int], limit: int, at_least: int = 1) -> dict[str, int]:
    """Ties go by name, so that every engine picks the same values."""
    ranked = sorted(rows.items(), key=lambda item: (-item[1], item[0]))
    return {name: count for name, count in ranked[:limit] if count >= at_least}


def total(parts: Iterable[Counts]) -> Counts:
    """The counts of several periods or segments taken together."""
    bins, missing, below, above, approved, others = zip(*parts, strict=True)
    named: Counter[str] = Counter()
    for values in filter(None, others):
        named.update(values)
    return Counts(
        tuple(map(sum, zip(*bins, strict=True))),
        sum(missing),
        sum(below),
        sum(above),
        sum(approved),
        most_frequent(named, NAMED_OTHERS, MIN_NAMED_ROWS),
    )


def other_bin_grew(binning: Binning, baseline: Counts, current: Counts) -> bool:
    """Whether it is worth looking up which values the other bin holds."""
    if binning.kind != "categorical":
        return False
    at = next(i for i, b in enumerate(binning.bins) if b.rest)
    now = current.bins[at]
    return now >= MIN_NAMED_ROWS and now * baseline.rows > baseline.bins[at] * current.rows
