"""Every breach is notified, or has a stored reason why not, whenever it was counted."""

import pytest

from alerts import raising
from psi_core.runs.planning import Request
from psi_monitor import Project


def project(lender):
    assert lender.config
    return Project(lender.folder / "psi.yaml", clock=lambda: lender.now)


def accounts(lender):
    entries = project(lender).results(totals=True)
    return {(e.result.period - lender.first_day).days: e.alert for e in entries if e.alert}


def days(lender, first, last, **loaded):
    """What was sent on each day that had any news."""
    told = {
        day: [line for line in lender.day(day, **loaded) if "reminder" not in line] for day in range(first, last + 1)
    }
    return {day: lines for day, lines in told.items() if lines}


def test_a_drift_in_rows_that_come_two_days_late_is_one_incident(lender):
    told = {}
    for day in range(1, 24):
        if day > 2:
            late = lender.values(2.0 if 6 <= day - 2 <= 14 else 0, rows=300)
            lender.load(day - 2, age=lender.values(rows=700) + late)
        lender.load(day, rows=700)
        told[day] = [line for line in lender.run(day) if "reminder" not in line]
        if day == 8:
            assert "arrive late" in lender.text
    assert {day: lines for day, lines in told.items() if lines} == {8: ["opened age"], 18: ["resolved age"]}
    assert accounts(lender) == dict.fromkeys(range(6, 15), "notified")


def test_a_day_that_is_loaded_twice_later_is_told_once(lender):
    days(lender, 1, 12)
    lender.load(10, rows=2000)
    assert days(lender, 13, 15) == {13: ["passed volume"]}


def test_a_breach_that_shows_once_a_column_is_repaired_is_told(lender):
    lender.day(1)
    lender.load(2, age=0.6)
    lender.load(3)
    lender.load(4)
    lender.load(5)
    lender.sql("ALTER TABLE loans RENAME age TO years")
    assert lender.run(4) == ["opened factor_failed age"]
    lender.sql("ALTER TABLE loans RENAME years TO age")
    assert sorted(lender.run(5)) == ["passed age", "resolved factor_failed age"]
    assert accounts(lender) == {2: "notified"}


@pytest.mark.parametrize(("notify", "told", "account"), [(True, ["passed age"], "notified"), (False, [], "backfilled")])
def test_a_backfill_beyond_catch_up(lender, notify, told, account):
    lender.load(1, age=0.6)
    days(lender, 50, 52)
    assert lender.run(52, Request("backfill", lender.date(1), lender.date(1), notify=notify)) == told
    assert (lender.day(53), accounts(lender)) == ([], {1: account})


def test_a_late_breach_joins_the_incident_that_it_led_up_to(lender):
    days(lender, 1, 2)
    assert days(lender, 3, 4, age=0.4) == {3: ["opened age"]}
    lender.load(2, rows=1100, age=0.7)
    assert lender.day(5, age=0.4) == ["escalated age"]
    assert [(i.since, i.severity) for i in project(lender).incidents(closed=True)] == [(lender.date(2), "severe")]


def test_a_lower_threshold_is_applied_to_recent_periods_and_status_knows_until_then(lender):
    lender.monitor["thresholds"] = {"slight": 0.5, "moderate": 0.6, "severe": 0.9}
    for day in range(1, 13):
        assert lender.day(day, age=0.6 * (day in (2, 9))) == []
    del lender.monitor["thresholds"]
    assert accounts(lender) == {2: "earlier_settings", 9: "unreported"}
    assert "was not raised" in project(lender).status().monitors[0].problem
    assert lender.run(12) == ["passed age"]
    assert project(lender).status().healthy


def test_an_unrouted_alert_waits_and_run_and_status_say_so(lender):
    lender.settings["routes"] = [{"channels": ["hook"], "factors": ["aeg"]}]
    assert lender.day(1, age=0.6) == []
    assert "No route takes the alerts of loans age" in lender.summary.problems[0]
    assert (accounts(lender), project(lender).status().healthy) == ({1: "no_route"}, False)
    lender.settings["routes"][0]["factors"] = ["age"]
    assert (lender.run(1), accounts(lender), project(lender).status().healthy) == (
        ["opened age"],
        {1: "notified"},
        True,
    )


def test_what_is_below_every_routes_severity_is_no_fault(lender):
    lender.settings["routes"] = [{"channels": ["hook"], "severity": "severe"}]
    assert (lender.day(1, age=0.4), lender.summary.problems) == ([], [])
    assert (accounts(lender), project(lender).status().healthy) == ({1: "below_route"}, True)
    assert lender.day(2, age=0.7) == ["opened age"]


