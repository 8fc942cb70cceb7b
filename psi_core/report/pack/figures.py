"""Reads what a pack shows. Nothing after the window's end is read, so later days do not change it."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from operator import attrgetter

from psi_core.config.models import ModelConfig
from psi_core.config.periods import DAY
from psi_core.config.project import Monitor, ProjectConfig
from psi_core.errors import InputError, did_you_mean
from psi_core.explain.explanation import score_impacts
from psi_core.grouping import group_by
from psi_core.history.alerting import LogEntry, read_log
from psi_core.history.baselines import BaselineVersion, read_baselines
from psi_core.history.database import History
from psi_core.history.owners import monitors_of_others
from psi_core.history.periods import PeriodRecord, read_periods
from psi_core.history.results import StoredResult
from psi_core.outcomes.figures import read_outcomes_as_of
from psi_core.report.pack.incidents import Action, PastIncident, actions_in, read_past_incidents
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts
from psi_core.windows.reading import JudgedWindow, by_factor, judge_windows, read_window, some_at_a_time
from psi_core.windows.sums import WindowResult, against_baseline, against_window
from psi_core.windows.window import Window, middle_of
from psi_core.wording import phrase

_MONTHS = 13


@dataclass(frozen=True)
class Standing:
    """One factor in one window."""

    parts: Sequence[JudgedWindow] = ()
    """Against the baseline: one for each version, the latest last. Empty where nothing was counted."""
    change: JudgedWindow | None = None
    """Against the window before."""

    @property
    def latest(self) -> JudgedWindow | None:
        return self.parts[-1] if self.parts else None


@dataclass(frozen=True)
class FactorFigures:
    name: str
    now: Standing
    """In the pack's window."""
    by_month: Mapping[Window, Standing]

    @property
    def _results(self) -> list[WindowResult]:
        return [judgement.result for standing in (*self.by_month.values(), self.now) for judgement in standing.parts]

    @property
    def versions(self) -> list[BaselineVersion]:
        """Those that any of its figures is on."""
        return list({result.version.version: result.version for result in self._results}.values())

    def first_period_on(self, version: BaselineVersion) -> date:
        return min(r.coverage.periods[0] for r in self._results if r.version.version == version.version)


@dataclass(frozen=True, kw_only=True)
class MonitorFigures:
    monitor: Monitor
    window: Window
    before: Window
    months: Sequence[Window]
    """Up to the window's last, without those before the first that was counted."""
    records: Mapping[date, PeriodRecord]
    factors: Mapping[str, FactorFigures]
    cohorts: Sequence[OutcomeJudgement]
    incidents: Sequence[PastIncident]

    def periods_with_rows(self, window: Window) -> list[date]:
        periods = window.periods(self.monitor.calendar)
        return [period for period in periods if period in self.records and self.records[period].row_count]

    def rows_in(self, window: Window) -> int:
        return sum(self.records[period].row_count for period in self.periods_with_rows(window))

    @property
    def uncounted(self) -> list[date]:
        return [period for period in self.window.periods(self.monitor.calendar) if period not in self.records]

    @property
    def failed(self) -> set[str]:
        """The factors that failed in a period and have no result there. A recount that fails keeps the old one."""
        counted = {
            (name, period)
            for name, factor in self.factors.items()
            for part in factor.now.parts
            for period in part.result.coverage.periods
        }
        return {
            name
            for period in self.periods_with_rows(self.window)
            for name in self.records[period].failed_factors
            if (name, period) not in counted
        }


@dataclass(frozen=True)
class ChapterSubject:
    """What gets a status and a chapter: a model, or those of a monitor's factors that are in no model."""

    figures: MonitorFigures
    model: ModelConfig | None
    factors: Sequence[FactorFigures]

    @property
    def score(self) -> FactorFigures | None:
        return self.figures.factors.get(self.model.score) if self.model else None

    @property
    def names(self) -> set[str]:
        return {factor.name for factor in self.factors} | ({self.model.score} if self.model else set())

    @property
    def cohorts(self) -> list[OutcomeJudgement]:
        names = self.names
        return [judgement for judgement in self.figures.cohorts if judgement.result.factor in names]

    @property
    def incidents(self) -> list[PastIncident]:
        """Its factors', and those of the whole monitor."""
        others = self.figures.factors.keys() - self.names
        return [incident for incident in self.figures.incidents if incident.subject.factor not in others]

    def impact(self, judgement: JudgedWindow | None) -> float | None:
        """How far the factor moves this model's mean score."""
        if not (self.model and judgement):
            return None
        return score_impacts(self.figures.monitor, judgement.result).get(self.model.name)


@dataclass(frozen=True)
class Pack:
    window: Window
    subjects: Sequence[ChapterSubject]
    actions: Sequence[Action]

    @property
    def monitors(self) -> list[MonitorFigures]:
        return list({subject.figures.monitor.name: subject.figures for subject in self.subjects}.values())


