"""Tells the channels of runs that cannot be recorded, because the config, the history or Prefect is at fault.

The history may be the very thing that is broken, so what each channel has been told is kept in a file on this machine.
Without that file, each run repeats the message.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from alerts.message import Event, Notice
from alerts.outbox.digests import REMINDER_GAP, digest_for
from alerts.outbox.direct import send_once
from alerts.settings import AlertConfig
from psi_core.config.periods import DAY
from psi_core.failures import Failure
from psi_core.hashing import short_hash
from psi_core.logs import get_logger
from psi_core.redaction import describe
from psi_core.wording import Text

log = get_logger(__name__)
# The second is raised for a user who has no home folder.
_NO_FILE = (OSError, RuntimeError)


class _Told(BaseModel):
    since: date
    on: date
    reason: str
    """A hash of it."""


# By channel, then by monitor.
_Record = dict[str, dict[str, _Told]]
_RECORD = TypeAdapter(_Record)


def tell_of_stops(
    config: AlertConfig, errors: Mapping[str, Text], now: datetime, mended: Collection[str] = ()
) -> list[Failure]:
    """Says why these monitors did not run, and that the `mended` ones run again, to each channel that has not heard.

    Each channel gets one attempt, and one that fails gets another in the next run.
    """
    record, failures = _read(config), []
    before, today = _RECORD.dump_json(record), config.local(now).date()
    for name, channel in config.channels.items():
        told = dict(record.get(name, {}))
        notices = [_notice(config, m, "resolved", now, earlier=told.pop(m)) for m in mended if m in told]
        for monitor, error in errors.items():
            earlier, reason = told.get(monitor), short_hash(str(error))
            is_known = earlier is not None and earlier.reason == reason
            notice = _notice(config, monitor, "ongoing" if is_known else "opened", now, earlier=earlier, error=error)
            was_told_lately = earlier is not None and is_known and earlier.on > today - REMINDER_GAP
            if _is_for_channel(config, name, notice) and (channel.tracks_state or not was_told_lately):
                notices.append(notice)
                told[monitor] = _Told(since=notice.since, on=today, reason=reason)
        if not notices:
            continue
        is_reminder = not channel.tracks_state and all(notice.event == "ongoing" for notice in notices)
        digest = digest_for(config, name, "reminder" if is_reminder else "alert", notices, now)
        if failed := send_once(config, name, digest, now):
            failures += failed
        else:
            record[name] = told
    if _RECORD.dump_json(record) != before:
        _write(config, record)
    return failures


def told_of(config: AlertConfig) -> set[str]:
    """The monitors that some channel takes to be stopped."""
    return {monitor for told in _read(config).values() for monitor in told}


def _is_for_channel(config: AlertConfig, channel: str, notice: Notice) -> bool:
    # It cannot wait for a route, so without one everyone hears of it.
    takers = [name for name in config.channels if config.routed(name, [notice])]
    return channel in takers or not takers


def _notice(
    config: AlertConfig, monitor: str, event: Event, now: datetime, *, earlier: _Told | None, error: Text | None = None
) -> Notice:
    dues = (m.calendar.latest_due(now, m.config.lag) for m in config.select() if m.name == monitor)
    due = next(dues, config.local(now).date() - DAY)
    return Notice(
        incident=0,
        event=event,
        kind="run_failed",
        severity="severe",
        monitor=monitor,
        period=due,
        since=min(earlier.since, due) if earlier else due,
        error=error,
    )


def _file(config: AlertConfig) -> Path:
    folder = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(folder, "psi-monitor", f"{short_hash(config.file)}.json")


def _read(config: AlertConfig) -> _Record:
    with suppress(*_NO_FILE, ValidationError):
        return _RECORD.validate_json(_file(config).read_bytes())
    return {}


def _write(config: AlertConfig, record: _Record) -> None:
    try:
        file = _file(config)
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.write_bytes(_RECORD.dump_json(record))
    except _NO_FILE as error:
        log.warning("The next run will repeat that message, because it could not be noted: %s", describe(error))
