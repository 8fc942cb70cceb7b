"""Carries out what people ask for. While a run holds the incidents, the request is kept and the person goes on."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from psi_core.logs import get_logger
from psi_core.redaction import describe

log = get_logger(__name__)
_PATIENCE_SECONDS = 1.5


@dataclass(frozen=True)
class DelayedAction:
    """An action that had to wait for a run."""

    action: str
    author: str
    outcome: Future[object]


class ActionQueue:
    def __init__(self) -> None:
        # One at a time, so that they take effect in the order that they were asked for.
        self._worker = ThreadPoolExecutor(1)
        self._delayed: dict[int | None, list[DelayedAction]] = {}

    def carry_out(self, work: Callable[[], object], action: str, author: str, incident: int | None = None) -> None:
        """Raises what `work` does, unless that comes too late."""
        self._delayed[incident] = [delayed for delayed in self.unfinished(incident) if not delayed.outcome.done()]
        outcome = self._worker.submit(work)
        if wait([outcome], _PATIENCE_SECONDS).done:
            outcome.result()
            return
        self._delayed[incident].append(DelayedAction(action, author, outcome))
        outcome.add_done_callback(_log_failure)

    def unfinished(self, incident: int | None = None) -> list[DelayedAction]:
        """Those that still wait, and those that failed in the end."""
        return [each for each in self._delayed.get(incident, []) if not each.outcome.done() or each.outcome.exception()]


def _log_failure(outcome: Future[object]) -> None:
    if error := outcome.exception():
        log.error("An action that had waited for a run failed: %s", describe(error))
