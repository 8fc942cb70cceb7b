"""Empties the outbox: send, and only then record. What cannot go now stays for the next run."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import tenacity

from alerts.channels import Channel, DeliveryError
from alerts.message import Digest
from alerts.rendering import Templates
from alerts.settings import AlertConfig
from psi_core.errors import HistoryError
from psi_core.failures import Failure
from psi_core.grouping import group_by
from psi_core.history import alerting
from psi_core.history.alerting import QueuedMessage
from psi_core.history.database import History
from psi_core.history.owners import monitors_of_others
from psi_core.logs import get_logger
from psi_core.redaction import describe, reason_of

log = get_logger(__name__)
_ATTEMPTS = 3
# Longer waits than this are left to the next run.
_LONGEST_WAIT = 65.0
# One absurd Retry-After must not end a channel for good.
_LONGEST_BLOCK = 86_400.0


@dataclass(frozen=True)
class Clock:
    seconds: Callable[[], float] = time.time
    sleep: Callable[[float], None] = time.sleep

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.seconds(), UTC)


class _Pace(NamedTuple):
    """A receiver's latest sends, and the end of any pause that it asked for. All processes on a history share it."""

    sends: Sequence[float] = ()
    blocked_until: float = 0


def deliver(config: AlertConfig, history: History, clock: Clock = Clock()) -> list[Failure]:
    """Receivers are served side by side, so that a dead one holds up no other."""
    with history.lock(alerting.OUTBOX_LOCK):
        unsent = alerting.unsent_messages(history, monitors_of_others(history, config))
        sendable = [message for message in unsent if message.channel in config.channels]
        queues = group_by(sendable, lambda message: config.channels[message.channel].endpoint)
        sender = _Sender(config, history, Templates(config.templates), clock)
        with ThreadPoolExecutor(max(len(queues), 1)) as pool:
            return [failure for failures in pool.map(sender.send_queue, queues.values()) for failure in failures]


@dataclass(frozen=True)
class _Sender:
    config: AlertConfig
    history: History
    templates: Templates
    clock: Clock

    def send_queue(self, messages: Sequence[QueuedMessage]) -> list[Failure]:
        failures, stalled = [], set()
        for position, message in enumerate(messages):
            if any(_supersedes(later, message) for later in messages[position + 1 :]):
                alerting.update_message(self.history, message.id, status="superseded")
            elif message.channel not in stalled:
                try:
                    self._send(self.config.channels[message.channel], message)
                except HistoryError:
                    raise
                except Exception as error:
                    failures.append(Failure("channel", message.channel, reason_of(error)))
                    # Order matters, but one refused message or one full mailbox must not block the rest.
                    if isinstance(error, DeliveryError) and error.retryable and error.remaining is None:
                        stalled.add(message.channel)
        return list(dict.fromkeys(failures))

    def _send(self, channel: Channel, message: QueuedMessage) -> None:
        digest = channel.with_mentions(Digest.model_validate(message.digest))
        owed, attempts = message.remaining, message.attempts

        def attempt() -> None:
            nonlocal owed, attempts
            self._await_turn(channel)
            attempts += 1
            try:
                channel.send(digest, self.templates, now=self.clock.now(), only=owed)
            except DeliveryError as error:
                owed = owed if error.remaining is None else list(error.remaining)
                status = "partly sent" if owed == [] else "unsent"
                alerting.update_message(
                    self.history, message.id, attempts=attempts, error=describe(error), remaining=owed, status=status
                )
                if error.retry_after:
                    until = self.clock.seconds() + min(error.retry_after, _LONGEST_BLOCK)
                    self._write_pace(channel, self._read_pace(channel)._replace(blocked_until=until))
                raise
            alerting.update_message(
                self.history, message.id, attempts=attempts, error=None, status="sent", sent_at=self.clock.now()
            )
            log.info("Sent the %s to %s.", digest.kind.replace("_", "-"), message.channel)

        tenacity.Retrying(
            retry=tenacity.retry_if_exception(_worth_retrying_now),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=tenacity.wait_exponential_jitter(initial=1, jitter=0.5),
            sleep=self.clock.sleep,
            reraise=True,
        )(attempt)

    def _await_turn(self, channel: Channel) -> None:
        pace = self._read_pace(channel)
        count, seconds = channel.rate_limit or (1, 0)
        free_at = pace.blocked_until
        if len(pace.sends) >= count:
            free_at = max(free_at, pace.sends[-count] + seconds)
        wait = free_at - self.clock.seconds()
        if wait > _LONGEST_WAIT:
            raise DeliveryError(f"It takes no message for another {wait:.0f} s.", retryable=True, retry_after=wait)
        self.clock.sleep(max(wait, 0))
        if channel.rate_limit:
            self._write_pace(channel, pace._replace(sends=[*pace.sends, self.clock.seconds()][-count:]))

    def _read_pace(self, channel: Channel) -> _Pace:
        return _Pace(**alerting.read_mark(self.history, f"pace {channel.endpoint}") or {})

    def _write_pace(self, channel: Channel, pace: _Pace) -> None:
        alerting.write_mark(self.history, f"pace {channel.endpoint}", pace._asdict())


def _supersedes(later: QueuedMessage, message: QueuedMessage) -> bool:
    """A message that only restates how things stand is pointless once a newer one waits behind it."""
    kind = message.digest["kind"]
    outdated = kind in ("refresh", "all_clear") or kind == later.digest["kind"] == "reminder"
    return bool(outdated and later.channel == message.channel)


def _worth_retrying_now(error: BaseException) -> bool:
    return isinstance(error, DeliveryError) and error.retryable and (error.retry_after or 0) <= _LONGEST_WAIT
