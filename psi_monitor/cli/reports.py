"""The commands that write a file from the history: report, export and pack."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from psi_monitor.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    MonitorName,
    OptionalDay,
    project,
)

Start = Annotated[OptionalDay, Parameter(help="From the period that holds this day; by default, 366 periods back.")]
End = Annotated[OptionalDay, Parameter(help="Up to this day; by default, the latest period.")]
Rollup = Annotated[Literal["month", "quarter"] | None, Parameter(help="Sum the counts of each month or quarter.")]


def report(
    *,
    out: Path = Path("psi-report.html"),
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    start: Start = None,
    end: End = None,
    rollup: Rollup = None,
    language: Literal["en", "zh"] | None = None,
) -> None:
    """Write the report: one HTML file that works offline.

    Parameters
    ----------
    out
        The file to write.
    language
        By default, the config's.
    """
    written = project(config).report(out, monitor=monitor, start=start, end=end, rollup=rollup, language=language)
    print(f"Wrote {written}")


def export(
    *,
    out: Path = Path("psi-export.xlsx"),
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    start: Start = None,
    end: End = None,
    rollup: Rollup = None,
    segments: bool = False,
    language: Literal["en", "zh"] | None = None,
) -> None:
    """Write results with their edges and counts to Excel or CSV, so that each PSI can be recomputed.

    Parameters
    ----------
    out
        The file to write; it ends in .xlsx or .csv.
    segments
        Add each segment's results to the totals.
    language
        Of the workbook; by default, the config's.
    """
    written = project(config).export(
        out, monitor=monitor, start=start, end=end, rollup=rollup, segments=segments, language=language
    )
    print(f"Wrote {written}")


def pack(
    window: str,
    /,
    *,
    out: Path | None = None,
    model: str | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    language: Literal["en", "zh"] | None = None,
) -> None:
    """Write the pack that a model-risk committee files, as a workbook or as a page to print.

    Parameters
    ----------
    window
        A month such as 2026-06, a quarter such as 2026Q2, or any other window.
    out
        The file to write; it ends in .xlsx or .html. By default, psi-pack-WINDOW.xlsx.
    model
        Only this model.
    language
        By default, the config's.
    """
    print(f"Wrote {project(config).pack(window, out, model=model, monitor=monitor, language=language)}")
