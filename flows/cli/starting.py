"""The commands for getting started: demo, compare, init and check."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from flows.cli.logs import exit_status
from flows.cli.options import DEFAULT_CONFIG, ConfigFile, Direct, FailOn, Json, load_config, now
from flows.cli.running import fail_on_status
from psi_core.errors import InputError

log = logging.getLogger(__name__)
Numbers = Annotated[list[float] | None, Parameter(allow_leading_hyphen=True)]


def demo(*, folder: Path = Path("psi-demo"), language: Literal["en", "zh"] = "en", direct: Direct = False) -> int:
    """Make a lender's warehouse with four planted drifts, run the flows on it, and show the alerts.

    Parameters
    ----------
    folder
        Where the warehouse, config, history and report are left.
    language
        Of the alerts and the report.
    """
    from flows.demo import run_demo

    return exit_status(run_demo(folder, language, now(), direct=direct))


def compare(
    baseline: str,
    current: str,
    /,
    *,
    factor: list[str] | None = None,
    bins: int = 10,
    strategy: Literal["equal_freq", "equal_width"] = "equal_freq",
    special: Numbers = None,
    closed: Literal["left", "right"] = "left",
    epsilon: float | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    sheet: str | None = None,
    json: Json = False,
    fail_on: FailOn = None,
) -> int:
    """Compare two files, with no config.

    Parameters
    ----------
    baseline
        A CSV, TSV, Parquet or Excel file, or a glob.
    current
        The file to compare with it.
    factor
        Only this column; may be repeated. By default, every usable one.
    special
        A sentinel that gets its own bin, such as -999; may be repeated.
    epsilon
        Floor every share at this value, to match in-house figures.
    """
    from flows.cli import output
    from psi_core.config.source import SourceConfig
    from psi_core.monitoring.comparing import compare_sources
    from psi_core.stats.severity import AlertRule
    from psi_core.stats.spec import BinSpec

    spec = BinSpec(bins, strategy, None, special or (), closed)
    files = [
        SourceConfig(file=name, encoding=encoding, delimiter=delimiter, decimal=decimal, sheet=sheet)
        for name in (baseline, current)
    ]
    with output.progress_bars() as bars:
        results, fitted = bars.step("compare", lambda: compare_sources(files[0], files[1], factor, spec, epsilon))
    for name, why in fitted.left_out.items():
        log.warning("Left out %s (%s).", name, why)
    if json:
        output.results_json(results)
    elif results:
        output.results_table(results, [AlertRule()] * len(results), limit=None)
        if len(results) == 1:
            output.say("")
            output.bins_table(results[0])
    return exit_status([f"{name}: {why}" for name, why in fitted.failures.items()]) or fail_on_status(results, fail_on)


def init(
    source: str,
    /,
    *,
    table: str | None = None,
    query: str | None = None,
    date_column: str | None = None,
    timezone: str = "UTC",
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Inspect a source and draft a commented config.

    Parameters
    ----------
    source
        A file or glob, or a database URL. A URL's password is not written to the config.
    table
        The table, for a database.
    query
        A SELECT, instead of a table.
    date_column
        By default, the column that looks most like one.
    timezone
        The zone that periods are cut in, such as Asia/Shanghai.
    """
    from flows.cli import output
    from flows.drafting import draft_config

    if config.exists():
        raise InputError(f"{config} already exists. Name another file with -c.")
    text, notes = draft_config(source, table, query, date_column, timezone, config.absolute().parent, now())
    config.write_text(text, "utf-8")
    output.say(*notes, f"Wrote {config}. Read it through, then run: psi-monitor check -c {config}")


def check(*, config: ConfigFile = DEFAULT_CONFIG) -> int:
    """Try the config, connections, columns and templates, and report every problem. Nothing is sent."""
    from flows.checking import find_problems
    from flows.cli import output

    findings = find_problems(load_config(config), now())
    output.say(*findings.notes)
    if exit_status(findings.problems):
        return 1 if findings.unreachable else 2
    output.say("No problems found. To try the channels: psi-monitor alerts test")
    return 0
