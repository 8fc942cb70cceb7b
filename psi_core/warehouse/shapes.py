"""Sources that keep their features in a JSON column or in a long table, turned into a row for each application."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from psi_core.logs import get_logger
from psi_core.warehouse.engines.base import ColumnType, Engine, JsonColumn
from psi_core.warehouse.probes import Operand

# What every feature of a row holds when its JSON cannot be read. It falls in the invalid bin, or in the other bin.
BAD_JSON = "(bad JSON)"
_ALIAS = re.compile(r"psi_feature_\d+")
_DOCUMENTS_TO_FIND_KEYS = 10_000
_ONE_VALUE = "psi_key, psi_span, psi_name"

log = get_logger(__name__)
Query = Callable[[str], Sequence[Sequence[Any]]]


class Shape(ABC):
    """It notes the columns and features that are asked for, and writes a relation that has them."""

    def __init__(self, engine: Engine, parts: Sequence[Operand]) -> None:
        self.engine = engine
        self.parts = parts
        """The table's columns that hold the features."""
        self._columns: dict[str, Operand] = {}
        self._aliases: dict[str, str] = {}
        self._read: set[str] | None = None

    def column(self, column: Operand) -> Operand:
        """One of the table's own columns, which keeps its name."""
        self._columns[column.sql] = column
        return column.named(column.sql)

    def feature(self, name: str) -> Operand:
        alias = self._aliases.setdefault(name, f"psi_feature_{len(self._aliases)}")
        return Operand(self.engine, alias, self.feature_type)

    def names_by_alias(self) -> dict[str, str]:
        return {alias: name for name, alias in self._aliases.items()}

    @property
    def feature_type(self) -> ColumnType:
        return ColumnType("text")

    @contextmanager
    def reading(self, sql: str) -> Iterator[None]:
        """Relations written meanwhile have only the features that this SQL names."""
        self._read = set(_ALIAS.findall(sql))
        try:
            yield
        finally:
            self._read = None

    @property
    def _features(self) -> dict[str, str]:
        return {name: alias for name, alias in self._aliases.items() if self._read is None or alias in self._read}

    def look_at(self, rows: str, position: str, query: Query) -> None:  # noqa: B027
        """Ask what `relation` needs to know about those rows."""

    @abstractmethod
    def relation(self, rows: str, position: str) -> str:
        """`rows` is the table's FROM and WHERE clauses, and `position` the SQL of a row's period."""

    @abstractmethod
    def names(self, rows: str, query: Query) -> list[str]:
        """The features that those rows have."""


class JsonShape(Shape):
    @property
    def _text(self) -> str:
        return self.parts[0].sql if self.parts[0].is_text else self.engine.json_text(self.parts[0].sql)

    def _documents(self, keys: Sequence[str] = ()) -> str:
        """A select list with the parsed JSON, and whether there is any."""
        # Python writes NaN, which is not JSON.
        text = f"""REPLACE(REPLACE({self._text}, '": NaN', '": null'), '":NaN', '":null')"""
        is_blank = f"{self.parts[0].sql} IS NULL" + (f" OR TRIM({self._text}) = ''" if self.parts[0].is_text else "")
        document = self.engine.json_document(JsonColumn(self.parts[0].sql, self.parts[0].type, text, keys))
        return f"{document} AS psi_json, CASE WHEN {is_blank} THEN 0 ELSE 1 END AS psi_filled"

    @property
    def _is_bad(self) -> str:
        return f"psi_filled = 1 AND {self.engine.json_failed('psi_json')}"

    def relation(self, rows: str, position: str) -> str:
        engine, kept = self.engine, list(self._columns) or ["1 AS psi_one"]
        if not self._features:
            return f"(SELECT {', '.join(kept)} {rows})"
        bad = engine.text(BAD_JSON)
        values = [
            f"CASE WHEN {self._is_bad} THEN {bad} ELSE {engine.json_value('psi_json', name, i)} END AS {alias}"
            for i, (name, alias) in enumerate(self._features.items())
        ]
        parsed = f"SELECT {', '.join([*self._columns, self._documents(list(self._features))])} {rows}{engine.fence}"
        return f"(SELECT {', '.join([*self._columns, *values])}\nFROM ({parsed}) psi_parsed{engine.fence})"

    def bad_rows(self, rows: str, query: Query) -> int:
        parsed = f"SELECT {self._documents()} {rows}{self.engine.fence}"
        return int(query(f"SELECT COUNT(*) FROM ({parsed}) psi_parsed WHERE {self._is_bad}")[0][0])

    def names(self, rows: str, query: Query) -> list[str]:
        share = _DOCUMENTS_TO_FIND_KEYS / max(int(query(f"SELECT COUNT(*) {rows}")[0][0]), 1)
        select = f"{self.engine.fetched(self._text)} AS psi_json"
        found = query(self.engine.sample(["psi_json"], select, rows, share) if share < 1 else f"SELECT {select} {rows}")
        return keys_of(text for (text,) in found)


def names_a_feature(sql: str) -> bool:
    return bool(_ALIAS.search(sql))


