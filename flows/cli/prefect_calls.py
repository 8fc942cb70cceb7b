"""Calls the flows from the command line, which tells of their failures in its own words."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flows import prefect_flows
from flows.pipeline import Summary
from psi_core.errors import PsiError
from psi_core.monitoring.planning import Request
from psi_core.monitoring.steps import Watcher
from psi_core.redaction import describe


def call_flow(path: Path, request: Request, monitors: list[str], watcher: Watcher) -> Summary:
    caller, config = prefect_flows.Caller(watcher), str(path.absolute())
    with prefect_flows.called_by(caller):
        try:
            if request.kind == "run":
                call(prefect_flows.daily, config, monitors, request.start)
            else:
                call(
                    prefect_flows.backfill, config, request.start, request.end, monitors, request.force, request.notify
                )
        except PsiError:
            if not (caller.summary and caller.summary.problems):
                raise
    assert caller.summary
    return caller.summary


def call(flow: Callable[..., Any], *parameters: Any) -> None:
    if not logging.getLogger("flows").isEnabledFor(logging.DEBUG):
        # Prefect's server still gets its logs. On the console they would be tracebacks.
        for name in ("", "prefect", "prefect.flow_runs", "prefect.task_runs"):
            for handler in logging.getLogger(name).handlers:
                if type(handler).__name__ == "PrefectConsoleHandler":
                    handler.setLevel(logging.CRITICAL)
    try:
        flow(*parameters)
    except PsiError:
        raise
    except Exception as error:
        raise PsiError(
            f"Prefect could not run the flow: {describe(error)}. Check PREFECT_API_URL, or use --direct."
        ) from None
