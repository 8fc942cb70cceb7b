"""The alerts commands."""

from typing import Annotated, Literal

from cyclopts import App, Parameter

from psi_core.failures import failure_lines
from psi_monitor.cli.options import (
    DEFAULT_CONFIG,
    Author,
    ConfigFile,
    Day,
    Json,
    MonitorName,
    OptionalDay,
    exit_status,
    project,
)

app = App(name="alerts", help="List incidents and act on them; test, preview and replay alerts.")
Targets = Annotated[str, Parameter(help="Incident numbers or factor names; * is a wildcard.")]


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
    from psi_monitor.cli import output, tables

    ours = project(config)
    incidents = ours.incidents(monitor=monitor, closed=all)
    if json:
        output.print_json(tables.incidents_with_log(incidents, ours.log()))
        return
    tables.incidents(incidents)
    if not incidents:
        output.say("No incidents." if all else "No open incidents.")
    tables.silences(ours.silences(monitor=monitor))
    tables.unsent(ours.unsent())
    if all:
        tables.log(ours.log(), incidents)


@app.command
def ack(
    *targets: Targets, note: str, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, by: Author = None
) -> None:
    """Acknowledge incidents. Reminders stop until one escalates or moves again."""
    from psi_monitor.cli import tables

    tables.incidents(project(config).acknowledge(*targets, note=note, monitor=monitor, by=by))


@app.command
def accept(
    *targets: Targets,
    until: Day,
    note: str,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
) -> None:
    """Accept the present level as the new normal until a review date. A further move is still notified."""
    from psi_monitor.cli import tables

    tables.incidents(project(config).accept(*targets, until=until, note=note, monitor=monitor, by=by))


@app.command
def silence(
    *factors: str,
    duration: Annotated[str, Parameter(name="--for")],
    reason: str,
    start: Annotated[OptionalDay, Parameter(name=["--from", "--start"])] = None,
    kind: str | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
) -> None:
    """Hold back notices for a time. What is still open afterwards is notified then.

    Parameters
    ----------
    factors
        Factor names; * is a wildcard. None silences everything.
    duration
        How long, like 12h or 7d.
    start
        The day on which it begins; by default, now.
    kind
        Only one kind of incident, such as drift, feed, volume or no_data.
    """
    until = project(config).silence(
        *factors, duration=duration, reason=reason, start=start, kind=kind, monitor=monitor, by=by
    )
    print(f"Silenced until {until:%Y-%m-%d %H:%M %Z}.")


@app.command
def unsilence(silence: int, /, *, config: ConfigFile = DEFAULT_CONFIG, by: Author = None) -> None:
    """End a silence early, by its number in `alerts list`."""
    project(config).unsilence(silence, by=by)
    print(f"Silence {silence} has ended.")


@app.command
def send(*, config: ConfigFile = DEFAULT_CONFIG) -> int:
    """Send what is waiting in the outbox, without a run."""
    return exit_status(failure_lines(project(config).send()))


@app.command
def discard(channel: str, /, *, config: ConfigFile = DEFAULT_CONFIG, by: Author = None) -> None:
    """Give up a channel's unsent messages."""
    print(f"Discarded {project(config).discard(channel, by=by)} unsent messages.")


@app.command
def retire(monitor: str, /, *, config: ConfigFile = DEFAULT_CONFIG, by: Author = None) -> None:
    """Close the incidents of a monitor that has left the config."""
    print(f"Closed {project(config).retire(monitor, by=by)} incidents.")


@app.command(name="test")
def send_test(*channels: str, config: ConfigFile = DEFAULT_CONFIG) -> int:
    """Send a test message to these channels, or to all."""
    from psi_monitor.cli import output

    attempts = project(config).send_test(*channels)
    output.say(*(f"{name}: sent" for name, failures in attempts.items() if not failures))
    return exit_status(failure_lines(failure for failures in attempts.values() for failure in failures))


@app.command
def preview(*channels: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the open incidents, or else a sample, as each channel would show them. Nothing is sent."""
    for name, text in project(config).preview(*channels).items():
        print(f"── {name} ──\n{text}\n")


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
    from psi_monitor.cli import output, tables

    thresholds = {"slight": slight, "moderate": moderate, "severe": severe}
    policy = {"severity": severity, "p_value": p_value, "min_rows": min_rows, "after": after}
    notices = project(config).replay(start, end, monitor=monitor, thresholds=thresholds, alerts=policy)
    if json:
        output.print_json([notice.model_dump(mode="json") for notice in notices])
    else:
        tables.notices(notices)
