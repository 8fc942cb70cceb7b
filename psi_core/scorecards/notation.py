"""What the text of a bin says that it holds."""

import math
import re
import unicodedata
from dataclasses import replace

from psi_core.errors import InputError
from psi_core.scorecards.rows import Row

_NUMBER = r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d+)?|\.\d+|inf(?:inity)?|∞)"
_INTERVAL = re.compile(rf"([\[(]) *({_NUMBER}) *[,~;] *({_NUMBER}) *([\])])", re.IGNORECASE)
_BETWEEN = re.compile(rf"({_NUMBER}) *(?:[-–—~至到]|to) *({_NUMBER})", re.IGNORECASE)
_COMPARED = re.compile(rf"([<>]=?|[≤≥=]) *({_NUMBER})", re.IGNORECASE)
# Commas part members, except in quotes, in brackets, and as the thousands separators of a range.
_MEMBER = re.compile(
    rf"""\s*("[^"]*"(?=\s*(?:[,，、]|$))|(?:[<>≤≥=]+\ *|{_NUMBER}\ *(?:[-–—~至到]|to)\ *−?){_NUMBER}(?=,\ |$)
    |(?:[\[(（][^\])）]*[\])）]|[^,，、])+)""",
    re.VERBOSE,
)
# As a category, a range in a notation that we do not read would silently match no row.
_LIKE_A_RANGE = re.compile(r".*[\[(] *[-+]?(\d|inf|∞).*[,~;].*[\])]|.*[<>≤≥]=? *[-+]?[\d.,% ]+")
_MISSING = ("", "(missing)", "missing", "nan", "null", "na", "n/a", "(缺失)", "缺失", "缺失值", "空值")
# A bare "other" is a category: real data has it.
_REST = ("(other)", "(invalid)", "else", "(其他)", "(无效值)")


def _narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").strip()


def _number(text: str) -> float:
    return float(text.replace(",", "").replace("∞", "inf"))


def interval(text: str) -> Row | None:
    """A range in brackets, as the tools and pandas write it."""
    if match := _INTERVAL.fullmatch(_narrow(text)):
        return Row(text, _number(match[2]), _number(match[3]), match[1] == "[", match[4] == "]")
    return None


def scorecardpy_bin(text: str, numeric: bool) -> Row:
    members = [
        Row(missing=True) if name.strip() in ("missing", "") else (numeric and interval(name)) or Row(names=(name,))
        for name in text.split("%,%")
    ]
    return _joined(text, members)


def plain_bin(text: str) -> Row:
    return _joined(text, [_member(name.strip()) for name in _MEMBER.findall(text) or [""]])


def _member(text: str) -> Row:
    word = _narrow(text).lower()
    if len(text) > 2 and text[0] == text[-1] == '"':
        return Row(names=(text[1:-1],))
    if word in (*_MISSING, *_REST):
        return Row(missing=word in _MISSING, rest=word in _REST)
    if word == "(present)":
        return Row(low=-math.inf)
    if match := _BETWEEN.fullmatch(word):
        return Row(low=_number(match[1]), high=_number(match[2]))
    if match := _COMPARED.fullmatch(word):
        sign, value, closed = match[1], _number(match[2]), match[1] not in "<>"
        if sign == "=":
            return Row(names=(repr(value).removesuffix(".0"),))
        return Row(low=value, has_low=closed) if sign[0] in ">≥" else Row("", -math.inf, value, None, closed)
    if row := interval(text):
        return row
    if _LIKE_A_RANGE.fullmatch(word):
        raise InputError(f"cannot read the range {text!r}. Write it as [0.5, 2), or a category in quotes.")
    return Row(names=(word if re.fullmatch(r"−[\d.]+", text) else text,))


def _joined(text: str, members: list[Row]) -> Row:
    ranges = [member for member in members if member.low is not None]
    if len(ranges) > 1:
        raise InputError(f"{text!r} holds several ranges. Give each a row, or put categories in quotes.")
    return replace(
        ranges[0] if ranges else Row(),
        text=text,
        names=tuple(name for member in members for name in member.names),
        missing=any(member.missing for member in members),
        rest=any(member.rest for member in members),
    )
