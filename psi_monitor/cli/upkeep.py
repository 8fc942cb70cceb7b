"""The commands that look after the history: restore, adopt, erase and prune."""

from typing import Annotated

from cyclopts import Parameter, validators

from psi_monitor.cli.options import DEFAULT_CONFIG, ConfigFile, Day, MonitorName, OptionalDay, project


def restore(
    *,
    start: OptionalDay = None,
    end: OptionalDay = None,
    back: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 1,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
) -> None:
    """Put back counts that a recount replaced. Without days, list those that are kept.

    Parameters
    ----------
    start
        The first day.
    end
        The last day, included; by default, the first.
    back
        How many recounts of each period to undo.
    """
    from psi_monitor.cli import output, tables

    if first := start or end:
        restored = project(config).restore(first, end or first, back=back, monitor=monitor)
        output.say(*(f"{each.period} has its {each.rows:,} rows again." for each in restored))
    elif kept := project(config).replaced(monitor=monitor):
        tables.records(kept.rows(), title="Replaced counts")
    else:
        output.say("No replaced counts are kept.")


def adopt(*, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None) -> None:
    """Go on with a monitor's history although its source now gives other counts."""
    project(config).adopt(monitor=monitor)
    print("The history now follows this source. `psi-monitor restore` can undo the recounts that come of it.")


def erase(name: str, /, *, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None) -> None:
    """Delete for good all that the history holds of a factor or a segment column.

    Parameters
    ----------
    name
        The factor or the segment column.
    """
    project(config).erase(name, monitor=monitor)
    print("Erased. Backups, exports and reports that were written earlier still hold it.")


def prune(
    *,
    before: Day,
    whole: Annotated[bool, Parameter(name="--all")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
) -> None:
    """Drop old results by segment from the history, for good. The totals stay.

    Parameters
    ----------
    before
        The month that holds this day is the first to be kept.
    whole
        Drop the totals of those periods too.
    """
    from psi_monitor.cli import output

    for pruned in project(config).prune(before, whole=whole, monitor=monitor):
        output.say(f"{pruned.monitor}: dropped {pruned.results:,} results before {pruned.kept_from}.")
        if pruned.is_limited:
            output.say(f"Periods from {pruned.kept_from} on are kept, because alerting learns from them.")
