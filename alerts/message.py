"""What an alert says, apart from how it is formatted or sent. The outbox stores a `Digest` as JSON."""

from datetime import date, datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from psi_core.config.console import UiConfig
from psi_core.explain.usual import UsualRange
from psi_core.history.incidents import Ending, Kind, SharedCause
from psi_core.outcomes.estimates import Estimate
from psi_core.stats.severity import Severity
from psi_core.verdicts.feed import Check
from psi_core.verdicts.hidden import Surge
from psi_core.verdicts.outcomes import Problem
from psi_core.verdicts.verdict import Verdict
from psi_core.wording import Language, Text, phrases, worded

Event = (
    Literal[
        "opened",
        "escalated",  # a higher severity, or an early warning that came true
        "moved",  # still open, and the distribution moved again since the last notice
        "ongoing",  # nothing new; listed in a reminder
        "review",  # it was accepted until today, and is still open
    ]
    | Ending
)
DigestKind = Literal["alert", "reminder", "all_clear", "test", "refresh"]
# A phrase while the notice is kept with its incident, and plain text once it is in a channel's digest.
StoredText = Annotated[Text, PlainValidator(phrases.from_json), PlainSerializer(phrases.to_json)]


class Content(BaseModel):
    model_config = ConfigDict(frozen=True)


class BinMove(Content):
    label: str
    kind: str
    baseline_share: float
    current_share: float
    drift_share: float
    rank: int


class Finding(Content):
    """A feed check that fired, with the share of rows before and now."""

    check: Check
    label: str
    baseline_share: float
    current_share: float


class Rates(Content):
    baseline_rate: float
    current_rate: float


class Approval(Rates):
    """The score's pass rate, among the rows that have a score."""

    cutoff: float


class Notice(Content):
    """One event of one incident."""

    incident: int
    event: Event
    kind: Kind
    severity: Severity
    """For an incident that has ended, the worst severity it reached."""
    monitor: str
    period: date
    since: date
    factor: str | None = None
    title: str | None = None
    """The factor's, from the config."""
    factors: tuple[str, ...] = ()
    """All the factors that share its `cause`, if there are several."""
    cause: SharedCause | None = None
    segment: dict[str, str | None] | None = None
    verdict: Verdict | None = None
    """Of the result behind it, if there is one."""
    comparison: str = "baseline"
    psi: float | None = None
    previous_psi: float | None = None
    """PSI at the last notice of this incident."""
    threshold: float | None = None
    rows: int | None = None
    usual_rows: int | None = None
    bins: tuple[BinMove, ...] = ()
    """In their natural order. Labels of values that few rows share are already masked."""
    moves: tuple[BinMove, ...] = ()
    """The bins that moved most since the last notice, whose shares stand in the baseline's place."""
    new_values: dict[str, int] = {}
    """Categories outside the baseline's bins, with their row counts."""
    findings: tuple[Finding, ...] = ()
    jumps: tuple[Finding, ...] = ()
    """The findings that grew since the last notice, whose shares stand in the baseline's place."""
    usual: UsualRange | None = None
    surge: Surge | None = None
    why: StoredText | None = None
    """One sentence of explanation. It may quote names from data."""
    error: StoredText | None = None
    note: StoredText | None = None
    """One sentence on how it was found, or on what is still wrong."""
    models: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    is_score: bool = False
    is_segment_column: bool = False
    """For `factor_failed`: `factor` names a segment column."""
    approval: Approval | None = None
    decisions: Rates | None = None
    """The real approval rate."""
    weight: float = 0
    """The factor's largest share of a model's importance."""
    expected: Estimate | None = None
    """What the drift is likely to do to the bad rate."""
    outcome: str | None = None
    problem: Problem | None = None
    evidence: StoredText | None = None
    """For an incident of an outcome: the cohort's figures, in a sentence."""
    url: str | None = None
    """Its incident's page in the console."""

    @property
    def values_may_be_rare(self) -> bool:
        """The baseline has rows outside its categories too, so `new_values` may only have been rare in it."""
        return any(move.kind == "other" and move.baseline_share for move in self.bins)

    @property
    def has_ended(self) -> bool:
        return self.event in get_args(Ending)

    def restated(self, event: Event) -> Self:
        """Sent again, without what was new in it the first time."""
        return self.model_copy(update={"event": event, "previous_psi": None, "moves": (), "jumps": ()})

    def linked(self, ui: UiConfig | None, language: Language) -> Self:
        return self.model_copy(update={"url": ui and ui.incident_url(self.incident, language)})

    def worded(self, language: Language) -> Self:
        texts = {"why": self.why, "evidence": self.evidence, "error": self.error, "note": self.note}
        return self.model_copy(update={name: worded(text, language) for name, text in texts.items() if text})


class MonitorState(Content):
    """One line of the all-clear summary."""

    monitor: str
    period: date
    rows: int
    factors: int
    open_incidents: int


class Digest(Content):
    """One message to one channel."""

    id: str
    kind: DigestKind
    """`refresh` goes only to channels that track state, which forget what is not sent again."""
    created_at: datetime
    language: Language
    notices: tuple[Notice, ...] = ()
    """In reading order: worst first."""
    monitors: tuple[MonitorState, ...] = ()
    mentions: tuple[str, ...] = ()
    """User ids or phone numbers from the config; `all` mentions everyone."""
    report_url: str | None = None
