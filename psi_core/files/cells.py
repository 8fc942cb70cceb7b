"""Reads a column of text as the numbers or booleans that it spells."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psi_core.errors import InputError
from psi_core.stats import numbers
from psi_core.wording import phrase

# "blank" has only words for missing. "strays" are numbers with a few other cells, and stay text.
Kind = Literal["blank", "boolean", "whole", "number", "strays", "dates", "text"]
MISSING = (*numbers.MISSING_WORDS, *r"null (null) na n/a #n/a n.a. <na> \n none nil nat - -- – — .".split())  # noqa: SIM905
_MISSING_CELLS = pa.array([*MISSING, *map(str.upper, MISSING), "None"])
CURRENCY = "(?:US|HK|NT|R)?[$¢-¥฿\u20a0-\u20c0＄￠-￦]|CNY|RMB|USD|EUR|GBP|元"
# For each decimal mark: digits in groups of three (two, in India) parted by one other character, or a plain number.
_SPELLINGS = {
    mark: re.compile(
        "".join(rf"[+-]?[1-9]\d{{0,2}}([{group}]\d\d)*([{group}]\d{{3}})+([{mark}]\d*)?(e-2)?|" for group in groups)
        + rf"[+-]?(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:[+-]?inf(inity)?)"
    )
    for mark, groups in ((".", ", '"), (",", ". '"))
}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
WIDE, NARROW = "０１２３４５６７８９．，％＋－（）／：−’\u00a0\u202f\u2009\u3000\t", "0123456789.,%+-()/:-'     "
_TO_NARROW = str.maketrans(WIDE, NARROW)
_SIGNS = re.compile(rf"^([-+(]?) *(?:{CURRENCY}) *|^'| *(?:{CURRENCY})(\)?)$")
_NEGATIVE = re.compile(r"\( *(.*?) *\)|(.*\d)-")
_WORD = re.compile(rf"(?!{CURRENCY}|(?i:inf))[^\W\d]")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
# Doubles hold every whole number below this.
_EXACT = 1e15
_LONGEST_NUMBER = 99
_FIRST_CELLS = 9
# A column's kind, its values and, for text, the same cells with each number in its plain spelling.
Typed = tuple[Kind, pa.Array | None, pa.Array | None]


class Marks(NamedTuple):
    """What is known of a file's decimal mark."""

    path: Path
    shown: set[str]
    delimiter: str | None
    given: str | None
    of_other_files: Callable[[], str]

    @property
    def points(self) -> bool:
        """Whether 1.234 needs no proof, as in a clean comma-separated file."""
        return self.given == "." if self.given else self.shown == {"."} or (self.delimiter == "," and not self.shown)


def readings(cell: str) -> dict[str, str]:
    """The cell in plain spelling, for each decimal mark under which it is a number."""
    if len(cell) > _LONGEST_NUMBER or _WORD.match(cell):
        return {}
    bare = _SIGNS.sub(lambda found: found[1] or found[2] or "", cell.translate(_TO_NARROW).strip())
    if negative := _NEGATIVE.fullmatch(bare):
        bare = f"-{negative[1] or negative[2]}"
    # As an exponent, a percentage is rounded correctly.
    bare = f"{bare[:-1].rstrip()}e-2" if bare.endswith("%") else bare
    found = {mark: bare.translate(_TO_PLAIN[mark]) for mark, form in _SPELLINGS.items() if form.fullmatch(bare)}
    return {mark: plain for mark, plain in found.items() if numbers.parse_number(plain) is not None}


def without_numbers(line: str) -> str:
    """With 1 for each number, so that the comma of 1,5 cannot pass for a delimiter."""
    line = re.sub(r"[^;\t|\r\n]+", lambda cell: "1" if "," in cell[0][1:] and readings(cell[0]) else cell[0], line)
    return re.sub(r"\d+", "1", line)


def marks_shown(cells: Iterable[dict[str, str]]) -> set[str]:
    """The decimal marks of those cells that have only one reading."""
    return {mark for found in cells if len(found) == 1 for mark in found}


