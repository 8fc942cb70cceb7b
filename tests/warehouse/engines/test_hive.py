import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pyarrow as pa
import pytest

from psi_core.errors import WarehouseError
from psi_core.warehouse.counting import count
from tests.support.engines import on, open_source

SASL_BAD = 3


def refuse_one_login(server):
    """Thrift's SASL handshake, as HiveServer2 ends it for a wrong LDAP password. Gives the client's two messages."""
    connection, _ = server.accept()
    with connection, connection.makefile("rb") as stream:
        messages = [stream.read(struct.unpack(">BI", stream.read(5))[1]) for _ in range(2)]
        reason = b"Error validating the login"
        connection.sendall(struct.pack(">BI", SASL_BAD, len(reason)) + reason)
    return messages


@pytest.mark.parametrize(
    ("login", "query", "arguments"),
    [("risk:l%40p-s3cret@", "?auth=LDAP", {}), ("", "", {"auth": "LDAP", "user": "risk", "password": "l@p-s3cret"})],
)
def test_an_ldap_login_reaches_the_server_and_a_refusal_is_not_retried(login, query, arguments, waits):
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(30)
        received = pool.submit(refuse_one_login, server)
        url = f"kyuubi://{login}127.0.0.1:{server.getsockname()[1]}/db{query}"
        source = open_source({"url": url, "table": "t", "connect_args": arguments})
        with source, pytest.raises(WarehouseError, match="Error validating the login"):
            count(source, None, {})
    assert received.result() == [b"PLAIN", b"\0risk\0l@p-s3cret"]
    assert waits == []


def test_kerberos_arguments_reach_the_driver(monkeypatch):
    given = {}

    def connect(**arguments):
        given.update(arguments)
        raise RuntimeError("no ticket")

    monkeypatch.setattr("impala.dbapi.connect", connect)
    settings = {"url": "kyuubi://127.0.0.1/db?auth=KERBEROS", "table": "t", "connect_args": {"krb_host": "hs2"}}
    with pytest.raises(WarehouseError, match="no ticket"):
        open_source(settings).open()
    expected = {"port": 10009, "auth_mechanism": "GSSAPI", "kerberos_service_name": "hive", "krb_host": "hs2"}
    assert given.items() >= expected.items()


@on("thrift")
def test_the_urls_database_is_the_default_and_only_partition_filters_touch_the_table(warehouse):
    table = warehouse.load(pa.table({"dt": ["20260101"]}))["table"]
    warehouse.execute("CREATE DATABASE risk")
    warehouse.execute(f"CREATE VIEW risk.loans AS SELECT * FROM default.{table}")
    settings = {"url": warehouse.url.replace("/default", "/risk"), "table": "loans", "date_format": "%Y%m%d"}
    with open_source(settings, "dt") as source:
        assert count(source, [(date(2026, 1, 1), date(2026, 1, 2))], {}).rows == [1]
    assert all("`dt` >= '20260101'" in sql for sql in source.statements)
