"""Turns a database URL into a SQLAlchemy engine, for sources and the history alike."""

from typing import Any

import sqlalchemy as sa

from psi_core.errors import InputError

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
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("A database URL must look like postgresql://user:password@host:5432/database.") from None
    if "@" in (url.host or ""):
        raise InputError("A database URL has an @ in its password. Write it as %40.")
    return url.set(drivername=_DRIVERS.get(url.drivername, url.drivername))


def create_engine(url: sa.URL, **options: Any) -> sa.Engine:
    try:
        return sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True, **options)
    except sa.exc.NoSuchModuleError:
        raise InputError(
            f"No SQLAlchemy dialect '{url.drivername}' is installed. Check the URL, or install it."
        ) from None
    except ModuleNotFoundError as error:
        raise missing_driver(error, _EXTRAS.get(error.name or "")) from None


def missing_driver(error: ModuleNotFoundError, extra: str | None) -> InputError:
    fix = f"Install psi-monitor with its `{extra}` extra: pip install '.[{extra}]'" if extra else "Install it."
    return InputError(f"The driver {error.name} is not installed. {fix}")
