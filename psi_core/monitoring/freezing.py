"""Makes baseline versions: the first ones as a run needs them, and later ones on request."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from psi_core.config.project import Monitor
from psi_core.errors import InputError, PsiError, UnfitError
from psi_core.files import column_key
from psi_core.history.baselines import BaselineVersion, Origin, add_baselines, extend_baselines, read_baselines
from psi_core.history.database import History
from psi_core.history.periods import read_monitor, update_monitor
from psi_core.monitoring.samples import NO_BASELINE, Sample, baseline_sample, describe_sample
from psi_core.monitoring.versions import fingerprint, mismatch
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.fitting import require_fit
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Slice, Wanted, count
from psi_core.warehouse.fitting import Candidate, Fitted, fit_binnings
from psi_core.warehouse.source import Source

log = logging.getLogger(__name__)
Versions = dict[str, list[BaselineVersion]]


@dataclass(frozen=True)
class Change:
    """Who makes a version, when and why."""

    now: datetime
    reason: str = "first run"
    author: str = "psi-monitor"
    effective_from: date | None = None


@dataclass
class Frozen:
    versions: Versions = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)


def ensure_baselines(monitor: Monitor, history: History, source: Source, now: datetime) -> Frozen:
    """Every watched factor's versions. Those without any are fitted, and the others are not disturbed."""
    stored = {name: v for name, v in read_baselines(history, monitor.name).items() if monitor.watches(name)}
    left_out = dict(read_monitor(history, monitor.name).left_out)
    frozen = Frozen(failures={name: why for name, v in stored.items() if (why := mismatch(monitor, v[-1]))})
    frozen.versions = {name: v for name, v in stored.items() if name not in frozen.failures}
    new = [name for name in unfitted(monitor, source, [*left_out, *stored]) if name not in stored]
    if new:
        try:
            made = make_versions(monitor, source, new, {}, Change(now))
        except PsiError as error:
            # The baseline's rows may be long gone, which must not stop the factors that have their counts.
            if not stored:
                raise
            made = Frozen(failures={name: str(error) for name in new if name in monitor.named_factors})
            if unnamed := [name for name in new if name not in made.failures]:
                log.warning("%s: no baseline for the new columns %s. %s", monitor.name, ", ".join(unnamed), error)
        with history.transaction():
            add_baselines(history, (versions[-1] for versions in made.versions.values()))
            update_monitor(history, monitor.name, left_out=left_out | made.left_out)
        for name, why in made.left_out.items():
            log.warning("%s: left out %s (%s). To monitor it, name it under `factors`.", monitor.name, name, why)
        frozen = Frozen(frozen.versions | made.versions, frozen.failures | made.failures, made.left_out)
    if not frozen.versions and not frozen.failures:
        unusable = "The source has no usable column. Name some under `factors`."
        raise InputError(unusable if monitor.config.baseline else NO_BASELINE)
    _add_segments(monitor, history, source, frozen, now)
    return frozen


def unfitted(monitor: Monitor, source: Source, left_out: Collection[str]) -> list[str]:
    """The factors that the config names or, where it names none, the source's columns."""
    config = monitor.config
    if config.factors is not None or config.baseline is None:
        return monitor.named_factors
    skipped = set(map(column_key, [config.date_column, *config.exclude, *left_out, *monitor.named_factors]))
    return monitor.named_factors + [name for name in source.retrying(source.open) if column_key(name) not in skipped]


