"""Tries everything that a run would need, and collects every problem. It stores and sends nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from alerts.rendering import Templates
from flows.config import Config
from psi_core.baselines.create import Change, make_versions, require_scores, unfitted
from psi_core.baselines.fingerprints import mismatch
from psi_core.baselines.points import bins_without_points
from psi_core.baselines.samples import is_over, open_source
from psi_core.config.factors import fits
from psi_core.config.project import Monitor
from psi_core.config.values import matches
from psi_core.errors import InputError, PsiError, did_you_mean
from psi_core.history.baselines import BaselineVersion, Versions, read_baselines
from psi_core.history.database import open_history
from psi_core.outcomes.checking import describe_labels
from psi_core.redaction import describe
from psi_core.runs.privacy import personal_factors
from psi_core.runs.readiness import is_ready
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unreachable: bool = False
    """Whether anything failed other than the config and its input."""

    def add(self, place: str, problem: str) -> None:
        if not any(known.endswith(problem) for known in self.problems):
            self.problems.append(f"{place}: {problem}")

    @contextmanager
    def noting(self, place: str) -> Iterator[None]:
        try:
            yield
        except PsiError as error:
            self.add(place, describe(error))
            self.unreachable |= not isinstance(error, InputError)


def find_problems(config: Config, now: datetime) -> Findings:
    findings = Findings()
    stored: dict[str, Versions] = {}
    with findings.noting("history"), open_history(config, create=False) as history:
        stored = {monitor.name: read_baselines(history, monitor.name) for monitor in config.monitors}
    factors: dict[str, list[str]] = {}
    for monitor in config.select():
        for failure in personal_factors(stored.get(monitor.name, {})):
            findings.problems.append(f"{monitor.name}: {failure.name}: {failure.reason}")
        with findings.noting(monitor.name), open_source(monitor) as source:
            watched = {name: v for name, v in stored.get(monitor.name, {}).items() if monitor.watches(name)}
            factors[monitor.name] = _check_monitor(monitor, source, watched, now, findings)
    if len(factors) == len(config.monitors):
        _check_routes(config, factors, findings)
    findings.problems += [f"templates: {problem}" for problem in Templates(config.templates).problems()]
    if not config.channels:
        findings.notes.append("There are no `channels`, so no alert will be sent.")
    return findings


def _check_monitor(monitor: Monitor, source: Source, stored: Versions, now: datetime, findings: Findings) -> list[str]:
    """Gives its factors."""
    config, name = monitor.config, monitor.name
    for factor, versions in stored.items():
        if why := mismatch(monitor, versions[-1]):
            findings.problems.append(f"{name}: {factor}: {why}")
    # Features are looked for in the baseline's rows, which may have been purged since they were fitted.
    columns = [*source.open(), *(stored if source.shape else ())]
    for pattern in config.patterns:
        if not any(fits(column, pattern) for column in columns):
            findings.add(name, f"No column fits the pattern '{pattern}'.")
    for column in [config.date_column, *config.segments, *map(config.column, [*monitor.named_factors, *stored])]:
        with findings.noting(name):
            source.column(column)
    latest = monitor.calendar.latest_due(now, config.lag)
    with findings.noting(name):
        source.require_readable_dates()
        (rows,) = volumes(source, [monitor.calendar.days(latest)])
        findings.notes.append(f"{name}: the {config.period} of {latest}, the latest that is due, has {rows:,} rows.")
    if config.ready:
        with findings.noting(f"{name}: ready"):
            is_ready(source, config.ready, latest)
    if new := [factor for factor in unfitted(monitor, source, ()) if factor not in stored]:
        with findings.noting(name):
            made = make_versions(monitor, source, new, stored={}, change=Change(now))
            stored = stored | made.versions
            findings.notes += [f"{name}: {factor} is left out ({why})." for factor, why in made.left_out.items()]
            for failure in made.failures:
                findings.add(f"{name}: {failure.name}", str(failure.reason))
    for versions in stored.values():
        with findings.noting(name):
            findings.notes += _without_points(monitor, versions[-1])
        with findings.noting(f"{name}: {versions[-1].factor}"):
            require_scores(monitor, versions[-1].factor, versions[-1].binning, versions[-1].counts)
    _check_models(monitor, source, now, findings)
    return [*monitor.named_factors, *stored]


def _without_points(monitor: Monitor, version: BaselineVersion) -> list[str]:
    notes = []
    for model, positions in bins_without_points(monitor, version).items():
        if labels := [version.binning.bins[at].label for at in positions if version.counts.bins[at]]:
            notes.append(
                f"{monitor.name}: {model} has no points for {', '.join(labels)} of {version.factor}, "
                "so it gets no score impact when rows move there."
            )
    return notes


def _check_routes(config: Config, factors: dict[str, list[str]], findings: Findings) -> None:
    """Which factors there are is known only now that the sources have been read."""
    for number, route in enumerate(config.routes):
        monitors = [monitor for monitor in config.monitors if route.covers(monitor.name)]
        columns = [column for monitor in monitors for column in monitor.segments]
        names = [*columns, *(factor for monitor in monitors for factor in factors[monitor.name])]
        wanted = [(pattern, names, "factor") for pattern in route.factors]
        wanted += [(pattern.partition("=")[0], columns, "segment column") for pattern in route.segments]
        for pattern, known, what in wanted:
            if not any(matches(name, pattern) for name in known):
                findings.add(f"routes[{number}]", f"No {what} matches '{pattern}'.{did_you_mean(pattern, known)}")
    for monitor in config.monitors:
        if config.channels and not config.is_routed(monitor.name):
            findings.add(monitor.name, f"No route takes the alerts of {monitor.name}, so they would wait unsent.")


def _check_models(monitor: Monitor, source: Source, now: datetime, findings: Findings) -> None:
    config, name, latest = monitor.config, monitor.name, monitor.calendar.latest_due(now)
    for model in monitor.models:
        with findings.noting(f"{name}: {model.name}"):
            volumes(narrowed(source, model.where), [monitor.calendar.days(latest)])
            if model.decision:
                source.column(model.decision.column)
        if model.baseline and not is_over(monitor.scope_of(model.score), now):
            findings.notes.append(f"{name}: {model.name} is watched once its baseline ends, on {model.baseline.end}.")
    for outcome in config.outcomes:
        with findings.noting(f"{name}: {outcome.name}"):
            findings.notes.append(f"{name}: {describe_labels(monitor, source, outcome, now)}")
