"""What a period's drift is likely to cost, before any of its outcomes is known."""

from dataclasses import dataclass

from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.history.outcomes import BASELINE_COHORT, read_cohorts
from psi_core.history.results import StoredResult
from psi_core.outcomes.figures import reference
from psi_core.wording import Phrase, phrase


@dataclass(frozen=True)
class Estimate:
    """The expected bad rate of the baseline's rows and of the period's, by one factor's bins."""

    outcome: str
    baseline_rate: float
    current_rate: float

    @property
    def harm(self) -> float:
        """As a ratio, which outcomes with different bad rates have in common."""
        return self.current_rate / self.baseline_rate if self.baseline_rate else 1.0

    @property
    def in_words(self) -> Phrase:
        return phrase("outcome.estimate", outcome=self.outcome, before=self.baseline_rate, now=self.current_rate)


def estimates(monitor: Monitor, history: History, result: StoredResult) -> list[Estimate]:
    """For each outcome whose baseline is mature."""
    version, found = result.version, []
    for outcome in monitor.config.outcomes:
        for record in read_cohorts(history, monitor.name, outcome, cohorts=[BASELINE_COHORT], factors=[result.factor]):
            if record.version == version.version and (baseline := reference(record, result.segment)):
                before = result.baseline if result.comparison.against_baseline else version.reference(result.segment)
                sides = before, result.current
                found.append(Estimate(outcome.name, *(baseline.expected_bad_rate(side.bins) for side in sides)))
    return found
