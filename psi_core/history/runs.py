"""The record of each run: what it asked the source, with which config and release, and how it ended."""

from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from typing import Any

import sqlalchemy as sa

from psi_core.history.database import History
from psi_core.history.tables import runs
from psi_core.redaction import redact

_MAX_SQL_CHARACTERS = 200_000


def start_run(history: History, monitor: str, kind: str, config_hash: str, now: datetime) -> int:
    """Call it while holding the monitor's lock: any run still marked as running has then died."""
    with history.transaction() as connection:
        unfinished = runs.update().where(runs.c.monitor == monitor, runs.c.outcome == "running")
        connection.execute(unfinished.values(outcome="interrupted"))
        values = {"monitor": monitor, "kind": kind, "release_version": version("psi-monitor"), "started_at": now}
        key: Any = connection.execute(runs.insert().values(**values, config_hash=config_hash, outcome="running"))
        return int(key.inserted_primary_key[0])


def finish_run(history: History, run: int, error: str | None, statements: Sequence[str], now: datetime) -> None:
    sql = redact(";\n".join(dict.fromkeys(statements)))
    if len(sql) > _MAX_SQL_CHARACTERS:
        sql = f"{sql[:_MAX_SQL_CHARACTERS]}\n-- cut; {len(statements):,} statements in all"
    outcome = "failed" if error else "ok"
    # PostgreSQL refuses NUL, which a value from the data may hold.
    error = error and redact(error).replace("\0", "")
    history.put(runs, id=run, outcome=outcome, error=error, statements=sql.replace("\0", ""), finished_at=now)


def last_run(history: History, monitor: str, outcome: str | None = None) -> Any:
    """The row of the latest scheduled or manual run (not a backfill), or None."""
    query = sa.select(runs.c.started_at, runs.c.finished_at, runs.c.outcome, runs.c.error)
    query = query.where(runs.c.monitor == monitor, runs.c.kind == "run", *([runs.c.outcome == outcome] * bool(outcome)))
    return next(iter(history.read(query.order_by(runs.c.id.desc()).limit(1))), None)
