"""Opens a monitor's source and its baseline's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from psi_core.config.periods import DAY
from psi_core.config.project import Monitor
from psi_core.errors import InputError
from psi_core.redaction import redact
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.tallies import volumes

NO_BASELINE = "The monitor has no `baseline`. Give one, or import counts with `baseline import`."


def _wanted(monitor: Monitor) -> list[str] | None:
    config = monitor.config
    return None if config.factors is None else [*map(config.column, monitor.named_factors), *config.segments]


def open_source(monitor: Monitor) -> Source:
    return Source(monitor.config.source, monitor.calendar, monitor.config.date_column, _wanted(monitor))


@dataclass(frozen=True)
class Sample:
    source: Source
    spans: Spans
    rows: int


def describe_sample(monitor: Monitor) -> str:
    """Where the baseline's rows are, in words that hold no URL."""
    baseline = monitor.config.baseline
    if baseline is None:
        return ""
    parts = [baseline.source.file or baseline.source.table or "a query"] if baseline.source else []
    return redact(", ".join(parts + [f"{baseline.start} to {baseline.end}"] * bool(baseline.start)))


@contextmanager
def baseline_sample(monitor: Monitor, source: Source, now: datetime) -> Iterator[Sample]:
    baseline = monitor.config.baseline
    if baseline is None:
        raise InputError(NO_BASELINE)
    if baseline.end and baseline.end >= monitor.calendar.today(now):
        raise InputError(f"The baseline window ends on {baseline.end}, which is not over yet. Choose an earlier end.")
    spans = [(baseline.start, baseline.end + DAY)] if baseline.start and baseline.end else None
    if baseline.source is None:
        yield _sample(monitor, source, spans)
        return
    config = baseline.source
    if not (config.url or config.file):
        inherited = {"url", "connect_args", "setup", "timeout", "retries"} - config.model_fields_set
        config = config.model_copy(update={key: getattr(source.config, key) for key in inherited})
    date_column = monitor.config.date_column if spans else None
    with Source(config, monitor.calendar, date_column, _wanted(monitor), config.rename) as own:
        own.statements = source.statements
        yield _sample(monitor, own, spans)


def _sample(monitor: Monitor, source: Source, spans: Spans) -> Sample:
    (rows,) = source.retrying(lambda: volumes(source, spans))
    if spans:
        source.retrying(source.require_readable_dates)
    if not rows:
        raise InputError(f"The baseline ({describe_sample(monitor)}) has no rows. Check its dates and the source.")
    return Sample(source, spans, rows)
