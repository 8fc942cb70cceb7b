"""Notices rows that fall in no period, because their date is missing or is spelled another way."""

from collections.abc import Sequence
from datetime import date

from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.errors import WarehouseError
from psi_core.hashing import short_hash
from psi_core.history.alerting import read_mark, write_mark
from psi_core.history.database import History
from psi_core.limits import MIN_NAMED_ROWS
from psi_core.runs.identity import source_key
from psi_core.warehouse.engines.base import UNDATED
from psi_core.warehouse.source import Source
from psi_core.wording import phrase

# Within what epoch seconds and every engine's date types can hold.
_FIRST_DAY, _LAST_DAY = date(1971, 1, 1), date(2099, 1, 1)
_TOLERATED_SHARE = 0.02
_DAYS_ASKED_FOR = 31


def require_dated_rows(monitor: Monitor, history: History, source: Source, due: Sequence[date], rows: int) -> None:
    """Raises if such rows have grown since the last period by more than a trace of the `rows` that came with them."""
    latest, end = due[-1], monitor.calendar.days(due[-1])[1]
    days = [end - DAY * back for back in range(1, min((end - due[0]).days, _DAYS_ASKED_FOR) + 1)]
    undated, unpadded = source.retrying(lambda: (count_undated(source, latest.year), count_unpadded(source, days)))
    name = f"undated {short_hash(monitor.name, source_key(monitor), monitor.config.source.where, latest.year)}"
    mark = read_mark(history, name) or {"period": str(latest), "before": undated, "rows": undated}
    # A second run for the same period compares with the same count as the first did.
    before = mark["before"] if mark["period"] == str(latest) else mark["rows"]
    write_mark(history, name, {"period": str(latest), "before": before, "rows": undated})
    new = max(undated - before, 0) + unpadded
    if new >= max(MIN_NAMED_ROWS, _TOLERATED_SHARE * rows):
        raise WarehouseError(phrase("guard.undated", count=new, column=monitor.config.date_column))


def count_undated(source: Source, year: int) -> int:
    """Only NULL and ranges that hold no valid date are asked for, so that partitions and indexes prune."""
    dates = source.dates
    column = dates.sql
    tests = [f"{column} IS NULL", f"{column} < {dates.literal(_FIRST_DAY)}", f"{column} >= {dates.literal(_LAST_DAY)}"]
    if dates.type.kind == "text" and dates.quoted and not (dates.epoch_unit or dates.offset):
        # Another spelling of this year's dates sorts between one December and the next January.
        for ended in (year - 1, year):
            december = date(ended, 12, 31).strftime(dates.spelling)
            past_its_end = source.engine.text(december[:-1] + "9")
            tests.append(f"({column} >= {past_its_end} AND {column} < {dates.literal(date(ended + 1, 1, 1))})")
    return _count(source, tests)


def count_unpadded(source: Source, days: Sequence[date]) -> int:
    """Rows of these days that are spelled like 2026-1-5. Those sort among valid dates, so each is asked for by name."""
    column, sign, engine = source.dates.sql, source.dates.separator, source.engine
    spellings = {
        sign.join([str(day.year), month, day_of_month])
        for day in (days if sign else ())
        for month in (str(day.month), f"{day:%m}")
        for day_of_month in (str(day.day), f"{day:%d}")
        # A lone month from 2 on sorts after December, where `count_undated` finds it.
        if len(month + day_of_month) < 4 and month < "2"
    }
    tests = [
        f"({column} >= {engine.text(text)} AND {column} < {engine.text(text + 'Z')}"
        f" AND ({column} = {engine.text(text)} OR {column} LIKE {engine.text(text + ' %')}))"
        for text in sorted(spellings)
    ]
    return _count(source, tests) if tests else 0


def _count(source: Source, tests: Sequence[str]) -> int:
    ((count,),) = source.query(f"SELECT COUNT(*) {source.rest(UNDATED, '(' + ' OR '.join(tests) + ')')}")
    return int(count)
