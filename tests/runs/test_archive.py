"""A run reads only the text files that hold its days, and misses nothing for it."""

import json
import os
import time

import pytest

from psi_core.files import table
from psi_core.warehouse import archive
from tests.support.installation import day


class Folder:
    def __init__(self, site, monkeypatch):
        self.site, self.path, self.opened = site, site.folder / "days", []
        self.path.mkdir()
        site.monitor |= {"source": {"file": "days"}, "recheck": 2, "factors": {"age": {"edges": [40]}, "version": {}}}
        real = table.open_sheet
        monkeypatch.setattr(table, "open_sheet", lambda path, how: self.opened.append(path.stem) or real(path, how))
        monkeypatch.setattr(archive, "SETTLED_SECONDS", 0)
        for number in range(21):
            self.save(number, [day(number)] * 100)

    def save(self, name, dates, age=30, version=("1.10", "1.1", "1.2.3")):
        lines = [f"{date},{age},{version[i % len(version)]},19{i % 90 + 10}-03-04\n" for i, date in enumerate(dates)]
        (self.path / f"{name}.csv").write_text("dt,age,version,born\n" + "".join(lines))

    def run(self, number):
        """The files that it read."""
        # Past the tick of the clock in which the last file was written.
        time.sleep(0.02)
        self.opened.clear()
        self.problems = self.site.run(number).problems
        return set(self.opened)

    def bins(self, factor, number):
        (result,) = [r for r in self.site.results("--factor", factor, "--totals") if r["period"] == str(day(number))]
        return {b["label"]: b["current_count"] for b in result["bins"] if b["current_count"]}


@pytest.fixture
def folder(site, monkeypatch):
    made = Folder(site, monkeypatch)
    assert len(made.run(20)) == 21
    return made


def test_a_run_reads_the_new_file_and_those_that_it_checks_again(folder):
    folder.save(21, [day(21)] * 100)
    assert folder.run(21) == {"20", "21"}
    assert (folder.problems, folder.site.rows_by_day()) == ([], {20: 100, 21: 100})


def test_late_rows_are_found_in_whichever_file_they_come(folder):
    folder.save(21, [day(21)] * 100 + [day(20)] * 7 + [day(22)] * 5)
    folder.save(3, [day(3)] * 100 + [day(21)] * 11)
    folder.run(21)
    folder.save(22, [day(22)] * 100)
    assert folder.run(22) == {"3", "20", "21", "22"}
    assert folder.site.rows_by_day() == {20: 107, 21: 111, 22: 105}


def test_an_edit_that_keeps_a_files_size_and_time_is_noticed(folder):
    before = (folder.path / "4.csv").stat()
    folder.save(4, [day(21)] * 100)
    os.utime(folder.path / "4.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    folder.run(21)
    assert folder.site.rows_by_day()[21] == 100


def test_a_file_that_was_just_written_is_not_trusted_to_stay(folder, monkeypatch):
    monkeypatch.setattr(archive, "SETTLED_SECONDS", 3_600)
    folder.save("old", [day(-5)] * 100)
    assert "old" in folder.run(20) & folder.run(20)


def test_the_files_that_are_not_read_still_settle_types_and_dates(folder):
    def day_first(number):
        return [f"{day(number):%d/%m/%Y}"] * 100

    folder.save(12, day_first(12))
    folder.run(20)
    folder.save(32, day_first(32), version=("1.10", "1.1"))
    assert "12" not in folder.run(32)
    assert folder.bins("version", 32) == {"1.10": 50, "1.1": 50}


def test_rows_without_a_date_are_still_counted(folder):
    folder.save(21, [day(21)] * 100 + [""] * 30)
    folder.run(21)
    assert "30" in folder.problems[0]


def test_the_history_keeps_no_date_of_another_column(folder):
    folder.site.monitor["source"]["where"] = "born < dt"
    folder.site.cli("baseline", "fit", "--direct", "--reason", "test")
    ((mark,),) = folder.site.read("SELECT value FROM psi_marks WHERE name LIKE 'files %'")
    seen = archive.Archive("dt", *json.loads(mark).values()).seen
    assert all("born" in file["dates"] for file in seen.values())
    assert (len(seen), "-03-04" in str(seen)) == (21, False)


def test_the_history_keeps_no_rows_time(folder):
    for number in range(21):
        folder.save(number, [f"{day(number):%d/%m/%Y} 10:17:42"] * 100)
    folder.run(20)
    ((mark,),) = folder.site.read("SELECT value FROM psi_marks WHERE name LIKE 'files %'")
    seen = archive.Archive("dt", *json.loads(mark).values()).seen
    assert (len(seen), "13/01/2026" in str(seen), "17:42" in str(seen)) == (21, True, False)
