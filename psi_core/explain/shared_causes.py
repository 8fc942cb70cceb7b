"""The cause that a factor's alert may share with others: its group, a kind of feed fault, or a segment's growth."""

from collections.abc import Collection, Mapping
from datetime import date

from psi_core.config.project import Monitor
from psi_core.explain.explanation import Explanation
from psi_core.history.incidents import SharedCause
from psi_core.stats.labels import RARE_VALUE

# The part of a drift that a change of mix must explain, for it to be the cause.
_MOSTLY = 0.5
# The checks that one broken feed sets off in many factors. The first that fires names the fault.
_SHARED_CHECKS = ("missing", "sentinel", "invalid", "below_range", "above_range")


def shared_causes(
    monitor: Monitor, explanations: Collection[Explanation], began: Mapping[str, date]
) -> dict[str, SharedCause]:
    """By factor. All the explanations are of totals, and `began` says when each factor's alert did."""
    causes = {}
    for e in explanations:
        if cause := _cause(monitor, e, began[e.result.factor]):
            causes[e.result.factor] = cause
    # The segment column's own drift is that same change of mix.
    mixes = {cause.name: cause for cause in causes.values() if cause.kind == "mix"}
    for e in explanations:
        if (mix := mixes.get(monitor.config.column(e.result.factor))) and not e.deciding.faults:
            causes[e.result.factor] = mix
    return causes


def feed_cause(monitor: Monitor, factor: str, checks: Collection[str], began: date) -> SharedCause | None:
    if group := monitor.config.factor(factor).group:
        return SharedCause(kind="group", name=group, began=began)
    check = next((check for check in _SHARED_CHECKS if check in checks), None)
    return SharedCause(kind="feed", name=check, began=began) if check else None


def _cause(monitor: Monitor, e: Explanation, began: date) -> SharedCause | None:
    if not e.deciding.faults and e.causes and e.causes[0].mix >= _MOSTLY * e.result.psi:
        by_mix = e.causes[0]
        # Whichever segment this factor minds most, the cause goes by the one that grew.
        part = max(by_mix.parts, key=lambda part: part.current_share - part.baseline_share)
        return SharedCause(
            kind="mix",
            name=by_mix.column,
            value=part.segment if e.may_name(part) else RARE_VALUE,
            began=began,
            before=part.baseline_share,
            now=part.current_share,
        )
    return feed_cause(monitor, e.result.factor, e.deciding.checks, began)
