"""What an alert says, apart from how it is formatted or sent. The outbox stores a `Digest` as JSON."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from psi_core.stats.severity import Severity

Event = Literal[
    "opened",
    "escalated",  # a higher severity, or an early warning that came true
    "moved",  # still open, and the distribution moved again since the last notice
    "ongoing",  # nothing new; listed in a reminder
    "review",  # it was accepted until today, and is still open
    "resolved",
    "corrected",  # counted again after upstream repaired the data, and nothing is wrong
    "passed",  # began and ended among periods that were caught up in one run
    "rebaselined",
    "retired",  # the config no longer watches it
]
Kind = Literal[
    "drift",  # PSI or a feed check fired
    "feed",  # several factors went missing together
    "trend",  # early warning: PSI is climbing toward the threshold
    "no_data",
    "volume",
    "factor_failed",
    "run_failed",
]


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

    check: Literal["missing", "sentinel", "invalid", "flag", "below_range", "above_range"]
    label: str
    baseline_share: float
    current_share: float


class Approval(Content):
    cutoff: float
    baseline_rate: float
    current_rate: float


class Notice(Content):
    """News of one incident."""

    incident: int
    event: Event
    kind: Kind
    severity: Severity
    """For an incident that has ended, the worst severity it reached."""
    monitor: str
    period: date
    since: date
    factor: str | None = None
    factors: tuple[str, ...] = ()
    """For a feed fault, all the factors that went missing."""
    segment: dict[str, str | None] | None = None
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
    why: str | None = None
    """One sentence of explanation, in the digest's language. It may quote names from data."""
    error: str | None = None
    models: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    is_score: bool = False
    approval: Approval | None = None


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
    kind: Literal["alert", "reminder", "all_clear", "test", "refresh"]
    """`refresh` goes only to channels that track state, which forget what is not sent again."""
    created_at: datetime
    language: Literal["en", "zh"]
    notices: tuple[Notice, ...] = ()
    """In reading order: worst first."""
    monitors: tuple[MonitorState, ...] = ()
    mentions: tuple[str, ...] = ()
    """User ids or phone numbers from the config; `all` mentions everyone."""
    report_url: str | None = None
