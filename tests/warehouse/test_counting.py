"""Segments, named values, wide tables, and what may go wrong in the middle of a count."""

from datetime import date

import numpy as np
import pyarrow as pa

from psi_core.limits import MAX_BASELINE_SEGMENTS
from psi_core.stats import counting as in_memory
from psi_core.stats.bins import Counts
from psi_core.stats.columns import as_column
from psi_core.stats.fitting import categorical_binning, numeric_binning
from psi_core.stats.segments import MISSING_SEGMENT, POOLED_SEGMENT, TOTAL, Segment
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from tests.support.engines import EVERY, on, open_source

FIRST, SECOND = (date(2026, 1, 1), date(2026, 1, 2)), (date(2026, 1, 2), date(2026, 1, 3))
HALVES = numeric_binning(np.array([]), BinSpec(edges=[5]))


def counts_of(table, keep=None, column="x"):
    return in_memory.count(HALVES, as_column((table if keep is None else table.filter(pa.array(keep)))[column]))


@on(*EVERY)
def test_segments_keep_null_new_and_reserved_looking_values_apart(warehouse):
    old = ["app", "App", "app ", "线下", "(other)", None, ""]
    channels = [*old * 6, *old * 3, *["it's new"] * 7]
    dates = [FIRST[0]] * 42 + [SECOND[0]] * 28
    x = np.random.default_rng(1).integers(0, 10, 70)
    table = pa.table({"dt": dates, "channel": channels, "vip": [True, False] * 34 + [None] * 2, "x": x})
    keys = {"app": "app", "App": "App", "app ": "app ", "线下": "线下", "(other)": "\\(other)", "it's new": "it's new"}
    baseline = {key: 6 for key in keys.values() if key != "it's new"}
    with warehouse.open(table, "dt") as source:
        counted = count(source, [FIRST, SECOND], {"x": Wanted("x", HALVES)}, {"channel": baseline, "vip": None})

    of_row = [
        (TOTAL, Segment("channel", keys.get(channel, MISSING_SEGMENT)), Segment("vip", flag))
        for channel, flag in zip(channels, ["1", "0"] * 34 + [MISSING_SEGMENT] * 2, strict=True)
    ]
    slices = [{(int(day == SECOND[0]), segment) for segment in row} for day, row in zip(dates, of_row, strict=True)]
    assert counted.rows == [42, 28]
    assert counted.counts["x"] == {key: counts_of(table, [key in s for s in slices]) for key in set().union(*slices)}


def test_a_segment_keeps_the_baselines_key_however_it_is_spelled(warehouse):
    texts = {"word": ["True", "1.0", "1", "false", "2"], "code": ["01", "1", "1.0", "001", "2"]}
    table = pa.table({**texts, "flag": [True, True, True, False, None], "x": [1] * 5})
    baseline = {"word": {"1": 9, "0": 9}, "code": {"01": 9, "1": 9}, "flag": {"True": 9, "False": 9}}
    with warehouse.open(table) as source:
        counts = count(source, None, {"x": Wanted("x", HALVES, Counts((9, 9, 0, 0)))}, baseline).counts["x"]
    assert {str(segment): n.rows for (_, segment), n in counts.items() if segment != TOTAL} == {
        "word=1": 3,
        "word=0": 1,
        "word=2": 1,
        "code=01": 1,
        "code=1": 3,
        "code=2": 1,
        "flag=True": 3,
        "flag=False": 1,
        "flag=(missing)": 1,
    }


def test_a_long_tail_of_segments_is_pooled_with_ties_settled_by_name(warehouse):
    shops = [*range(60)] * 2 + [59] * 5
    table = pa.table({"shop": shops, "x": [i % 10 for i in range(len(shops))]})
    with warehouse.open(table) as source:
        counts = count(source, None, {"x": Wanted("x", HALVES)}, {"shop": None}).counts["x"]
    named = {59, *sorted(range(59), key=str)[: MAX_BASELINE_SEGMENTS - 1]}
    assert {segment.key for _, segment in counts} == {"", POOLED_SEGMENT, *map(str, named)}
    assert counts[0, Segment("shop", POOLED_SEGMENT)] == counts_of(table, [shop not in named for shop in shops])


