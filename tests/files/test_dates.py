from datetime import UTC, date, datetime

import duckdb
import pytest

from psi_core.errors import InputError
from psi_core.files.dates import survey_dates


def test_spellings_of_a_day_agree(column):
    cells = ["2026-01-05", "20260105", "2026/1/5", "2026.1.5", "2026年1月5日", " 2026-1-5 ", "46027"]
    cells += ["5 Jan 2026", "05JAN2026", "January 5, 2026", "2026-01-05 00:00:00"]
    assert column(cells, date_column="X") == [date(2026, 1, 5)] * len(cells)


def test_a_month_is_its_first_day(column):
    assert column(["2026-03", "2026/3", "2026年3月", "Mar-2026"], date_column="x") == [date(2026, 3, 1)] * 4


def test_spellings_of_a_time_agree(column):
    cells = ["2026-01-15T21:05:00", "2026/1/15 21:05", "1/15/2026 9:05 PM", "2026年1月15日 下午9:05"]
    assert column([*cells, "20260115210500"], date_column="x") == [datetime(2026, 1, 15, 21, 5)] * 5


def test_times_without_an_offset_are_in_the_given_zone(column):
    cells = [
        "2026-01-05T01:00:00Z",
        "2026-01-05 09:00 +0800",
        "2026-01-04T20:00:00.000-05:00",
        "2026-01-05 09:00",
    ]
    assert column(cells, date_column="x", timezone="Asia/Shanghai") == [datetime(2026, 1, 5, 1, tzinfo=UTC)] * 4


@pytest.mark.parametrize(("other", "first"), [("13/02/2026", date(2026, 2, 1)), ("2/13/2026", date(2026, 1, 2))])
def test_the_whole_column_settles_day_and_month(column, other, first):
    assert column(["01/02/2026"] * 300 + [other], date_column="x")[0] == first


def test_an_unsettled_order_needs_the_format(column):
    with pytest.raises(InputError, match=r"'01/02/2026' may have the day or the month first.*`date_format`"):
        column(["01/02/2026"], date_column="x")
    assert column(["01/02/26"], date_column="x", date_format="%d/%m/%y") == [date(2026, 2, 1)]


@pytest.mark.parametrize("bad", ["2026-02-30", "2026-01-05 25:61:00", "soon", "26-01-05", "infinity"])
def test_an_unreadable_date_is_named_and_counted(column, bad):
    with pytest.raises(InputError, match=rf"rows\.csv, column 'x': '{bad}'.*rows affected: 2"):
        column(["2026-01-05", bad, bad], date_column="x")


def test_rows_without_a_date_are_kept_and_reported(column, caplog):
    assert column(["", "2026-01-05", ""], date_column="x") == [None, date(2026, 1, 5), None]
    assert "no period: 2" in caplog.text


def test_other_columns_of_dates_are_typed_too(column):
    assert column(["2026/1/5", ""]) == [date(2026, 1, 5), None]


def test_distinct_times_are_surveyed_in_little_memory():
    cells = "(SELECT (TIMESTAMP '2026-01-01' + to_seconds(range))::TEXT AS cell, 'a' AS source FROM range(604800))"
    with duckdb.connect(config={"memory_limit": "24MB", "temp_directory": "", "threads": 1}) as connection:
        days = survey_dates(connection, cells, None)["a"]["days"]
    assert sorted(days) == [f"2026-01-0{day}" for day in range(1, 8)]
