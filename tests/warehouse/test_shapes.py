"""JSON and long sources give the counts of the wide table."""

import json
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest

from psi_core.config.factors import Expression
from psi_core.outcomes.labels import Labelled, Labels
from psi_core.stats.fitting import categorical_binning, numeric_binning
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.fitting import Candidate, fit_binnings
from tests.support.engines import as_query, on, open_source
from tests.support.reshaping import as_json, as_long

DAYS = [(date(2026, 1, 1), date(2026, 1, 2)), (date(2026, 1, 2), date(2026, 1, 3))]
HALVES = numeric_binning(np.array([]), BinSpec(edges=[5]))
FEATURES = ["age", "月收入", "br.score/m3 ~1", "vip", "city"]


def wide(rows=120):
    random = np.random.default_rng(4)
    return pa.table(
        {
            "dt": [DAYS[i % 2][0] for i in range(rows)],
            "online": random.random(rows) < 0.5,
            "age": random.integers(18, 70, rows),
            "月收入": pa.array(random.normal(9e3, 2e3, rows).round(2), mask=random.random(rows) < 0.3),
            "br.score/m3 ~1": random.choice([-0.4312345678, 0.1234567891], rows),
            "vip": random.random(rows) < 0.2,
            "city": random.choice(["北京", "a", "A", 'say "hi"', "null"], rows),
        }
    )


def counted(source):
    names = [*FEATURES, Expression("月收入 / age")]
    fitted = fit_binnings(source, DAYS[:1], 60, {name: Candidate(name, BinSpec(bins=3)) for name in names})
    wanted = {name: Wanted(name, binning) for name, binning in fitted.binnings.items()}
    found = count(source, DAYS, wanted, {"online": None, "city": None})
    assert (fitted.failed, found.failures) == ({}, [])
    return found


@pytest.mark.parametrize("reshape", [as_json, as_long])
def test_features_are_fitted_and_counted_as_columns_would_be(warehouse, engine, reshape):
    rows, settings = reshape(wide(), ["dt", "online"])
    with warehouse.open(wide(), "dt") as plain, warehouse.open(rows, "dt", **settings) as shaped:
        assert set(shaped.open()) == set(plain.open())
        if (engine, reshape) == ("portable", as_json):
            with pytest.raises(ValueError, match="`json` is not supported on cockroachdb"):
                counted(shaped)
        else:
            assert counted(shaped) == counted(plain)


def many_features(rows=200):
    """Enough to be told apart by halving, with words and blanks among the numbers."""
    random = np.random.default_rng(8)
    words = ["1", "2.5", "7", "9e0", "Missing", "oops", "", "NaN", None]
    columns = {f"x{i}": random.choice(np.array(words, object), rows) for i in range(15)}
    columns |= {f"flag{i}": random.choice(np.array(["0", "1", "1.0", "2", None], object), rows) for i in range(2)}
    own = {"dt": [DAYS[i % 2][0] for i in range(rows)], "online": random.random(rows) < 0.5, "id": range(rows)}
    return pa.table(own | columns)


@on("sqlite", "postgres", "mariadb", "mysql")
def test_a_long_table_is_counted_without_a_pivot_as_columns_would_be(warehouse):
    worded = numeric_binning(np.arange(30.0), BinSpec(edges=[2, 5, 8]), words={"Missing": 10})
    wanted = {f"x{i}": Wanted(f"x{i}", worded if i % 2 else HALVES) for i in range(14)}
    wanted |= {f"flag{i}": Wanted(f"flag{i}", categorical_binning(["1", str(2 * i)])) for i in range(2)}
    rows, settings = as_long(many_features(), ["dt", "online", "id"])
    with warehouse.open(many_features(), "dt") as plain, warehouse.open(rows, "dt", **settings) as long:
        assert count(long, DAYS, wanted, {"online": None}) == count(plain, DAYS, wanted, {"online": None})
        assert not any("psi_feature" in sql for sql in long.statements)
        wanted["again"] = Wanted("x1", HALVES)
        assert count(long, DAYS, wanted) == count(plain, DAYS, wanted)
        # A table of labels has a psi_key too.
        join = " LEFT JOIN (SELECT 4 AS psi_key, 2 AS psi_label) psi_labels ON id = psi_labels.psi_key"
        long.column("id")
        found = [Labelled(source, Labels("COALESCE(psi_label, 0)", join), DAYS) for source in (long, plain)]
        assert count(found[0], found[0].spans, wanted) == count(found[1], found[1].spans, wanted)


