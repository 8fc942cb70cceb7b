"""A history written by any release, with its config, works in this one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from alerts.incidents import Incident
from alerts.message import Digest
from psi_core.history import tables
from psi_core.history.database import History
from tests.support.installation import day


@pytest.fixture(params=sorted(Path(__file__).with_name("releases").glob("*.sql")), ids=lambda dump: dump.stem)
def old(site, request):
    with closing(sqlite3.connect(site.folder / "history.db")) as history:
        history.executescript(request.param.read_text("utf-8"))
        names = [name for (name,) in history.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        site.sizes = {name: history.execute(f"SELECT COUNT(*) FROM {name}").fetchone()[0] for name in names}
    site.settings |= json.loads(request.param.with_suffix(".json").read_text("utf-8"))
    site.drop(*range(10))
    return site


def test_every_table_opens_whole(old):
    with History(old.settings["history"]) as history:
        rows = {name: history.read(table.select()) for name, table in tables.metadata.tables.items()}
    for name in old.sizes.keys() - {"psi_schema_version"}:
        assert len(rows[name]) == old.sizes[name] > 0, name
    for model, name, column in [(Incident, "psi_incidents", "state"), (Digest, "psi_outbox", "digest")]:
        for stored in (getattr(row, column) for row in rows[name]):
            # A field that was renamed would be dropped in silence.
            assert stored.keys() <= model.model_validate(stored).model_dump().keys()


def test_results_read_as_they_were_written(old):
    written = sorted(psi for (psi,) in old.read("SELECT psi FROM psi_history"))
    assert sorted(result["psi"] for result in old.results("--all-versions")) == pytest.approx(written)
    first, latest = (old.cli("explain", "age", "--json", "--date", day(number)).json for number in (10, 12))
    assert (first["baseline_version"], latest["baseline_version"]) == (1, 2)
    assert latest["score_impact"] > 0
    assert latest["causes"]["channel"]["within"] == pytest.approx(latest["psi"])
    assert "车贷" in old.cli("explain", "product").out


def test_alerts_go_on_where_they_stood(old):
    listed = old.cli("alerts", "list", after=12).out
    assert all(word in listed for word in ("age", "product", "acknowledged", "known change"))
    assert old.cli("alerts", "send", after=12).status == 0
    assert old.news == [("opened", "drift", "product")]

    old.load(13, 14, older=10)
    assert old.run(14).problems == []
    assert list(old.rows_by_day()) == [10, 11, 12, 13, 14]
    assert old.news[1:] == [("resolved", "drift", "product")]
    assert old.cli("status", after=14).status == 0
