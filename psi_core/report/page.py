"""Renders the report: one HTML file that holds its styles, scripts and data."""

import base64
import hashlib
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

import jinja2
from plotly.offline import get_plotlyjs

from psi_core.config.project import Project
from psi_core.history.database import History
from psi_core.report.detail import time_axis
from psi_core.report.factors import STATES
from psi_core.report.output import replacing
from psi_core.report.overview import read_overview
from psi_core.report.scope import Rollup, read_scopes
from psi_core.report.words import asset, words
from psi_core.stats.labels import shown_label
from psi_core.stats.severity import Thresholds


def write_report(
    project: Project,
    history: History,
    path: Path,
    *,
    now: datetime,
    monitor: str | None = None,
    start: date | None = None,
    end: date | None = None,
    rollup: Rollup | None = None,
    language: str | None = None,
) -> None:
    """Without `start`, the latest 366 periods. The file is replaced in one step."""
    language = language or project.language
    wording = words(language)
    scopes = read_scopes(project, history, monitor, start, end, rollup)
    shown = {scope.monitor.name for scope in scopes}
    scripts = [get_plotlyjs(), "\n".join(map(asset, ("elements.js", "charts.js", "factor.js", "heatmap.js")))]
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(asset),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "words": wording,
        "say": lambda key, **values: wording[f"{key}_1" if values.get("n") == 1 else key].format(**values),
        "bin_label": lambda b: shown_label(b.label, b.kind, language),
        "states": STATES,
        "time_axis": time_axis,
        "default_thresholds": Thresholds(),
        "zone": ZoneInfo(project.timezone),
        "now": now,
        "overviews": [read_overview(scope, history, language) for scope in scopes],
        "unreported": [m.name for m in project.select(monitor) if m.name not in shown],
    }
    page = environment.get_template("page.html.j2").render(
        language=language,
        release=version("psi-monitor"),
        style=asset("page.css"),
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
    with replacing(path) as draft:
        draft.write_bytes(page.encode())
