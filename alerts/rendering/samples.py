"""Made-up digests, for trying a channel and for checking custom templates."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import product
from math import log
from typing import Any, get_args

from alerts.message import Approval, BinMove, Digest, DigestKind, Event, Finding, MonitorState, Notice, Rates
from psi_core.history.incidents import OUTCOME_KINDS, Kind
from psi_core.outcomes.estimates import Estimate
from psi_core.verdicts.feed import Check
from psi_core.wording import LANGUAGES, Language, phrase

_EVENTS = [event for part in get_args(Event) for event in get_args(part)]
_WHY = phrase(
    "explain.mix_grew",
    share=0.82,
    factor="age",
    segment=phrase("explain.segment", column="channel", value="app"),
    before=0.2,
    now=0.55,
    rest="",
)


def sample_digest(language: Language, now: datetime, kind: DigestKind = "test") -> Digest:
    """A typical digest of this kind. One of kind `test` says in its title that it is a test."""
    period = now.date() - timedelta(days=1)
    notices = _notices(language, period)
    if kind in ("reminder", "refresh"):
        notices = [n.model_copy(update={"event": "ongoing"}) for n in notices if n.event != "resolved"]
    state = MonitorState(monitor="sample", period=period, rows=5000, factors=42, open_incidents=0)
    states = state, state.model_copy(update={"monitor": "cards", "open_incidents": 2})
    return Digest(
        id=f"sample-{kind}-{language}-{now:%Y%m%d%H%M%S%f}",
        kind=kind,
        created_at=now,
        language=language,
        notices=() if kind == "all_clear" else tuple(notices),
        monitors=states if kind == "all_clear" else (),
    )


def every_sample() -> Iterator[Digest]:
    """Digests with every kind, event and check, and with each optional field both set and unset."""
    now = datetime(2026, 4, 2, tzinfo=UTC)
    for language in LANGUAGES:
        for kind in get_args(DigestKind):
            yield sample_digest(language, now, kind)
        alert = sample_digest(language, now, "alert")
        bare = [
            Notice(
                incident=number,
                event=event,
                kind=kind,
                severity="moderate",
                monitor="sample",
                period=now.date(),
                since=now.date(),
                factor="age" if kind in ("drift", "trend", "factor_failed") else None,
                outcome="fpd7" if kind in OUTCOME_KINDS else None,
            )
            for number, (kind, event) in enumerate(product(get_args(Kind), _EVENTS))
        ]
        yield alert.model_copy(update={"notices": tuple(bare)})
        yield alert.model_copy(
            update={
                "notices": tuple(_filled(bare, alert.notices[0])),
                "mentions": ("all",),
                "report_url": "https://example.com/report.html",
            }
        )


def _filled(bare: list[Notice], drift: Notice) -> Iterator[Notice]:
    failed = {"error": "The column age is not in the source."}
    details: dict[str, dict[str, Any]] = {
        "feed": {"factors": ("income", "debt")},
        "no_data": {"rows": 0},
        "volume": {"rows": 1500, "usual_rows": 5000},
        "factor_failed": failed,
        "run_failed": failed,
        "ranking": {"factor": "score", "problem": "ranking_decayed", "evidence": "AUC fell."},
        "bad_rate": {"problem": "bad_rate_high", "evidence": "The bad rate rose."},
        "separation": {"factor": "age", "problem": "iv_collapsed", "evidence": "IV fell."},
        "outcome_failed": failed,
    }
    for notice in bare:
        if notice.kind in details:
            yield notice.model_copy(update=details[notice.kind])
        else:
            yield drift.model_copy(update=notice.model_dump(include={"incident", "event", "kind"}))
    variations: list[dict[str, Any]] = [
        *(
            {"findings": (Finding(check=check, label="=1", baseline_share=0.01, current_share=0.2),)}
            for check in get_args(Check)
        ),
        *({"comparison": name} for name in ("previous", "last_week", "trailing_7", "window_7")),
        *({"segment": {"channel": value}} for value in ("app", None)),
        {"new_values": {"60": 900}},
        {"expected": Estimate("fpd7", 0.031, 0.039), "decisions": Rates(baseline_rate=0.33, current_rate=0.28)},
        {
            "event": "moved",
            "moves": drift.bins[:2],
            "jumps": (Finding(check="missing", label="(missing)", baseline_share=0.1, current_share=0.2),),
        },
        {"is_score": True, "approval": Approval(cutoff=620, baseline_rate=0.3, current_rate=0.2)},
    ]
    for number, update in enumerate(variations, len(bare)):
        yield drift.model_copy(update={"incident": number, **update})


def _measured(*shares: tuple[str, str, float, float]) -> dict[str, Any]:
    """PSI and bins that agree with each other, from each bin's label, kind and two shares."""
    terms = [(now - before) * log(now / before) for _, _, before, now in shares]
    order = sorted(terms, reverse=True)
    bins = tuple(
        BinMove(
            label=label,
            kind=kind,
            baseline_share=before,
            current_share=now,
            drift_share=round(term / sum(terms), 4),
            rank=order.index(term) + 1,
        )
        for (label, kind, before, now), term in zip(shares, terms, strict=True)
    )
    return {"psi": round(sum(terms), 4), "bins": bins}


def _notices(language: Language, period: date) -> list[Notice]:
    shared: dict[str, Any] = {"monitor": "sample", "period": period, "threshold": 0.1, "rows": 5000}
    age = Notice(
        incident=1,
        event="escalated",
        kind="drift",
        severity="severe",
        since=period - timedelta(days=3),
        factor="age",
        verdict="drift",
        previous_psi=0.14,
        why=_WHY.in_language(language),
        models=("application_score_v3",),
        owners=("risk-models",),
        **_measured(
            ("<30", "range", 0.20, 0.43),
            ("30–40", "range", 0.30, 0.18),
            ("40–50", "range", 0.28, 0.22),
            ("≥50", "range", 0.20, 0.15),
            ("(missing)", "missing", 0.02, 0.02),
        ),
        **shared,
    )
    income = Notice(
        incident=2,
        event="opened",
        kind="drift",
        severity="moderate",
        since=period,
        factor="monthly_income",
        verdict="feed_fault",
        findings=(Finding(check="missing", label="(missing)", baseline_share=0.1, current_share=0.24),),
        **_measured(
            ("<5000", "range", 0.30, 0.26),
            ("5000–12000", "range", 0.35, 0.29),
            ("≥12000", "range", 0.25, 0.21),
            ("(missing)", "missing", 0.10, 0.24),
        ),
        **shared,
    )
    region = Notice(
        incident=3,
        event="resolved",
        kind="drift",
        severity="moderate",
        since=period - timedelta(days=9),
        factor="region",
        verdict="stable",
        psi=0.021,
        **shared,
    )
    return [age, income, region]
