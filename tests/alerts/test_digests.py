"""Who is told: routes, mentions, the all-clear and the heartbeat."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from psi_core.errors import InputError
from tests.support.services import TOKEN, FakeDingTalk, FakeWebhook


@pytest.fixture
def other(lender):
    with FakeWebhook() as fake:
        lender.settings["channels"]["other"] = fake.config
        yield fake


def test_routes_choose_by_monitor_factor_segment_severity_model_and_owner(lender, other):
    routes = {
        "monitor": ({"monitors": ["car*"]}, ["age", "income"]),
        "factor": ({"monitors": ["loans"], "factors": ["inc*"]}, ["income", "income app", "income web"]),
        "segment": ({"segments": ["channel=app"]}, ["age app", "income app"]),
        "severity": ({"monitors": ["cards"], "severity": "severe"}, ["age"]),
        "model": ({"models": ["b_card"]}, ["income"]),
        "owner": ({"owners": ["li"]}, ["income"]),
    }
    lender.settings |= {
        "monitors": [lender.monitor, lender.config and {**lender.monitor, "name": "cards"}],
        "models": [{"name": "b_card", "monitor": "cards", "score": "score", "factors": ["income"], "owner": "li"}],
        "routes": [{"channels": [name], **route} for name, (route, _) in routes.items()],
        "channels": {"hook": lender.hook.config, **dict.fromkeys(routes, other.config)},
    }
    lender.monitor |= {"segments": ["channel"], "alerts": {"segments": True}}
    assert len(lender.day(1, age=0.6, income=0.45)) == 8
    (everything,) = lender.digests
    assert [notice["severity"] for notice in everything["notices"]] == ["severe"] * 4 + ["moderate"] * 4
    told = [sorted(lender.lines(request.json["data"])) for request in other.accepted]
    assert told == [[f"opened {subject}" for subject in subjects] for _, subjects in routes.values()]


def test_a_pager_hears_of_an_outage_and_of_the_end_of_what_it_was_told(lender, other):
    lender.settings["routes"] = [{"channels": ["hook"], "severity": "severe", "factors": ["age"]}]
    told = [lender.day(1, age=0.4), lender.day(2, age=0.6, income=0.6), lender.day(3), lender.day(4), lender.run(5)]
    assert told == [[], ["escalated age"], [], ["resolved age"], ["opened no_data"]]


def test_a_route_that_names_nothing_is_refused(lender):
    lender.settings["routes"] = [{"channels": ["hok"]}]
    with pytest.raises(InputError, match=r"unknown 'hok'.*hook"):
        lender.run(1)


def test_mentions_follow_severity_and_spare_reminders_and_endings(lender):
    with FakeDingTalk() as robot:
        mentions = {"moderate": ["13800000000"], "severe": ["all"]}
        lender.settings["channels"] = {"robot": robot.config | {"mentions": mentions}}
        for day, shift in enumerate([0.4, *[0.6] * 8, 0, 0], 1):
            lender.day(day, age=shift)
    called = [(at.get("atMobiles") or [], bool(at.get("isAtAll"))) for r in robot.accepted for at in [r.json["at"]]]
    assert called == [(["13800000000"], False), (["13800000000"], True), ([], False), ([], False)]


def test_the_all_clear_comes_once_a_day_when_there_is_no_news_and_the_job_works(lender, other):
    lender.settings |= {"all_clear": True, "routes": [{"channels": ["other"], "severity": "severe"}]}
    assert lender.day(1) == ["all_clear"]
    assert "3 factors checked on 1,000 rows, no open incidents" in lender.text
    assert lender.rerun(1) == []
    assert lender.day(2, age=0.4) == ["opened age"]
    assert lender.day(3, age=0.4) == ["all_clear"]
    assert "1 incident still open" in lender.text
    assert not other.accepted
    lender.monitor["source"]["table"] = "gone"
    assert [lender.run(4), lender.run(5)] == [["opened run_failed"], []]


def test_a_weekly_monitor_has_a_daily_all_clear_too(lender):
    lender.settings["all_clear"], lender.monitor["period"] = True, "week"
    lender.load(1)
    assert [lender.run(7), lender.run(8)] == [["all_clear"]] * 2


def test_the_heartbeat_beats_only_after_a_run_in_which_nothing_failed(lender, caplog):
    beats, statuses = [], [200, 200, 503]

    class Watchdog(BaseHTTPRequestHandler):
        def do_GET(self):
            beats.append(self.path)
            self.send_response(statuses.pop(0))
            self.end_headers()

    caplog.set_level("DEBUG", "urllib3")
    with HTTPServer(("127.0.0.1", 0), Watchdog) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        lender.settings["heartbeat"] = f"http://127.0.0.1:{server.server_port}/ping/{TOKEN}"
        lender.day(1)
        lender.day(2, age=0.6)
        lender.monitor["source"]["table"] = "gone"
        lender.run(3)
        assert beats == [f"/ping/{TOKEN}"] * 2
        lender.monitor["source"]["table"] = "loans"
        lender.day(3)
        server.shutdown()
    assert lender.summary.problems == ["heartbeat: The answer was HTTP 503."]
    assert TOKEN not in caplog.text


def test_a_history_that_cannot_be_used_is_told_without_the_outbox(lender):
    (lender.folder / "psi-history.db").write_text("not a database, but long enough to be read as one")
    assert lender.run(1) == ["opened run_failed"]
    assert "history database cannot be used" in lender.text
