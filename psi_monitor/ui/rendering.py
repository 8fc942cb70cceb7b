"""Turns a page's values into a response, in the reader's language."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from psi_core.redaction import reason_of
from psi_core.report.templating import environment
from psi_core.wording import LANGUAGES, Language
from psi_monitor.ui.addresses import Addresses


@cache
def _templates(language: Language) -> jinja2.Environment:
    made = environment(language, Path(__file__).with_name("templates"))
    made.globals["reason_of"] = reason_of
    return made


def language_of(request: Request, default: Language) -> Language:
    """The address's, or else the browser's. Browsers list their languages in order of preference."""
    asked = [request.query_params.get("lang", ""), *request.headers.get("accept-language", "").split(",")]
    return next((known for tag in asked for known in LANGUAGES if tag.strip().lower().startswith(known)), default)


def addresses_of(request: Request) -> Addresses:
    return Addresses(request.url.path.rpartition("/")[2], dict(request.query_params))


def render(request: Request, template: str, language: Language, status: int = 200, **values: Any) -> HTMLResponse:
    page = _templates(language).get_template(f"{template}.html.j2")
    return HTMLResponse(page.render(links=addresses_of(request), **values), status)
