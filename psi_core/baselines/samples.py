"""Opens a monitor's source and its baseline's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.config.source import BaselineConfig
from psi_core.errors import InputError
from psi_core.hashing import short_hash
from psi_core.history.alerting import read_mark, write_mark
from psi_core.history.database import History
from psi_core.redaction import redacted
from psi_core.warehouse.engines.duck import Files
from psi_core.warehouse.narrowing import narrowed
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.tallies import volumes
from psi_core.wording import Text, phrase

NO_BASELINE = phrase("error.no_baseline")


def _wanted(monitor: Monitor) -> list[str] | None:
    config = monitor.config
    # A condition may use any column.
    if config.patterns or any(model.where for model in monitor.models):
        return None
    decisions = [model.decision.column for model in monitor.models if model.decision]
    labels = [
        name for outcome in config.outcomes for name in (outcome.column, outcome.source and outcome.source.key) if name
    ]
    return [*map(config.column, monitor.named_factors), *config.segments, *decisions, *labels]


def _window(baseline: BaselineConfig) -> Spans:
    return [(baseline.start, baseline.end + DAY)] if baseline.start and baseline.end else None


def open_source(monitor: Monitor) -> Source:
    config = monitor.config
    window = _window(config.baseline) if config.baseline and not config.baseline.source else None
    return Source(config.source, monitor.calendar, config.date_column, _wanted(monitor), window=window)


@contextmanager
def remembered_source(monitor: Monitor, history: History) -> Iterator[Source]:
    """The history keeps a note of which files hold which days, so that the others need not be read."""
    with open_source(monitor) as source:
        files, name = source.engine, f"files {short_hash(monitor.name)}"
        if not isinstance(files, Files):
            yield source
            return
        mark = read_mark(history, name) or {}
        files.recall(mark.get(files.way_of_reading))
        yield source
        if (saved := files.archive.save()) != mark.get(files.way_of_reading):
            write_mark(history, name, {files.way_of_reading: saved})


@dataclass(frozen=True)
class Sample:
    source: Source
    spans: Spans
    rows: int


def describe_sample(monitor: Monitor) -> Text:
    """Where the baseline's rows are, in words that hold no URL."""
    baseline = monitor.config.baseline
    if baseline is None:
        return ""
    window = phrase("term.range", start=baseline.start, end=baseline.end)
    if baseline.source is None:
        return window
    source = redacted(baseline.source.file or baseline.source.table or phrase("term.sample.query"))
    return phrase("term.sample.window_of", source=source, window=window) if baseline.start else source


def is_over(monitor: Monitor, now: datetime) -> bool:
    """Whether the baseline's window has ended."""
    baseline = monitor.config.baseline
    return not (baseline and baseline.end and baseline.end >= monitor.calendar.today(now))


@contextmanager
def baseline_sample(monitor: Monitor, source: Source, now: datetime) -> Iterator[Sample]:
    baseline = monitor.config.baseline
    if baseline is None:
        raise InputError(NO_BASELINE)
    if not is_over(monitor, now):
        raise InputError(phrase("error.baseline_not_over", end=baseline.end))
    spans = _window(baseline)
    if baseline.source is None:
        yield _sample(monitor, narrowed(source, monitor.where), spans)
        return
    config = baseline.source
    if not (config.url or config.file):
        inherited = {"url", "connect_args", "setup", "timeout", "retries"} - config.model_fields_set
        config = config.model_copy(update={key: getattr(source.config, key) for key in inherited})
    date_column = monitor.config.date_column if spans else None
    with Source(config, monitor.calendar, date_column, _wanted(monitor), config.rename, spans) as own:
        own.statements = source.statements
        yield _sample(monitor, own, spans)


def _sample(monitor: Monitor, source: Source, spans: Spans) -> Sample:
    (rows,) = source.retrying(lambda: volumes(source, spans))
    if spans:
        source.retrying(source.require_readable_dates)
    if not rows:
        raise InputError(phrase("error.baseline_empty", sample=describe_sample(monitor)))
    return Sample(source, spans, rows)
