"""What `Project` returns. Each is typed, converts to plain data, and shows itself in a notebook."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from psi_core import explain
from psi_core.history.alerting import QueuedMessage
from psi_core.history.baselines import BaselineVersion
from psi_core.history.incidents import IncidentSummary
from psi_core.history.results import StoredResult
from psi_core.runs.accounts import Account
from psi_core.runs.health import Health
from psi_core.stats.result import Result
from psi_core.verdicts.verdict import Judgement, Verdict
from psi_core.windows.sums import WindowResult
from psi_core.wording import Language, Phrase, say

if TYPE_CHECKING:
    import pandas as pd

    from alerts.message import Notice
    from flows.pipeline import RunSummary
    from psi_core.baselines.trial import TrialScore
    from psi_core.failures import Failure

_ROWS_SHOWN = 40


class Records[T](list[T]):
    """A list that is also a table."""

    def __init__(self, items: Iterable[T], as_row: Callable[[T], dict[str, Any]]) -> None:
        super().__init__(items)
        self._as_row = as_row

    def rows(self) -> list[dict[str, Any]]:
        return list(map(self._as_row, self))

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows())

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False, max_rows=_ROWS_SHOWN) if self else "[]"

    def _repr_html_(self) -> str:
        return self.to_frame().to_html(index=False, max_rows=_ROWS_SHOWN) if self else "<p>None.</p>"


@dataclass(frozen=True, slots=True)
class Entry[R: Result]:
    """A result with its verdict, and the incident that it belongs to, if any."""

    judgement: Judgement[R]
    incident: IncidentSummary | None = None
    alert: Account | None = None
    """If it calls for an alert: that it was notified, or why not."""

    @property
    def result(self) -> R:
        return self.judgement.result

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    def to_dict(self) -> dict[str, Any]:
        incident = self.incident and {"id": self.incident.id, "state": self.incident.state}
        return self.judgement.to_dict() | {"incident": incident, "alert": self.alert}


StoredEntry = Entry[StoredResult]
KEY_COLUMNS = ["monitor", "period", "factor", "segment_column", "segment_value", "comparison", "baseline_version"]
HISTORY_COLUMNS = [
    *KEY_COLUMNS,
    *("psi", "severity", "verdict", "p_value", "rows", "missing_rate", "top_bin", "top_bin_share"),
    *("incident", "incident_state", "alert"),
]


def key_row(result: StoredResult) -> dict[str, Any]:
    version = result.version
    values = version.monitor, result.period, result.factor, *result.segment, str(result.comparison), version.version
    return dict(zip(KEY_COLUMNS, values, strict=True))


def history_row(entry: StoredEntry) -> dict[str, Any]:
    result, shares = entry.result, entry.result.measures.drift_shares
    return key_row(result) | {
        "psi": result.psi,
        "severity": result.severity,
        "verdict": entry.verdict,
        "p_value": result.p_value,
        "rows": result.rows,
        "missing_rate": result.missing_rate,
        "top_bin": result.binning.bins[shares.argmax()].label if result.psi else None,
        "top_bin_share": float(shares.max()),
        "incident": entry.incident and entry.incident.id,
        "incident_state": entry.incident and entry.incident.state,
        "alert": entry.alert,
    }


class Diff(Records[Entry[WindowResult]]):
    """Two windows' results, the largest PSI first."""

    def __init__(self, entries: Iterable[Entry[WindowResult]], left_out: list[Phrase]) -> None:
        super().__init__(entries, _window_row)
        self.left_out = left_out
        """Why each factor that only one window has, or has on other bins, is not compared."""


def _window_row(entry: Entry[WindowResult]) -> dict[str, Any]:
    result = entry.result
    row = {key: value for key, value in history_row(entry).items() if not key.startswith(("incident", "alert"))}
    return row | {
        "period": str(result.coverage.window),
        "comparison": str(result.against.window if result.against else result.comparison),
        "periods_summed": len(result.coverage.periods),
    }


def version_row(version: BaselineVersion) -> dict[str, Any]:
    return {
        "monitor": version.monitor,
        "factor": version.factor,
        "version": version.version,
        "effective_from": version.effective_from and str(version.effective_from),
        "origin": version.origin,
        "sample": str(version.sample),
        "rows": version.counts.rows,
        "created": f"{version.created_at:%Y-%m-%d}",
        "author": version.author,
        "reason": version.reason,
    }