def make_versions(
    monitor: Monitor,
    source: Source,
    factors: Collection[str],
    stored: Versions,
    change: Change,
    imported: Mapping[str, Binning] | None = None,
) -> Frozen:
    """The next version of each factor, counted on the baseline's rows. Nothing is stored."""
    config, named = monitor.config, set(monitor.named_factors)
    # Imported bins outlive a refit, unless the config now has bins of its own.
    given = {
        name: stored[name][-1].binning
        for name in factors
        if name in stored and stored[name][-1].origin != "fitted" and config.factor(name).spec == BinSpec()
    } | dict(imported or {})
    candidates = {
        name: Candidate(config.column(name), config.factor(name).spec, name not in named and name not in stored)
        for name in factors
    }
    with baseline_sample(monitor, source, change.now) as sample:
        have = set(map(column_key, sample.source.retrying(sample.source.open)))
        absent = {name for name, c in candidates.items() if c.optional and column_key(c.column) not in have}
        to_fit = {name: c for name, c in candidates.items() if name not in given and name not in absent}
        fitted = fit_binnings(sample.source, sample.spans, sample.rows, to_fit)
        fitted.left_out |= dict.fromkeys(absent, "not in the baseline")
        binnings = {name: replace(b, cutoff=monitor.cutoff(name)) for name, b in (fitted.binnings | given).items()}
        counts = _count_baseline(monitor, sample, binnings, fitted)
    versions = {}
    for name, slices in counts.items():
        try:
            require_fit(binnings[name], slices[0, TOTAL])
        except UnfitError as error:
            fitted.reject(name, candidates[name], error)
            continue
        earlier = stored.get(name, [])
        origin: Origin = "imported bins" if name in given else "fitted"
        version = next_version(monitor, name, earlier, change, origin, binnings[name], slices[0, TOTAL])
        versions[name] = [*earlier, replace(version, segments=_by_segment(config.segments, slices))]
    return Frozen(versions, fitted.failures, fitted.left_out)


def next_version(
    monitor: Monitor,
    factor: str,
    earlier: list[BaselineVersion],
    change: Change,
    origin: Origin,
    binning: Binning,
    counts: Counts,
) -> BaselineVersion:
    return BaselineVersion(
        monitor=monitor.name,
        factor=factor,
        version=len(earlier) + 1,
        fingerprint=fingerprint(monitor, factor),
        period_length=monitor.calendar.length,
        timezone=monitor.calendar.zone.key,
        effective_from=change.effective_from and monitor.calendar.period_of(change.effective_from),
        origin=origin,
        sample="imported" if origin == "imported counts" else describe_sample(monitor),
        reason=change.reason,
        author=change.author,
        created_at=change.now,
        binning=binning,
        counts=counts,
        points=earlier[-1].points if earlier and earlier[-1].binning.bins == binning.bins else {},
    )


def _count_baseline(
    monitor: Monitor, sample: Sample, binnings: Mapping[str, Binning], fitted: Fitted
) -> dict[str, dict[Slice, Counts]]:
    have = set(map(column_key, sample.source.open()))
    # A modelling sample may lack a segment column. Its segments are then compared with the whole.
    segments = dict.fromkeys(column for column in monitor.config.segments if column_key(column) in have)
    wanted = {name: Wanted(monitor.config.column(name), binning) for name, binning in binnings.items()}
    counted = count(sample.source, sample.spans, wanted, segments)
    fitted.failures |= counted.failures
    return counted.counts


def _by_segment(columns: list[str], slices: Mapping[Slice, Counts]) -> dict[str, dict[str, Counts]]:
    return {column: {s.key: n for (_, s), n in slices.items() if s.column == column} for column in columns}


def _add_segments(monitor: Monitor, history: History, source: Source, frozen: Frozen, now: datetime) -> None:
    """Count the baseline again for segment columns added since, provided that its rows are still the same."""
    columns = monitor.config.segments
    lacking = {
        name: v[-1]
        for name, v in frozen.versions.items()
        if v[-1].origin != "imported counts" and set(columns) - set(v[-1].segments)
    }
    if not lacking:
        return
    try:
        with baseline_sample(monitor, source, now) as sample:
            counts = _count_baseline(monitor, sample, {name: v.binning for name, v in lacking.items()}, Fitted())
    except PsiError as error:
        log.warning("%s: %s", monitor.name, error)
        counts = {}
    extended = [
        replace(v, segments=_by_segment(columns, counts[name]) | dict(v.segments))
        for name, v in lacking.items()
        if name in counts and counts[name][0, TOTAL].bins == v.counts.bins
    ]
    extend_baselines(history, extended)
    for version in extended:
        frozen.versions[version.factor][-1] = version
    if len(extended) < len(lacking):
        frozen.failures["segments"] = (
            "The baseline's rows have changed or gone, so they cannot be split by the new segment column. "
            "Run `psi-monitor baseline fit --reason ...`."
        )
