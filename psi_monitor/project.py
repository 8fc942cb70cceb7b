"""`Project`: everything that can be done with one config file. The command line is a thin layer over it.

What reads the warehouse, draws, or needs Prefect is imported where it is used, so that a short question is quick.
"""

import datetime as dt
import getpass
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flows.prefect_settings import apply_defaults
from flows.scheduling.launching import start_early
from psi_core.config.healthy import load_healthy_part
from psi_core.config.loading import load_for_reading
from psi_core.config.periods import parse_day
from psi_core.config.project import ProjectConfig
from psi_core.config.values import parse_duration, require_unit
from psi_core.errors import InputError, PsiError, require_in_order
from psi_core.failures import Failure, failure_lines
from psi_core.history import alerting
from psi_core.history.baselines import BaselineVersion, read_baselines
from psi_core.history.database import History, open_history
from psi_core.history.incidents import IncidentSummary, read_incidents
from psi_core.history.owners import departed_monitors, monitors_of_others
from psi_core.history.replaced import Replacement, read_replacements
from psi_core.history.results import Selection
from psi_core.logs import get_logger
from psi_core.runs.health import Health, health
from psi_core.runs.planning import Request
from psi_core.runs.pruning import Pruned, prune
from psi_core.stats.comparisons import parse_comparison
from psi_core.stats.segments import Segment
from psi_core.stats.severity import SEVERITIES, Severity
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.windows.window import Window, parse_window
from psi_core.wording import Language
from psi_monitor import listing, reading
from psi_monitor.explaining import explain_factor
from psi_monitor.frames import bins_frame, history_frame
from psi_monitor.results import (
    BaselineDetail,
    Diff,
    Explained,
    Records,
    Run,
    Status,
    StoredEntry,
    Trial,
    history_row,
    message_row,
    notice_row,
    version_row,
)

if TYPE_CHECKING:
    import pandas as pd

    from alerts.incidents.actions import Actor
    from alerts.message import Notice
    from flows.baselines import BaselineSummary
    from flows.config import Config
    from flows.pipeline import RunSummary
    from psi_core.report.scope import Rollup
    from psi_monitor.checking import Findings

log = get_logger(__name__)

Day = dt.date | str


def _day(day: Day | None) -> dt.date | None:
    return None if day is None else parse_day(day)


def _names(names: str | int | Sequence[str | int] | None) -> list[str]:
    return [str(names)] if isinstance(names, str | int) else list(map(str, () if names is None else names))


def _author(by: str | None) -> str:
    return by or getpass.getuser()