@on("sqlite", "postgres", "mariadb")
def test_an_application_whose_lines_disagree_on_a_segment_counts_once(warehouse):
    lines = [
        {"id": key, "shop": "b" if key % 2 or name == "y" else "a", "name": name, "value": "1"}
        for key in range(40)
        for name in "xy"
    ]
    more = [{"id": key, "shop": "a", "name": "x", "value": "9"} for key in range(40, 60)]
    settings = {"long": {"key": "id", "name": "name", "value": "value"}}
    with warehouse.open(pa.Table.from_pylist(lines + more), **settings) as source:
        found = count(source, None, {"x": Wanted("x", HALVES)}, {"shop": None})
    bins = {segment.key: n.bins for (_, segment), n in found.counts["x"].items()}
    assert bins == {"": (40, 20, 0, 0), "a": (0, 20, 0, 0), "b": (40, 0, 0, 0)}


@on("sqlite")
def test_lines_that_arrive_while_a_long_table_is_counted_start_the_count_again(warehouse, waits, after_first_count):
    line = {"id": [1], "name": ["x"], "value": ["1"]}
    settings = warehouse.load(pa.table(line))
    with open_source(settings, long={"key": "id", "name": "name", "value": "value"}) as source:
        after_first_count(source, lambda: warehouse.append(settings, pa.table(line | {"id": [2]})))
        assert count(source, None, {"x": Wanted("x", HALVES)}).counts["x"][0, TOTAL].bins == (2, 0, 0, 0)
    assert len(waits) == 1


@on(but=["portable"])
def test_bad_json_is_counted_and_reported_and_stops_nothing(warehouse, caplog):
    good = ['{"x": 1}', ' {"y": {"a": [1, {"b": "]}"}]},\n"x": "9"} ', '{"x": 1e1, "y": "\\ud83d\\ude00"}']
    missing = ["{}", '{"x": null}', '{"X": 1}', '{"x": NaN}', "", None]
    bad = ['{"x": 1', "[1]", "x=1", '{"x": 1 "y": 2}', '{"x": [1}', "7"]
    with warehouse.open(pa.table({"features": [*good, *missing, *bad]}), json="features") as source:
        found = count(source, None, {"x": Wanted("x", HALVES)})
    assert found.failures == []
    assert found.counts["x"][0, TOTAL].bins == (1, 2, len(missing), len(bad))
    assert f"not a JSON object: {len(bad)}." in caplog.text


@on("duckdb")
@pytest.mark.parametrize("is_bad", [False, True])
def test_documents_are_parsed_again_only_if_some_may_be_bad(warehouse, caplog, is_bad):
    wanted = {"x": Wanted("x", HALVES), "y": Wanted("y", categorical_binning(["a"]))}
    wanted["sum"] = Wanted(Expression("x + 1"), HALVES)
    documents = ['{"x": "oops", "y": "a"}', *["{"] * is_bad]
    with warehouse.open(pa.table({"features": documents}), json="features") as source:
        count(source, None, wanted)
    assert len(source.statements) == 1 + is_bad
    assert ("not a JSON object: 1." in caplog.text) == is_bad


@on("postgres")
def test_postgres_takes_no_text_for_json_that_it_would_refuse(warehouse):
    random, texts = np.random.default_rng(6), ['{"x": "\\u0000"}', '{"x": "\\ud83d"}', '{"x": \x01}']
    whole = json.dumps({"x": 1.5e-7, "a": [1, {"b": 'é"\\'}, []], "c": {"d": None, "e": True}})
    for at in random.integers(0, len(whole), 1_500):
        texts.append(whole[:at] + random.choice([*'{}[]",:\\ 1e-', ""]) + whole[at + random.integers(2) :])
    with warehouse.open(pa.table({"features": texts}), json="features") as source:
        found = count(source, None, {"x": Wanted("nothing", HALVES)})

    def is_json(text):
        try:
            return bool(json.loads(text))
        except ValueError:
            return False

    assert found.counts["x"][0, TOTAL].missing == sum(map(is_json, texts[3:])) > 100


@on("duckdb", "postgres", "mysql", "spark", "trino")
def test_a_column_of_the_engines_own_json_or_records_is_read(warehouse, engine):
    typed = {"postgres": "t::jsonb", "duckdb": 'from_json(t, \'{"x": "INT"}\')', "mysql": "CAST(t AS JSON)"}
    typed |= {"trino": "json_parse(t)"} | dict.fromkeys(["spark", "standalone"], "from_json(t, 'x INT')")
    settings = warehouse.load(pa.table({"t": ['{"x": 1}', '{"x": 9}', "{}", None]}))
    with open_source(
        as_query(settings, f"SELECT {typed[engine]} AS features FROM {{table}}"), json="features"
    ) as source:
        assert source.open() == ["x"]
        assert count(source, None, {"x": Wanted("x", HALVES)}).counts["x"][0, TOTAL].bins == (1, 1, 2, 0)


