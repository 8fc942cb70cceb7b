"""The one migration chain. A released migration never changes; a new one also goes in `REVISIONS`."""

import threading
from pathlib import Path

import sqlalchemy as sa

from psi_core.errors import HistoryError
from psi_core.wording import phrase

VERSION_TABLE = "psi_schema_version"
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007", "0008", "0009")
# Alembic keeps its state in a module, and the console opens histories in several threads.
_ONE_AT_A_TIME = threading.Lock()


def is_current(connection: sa.Connection) -> bool:
    """Answers without importing Alembic, which costs more than a small run."""
    if not sa.inspect(connection).has_table(VERSION_TABLE):
        return False
    revision = connection.scalar(sa.text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision not in (None, *REVISIONS):
        raise HistoryError(phrase("error.history_newer", found=revision, known=REVISIONS[-1]))
    return bool(revision == REVISIONS[-1])


def upgrade(connection: sa.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _ONE_AT_A_TIME:
        command.upgrade(config, "head")
