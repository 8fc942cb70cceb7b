"""SQL that reads a column of text as the numbers or booleans that it spells."""

import re
from collections.abc import Collection, Iterable

import duckdb

from psi_core.errors import InputError
from psi_core.stats import numbers

MISSING = (
    *numbers.MISSING_WORDS,
    "null",
    "(null)",
    "na",
    "n/a",
    "#n/a",
    "n.a.",
    "<na>",
    "\\n",
    "none",
    "nil",
)
MISSING += ("nat", "-", "--", "–", "—", ".")
_INFINITE = (*numbers.INFINITY_WORDS, *numbers.MINUS_INFINITY_WORDS)
_CURRENCY = r"(?:US|HK|NT|R)?\p{Sc}|CNY|RMB|USD|EUR|GBP|元"
# Digits in groups of three (or two, in India) around each decimal mark.
_SPELLINGS = {
    mark: rf"[+-]?(([1-9]\d{{0,2}}(([{group}]\d\d)*[{group}]\d{{3}})([{group}]\d{{3}})*|\d+)([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][+-]?\d+)?"
    for mark, group in ((".", ", '"), (",", ". '"))
}
# Doubles hold every whole number below this.
EXACT = 1e15


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def among(text: str, words: Iterable[str]) -> str:
    return f"lower(trim({text})) IN ({', '.join(map(literal, words))})"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def rewritten(text: str, *rules: tuple[str, str]) -> str:
    """SQL for the text with half-width characters, after each replacement in turn."""
    wide, narrow = (
        "０１２３４５６７８９．，％＋－（）／：−’\u00a0\u202f\u2009\u3000\t",
        "0123456789.,%+-()/:-'     ",
    )
    translated = f"translate({text}, {literal(wide)}, {literal(narrow)})"
    text = f"trim(if(strlen({text}) = length({text}), replace({text}, chr(9), ' '), {translated}))"
    for pattern, replacement in rules:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"
    return text


def let(name: str, value: str, body: str) -> str:
    """SQL that computes a value once, however often the body names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks shown by those cells that can be read in one way only."""
    bare = {cell.strip(" %$€£¥￥()") for cell in cells}
    readings = ([mark for mark, form in _SPELLINGS.items() if re.fullmatch(form, cell)] for cell in bare)
    return {marks[0] for marks in readings if len(marks) == 1}


def plain_number(cell: str, *, points: bool) -> str:
    """Fast SQL for a column that is expected to be plain numbers: NaN marks a cell that needs a closer look."""
    number = f"TRY_CAST({cell} AS DOUBLE)"
    odd = f"{cell} < '+' OR ({cell} >= '00' AND {cell} < '0:') OR contains({cell}, '_')"
    odd += "" if points else f" OR contains({cell}, '.')"
    other = f"if({cell} IS NULL OR {among(cell, MISSING)}, NULL, 'NaN'::DOUBLE)"
    return f"coalesce(CASE WHEN NOT ({odd}) THEN nullif({number}, 'NaN'::DOUBLE) END, {other})"


def _bare(cell: str) -> str:
    """Without currency, with a leading sign, and with % as an exponent, which rounds correctly."""
    return rewritten(
        cell,
        (rf"^([-+(]?) *(?:{_CURRENCY}) *|^'| *(?:{_CURRENCY})(\)?)$", r"\1\2"),
        (r"^\( *(.*?) *\)$|^(.*\d)-$", r"-\1\2"),
        (r" *%$", "e-2"),
    )


def _standard(bare: str, mark: str) -> str:
    """The number as `NUMBER_PATTERN` has it, else NULL. `mark` decides only what can be read both ways."""
    point = f"""WHEN {matches(bare, _SPELLINGS["."])} THEN translate({bare}, ', ''', '')"""
    comma = f"""WHEN {matches(bare, _SPELLINGS[","])} THEN translate({bare}, ',. ''', '.')"""
    branches = f"{point} {comma}" if mark == "." else f"{comma} {point}"
    number = f"nullif(regexp_extract(CASE {branches} END, {literal(numbers.NUMBER_PATTERN)}), '')"
    return f"if({among(bare, _INFINITE)}, {bare}, {number})"


def read_values(
    connection: duckdb.DuckDBPyConnection,
    table: str,
    cell: str,
    place: str,
    *,
    decimal: str | None,
    marks: Collection[str],
    points: bool,
) -> tuple[str, str] | None:
    """The type of a column of numbers or booleans and the SQL that converts it; None for any other column.

    `marks` are the decimal marks seen elsewhere in the files, and `points` says that 1.234 needs no proof.
    """
    [(present, booleans, count, codes, whole, point, comma, unsure)] = connection.sql(f"""
        WITH counted AS (SELECT {cell} AS cell, count(*) AS n FROM {table} GROUP BY ALL),
        bared AS (SELECT *, {_bare("cell")} AS bare FROM counted WHERE NOT {among("cell", MISSING)}),
        parsed AS (
            SELECT *, {_standard("bare", ".")} AS number,
                {matches("bare", _SPELLINGS["."])} AS point, {matches("bare", _SPELLINGS[","])} AS comma
            FROM bared)
        SELECT sum(n), bool_and({among("cell", ("true", "false"))}), sum(n) FILTER (number IS NOT NULL),
            bool_or({matches("bare", numbers.LEADING_ZERO_PATTERN)}
                OR {matches("bare", "[+-]?[0-9]+")} AND TRY_CAST(bare AS BIGINT) IS NULL),
            bool_and({matches("number", "[+-]?[0-9]+")} AND TRY_CAST(number AS BIGINT) IS NOT NULL),
            bool_or(point AND NOT comma), bool_or(comma AND NOT point),
            min(cell) FILTER (point AND comma AND regexp_matches(bare, '[.,]') AND NOT (
                {points} AND contains(bare, '.') AND NOT {"," in marks}))
        FROM parsed""").fetchall()
    if booleans:
        return "BOOLEAN", f"if({among(cell, MISSING)}, NULL, {among(cell, ['true'])})"
    if not count or codes or count / present < numbers.NUMERIC_SHARE:
        return None
    shown = {mark for mark, seen in ((".", point), (",", comma)) if seen} or set(marks)
    if unsure and not decimal and len(shown) != 1:
        raise InputError(
            f"{place}: {unsure!r} may have a decimal mark or a thousands separator. Set `decimal` to '.' or ','."
        )
    mark = decimal or ("," if shown == {","} else ".")
    number = let("bare", _bare(cell), _standard("bare", mark))
    if count < present:
        name = "if(x = trunc(x), printf('%.0f', x + 0), x::VARCHAR)"
        name = f"if({matches('t', '[+-]?[0-9]{1,18}')}, t::BIGINT::VARCHAR, {let('x', 't::DOUBLE', name)})"
        return "VARCHAR", f"if({among(cell, MISSING)}, NULL, coalesce({let('t', number, name)}, {cell}))"
    kind = "BIGINT" if whole else "DOUBLE"
    return kind, f"{number}::{kind}"
