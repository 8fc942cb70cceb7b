"""toad's `Combiner.export()` and `ScoreCard.export()`."""

import math
from collections.abc import Sequence
from dataclasses import replace

from psi_core.scorecards.notation import interval
from psi_core.scorecards.rows import ImportedFactor, Row, assemble, split_at
from psi_core.stats.numbers import category_name

Rule = list[float] | list[str | list[str | bool | int | float | None]]
# toad turns a text column into strings first, so these are how it names a missing value, surest first.
_MISSING = ("nan", "<NA>", "", "None")


def combiner_rows(rule: Rule) -> list[Row]:
    edges = [edge for edge in rule if isinstance(edge, float)]
    if len(edges) == len(rule):
        apart = bool(edges) and math.isnan(edges[-1])
        return [*split_at(edges[:-1]), Row("nan", missing=True)] if apart else split_at(edges)
    groups = [group if isinstance(group, list) else str(group) for group in rule]
    return [
        _labelled(group) if isinstance(group, str) else _group(tuple(map(category_name, group))) for group in groups
    ]


def _group(names: tuple[str, ...]) -> Row:
    return Row(",".join(names), names=names)


def _labelled(text: str) -> Row:
    if text == "else":
        return Row(text, rest=True)
    return ("~" in text and interval(text)) or _group(tuple(text.split(",")))


def card_rows(card: Sequence[Row], combiner: Sequence[Row]) -> list[Row]:
    """A card joins categories with commas, so only the combiner can tell a category that has one."""
    known = {row.text: row for row in combiner}
    return [replace(known.get(r.text) or _labelled(r.text), points=r.points, number=r.number) for r in card]


def toad_factor(listed: Sequence[Row]) -> ImportedFactor:
    rows = [replace(row, names=tuple(n for n in row.names if n not in _MISSING[:-1])) for row in listed]
    # Without a bin of its own, a missing number is binned as −1, and a missing text as any unseen one.
    takers = [
        *(i for i, row in enumerate(listed) if row.missing),
        *(i for word in _MISSING for i, row in enumerate(listed) if word in row.names),
        *(i for i, row in enumerate(listed) if row.rest or (row.low is not None and row.low <= -1 < row.high)),
    ]
    if takers:
        rows[takers[0]].missing = True
    # An edge that is infinite or repeated leaves a bin that nothing can fall in.
    rows = [row for row in rows if row.low not in (None, row.high) or row.names or row.missing or row.rest]
    return assemble(rows, unseen_points=min((row.points or 0 for row in listed), default=0))
