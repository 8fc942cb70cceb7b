"""A monitor's outcomes, arranged for the report and the export."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from psi_core.grouping import group_by
from psi_core.history.database import History
from psi_core.outcomes.figures import read_outcomes
from psi_core.report.scope import Scope
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts, latest_of

_COHORTS_SHOWN = 13


def cohorts_in(scope: Scope, history: History, *, segments: bool = False) -> list[OutcomeJudgement]:
    """Up to the scope's end. Earlier cohorts stay, because the scope's own are often unripe."""
    judgements = judge_cohorts(scope.monitor, read_outcomes(history, scope.monitor, segments=segments))
    return [j for j in judgements if j.result.cohort <= scope.last_day(scope.end)]


@dataclass(frozen=True)
class OutcomeTables:
    name: str
    cohorts: list[date]
    ripe: list[date]
    series: dict[str, dict[date, OutcomeJudgement]]
    """By factor, the strongest in the baseline first."""

    @property
    def leads(self) -> list[list[OutcomeJudgement]]:
        """The series that get a table of their own: each score's or, without a score, the strongest factor's."""
        every = [list(cohorts.values()) for cohorts in self.series.values()]
        return [series for series in every if series[-1].result.model] or every[:1]

    @staticmethod
    def latest(series: Sequence[OutcomeJudgement]) -> OutcomeJudgement | None:
        return next(iter(latest_of(series)), None)


def outcome_tables(judgements: Sequence[OutcomeJudgement]) -> list[OutcomeTables]:
    tables = []
    for name, own in group_by(judgements, lambda j: j.result.outcome.name).items():
        # However long outcomes take, the unripe cohorts must not crowd out the mature ones.
        ripe = sorted({j.result.cohort for j in own if j.result.mature})
        unripe = sorted({j.result.cohort for j in own if not j.result.mature})
        cohorts = sorted({*ripe[-_COHORTS_SHOWN:], *unripe[-_COHORTS_SHOWN:]})
        series: dict[str, dict[date, OutcomeJudgement]] = {}
        for j in own:
            if j.result.cohort in cohorts:
                series.setdefault(j.result.factor, {})[j.result.cohort] = j
        strength = {j.result.factor: j.result.baseline_iv or 0 for j in own}
        strongest_first = dict(sorted(series.items(), key=lambda item: -strength[item[0]]))
        tables.append(OutcomeTables(name, cohorts, ripe[-_COHORTS_SHOWN:], strongest_first))
    return tables
