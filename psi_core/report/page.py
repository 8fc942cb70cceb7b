"""Renders the report: one HTML file that holds its styles, scripts and data."""

from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from psi_core.config.project import ProjectConfig
from psi_core.history.database import History
from psi_core.report.detail import time_axis
from psi_core.report.factors import STATE_LETTERS
from psi_core.report.links import Links
from psi_core.report.method import method_notes
from psi_core.report.output import replacing
from psi_core.report.overview import read_overview
from psi_core.report.scope import Rollup, known_language, read_scopes
from psi_core.report.series import STATES
from psi_core.report.templating import environment
from psi_core.wording import Language


def write_report(
    project: ProjectConfig,
    history: History,
    path: Path,
    *,
    now: datetime,
    monitor: str | None = None,
    start: date | None = None,
    end: date | None = None,
    rollup: Rollup | None = None,
    language: Language | None = None,
) -> None:
    """Without `start`, the latest 366 periods. The file is replaced in one step."""
    language = known_language(language or project.language)
    scopes = read_scopes(project, history, monitor, start=start, end=end, rollup=rollup)
    shown = {scope.monitor.name for scope in scopes}
    overviews = [read_overview(scope, history, now, rows_in=language).with_incidents(history, now) for scope in scopes]
    epsilons = [epsilon for overview in overviews for epsilon in overview.epsilons]
    template = environment(language).get_template("page.html.j2")
    page = template.render(
        overviews=overviews,
        unreported=[m.name for m in project.select(monitor) if m.name not in shown],
        method=method_notes([scope.monitor for scope in scopes], epsilons, rolled_up=bool(rollup)),
        links=Links(),
        now=now,
        zone=ZoneInfo(project.timezone),
        states=STATES,
        state_letters=STATE_LETTERS,
        time_axis=time_axis,
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode())
