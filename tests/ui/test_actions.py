"""Acknowledging, accepting and silencing from an incident's page."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import sqlalchemy as sa

from alerts import raising
from psi_core.history.database import History
from psi_core.runs import counting
from psi_monitor import Project
from tests.support.installation import day, history_url, morning_after  # noqa: F401
from tests.support.prefect_site import eventually
from tests.ui.conftest import Client, console_of, words_of

NOTE = "<b>campaign</b> & 活动"


def actions(site):
    return [(e.incident, e.author, e.action, e.note) for e in Project(site.path).log() if e.author != "psi-monitor"]


@pytest.mark.parametrize(
    ("action", "form", "state", "logged"),
    [
        ("acknowledged", {}, "Acknowledged", NOTE),
        ("accepted", {"until": "2026-03-01"}, "Accepted until 2026-03-01", f"until 2026-03-01: {NOTE}"),
        ("silenced", {"duration": "3d"}, "Silenced until 2026-01-15 09:30", f"until 2026-01-15 09:30: {NOTE}"),
    ],
)
def test_an_action_is_recorded_with_its_note_and_name_and_shown_at_once(drifting, user, action, form, state, logged):
    assert "1 of 3 factors needs attention" in user.read()
    assert user.act(1, action, note=NOTE, **form).headers["location"] == "./incident?id=1"
    assert actions(drifting) == [(1, "Li Na", action, logged)]
    page = user.read("incident", id=1)
    assert state in page
    assert "Opened On the period of 2026-01-11" in page
    assert NOTE in page.partition(f"{action.capitalize()} · Li Na")[2]
    assert "Nothing needs attention 1 acknowledged, accepted or silenced" in user.read()


def test_a_refused_action_says_why_and_keeps_the_note(drifting, user):
    refused = user.post(
        "incident?id=1&lang=zh", data={"token": user.token(), "action": "accepted", "until": "2020-01-01", "note": NOTE}
    )
    assert (refused.status_code, "复核日期 2020-01-01 必须晚于今天" in words_of(refused)) == (400, True)
    assert NOTE in words_of(refused)
    forms = [{"action": "accepted"}, {"action": "silenced", "duration": "0d"}, {"action": "x"}]
    forms += [{"action": "acknowledged", "note": "\0"}, {"action": "silenced", "duration": "99999999d"}]
    assert [user.act(1, **form).status_code for form in forms] == [400] * 5
    assert user.act(7, "acknowledged").status_code == 404
    assert actions(drifting) == []


def test_an_incident_that_was_never_notified_begins_its_timeline_by_saying_so(drifting, user):
    Project(drifting.path, clock=lambda: drifting.now).silence("income", duration="7d", reason="migration")
    drifting.sql(f"UPDATE loans SET income = income * 3 WHERE dt = '{day(11)}'")
    drifting.run(11)
    began = f"Timeline {day(11)} First period affected No notice of it was sent, because a silence covered it."
    assert began in user.read("incident", id=2)
    assert "No notice" not in user.read("incident", id=1)


def test_a_silence_holds_an_escalation_until_it_is_ended(drifting, user):
    user.act(1, "silenced", duration="7d")
    drifting.load(11, older=-25)
    drifting.run(11)
    assert len(drifting.news) == 1
    assert "loans · age 2026-01-19 09:30 Li Na" in user.read("incidents")
    user.post("unsilence", data={"token": user.token(), "silence": 1})
    drifting.load(12, older=-25)
    drifting.run(12)
    assert len(drifting.news) == 2


@pytest.mark.parametrize("has_channel", [True, False])
def test_one_action_covers_the_factors_that_broke_together_and_no_other(site, has_channel):
    site.monitor["factors"]["1"] = {"column": "income"}
    site.settings["channels"] = site.settings["channels"] if has_channel else {}
    site.load(10, older=15)
    site.sql(f"UPDATE loans SET income = NULL WHERE dt = '{day(10)}' AND rowid % 2")
    site.run(10)
    project = Project(site.path, clock=lambda: morning_after(10))
    numbers = {incident.factor: incident.id for incident in project.incidents()}
    with console_of(site.path, project.now, port=0) as url, Client(url) as user:
        user.sign_in()
        assert "2 factors broke together" in user.read("incident", id=numbers["income"])
        user.act(numbers["income"], "silenced", duration="1d")
        assert {i.factor: i.state for i in project.incidents()} == {
            "1": "silenced",
            "income": "silenced",
            "age": "open",
        }
        page = user.get("incident", params={"id": numbers["income"]}).text
        assert page.count(">End now<") == 1
        user.post("unsilence", data={"token": user.token(), "silence": re.findall(r'"silence" value="(\d+)', page)})
    assert {i.state for i in project.incidents()} == {"open"}


def paused(monkeypatch, module, name):
    """Holds a backfill just after that function, until the second event is set."""
    reached, released, real = Event(), Event(), getattr(module, name)

    def held(*arguments):
        outcome = real(*arguments)
        reached.set()
        released.wait(120)
        return outcome

    monkeypatch.setattr(module, name, held)
    return reached, released


@pytest.mark.parametrize(("module", "step"), [(counting, "store_counts"), (raising, "update_incidents")])
@pytest.mark.usefixtures("impatient")
def test_an_action_never_waits_for_a_backfill(site, history_url, monkeypatch, module, step):  # noqa: F811
    site.settings["history"] = history_url
    site.load(10, 11, 12, older=15)
    site.run(10)
    reached, released = paused(monkeypatch, module, step)
    with (
        console_of(site.path, lambda: morning_after(12), port=0) as url,
        Client(url) as user,
        ThreadPoolExecutor() as pool,
    ):
        user.sign_in()
        backfill = pool.submit(site.backfill, 11, 12, notify=True)
        try:
            assert reached.wait(60)
            assert user.act(1, "accepted", until="2030-03-01").status_code == 303
            page = user.read("incident", id=1)
            assert "Accepted until" in page or "You need not wait" in page
            assert "factors" in user.read().lower()
            assert not backfill.done()
        finally:
            released.set()
        assert backfill.result().problems == []
        eventually(lambda: "Accepted until 2030-03-01" in user.read("incident", id=1))
        eventually(lambda: "need not wait" not in user.read("incident", id=1))


@pytest.mark.usefixtures("impatient")
def test_an_action_that_waited_and_then_failed_says_so(drifting, user):
    with History(drifting.settings["history"]) as history, history.lock("alerts"):
        user.act(1, "acknowledged")
        history.write(sa.text("UPDATE psi_incidents SET state = json_set(state, '$.lifecycle.status', 'closed')"))
    eventually(lambda: "Acknowledged by Li Na did not take effect. No open" in user.read("incident", id=1))


def test_a_large_write_does_not_shut_readers_out(drifting, user):
    rows = [{"name": f"mark {n}", "value": f'"{"x" * 10_000}"'} for n in range(1000)]
    with History(drifting.settings["history"]) as history, history.transaction():
        history.write(sa.text("INSERT INTO psi_marks VALUES (:name, :value)"), rows)
        assert "Acknowledge" in user.read("incident", id=1)
