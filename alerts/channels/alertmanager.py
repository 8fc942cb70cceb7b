"""Prometheus Alertmanager: one alert for each incident, sent again on every run."""

import json
import re
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from alerts.channels.http import HttpChannel, Request, encode
from alerts.message import Digest, Notice
from alerts.rendering import Draft, Templates
from alerts.rendering.escaping import full_width
from alerts.rendering.sanitize import shorten
from psi_core.config.values import Duration, between
from psi_core.wording.formats import precise_psi

_PATH = "/api/v2/alerts"
# One incident can pass between the first three kinds, so they share a name.
_NAMES = {
    "drift": "PsiFactorDrift",
    "trend": "PsiFactorDrift",
    "feed": "PsiFactorDrift",
    "no_data": "PsiNoData",
    "volume": "PsiVolume",
    "factor_failed": "PsiFactorFailed",
    "run_failed": "PsiRunFailed",
    "ranking": "PsiRankingDecay",
    "bad_rate": "PsiBadRate",
    "separation": "PsiFactorPower",
    "outcome_failed": "PsiOutcomeFailed",
}
_OWN_LABELS = ("alertname", "incident", "monitor", "factor", "segment")
_LABEL_LENGTH = 200
# Alertmanager ignores an end that its own clock has not reached, and keeps the later one that it holds.
_CLOCK_SKEW = timedelta(minutes=10)
_TEST_HOLD = timedelta(minutes=10)


class Alertmanager(HttpChannel):
    type: Literal["alertmanager"]
    hold: Annotated[Duration, between(timedelta(hours=1), timedelta(days=400))] = timedelta(days=35)
    """How long an alert fires without being sent again. It must outlast the gap between two runs."""
    labels: dict[str, str] = Field(default_factory=dict)
    """Labels added to every alert, for Alertmanager's routes."""

    tracks_state: ClassVar[bool] = True

    @field_validator("labels")
    @classmethod
    def _are_free_names(cls, labels: dict[str, str]) -> dict[str, str]:
        for name in labels:
            if name in _OWN_LABELS or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise ValueError(
                    f"'{name}' cannot be a label: use letters, digits and _, and none of {', '.join(_OWN_LABELS)}"
                )
        return labels

    def preview(self, digest: Digest, templates: Templates) -> str:
        return json.dumps(self._alerts(digest, templates, digest.created_at), ensure_ascii=False, indent=2)

    def _request(self, digest: Digest, templates: Templates, now: datetime) -> Request:
        parts = urlsplit(self._address())
        url = parts._replace(path=parts.path.rstrip("/").removesuffix(_PATH) + _PATH).geturl()
        return Request(url, encode(self._alerts(digest, templates, now)))

    def _alerts(self, digest: Digest, templates: Templates, now: datetime) -> list[dict[str, Any]]:
        now = now.astimezone(UTC)
        past = now - _CLOCK_SKEW
        until = now + (_TEST_HOLD if digest.kind == "test" else self.hold)
        alerts = []
        for notice in digest.notices:
            alone = digest.model_copy(update={"notices": (notice,), "monitors": ()})
            alert = {
                "labels": self._labels(notice, test=digest.kind == "test"),
                "annotations": templates.fit(alone, _annotations, fits=lambda _: True),
                "startsAt": min(datetime.combine(notice.since, time(), UTC), past).isoformat(),
                "endsAt": (past if notice.has_ended else until).isoformat(),
            }
            if url := notice.url or digest.report_url:
                alert["generatorURL"] = url
            alerts.append(alert)
        return alerts

    def _labels(self, notice: Notice, *, test: bool) -> dict[str, str]:
        """Labels are an alert's identity, so they hold only what never changes in an incident's life."""
        segment = (notice.segment or {}).items()
        own = {
            "alertname": "PsiTest" if test else _NAMES[notice.kind],
            "incident": str(notice.incident),
            "monitor": notice.monitor,
            "factor": notice.factor,
            "segment": ",".join(f"{column}={value or ''}" for column, value in segment),
        }
        return self.labels | {name: shorten(value, _LABEL_LENGTH) for name, value in own.items() if value}


def _annotations(draft: Draft) -> dict[str, str]:
    entry = draft.message.entries[0]
    notice = entry.notice
    annotations = {
        "summary": full_width(f"{entry.subject} · {entry.status}"),
        "description": draft.render("alertmanager.j2"),
        "severity": notice.severity,
        "kind": notice.kind,
        "period": notice.period.isoformat(),
        "psi": "" if notice.psi is None else precise_psi(notice.psi),
        "incident_url": notice.url or "",
        "mentions": " ".join(draft.shown.mentions),
    }
    return {name: value for name, value in annotations.items() if value}
