"""A run scans only the Parquet, Feather or JSON Lines files that hold its days, and misses nothing for it."""

import json
import time
from datetime import UTC, datetime, timedelta
from datetime import time as clock
from itertools import combinations_with_replacement

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

from psi_core.files import typed
from psi_core.warehouse import archive
from tests.support.installation import day


class Folder:
    def __init__(self, site, monkeypatch):
        self.site, self.path, self.scanned = site, site.folder / "days", set()
        self.path.mkdir()
        site.monitor |= {"source": {"file": "days"}, "recheck": 2, "factors": {"age": {"edges": [40]}}}
        real = typed.TypedTable.scan

        def scan(table, skipped):
            sql = real(table, skipped)
            if skipped:
                self.scanned |= {path.stem for path in table.paths if f"/{path.name}" in sql}
            return sql

        monkeypatch.setattr(typed.TypedTable, "scan", scan)
        monkeypatch.setattr(archive, "SETTLED_SECONDS", 0)

    def save(self, name, dates, age=30, **options):
        pq.write_table(pa.table({"dt": dates, "age": [age] * len(dates)}), self.path / f"{name}.parquet", **options)

    def fill(self, value_of=day):
        for number in range(21):
            self.save(f"{number:02}", [value_of(number)] * 100)
        self.run(20)

    def run(self, number):
        # Past the tick of the clock in which the last file was written.
        time.sleep(0.02)
        self.scanned.clear()
        assert self.site.run(number).problems == []
        return self.site.rows_by_day()


@pytest.fixture
def folder(site, monkeypatch):
    return Folder(site, monkeypatch)


@pytest.mark.parametrize("spell", [lambda value: value, str, "{:%Y%m%d}".format, lambda value: int(f"{value:%Y%m%d}")])
def test_a_run_scans_the_new_file_and_those_that_it_checks_again(folder, spell):
    folder.fill(lambda number: spell(day(number)))
    folder.save("21", [spell(day(21))] * 100)
    assert folder.run(21) == {20: 100, 21: 100}
    assert folder.scanned == {"20", "21"}


@pytest.mark.parametrize("options", [{}, {"row_group_size": 50}, {"write_statistics": False}])
def test_late_rows_are_found_in_whichever_file_they_come(folder, options):
    folder.fill()
    folder.save("21", [day(21)] * 100)
    folder.save("03", [day(3)] * 100 + [day(21)] * 11 + [day(20)] * 7, **options)
    assert folder.run(21) == {20: 107, 21: 111}


def test_text_between_a_files_lowest_and_highest_may_be_any_day(folder):
    folder.fill(lambda number: str(day(number)))
    folder.save("00a", ["2025-12-31", *[f"{day(21):%d %b %Y}"] * 100, "3 Jan 2026"])
    folder.save("00b", ["2026-01-01", *[f"{day(21):%Y/%m/%d}"] * 50, f"{day(2):%Y%m%d}"])
    assert folder.run(21)[21] == 150


def test_an_instant_counts_on_the_monitors_day_and_not_on_the_footers(folder):
    folder.site.settings["timezone"] = "Asia/Shanghai"
    folder.fill(lambda number: datetime.combine(day(number), clock(2), UTC))
    folder.save("00a", [datetime.combine(day(20), clock(23), UTC)] * 100)
    folder.run(20)
    assert folder.run(21) == {20: 100, 21: 100}


def late_evening(number):
    """In Shanghai it is half past midnight on that day."""
    return datetime.combine(day(number - 1), clock(16, 30), UTC)


FORMS = {
    "date": (day, None, {}),
    "naive": (lambda number: datetime.combine(day(number), clock(20)), None, {}),
    "naive nanoseconds": (lambda number: datetime.combine(day(number), clock(20)), pa.timestamp("ns"), {}),
    "zoned": (late_evening, None, {}),
    "nanoseconds": (late_evening, pa.timestamp("ns", "UTC"), {}),
    "int96": (late_evening, None, {"use_deprecated_int96_timestamps": True}),
    "text": (lambda number: str(day(number)), None, {}),
    "digits": (lambda number: int(f"{day(number):%Y%m%d}"), None, {}),
    "seconds": (lambda number: int(late_evening(number).timestamp()), None, {}),
    "milliseconds": (lambda number: int(late_evening(number).timestamp()) * 1_000, None, {}),
}


