"""Column types that behave the same on SQLite, PostgreSQL and MySQL."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.ext.compiler import compiles


class _ExactText(sa.String):
    pass


class _LongText(sa.Text):
    pass


@compiles(_ExactText, "mysql", "mariadb")
def _exact_on_mysql(type_: _ExactText, compiler: Any, **_: Any) -> str:
    # The usual collations ignore case, and even utf8mb4_bin ignores trailing spaces.
    collation = "utf8mb4_nopad_bin" if compiler.dialect.is_mariadb else "utf8mb4_0900_bin"
    return f"VARCHAR({type_.length}) CHARACTER SET utf8mb4 COLLATE {collation}"


@compiles(_LongText, "mysql", "mariadb")
def _long_on_mysql(*_: Any, **__: Any) -> str:
    return "LONGTEXT"


def exact_text(length: int) -> sa.String:
    return _ExactText(length)


class _Document(sa.TypeDecorator[Any]):
    """JSON kept as text, because native JSON types reorder keys and round numbers."""

    impl = _LongText
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else from_json(value)


class Instant(sa.TypeDecorator[datetime]):
    """Stored in UTC to the second, which all three keep."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None, microsecond=0)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


LONG_TEXT = _LongText()
DOCUMENT = _Document()
