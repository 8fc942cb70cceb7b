"""A source's rows with their outcomes, which may come from a table of their own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_core.config.models import DecisionConfig
from psi_core.config.outcomes import LabelSource, OutcomeConfig
from psi_core.config.periods import Days
from psi_core.config.project import Monitor
from psi_core.config.source import SourceConfig
from psi_core.errors import InputError
from psi_core.warehouse.engines.duck import Files
from psi_core.warehouse.probes import Operand
from psi_core.warehouse.source import Source, Spans
from psi_core.wording import phrase

UNKNOWN, GOOD, BAD = LABELS = range(3)
_CONNECTION = ("url", "connect_args", "setup", "timeout", "retries")


@dataclass(frozen=True)
class Labels:
    sql: str
    """Gives each row one of the `LABELS`."""
    join: str = ""


class Labelled(Source):
    """The rows of some cohorts. To the counter, each cohort is a span for each of the `LABELS`."""

    def __init__(self, source: Source, labels: Labels, cohorts: Spans) -> None:
        vars(self).update(vars(source))
        self._plain, self.labels, self.cohorts = source, labels, cohorts

    @property
    def spans(self) -> list[Days]:
        return [days for days in self.cohorts or [(date.min, date.max)] for _ in LABELS]

    @property
    def cohort(self) -> str:
        return self._plain.position(self.cohorts)

    def position(self, spans: Spans) -> str:
        return f"(({self.cohort}) * {len(LABELS)} + {self.labels.sql})"

    def warn_of_bad_json(self, spans: Spans) -> None:
        """That was said when the periods were counted."""

    def rest_for(self, selected: str, spans: Spans) -> str:
        # The key of the join may be a feature.
        return super().rest_for(selected + self.labels.join, spans)

    def rest(self, spans: Spans, *conditions: str, join: str = "") -> str:
        return self._plain.rest(self.cohorts, *conditions, join=self.labels.join + join)


def own_labels(source: Source, outcome: OutcomeConfig) -> Labels:
    column = source.column(outcome.column)
    bad, good = _is_one_of(column, outcome.bad), _is_one_of(column, outcome.good)
    return Labels(f"CASE WHEN {bad} THEN {BAD} WHEN {good} THEN {GOOD} ELSE {UNKNOWN} END")


def without_refused(source: Source, labels: Labels, decisions: Sequence[DecisionConfig]) -> Labels:
    """A refused applicant has no outcome, though tables often give one a 0. Any of the decisions may approve a row."""
    if not decisions:
        return labels
    approved = " OR ".join(_is_one_of(source.column(each.column), each.approved) for each in decisions)
    undecided = " AND ".join(f"({source.column(each.column).category().missing()})" for each in decisions)
    return replace(labels, sql=f"CASE WHEN {approved} OR ({undecided}) THEN {labels.sql} ELSE {UNKNOWN} END")


def decisions_of(monitor: Monitor) -> list[DecisionConfig]:
    return [model.decision for model in monitor.models if model.decision]


def _is_one_of(column: Operand, values: Sequence[str]) -> str:
    return " OR ".join(map(column.means, values))


@contextmanager
def open_labels(source: Source, outcome: OutcomeConfig) -> Iterator[Labels]:
    source.retrying(source.connect)
    if outcome.source is None:
        yield own_labels(source, outcome)
        return
    wanted = [outcome.source.key, outcome.column]
    with (
        Source(_place(source.config, outcome.source), source.calendar, wanted=wanted) as labels,
        TemporaryDirectory(prefix="psi-monitor-") as scratch,
    ):
        labels.retrying(labels.open)
        ours, theirs = _comparable(source.column(outcome.source.key), labels.column(outcome.source.key))
        each = f"SELECT {theirs} AS psi_key, {own_labels(labels, outcome).sql} AS psi_each {labels.rest(None)}"
        # A key may have several labels. It is bad if any is, and its row is still counted once.
        table = f"(SELECT psi_key, MAX(psi_each) AS psi_label FROM ({each}) psi_all GROUP BY psi_key)"
        if isinstance(labels.engine, Files):
            # Each file has a connection of its own.
            path = str(Path(scratch, "labels.parquet"))
            with labels.running(table):
                labels.engine.connection.sql(table).write_parquet(path)
            table = f"read_parquet({source.engine.text(path)})"
        yield Labels(f"COALESCE(psi_label, {UNKNOWN})", f" LEFT JOIN {table} psi_labels ON {ours} = psi_labels.psi_key")


def _place(rows: SourceConfig, labels: LabelSource) -> SourceConfig:
    if bool(rows.file) != bool(labels.file):
        raise InputError(phrase("outcome.error.labels_elsewhere"))
    if labels.file:
        return SourceConfig(file=str(labels.file), where=labels.where, timeout=rows.timeout)
    connection = {name: getattr(rows, name) for name in _CONNECTION}
    return SourceConfig.model_construct(table=labels.table, query=labels.query, where=labels.where, **connection)


def _comparable(*keys: Operand) -> list[str]:
    """Where one key is a number and the other is not, they are compared as text."""
    mixed = len({key.is_number for key in keys}) > 1
    return [key.engine.to_text(key.sql) if mixed else key.sql for key in keys]