def read_pack(
    project: ProjectConfig, history: History, window: Window, *, monitor: str | None, model: str | None
) -> Pack:
    monitors = project.select(monitor)
    if model is not None:
        names = [each.name for chosen in monitors for each in chosen.models]
        if model not in names:
            owner = f"The monitor {monitor}" if monitor else "The config"
            raise InputError(f"{owner} has no model '{model}'.{did_you_mean(model, names)}")
        monitors = [chosen for chosen in monitors if any(each.name == model for each in chosen.models)]
    whole_log = read_log(history, monitors_of_others(history, project))
    log = [entry for entry in whole_log if project.local(entry.logged_at).date() <= window.last]
    subjects = [
        subject
        for chosen in monitors
        for subject in _subjects(_read_monitor(history, chosen, window, log))
        if model is None or (subject.model and subject.model.name == model)
    ]
    if not any(subject.figures.periods_with_rows(window) for subject in subjects):
        raise InputError(phrase("explain.error.nothing", window=str(window)))
    incidents = {incident.id for subject in subjects for incident in subject.incidents}
    return Pack(window, subjects, actions_in(log, monitors, incidents, window))


def _subjects(figures: MonitorFigures) -> list[ChapterSubject]:
    subjects, taken = [], set()
    for model in figures.monitor.models:
        listed = figures.monitor.inputs_of(model)
        # Imported points name a model's factors where the config does not.
        inputs = [
            f for f in figures.factors.values() if f.name in listed or (not listed and _has_points(figures, f, model))
        ]
        launch = model.baseline and model.baseline.start
        if model.score in figures.factors or not (launch and launch > figures.window.last):
            subjects.append(ChapterSubject(figures, model, [factor for factor in inputs if factor.name != model.score]))
        else:
            taken |= {name for name in listed if figures.monitor.own_model_of(name) is model}
    taken |= {name for subject in subjects for name in subject.names}
    rest = [factor for factor in figures.factors.values() if factor.name not in taken]
    return [*subjects, ChapterSubject(figures, None, rest)] if rest or not subjects else subjects


def _has_points(figures: MonitorFigures, factor: FactorFigures, model: ModelConfig) -> bool:
    return bool(factor.now.latest and model.name in score_impacts(figures.monitor, factor.now.latest.result))


def _read_monitor(history: History, monitor: Monitor, window: Window, log: Sequence[LogEntry]) -> MonitorFigures:
    calendar, periods = monitor.calendar, window.periods(monitor.calendar)
    months = [Window.month_of(middle_of(calendar, periods[-1]))]
    while len(months) < _MONTHS:
        months.insert(0, months[0].before)
    # A window that is shorter than a period has the period before it.
    before = window.before
    if periods[0] in before.periods(calendar):
        before = Window(calendar.shift(periods[0], -len(periods)), periods[0] - DAY)
    span = Window(min(months[0].before, before).first, calendar.last_day(periods[-1]))
    records = read_periods(history, monitor, calendar.period_of(span.first), periods[-1])
    first = min((period for period, record in records.items() if record.row_count), default=periods[-1])
    months = [month for month in months if month.last >= middle_of(calendar, first)]

    judging, factors = Judge(monitor, history, span.first), {}
    befores = {month: month.before for month in months} | {window: before}
    failed = {name for period in periods if period in records for name in records[period].failed_factors}
    for names in some_at_a_time(sorted({*read_baselines(history, monitor.name), *failed})):
        stored = by_factor(read_window(history, monitor, span, names))
        by_window = {each: _standings(judging, stored, each, befores[each]) for each in befores}
        for name in names:
            standings = {each: by_window[each].get(name, Standing()) for each in befores}
            if standings[window].parts or name in failed or (monitor.watches(name) and name in stored):
                factors[name] = FactorFigures(name, standings[window], {m: standings[m] for m in months})
    versions = {name: max(v.version for v in factor.versions) for name, factor in factors.items() if factor.versions}
    return MonitorFigures(
        monitor=monitor,
        window=window,
        before=before,
        months=months,
        records=records,
        factors=factors,
        cohorts=judge_cohorts(monitor, read_outcomes_as_of(history, monitor, window.last, versions)),
        incidents=read_past_incidents(history, monitor, window, log, versions),
    )


def _standings(
    judging: Judge, stored: Mapping[str, Sequence[StoredResult]], window: Window, before: Window
) -> dict[str, Standing]:
    """By factor. Each factor's results are in order of period. All are judged together, which is much faster."""
    calendar, windows = judging.monitor.calendar, (before, window)
    spans = [each.first_and_last(calendar) for each in windows]
    sums: list[WindowResult] = []
    changes: list[WindowResult] = []
    for results in stored.values():
        earlier, later = (_between(results, *span) for span in spans)
        sums += against_baseline(later, window, calendar)
        changes += against_window(earlier, later, windows, calendar)
    parts = group_by(judge_windows(judging, sums), lambda judgement: judgement.result.factor)
    change = {judgement.result.factor: judgement for judgement in judge_windows(judging, changes)}
    return {name: Standing(parts.get(name, []), change.get(name)) for name in stored}


def _between(results: Sequence[StoredResult], first: date, last: date) -> Sequence[StoredResult]:
    period_of = attrgetter("period")
    return results[bisect_left(results, first, key=period_of) : bisect_right(results, last, key=period_of)]
