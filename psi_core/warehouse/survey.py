"""A first look at a source, for drafting its config."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import batched
from typing import Any

import numpy as np

from psi_core.config.periods import parse_day
from psi_core.errors import InputError, UnfitError
from psi_core.stats.columns import Column, as_numbers, category_rows, is_text
from psi_core.stats.counting import count
from psi_core.stats.fitting import fit_binning, require_fit
from psi_core.stats.numbers import category_name
from psi_core.stats.spec import BinSpec
from psi_core.stats.usable import holds_dates, reason_to_leave_out
from psi_core.warehouse.fitting import sample_values
from psi_core.warehouse.shapes import keys_of
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes
from psi_core.wording import Phrase, Text, phrase

_SURVEY_ROWS = 20_000
_SENTINEL = re.compile(r"-?(9{3,}[0-9]?|8{4,}|7{4,})|-[1-9]|-9[89]")
_EVENT_DATE = re.compile(
    r"^(dt|ds|pt|date|day)$|appl|issue|originat|decision|event|biz|申请|进件|^日期$", re.IGNORECASE
)
_RECORD_DATE = re.compile(r"creat|stat|创建", re.IGNORECASE)
_OTHER_DATE = re.compile(
    r"birth|earliest|first|last|next|expir|updat|clos|due|matur|paid|pulled|出生|到期|更新|结清|还款", re.IGNORECASE
)
_TIME_NAME = re.compile(r"time|date|(^|_)(ts|dt|at|ms)$|时间|日期", re.IGNORECASE)
_BOOKKEEPING = re.compile(r"__index_level_\d+__|unnamed: \d+|index|(p|pt)?_?(year|month|day|hour)", re.IGNORECASE)
_OUTCOME = re.compile(
    r"(is_|if_)?((mob\d+_?)?([fst]|fst)pd_?\d*\+?|mob\d+\w*|dpd\d*\+?|y|label|target|bad|default(ed)?|charged_?off|loan_?status)"
    r"(_flag)?|是否(逾期|违约)|(好坏|逾期|违约)?标[签志]|贷款状态",
    re.IGNORECASE,
)
_SCORE = re.compile(
    r"((model|final|risk|credit|[abc]_?card|[abc])_?)?(score|prob|pd)(_?v\d+)?|(模型|信用)?评分|模型分", re.IGNORECASE
)
_KEY_NAME = re.compile(r"(id|no|key|号)$", re.IGNORECASE)
_FEATURE_NAME = re.compile(
    r"((feature|feat|factor|var|variable|metric)_?(name|code|key|id)?|name|key|(特征|变量|指标)(名|名称|编码)?)",
    re.IGNORECASE,
)
_VALUE_NAME = re.compile(r"(\w+_)?(value|val)|\w*值", re.IGNORECASE)
_SEGMENT_NAME = re.compile(r"channel|product|region|source|branch|segment|渠道|产品|地区|客群|来源", re.IGNORECASE)
_SEGMENT_VALUES = range(2, 13)


@dataclass
class Survey:
    rows: int
    kinds: dict[str, str] = field(default_factory=dict)
    sentinels: dict[str, list[float]] = field(default_factory=dict)
    left_out: dict[str, Text] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)
    """The likeliest date column first."""
    segments: list[str] = field(default_factory=list)
    outcomes: dict[str, list[str]] = field(default_factory=dict)
    """The values of each column that looks like a label."""
    scores: list[str] = field(default_factory=list)


def survey(source: Source) -> Survey:
    found = Survey(volumes(source, None)[0])
    if not found.rows:
        raise InputError("The source has no rows.")
    names, own, filled = source.open(), source.connect(), {}
    for batch in batched(names, source.engine.sample_columns):
        columns = [(source.column(name).plain(), BinSpec()) for name in batch]
        for name, values in zip(batch, sample_values(source, None, columns, _SURVEY_ROWS / found.rows), strict=True):
            if holds_dates(values) or _holds_unix_time(name, values):
                found.left_out[name] = phrase("error.left_out.dates")
                filled[name] = category_rows(values)[1].sum() / len(values)
            else:
                _note(found, name, values)
    found.dates = sorted((name for name in filled if name in own), key=lambda name: _date_rank(name, filled[name]))
    found.segments.sort(key=lambda name: not _SEGMENT_NAME.search(name))
    return found


def find_shape(source: Source) -> dict[str, Any]:
    """The source's `json` or `long` setting, if its rows look like either."""
    names, (rows,) = source.open(), volumes(source, None)
    texts = [name for name in names if source.column(name).type.kind in ("text", "json", "other")]
    keys = {name: _json_keys(source, name) for name in texts}
    if any(keys.values()):
        return {"json": max(keys, key=lambda name: len(keys[name]))}
    name, value = (next(filter(form.fullmatch, names), None) for form in (_FEATURE_NAME, _VALUE_NAME))
    if not (name and value):
        return {}

    def distinct(*columns: str) -> int:
        listed = ", ".join(source.column(column).sql for column in columns)
        return int(source.query(f"SELECT COUNT(*) FROM (SELECT DISTINCT {listed} {source.rest(None)}) psi_rows")[0][0])

    # The key has several rows, and tells them apart together with the name.
    for key in filter(_KEY_NAME.search, names):
        if key != name and 1.5 * distinct(key) <= rows <= 1.05 * distinct(key, name):
            return {"long": {"key": key, "name": name, "value": value}}
    return {}


