"""The alerts commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from flows.cli.logs import exit_status
from flows.cli.options import (
    DEFAULT_CONFIG,
    Author,
    ConfigFile,
    Day,
    Json,
    MonitorName,
    OptionalDay,
    author,
    load_config,
    now,
    open_for_reading,
)
from psi_core.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from alerts.actions import Actor
    from alerts.settings import Config

app = App(name="alerts", help="List incidents and act on them; test, preview and replay alerts.")
Targets = Annotated[str, Parameter(help="Incident numbers or factor names; * is a wildcard.")]


@contextmanager
def _actor(path: Path, monitor: str | None, by: str | None) -> Iterator["Actor"]:
    from alerts.actions import Actor
    from psi_core.config.loading import load_for_reading
    from psi_core.history.database import History

    project = load_for_reading(path)
    monitors = project.select(monitor)
    with History(project.history.get_secret_value()) as history:
        yield Actor(history, monitors, author(by), now().astimezone(monitors[0].calendar.zone))


@app.command(name="list")
def list_incidents(
    *, all: bool = False, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, json: Json = False
) -> None:
    """List open incidents, active silences and unsent messages.

    Parameters
    ----------
    all
        Also closed incidents, and who did what and when.
    """
    from flows.cli import incidents

    project, history = open_for_reading(config)
    with history:
        incidents.print_list(project.select(monitor), history, now(), closed=all, json=json)


@app.command
def ack(
    *targets: Targets, note: str, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, by: Author = None
) -> None:
    """Acknowledge incidents. Reminders stop until one escalates or moves again."""
    from flows.cli.incidents import print_incidents

    with _actor(config, monitor, by) as actor:
        print_incidents(actor.acknowledge(targets, note))


@app.command
def accept(
    *targets: Targets,
    until: Day,
    note: str,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
) -> None:
    """Accept the present level as the new normal until a review date. A further move is still told."""
    from flows.cli.incidents import print_incidents

    with _actor(config, monitor, by) as actor:
        print_incidents(actor.accept(targets, until, note))


@app.command
def silence(
    *factors: str,
    duration: Annotated[str, Parameter(name="--for")],
    reason: str,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
) -> None:
    """Hold back notices for a time. What is still open afterwards is told then.

    Parameters
    ----------
    factors
        Factor names; * is a wildcard. None silences everything.
    duration
        How long, like 12h or 7d.
    """
    from flows.cli import output
    from psi_core.config.values import parse_duration

    with _actor(config, monitor, by) as actor:
        until = actor.silence(factors, monitor, parse_duration(duration), reason)
    output.say(f"Silenced until {until:%Y-%m-%d %H:%M %Z}.")


@app.command
def unsilence(silence: int, /, *, config: ConfigFile = DEFAULT_CONFIG, by: Author = None) -> None:
    """End a silence early, by its number in `alerts list`."""
    from flows.cli import output

    with _actor(config, None, by) as actor:
        actor.unsilence(silence)
    output.say(f"Silence {silence} has ended.")


@app.command
def send(*, config: ConfigFile = DEFAULT_CONFIG) -> int:
    """Send what is waiting in the outbox, without a run."""
    from alerts.delivery import deliver
    from psi_core.history.database import History

    settings = load_config(config)
    with History(settings.history.get_secret_value(), create=False) as history:
        return exit_status(deliver(settings, history))


@app.command
def discard(channel: str, /, *, config: ConfigFile = DEFAULT_CONFIG, by: Author = None) -> None:
    """Give up a channel's unsent messages."""
    from flows.cli import output

    with _actor(config, None, by) as actor:
        output.say(f"Discarded {actor.discard(channel)} unsent messages.")


def _channels(config: "Config", names: tuple[str, ...]) -> list[str]:
    for name in set(names) - set(config.channels):
        raise InputError(f"No channel '{name}'.{did_you_mean(name, config.channels)}")
    if not config.channels:
        raise InputError("The config has no `channels`.")
    return list(names or config.channels)


@app.command(name="test")
def send_test(*channels: str, config: ConfigFile = DEFAULT_CONFIG) -> int:
    """Send a test message to these channels, or to all."""
    from alerts.channels import DeliveryError
    from alerts.rendering import Templates
    from alerts.sample import sample_digest
    from flows.cli import output

    settings, problems = load_config(config), []
    for name in _channels(settings, channels):
        channel = settings.channels[name]
        try:
            channel.send(
                sample_digest(channel.language or settings.language, now()), Templates(settings.templates), now=now()
            )
            output.say(f"{name}: sent")
        except DeliveryError as error:
            problems.append(f"channel {name}: {error}")
    return exit_status(problems)


@app.command
def preview(*channels: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the open incidents, or else a sample, as each channel would show them. Nothing is sent."""
    from alerts.digests import digest_for
    from alerts.ledger import load_incidents
    from alerts.rendering import Templates
    from alerts.sample import sample_digest
    from psi_core.history.database import History

    settings = load_config(config)
    with History(settings.history.get_secret_value(), create=False) as history:
        notices = [i.notice for m in settings.monitors for i in load_incidents(history, m.name) if i.notice]
    for name in _channels(settings, channels):
        channel, routed = settings.channels[name], settings.routed(name, notices)
        sample = sample_digest(channel.language or settings.language, now())
        digest = digest_for(settings, name, "alert", routed, now()) if routed else sample
        print(f"── {name} ──\n{channel.preview(digest, Templates(settings.templates))}\n")


@app.command
def replay(
    *,
    start: OptionalDay = None,
    end: OptionalDay = None,
    slight: float | None = None,
    moderate: float | None = None,
    severe: float | None = None,
    severity: Literal["slight", "moderate", "severe"] | None = None,
    p_value: float | None = None,
    min_rows: int | None = None,
    after: int | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    json: Json = False,
) -> None:
    """Show what other thresholds would have sent, from stored counts. Nothing is stored or sent.

    The options stand in for the monitor's `thresholds` and `alerts` settings of the same names.
    """
    from alerts.replay import replay, with_settings
    from flows.cli import output

    thresholds = {"slight": slight, "moderate": moderate, "severe": severe}
    policy = {"severity": severity, "p_value": p_value, "min_rows": min_rows, "after": after}
    project, history = open_for_reading(config)
    with history:
        tried = [replace(m, config=with_settings(m.config, thresholds, policy)) for m in project.select(monitor)]
        notices = [notice for m in tried for notice in replay(m, history, start, end)]
    if json:
        output.print_json([notice.model_dump(mode="json") for notice in notices])
        return
    rows = [
        [
            n.period,
            n.monitor,
            " ".join([", ".join(n.factors) or n.factor or "", *(f"{k}={v}" for k, v in (n.segment or {}).items())]),
            n.kind.replace("_", " "),
            n.event,
            output.severity(n.severity),
            "" if n.psi is None else f"{n.psi:.4f}",
        ]
        for n in notices
    ]
    if rows:
        output.table(None, ["period", "monitor", "factor", "kind", "event", "severity", ">PSI"], rows)
    output.say(f"{len(notices)} notices in {len({notice.period for notice in notices})} digests.")
