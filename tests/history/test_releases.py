"""A history written by any release, with its config, works in this one."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from alerts.incidents.incident import Incident
from alerts.message import Digest
from psi_core.history import migrations, tables
from psi_core.history.database import History
from psi_core.urls import create_engine, parse_url
from psi_monitor import Project
from tests.support.installation import day

RELEASES = Path(__file__).with_name("releases")


def restore(site, name):
    with closing(sqlite3.connect(site.folder / "history.db")) as history:
        history.executescript((RELEASES / f"{name}.sql").read_text("utf-8"))
        names = [name for (name,) in history.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
        site.sizes = {name: history.execute(f"SELECT COUNT(*) FROM {name}").fetchone()[0] for name in names}
    site.monitor = (settings := json.loads((RELEASES / f"{name}.json").read_text("utf-8")))["monitors"][0]
    site.settings |= settings
    site.drop(*range(10))
    return site


@pytest.fixture(params=[dump.stem for dump in sorted(RELEASES.glob("*.sql")) if "-" not in dump.stem])
def old(site, request):
    """The history that make_release.py writes, as each release wrote it."""
    return restore(site, request.param)


def test_every_table_opens_whole(old):
    with History(old.settings["history"]) as history:
        rows = {
            name: history.read(table.select())
            for name, table in (tables.metadata.tables | {"psi_history": tables.results}).items()
        }
    for name in old.sizes.keys() - {"psi_schema_version"}:
        assert len(rows[name]) == old.sizes[name], name
    assert min(old.sizes[name] for name in ("psi_history", "psi_incidents", "psi_outbox")) > 0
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


def alembic_on(connection):
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", migrations.__path__[0])
    return config


def move_to(url, site):
    """Copies the unmigrated history into a server's database, in format 0001."""
    source, target = sa.create_engine(site.settings["history"]), create_engine(parse_url(url))
    with source.connect() as old, target.begin() as new:
        command.upgrade(alembic_on(new), "0001")
        for name in site.sizes.keys() - {"psi_schema_version"}:
            rows = [row._asdict() for row in old.execute(sa.text(f"SELECT * FROM {name}"))]
            if rows:
                new.execute(sa.table(name, *map(sa.column, rows[0])).insert().values(rows))
            if target.name == "postgresql" and name in ("psi_runs", "psi_outbox", "psi_alert_log"):
                new.execute(sa.text(f"SELECT setval('{name}_id_seq', 100)"))
    site.settings["history"] = url


def test_open_accepted_and_unsent_alerts_of_0_1_0_run_on_with_no_refit_and_no_repeat(site, history_url):
    """Age is accepted, income is half missing, the segment column is gone, and product's notice is unsent."""
    restore(site, "0.1.0-accepted")
    if not history_url.startswith("sqlite"):
        move_to(history_url, site)
    listed = {i["factor"]: (i["state"], i["verdict"]) for i in site.cli("alerts", "list", "--json", after=12).json}
    assert listed == {
        "age": ("accepted", "drift"),
        "income": ("open", "feed_fault"),
        "region": ("open", None),
        "product": ("open", "drift"),
    }
    site.load(10, 11, 12, 13, older=10)
    site.sql("UPDATE loans SET income = NULL WHERE rowid % 4 = 0")
    site.sql(f"UPDATE loans SET product = 'cash' WHERE dt >= '{day(12)}'")
    assert site.run(13).problems == ["loans: segment region: The source has no column 'region'."]
    assert site.news == [("opened", "drift", "product")]
    assert site.read("SELECT DISTINCT version FROM psi_baselines") == [(1,)]

    site.settings["language"] = "zh"
    assert site.cli("report", "--out", site.folder / "report.html", after=13).status == 0
    page = (site.folder / "report.html").read_text("utf-8")
    assert all(
        text in page for text in ("首次运行", "2026-01-01 至 2026-01-10", "loan_id：编号字段", "已接受，至 2026-01-31")
    )


def test_psi_history_reads_cell_for_cell_as_it_did_when_it_was_a_table(site, history_url):
    restore(site, "0.1.0")
    if not history_url.startswith("sqlite"):
        move_to(history_url, site)

    def cells():
        with create_engine(parse_url(site.settings["history"])).connect() as connection:
            rows = connection.exec_driver_sql("SELECT * FROM psi_history")
            return list(rows.keys()), sorted(tuple(map(repr, row)) for row in rows)

    before = cells()
    History(site.settings["history"]).close()
    assert len(before[1]) == 32
    assert cells() == before


@pytest.mark.slow
def test_on_postgresql_grants_on_psi_history_and_views_over_it_are_kept(site, postgres):
    history_url = postgres.new_database()
    move_to(history_url, restore(site, "0.1.0"))
    worst = "SELECT factor, severity, missing_rate FROM psi_history WHERE factor LIKE 'a%%' AND psi > 0.1"
    with create_engine(parse_url(history_url)).begin() as connection:
        connection.exec_driver_sql("GRANT SELECT ON psi_history TO pg_monitor")
        connection.exec_driver_sql(f'CREATE VIEW "Worst" WITH (security_barrier) AS {worst}')
        before = sorted(connection.exec_driver_sql('SELECT * FROM "Worst"'))
    with History(history_url) as history:
        assert sorted(history.read(sa.text('SELECT * FROM "Worst"'))) == before != []
        assert history.read(sa.text("SELECT has_table_privilege('pg_monitor', 'psi_history', 'SELECT')")) == [(True,)]
        options = history.read(sa.text("SELECT reloptions FROM pg_class WHERE relname = 'Worst'"))
        assert options == [(["security_barrier=true"],)]


def test_who_did_what_is_read_from_the_notes_of_earlier_formats(old):
    terms = {entry.action: entry.terms for entry in Project(old.path).log()}
    assert (terms["acknowledged"].remark, terms["opened"].period) == ("looking", str(day(12)))
    silence = terms["silenced"]
    assert (silence.monitor, silence.about, silence.remark) == ("", "income", "known change")
    assert silence.until.startswith(str(day(19)))
