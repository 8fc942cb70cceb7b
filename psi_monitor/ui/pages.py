"""What the console's lists show. Each function gives a template's values."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from psi_core.grouping import group_by
from psi_core.history import alerting
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.history.incidents import read_incidents
from psi_core.history.listings import incident_places, recent_runs
from psi_core.history.owners import monitors_of_others
from psi_core.report.detail import time_axis
from psi_core.report.factors import Factor
from psi_core.report.overview import Overview
from psi_core.runs.health import health
from psi_core.wording import phrase
from psi_monitor import reading
from psi_monitor.ui.errors import NotFoundError
from psi_monitor.ui.site import Site

Values = dict[str, Any]
PAGE_SIZE = 50


class Page[T](NamedTuple):
    items: Sequence[T]
    number: int
    has_more: bool


def _skipped(number: int) -> int:
    return (number - 1) * PAGE_SIZE


def _page[T](from_here_on: Sequence[T], number: int) -> Page[T]:
    return Page(from_here_on[:PAGE_SIZE], number, len(from_here_on) > PAGE_SIZE)


def _unsent(site: Site, history: History) -> list[alerting.QueuedMessage]:
    return alerting.unsent_messages(history, monitors_of_others(history, site.config))


def home(site: Site, history: History) -> Values:
    overviews, unsent = site.overviews(history), _unsent(site, history)
    counted = {overview.scope.monitor.name for overview in overviews}
    uncounted = [name for name in site.monitors if name not in counted]
    jobs = [health(monitor, history, site.now) for monitor in site.monitors.values()]
    # A failure is shown by its incident, which people can act on.
    shown = {i.monitor for overview in overviews for i in overview.incidents if i.kind.endswith("_failed")}
    troubles = [(job.monitor, job.reason) for job in jobs if job.has_run and job.reason and job.monitor not in shown]
    if site.config_error:
        troubles.append(("", site.config_error))
    if unsent:
        troubles.append(("", phrase("console.unsent_count", count=len(unsent))))
    return {"overviews": overviews, "unreported": uncounted, "job_notices": troubles}


def _matching(overview: Overview, factors: Sequence[Factor], search: str) -> list[tuple[Overview, Factor]]:
    config, wanted = overview.scope.monitor.config, search.strip().casefold()
    return [(overview, f) for f in factors if not wanted or wanted in str(config.shown(f.name)).casefold()]


def _with_outcomes_of(overview: Overview, factors: Collection[str]) -> Overview:
    tables = [replace(t, series={k: v for k, v in t.series.items() if k in factors}) for t in overview.outcome_tables]
    return replace(overview, outcome_tables=[table for table in tables if table.series])


def factors(site: Site, history: History, monitor: str | None, search: str, number: int) -> Values:
    overviews = site.overviews(history, monitor)
    found = [pair for overview in overviews for pair in _matching(overview, overview.factors, search)]
    page = _page(sorted(found, key=lambda pair: pair[1].concern, reverse=True)[_skipped(number) :], number)
    only = _with_outcomes_of(overviews[0], {f.name for _, f in page.items}) if len(overviews) == 1 else None
    drawn = only and {"axis": time_axis(only.scope)}
    return {"overviews": overviews, "chosen": monitor, "search": search, "page": page, "only": only, "drawn": drawn}


def model(site: Site, history: History, name: str, number: int) -> Values:
    monitor = next((m for m in site.monitors.values() if name in [each.name for each in m.models]), None)
    if monitor is None:
        raise NotFoundError(phrase("console.error.no_model", name=name))
    overviews = site.overviews(history, monitor.name)
    if not overviews:
        raise NotFoundError(phrase("console.error.nothing_counted", name=monitor.name))
    (chosen,) = (each for each in overviews[0].models if each.config.name == name)
    page = _page(_matching(overviews[0], chosen.factors, "")[_skipped(number) :], number)
    shown = _with_outcomes_of(overviews[0], {chosen.config.score, *(f.name for _, f in page.items)})
    return {"overviews": [shown], "model": chosen, "page": page}


def silences(site: Site, history: History) -> list[list[alerting.Silence]]:
    """Those that one action set, as for the factors of one cause, are shown and ended together."""
    ours = [s for s in alerting.active_silences(history, site.now) if any(map(s.covers, site.monitors))]
    return list(group_by(ours, lambda s: (s.monitor, s.kind, s.ends_at, s.author, s.reason)).values())


def incidents(site: Site, history: History, number: int) -> Values:
    places = _page(incident_places(history, site.monitors, _skipped(number), PAGE_SIZE + 1), number)
    earliest = {place.monitor: place.last_period for place in sorted(places.items, key=lambda p: p.last_period)[::-1]}
    found = {
        incident.id: incident
        for name, since in earliest.items()
        for incident in read_incidents(history, site.monitors[name], site.now, closed_since=since)
    }
    page = Page([found[place.id] for place in places.items], number, places.has_more)
    return {"page": page, "silences": silences(site, history)}


def runs(site: Site, history: History, number: int) -> Values:
    jobs = [health(monitor, history, site.now) for monitor in site.monitors.values()]
    return {
        "jobs": sorted(jobs, key=lambda job: job.reason is None),
        "unsent": _unsent(site, history),
        "page": _page(recent_runs(history, site.monitors, _skipped(number), PAGE_SIZE + 1), number),
    }


def baseline(site: Site, history: History, name: str, factor: str, version: int | None) -> Values:
    monitor = site.monitor(name)
    versions = read_baselines(history, name, [factor]).get(factor, [])
    if not 1 <= (version or 1) <= len(versions):
        raise NotFoundError(phrase("console.error.no_baseline", name=factor))
    detail = reading.baseline_detail(history, monitor, factor, version)
    return {"monitor": monitor, "versions": versions, "detail": detail}
