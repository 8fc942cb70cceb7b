"""Makes baseline versions: the first ones as a run needs them, and later ones on request."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime

from psi_core.baselines.fingerprints import fingerprint, mismatch
from psi_core.baselines.imported import completed, extends, points_on, sentinels_of
from psi_core.baselines.remains import require_whole_baseline
from psi_core.baselines.samples import NO_BASELINE, Sample, baseline_sample, describe_sample, is_over
from psi_core.config.factors import fits
from psi_core.config.project import Monitor
from psi_core.errors import InputError, PsiError, TimedOutError, UnavailableError, UnfitError
from psi_core.failures import Failure, factor_failures
from psi_core.files import column_key
from psi_core.history.baselines import (
    BaselineVersion,
    Origin,
    Versions,
    add_baselines,
    extend_baselines,
    read_baselines,
)
from psi_core.history.database import History
from psi_core.history.periods import read_monitor, write_left_out
from psi_core.logs import get_logger
from psi_core.stats.approvals import passing
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.fitting import require_fit
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Counted, Slice, Wanted
from psi_core.warehouse.fitting import Candidate, Fitted, count_baseline, fit_binnings
from psi_core.warehouse.source import Source
from psi_core.wording import Text, phrase

log = get_logger(__name__)


@dataclass(frozen=True)
class Change:
    """Who makes a version, when and why."""

    now: datetime
    reason: str = "first run"
    author: str = "psi-monitor"
    effective_from: date | None = None


@dataclass
class Baselines:
    """Each factor's versions, oldest first, and why others have none."""

    versions: Versions = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    left_out: dict[str, Text] = field(default_factory=dict)


def watched_versions(monitor: Monitor, history: History) -> Versions:
    def is_left_over(name: str, newest: BaselineVersion) -> bool:
        """Of a model that no longer has rows or a baseline of its own."""
        return monitor.config.original(name) != name and name not in monitor.named_factors and newest.origin == "fitted"

    stored = read_baselines(history, monitor.name)
    return {name: v for name, v in stored.items() if monitor.watches(name) and not is_left_over(name, v[-1])}


def ensure_baselines(monitor: Monitor, history: History, source: Source, now: datetime) -> Baselines:
    """Every watched factor's versions. Those without any are fitted, and the others are not disturbed."""
    stored, baselines = watched_versions(monitor, history), Baselines()
    for name, versions in stored.items():
        if reason := mismatch(monitor, versions[-1]):
            baselines.failures.append(Failure("factor", name, reason))
        else:
            baselines.versions[name] = versions
    left_out = dict(read_monitor(history, monitor.name).left_out)
    if new := [name for name in unfitted(monitor, source, [*left_out, *stored]) if name not in stored]:
        made = _first_versions(monitor, source, new, now, others=stored)
        with history.transaction():
            add_baselines(history, (versions[-1] for versions in made.versions.values()))
            write_left_out(history, monitor.name, left_out | made.left_out)
        for name, why in made.left_out.items():
            log.warning("%s: left out %s (%s). To monitor it, name it under `factors`.", monitor.name, name, why)
        baselines.versions |= made.versions
        baselines.failures += made.failures
    if not baselines.versions and not baselines.failures:
        raise InputError(phrase("error.no_usable_column") if monitor.config.baseline else NO_BASELINE)
    for scope, names in monitor.by_baseline(baselines.versions):
        _add_segments(scope, history, source, baselines, names, now)
    return baselines


def _first_versions(monitor: Monitor, source: Source, new: list[str], now: datetime, *, others: Versions) -> Baselines:
    try:
        made = make_versions(monitor, source, new, stored={}, change=Change(now))
        require_whole_baseline(made.versions, others)
        return made
    except PsiError as error:
        # The baseline's rows may be long gone, which must not stop the factors that have their counts.
        if not others:
            raise
        if unnamed := [name for name in new if name not in monitor.named_factors]:
            log.warning("%s: no baseline for the new columns %s. %s", monitor.name, ", ".join(unnamed), error)
        return Baselines(failures=[Failure("factor", name, error.reason) for name in new if name not in unnamed])