@on("duckdb", "postgres")
def test_an_application_counts_once_in_each_period_that_has_its_rows(warehouse):
    times = [datetime(2026, 1, 1, 9), datetime(2026, 1, 1, 9, 1), datetime(2026, 1, 1, 23), datetime(2026, 1, 2)]
    rows = pa.table({"id": [1, 1, 2, 2], "at": times, "name": [*"xyxy"], "value": [1.0, 2.0, 9.0, 2.0]})
    wanted = {"x": Wanted("x", HALVES), "y": Wanted("y", categorical_binning(["2"]))}
    with warehouse.open(rows, "at", long={"key": "id", "name": "name", "value": "value"}) as source:
        both, first = count(source, DAYS, wanted), count(source, DAYS[:1], wanted)
    assert both.rows == [2, 1]
    assert both.counts["y"][0, TOTAL] == first.counts["y"][0, TOTAL]
    assert [both.counts["x"][day, TOTAL].bins for day in (0, 1)] == [(1, 1, 0, 0), (0, 0, 1, 0)]


@on("duckdb")
@pytest.mark.parametrize("reshape", [as_json, as_long])
def test_a_feature_that_no_baseline_row_has_is_an_error(warehouse, reshape):
    rows, settings = reshape(wide(), ["dt"])
    with warehouse.open(rows, "dt", **settings) as source:
        columns = {"aeg": "aeg", "city": "city", "slip": Expression("COALESCE(aeg, 0)"), "half": Expression("age / 2")}
        fitted = fit_binnings(source, DAYS, 120, {name: Candidate(column) for name, column in columns.items()})
    assert list(fitted.binnings) == ["city", "half"]
    for name in ("aeg", "slip"):
        assert "feature 'aeg'. Did you mean 'age'" in str(fitted.failed[name])


def test_of_a_repeated_feature_the_greatest_number_counts_and_it_is_reported(warehouse, caplog):
    values = {1: ["9", "10"], 2: ["1", "50", "9"], 3: ["-2", "-1e1", None], 4: ["ERR", "3"], 5: ["ERR", None], 6: ["7"]}
    lines = [{"id": key, "name": "x", "value": value} for key, some in values.items() for value in some]
    rows = pa.Table.from_pylist([*lines, {"id": 7, "name": "y", "value": "99"}])
    binning = numeric_binning(np.array([]), BinSpec(edges=[-5, 0, 5, 10]))
    with warehouse.open(rows, long={"key": "id", "name": "name", "value": "value"}) as source:
        found = count(source, None, {"x": Wanted("x", binning)})
    assert found.counts["x"][0, TOTAL].bins == (0, 1, 1, 1, 2, 1, 1)
    assert "more than once: 5." in caplog.text


@on("postgres")
def test_a_feature_that_the_engine_cannot_evaluate_fails_alone(warehouse):
    settings = warehouse.load(pa.table({"id": [1, 1, 2], "name": [*"xyx"], "value": ["1", "oops", "9"]}))
    settings = as_query(settings, "SELECT id, name, CAST(value AS INTEGER) AS value FROM {table}")
    with open_source(settings, long={"key": "id", "name": "name", "value": "value"}) as source:
        found = count(source, None, {name: Wanted(name, HALVES) for name in "xy"})
    assert [failure.name for failure in found.failures] == ["y"]
    assert found.counts["x"][0, TOTAL].bins == (1, 1, 0, 0)


def test_lines_without_a_key_are_reported_as_that(warehouse, caplog):
    rows = pa.table({"id": [1, None, None], "name": [*"xxx"], "value": ["1", "2", "9"]})
    with warehouse.open(rows, long={"key": "id", "name": "name", "value": "value"}) as source:
        assert count(source, None, {"x": Wanted("x", HALVES)}).counts["x"][0, TOTAL].bins == (1, 1, 0, 0)
    assert "Those of a period count as one application" in caplog.text
    assert "more than once" not in caplog.text


@on("duckdb", "sqlite", "postgres")
def test_infinity_as_python_writes_it_is_a_number_and_spoils_no_other_feature(warehouse):
    documents = [{"x": np.inf, "y": 1}, {"x": -np.inf, "y": 1}, {"x": 1, "y": 1, "raw": [json.dumps({"x": np.inf})]}]
    texts = [json.dumps(one, separators=marks) for one in documents for marks in (None, (",", ":"))]
    with warehouse.open(pa.table({"features": texts}), json="features") as source:
        found = count(source, None, {name: Wanted(name, HALVES) for name in "xy"})
    assert [found.counts[name][0, TOTAL].bins for name in "xy"] == [(4, 2, 0, 0), (6, 0, 0, 0)]


@on("duckdb", "sqlite", "postgres")
def test_half_an_emoji_in_json_fails_no_factor(warehouse):
    with warehouse.open(pa.table({"features": ['{"x": "1"}', '{"x": "a\\ud83d"}']}), json="features") as source:
        found = count(source, None, {"x": Wanted("x", categorical_binning(["1"]))})
    assert found.counts["x"][0, TOTAL].bins == (1, 1, 0)
