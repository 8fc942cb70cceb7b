"""Turns a database URL into a SQLAlchemy engine, for sources and the history alike."""

from typing import Any

import sqlalchemy as sa

from psi_core.errors import InputError
from psi_core.wording import phrase

# The driver that our extra installs, for URLs that name none.
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_EXTRAS = {"psycopg": "postgres", "pymysql": "mysql"}


def parse_url(text: str) -> sa.URL:
    try:
        url = sa.make_url(text)
    except sa.exc.ArgumentError, ValueError:
        raise InputError(phrase("error.database_url")) from None
    if "@" in (url.host or ""):
        raise InputError(phrase("error.at_in_password"))
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True, **options)
    except sa.exc.NoSuchModuleError:
        raise InputError(phrase("error.no_dialect", name=url.drivername)) from None
    except ModuleNotFoundError as error:
        raise missing_driver(error, _EXTRAS.get(error.name or "")) from None


def missing_driver(error: ModuleNotFoundError, extra: str | None) -> InputError:
    return InputError(phrase("error.no_extra" if extra else "error.no_driver", name=error.name, extra=extra))