def joined(kinds: Collection[Kind]) -> Kind:
    """The kind of a column whose parts are of these."""
    told = set(kinds) - {"blank"}
    if len(told) > 1:
        return "text" if told - {"whole", "number", "strays"} else "strays" if "strays" in told else "number"
    return told.pop() if told else "blank"


def read_column(cells: pa.Array, kind: Kind | None, title: str, marks: Marks) -> Typed:
    """A `kind` of text, dates or strays is kept. Otherwise the cells show theirs."""
    if kind == "dates":
        return kind, cells, None
    kind = kind if kind in ("text", "strays") else None
    if not kind and (marks.points or not pc.match_substring(cells, ".").true_count) and (plain := _cast(cells)):
        return plain
    coded = cells.dictionary_encode()
    distinct = coded.dictionary.to_pylist()
    names = {cell: cell for cell in distinct if cell.strip().lower() not in MISSING}
    if not kind and names and all(_YEAR.search(cell) and not readings(cell) for cell in islice(names, 20)):
        return "dates", cells, None
    if not kind and all(cell.strip().lower() in numbers.BOOLEAN_WORDS for cell in names):
        flags = pa.array([cell.strip().lower() == "true" if cell in names else None for cell in distinct], pa.bool_())
        return ("boolean", flags.take(coded.indices), None) if names else ("blank", None, None)
    read = {cell: found for cell in names if (found := readings(cell))}
    rows = dict(zip(distinct, np.bincount(coded.indices.drop_null()), strict=True))
    kind, mark = kind or _kind(read, sum(rows[cell] for cell in read) / sum(rows[cell] for cell in names)), "."
    if unsure := [cell for cell, found in read.items() if len(set(found.values())) > 1]:
        shown = marks_shown(read.values()) or marks.shown
        shown = shown | {"."} if marks.points and "." in "".join(unsure) else shown
        mark = marks.given or ("".join(shown) if shown else marks.of_other_files())
        if len(mark) != 1 and kind != "text":
            raise InputError(phrase("error.unclear_decimal", path=marks.path, column=title, cell=unsure[0]))
    for cell, found in read.items():
        # Digits alone may be a code, and a cell that could be either of two numbers is neither.
        if not (cell.isascii() and cell.isdigit()) and (mark in found or len(set(found.values())) == 1):
            names[cell] = numbers.category_name(Decimal(found.get(mark) or min(found.values())))
    values = pa.array([names.get(cell) for cell in distinct], pa.string()).take(coded.indices)
    if kind != "number":
        return (kind, cells, values) if kind == "text" else (kind, values, None)
    is_whole = all(map(_is_int64, names.values()))
    return ("whole", values.cast(pa.int64()), None) if is_whole else (kind, values.cast(pa.float64()), None)


def _cast(cells: pa.Array) -> Typed | None:
    """Plain numbers need no look at each cell, which takes a hundred times as long."""
    first = [cell for cell in cells[:_FIRST_CELLS].to_pylist() if cell]
    # Arrow goes on past a cell that it cannot cast, so words are looked for first.
    if any(_WORD.match(cell) and cell.lower() not in MISSING for cell in first):
        return None
    for clears_missing in (False, True):
        with suppress(pa.ArrowInvalid):
            tidy = pc.if_else(pc.is_in(cells, _MISSING_CELLS), None, cells) if clears_missing else cells
            values = tidy.cast(pa.float64())
            present = values.drop_null().to_numpy()
            if len(present) and np.abs(present).max() < _EXACT:
                if (present != np.trunc(present)).any():
                    return "number", values, None
                has_leading_zero = pc.and_(pc.greater_equal(cells, "00"), pc.less(cells, "0:")).true_count
                return None if has_leading_zero else ("whole", values.cast(pa.int64()), None)
    return None


def _is_int64(text: str) -> bool:
    return text.lstrip("+-").isdigit() and abs(int(text)) < 2**63


def _kind(read: dict[str, dict[str, str]], share: float) -> Kind:
    digits = [text for found in read.values() if (text := found.get(".", "")).lstrip("+-").isdigit()]
    are_codes = any(re.match(numbers.LEADING_ZERO_PATTERN, text) or not _is_int64(text) for text in digits)
    return "text" if are_codes or share < numbers.NUMERIC_SHARE else "number" if share == 1 else "strays"