def unfitted(monitor: Monitor, source: Source, left_out: Collection[str]) -> list[str]:
    """The factors that the config names, and the source's columns that its patterns choose."""
    config = monitor.config
    if not config.patterns or config.baseline is None:
        return monitor.named_factors
    is_shaped = config.source.json_column or config.source.long
    unnamed = set(left_out) - set(monitor.named_factors)
    if is_shaped and all(any(fits(name, pattern) for name in unnamed) for pattern in config.patterns):
        # Finding features reads the baseline's rows, which have not changed since they were last found.
        return monitor.named_factors
    skipped = set(map(column_key, [config.date_column, *left_out, *monitor.named_factors]))
    chosen = filter(config.chooses, source.retrying(source.open))
    return monitor.named_factors + [name for name in chosen if column_key(name) not in skipped]


def make_versions(
    monitor: Monitor,
    source: Source,
    factors: Collection[str],
    *,
    stored: Versions,
    change: Change,
    imported: Mapping[str, Binning] | None = None,
) -> Baselines:
    """The next version of each factor, counted on its baseline's rows. Nothing is stored."""
    made = Baselines()
    for scope, names in monitor.by_baseline(factors):
        model = monitor.own_model_of(names[0])
        if model and model.baseline and not is_over(scope, change.now):
            log.info("%s: %s is watched once its baseline ends, on %s.", monitor.name, model.name, model.baseline.end)
            continue
        try:
            own = {name: binning for name, binning in (imported or {}).items() if name in names}
            part = _make_in_scope(scope, source, names, stored, change, own)
        except PsiError as error:
            # One model's rows or baseline must not stop the other factors.
            if model is None or isinstance(error, UnavailableError | TimedOutError):
                raise
            part = Baselines(failures=factor_failures(dict.fromkeys(names, error.reason)))
        made.versions |= part.versions
        made.failures += part.failures
        made.left_out |= part.left_out
    return made


def _make_in_scope(
    monitor: Monitor,
    source: Source,
    factors: Collection[str],
    stored: Versions,
    change: Change,
    imported: Mapping[str, Binning],
) -> Baselines:
    config, named = monitor.config, set(monitor.named_factors)
    # Imported bins outlive a refit, unless the config now has bins of its own.
    given = {
        name: stored[name][-1].binning
        for name in factors
        if name in stored and stored[name][-1].origin != "fitted" and not config.has_own_bins(name)
    } | dict(imported)
    candidates = {
        name: Candidate(config.column(name), config.factor(name).spec, name not in named and name not in stored)
        for name in factors
    }
    with baseline_sample(monitor, source, change.now) as sample:
        have = set(map(column_key, sample.source.retrying(sample.source.open)))
        absent = {name for name, c in candidates.items() if c.optional and column_key(c.column) not in have}
        to_fit = {name: c for name, c in candidates.items() if name not in given and name not in absent}
        fitted = fit_binnings(sample.source, sample.spans, sample.rows, to_fit)
        fitted.left_out |= dict.fromkeys(absent, phrase("error.left_out.not_in_baseline"))
        today = monitor.calendar.today(change.now)
        binnings = fitted.binnings | _completed(monitor, sample, given)
        binnings = {name: replace(b, cutoff=monitor.cutoff(name, today)) for name, b in binnings.items()}
        counted = _count_baseline(monitor, sample, binnings, fitted)
    versions = {}
    for name, slices in counted.counts.items():
        try:
            require_fit(binnings[name], slices[0, TOTAL])
            require_scores(monitor, name, binnings[name], slices[0, TOTAL])
        except UnfitError as error:
            fitted.reject(name, candidates[name], error)
            continue
        earlier = stored.get(name, [])
        origin: Origin = "imported bins" if name in given else "fitted"
        version = next_version(
            monitor, name, earlier, change, origin=origin, binning=binnings[name], counts=slices[0, TOTAL]
        )
        versions[name] = [*earlier, replace(version, segments=_by_segment(config.segments, slices))]
    return Baselines(versions, factor_failures(fitted.failed) + counted.failures, fitted.left_out)


