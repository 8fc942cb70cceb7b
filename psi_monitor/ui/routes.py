"""The addresses that need the password. A GET only reads."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from psi_core.errors import InputError
from psi_monitor.ui import pages
from psi_monitor.ui.factor_page import Choice, factor_page
from psi_monitor.ui.incident_page import incident_page
from psi_monitor.ui.metrics import metrics
from psi_monitor.ui.visit import OpenHistory, SignedIn, WithFormToken, signed_in

router = APIRouter(dependencies=[Depends(signed_in)])
# Databases refuse a NUL, and an integer of more than 31 bits.
_NO_NUL = r"^[^\x00]*$"
Name = Annotated[str, Query(pattern=_NO_NUL, max_length=1000)]
Number = Annotated[int, Query(ge=1, le=10**7)]
Id = Annotated[int, Query(alias="id", ge=1, le=2**31 - 1)]


@router.get("/")
def home(visit: SignedIn, history: OpenHistory) -> Response:
    return visit.page("home", pages.home(visit.site, history))


@router.get("/factors")
def factors(visit: SignedIn, history: OpenHistory, monitor: Name = "", q: Name = "", page: Number = 1) -> Response:
    return visit.page("factors", pages.factors(visit.site, history, monitor or None, q, page))


@router.get("/factor")
def factor(
    visit: SignedIn,
    history: OpenHistory,
    monitor: Name,
    name: Name,
    date: Name = "",
    against: Name = "",
    segment: Name = "",
) -> Response:
    choice = Choice(date.strip(), against.strip(), segment)
    return visit.page("factor", factor_page(visit, history, visit.site.monitor(monitor), name, choice))


@router.get("/model")
def model(visit: SignedIn, history: OpenHistory, name: Name, page: Number = 1) -> Response:
    values = pages.model(visit.site, history, name, page)
    monitor, score = visit.site.monitor(values["overviews"][0].scope.monitor.name), values["model"].config.score
    of_score = factor_page(visit, history, monitor, score, Choice())
    return visit.page("model", of_score | values)


@router.get("/incidents")
def incidents(visit: SignedIn, history: OpenHistory, page: Number = 1) -> Response:
    return visit.page("incidents", pages.incidents(visit.site, history, page) | {"late": visit.actions.unfinished()})


@router.get("/incident")
def incident(visit: SignedIn, history: OpenHistory, number: Id) -> Response:
    delayed = visit.actions.unfinished(number)
    return visit.page("incident", incident_page(visit.site, history, number, visit.language) | {"late": delayed})


@router.post("/incident")
def act(
    visit: WithFormToken,
    number: Id,
    action: Annotated[Literal["acknowledged", "accepted", "silenced"], Form()],
    note: Annotated[str, Form(pattern=_NO_NUL, max_length=2000)] = "",
    until: Annotated[str, Form()] = "",
    duration: Annotated[str, Form(pattern=r"^\d{1,3}[hd]$")] = "1d",
) -> Response:
    project, by, note = visit.site.project, visit.visitor.name, note.strip()
    work: dict[str, Callable[[], object]] = {
        "acknowledged": partial(project.acknowledge, number, note=note, by=by),
        "accepted": partial(project.accept, number, until=until, note=note, by=by),
        "silenced": partial(project.silence, incident=number, duration=duration, reason=note, by=by),
    }
    try:
        visit.actions.carry_out(work[action], action, by, number)
    except InputError as error:
        with visit.site.opened() as history:
            values = incident_page(visit.site, history, number, visit.language)
        return visit.page("incident", values | {"late": [], "refusal": error.reason, "note": note}, 400)
    return RedirectResponse(visit.links.incident(number), 303)


@router.post("/unsilence")
def unsilence(visit: WithFormToken, silence: Annotated[list[int], Form()]) -> Response:
    by = visit.visitor.name
    visit.actions.carry_out(partial(visit.site.project.unsilence, *silence, by=by), "unsilenced", by)
    return RedirectResponse(visit.links.to("incidents"), 303)


@router.get("/runs")
def runs(visit: SignedIn, history: OpenHistory, page: Number = 1) -> Response:
    return visit.page("runs", pages.runs(visit.site, history, page))


@router.get("/baselines")
def baselines(visit: SignedIn, history: OpenHistory) -> Response:
    return visit.page("baselines", {"overviews": visit.site.overviews(history)})


@router.get("/baseline")
def baseline(
    visit: SignedIn, history: OpenHistory, monitor: Name, name: Name, version: Annotated[int | None, Query(ge=1)] = None
) -> Response:
    return visit.page("baseline", pages.baseline(visit.site, history, monitor, name, version))


@router.get("/metrics")
def scrape(visit: SignedIn, history: OpenHistory) -> Response:
    return Response(metrics(visit.site, history), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.post("/logout")
def logout(visit: WithFormToken) -> Response:
    response = RedirectResponse(visit.links.to("login"), 303)
    visit.gate.sign_out(visit.request, response)
    return response
