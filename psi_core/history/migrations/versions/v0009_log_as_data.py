"""Adds to the alert log, as data, what each line's note says in English."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op

from psi_core.history.types import DOCUMENT

revision = "0009"
down_revision = "0008"

_NOTICE = re.compile(r"period (?P<period>\S+)(?:; not sent: (?P<held>\w+))?")
_ACCEPTANCE_OR_SILENCE = re.compile(
    r"(?:(?P<monitor>\S+) (?P<about>.*?) (?:from .{16} )?)??"
    r"until (?P<until>[\d-]{10}(?: \d\d:\d\d)?)(?: \S+)?: (?P<remark>.*)",
    re.DOTALL,
)


def upgrade() -> None:
    connection = op.get_bind()
    if "terms" not in {column["name"] for column in sa.inspect(connection).get_columns("psi_alert_log")}:
        op.add_column("psi_alert_log", sa.Column("terms", DOCUMENT))
    log = sa.table("psi_alert_log", *map(sa.column, ("id", "author", "action", "note")), sa.column("terms", DOCUMENT))
    rows = [{"line": row.id, "terms": _terms(row)} for row in connection.execute(log.select())]
    if rows:
        connection.execute(log.update().where(log.c.id == sa.bindparam("line")), rows)


def _terms(row: sa.Row[Any]) -> dict[str, str]:
    match = None
    if row.action in ("accepted", "silenced"):
        match = _ACCEPTANCE_OR_SILENCE.fullmatch(row.note)
    elif row.author == "psi-monitor":
        match = _NOTICE.fullmatch(row.note)
    if match is None:
        return {} if row.action == "unsilenced" else {"remark": row.note}
    return {name: text for name, text in match.groupdict().items() if text and (name, text) != ("monitor", "*")}
