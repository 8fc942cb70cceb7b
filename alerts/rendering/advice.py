"""Which action a notice calls for. The words for each are in the catalogue."""

from alerts.message import Notice
from psi_core.history.incidents import OUTCOME_KINDS

_FOR_CHECK = {
    "missing": "feed",
    "sentinel": "encoding",
    "invalid": "encoding",
    "flag": "flag",
    "below_range": "range",
    "above_range": "range",
}


def action_for(notice: Notice) -> str | None:
    """Signs of broken data come first: a model should not be refitted to a fault."""
    if notice.has_ended:
        return None
    if notice.event == "review":
        return "review"
    if notice.kind in OUTCOME_KINDS:
        return notice.kind
    if notice.kind == "volume":
        return "volume_high" if (notice.rows or 0) > (notice.usual_rows or 0) else "volume_low"
    if notice.factors and notice.cause and notice.cause.kind == "mix":
        return "moderate"
    if notice.kind != "drift" and not notice.findings:
        return notice.kind
    if notice.findings:
        return _FOR_CHECK[notice.findings[0].check]
    if notice.new_values:
        return "rare_values" if notice.values_may_be_rare else "new_values"
    if notice.is_score:
        return "score"
    return "severe" if notice.severity == "severe" else "moderate"
