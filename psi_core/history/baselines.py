"""Baseline versions. Their bins and counts never change; segment counts and points may be added."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from typing import Any, Literal

import sqlalchemy as sa

from psi_core.grouping import group_by
from psi_core.history import tables
from psi_core.history.database import History
from psi_core.limits import MAX_NAMES_IN_SQL
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.segments import Segment
from psi_core.wording import Text, phrase, phrases

# Whose points they are, when they were imported before the config named a model.
UNNAMED_MODEL = "scorecard"
DEFAULT_REASONS = ("first run", "refit", "import")
Origin = Literal["fitted", "imported bins", "imported counts"]


@dataclass(frozen=True, kw_only=True)
class BaselineVersion:
    monitor: str
    factor: str
    version: int
    fingerprint: str
    period_length: str
    timezone: str
    effective_from: date | None
    """None: every period that is counted from its creation on."""
    origin: Origin
    sample: Text
    reason: str
    """The words of whoever made it, or one of the `DEFAULT_REASONS`."""
    author: str
    created_at: datetime
    binning: Binning
    counts: Counts
    segments: Mapping[str, Mapping[str, Counts]] = field(default_factory=dict)
    """By column and key. A column with no keys is one that the baseline's rows do not have."""
    points: Mapping[str, list[float]] = field(default_factory=dict)
    """By model, for each bin."""

    @property
    def reason_in_words(self) -> Text:
        return phrase(f"term.reason.{self.reason}") if self.reason in DEFAULT_REASONS else self.reason

    def reference(self, segment: Segment) -> Counts:
        """A segment's own baseline. One that the baseline never saw is compared with the whole."""
        return self.segments.get(segment.column, {}).get(segment.key, self.counts)


# Each factor's versions, oldest first.
Versions = dict[str, list[BaselineVersion]]


def made_together(versions: Iterable[BaselineVersion]) -> list[list[BaselineVersion]]:
    """In groups that one fit or import made, oldest first."""
    made = group_by(versions, lambda v: (v.created_at, v.version, v.origin, str(v.sample), v.reason, v.counts.rows))
    return [made[key] for key in sorted(made)]


def read_baselines(history: History, monitor: str, factors: Collection[str] | None = None) -> Versions:
    table = tables.baselines
    query = table.select().where(table.c.monitor == monitor).order_by(table.c.version, table.c.factor)
    if factors is not None and len(factors) <= MAX_NAMES_IN_SQL:
        query = query.where(table.c.factor.in_(factors))
    versions: Versions = {}
    for row in history.read(query):
        stored = row._asdict()
        stored["sample"] = phrases.from_json(stored.pop("sample_phrase"))
        stored["binning"] = Binning.from_dict(row.binning)
        stored["counts"] = Counts.from_list(row.counts)
        stored["segments"] = {
            column: {key: Counts.from_list(counts) for key, counts in keys.items()}
            for column, keys in row.segments.items()
        }
        versions.setdefault(row.factor, []).append(BaselineVersion(**stored))
    return versions


def add_baselines(history: History, versions: Iterable[BaselineVersion]) -> None:
    history.write(tables.baselines.insert(), list(map(_encoded, versions)))


def extend_baselines(history: History, versions: Iterable[BaselineVersion]) -> None:
    """Store segment counts or points that were added to existing versions."""
    with history.transaction():
        for row in map(_encoded, versions):
            history.put(tables.baselines, **{k: row[k] for k in ("monitor", "factor", "version", "segments", "points")})


def _encoded(version: BaselineVersion) -> dict[str, Any]:
    return {f.name: getattr(version, f.name) for f in fields(version)} | {
        "sample": str(version.sample),
        "sample_phrase": phrases.to_json(version.sample),
        "binning": version.binning.to_dict(),
        "counts": version.counts.to_list(),
        "segments": {column: {k: n.to_list() for k, n in keys.items()} for column, keys in version.segments.items()},
    }


def stored_monitors(history: History) -> list[str]:
    return sorted(row[0] for row in history.read(sa.select(tables.baselines.c.monitor).distinct()))