def _json_keys(source: Source, name: str) -> list[str]:
    column, engine = source.column(name), source.engine
    text = engine.fetched(column.sql if column.is_text else engine.to_text(column.sql))
    rest = source.rest(None, f"{column.sql} IS NOT NULL")
    cells = [str(cell) for (cell,) in source.query(engine.limited(f"SELECT {text} {rest}", 20))]
    if not column.is_text and any(cell.startswith("{") for cell in cells):
        # A record or a map prints much like JSON.
        cells = [cell for (cell,) in source.query(engine.limited(f"SELECT {engine.json_text(column.sql)} {rest}", 20))]
    return keys_of(cells)


def _holds_unix_time(name: str, column: Column) -> bool:
    """Seconds or milliseconds from 2001 to 2033, under a name that speaks of time."""
    if is_text(column) or not _TIME_NAME.search(name):
        return False
    values = as_numbers(column)[0]
    present = values[~np.isnan(values)]
    return bool(len(present)) and any(unit <= present.min() and present.max() < 2 * unit for unit in (1e9, 1e12))


def _date_rank(name: str, filled: float) -> tuple[bool, ...]:
    """The day of the decision is never empty, and its name says so."""
    return filled < 0.99, bool(_OTHER_DATE.search(name)), not _EVENT_DATE.search(name), not _RECORD_DATE.search(name)


def _note(found: Survey, name: str, values: Column) -> None:
    if _BOOKKEEPING.fullmatch(name):
        found.left_out[name] = "a row number or a partition key"
        return
    if _OUTCOME.fullmatch(name) and len(labels := category_rows(values)[0]) <= _SEGMENT_VALUES.stop:
        found.left_out[name], found.outcomes[name] = "an outcome", sorted(labels.to_pylist())
        return
    try:
        if reason := reason_to_leave_out(name, values):
            raise UnfitError(reason)
        binning = fit_binning(values, BinSpec())
        require_fit(binning, count(binning, values))
    except UnfitError as error:
        is_scattered = isinstance(error.reason, Phrase) and error.reason.key == "error.unfit.scattered"
        found.left_out[name] = phrase("error.left_out.id_or_text") if is_scattered else error.reason
        return
    found.kinds[name] = "empty" if binning.kind == "presence" else binning.kind
    if binning.kind == "numeric":
        found.sentinels[name] = _likely_sentinels(values)
        if _SCORE.fullmatch(name):
            found.scores.append(name)
    elif len(category_rows(values)[0]) in _SEGMENT_VALUES:
        found.segments.append(name)


def _likely_sentinels(column: Column) -> list[float]:
    """Values like -999 that repeat and lie outside all the rest; a small negative only if the rest have none."""
    numbers = as_numbers(column)[0]
    values, rows = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    ends = {*range(len(values))[:4], *range(len(values))[-4:]}
    odd = [i for i in sorted(ends) if rows[i] > 2 and _SENTINEL.fullmatch(category_name(values[i]))]
    rest = np.delete(values, odd)
    if not len(rest):
        return []
    return [
        float(v) for v in values[odd] if (v < min(2 * rest[0], 0) and (v < -9 or rest[0] >= 0)) or v > 2 * abs(rest[-1])
    ]


def date_range(source: Source) -> tuple[date, date]:
    """The first and last day of the source's date column."""
    column = source.dates
    ends = source.query(f"SELECT MIN({column.sql}), MAX({column.sql}) {source.table_rows(None)}")[0]
    if unit := column.epoch_unit:
        ends = [datetime.fromtimestamp(int(value) / unit, source.calendar.zone) for value in ends]
    try:
        first, last = (parse_day(re.split(r"[ T]|(?<=^\d{8})", str(value))[0]) for value in ends)
    except InputError:
        raise InputError(f"The days in {column.sql} cannot be read. Name another column with --date-column.") from None
    return first, last
