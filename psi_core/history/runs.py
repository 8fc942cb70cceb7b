"""The record of each run: what it asked the source, with which config and release, and how it ended."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from importlib.metadata import version
from statistics import median
from typing import Any, NamedTuple

import sqlalchemy as sa

from psi_core.failures import Failure, failure_lines, failure_texts
from psi_core.history.database import History
from psi_core.history.owners import read_owners
from psi_core.history.tables import runs
from psi_core.redaction import redact
from psi_core.wording import Text

_MAX_SQL_CHARACTERS = 200_000
_USUAL_RUNS = 7


def start_run(history: History, monitor: str, kind: str, config_hash: str, now: datetime) -> int:
    """Call it while holding the monitor's lock: any run still marked as running has then died."""
    with history.transaction() as connection:
        unfinished = runs.update().where(runs.c.monitor == monitor, runs.c.outcome == "running")
        connection.execute(unfinished.values(outcome="interrupted"))
        values = {"monitor": monitor, "kind": kind, "release_version": version("psi-monitor"), "started_at": now}
        key: Any = connection.execute(runs.insert().values(**values, config_hash=config_hash, outcome="running"))
        return int(key.inserted_primary_key[0])


def finish_run(
    history: History, run: int, failures: Sequence[Failure], statements: Sequence[str], now: datetime
) -> None:
    sql = redact(";\n".join(dict.fromkeys(statements)))
    if len(sql) > _MAX_SQL_CHARACTERS:
        sql = f"{sql[:_MAX_SQL_CHARACTERS]}\n-- cut; {len(statements):,} statements in all"
    history.put(
        runs,
        id=run,
        outcome="failed" if failures else "ok",
        error="\n".join(failure_lines(failures)).replace("\0", "") or None,
        failures=[failure.to_json() for failure in failures],
        statements=sql.replace("\0", ""),
        finished_at=now,
    )


def record_unstarted(history: History, config_file: str, errors: Mapping[str, Text], kind: str, now: datetime) -> None:
    """Runs that these monitors should have had. A name that is unknown or another config's is passed over."""
    owners = read_owners(history)
    for monitor, error in errors.items():
        if monitor in owners and owners[monitor].config_file in (None, config_file) and last_run(history, monitor):
            with history.monitor_lock(monitor):
                finish_run(
                    history, start_run(history, monitor, kind, "", now), [Failure("monitor", "", error)], [], now
                )


def usual_duration(history: History, monitor: str) -> timedelta:
    """The median of its latest good runs; zero if it has had none."""
    good = [runs.c.monitor == monitor, runs.c.kind == "run", runs.c.outcome == "ok"]
    query = sa.select(runs.c.started_at, runs.c.finished_at).where(*good).order_by(runs.c.id.desc()).limit(_USUAL_RUNS)
    seconds = [(finished - started).total_seconds() for started, finished in history.read(query)]
    return timedelta(seconds=median(seconds or [0]))


class RunRecord(NamedTuple):
    finished_at: datetime | None
    outcome: str
    error: str | None
    failures: list[dict[str, Any]] | None

    @property
    def reasons(self) -> list[Text]:
        """0.1.0 kept them only in English."""
        if self.failures is None:
            return [self.error] if self.error else []
        return failure_texts(map(Failure.from_json, self.failures))


def last_run(history: History, monitor: str, *, only_good: bool = False) -> RunRecord | None:
    """The latest scheduled or manual run, not a backfill."""
    query = sa.select(runs.c.finished_at, runs.c.outcome, runs.c.error, runs.c.failures)
    query = query.where(runs.c.monitor == monitor, runs.c.kind == "run")
    if only_good:
        query = query.where(runs.c.outcome == "ok")
    row = history.read_one(query.order_by(runs.c.id.desc()).limit(1))
    return None if row is None else RunRecord._make(row)
