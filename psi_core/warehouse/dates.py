"""Writes period boundaries in the date column's own type, so that indexes and partitions prune."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import Any

from psi_core.config.periods import Calendar, Days
from psi_core.errors import InputError
from psi_core.warehouse.engines.base import ColumnType, Engine
from psi_core.wording import phrase

# Spellings that sort as text in the order of time.
_SPELLINGS = {
    r"\d{4}-\d\d-\d\d([ T].*)?": "%Y-%m-%d",
    r"\d{4}/\d\d/\d\d([ T].*)?": "%Y/%m/%d",
    r"\d{8}": "%Y%m%d",
    r"\d{4}-\d\d": "%Y-%m",
    r"\d{6}": "%Y%m",
}
_EPOCH_UNITS = {10: 1, 13: 1_000}
_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\d([ T])\d\d:[\d:.]+(Z|[+-]\d\d(:?\d\d)?)")


@dataclass(frozen=True)
class DateColumn:
    engine: Engine
    calendar: Calendar
    sql: str
    type: ColumnType
    spelling: str = "%Y-%m-%d"
    """For text and numbers, the strftime format."""
    quoted: bool = True
    offset: tzinfo | None = None
    """For text that carries an offset other than the configured zone's."""
    epoch_unit: int | None = None

    def literal(self, day: date) -> str:
        """The start of that day."""
        midnight = self.calendar.midnight(day)
        if self.type.kind == "date":
            return self.engine.date(day)
        if self.type.kind == "timestamp":
            return self.engine.timestamp(datetime.combine(day, time()))
        if self.type.kind == "instant":
            return self.engine.instant(midnight)
        if self.epoch_unit:
            return str(int(midnight.timestamp()) * self.epoch_unit)
        if "%d" not in self.spelling and day.day != 1:
            raise InputError(phrase("error.dates_are_months", column=self.sql))
        text = (midnight.astimezone(self.offset) if self.offset else day).strftime(self.spelling)
        return self.engine.text(text) if self.quoted else text

    def within(self, spans: Sequence[Days]) -> str:
        """True for rows in any of these spans, which are in order."""
        merged: list[Days] = []
        for start, end in spans:
            if merged and merged[-1][1] == start:
                start = merged.pop()[0]
            merged.append((start, end))
        tests = [f"{self.sql} >= {self.literal(a)} AND {self.sql} < {self.literal(b)}" for a, b in merged]
        if not self.separator:
            return f"({' OR '.join(tests)})"
        # Without its zeros, 2026-1-5 would sort into the last day of September.
        whole, short = (self.engine.text(like) for like in (self.separator.join(["____", "__", "__%"]), "_________ %"))
        return f"(({' OR '.join(tests)}) AND {self.sql} LIKE {whole} AND {self.sql} NOT LIKE {short})"

    @property
    def separator(self) -> str:
        """For text that spells whole days with a sign between their parts, that sign."""
        is_day = self.type.kind == "text" and not self.epoch_unit and self.spelling[:8] in ("%Y-%m-%d", "%Y/%m/%d")
        return self.spelling[2] if is_day else ""

    def position(self, spans: Sequence[Days], first: int = 0) -> str:
        """The index of the span that a row is in, found by halving, with no date function of any dialect."""
        if len(spans) == 1:
            return str(first)
        half = len(spans) // 2
        return (
            f"CASE WHEN {self.sql} < {self.literal(spans[half][0])} THEN {self.position(spans[:half], first)}"
            f" ELSE {self.position(spans[half:], first + half)} END"
        )


def spelled_column(engine: Engine, calendar: Calendar, sql: str, kind: ColumnType, seen: Sequence[Any]) -> DateColumn:
    """A date column of text or numbers, spelled as most of the values seen are."""
    seen = [value.decode() if isinstance(value, bytes) else value for value in seen]
    quoted = isinstance(seen[0], str) if seen else kind.kind in ("text", "other")
    texts = [value if isinstance(value, str) else str(int(value)) for value in seen]
    if not texts:
        return DateColumn(engine, calendar, sql, kind, "%Y%m%d", quoted)
    spelling = Counter(map(spelling_of, texts)).most_common(1)[0][0]
    example = next(text for text in texts if spelling_of(text) == spelling)
    if spelling is None and not quoted and len(example) in _EPOCH_UNITS:
        return DateColumn(engine, calendar, sql, kind, epoch_unit=_EPOCH_UNITS[len(example)])
    if spelling is None and not quoted and len(example) == len("20260131093000"):
        return DateColumn(engine, calendar, sql, kind, "%Y%m%d000000", quoted)
    if spelling is None:
        raise InputError(phrase("error.dates_do_not_sort", column=sql, cell=example[:40]))
    if zoned := _WITH_OFFSET.fullmatch(example):
        moment = datetime.fromisoformat(example)
        if moment.utcoffset() != moment.astimezone(calendar.zone).utcoffset():
            return DateColumn(engine, calendar, sql, kind, f"%Y-%m-%d{zoned[1]}%H:%M", True, moment.tzinfo)
    return DateColumn(engine, calendar, sql, kind, spelling, quoted)


def spelling_of(text: str) -> str | None:
    return next((spelling for pattern, spelling in _SPELLINGS.items() if re.fullmatch(pattern, text)), None)
