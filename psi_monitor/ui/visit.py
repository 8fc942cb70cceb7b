"""One request of someone who has given the password."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import Depends, Form, Request
from fastapi.responses import HTMLResponse

from psi_core.history.database import History
from psi_core.wording import Language, phrase
from psi_monitor.ui.access import Gate, Visitor
from psi_monitor.ui.acting import ActionQueue
from psi_monitor.ui.addresses import Addresses
from psi_monitor.ui.errors import NotSignedInError
from psi_monitor.ui.rendering import addresses_of, language_of, render
from psi_monitor.ui.site import Site


@dataclass(frozen=True)
class Visit:
    request: Request
    visitor: Visitor
    site: Site
    gate: Gate
    actions: ActionQueue

    @property
    def language(self) -> Language:
        return language_of(self.request, self.site.config.language)

    @property
    def links(self) -> Addresses:
        return addresses_of(self.request)

    def page(self, template: str, values: dict[str, Any], status: int = 200) -> HTMLResponse:
        common = {
            "visitor": self.visitor,
            "token": self.gate.token(self.visitor),
            "now": self.site.now,
            "zone": ZoneInfo(self.site.config.timezone),
            "monitors": self.site.monitors,
            "config_error": self.site.config_error,
            "unreported": [],
        }
        return render(self.request, template, self.language, status, **common | values)


def signed_in(request: Request) -> Visit:
    state = request.app.state
    visitor = state.gate.visitor(request)
    if visitor is None:
        raise NotSignedInError(phrase("console.error.not_signed_in"))
    return Visit(request, visitor, state.site, state.gate, state.actions)


SignedIn = Annotated[Visit, Depends(signed_in)]


def _with_token(visit: SignedIn, token: Annotated[str, Form()] = "") -> Visit:
    visit.gate.require_token(visit.visitor, token)
    return visit


def _opened(visit: SignedIn) -> Iterator[History]:
    with visit.site.opened() as history:
        yield history


WithFormToken = Annotated[Visit, Depends(_with_token)]
OpenHistory = Annotated[History, Depends(_opened)]
