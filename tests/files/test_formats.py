"""Formats other than text, worksheets and plain Parquet."""

import json
import zipfile
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from psi_core.errors import InputError
from tests.support.formats import WRITERS

ROWS = {"dt": [date(2026, 1, 5), date(2026, 1, 6)], "x": [0.0, None], "city": ["北京", "Köln"]}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_rows(read, tmp_path, name):
    WRITERS[name](pa.table(ROWS), tmp_path / name)
    rows = read(tmp_path / name, date_column="dt")
    assert rows | {"dt": [date.fromisoformat(str(day)) for day in rows["dt"]]} == ROWS


def test_a_delta_table_is_read_by_its_log(read, tmp_path):
    table = tmp_path / "loans"
    write_deltalake(table, pa.table({"dt": ROWS["dt"], "x": [1, 2]}), partition_by=["dt"])
    write_deltalake(table, pa.table({"dt": ROWS["dt"][1:], "x": [3]}), mode="overwrite", predicate="dt = '2026-01-06'")
    assert sorted(read(table, date_column="dt")["x"]) == [1, 3]
    for inside in ("**/*.parquet", "dt=2026-01-06", ".."):
        with pytest.raises(InputError, match="loans is a Delta table"):
            read(table / inside)


@pytest.mark.parametrize(("sign", "name"), [(".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")])
def test_other_lake_tables_are_refused_by_name(read, tmp_path, sign, name):
    for path in (tmp_path / "t" / sign, tmp_path / "t/data/a.parquet"):
        path.parent.mkdir(parents=True)
        pq.write_table(pa.table({"x": [1]}), path)
    with pytest.raises(InputError, match=name):
        read(tmp_path / "t/data")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("a.orc", "ORC format"),
        ("a.dta", "Stata format"),
        *((f"a.{end}", "Cannot read") for end in ("sas7bdat", "jsonl", "zip")),
    ],
)
def test_other_formats_and_damaged_files_are_refused_by_name(read, file, message):
    with pytest.raises(InputError, match=message):
        read(b"\x01\x02 not this", file=file)


def test_a_web_page_saved_as_a_workbook_is_refused_by_name(read):
    with pytest.raises(InputError, match="HTML or XML format"):
        read('\ufeff\n<html xmlns:x="urn"><table><tr><td>a</td></tr></table></html>', file="a.xls")


def test_json_lines_may_be_zipped(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("out/day.jsonl", '{"x": 1, "y": "a"}\n{"x": \n{"x": 2, "y": "b"}\n')
    assert read(tmp_path / "a.zip") == {"x": [1, 2], "y": ["a", "b"]}


def test_a_zip_of_several_files_is_refused(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, "x\n1\n")
    with pytest.raises(InputError, match="holds 2 files"):
        read(tmp_path / "a.zip")


def test_json_lines_keep_offsets_late_keys_and_stray_words(read):
    lines = [{"at": "2026-01-05T01:00:00+08:00", "x": 1}] * 30_000 + [{"at": None, "x": "ERR", "late": {"a": [1]}}]
    rows = read("\n".join(map(json.dumps, lines)), file="a.jsonl", date_column="at")
    assert rows["at"][0] == datetime(2026, 1, 4, 17, tzinfo=UTC)
    assert (rows["x"][-2:], list(rows)) == (["1", "ERR"], ["at", "x", "late"])


def test_a_bad_line_of_json_is_counted_and_stops_nothing(read, caplog):
    assert read('{"x": 1}\n{"x": \n[1]\n\n' + '{"x": 2}\n' * 3 + '{"x"', file="a.jsonl") == {"x": [1, 2, 2, 2]}
    assert "not JSON objects: 3." in caplog.text
    assert read('[\n{"x": 1},\n{"x": 2}\n]', file="a.jsonl") == {"x": [1, 2]}


@pytest.mark.parametrize(
    "text", ['{"x": {"0": 1, "1": 2}, "y": {"0": 3, "1": 4}}', '{"RECORDS": [{"x": 1}, {"x": 2}]}']
)
def test_one_object_that_holds_all_rows_is_refused(read, text):
    with pytest.raises(InputError, match="one nested JSON object"):
        read(text, file="a.json")


def test_sparks_timestamps_are_instants(read, tmp_path):
    moment = datetime(2026, 1, 4, 17, tzinfo=UTC)
    pq.write_table(
        pa.table({"at": [moment]}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert read(tmp_path / "a.parquet", date_column="at", timezone="Asia/Shanghai") == {"at": [moment]}


@pytest.mark.parametrize("name", ["a.csv", "a.feather"])
def test_partition_folders_are_columns_and_an_empty_file_is_passed_over(read, tmp_path, name):
    for day in (5, 6, 7):
        (folder := tmp_path / f"t/dt=2026-01-0{day}").mkdir(parents=True)
        WRITERS[name](pa.table({"x": [day], "y": ["a"]}), folder / name)
    (folder / name).write_bytes(b"")
    assert read(tmp_path / "t", date_column="dt") == {"x": [5, 6], "y": ["a", "a"], "dt": ROWS["dt"]}


def test_unix_time_in_a_text_file_is_an_instant(column):
    assert column(["1767546000", "1767546000000"], date_column="x") == [datetime(2026, 1, 4, 17, tzinfo=UTC)] * 2
