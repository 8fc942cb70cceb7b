"""How the numbers were made, as the report and the pack say it."""

from collections.abc import Iterable, Sequence
from typing import Any

from psi_core.config.project import Monitor
from psi_core.grouping import group_by
from psi_core.stats.severity import Thresholds
from psi_core.wording import Phrase, phrase


def method_notes(monitors: Sequence[Monitor], epsilons: Iterable[float | None], *, rolled_up: bool) -> list[Phrase]:
    """`epsilons` are the empty-bin rules that the results were scored by."""
    alike = group_by(monitors, lambda monitor: tuple(_rule(monitor).values())).values()
    rules = [phrase("report.method_rule", monitor=[m.name for m in group], **_rule(group[0])) for group in alike]
    notes = [phrase("report.method_formula"), *rules, phrase("report.method_noise")]
    for epsilon in dict.fromkeys(epsilons):
        if epsilon:
            notes.append(phrase("report.method_epsilon", rule=phrase("report.method_empty_epsilon"), epsilon=epsilon))
        else:
            notes.append(phrase("report.method_empty_half_row"))
    if rolled_up:
        notes.append(phrase("report.method_rollup"))
    if any(monitor.models for monitor in monitors):
        notes.append(phrase("report.method_impact"))
    return notes


def _rule(monitor: Monitor) -> dict[str, Any]:
    policy, thresholds = monitor.config.alerts, monitor.config.thresholds.over(Thresholds())
    return dict(
        severity=phrase(f"term.severity.{policy.severity}"),
        p=policy.p_value,
        rows=policy.min_rows,
        zone=monitor.calendar.zone.key,
        **vars(thresholds),
    )
