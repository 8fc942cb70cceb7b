"""The commands that only read the history: history and status."""

from typing import Literal

from psi_monitor.cli.options import DEFAULT_CONFIG, ConfigFile, Json, MonitorName, OptionalDay, project

_NO_MATCH = "No stored result matches these filters."
_NO_RESULTS = "No results. `psi-monitor run` and `backfill` store them."


def history(
    *,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    factor: list[str] | None = None,
    start: OptionalDay = None,
    end: OptionalDay = None,
    comparison: str | None = None,
    severity: Literal["slight", "moderate", "severe"] | None = None,
    totals: bool = False,
    all_versions: bool = False,
    json: Json = False,
) -> None:
    """Show stored results.

    Parameters
    ----------
    factor
        Only this factor; may be repeated.
    start
        From the period that holds this day.
    end
        Up to this day.
    comparison
        Only this comparison, such as baseline.
    severity
        Only results of at least this severity.
    totals
        Leave out single segments.
    all_versions
        Show every baseline version of a period, not only the newest.
    """
    from psi_monitor.cli import output, tables

    found = project(config).each_result(
        factor,
        monitor=monitor,
        start=start,
        end=end,
        comparison=comparison,
        severity=severity,
        totals=totals,
        all_versions=all_versions,
    )
    if json:
        output.results_json(found)
    elif not tables.listing(found):
        is_filtered = start or end or comparison or severity
        output.say(_NO_MATCH if is_filtered else _NO_RESULTS)


def status(*, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, json: Json = False) -> int:
    """Show each monitor's last good run, gaps, open incidents and unsent alerts. Exits with 1 if the job needs care."""
    from psi_monitor.cli import output, tables

    found = project(config).status(monitor=monitor)
    if json:
        output.print_json(found.to_dict())
    else:
        tables.status(found)
    return 0 if found.healthy else 1