@pytest.mark.parametrize(("old", "new"), list(combinations_with_replacement(FORMS, 2)))
def test_dates_keep_their_day_when_their_type_changes_between_files(folder, old, new):
    folder.site.settings["timezone"] = "Asia/Shanghai"
    for number in [0, 1, 18, 19, 20, 21]:
        value_of, kind, options = FORMS[old if number < 20 else new]
        folder.save(f"{number:02}", pa.array([value_of(number)] * (100 + number), kind), **options)
    folder.run(18)
    assert folder.run(21) == {18: 118, 19: 119, 20: 120, 21: 121}


def test_a_file_with_a_date_that_python_cannot_hold_is_still_counted(folder):
    folder.fill()
    days = [(day(21) - datetime(1970, 1, 1).date()) // timedelta(days=1)] * 100
    folder.save("00a", pa.array([*days, 2**30], pa.int32()).cast(pa.date32()))
    assert folder.run(21)[21] == 100


def test_a_column_that_only_old_files_have_is_missing_and_not_an_error(folder):
    folder.fill()
    for number in (20, 21):
        pq.write_table(pa.table({"dt": [day(number)] * 100}), folder.path / f"{number}.parquet")
    folder.run(21)
    assert [r["missing_rate"] for r in folder.site.results("--totals") if r["period"] == str(day(21))] == [1]


@pytest.fixture
def logs(folder, monkeypatch):
    """A folder of JSON Lines, which notes the files that it copies."""
    real, folder.copied = typed.as_parquet, set()
    monkeypatch.setattr(
        typed, "as_parquet", lambda db, path, *how: folder.copied.add(path.stem) or real(db, path, *how)
    )

    def save(name, dates, **values):
        lines = [json.dumps({"dt": date, "age": 30} | values, default=str) + "\n" for date in dates]
        (folder.path / f"{name}.jsonl").write_text("".join(lines))

    folder.save = save
    return folder


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%d %b %Y", int])
def test_only_the_logs_of_the_days_asked_about_are_copied(logs, form):
    def spell(number):
        return int(f"{day(number):%Y%m%d}") if form is int else day(number).strftime(form)

    logs.fill(spell)
    logs.save("21", [spell(21)] * 100)
    logs.save("03", [spell(3)] * 100 + [spell(20)] * 7)
    logs.copied.clear()
    assert logs.run(21) == {20: 107, 21: 100}
    assert logs.copied == {"03", "20", "21"}


def test_a_log_that_is_not_needed_still_settles_a_columns_type(logs):
    logs.site.monitor["source"]["where"] = "product IN ('cash', '7')"
    for number in range(22):
        logs.save(f"{number:02}", [day(number)] * 100, product=7 if number in (20, 21) else "cash")
    logs.save("21a", [day(21)] * 60, product=8)
    logs.run(19)
    assert logs.run(21) == {19: 100, 20: 100, 21: 100}


def test_an_old_logs_unreadable_date_is_named_though_no_run_asks_for_its_day(logs):
    logs.fill()
    logs.save("03", [day(3), "soon"])
    for _ in range(2):
        (problem,) = logs.site.run(20).problems
        assert "03.jsonl" in problem


def test_feather_files_in_partitions_are_skipped_by_their_folders_day(folder):
    for number in range(22):
        (folder.path / f"dt={day(number)}").mkdir()
        feather.write_feather(pa.table({"age": [30] * 100}), folder.path / f"dt={day(number)}" / f"{number}.feather")
    folder.run(20)
    assert folder.run(21) == {20: 100, 21: 100}
    assert len(folder.scanned) <= 3
