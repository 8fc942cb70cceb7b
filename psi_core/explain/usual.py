"""What usual is, for the share that stands out most in a result."""

from dataclasses import dataclass

from psi_core.stats.comparisons import BASELINE
from psi_core.stats.timeline import tallies
from psi_core.verdicts.changes import column_of
from psi_core.verdicts.judge import Judged
from psi_core.wording import Phrase, phrase

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


@dataclass(frozen=True, kw_only=True)
class UsualRange:
    label: str
    """Of the bin, or of the feed check."""
    check: str | None
    share: float
    low: float
    high: float
    like: str
    """The periods that it is compared with: a weekday, `day` for any, `week` or `month`."""

    @property
    def in_words(self) -> Phrase:
        if self.check:
            what = phrase(f"term.check.{self.check}", label=self.label.lstrip("="))
        else:
            what = phrase("term.the_bin", label=phrase("term.bin.label", label=phrase("term.label", label=self.label)))
        like = phrase(f"term.ordinary.{self.like}")
        return phrase("term.usual", what=what, share=self.share, like=like, low=self.low, high=self.high)


def usual_range(judgement: Judged) -> UsualRange | None:
    result, context = judgement.result, judgement.context
    usual = context and context.usual
    if not (context and usual and result.comparison == BASELINE) or judgement.surge:
        return None
    fault = next((fault for fault in judgement.faults if fault.check != "flag"), None)
    if fault:
        column, label = column_of(fault, result), fault.label
    elif top_bins := result.top_bins(1):
        column, label = [b.label for b in result.binning.bins].index(top_bins[0].label), top_bins[0].masked.label
    else:
        return None
    like: str = context.past.calendar.length
    if usual.days_off and usual.weekdays.any() and usual.days_off.kind_of(result.period) == "ordinary":
        like = _WEEKDAYS[result.period.weekday()]
    low, high = usual.range_of(column, result.period, result.rows)
    share = float(tallies([result.current])[0, column]) / result.rows
    return UsualRange(label=label, check=fault and fault.check, share=share, low=low, high=high, like=like)
