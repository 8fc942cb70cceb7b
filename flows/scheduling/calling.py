"""Calls a flow from this process, so that it answers just as the same steps do without Prefect."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from prefect import Flow

from flows import prefect_flows
from flows.baselines import BaselineSummary
from flows.pipeline import RunSummary
from flows.scheduling.server import prefect_server
from flows.tasks import output_of
from psi_core.baselines.create import Change
from psi_core.runs.planning import Request


def _call[T](flow: Flow[..., T], *args: Any, **kwargs: Any) -> T:
    with prefect_server():
        return cast(T, output_of(flow, *args, **kwargs))


def call_run(config: Path, request: Request, monitors: list[str]) -> RunSummary:
    if request.kind == "run":
        return _call(prefect_flows.daily, str(config), monitors, request.start)
    return _call(
        prefect_flows.backfill,
        str(config),
        start=request.start,
        end=request.end,
        monitors=monitors,
        force=request.force,
        notify=request.notify,
    )


def call_baseline(config: Path, monitor: str, factors: Sequence[str], change: Change) -> BaselineSummary:
    return _call(
        prefect_flows.baseline,
        str(config),
        reason=change.reason,
        monitor=monitor,
        factors=list(factors),
        effective=change.effective_from,
        author=change.author,
    )
