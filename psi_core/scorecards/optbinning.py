"""optbinning's `to_json()`, and the points of its `Scorecard.table()`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat

from psi_core.errors import InputError
from psi_core.scorecards.notation import interval
from psi_core.scorecards.rows import ImportedFactor, Row, assemble, split_at
from psi_core.stats.numbers import category_name, parse_number

Value = str | bool | int | float


class Variable(BaseModel):
    name: str
    dtype: Literal["numerical", "categorical"]
    splits: list[FiniteFloat]
    # Each is a group of categories where the user gave the splits.
    categories: list[Value | list[Value]] | None
    cat_others: list[Value] | None
    user_splits: list[object] | None
    special_codes: dict[str, Value | list[Value]] | list[Value] | None
    n_event: list[int] = []
    n_nonevent: list[int] = []
    # In place of the two above where the target is continuous.
    n_records: list[int] = []

    def rows(self) -> list[Row]:
        """The bins, Special and Missing, in the order of the counts."""
        rows = split_at(self.splits) if self.dtype == "numerical" else self._groups()
        codes = self.special_codes
        special = codes if isinstance(codes, dict) else {"Special": codes or []}
        rows += [*(_group(*item) for item in special.items()), Row("Missing", missing=True)]
        counts = self.n_records or [a + b for a, b in zip(self.n_event, self.n_nonevent, strict=False)]
        if len(counts) != len(rows):
            raise InputError(f"it has {len(rows)} bins but {len(counts)} counts. Export it again.")
        return [replace(row, count=count) for row, count in zip(rows, counts, strict=True)]

    def _groups(self) -> list[Row]:
        """Splits are positions in `categories`, read as optbinning's `bin_categorical` reads them."""
        given, categories = self.user_splits is not None, self.categories or []
        places = np.searchsorted(np.ceil(self.splits), range(len(categories)), "left" if given else "right")
        groups = [
            _group("", *(member for member, at in zip(categories, places, strict=True) if at == place))
            for place in range(len(self.splits) + (not given))
        ]
        return [*groups, _group("", self.cat_others)] if self.cat_others else groups


def _group(text: str, *members: Value | list[Value]) -> Row:
    names = tuple(category_name(v) for m in members for v in (m if isinstance(m, list) else [m]))
    return Row(text or ", ".join(names), names=names)


def is_scorecard_table(texts: Sequence[str]) -> bool:
    """Whether a factor's labels end as only optbinning's do: with a named special bin, then Missing."""
    if len(texts) < 3 or texts[-1] != "Missing":
        return False
    named = not interval(texts[-2]) and parse_number(texts[-2]) is None and texts[-2][:1].isalpha()
    return texts[-2] == "Special" or (named and texts[0].startswith(("(-inf, ", "['")) and texts[-2] != "else")


def table_rows(table: Sequence[Row], exact: Sequence[Row]) -> list[Row]:
    """The table's figures on the exact bins, whose rounded labels it must have."""
    if not exact:
        raise InputError("optbinning's table has rounded edges. Give the variable's to_json() file as well.")
    for shown, row in zip(table, exact, strict=False):
        if len(table) != len(exact) or not _shows(shown.text, row):
            raise InputError(f"{shown} does not match the to_json() file. Export both from the same fit.")
    pairs = zip(table, exact, strict=True)
    return [replace(row, count=shown.count, points=shown.points) for shown, row in pairs]


def _shows(text: str, row: Row) -> bool:
    if row.low is not None:
        shown, decimals = interval(text), re.search(r"\.(\d+)", text)
        digits = len(decimals[1]) if decimals else 0
        ends = (round(row.low, digits), round(row.high, digits))
        return shown is not None and (shown.low, shown.high) == ends
    # A group is printed as a NumPy or pandas array, which may quote its members or not.
    listed = re.search(r"\[.*\]", text.partition("\nCategories")[0], re.DOTALL)
    words = (rf"(?<!\w)({re.escape(name)}|{re.escape(repr(name)[1:-1])})(?!\w)" for name in row.names)
    return text == row.text or (listed is not None and all(re.search(word, listed[0]) for word in words))


def optbinning_factor(rows: Sequence[Row]) -> ImportedFactor:
    # Special is listed even where there are no codes.
    used = [row for row in rows if row.low is not None or row.names or row.missing]
    # An unseen category has the index −1, and so Scorecard.score gives it the points of Missing.
    return assemble(used, unseen_points=rows[-1].points or 0)
