"""The web application: signing in, what every response carries, and how failures are shown."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import PlainTextResponse, RedirectResponse
from starlette.exceptions import HTTPException

from psi_core.errors import InputError, PsiError
from psi_core.logs import get_logger
from psi_core.redaction import reason_of
from psi_core.wording import Text, phrase
from psi_monitor.ui import routes
from psi_monitor.ui.access import BRAKE, Gate, plain_name
from psi_monitor.ui.acting import ActionQueue
from psi_monitor.ui.errors import NotSignedInError, RequestError
from psi_monitor.ui.rendering import addresses_of, language_of, render
from psi_monitor.ui.site import Site

log = get_logger(__name__)
unguarded = APIRouter()
_LARGEST_FORM = 50_000
_OWN_PAGE = re.compile(r"\./[a-z]*(\?[!-~]*)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'; form-action 'self'; base-uri 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(site: Site, password: str) -> FastAPI:
    config = site.config
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.proxy_path = config.ui.path if config.ui else ""
    app.state.site, app.state.actions, app.state.language = site, ActionQueue(), config.language
    app.state.gate = Gate(password, str(site.project.path), site.project.now)
    app.include_router(unguarded)
    app.include_router(routes.router)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    app.middleware("http")(_guarded)
    for kind in (PsiError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _failed)
    return app


async def _guarded(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
    # A proxy may strip its path or pass it on.
    if request.scope["path"].startswith(f"{request.app.state.proxy_path}/"):
        request.scope["path"] = request.scope["path"].removeprefix(request.app.state.proxy_path)
    is_post = request.method == "POST"
    if is_post and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        response = _error_page(request, phrase("console.error.forged"), 403)
    elif "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > _LARGEST_FORM:
        response = _error_page(request, phrase("console.error.bad_request"), 413)
    else:
        try:
            response = await serve(request)
        except Exception as error:
            log.error("The console could not serve %r: %s", request.url.path, reason_of(error))
            log.debug("Its traceback", exc_info=True)
            response = _error_page(request, phrase("console.error.unexpected"), 500)
    response.headers.update(_HEADERS)
    return response


def _failed(request: Request, error: Exception) -> Response:
    links = addresses_of(request)
    if isinstance(error, NotSignedInError):
        if links.page == "metrics" or "authorization" in request.headers:
            return PlainTextResponse(
                str(error), 401, {"WWW-Authenticate": 'Basic realm="psi-monitor", charset="UTF-8"'}
            )
        return RedirectResponse(
            links.to("login", next=None if links.page in ("logout", "unsilence") else links.here()), 303
        )
    if isinstance(error, HTTPException):
        key = "console.error.no_page" if error.status_code == 404 else "console.error.bad_request"
        return _error_page(request, phrase(key), error.status_code)
    if not isinstance(error, PsiError):
        return _error_page(request, phrase("console.error.bad_request"), 400)
    if isinstance(error, RequestError):
        return _error_page(request, reason_of(error), error.status)
    return _error_page(request, reason_of(error), 400 if isinstance(error, InputError) else 503)


def _error_page(request: Request, reason: Text, status: int, template: str = "error", **values: str) -> Response:
    response = render(
        request, template, language_of(request, request.app.state.language), status, reason=reason, **values
    )
    if status == 429:
        response.headers["Retry-After"] = str(BRAKE.seconds)
    return response


@unguarded.get("/login")
def login(request: Request) -> Response:
    return render(request, "login", language_of(request, request.app.state.language))


@unguarded.post("/login")
def sign_in(request: Request, name: Annotated[str, Form()] = "", password: Annotated[str, Form()] = "") -> Response:
    wanted = request.query_params.get("next", "")
    response = RedirectResponse(wanted if _OWN_PAGE.fullmatch(wanted) else addresses_of(request).to(""), 303)
    name = plain_name(name)
    try:
        if not name:
            raise RequestError(phrase("console.error.no_name"))
        request.app.state.gate.sign_in(name, password, request, response)
    except RequestError as error:
        return _error_page(request, error.reason, error.status, "login", name=name)
    return response


@unguarded.api_route("/healthz", methods=["GET", "HEAD"])
def healthz(request: Request) -> Response:
    """Says nothing more than whether the config and the history can be read."""
    try:
        request.app.state.site.opened().close()
    except PsiError:
        return PlainTextResponse("unavailable\n", 503)
    return PlainTextResponse("ok\n")
