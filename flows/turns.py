"""Monitors take turns, and one that overstays its turn holds up no other.

While all are on time, the calling thread counts them one after another and they share one digest. So memory does not
grow with their number, and Ctrl-C reaches the query under way. When one is overdue, a spare thread goes on without it.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from datetime import timedelta
from threading import Condition, Thread

from psi_core.logs import get_logger
from psi_core.runs.monitor_run import MonitorRun

log = get_logger(__name__)
# More would slow each other's queries down, or fill this machine's memory.
_AT_ONCE_ON_A_SERVER = 4
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass
class Turn:
    monitor: str
    server: str
    seconds: float
    """How long the others wait for it."""
    not_before: float = 0.0


class Turns:
    def __init__(
        self,
        turns: Sequence[Turn],
        count: Callable[[str], MonitorRun | timedelta],
        alert: Callable[[list[MonitorRun]], None],
    ) -> None:
        """`count` may give a pause instead of a run, and is then called again after it."""
        self._count, self._alert = count, alert
        self._waiting = list(turns)
        self._counting: dict[str, Turn] = {}
        self._counted: list[MonitorRun] = []
        # The step that holds the others up, and until when.
        self._current: Turn | None = None
        self._held_until = 0.0
        self._is_over = False
        self._error: BaseException | None = None
        self._changed = Condition()

    def take(self) -> None:
        """Returns when every monitor has been counted and has alerted."""
        for _ in self._waiting[1:]:
            # The context tells Prefect which flow run a task belongs to.
            Thread(target=copy_context().run, args=[self._work], kwargs={"is_spare": True}, daemon=True).start()
        self._work(is_spare=False)
        if self._error:
            raise self._error

    def _work(self, *, is_spare: bool) -> None:
        with self._changed:
            try:
                while not self._is_over:
                    is_held = time.monotonic() < self._held_until or (is_spare and not self._counting)
                    if is_held or not self._do_next_step():
                        self._changed.wait(_SECONDS_BETWEEN_LOOKS)
            except BaseException as error:
                self._is_over, self._error = True, error
            self._changed.notify_all()

    def _do_next_step(self) -> bool:
        """False if there is nothing to do but wait."""
        if turn := next(filter(self._may_start, self._waiting), None):
            self._count_in(turn)
        elif self._counted:
            runs, self._counted = self._counted, []
            with self._holding_the_others(None):
                self._alert(runs)
        else:
            self._is_over = not (self._waiting or self._counting)
            return self._is_over
        return True

    def _may_start(self, turn: Turn) -> bool:
        neighbours = sum(other.server == turn.server for other in self._counting.values())
        return turn.not_before <= time.monotonic() and neighbours < _AT_ONCE_ON_A_SERVER

    def _count_in(self, turn: Turn) -> None:
        self._waiting.remove(turn)
        self._counting[turn.monitor] = turn
        with self._holding_the_others(turn):
            outcome = self._count(turn.monitor)
        del self._counting[turn.monitor]
        if isinstance(outcome, MonitorRun):
            self._counted.append(outcome)
        else:
            turn.not_before = time.monotonic() + outcome.total_seconds()
            self._waiting.append(turn)

    @contextmanager
    def _holding_the_others(self, turn: Turn | None) -> Iterator[None]:
        """For the length of the turn, or without one for as long as it takes. The step itself runs unlocked."""
        if self._current:
            log.warning("%s is taking long, so the other monitors go on without it.", self._current.monitor)
        self._current, self._held_until = turn, time.monotonic() + (turn.seconds if turn else math.inf)
        self._changed.release()
        try:
            yield
        finally:
            self._changed.acquire()
        if self._current is turn:
            self._current, self._held_until = None, 0.0
