"""JSON and long sources give the counts of the wide table."""

import json
from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest

from psi_core.config.factors import Expression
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