def _completed(monitor: Monitor, sample: Sample, given: Mapping[str, Binning]) -> dict[str, Binning]:
    special = {name: monitor.config.factor(name).special for name in given}
    ranges = {
        name: Candidate(
            monitor.config.column(name), BinSpec(edges=(), special=[*special[name], *sentinels_of(binning)])
        )
        for name, binning in given.items()
        if binning.kind == "numeric"
    }
    fitted = fit_binnings(sample.source, sample.spans, sample.rows, ranges).binnings
    return {name: completed(binning, special[name], fitted.get(name)) for name, binning in given.items()}


def require_scores(monitor: Monitor, factor: str, binning: Binning, counts: Counts) -> None:
    """A score that the baseline never saw would alert on its launch, and then on nothing."""
    if (model := monitor.model_scored_by(factor)) and not passing(binning, counts).whole:
        raise UnfitError(phrase("outcome.error.no_scores", model=model.name))


def next_version(
    monitor: Monitor,
    factor: str,
    earlier: list[BaselineVersion],
    change: Change,
    *,
    origin: Origin,
    binning: Binning,
    counts: Counts,
) -> BaselineVersion:
    points = earlier[-1].points if earlier and extends(binning, earlier[-1].binning) else {}
    return BaselineVersion(
        monitor=monitor.name,
        factor=factor,
        version=len(earlier) + 1,
        fingerprint=fingerprint(monitor, factor),
        period_length=monitor.calendar.length,
        timezone=monitor.calendar.zone.key,
        effective_from=change.effective_from and monitor.calendar.period_of(change.effective_from),
        origin=origin,
        sample=phrase("term.sample.imported") if origin == "imported counts" else describe_sample(monitor),
        reason=change.reason,
        author=change.author,
        created_at=change.now,
        binning=binning,
        counts=counts,
        points={model: points_on(binning, each) for model, each in points.items()},
    )


def _count_baseline(monitor: Monitor, sample: Sample, binnings: Mapping[str, Binning], fitted: Fitted) -> Counted:
    have = set(map(column_key, sample.source.open()))
    # A modelling sample may lack a segment column. Its segments are then compared with the whole.
    segments = [column for column in monitor.config.segments if column_key(column) in have]
    wanted = {name: Wanted(monitor.config.column(name), binning) for name, binning in binnings.items()}
    return count_baseline(sample.source, sample.spans, wanted, fitted, segments)


def _by_segment(columns: list[str], slices: Mapping[Slice, Counts]) -> dict[str, dict[str, Counts]]:
    return {column: {s.key: n for (_, s), n in slices.items() if s.column == column} for column in columns}


def _add_segments(
    monitor: Monitor, history: History, source: Source, baselines: Baselines, names: list[str], now: datetime
) -> None:
    """Count the baseline again for segment columns added since, provided that its rows are still the same."""
    columns = monitor.config.segments
    lacking = {
        name: v[-1]
        for name, v in baselines.versions.items()
        if name in names and v[-1].origin != "imported counts" and set(columns) - set(v[-1].segments)
    }
    if not lacking:
        return
    try:
        with baseline_sample(monitor, source, now) as sample:
            counts = _count_baseline(monitor, sample, {name: v.binning for name, v in lacking.items()}, Fitted()).counts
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
        baselines.versions[version.factor][-1] = version
    if len(extended) < len(lacking):
        unsplit = [column for column in columns if any(column not in v.segments for v in lacking.values())]
        baselines.failures += [Failure("segment", column, phrase("error.baseline_not_split")) for column in unsplit]
