"""A table with a row for each bin, from a tool or typed by hand."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from unicodedata import normalize

import duckdb

from psi_core.config.source import FileOptions
from psi_core.errors import InputError
from psi_core.files import column_key, open_files
from psi_core.scorecards.optbinning import is_scorecard_table
from psi_core.scorecards.rows import Row
from psi_core.stats.numbers import category_name, parse_number

Dialect = Literal["plain", "toad", "scorecardpy", "optbinning"]

# Where a table has several of these, the earliest counts.
_HEADERS = {
    "factor": "factor variable feature characteristic var column name "
    "因子 变量 变量名 变量名称 特征 特征名 特征名称 字段 字段名",
    "bin": "bin bins label bucket interval range attribute value 分箱 分箱区间 区间 分组 取值 取值范围",
    "count": "count counts baseline_count rows n total 样本数 样本量 样本数量 数量 人数 频数 总数",
    "points": "points point score scores 分数 分值 得分 评分",
}
_TOTALS = ("total", "totals", "合计", "总计", "小计")
# A constant moves no score.
_CONSTANTS = ("basepoints", "base points", "intercept", "基础分")


def read_table(path: Path, options: FileOptions) -> tuple[Dialect, dict[str, list[Row]]]:
    """Who wrote the table, and each factor's rows with their text not yet interpreted."""
    with duckdb.connect() as connection, TemporaryDirectory() as scratch:
        wanted = [*" ".join(_HEADERS.values()).split(), "is_special_values"]
        wanted += [name.replace("_", " ") for name in wanted]
        view = connection.sql(open_files(connection, str(path), Path(scratch), options, columns=wanted, seen={})([]))
        keys = [column_key(title).replace(" ", "_") for title in view.columns]
        records = [dict(zip(keys, cells, strict=True)) for cells in view.fetchall()]
    found = {role: next((n for n in names.split() if n in keys), "") for role, names in _HEADERS.items()}
    if not (found["factor"] and found["bin"]):
        raise InputError(
            f"{path} is no export of toad, scorecardpy or optbinning, and lacks a `factor` or `bin` column."
        )
    factors: dict[str, list[Row]] = {}
    spellings: dict[str, str] = {}
    name = ""
    for number, record in enumerate(records, 1):
        factor, text, count, points = (record.get(key) for key in found.values())
        # Merged cells name a factor on its first row only.
        name = _text(factor, f"{path}, row {number}").strip() or name
        if not name:
            raise InputError(f"{path}, row {number} names no factor.")
        spelled = spellings.setdefault(column_key(normalize("NFKC", name)), name)
        if spelled != name:
            raise InputError(f"{path}, row {number}: {name!r} is also spelled {spelled!r}. Use one spelling.")
        place = f"{path}, factor {name!r}, row {number}"
        row = Row(_text(text, place), count=_figure(count, place), points=_figure(points, place), number=number)
        rows = factors.setdefault(name, [])
        if not (row.text.strip().lower() in _TOTALS and row.count == sum(r.count or 0 for r in rows)):
            rows.append(row)
    texts = [[row.text for row in rows] for rows in factors.values()]
    dialect: Dialect = "plain"
    if "is_special_values" in keys or "%,%" in str(texts) or ("basepoints" in factors and "[-inf," in str(texts)):
        dialect = "scorecardpy"
    elif any(map(is_scorecard_table, texts)):
        dialect = "optbinning"
    elif sorted(key for key in keys if ":" not in key) == ["name", "score", "value"] and "[-inf ~ " in str(texts):
        dialect = "toad"
    return dialect, {n: rows for n, rows in factors.items() if len(rows) > 1 or n.lower() not in _CONSTANTS}


def _text(cell: object, place: str) -> str:
    # Typing may have read the group 1,2 as 1.2 or the range 1-3 as a day, which cannot be undone.
    if not isinstance(cell, str | int | None):
        raise InputError(f"{place}: a name or bin reads as {cell}, a number or date. Put it in double quotes.")
    return "" if cell is None else category_name(cell)


def _figure(cell: object, place: str) -> float | None:
    if cell is None or not str(cell).strip():
        return None
    if (number := parse_number(str(cell))) is None:
        raise InputError(f"{place}: {cell!r} is not a number. Correct it.")
    return number