def test_values_that_swell_the_other_bin_are_named(warehouse):
    rows = {"a": 40, "A": 15, "a ": 14, "新\\'": 13, "y": 12, "Z": 12, "z": 12, "rare": 9, "": 20}
    texts = [name for name, times in rows.items() for _ in range(times)]
    rates = pa.array([0.1] * 100 + [0.3] * 27 + [float("nan")] * 20, pa.float32())
    table = pa.table({"text": texts, "rate": rates})
    known = {"text": "a", "rate": "0.1"}
    wanted = {name: Wanted(name, categorical_binning([value]), Counts((100, 0, 0))) for name, value in known.items()}
    with warehouse.open(table) as source:
        counts = count(source, None, wanted).counts
    assert counts["text"][0, TOTAL].others == {"A": 15, "a ": 14, "新\\'": 13, "Z": 12, "y": 12}
    assert [(round(float(name), 6), n) for name, n in counts["rate"][0, TOTAL].others.items()] == [(0.3, 27)]


def test_a_where_condition_limits_the_rows(warehouse):
    table = pa.table({"dt": [FIRST[0]] * 4, "x": [1, 2, 8, 9], "kind": ["5%", "b", "5%", "c"]})
    with warehouse.open(table, "dt", where="kind LIKE '5%' OR kind = 'b' -- not c") as source:
        assert count(source, [FIRST, SECOND], {"x": Wanted("x", HALVES)}).counts["x"][0, TOTAL].bins == (2, 1, 0, 0)


def test_as_many_factors_as_a_table_holds_are_split_into_queries(warehouse):
    values = np.random.default_rng(2).integers(0, 10, (warehouse.max_columns - 1, 20), np.int16)
    table = pa.table({"dt": [FIRST[0], SECOND[0]] * 10, **{f"因子_{i}": column for i, column in enumerate(values)}})
    wanted = {name: Wanted(name, HALVES) for name in table.column_names[1:]}
    with warehouse.open(table, "dt") as source:
        counted = count(source, [FIRST, SECOND], wanted)
    assert counted.failures == []
    assert [counted.counts[name][1, TOTAL] for name in wanted] == [in_memory.count(HALVES, v[1::2]) for v in values]


@on(but=["parquet"])
def test_a_broken_or_dropped_column_does_not_stop_the_rest(warehouse):
    table = pa.table({"x": [1, 2, 8], "y": [7, 8, 9]})
    wanted = {name: Wanted(name, HALVES) for name in ("x", "broken", "dropped", "y")}
    with open_source(warehouse.with_broken_column(warehouse.load(table))) as source:
        counted = count(source, None, wanted, {"gone": None})
    assert {name: counts[0, TOTAL] for name, counts in counted.counts.items()} == {
        name: counts_of(table, column=name) for name in "xy"
    }
    reasons = {(failure.scope, failure.name): str(failure.reason) for failure in counted.failures}
    assert reasons.keys() == {("factor", "broken"), ("factor", "dropped"), ("segment", "gone")}
    assert "refused a query" in reasons["factor", "broken"]
    assert "no column 'dropped'" in reasons["factor", "dropped"]


@on(but=["parquet"])
def test_a_broken_segment_column_does_not_stop_the_totals(warehouse):
    table = pa.table({"x": [1, 2, 8]})
    with open_source(warehouse.with_broken_column(warehouse.load(table))) as source:
        counted = count(source, None, {"x": Wanted("x", HALVES)}, {"broken": None})
    assert counted.counts == {"x": {(0, TOTAL): counts_of(table)}}
    assert [(failure.scope, failure.name) for failure in counted.failures] == [("segment", "broken")]


# DuckDB's file is locked while it is read, and a list of files is made once.
@on(but=["duckdb", "parquet"])
def test_rows_that_arrive_between_queries_leave_no_period_inconsistent(
    warehouse, engine, monkeypatch, waits, after_first_count
):
    before, late = pa.table({"x": [1, 8], "y": [2, 3]}), pa.table({"x": [9], "y": [9]})
    settings = warehouse.load(before)
    with open_source(settings) as source:
        after_first_count(source, lambda: warehouse.append(settings, late))
        monkeypatch.setattr(source.engine, "max_aggregates", 1)
        counted = count(source, None, {name: Wanted(name, HALVES) for name in "xy"})
    # A snapshot, or Spark's list of files, hides the new row. Elsewhere the count starts again.
    again = engine in ("sqlite", "clickhouse", "portable", "trino")
    seen = pa.concat_tables([before, late]) if again else before
    assert len(waits) == again
    assert counted.rows == [seen.num_rows]
    assert counted.counts == {name: {(0, TOTAL): counts_of(seen, column=name)} for name in "xy"}
    with open_source(settings) as source:
        assert count(source, None, {}).rows == [3]
