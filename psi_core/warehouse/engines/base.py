"""What an engine adapter provides. The defaults are standard SQL; an adapter overrides what differs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from importlib import import_module
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from sqlglot import exp

from psi_core.config.periods import Days
from psi_core.config.source import SourceConfig
from psi_core.errors import InputError
from psi_core.redaction import describe
from psi_core.stats import numbers
from psi_core.stats.columns import Column, as_column
from psi_core.stats.grid import Cells
from psi_core.stats.precision import Storage
from psi_core.urls import missing_driver
from psi_core.wording import phrase

TypeKind = Literal[
    "integer",
    "decimal",
    "float32",
    "float64",
    "boolean",
    "text",
    "date",
    "timestamp",  # wall time, without a zone
    "instant",  # a timestamp with a zone
    "json",  # parsed already, and otherwise read as text
    "other",  # read as text
]


class ColumnType(NamedTuple):
    kind: TypeKind
    scale: int = 0
    """Digits after the point that a decimal can hold."""

    @property
    def is_float(self) -> bool:
        return self.kind in ("float32", "float64")

    @property
    def storage(self) -> Storage:
        return Storage(self.kind == "float32", self.scale)


class JsonColumn(NamedTuple):
    sql: str
    type: ColumnType
    text: str
    """SQL for it as the text of JSON."""
    keys: Sequence[str]
    """Those that will be looked up."""


# As spans: no filter on the date, but only rows whose date is missing or absurd are needed.
UNDATED: Sequence[Days] = ()
# For a decimal type that declares no scale.
UNKNOWN_SCALE = 20
Failure = Literal["unavailable", "timeout", "refused"]
# Stepping by the golden ratio of a prime spreads the sample evenly, whatever order the rows are in.
_SAMPLE_PRIME, _SAMPLE_STEP = 10_000_019, 6_180_352


class Engine(ABC):
    dialect = ""
    """SQLGlot's name for it."""
    max_aggregates = 1_000
    """How many counts one query may ask for."""
    max_json_aggregates = 0
    """More than that for a JSON source, since each query parses every document."""
    max_statement = 120_000
    """Every engine takes this many characters under its default settings."""
    sample_columns = 20
    """How many columns of the baseline sample one query fetches."""
    exact_is_costly = False
    works_row_by_row = False
    """It skips the branches of a CASE that a row does not take, so a CASE may have thousands."""
    has_infinity = True
    has_empty_text = True
    any_order = ""
    """What ROW_NUMBER needs in its window when the order does not matter."""
    fence = ""
    """Ends a subquery so that its costly expressions are not evaluated again at each use."""

    def __init__(self, config: SourceConfig, zone: ZoneInfo) -> None:
        self.config = config
        self.zone = zone

    @property
    def address(self) -> str:
        assert self.config.url
        return self.config.url.get_secret_value()

    # Running queries. An adapter connects on first use, and again after `close`.

    @abstractmethod
    def rows(self, sql: str) -> Sequence[Sequence[Any]]:
        """Run a query read-only, within the configured time limit."""

    @abstractmethod
    def columns(self, relation: str) -> dict[str, ColumnType]:
        """The columns of what can follow FROM, without reading its rows."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def classify(self, error: Exception) -> Failure:
        """Whether a driver's error is worth another attempt."""

    def explain(self, error: Exception) -> str:
        """A driver's error in one line, without secrets."""
        return describe(error)

    def new_snapshot(self) -> None:  # noqa: B027 - engines without transactions have nothing to do
        """Let the queries that follow share one fresh view of the data."""

    def fetch_columns(self, sql: str, width: int) -> list[Column]:
        return [as_column(values) for values in list(zip(*self.rows(sql), strict=True)) or [()] * width]

    @property
    def packs_counts(self) -> bool:
        """Whether a factor's counts are asked for as one sum of long decimals."""
        return False

    def fetch_counts(self, sql: str, widths: Sequence[int]) -> Cells:
        """The rows of a query that gives only whole numbers. `widths` has how many counts each column holds."""
        rows = [[int(value or 0) for value in row] for row in self.rows(sql)]
        return np.array(rows, np.int64).reshape(-1, len(widths))

    # Names and literals.

    def relation(self) -> str:
        if self.config.query:
            return f"(\n{self.config.query.strip().rstrip(';')}\n) psi_query"
        table = self.config.table or ""
        return table if self.table_is_quoted else ".".join(map(self.table_part, table.split(".")))

    def relation_for(self, spans: Sequence[Days] | None) -> str:
        """One that has at least the rows of these spans."""
        return self.relation()

    @property
    def table_is_quoted(self) -> bool:
        return (self.config.table or "").endswith(('"', "`", "]"))

    def table_part(self, name: str) -> str:
        return self.quote(name)

    def quote(self, name: str) -> str:
        return _identifier(name, self.dialect)

    def column(self, name: str) -> str:
        return self.quote(name)

    def as_numbers(self, name: str) -> str | None:
        """Where a text column spells numbers as people type them, SQL for it with those in plain spelling."""
        return None

    def text(self, value: str) -> str:
        return exp.Literal.string(value).sql(self.dialect)

    def double(self, value: float) -> str:
        """Read as a double, never as a decimal."""
        text = repr(value)
        return text if "e" in text else f"{text}e0"

    def decimal(self, value: Decimal, column: ColumnType) -> str:
        """An exact number, to compare with a column of integers or decimals."""
        return format(value, "f")

    def date(self, day: date) -> str:
        return f"DATE '{day}'"

    def timestamp(self, wall_time: datetime) -> str:
        return f"TIMESTAMP '{wall_time:%Y-%m-%d %H:%M:%S}'"

    def instant(self, utc: datetime) -> str:
        return f"TIMESTAMP WITH TIME ZONE '{utc:%Y-%m-%d %H:%M:%S}+00:00'"

    # Expressions.

    def count_if(self, condition: str) -> str:
        return f"SUM(CASE WHEN {condition} THEN 1 ELSE 0 END)"

    def is_true(self, value: str) -> str:
        return value

    def is_nan(self, value: str, column: ColumnType) -> str | None:
        """None where the type cannot hold NaN."""
        # Engines disagree on whether NaN equals itself, but in none is it below a number.
        spelled = f"LOWER({self.to_text(value)}) LIKE '%nan'"
        return f"(NOT ({value} < {self.double(1e308)}) AND {spelled})" if column.is_float else None

    def to_double(self, value: str) -> str:
        return f"CAST({value} AS DOUBLE)"

    def text_to_double(self, text: str) -> str:
        return self.to_double(text)

    def to_text(self, value: str) -> str:
        return f"CAST({value} AS VARCHAR)"

    def exact(self, text: str) -> str:
        """Text that compares, groups and sorts by its characters, whatever the column's collation."""
        return text

    def fetched(self, text: str) -> str:
        """A text column as it is read into the baseline sample."""
        return self.exact(text)

    def matches(self, text: str, pattern: str) -> str:
        """True where the regular expression, which has no backslashes, matches."""
        return f"REGEXP_LIKE({text}, {self.text(pattern)})"

    def is_number(self, text: str) -> str:
        return self.matches(text, numbers.NUMBER_PATTERN)

    def trimmed(self, text: str) -> str:
        return f"TRIM({text})"

    def first_characters(self, text: str, length: int) -> str:
        return f"SUBSTR({text}, 1, {length})"

    def is_blank(self, text: str) -> str:
        """True where `numbers.parse_number` gives NaN, or the text is NULL."""
        return f"({text} IS NULL OR {self._is_word(text, numbers.MISSING_WORDS)})"

    def parse_number(self, text: str) -> str:
        """`numbers.parse_number`, with NULL for what is blank or no number."""
        # Not every engine has infinity, and the largest double is past every cut too.
        largest = self.double(1.7976931348623157e308)
        booleans = "".join(
            f" WHEN {self._is_word(text, [word])} THEN {self.double(n)}" for word, n in numbers.BOOLEAN_WORDS.items()
        )
        return (
            f"CASE WHEN {self.is_number(text)} THEN {self.text_to_double(self.trimmed(text))}"
            f" WHEN {self._is_word(text, numbers.INFINITY_WORDS)} THEN {largest}"
            f" WHEN {self._is_word(text, numbers.MINUS_INFINITY_WORDS)} THEN -{largest}{booleans} END"
        )

    def _is_word(self, text: str, words: Sequence[str]) -> str:
        return f"LOWER({self.trimmed(text)}) IN ({', '.join(map(self.text, words))})"

    # JSON. A document is whatever form of it the engine looks keys up in fastest.

    def json_text(self, value: str) -> str:
        """A column of JSON, maps or records as the text of JSON."""
        return self.to_text(value)

    def json_document(self, column: JsonColumn) -> str:
        """Text that is no JSON object must not fail the query."""
        raise InputError(phrase("error.no_json", engine=self.address.partition("://")[0]))

    def json_failed(self, document: str) -> str:
        return f"{document} IS NULL"

    def json_value(self, document: str, key: str, place: int) -> str:
        """As text, and NULL or empty where the key is absent or null. `place` is its index among the keys."""
        raise InputError(phrase("error.no_json", engine=self.address.partition("://")[0]))

    # Fewer rows.

    def limited(self, sql: str, rows: int) -> str:
        return f"{sql} LIMIT {rows}"

    def sampled(self, share: float) -> str | None:
        """A condition that keeps about this share of rows, where that is cheaper than numbering them."""
        return None

    def sample(self, names: Sequence[str], select: str, rest: str, share: float) -> str:
        """`SELECT select rest`, cut to about this share of its rows."""
        if kept := self.sampled(share):
            return f"SELECT {', '.join(names)} FROM (SELECT {select} {rest}) psi_all WHERE {kept}"
        place = exp.condition(f"psi_row % {_SAMPLE_PRIME} * {_SAMPLE_STEP} % {_SAMPLE_PRIME}").sql(self.dialect)
        numbered = f"SELECT {select}, ROW_NUMBER() OVER ({self.any_order}) AS psi_row {rest}"
        return f"SELECT {', '.join(names)} FROM ({numbered}) psi_all WHERE {place} < {round(share * _SAMPLE_PRIME)}"


def driver(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_driver(ModuleNotFoundError(name=error.name or module), extra) from None


def without_final_newline(pattern: str) -> str:
    """For Java, ICU and PCRE, whose `$` also matches before a line break that ends the text."""
    return f"(?s){pattern}(?!.)"


@lru_cache(maxsize=10_000)
def _identifier(name: str, dialect: str) -> str:
    return exp.to_identifier(name, quoted=True).sql(dialect)
