"""The outcomes that a factor's explanation quotes, without reading every other factor's."""

from datetime import date

from psi_core.config.project import Monitor
from psi_core.history.database import History
from psi_core.outcomes.figures import read_outcomes
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts, latest_of


def latest_cohorts(monitor: Monitor, history: History, factor: str, period: date) -> list[OutcomeJudgement]:
    """For each outcome, the latest cohort up to the period that can be judged."""

    def judged(factors: list[str] | None, cohorts: list[date] | None) -> list[OutcomeJudgement]:
        results = read_outcomes(history, monitor, factors=factors, cohorts=cohorts, segments=False)
        return latest_of(
            [j for j in judge_cohorts(monitor, results) if j.result.factor == factor and j.result.cohort <= period]
        )

    found = judged([factor, *(model.score for model in monitor.models)], None)
    # Other factors can only make a check harder to fail, or take over the bad rate where no score has it.
    check_results = [(j.result.model, checked) for j in found for checked in j.check_results]
    if any(checked.problem or (checked.check == "bad_rate" and not model) for model, checked in check_results):
        return judged(None, [j.result.cohort for j in found])
    return found
