"""Takes a factor or a segment column out of a history, with every place that may hold its name or its values."""

import json
from typing import Any

import sqlalchemy as sa

from psi_core.config.own_factors import OWNED
from psi_core.config.project import ProjectConfig
from psi_core.errors import InputError, did_you_mean
from psi_core.history import tables
from psi_core.history.alerting import INCIDENTS_LOCK, OUTBOX_LOCK
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.owners import monitors_of_others, read_owner
from psi_core.history.periods import read_monitor, write_left_out
from psi_core.history.scored import delete_series
from psi_core.stats.segments import Segment


def erase(history: History, config: ProjectConfig, monitor: str, name: str) -> None:
    """Models' own copies go too. The monitor may have left the config, but may not belong to another."""
    if monitor in monitors_of_others(history, config) and read_owner(history, monitor).config_file:
        raise InputError(f"The monitor {monitor} belongs to another config.")
    with history.monitor_lock(monitor), history.lock(INCIDENTS_LOCK):
        _erase(history, monitor, name)


def _erase(history: History, monitor: str, name: str) -> None:
    baselines, left_out = read_baselines(history, monitor), dict(read_monitor(history, monitor).left_out)
    columns = {column for versions in baselines.values() for version in versions for column in version.segments}
    known = {*baselines, *columns, *left_out}
    names = sorted(each for each in known if each == name or each.endswith(OWNED + name))
    if not names:
        raise InputError(
            f"The history of {monitor} has no factor or segment column '{name}'.{did_you_mean(name, known)}"
        )
    with history.lock(OUTBOX_LOCK), history.transaction():
        write_left_out(history, monitor, {column: why for column, why in left_out.items() if column not in names})
        for each in names:
            _delete_rows(history, monitor, each)
            _forget_in_messages(history, monitor, each)
            _forget_failures(history, monitor, each)
            _forget_breaches(history, monitor, each)
        if name in columns:
            _forget_segment(history, monitor, name)
    history.reclaim(tables.metadata.tables.values())


def _delete_rows(history: History, monitor: str, name: str) -> None:
    c = tables.incidents.c
    theirs = sa.select(c.id).where(c.monitor == monitor, (c.factor == name) | (c.segment_column == name))
    history.write(tables.alert_log.delete().where(tables.alert_log.c.incident.in_(theirs)))
    delete_series(history, monitor, lambda series: name in (series.factor, series.segment_column))
    for table in tables.metadata.tables.values():
        for column in {"factor", "segment_column"} & set(table.c.keys()):
            history.write(table.delete().where(table.c.monitor == monitor, table.c[column] == name))


def _forget_in_messages(history: History, monitor: str, name: str) -> None:
    """A notice about another factor may still name it, or quote one of its values as the cause."""

    def cleaned(notice: dict[str, Any]) -> dict[str, Any]:
        if notice["monitor"] != monitor or name not in json.dumps(notice, ensure_ascii=False):
            return notice
        factors = [factor for factor in notice["factors"] if factor != name]
        first = factors[0] if notice["factor"] == name and factors else notice["factor"]
        return without_its_cause(notice) | {"why": None, "factor": first, "factors": factors}

    def without_its_cause(holder: dict[str, Any]) -> dict[str, Any]:
        cause = holder.get("cause")
        return holder | {"cause": None} if cause and (cause["kind"], cause["name"]) == ("mix", name) else holder

    def is_about_it(notice: dict[str, Any]) -> bool:
        is_alone = not set(notice["factors"]) - {name}
        return notice["monitor"] == monitor and (
            (notice["factor"] == name and is_alone) or name in (notice["segment"] or ())
        )

    outbox, incidents = tables.outbox, tables.incidents
    for number, digest in history.read(sa.select(outbox.c.id, outbox.c.digest)):
        before = digest.get("notices", [])
        notices = [cleaned(notice) for notice in before if not is_about_it(notice)]
        if before and not notices:
            history.write(outbox.delete().where(outbox.c.id == number))
        elif notices != before:
            history.put(outbox, id=number, digest=digest | {"notices": notices})
    for number, state in history.read(
        sa.select(incidents.c.id, incidents.c.state).where(incidents.c.monitor == monitor)
    ):
        notice = state["notified"]["notice"]
        notified = state["notified"] | {"notice": notice and cleaned(notice)}
        clean = state | {"lifecycle": without_its_cause(state["lifecycle"]), "notified": notified}
        if clean != state:
            history.put(incidents, id=number, state=clean)


def _forget_failures(history: History, monitor: str, name: str) -> None:
    """Stored SQL holds edges and categories, and an error may quote a cell."""
    runs, periods = tables.runs, tables.periods
    history.write(runs.update().where(runs.c.monitor == monitor).values(statements=None, failures=None))
    history.write(runs.update().where(runs.c.monitor == monitor, runs.c.error.is_not(None)).values(error="(erased)"))
    for row in history.read(periods.select().where(periods.c.monitor == monitor)):
        others = [failure for failure in row.failures if failure["name"] != name]
        if others != row.failures:
            history.put(periods, **row._asdict() | {"failures": others})


def _forget_breaches(history: History, monitor: str, name: str) -> None:

    def is_about_it(topic: str, factor: str, segment: list[str], severity: str) -> bool:
        return name in (factor, Segment(*segment).column)

    periods = tables.periods
    for row in history.read(periods.select().where(periods.c.monitor == monitor)):
        others = [breach for breach in row.heard or () if not is_about_it(*breach)]
        if row.heard and others != row.heard:
            history.put(periods, **row._asdict() | {"heard": others})


def _forget_segment(history: History, monitor: str, column: str) -> None:
    for table in tables.metadata.tables.values():
        if "segments" in table.c:
            for row in history.read(table.select().where(table.c.monitor == monitor)):
                if column in row.segments:
                    others = {name: counts for name, counts in row.segments.items() if name != column}
                    history.put(table, **row._asdict() | {"segments": others})
    replaced = tables.replaced
    for row in history.read(replaced.select().where(replaced.c.monitor == monitor)):
        kept = [[its_column, key, counts] for its_column, key, counts in row.counts if its_column != column]
        history.put(replaced, **row._asdict() | {"counts": kept})
