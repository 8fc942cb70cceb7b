"""Pieces of DuckDB SQL that the file readers are written in."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

_WIDE = "０１２３４５６７８９．，％＋－（）／：−’\u00a0\u202f\u2009\u3000\t"
_NARROW = "0123456789.,%+-()/:-'     "


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_name(path: Path) -> str:
    """A path that DuckDB does not take for a glob."""
    return literal(glob.escape(str(path)))


def among(text: str, words: Iterable[str]) -> str:
    # DuckDB plans a long IN list as a join, which takes minutes over thousands of columns.
    return matches(text, f"(?i) *({'|'.join(map(re.escape, words))}) *")


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"


def rewritten(text: str, *rules: tuple[str, str]) -> str:
    """The text trimmed and in half-width characters, after each replacement in turn."""
    narrowed = f"translate({text}, {literal(_WIDE)}, {literal(_NARROW)})"
    text = f"trim(if(strlen({text}) = length({text}), replace({text}, chr(9), ' '), {narrowed}))"
    for pattern, replacement in rules:
        text = f"regexp_replace({text}, {literal(pattern)}, {literal(replacement)})"
    return text


def let(name: str, value: str, body: str) -> str:
    """Computes a value once, however often the body names it."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"
