import os
from types import SimpleNamespace

import pytest

from tests.support import engines
from tests.support.engines_spark import SparkServers
from tests.support.engines_trino import Trino, TrinoServer
from tests.support.mariadb import MySql

# One of `engines.ON_REQUEST`, to run instead of all the others.
REQUESTED = os.environ.get("PSI_ENGINE")


def pytest_generate_tests(metafunc):
    """A test that takes `warehouse` runs on each engine, or on those that `engines.on` names."""
    if "engine" in metafunc.fixturenames:
        names = getattr(metafunc.function, "engines", engines.USUAL)
        names = [name for name in names if (name == REQUESTED if REQUESTED else name not in engines.ON_REQUEST)]
        marked = [pytest.param(name, marks=[] if name in engines.IN_PROCESS else pytest.mark.slow) for name in names]
        metafunc.parametrize("engine", marked)


@pytest.fixture(scope="session")
def spark_servers():
    with SparkServers(workers=2 if REQUESTED == "standalone" else 0) as servers:
        yield servers


@pytest.fixture(scope="session")
def mysql():
    with MySql() as server:
        yield server


@pytest.fixture(scope="session")
def trino():
    with TrinoServer() as server:
        yield Trino(server)


@pytest.fixture(scope="session")
def started_engines():
    return {}


@pytest.fixture
def warehouse(engine, request, tmp_path_factory, started_engines):
    if engine not in started_engines:
        started_engines[engine] = engines.start(engine, tmp_path_factory.mktemp(engine), request.getfixturevalue)
    return started_engines[engine]


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are recorded instead of slept."""
    slept = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=slept.append))
    return slept


@pytest.fixture
def after_first_count(monkeypatch):
    """Has something happen between a source's first query for counts and its second."""

    def arrange(source, happen):
        ask, waiting = source.query_counts, [happen]

        def query(sql, widths):
            rows = ask(sql, widths)
            if waiting:
                waiting.pop()()
            return rows

        monkeypatch.setattr(source, "query_counts", query)

    return arrange
