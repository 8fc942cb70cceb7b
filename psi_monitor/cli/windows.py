"""The commands that look at any window of the history: explain and diff."""

from typing import Annotated

from cyclopts import Parameter

from psi_core.logs import get_logger
from psi_monitor.cli.options import DEFAULT_CONFIG, ConfigFile, Json, MonitorName, project

log = get_logger(__name__)
SegmentName = Annotated[str | None, Parameter(help="Only this segment, such as channel=app.")]


def explain(
    factor: str,
    /,
    *,
    date: str | None = None,
    against: str | None = None,
    segment: SegmentName = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    json: Json = False,
) -> None:
    """Say why a factor drifted: which bins and segments, since when, and what it does to scores.

    Parameters
    ----------
    factor
        The factor's name.
    date
        A window, such as 2026-06-03, 2026-06, 2026Q2 or 2026-06-01..2026-06-15; by default, the latest period.
    against
        Another window to compare it with; by default, the baseline.
    """
    from psi_monitor.cli import output, tables

    explained = project(config).explain(factor, date, against=against, segment=segment, monitor=monitor)
    if json:
        output.print_json(explained.to_dict())
    else:
        tables.explanation(explained)


def diff(
    reference: str,
    current: str,
    /,
    *,
    factor: list[str] | None = None,
    segment: SegmentName = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    json: Json = False,
) -> None:
    """Compare two windows of the history, factor by factor.

    Parameters
    ----------
    reference
        The window to compare with, or `baseline`.
    current
        A window, such as 2026-06-03, 2026-06, 2026Q2 or 2026-06-01..2026-06-15.
    factor
        Only this factor; may be repeated.
    """
    from psi_monitor.cli import output, tables

    found = project(config).diff(reference, current, factor=factor, segment=segment, monitor=monitor)
    for reason in found.left_out:
        log.warning("%s", reason)
    if json:
        output.results_json(found)
    else:
        tables.diff(found)