def test_a_breach_that_ends_in_a_silence_or_is_too_brief_keeps_its_reason(lender):
    lender.monitor["alerts"] = {"after": 2}
    lender.day(1, age=0.6)
    project(lender).silence(duration="20d", reason="migration")
    assert days(lender, 2, 3) | days(lender, 4, 5, age=0.6) | days(lender, 6, 25) == {}
    assert accounts(lender) == {1: "too_brief", 4: "silenced", 5: "silenced"}


def test_a_collapse_never_becomes_usual(lender):
    days(lender, 1, 21)
    assert days(lender, 22, 56, rows=550) == {22: ["opened volume"]}
    assert days(lender, 57, 105, rows=20) == {57: ["escalated volume"]}
    assert list(days(lender, 106, 140).values()) == [["resolved volume"]]


def test_an_accepted_collapse_does_but_hides_no_further_one(lender):
    days(lender, 1, 21)
    days(lender, 22, 24, rows=550)
    project(lender).accept("volume", until=lender.date(55), note="a product was withdrawn")
    assert days(lender, 25, 56, rows=550) == {54: ["resolved volume"]}
    days(lender, 57, 57, rows=250)
    project(lender).accept("volume", until=lender.date(90), note="another")
    assert days(lender, 58, 58, rows=20) == {58: ["escalated volume"]}


def test_thin_periods_are_pooled_and_never_all_clear_unjudged(lender):
    lender.settings["all_clear"], lender.monitor["alerts"] = True, {"volume": False}
    assert [lender.day(day, rows=40) for day in (1, 2)] == [[], ["all_clear"]]
    assert lender.day(3, rows=40, age=3) == ["opened age"]
    assert (f"from {lender.date(2)} to {lender.date(3)} together" in lender.text, accounts(lender)) == (
        True,
        {3: "notified"},
    )
    assert ["resolved age"] in days(lender, 4, 20, rows=40).values()


def test_status_fails_when_even_a_month_has_too_few_rows(lender):
    lender.monitor["alerts"] = {"volume": False}
    for day in range(1, 32):
        lender.load(day, rows=1)
    lender.run(1)
    lender.run(31)
    assert "too few rows to be judged" in project(lender).status().monitors[0].problem


def test_the_end_of_no_data_says_which_days_are_still_empty(lender):
    lender.day(1)
    assert [lender.run(2), lender.run(3)] == [["opened no_data"], []]
    lender.load(3)
    assert lender.day(4) == ["resolved no_data"]
    assert f"Still without rows: {lender.date(2)}." in lender.text


def test_the_first_month_after_days_opens_an_incident(lender):
    days(lender, 1, 3, age=0.6)
    for day in (26, 27, 28, 29):
        lender.day(day, age=0.6)
    lender.monitor["period"] = "month"
    project(lender).fit_baseline(reason="monthly")
    assert lender.run(29) == ["rebaselined age", "opened age"]


def test_a_monitor_that_cannot_be_judged_is_told_and_stops_no_other(lender, monkeypatch):
    def update(monitor, *given):
        tracker = update_incidents(monitor, *given)
        return 1 / 0 if monitor.name == "cards" else tracker

    assert lender.config
    lender.settings["monitors"].insert(0, lender.monitor | {"name": "cards"})
    update_incidents = raising.update_incidents
    with monkeypatch.context() as patch:
        patch.setattr(raising, "update_incidents", update)
        assert lender.day(1, age=0.6) == ["opened age", "opened run_failed"]
    assert lender.run(1) == ["opened age", "resolved run_failed"]


def test_a_replay_gives_what_runs_sent_through_collapses_and_thin_periods(lender):
    sent = []
    story = [(1000, 0)] * 9 + [(550, 0), (550, 0.7), (0, 0)] + [(30, 0)] * 5 + [(30, 3)] * 3 + [(1000, 0)] * 4
    for day, (rows, shift) in enumerate(story, 1):
        if rows:
            lender.load(day, rows=rows, age=shift)
        lender.run(day)
        sent += lender.summary.notices

    def gist(notices):
        return sorted((n.period, n.event, n.kind, n.factor or "", n.severity, n.since) for n in notices)

    assert gist(project(lender).replay()) == gist(sent)
    assert {notice.kind for notice in sent} == {"drift", "volume", "no_data"}