def message_row(message: QueuedMessage) -> dict[str, Any]:
    return {"channel": message.channel, "queued": message.created_at.isoformat(), "error": message.error}


def notice_row(notice: Notice) -> dict[str, Any]:
    shown = (
        "period",
        "monitor",
        "incident",
        "factor",
        "factors",
        "segment",
        "kind",
        "verdict",
        "event",
        "severity",
        "psi",
    )
    return {name: getattr(notice, name) for name in shown}


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{escape(line)}</p>" for line in lines)


@dataclass(frozen=True, repr=False)
class Run:
    """A run or a backfill that has finished all it could."""

    summary: RunSummary
    results: Callable[..., Records[StoredEntry]]
    """Reads what the history now holds for its periods, worst first. `totals=False` adds segments and comparisons."""

    @property
    def problems(self) -> list[str]:
        return self.summary.problems

    @property
    def ok(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        spans = [f"{m.monitor}: {m.periods[0]} to {m.periods[-1]}" for m in self.summary.monitors if m.periods]
        return "\n".join([*spans, f"Notices: {len(self.summary.notices)}", *(f"Failed: {p}" for p in self.problems)])

    def _repr_html_(self) -> str:
        return _paragraphs(repr(self).splitlines()) + self.results()._repr_html_()


@dataclass(frozen=True)
class Status:
    monitors: Records[Health]
    unsent: Records[QueuedMessage]
    departed: dict[str, int]
    """The open incidents of each monitor that has left the config."""

    @property
    def healthy(self) -> bool:
        """Whether the job is doing its work. Drift is no fault of the job."""
        return not self.unsent and not any(monitor.problem for monitor in self.monitors)

    @property
    def incidents(self) -> Records[IncidentSummary]:
        return Records((i for monitor in self.monitors for i in monitor.incidents), IncidentSummary.to_dict)

    def to_dict(self) -> dict[str, Any]:
        monitors = [monitor.to_dict() for monitor in self.monitors]
        return {"healthy": self.healthy, "monitors": monitors, "unsent": self.unsent.rows(), "departed": self.departed}

    def _repr_html_(self) -> str:
        tables = [table._repr_html_() for table in (self.monitors, self.incidents, self.unsent) if table]
        return _paragraphs(["Healthy." if self.healthy else "The job needs care."]) + "".join(tables)


@dataclass(frozen=True, repr=False)
class Explained:
    """An explanation, worded in the config's language."""

    explanation: explain.Explanation
    language: Language

    @property
    def result(self) -> StoredResult:
        return self.explanation.result

    @property
    def verdict(self) -> Verdict:
        return self.explanation.judgement.verdict

    @property
    def sentences(self) -> list[str]:
        return [sentence.in_language(self.language) for sentence in explain.sentences(self.explanation)]

    def to_dict(self) -> dict[str, Any]:
        return self.explanation.to_dict()

    def __repr__(self) -> str:
        result = self.result
        about = [
            result.version.monitor,
            str(result.coverage.window if isinstance(result, WindowResult) else result.period),
        ]
        if isinstance(result, WindowResult) and result.against:
            about.append(say("explain.against", self.language, window=result.against.window))
        return "\n".join([", ".join(about), *self.sentences])

    def _repr_html_(self) -> str:
        return _paragraphs(repr(self).splitlines()) + self.result._repr_html_()


@dataclass(frozen=True)
class BaselineDetail:
    version: BaselineVersion
    points: dict[str, list[float]]
    """By model, for each bin."""

    @property
    def bins(self) -> Records[dict[str, Any]]:
        counts = self.version.counts
        rows = [
            {"bin": b.label, "rows": counts.bins[i], "share": counts.bins[i] / counts.rows}
            | {f"points in {model}": points[i] for model, points in self.points.items()}
            for i, b in enumerate(self.version.binning.bins)
        ]
        return Records(rows, dict)

    def to_dict(self) -> dict[str, Any]:
        stored = {"counts": self.version.counts.bins, "points": self.points}
        return version_row(self.version) | self.version.binning.to_dict() | stored

    def _repr_html_(self) -> str:
        return _paragraphs([f"{self.version.factor}, version {self.version.version}"]) + self.bins._repr_html_()


@dataclass(frozen=True)
class Trial:
    """What the latest periods would score after a refit."""

    scores: Records[TrialScore]
    failures: list[Failure]

    def _repr_html_(self) -> str:
        return _paragraphs(f"{f.name}: {f.reason}" for f in self.failures) + self.scores._repr_html_()