def keys_of(texts: Iterable[Any]) -> list[str]:
    """The keys of those texts that are JSON objects."""
    keys: set[str] = set()
    for text in texts:
        with suppress(ValueError, TypeError, AttributeError, RecursionError):
            keys |= json.loads(text).keys()
    return sorted(keys - {""})


class LongShape(Shape):
    """Its parts are the key, the name and the value."""

    def __init__(self, engine: Engine, parts: Sequence[Operand]) -> None:
        super().__init__(engine, parts)
        self._repeats: dict[tuple[str, str], int] = {}
        self._is_pivoted = True

    @contextmanager
    def unpivoted(self) -> Iterator[None]:
        """Relations written meanwhile keep a row for each line, with psi_key, psi_span, psi_name and psi_held."""
        self._is_pivoted = False
        try:
            with self.reading(""):
                yield
        finally:
            self._is_pivoted = True

    def column(self, column: Operand) -> Operand:
        # Not every engine has a MAX of booleans, or of types of its own.
        kept = column.plain() if column.type.kind in ("boolean", "json", "other") else column
        self._columns[column.sql] = kept
        return kept.named(column.sql)

    @property
    def feature_type(self) -> ColumnType:
        return self.parts[2].plain().type

    def _lines(self, rows: str, position: str) -> str:
        key, name, value = self.parts[0].category(), self.parts[1].category(), self.parts[2].plain()
        # Under names of ours, since in ClickHouse an alias hides the column of that name.
        listed = [
            f"{key.sql} AS psi_key",
            f"{position} AS psi_span",
            f"{name.sql} AS psi_name",
            f"{value.sql} AS psi_held",
        ]
        listed += [f"{column.sql} AS psi_own_{i}" for i, column in enumerate(self._columns.values())]
        return f"(SELECT {', '.join(listed)} {rows}) psi_long"

    def look_at(self, rows: str, position: str, query: Query) -> None:
        if self._features and (rows, position) not in self._repeats:
            named = f"{self._lines(rows, position)} WHERE psi_name IS NOT NULL"
            twice = f"SELECT psi_key FROM {named} GROUP BY {_ONE_VALUE} HAVING COUNT(*) > 1"
            found, keyed = map(int, query(f"SELECT COUNT(*), COUNT(psi_key) FROM ({twice}) psi_twice")[0])
            self._repeats[rows, position] = found
            if keyed:
                log.warning("Features that an application has more than once: %d. The greatest value counts.", keyed)
            if found > keyed:
                log.warning("Some lines have no %s. Those of a period count as one application.", self.parts[0].sql)

    def relation(self, rows: str, position: str) -> str:
        lines, name = self._lines(rows, position), self.parts[1].category().named("psi_name")
        own = [f"psi_own_{i}" for i in range(len(self._columns))]
        if not self._is_pivoted:
            named = [f"{alias} AS {sql}" for alias, sql in zip(own, self._columns, strict=True)]
            return f"(SELECT {', '.join([_ONE_VALUE, 'psi_held', *named])} FROM {lines})"
        listed = ["psi_span", *(f"MAX({alias}) AS {sql}" for alias, sql in zip(own, self._columns, strict=True))]
        listed += [
            f"MAX(CASE WHEN {name.equals(f)} THEN psi_held END) AS {alias}" for f, alias in self._features.items()
        ]
        if self._features:
            # Each line is tested for each feature, so the other features' lines shrink to one for an application.
            wanted = f"{lines} WHERE {name.among(self._features)}"
            if self._repeats.get((rows, position)) and self.feature_type.kind == "text":
                wanted = self._greatest(wanted)
            features = f"SELECT {', '.join([_ONE_VALUE, 'psi_held', *own])} FROM {wanted}"
            rest = ["psi_key", "psi_span", "NULL", "NULL", *(f"MAX({alias})" for alias in own)]
            lines = f"({features} UNION ALL SELECT {', '.join(rest)} FROM {lines} GROUP BY psi_key, psi_span) psi_some"
        return f"(SELECT {', '.join(listed)}\nFROM {lines} GROUP BY psi_key, psi_span)"

    def _greatest(self, lines: str) -> str:
        """Of a feature's lines, the one with the greatest number or, if none has a number, the last text."""
        held = self.parts[2].plain().named("psi_held")
        number = held.number().sql
        order = f"CASE WHEN {number} IS NOT NULL THEN 0 WHEN psi_held IS NOT NULL THEN 1 ELSE 2 END"
        order += f", {number} DESC, {held.category().sql} DESC"
        ranked = f"SELECT psi_long.*, ROW_NUMBER() OVER (PARTITION BY {_ONE_VALUE} ORDER BY {order}) AS psi_rank"
        return f"({ranked} FROM {lines}) psi_ranked WHERE psi_rank = 1"

    def names(self, rows: str, query: Query) -> list[str]:
        name = self.parts[1].category()
        found = query(f"SELECT DISTINCT {name.sql} {rows}")
        return sorted({name.name_of(fetched) for (fetched,) in found if fetched is not None} - {""})