class Project:
    """A config file with its history. The file is read afresh by each call, and no connection is left open.

    Calls that only read the history need neither the warehouse nor any secret but the history's own.
    """

    def __init__(self, config: str | Path = "psi.yaml", *, clock: Callable[[], dt.datetime] | None = None) -> None:
        self.path = Path(config).absolute()
        self.now: Callable[[], dt.datetime] = clock or partial(dt.datetime.now, dt.UTC)
        apply_defaults()

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"

    def _config(self) -> Config:
        from flows.config import load_config

        return load_config(self.path)

    @contextmanager
    def _opened(self, config: ProjectConfig | None = None) -> Iterator[tuple[ProjectConfig, History]]:
        config = config or load_for_reading(self.path)
        with open_history(config, create=False) as history:
            yield config, history

    # Counting and alerting.

    def check(self) -> Findings:
        """Try the config, connections, columns and templates. Nothing is stored or sent."""
        from psi_monitor.checking import find_problems

        return find_problems(self._config(), self.now())

    def run(self, date: Day | None = None, *, monitor: str | None = None, direct: bool = True) -> Run:
        """Count the periods that are due, or the one that holds `date`, and alert. `direct=False` uses Prefect."""
        return self._execute(Request.for_run(_day(date)), monitor, direct=direct)

    def backfill(
        self,
        start: Day,
        end: Day,
        *,
        monitor: str | None = None,
        force: bool = False,
        notify: bool = False,
        direct: bool = True,
    ) -> Run:
        """Count every period in a range. It resumes where it stopped, and alerts only with `notify`."""
        request = Request("backfill", _day(start), _day(end), notify=notify, force=force)
        return self._execute(request, monitor, direct=direct)

    def _execute(self, request: Request, monitor: str | None, *, direct: bool) -> Run:
        if not direct:
            start_early()
        from flows.starting import start_run

        config, summary = start_run(self.path, request, _names(monitor), self.now(), direct=direct)
        return Run(summary, partial(self._results_of, config, summary))

    def _results_of(self, config: Config, summary: RunSummary, *, totals: bool = True) -> Records[StoredEntry]:
        entries: list[StoredEntry] = []
        if summary.counted:
            with self._opened(config) as (_, history):
                for run in summary.counted:
                    monitor = config.one(run.monitor)
                    judgements = run.read_results(monitor, history, totals=totals)
                    entries += listing.with_incidents(history, monitor, judgements, self.now())
        return Records(sorted(entries, key=lambda e: -e.result.psi) if totals else entries, history_row)

    def serve(
        self, *, port: int = 4200, limit: int | None = None, name: str | None = None, replace: bool = False
    ) -> None:
        """Run each monitor on its schedule, until stopped. If the config has `ui`, serve the console too."""
        from flows.starting import whole_config

        config = whole_config(self.path, self.now())
        from flows.scheduling.serving import serve
        from psi_monitor.ui.server import listening

        with listening(self) if config.ui else nullcontext():
            serve(config, self.path, name=name or self.path.stem, port=port, limit=limit, replace=replace)

    def deploy(self, *, pool: str = "psi-monitor", name: str | None = None, replace: bool = False) -> list[str]:
        """Register the schedules and flows with a Prefect work pool, and give the deployments' names."""
        # The secrets are the worker's business.
        config = load_for_reading(self.path)
        from flows.scheduling.deployments import deploy

        return deploy(config, self.path, name=name or self.path.stem, pool=pool, replace=replace)

    # Reading the history.

    def status(self, *, monitor: str | None = None) -> Status:
        """Each monitor's last good run, gaps and open incidents, and the unsent messages."""
        with self._opened() as (config, history):
            monitors = [health(chosen, history, self.now()) for chosen in config.select(monitor)]
            unsent = Records(alerting.unsent_messages(history, monitors_of_others(history, config)), message_row)
            return Status(Records(monitors, Health.to_row), unsent, departed_monitors(history, config))

    def results(self, factor: str | Sequence[str] | None = None, **filters: Any) -> Records[StoredEntry]:
        """All of `each_result`, as a list."""
        return Records(self.each_result(factor, **filters), history_row)

    def each_result(
        self,
        factor: str | Sequence[str] | None = None,
        *,
        monitor: str | None = None,
        start: Day | None = None,
        end: Day | None = None,
        comparison: str | None = None,
        severity: Severity | None = None,
        totals: bool = False,
        all_versions: bool = False,
    ) -> Iterator[StoredEntry]:
        """Stored results with their verdicts, in order of period. `severity` is the lowest that is wanted."""
        first, last, factors = _day(start), _day(end), _names(factor)
        require_in_order(first, last)
        if severity and severity not in SEVERITIES:
            raise InputError(f"No severity '{severity}'. Use one of {', '.join(SEVERITIES)}.")
        with self._opened() as (config, history):
            reading.require_factors(history, config.select(monitor), factors)
            for chosen in config.select(monitor):
                selection = Selection(
                    chosen.name,
                    start=first and chosen.calendar.period_of(first),
                    end=last,
                    factors=factors or None,
                    comparisons=[parse_comparison(comparison)] if comparison else None,
                    segments=not totals,
                    all_versions=all_versions,
                )
                judgements = listing.judged(history, chosen, selection, severity or "stable")
                yield from listing.with_incidents(history, chosen, judgements, self.now())

    def history(self, factor: str | Sequence[str] | None = None, **filters: Any) -> pd.DataFrame:
        """`results` as a DataFrame, with the same filters."""
        return history_frame(self.results(factor, **filters))

    def bins(self, factor: str | Sequence[str] | None = None, **filters: Any) -> pd.DataFrame:
        """A row for each bin of each result, with its label, counts and contribution. The filters are `results`'."""
        return bins_frame(self.results(factor, **filters))

    def explain(
        self,
        factor: str,
        date: Day | Window | None = None,
        *,
        against: Day | Window | None = None,
        segment: Segment | str | None = None,
        monitor: str | None = None,
    ) -> Explained:
        """Why a factor drifted in a window, by default the latest period, against the baseline or another window."""
        window, reference = None if date is None else parse_window(date), reading.reference_window(against)
        with self._opened() as (config, history):
            monitors = config.select(monitor)
            chosen = reading.segment_named(monitors, segment)
            explanation = explain_factor(
                history, monitors, str(factor), window, against=reference, segment=chosen, now=self.now()
            )
        return Explained(explanation, config.language)

    def diff(
        self,
        reference: Day | Window,
        current: Day | Window,
        *,
        factor: str | Sequence[str] | None = None,
        segment: Segment | str | None = None,
        monitor: str | None = None,
    ) -> Diff:
        """Each factor in one window against another window, or against `"baseline"`."""
        window, against = parse_window(current), reading.reference_window(reference)
        with self._opened() as (config, history):
            monitors = config.select(monitor)
            chosen = reading.segment_named(monitors, segment)
            return reading.diff(history, monitors, window, against, factors=_names(factor), segment=chosen)

    def outcomes(
        self,
        factor: str | Sequence[str] | None = None,
        *,
        monitor: str | None = None,
        outcome: str | None = None,
        start: Day | None = None,
        end: Day | None = None,
        totals: bool = False,
    ) -> Records[OutcomeJudgement]:
        """Each cohort's bad rates, IV, AUC and KS, with their verdicts. `totals` leaves out single segments."""
        first, last, factors = _day(start), _day(end), _names(factor)
        require_in_order(first, last)
        with self._opened() as (config, history):
            monitors = config.select(monitor)
            reading.require_factors(history, monitors, factors)
            found = reading.outcomes(history, monitors, outcome, start=first, end=last, segments=not totals)
        return Records((j for j in found if not factors or j.result.factor in factors), OutcomeJudgement.to_row)

    def report(
        self,
        out: str | Path = "psi-report.html",
        *,
        monitor: str | None = None,
        start: Day | None = None,
        end: Day | None = None,
        rollup: Rollup | None = None,
        language: Language | None = None,
    ) -> Path:
        """Write the report: one HTML file that works offline."""
        from psi_core.report import write_report

        with self._opened() as (config, history):
            scope: dict[str, Any] = {"monitor": monitor, "start": _day(start), "end": _day(end), "rollup": rollup}
            write_report(config, history, Path(out), now=self.now(), language=language, **scope)
        return Path(out)

    def export(
        self,
        out: str | Path = "psi-export.xlsx",
        *,
        monitor: str | None = None,
        start: Day | None = None,
        end: Day | None = None,
        rollup: Rollup | None = None,
        segments: bool = False,
        language: Language | None = None,
    ) -> Path:
        """Write results with their edges and counts to .xlsx or .csv."""
        from psi_core.report import write_export

        with self._opened() as (config, history):
            scope: dict[str, Any] = {"monitor": monitor, "start": _day(start), "end": _day(end), "rollup": rollup}
            write_export(config, history, Path(out), segments=segments, language=language, **scope)
        return Path(out)

    def pack(
        self,
        window: Day | Window,
        out: str | Path | None = None,
        *,
        model: str | None = None,
        monitor: str | None = None,
        language: Language | None = None,
    ) -> Path:
        """Write the governance pack of a month or another window, as .xlsx or as .html to print."""
        from psi_core.report import write_pack

        chosen = parse_window(window)
        path = Path(out or f"psi-pack-{chosen}.xlsx")
        with self._opened() as (config, history):
            write_pack(config, history, path, chosen, now=self.now(), monitor=monitor, model=model, language=language)
        return path

    # Incidents.

    def incidents(self, *, monitor: str | None = None, closed: bool = False) -> Records[IncidentSummary]:
        """Those that are open or pending. `closed` adds those that have ended."""
        since = dt.date.min if closed else None
        with self._opened() as (config, history):
            found = [read_incidents(history, m, self.now(), closed_since=since) for m in config.select(monitor)]
        return Records((incident for incidents in found for incident in incidents), IncidentSummary.to_dict)

    def silences(self, *, monitor: str | None = None) -> Records[alerting.Silence]:
        """Those that are in force or set ahead, with their times in the config's time zone."""
        with self._opened() as (config, history):
            names = [chosen.name for chosen in config.select(monitor)]
            active = [s for s in alerting.active_silences(history, self.now()) if any(map(s.covers, names))]
        local = [
            s._replace(starts_at=s.starts_at and config.local(s.starts_at), ends_at=config.local(s.ends_at))
            for s in active
        ]
        return Records(local, alerting.Silence._asdict)

    def log(self) -> Records[alerting.LogEntry]:
        """Every notice, and who did what and when."""
        with self._opened() as (config, history):
            ours = alerting.read_log(history, monitors_of_others(history, config))
            entries = [entry._replace(logged_at=config.local(entry.logged_at)) for entry in ours]
        return Records(entries, alerting.LogEntry.to_row)

    def unsent(self) -> Records[alerting.QueuedMessage]:
        with self._opened() as (config, history):
            ours = alerting.unsent_messages(history, monitors_of_others(history, config))
            messages = [message._replace(created_at=config.local(message.created_at)) for message in ours]
        return Records(messages, message_row)

    @contextmanager
    def _actor(self, monitor: str | None, by: str | None, *, whole_config: bool = False) -> Iterator[Actor]:
        """An error in one monitor does not stop actions on the others, unless the action needs the `whole_config`."""
        from alerts.incidents.actions import Actor

        config, broken, error = load_healthy_part(self.path)
        if error and (whole_config or monitor in broken):
            raise error
        if error:
            log.warning("%s", error)
        with open_history(config) as history:
            others = monitors_of_others(history, config)
            monitors = [chosen for chosen in config.select(monitor) if chosen.name not in others]
            if not monitors:
                raise InputError("The history has another config's monitor of this name. See `psi-monitor status`.")
            yield Actor(history, monitors, _author(by), config.local(self.now()), others)

    def acknowledge(
        self, *targets: str | int, note: str, monitor: str | None = None, by: str | None = None
    ) -> Records[IncidentSummary]:
        """Stop reminders until the incident escalates or moves. A target is a number, a factor pattern or a kind."""
        with self._actor(monitor, by) as actor:
            return Records(actor.acknowledge(_names(targets), note), IncidentSummary.to_dict)

    def accept(
        self, *targets: str | int, until: Day, note: str, monitor: str | None = None, by: str | None = None
    ) -> Records[IncidentSummary]:
        """Take the present level as the normal one until a review date. A further move is still notified."""
        with self._actor(monitor, by) as actor:
            return Records(actor.accept(_names(targets), parse_day(until), note), IncidentSummary.to_dict)

    def silence(
        self,
        *factors: str,
        duration: str | dt.timedelta,
        reason: str,
        start: Day | None = None,
        kind: str | None = None,
        incident: int | None = None,
        monitor: str | None = None,
        by: str | None = None,
    ) -> dt.datetime:
        """Hold back the notices of these factors, of one incident or of all, and give the time that this ends."""
        length = parse_duration(require_unit(duration))
        if incident is not None and (factors or start or kind):
            raise InputError("An incident is silenced from now, and by itself: give no factors, start or kind.")
        with self._actor(monitor, by, whole_config=incident is None) as actor:
            if incident is not None:
                return actor.silence_incident(incident, length, reason)
            return actor.silence(_names(factors), monitor, length, reason, start=_day(start), kind=kind)

    def unsilence(self, *silences: int, by: str | None = None) -> None:
        with self._actor(None, by) as actor:
            for silence in silences:
                actor.unsilence(silence)

    def replay(
        self,
        start: Day | None = None,
        end: Day | None = None,
        *,
        monitor: str | None = None,
        thresholds: Mapping[str, float | None] | None = None,
        alerts: Mapping[str, Any] | None = None,
    ) -> Records[Notice]:
        """The notices that stored periods give, with these in the place of the monitor's settings. Nothing is sent."""
        from alerts.incidents.replay import replay, with_settings

        with self._opened() as (config, history):
            notices: list[Notice] = []
            for chosen in config.select(monitor):
                tried = replace(chosen, config=with_settings(chosen.config, thresholds or {}, alerts or {}))
                notices += (n.worded(config.language) for n in replay(tried, history, _day(start), _day(end)))
        return Records(notices, notice_row)

    # Channels.

    def send(self) -> list[Failure]:
        """Send what waits in the outbox, without a run."""
        from alerts.outbox.delivery import deliver

        config = self._config()
        with self._opened(config) as (_, history):
            return deliver(config, history)

    def discard(self, channel: str, *, by: str | None = None) -> int:
        """Give up a channel's unsent messages, and say how many there were."""
        with self._actor(None, by, whole_config=True) as actor:
            return actor.discard(channel)

    def send_test(self, *channels: str) -> dict[str, list[Failure]]:
        """Send a message with made-up figures to these channels, or to all, and give what failed on each."""
        from alerts.outbox.direct import send_test

        config = self._config()
        return {name: send_test(config, name, self.now()) for name in config.channel_names(channels)}

    def preview(self, *channels: str) -> dict[str, str]:
        """The open incidents, or else a sample, as each channel would show them."""
        from alerts.outbox.direct import preview

        config = self._config()
        with self._opened(config) as (_, history):
            return {name: preview(config, history, name, self.now()) for name in config.channel_names(channels)}

    # Looking after the history.

    def replaced(self, *, monitor: str | None = None) -> Records[Replacement]:
        """The counts that recounts replaced, and that `restore` can put back."""
        with self._opened() as (config, history):
            found = [r for chosen in config.select(monitor) for r in read_replacements(history, chosen)]
        return Records((r._replace(replaced_at=config.local(r.replaced_at)) for r in found), Replacement._asdict)

    def restore(self, start: Day, end: Day, *, back: int = 1, monitor: str | None = None) -> Records[Replacement]:
        """Undo the last `back` recounts that changed each period in a range."""
        from psi_core.runs.restoring import restore

        with self._opened() as (config, history):
            undone = restore(config.one(monitor), history, parse_day(start), parse_day(end), back=back, now=self.now())
        return Records(undone, Replacement._asdict)

    def adopt(self, *, monitor: str | None = None) -> None:
        """Go on with a monitor's history although its source now gives other counts."""
        from psi_core.runs.identity import adopt

        with self._opened(self._config()) as (config, history):
            adopt(config.one(monitor), history)

    def erase(self, name: str, *, monitor: str | None = None) -> None:
        """Delete for good all that the history holds of a factor or a segment column, also of a former monitor."""
        from psi_core.history.erasing import erase

        with self._opened() as (config, history):
            erase(history, config, monitor or config.one().name, name)

    def prune(self, before: Day, *, whole: bool = False, monitor: str | None = None) -> Records[Pruned]:
        """Drop the segments' results of the months before a day, or with `whole` all their results."""
        with self._opened() as (config, history):
            return Records(prune(config.select(monitor), history, parse_day(before), whole=whole), Pruned._asdict)

    def retire(self, monitor: str, *, by: str | None = None) -> int:
        """Close the incidents of a monitor that has left the config, and say how many there were."""
        from alerts.outbox.delivery import deliver
        from alerts.retiring import retire_monitor

        config = self._config()
        with self._opened(config) as (_, history):
            closed = retire_monitor(config, history, monitor, _author(by), self.now())
            if failures := deliver(config, history):
                raise PsiError("\n".join(failure_lines(failures)))
        return closed

    # Baselines.

    def baselines(self, *, monitor: str | None = None) -> Records[BaselineVersion]:
        with self._opened() as (config, history):
            stored = [each for m in config.select(monitor) for each in read_baselines(history, m.name).values()]
        return Records((version for versions in stored for version in versions), version_row)

    def baseline(self, factor: str, version: int | None = None, *, monitor: str | None = None) -> BaselineDetail:
        """A factor's bins, counts and points; by default, of its newest version."""
        with self._opened() as (config, history):
            return reading.baseline_detail(history, config.one(monitor), factor, version)

    def fit_baseline(
        self,
        *factors: str,
        reason: str = "refit",
        effective: Day | None = None,
        monitor: str | None = None,
        by: str | None = None,
        direct: bool = True,
    ) -> BaselineSummary:
        """Fit the next version of these factors; else of those whose settings changed; else of all."""
        if not direct:
            start_early()
        from flows.baselines import fit_baselines
        from psi_core.baselines.create import Change

        config, change = self._config(), Change(self.now(), reason, _author(by), _day(effective))
        name = config.one(monitor).name
        if direct:
            return fit_baselines(config, name, factors, change)
        from flows.scheduling.calling import call_baseline

        return call_baseline(self.path, name, factors, change)

    def try_baseline(self, *factors: str, monitor: str | None = None) -> Trial:
        """What the latest periods would score after `fit_baseline`. Nothing is stored or sent."""
        from psi_core.baselines.trial import TrialScore, try_refit

        with self._opened(self._config()) as (config, history):
            scores, failures = try_refit(config.one(monitor), history, factors, self.now())
        return Trial(Records(scores, TrialScore._asdict), failures)

    def import_baseline(
        self,
        *files: str | Path,
        reason: str = "import",
        model: str | None = None,
        effective: Day | None = None,
        monitor: str | None = None,
        by: str | None = None,
        **file_options: Any,
    ) -> BaselineSummary:
        """Take a scorecard's bins, points and counts as a new version. Options: `encoding`, `sheet`, `decimal`."""
        from flows.baselines import import_baselines
        from psi_core.baselines.create import Change
        from psi_core.config.source import FileOptions
        from psi_core.scorecards import read_scorecard

        if not files:
            raise InputError("Name the file or files to import.")
        config, change = self._config(), Change(self.now(), reason, _author(by), _day(effective))
        card = read_scorecard(list(map(Path, files)), FileOptions(**file_options))
        return import_baselines(config, monitor, card, model, change)
