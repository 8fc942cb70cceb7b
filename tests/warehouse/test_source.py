"""On every engine, queries never write, end at their time limit, and fail with a clear message."""

import logging
import signal
import socket
import sys
import threading
import traceback

import pyarrow as pa
import pytest

from psi_core.errors import InputError, TimedOutError, UnavailableError, WarehouseError
from psi_core.warehouse.counting import count
from psi_core.warehouse.tallies import volumes
from tests.support.engines import EVERY, as_query, on, open_source

THREE = pa.table({"x": [1, 2, 3]})
ENDLESS = (
    "SELECT a.x FROM {table} a CROSS JOIN {table} b CROSS JOIN {table} c CROSS JOIN {table} d"
    " WHERE (a.x * b.x + c.x * d.x) % 7 = 3"
)
SPARK = ("spark", "connect", "thrift", "standalone")
SECRET = "w4rehouse-pw"


def rows_in(settings):
    with open_source(settings) as source:
        return volumes(source, None)[0]


@on(*EVERY, but=["parquet"])
def test_a_query_past_its_time_limit_is_cancelled_and_not_retried(warehouse, engine, waits):
    settings = warehouse.load(pa.table({"x": range(2_000)}))
    endless = "SELECT id FROM range(100000000000000) WHERE id % 7 = 3" if engine in SPARK else ENDLESS
    limit = "2s" if engine in SPARK else "0.3s"
    with open_source(as_query(settings, endless), timeout=limit) as source:
        with pytest.raises(TimedOutError, match="Raise the source's `timeout`"):
            count(source, None, {})
        assert waits == []
    assert warehouse.falls_idle()
    assert rows_in(settings) == 2_000


