import multiprocessing
import os
import signal
from itertools import pairwise

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from psi_core.errors import HistoryError, InputError
from psi_core.history import database, migrations, tables
from psi_core.history.alerting import read_mark, write_mark
from psi_core.history.database import History
from psi_core.urls import create_engine, parse_url
from tests.history.test_releases import alembic_on

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
fork = multiprocessing.get_context("fork")


def test_migrations_make_the_tables_that_the_code_uses(history_url):
    with History(history_url) as history, history.transaction() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": migrations.VERSION_TABLE})
        assert compare_metadata(context, tables.metadata) == []
        for table in tables.metadata.sorted_tables:
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_every_migration_is_listed():
    scripts = ScriptDirectory(migrations.__path__[0]).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == migrations.REVISIONS


@pytest.mark.parametrize("lost", ["nothing", "the view"])
def test_an_upgrade_that_was_cut_short_starts_again(history_url, lost):
    """Each migration runs twice, as on MySQL when the process dies before the new number is recorded."""
    for previous, revision in pairwise(["base", *migrations.REVISIONS]):
        with create_engine(parse_url(history_url)).begin() as connection:
            command.upgrade(alembic_on(connection), revision)
            if (revision, lost) == ("0007", "the view") and connection.dialect.name != "postgresql":
                connection.exec_driver_sql("DROP VIEW psi_history")
            command.stamp(alembic_on(connection), previous)
    with History(history_url) as history:
        assert read_mark(history, "anything") is None
        assert history.read(tables.results.select()) == []


def test_a_newer_database_is_refused_and_left_untouched(anywhere):
    def contents():
        with create_engine(parse_url(anywhere.settings["history"])).connect() as connection:
            names = sa.inspect(connection).get_table_names()
            return {name: connection.exec_driver_sql(f"SELECT * FROM {name}").all() for name in names}

    anywhere.run(9)
    with History(anywhere.settings["history"]) as history:
        history.write(sa.text("UPDATE psi_schema_version SET version_num = '9999'"))
    before = contents()
    for arguments in (["run", "--direct"], ["history"], ["baseline", "fit", "--direct"]):
        ran = anywhere.cli(*arguments, after=10)
        assert ran.status == 1
        assert "newer psi-monitor" in ran.err
    assert contents() == before


def test_a_failed_transaction_leaves_nothing(history_url):
    def fail():
        with history.transaction():
            write_mark(history, "half", 1)
            history.write(sa.text("INSERT INTO no_such_table VALUES (1)"))

    with History(history_url) as history:
        with pytest.raises(HistoryError):
            fail()
        assert read_mark(history, "half") is None


def test_processes_take_turns_from_the_first_migration_on(history_url):
    def add_ten():
        with History(history_url) as history:
            for _ in range(10):
                with history.lock("counter"):
                    write_mark(history, "counter", (read_mark(history, "counter") or 0) + 1)

    workers = [fork.Process(target=add_ten) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    with History(history_url) as history:
        assert read_mark(history, "counter") == 40


def test_a_lock_holds_until_its_holder_dies(history_url, monkeypatch):
    def hold():
        with History(history_url) as history, history.lock("monitor a"):
            holding.set()
            signal.pause()

    holding = fork.Event()
    holder = fork.Process(target=hold, daemon=True)
    holder.start()
    assert holding.wait(30)
    with History(history_url) as history:
        monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 0)
        with history.lock("monitor b"), pytest.raises(HistoryError, match="Another run"), history.lock("monitor a"):
            pass
        monkeypatch.setattr(database, "_LOCK_WAIT_SECONDS", 60)
        os.kill(holder.pid, signal.SIGKILL)
        holder.join()
        with history.lock("monitor a"):
            write_mark(history, "mine", True)
        assert read_mark(history, "mine")


def test_reading_creates_no_file(site):
    assert site.results() == []
    assert not list(site.folder.glob("history*"))


def test_a_file_that_is_no_database_is_named_as_the_cause(site):
    (site.folder / "history.db").write_text("not a database, " * 100)
    ran = site.cli("history")
    assert (ran.status, ran.err) == (1, "Error: The history database cannot be used: file is not a database\n")


def test_other_databases_are_refused():
    with pytest.raises(InputError, match="SQLite, PostgreSQL or MySQL"):
        History("duckdb:///history.duckdb")
