"""A source's connection, columns and rows. Every query passes through here."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from functools import cached_property
from typing import Any, Self

import tenacity

from psi_core.config.factors import Expression
from psi_core.config.periods import Calendar, Days
from psi_core.config.source import SourceConfig
from psi_core.deadline import DeadlineError
from psi_core.errors import (
    InputError,
    PsiError,
    TimedOutError,
    UnavailableError,
    WarehouseError,
    did_you_mean,
)
from psi_core.files import column_key
from psi_core.logs import get_logger
from psi_core.stats.grid import Cells
from psi_core.warehouse.dates import DateColumn, spelled_column, spelling_of
from psi_core.warehouse.engines import engine_for
from psi_core.warehouse.engines.base import UNDATED, ColumnType, Engine
from psi_core.warehouse.engines.duck import Files
from psi_core.warehouse.expressions import expression_sql, names_in
from psi_core.warehouse.probes import Operand
from psi_core.warehouse.read_only import only_reads
from psi_core.warehouse.shapes import BAD_JSON, JsonShape, LongShape, Shape
from psi_core.wording import phrase

# Which rows a query covers: spans of days in order, or None for all of them.
Spans = Sequence[Days] | None

log = get_logger(__name__)
sql_log = get_logger("sql")


class Source:
    def __init__(
        self,
        config: SourceConfig,
        calendar: Calendar,
        date_column: str | None = None,
        wanted: Collection[str] | None = None,
        rename: Mapping[str, str] | None = None,
        window: Spans = None,
    ) -> None:
        """`wanted` lets a file reader skip the other columns. `rename` goes from the source's names to ours.

        In a JSON or long source, the features are those that the rows of `window` have.
        """
        self._window = window
        self._features: list[str] | None = None
        self.config, self.calendar, self.date_column = config, calendar, date_column
        self.statements: list[str] = []
        self._expressions: dict[str, Operand] = {}
        self._rename = {column_key(theirs): ours for theirs, ours in (rename or {}).items()}
        self._theirs = theirs = {ours: name for name, ours in (rename or {}).items()}
        self.engine: Engine
        if config.file:
            if config.json_column or config.long or any(isinstance(name, Expression) for name in wanted or ()):
                wanted = None
            needed = None if wanted is None else [theirs.get(n, n) for n in [*wanted, date_column] if n]
            self.engine = Files(config, calendar.zone, date_column and theirs.get(date_column, date_column), needed)
        else:
            self.engine = engine_for(config, calendar.zone)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.close()

    def retrying[T](self, work: Callable[[], T]) -> T:
        """Do work whose queries belong together, from its start again if the source was unavailable."""

        def attempt() -> T:
            with self._translated():
                self.engine.new_snapshot()
            return work()

        def announce(state: tenacity.RetryCallState) -> None:
            log.warning(
                "%s Trying again in %.0f s.",
                state.outcome and state.outcome.exception(),
                state.upcoming_sleep,
            )

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnavailableError),
            stop=tenacity.stop_after_attempt(self.config.retries + 1),
            wait=tenacity.wait_exponential(multiplier=2, exp_base=3, max=120),
            before_sleep=announce,
            reraise=True,
        )(attempt)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except PsiError:
            raise
        except Exception as error:
            # This is how DuckDB reports Ctrl-C, which is no failure of the source.
            if "Query interrupted" in str(error):
                raise KeyboardInterrupt from None
            failure = self._failure(error)
            if not self.config.file:
                self.engine.close()
            # The driver's exception may quote a secret.
            raise failure from None

    def _failure(self, error: Exception) -> WarehouseError:
        kind = "timeout" if isinstance(error, DeadlineError) else self.engine.classify(error)
        if kind == "timeout":
            limit = self.config.timeout.total_seconds()
            return TimedOutError(phrase("error.source_timeout", seconds=limit))
        if kind == "unavailable":
            return UnavailableError(phrase("error.source_unavailable", detail=self.engine.explain(error)))
        return WarehouseError(phrase("error.source_refused", detail=self.engine.explain(error)))

    @contextmanager
    def running(self, sql: str) -> Iterator[Engine]:
        self.statements.append(sql)
        sql_log.debug("%s;", sql)
        with self._translated():
            yield self.engine

    def query(self, sql: str) -> Sequence[Sequence[Any]]:
        self._require_reading(sql)
        with self.running(sql) as engine:
            return engine.rows(sql)

    def query_counts(self, sql: str, widths: Sequence[int]) -> Cells:
        self._require_reading(sql)
        with self.running(sql) as engine:
            return engine.fetch_counts(sql, widths)

    def _require_reading(self, sql: str) -> None:
        if not only_reads(sql, self.engine.dialect):
            raise InputError(phrase("error.query_writes"))

    @cached_property
    def _columns(self) -> dict[str, tuple[str, ColumnType]]:
        with self._translated():
            found = self.engine.columns(self.engine.relation())
        kept = {name: (name, kind) for name, kind in found.items() if column_key(name) not in self._rename}
        renamed = {self._rename[column_key(n)]: (n, kind) for n, kind in found.items() if n not in kept}
        return kept | renamed

    @cached_property
    def shape(self) -> Shape | None:
        if self.config.json_column:
            return JsonShape(self.engine, [self._table_column(self.config.json_column)])
        if long := self.config.long:
            return LongShape(self.engine, [self._table_column(name) for name in (long.key, long.name, long.value)])
        return None

    def connect(self) -> list[str]:
        """Give the names of the table's own columns, without those that hold its features."""
        parts = {part.sql for part in self.shape.parts} if self.shape else ()
        return [name for name, (theirs, _) in self._columns.items() if self.engine.column(theirs) not in parts]

    def open(self) -> list[str]:
        """Connect, and give the names of the columns and features."""
        if self._features is None:
            theirs = self.shape.names(self.table_rows(self._window), self.query) if self.shape else []
            self._features = [self._rename.get(column_key(name), name) for name in theirs]
        return self.connect() + [name for name in self._features if column_key(name) not in self._by_key]

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {column_key(name): name for name in self._columns}

    def _table_column(self, name: str) -> Operand:
        found = name if name in self._columns else self._by_key.get(column_key(name))
        if found is None:
            raise InputError(phrase("error.no_column", name=name, hint=did_you_mean(name, self._columns)))
        theirs, kind = self._columns[found]
        return Operand(self.engine, self.engine.column(theirs), kind, self.engine.as_numbers(theirs))

    def column(self, name: str) -> Operand:
        """In a JSON or long source, any name that is no column is a feature, which a row may well lack."""
        if isinstance(name, Expression):
            return self._expression(name)
        if self.shape is None:
            return self._table_column(name)
        if column_key(name) in self._by_key:
            return self.shape.column(self._table_column(name))
        return self.shape.feature(self._theirs.get(name, name))

    def require_seen(self, name: str, spans: Spans) -> None:
        """A feature that none of these rows has is a slip of the pen, or of the baseline's window."""
        if self.shape is None or column_key(name) in self._by_key or name in self.open():
            return
        if isinstance(name, Expression):
            for part in names_in(name, self.engine):
                self.require_seen(part, spans)
            return
        value = self.column(name)
        rest = self.rest_for(value.sql, spans)
        filled = f"SELECT {value.category().sql} AS psi_value {rest}"
        named = value.category().named("psi_value")
        unfilled = f"{named.missing()} OR {named.equals(BAD_JSON)}"
        if not self.query(f"SELECT COUNT(*) FROM ({filled}) psi_rows WHERE NOT ({unfilled})")[0][0]:
            raise InputError(phrase("error.no_feature", name=name, hint=did_you_mean(name, self.open())))

    def warn_of_bad_json(self, spans: Spans) -> None:
        if isinstance(self.shape, JsonShape) and (rows := self.shape.bad_rows(self.table_rows(spans), self.query)):
            log.warning(
                "Rows whose %s is not a JSON object: %d. Their features count as %s.",
                self.config.json_column,
                rows,
                BAD_JSON,
            )

    def _expression(self, text: str) -> Operand:
        if text not in self._expressions:
            sql = expression_sql(text, self.engine, self.column)
            try:
                relation = f"(SELECT {sql} AS psi_value {self.rest_for(sql, UNDATED)}) psi_query"
                with self._translated():
                    (kind,) = self.engine.columns(relation).values()
            except UnavailableError, TimedOutError:
                raise
            except WarehouseError as error:
                # The config is at fault, and only this factor fails.
                raise InputError(error.reason) from None
            self._expressions[text] = Operand(self.engine, sql, kind)
        return self._expressions[text]

    @cached_property
    def dates(self) -> DateColumn:
        column = self._table_column(self.date_column or "")
        if self.shape:
            self.shape.column(column)
        if column.type.kind in ("date", "timestamp", "instant"):
            return DateColumn(self.engine, self.calendar, column.sql, column.type)
        if self.config.date_format and not self.config.file:
            # Given, it saves a look at the data, which Hive refuses without a partition filter.
            example = date(2026, 1, 31).strftime(self.config.date_format)
            seen: list[Any] = [int(example) if example.isdigit() and column.is_number else example]
        else:
            present = self.table_rows(None, f"{column.sql} <> ''" if column.is_text else f"{column.sql} IS NOT NULL")
            seen = [row[0] for row in self.query(self.engine.limited(f"SELECT {column.sql} {present}", 25))]
        return spelled_column(self.engine, self.calendar, column.sql, column.type, seen)

    def require_readable_dates(self) -> None:
        """Text in a second spelling would silently fall in no period, or in the wrong one."""
        dates = self.dates
        if dates.type.kind != "text" or dates.epoch_unit or self.config.date_format:
            return
        head = self.engine.first_characters(dates.sql, 10)
        found = self.query(f"SELECT {head}, COUNT(*) {self.table_rows(None)} GROUP BY {head}")
        odd = {text: rows for text, rows in found if text and not dates.spelling.startswith(spelling_of(text) or "?")}
        if odd:
            rows, example = int(sum(odd.values())), next(iter(odd))
            raise InputError(phrase("error.unreadable_dates", count=rows, column=dates.sql, cell=str(example)))

    def rest(self, spans: Spans, *conditions: str, join: str = "") -> str:
        """The FROM and WHERE clauses that give a row for each application. Conditions are on the table's own rows."""
        if self.shape is None:
            return self.table_rows(spans, *conditions, join=join)
        rows, position = self.table_rows(spans, *conditions), self.dates.position(spans) if spans else "0"
        if spans is not UNDATED:
            self.shape.look_at(rows, position, self.query)
        return f"FROM {self.shape.relation(rows, position)} psi_shaped{join}"

    def rest_for(self, selected: str, spans: Spans) -> str:
        """`rest`, without working out features that the select list has no use for."""
        with self.shape.reading(selected) if self.shape else nullcontext():
            return self.rest(spans)

    def table_rows(self, spans: Spans, *conditions: str, join: str = "") -> str:
        tests = [self.dates.within(spans)] if spans else []
        if self.config.where:
            # The line breaks keep a comment in the user's condition from swallowing ours.
            tests.append(f"(\n{self.config.where}\n)")
        tests += conditions
        with self._translated():
            relation = self.engine.relation_for(spans)
        return f"FROM {relation}{join}" + (f" WHERE {' AND '.join(tests)}" if tests else "")

    def position(self, spans: Spans) -> str:
        return self.dates.position(spans) if spans else "0"