def test_ctrl_c_stops_a_query_on_files(tmp_path):
    (tmp_path / "a.csv").write_text("x\n1\n")
    endless = "SELECT COUNT(*) FROM range(100000000000000) WHERE hash(range) = 1"
    with open_source({"file": str(tmp_path / "a.csv")}) as source:
        source.connect()
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            threading.Timer(0.3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
            source.query(endless)
        signal.signal(signal.SIGINT, before)
        assert source.query("SELECT 1") == [(1,)]


@on(but=["parquet"])
def test_a_query_that_is_no_select_is_refused(warehouse):
    settings = warehouse.load(THREE)
    with open_source(as_query(settings, "DROP TABLE {table}")) as source, pytest.raises(WarehouseError):
        count(source, None, {})
    assert rows_in(settings) == 3


@on("spark", "thrift")
def test_without_a_read_only_session_only_statements_that_read_are_sent(warehouse):
    settings = warehouse.load(THREE)
    table = settings["table"]
    with open_source(settings) as source:
        for sql in [
            f"-- select\nDROP TABLE {table}",
            f"WITH t AS (SELECT 4) INSERT INTO {table} SELECT * FROM t",
            f"/* select */ FROM {table} INSERT INTO {table} SELECT x",
        ]:
            with pytest.raises(InputError, match="Only a query that reads"):
                source.query(sql)
        assert (
            source.query(f"-- landed?\nwith t as (select x as updated from {table}) select count(*) from t")[0][0] == 3
        )


@on("duckdb", "sqlite", "clickhouse", "postgres", "mariadb", "mysql")
def test_the_session_is_read_only(warehouse):
    settings = warehouse.load(THREE)
    with open_source(settings) as source, pytest.raises(Exception, match=r"(?i)read.?only"):
        source.engine.rows(f"INSERT INTO {settings['table']} SELECT 4")
    assert rows_in(settings) == 3


@on("portable")
def test_a_portable_session_commits_nothing(warehouse):
    settings = warehouse.load(THREE)
    with open_source(settings) as source:
        assert len(source.engine.rows(f"DELETE FROM {settings['table']} RETURNING x")) == 3
    assert rows_in(settings) == 3


@on(*EVERY, but=["parquet"])
def test_a_missing_table_is_named_in_one_line_and_not_retried(warehouse, waits):
    with open_source(warehouse.load(THREE), table="no_such") as source, pytest.raises(WarehouseError) as caught:
        count(source, None, {})
    assert "no_such" in str(caught.value)
    assert "\n" not in str(caught.value)
    assert waits == []


@on(*EVERY, but=["parquet", "sqlite"])
def test_setup_statements_hold_for_every_query(warehouse, engine):
    statement, setting = {
        "duckdb": ("SET VARIABLE queue = 'risk'", "getvariable('queue')"),
        "clickhouse": ("SET log_comment = 'risk'", "getSetting('log_comment')"),
        "trino": ("USE system.runtime", "replace(current_schema, 'runtime', 'risk')"),
        **dict.fromkeys(("mariadb", "mysql"), ("SET @queue = 'risk'", "@queue")),
        **dict.fromkeys(("postgres", "portable"), ("SET my.queue = 'risk'", "current_setting('my.queue')")),
        **dict.fromkeys(SPARK, ("SET mapreduce.job.queuename=risk", "'${mapreduce.job.queuename}'")),
    }[engine]
    with warehouse.open(THREE, setup=[statement], where=f"{setting} = 'risk'") as source:
        assert [count(source, None, {}).rows for _ in range(2)] == [[3], [3]]


@on("postgres", "portable", "mariadb", "mysql")
def test_a_wrong_password_is_neither_retried_nor_shown(warehouse, waits):
    settings = warehouse.load(THREE)
    scheme, _, place = settings["url"].rpartition("@")
    url = f"{scheme.rpartition(':')[0]}:{SECRET}@{place}"
    with open_source(settings, url=url) as source, pytest.raises(WarehouseError, match=r"authentication|denied") as e:
        count(source, None, {})
    assert SECRET not in str(e.value)
    assert waits == []


@on("postgres", "mariadb", "mysql")
def test_a_lost_connection_is_made_again(warehouse, engine, waits):
    with warehouse.open(THREE) as source:
        ((session,),) = source.query("SELECT pg_backend_pid()" if engine == "postgres" else "SELECT CONNECTION_ID()")
        warehouse.execute(
            f"SELECT pg_terminate_backend({session}, 5000)" if engine == "postgres" else f"KILL {session}"
        )
        assert count(source, None, {}).rows == [3]
    assert len(waits) == 1


@pytest.mark.parametrize(
    "url",
    [
        *(f"{scheme}://psi:{SECRET}@{{}}/db" for scheme in ("postgresql", "mysql", "clickhouse", "hive", "doris")),
        pytest.param("sc://{}/;x-api-key=" + SECRET, marks=pytest.mark.slow),
    ],
    ids=lambda url: url.partition(":")[0],
)
def test_a_server_that_is_down_is_tried_again_and_no_secret_is_shown(url, waits, caplog):
    caplog.set_level(logging.INFO)
    # Bound, so that the port is ours, but not listening.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings = {"url": url.format(f"127.0.0.1:{closed.getsockname()[1]}"), "table": "t", "retries": 1}
        with open_source(settings) as source, pytest.raises(UnavailableError) as caught:
            count(source, None, {})
    assert len(waits) == 1
    assert "connect" in str(caught.value).lower()
    assert SECRET not in f"{caught.value}{caplog.text}"
    # The driver's own exception would be printed, and stored by Prefect, unredacted.
    assert "".join(traceback.format_exception(caught.value)).count("Traceback") == 1


@pytest.mark.parametrize(
    ("url", "module", "extra"),
    [
        ("postgresql://127.0.0.1/db", "psycopg", "postgres"),
        ("mariadb://127.0.0.1/db", "pymysql", "mysql"),
        ("starrocks://127.0.0.1/db", "pymysql", "mysql"),
        ("clickhouse://127.0.0.1/db", "clickhouse_connect", "clickhouse"),
        ("spark://local", "pyspark.sql", "spark"),
        ("sc://127.0.0.1", "pyspark.sql.connect.session", "spark"),
        ("kyuubi://127.0.0.1/db", "impala.dbapi", "hive"),
    ],
)
def test_a_missing_driver_names_its_extra(url, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with open_source({"url": url, "table": "t"}) as source, pytest.raises(InputError, match=f"`{extra}` extra"):
        source.open()


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("warehouse", "must look like"),
        ("jdbc:hive2://127.0.0.1:10000/db", "must look like"),
        ("nosuch://127.0.0.1/db", "No SQLAlchemy dialect 'nosuch'"),
        ("hive:///db", "names no host"),
    ],
)
def test_a_url_that_cannot_be_used_is_explained(url, message):
    with pytest.raises(InputError, match=message):
        open_source({"url": url, "table": "t"}).open()
