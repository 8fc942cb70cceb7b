"""Calls the flows from the command line, so that they answer just as the same steps do with --direct."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from flows import prefect_flows
from flows.pipeline import Summary
from flows.prefect_flows import Caller, StepsFailedError
from flows.scheduling.server import prefect_server
from psi_core.errors import PsiError
from psi_core.monitoring.planning import Request
from psi_core.monitoring.steps import Watcher
from psi_core.redaction import describe


def call_flow(path: Path, request: Request, monitors: list[str], watcher: Watcher) -> Summary:
    caller, config = Caller(watcher), str(path.absolute())
    with suppress(StepsFailedError):  # The summary tells of them.
        if request.kind == "run":
            call(prefect_flows.daily, config, monitors, request.start, caller=caller)
        else:
            dates = request.start, request.end
            call(prefect_flows.backfill, config, *dates, monitors, request.force, request.notify, caller=caller)
    assert caller.summary
    return caller.summary


def call(flow: Callable[..., Any], *parameters: Any, caller: Caller | None = None) -> None:
    """Raises what the flow's own steps raised, not the redacted copy that Prefect got."""
    caller = caller or Caller()
    with prefect_errors(), prefect_server(), prefect_flows.called_by(caller):
        state = flow(*parameters, return_state=True)
        if not caller.error:
            state.result()
    if caller.error:
        raise caller.error


@contextmanager
def prefect_errors() -> Iterator[None]:
    try:
        yield
    except PsiError:
        raise
    except Exception as error:
        cause: BaseException = error
        while isinstance(cause, BaseExceptionGroup):
            cause = cause.exceptions[0]
        raise PsiError(
            f"Prefect failed: {describe(cause).rstrip('.')}. Check its server, and your Prefect settings."
        ) from error
