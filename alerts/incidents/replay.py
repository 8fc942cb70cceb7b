"""What a policy would have sent, from stored counts. Nothing is stored or sent."""

from collections.abc import Mapping
from datetime import date
from itertools import count
from typing import Any

from pydantic import ValidationError

from alerts.incidents.causes import with_causes
from alerts.incidents.notices import grouped
from alerts.incidents.observations import observe_period
from alerts.incidents.outcomes import follow_cohorts
from alerts.incidents.tracker import Tracker
from alerts.message import Notice
from psi_core.config.monitor import MonitorConfig
from psi_core.config.project import Monitor
from psi_core.errors import InputError, require_in_order
from psi_core.history.database import History
from psi_core.history.periods import read_periods
from psi_core.outcomes.figures import read_outcomes
from psi_core.verdicts.judge import Judge
from psi_core.verdicts.outcomes import OutcomeJudgement, judge_cohorts


def replay(monitor: Monitor, history: History, start: date | None, end: date | None) -> list[Notice]:
    """In order of period, as if each had been a run of its own. Cohorts are judged by the labels that they have now."""
    require_in_order(start, end)
    first = start and monitor.calendar.period_of(start)
    judge, tracker = Judge(monitor, history, first), Tracker(monitor, today=date.min, new_ids=count(1))
    cohorts = judge_cohorts(monitor, read_outcomes(history, monitor, segments=False))
    records, notices, followed = list(read_periods(history, monitor, first, end).values()), [], 0
    for record in records:
        for seen in list(observe_period(judge, record, tracker.latest)):
            tracker.observe(seen)
        # Cohorts go on maturing after the last period that is stored.
        day_of_run = date.max if record is records[-1] and not end else monitor.calendar.days(record.period_start)[1]
        ripe = [judgement for judgement in cohorts if _ripe_on(judgement) <= day_of_run]
        if len(ripe) > followed:
            followed = len(ripe)
            for outcome in monitor.config.outcomes:
                follow_cohorts(tracker, [j for j in ripe if j.result.outcome.name == outcome.name])
        notices += grouped(with_causes(tracker, history, tracker.take_notices()))
        tracker.changed.clear()
    return notices


def _ripe_on(judgement: OutcomeJudgement) -> date:
    outcome = judgement.result.outcome
    return outcome.ripe_on(outcome.last_day_of_cohort(judgement.result.cohort))


def with_settings(config: MonitorConfig, thresholds: Mapping[str, Any], policy: Mapping[str, Any]) -> MonitorConfig:
    """The monitor's settings, with those that are not None put in their place."""
    changes = {}
    try:
        for key, values in (("thresholds", thresholds), ("alerts", policy)):
            if not isinstance(values, Mapping):
                raise InputError(f"`{key}` must be a dict of settings, as in the config.")
            own = getattr(config, key)
            changes[key] = own.model_validate(own.model_dump() | {k: v for k, v in values.items() if v is not None})
        tried = config.model_copy(update=changes)
        for factor in ["", *(config.factors or ())]:
            tried.thresholds_for(factor)
    except ValidationError as error:
        raise InputError(
            " ".join(": ".join([*map(str, e["loc"][:1]), e["msg"]]) + "." for e in error.errors())
        ) from None
    except ValueError as error:
        raise InputError(str(error)) from None
    return tried
