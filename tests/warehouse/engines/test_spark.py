import pyarrow as pa
import pytest

from psi_core.errors import WarehouseError
from psi_core.stats.fitting import categorical_binning
from psi_core.stats.segments import TOTAL
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.engines.spark import master_of
from tests.support.engines import as_query, on, open_source

ONE = pa.table({"x": [1]})


@pytest.mark.parametrize(
    ("url", "master"),
    [
        ("spark://local", "local[*]"),
        ("spark://local[4]", "local[4]"),
        ("spark://yarn", "yarn"),
        ("spark://head", "spark://head:7077"),
        ("spark://a:7077,b:7077/", "spark://a:7077,b:7077"),
        ("spark://k8s://https://head:6443", "k8s://https://head:6443"),
        ("spark://", None),
    ],
)
def test_the_url_names_the_master(url, master):
    assert master_of(url) == master


@on("spark", "connect")
def test_settings_reach_our_session_and_leave_the_callers_running_and_unchanged(warehouse):
    theirs, names = warehouse.servers.session, ("spark.sql.session.timeZone", "spark.sql.shuffle.partitions")
    before = [theirs.conf.get(name) for name in names]
    with warehouse.open(ONE, zone="Asia/Shanghai", connect_args={names[1]: 3}) as source:
        assert [source.engine.rows(f"SET {name}")[0][1] for name in names] == ["Asia/Shanghai", "3"]
    assert [theirs.sql(f"SET {name}").first()[1] for name in names] == before
    assert type(theirs).active() is theirs


@on("spark")
def test_a_session_on_another_master_is_reused_with_a_warning(warehouse, caplog):
    with warehouse.open(ONE, url="spark://yarn") as source:
        assert count(source, None, {}).rows == [1]
    assert "used instead of yarn" in caplog.text


@on("spark", "thrift")
def test_a_collation_does_not_merge_categories(warehouse):
    settings = warehouse.load(pa.table({"t": ["a", "A", "A"]}))
    with open_source(as_query(settings, "SELECT t COLLATE UTF8_LCASE AS t FROM {table}")) as source:
        counted = count(source, None, {"t": Wanted("t", categorical_binning(["a"]))})
    assert counted.counts["t"][0, TOTAL].bins == (1, 2, 0)


@on("spark", "connect")
def test_a_damaged_file_is_named(warehouse):
    settings = warehouse.load(ONE)
    (warehouse.folder / settings["table"] / "damaged.parquet").write_text("not what its name says")
    with open_source(settings) as source, pytest.raises(WarehouseError, match=r"damaged\.parquet"):
        count(source, None, {})
