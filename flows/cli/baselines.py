"""The baseline commands: list, show, fit and import."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from flows.cli.logs import exit_status
from flows.cli.options import (
    DEFAULT_CONFIG,
    Author,
    ConfigFile,
    Direct,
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
    from psi_core.config.project import Monitor
    from psi_core.history.baselines import BaselineVersion

app = App(name="baseline", help="List, show, fit and import baseline versions.")
_TRIAL_PERIODS = 7


def _described(version: "BaselineVersion") -> dict[str, object]:
    return {
        "monitor": version.monitor,
        "factor": version.factor,
        "version": version.version,
        "effective_from": version.effective_from and str(version.effective_from),
        "origin": version.origin,
        "sample": version.sample,
        "rows": version.counts.rows,
        "created": f"{version.created_at:%Y-%m-%d}",
        "author": version.author,
        "reason": version.reason,
    }


@app.command(name="list")
def list_versions(*, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, json: Json = False) -> None:
    """List every factor's baseline versions."""
    from flows.cli import output
    from psi_core.history.baselines import read_baselines

    project, history = open_for_reading(config)
    with history:
        stored = [versions for m in project.select(monitor) for versions in read_baselines(history, m.name).values()]
    rows = [_described(version) for versions in stored for version in versions]
    if json:
        output.print_json(rows)
    elif rows:
        output.table(None, list(rows[0]), [list(row.values()) for row in rows])
    else:
        output.say("No baseline yet. The first run or backfill fits one.")


@app.command
def show(
    factor: str,
    /,
    *,
    number: int | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    json: Json = False,
) -> None:
    """Show a factor's bins, counts and points.

    Parameters
    ----------
    number
        The version; by default, the newest.
    """
    from flows.cli import output
    from psi_core.explain.explanation import points_by_model
    from psi_core.history.baselines import read_baselines
    from psi_core.stats.labels import percent

    project, history = open_for_reading(config)
    with history:
        chosen = project.one(monitor)
        stored = read_baselines(history, chosen.name)
    if factor not in stored:
        raise InputError(f"{chosen.name} has no baseline for '{factor}'.{did_you_mean(factor, stored)}")
    if number is not None and not 1 <= number <= len(stored[factor]):
        raise InputError(f"{factor} has versions 1 to {len(stored[factor])}.")
    version = stored[factor][(number or 0) - 1]
    points = points_by_model(chosen, version) if version is stored[factor][-1] else version.points
    if json:
        output.print_json(
            _described(version) | version.binning.to_dict() | {"counts": version.counts.bins, "points": points}
        )
        return
    rows = [
        [b.label, f"{rows:,}", percent(rows / version.counts.rows), *(f"{p[i]:g}" for p in points.values())]
        for i, (b, rows) in enumerate(zip(version.binning.bins, version.counts.bins, strict=True))
    ]
    output.say(f"{factor}, version {version.version}: {version.origin}, {version.sample} ({version.reason})")
    output.table(None, ["bin", ">rows", ">share", *(f">points in {model}" for model in points)], rows)


@app.command
def fit(
    *factors: str,
    reason: str = "refit",
    effective: OptionalDay = None,
    trial: Annotated[bool, Parameter(name=["--try", "--dry-run"])] = False,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
    direct: Direct = False,
) -> int:
    """Fit a new version from the config's baseline. It closes the factor's incidents; old results stay.

    Parameters
    ----------
    factors
        By default, those whose settings changed or, if none did, all.
    reason
        Why; it is kept with the version.
    effective
        The first period to use it. By default, every period that is counted from now on.
    trial
        Only show what the latest periods would score. Nothing is stored or sent.
    """
    from flows.baselines import fit_baselines
    from psi_core.monitoring.freezing import Change

    settings = load_config(config)
    chosen = settings.one(monitor)
    if trial:
        return _try(settings.history.get_secret_value(), chosen, factors)
    if direct:
        return exit_status(fit_baselines(settings, monitor, factors, Change(now(), reason, author(by), effective)))
    from flows.cli.prefect_calls import call
    from flows.prefect_flows import baseline

    call(baseline, str(config.absolute()), reason, monitor, list(factors), effective, author(by))
    return 0


def _try(url: str, monitor: "Monitor", factors: tuple[str, ...]) -> int:
    from flows.cli import output
    from psi_core.history.database import History
    from psi_core.history.results import BASELINE, Selection, latest_period, read_results
    from psi_core.monitoring.freezing import Change
    from psi_core.monitoring.refitting import refit, trial
    from psi_core.monitoring.samples import open_source

    calendar = monitor.calendar
    with History(url, create=False) as history, open_source(monitor) as source:
        last = calendar.period_of(latest_period(history, monitor.name) or calendar.latest_due(now()))
        periods = calendar.between(calendar.shift(last, 1 - _TRIAL_PERIODS), last)
        made = refit(monitor, history, source, factors, Change(now()))
        stored = read_results(
            history, Selection(monitor.name, calendar.length, periods[0], last, None, [BASELINE], False)
        )
        before = {(r.factor, r.period): f"{r.psi:.4f}" for r in stored}
        rows = [
            [r.factor, r.period, before.get((r.factor, r.period)), f"{r.psi:.4f}", output.severity(r.severity)]
            for r in trial(monitor, source, made, periods)
        ]
    if not rows and not made.failures:
        raise InputError(f"The source has no rows from {periods[0]} to {last} to try the new baseline on.")
    output.table("A trial: nothing was stored", ["factor", "period", ">PSI now", ">PSI after", "severity after"], rows)
    return exit_status([f"{factor}: {cause}" for factor, cause in made.failures.items()])


@app.command(name="import")
def import_bins(
    *files: Path,
    reason: str = "import",
    model: str | None = None,
    effective: OptionalDay = None,
    encoding: str | None = None,
    sheet: str | None = None,
    decimal: Literal[".", ","] | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    by: Author = None,
) -> int:
    """Take bins, points and counts from toad, scorecardpy, optbinning or a plain table, as a new version.

    Parameters
    ----------
    files
        The exports. Bins and points may be in separate files.
    reason
        Why; it is kept with the version.
    model
        The model whose points these are.
    effective
        The first period to use it.
    """
    from flows.baselines import import_baselines
    from psi_core.files import FileOptions
    from psi_core.monitoring.freezing import Change

    if not files:
        raise InputError("Name the file or files to import.")
    options, change = (
        FileOptions(encoding=encoding, sheet=sheet, decimal=decimal),
        Change(now(), reason, author(by), effective),
    )
    return exit_status(import_baselines(load_config(config), monitor, files, options, model, change))
