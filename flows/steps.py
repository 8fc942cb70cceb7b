"""The steps of a run, as plain functions. Each owns its retries, and returns its failures so that the run goes on."""

from collections.abc import Sequence
from datetime import datetime

from alerts.outbox import delivery
from alerts.raising import Raised, raise_alerts
from flows.config import Config
from psi_core.failures import Failure
from psi_core.history.database import History
from psi_core.redaction import reason_of
from psi_core.runs.monitor_run import MonitorRun, run_monitor
from psi_core.runs.planning import Request


class Job:
    """What all the steps of one run share. It is no dataclass, because Prefect would search one for futures."""

    def __init__(self, config: Config, history: History, now: datetime) -> None:
        self.config, self.history, self.now = config, history, now


def count(job: Job, monitor: str, request: Request) -> MonitorRun:
    return run_monitor(job.config.one(monitor), job.history, request, job.now)


def judge(job: Job, runs: Sequence[MonitorRun]) -> Raised:
    return raise_alerts(job.config, job.history, runs, job.now)


def report(job: Job) -> list[Failure]:
    from psi_core.report import write_report

    config = job.config
    assert config.report
    try:
        for language in dict.fromkeys([config.language, *map(config.language_of, config.channels)]):
            path = config.report.folder / config.report_file(language)
            write_report(config, job.history, path, now=job.now, language=language)
    except Exception as error:
        return [Failure("report", "", reason_of(error))]
    return []


def deliver(job: Job) -> list[Failure]:
    return delivery.deliver(job.config, job.history)
