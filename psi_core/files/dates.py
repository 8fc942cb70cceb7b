"""SQL that reads a column of text as the dates that it spells."""

from typing import Any

import duckdb

from psi_core.errors import InputError
from psi_core.files.cells import MISSING, NARROW, WIDE
from psi_core.files.sql import literal
from psi_core.wording import phrase

# What each file's cells show, by the file's name: the columns of the query in `survey_dates`.
Survey = dict[str, dict[str, Any]]
_ISO = r"'\d{4}-\d\d?-\d\d?( \d\d?:\d\d?:\d\d?(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)?)?'"
# Unix time, in seconds or milliseconds from 2001 to 2033, or a time with an offset.
_ZONED = r"'1\d{9}(\d{3})?|.*:\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?) *'"
_DAYS = ("%Y-%m-%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d%b%Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y")
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M:%S", " %I:%M:%S %p")] + ["%b-%Y", "%b %Y", "%B %Y"]


def plain_forms(date_format: str | None) -> list[str]:
    """The spellings of a day that sort as days do, and that the user's format allows."""
    return [form for form in ("%Y-%m-%d", "%Y%m%d") if date_format in (None, form)]


def _moment(cell: str, kind: str, day_first: bool, date_format: str | None) -> str:
    """SQL for the cell as a TIMESTAMP or TIMESTAMPTZ; NULL if it is no date."""
    iso = f"if({cell} SIMILAR TO {_ISO}, TRY_CAST({cell} AS {kind}), NULL)"
    if date_format:
        # Date cells of a worksheet arrive as ISO text, whatever the format of its text cells.
        return f"coalesce(try_strptime(trim({cell}), {literal(date_format)})::{kind}, {iso})"
    text = f"trim(translate({cell}, {literal(WIDE)}, {literal(NARROW)}))"
    for pattern, replacement in (
        (r"^(\d{4})(\d\d)(\d\d)(?:\.0+)?$", r"\1-\2-\3"),
        (r"^(\d{4})(\d\d)(\d\d)[T ]?(\d\d):?(\d\d):?(\d\d)", r"\1-\2-\3 \4:\5:\6"),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        (r"^(\d{4})(?:[-/](\d\d?)| *年 *(\d\d?) *月)$", r"\1-\2\3-1"),
        (r"^(\d{4}) *[-/.年] *(\d\d?) *[-/.月] *(\d\d?) *[日号]?[T, ]*", r"\1-\2-\3 "),
        (r"上午 *(.*)", r"\1 AM"),
        (r"下午 *(.*)", r"\1 PM"),
        (r"( \d\d?:\d\d)($|[^:\d])", r"\1:00\2"),
        (r" *(UTC|GMT)$", "Z"),
        (r" +(Z|[+-][\d:]+)?$", r"\1"),
    ):
        text = f"regexp_replace({text}, '{pattern}', '{replacement}')"
    # The lambda names the text once. Excel's day numbers are taken for 2000 to 2099: others count from other days.
    return f"""coalesce({iso}, list_transform([{text}], lambda t: CASE
        WHEN t SIMILAR TO {_ISO} THEN TRY_CAST(t AS {kind})
        WHEN t SIMILAR TO '1[0-9]{{9}}([0-9]{{3}})?' THEN make_timestamptz(rpad(t, 16, '0')::BIGINT)::{kind}
        WHEN TRY_CAST(t AS DOUBLE) BETWEEN 36526 AND 73050
            THEN (TIMESTAMP '1899-12-30' + to_seconds(round(t::DOUBLE * 86400)))::{kind}
        WHEN regexp_matches(t, '[0-9]{{4}}') THEN try_strptime(t, {_FORMATS})::{kind} END)[1])"""


def survey_dates(connection: duckdb.DuckDBPyConnection, cells: str, date_format: str | None) -> Survey:
    """`cells` has a `cell` and its `source`. Each is read with the day first, as `dm`, and with the month first."""
    dm, md = (_moment("cell", "TIMESTAMP", day_first, date_format) for day_first in (True, False))
    filled = f"lower(trim(coalesce(cell, ''))) NOT IN ({', '.join(map(literal, MISSING))})"
    # Days recur, so each is read once. Times, which have more digits, do not, and grouping them would fill the memory.
    is_time = r"cell SIMILAR TO '(\D*\d){9}.*'"
    found = connection.sql(f"""
        SELECT source, sum(n * (dm IS NULL AND filled)::INT)::BIGINT AS unread_dm,
            sum(n * (md IS NULL AND filled)::INT)::BIGINT AS unread_md, sum(n * (NOT filled)::INT)::BIGINT AS empty,
            min(cell) FILTER (dm IS NULL AND filled) AS cell_dm, min(cell) FILTER (md IS NULL AND filled) AS cell_md,
            min(cell) FILTER (dm <> md) AS cell_unsure, bool_or(coalesce(dm, md) <> coalesce(dm, md)::DATE) AS timed,
            bool_or(cell SIMILAR TO {_ZONED}) AS zoned,
            list_distinct(flatten(list(DISTINCT [dm::DATE, md::DATE])))::TEXT[] AS days
        FROM (SELECT *, {dm} AS dm, {md} AS md, {filled} AS filled
            FROM (SELECT source, cell, count(*) AS n FROM {cells} WHERE ({is_time}) IS NOT TRUE GROUP BY ALL
                UNION ALL SELECT source, cell, 1 FROM {cells} WHERE {is_time}))
        GROUP BY source ORDER BY source""")
    return {row.pop("source"): row for row in found.to_arrow_table().to_pylist()}


def has_unread(survey: dict[str, Any]) -> bool:
    """Whether a file has cells that are no dates, whichever of day and month comes first."""
    return bool(survey.get("unread_dm") and survey.get("unread_md"))


def date_sql(cell: str, files: Survey, title: str, date_format: str | None, timezone: str) -> str:
    """How to convert a column of dates, or an error. All its files together settle whether the day comes first."""
    unread = {order: sum(file[f"unread_{order}"] for file in files.values()) for order in ("dm", "md")}
    order = min(unread, key=unread.__getitem__)
    for path, file in files.items():
        if value := file[f"cell_{order}" if any(unread.values()) else "cell_unsure"]:
            key = "error.bad_date" if unread[order] else "error.unclear_date"
            raise InputError(phrase(key, path=path, column=title, cell=value, count=unread[order]))
    moment, instant = (_moment(cell, kind, order == "dm", date_format) for kind in ("TIMESTAMP", "TIMESTAMPTZ"))
    if "%z" in (date_format or ""):
        return instant
    if any(file["zoned"] for file in files.values()):
        return f"if({cell} SIMILAR TO {_ZONED}, {instant}, timezone({literal(timezone)}, {moment}))"
    return moment if any(file["timed"] for file in files.values()) else f"{moment}::DATE"
