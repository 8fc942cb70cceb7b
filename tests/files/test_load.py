from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from psi_core.errors import InputError


def save(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    return path


def test_a_name_with_glob_characters_is_that_one_file(read, tmp_path):
    (tmp_path / "it's1x.csv").write_text("a,b\n8,9\n")
    assert read("a,b\n1,2\n", file="it's[1]*.csv") == {"a": [1], "b": [2]}
    save(tmp_path / "p1.parquet", a=[9])
    assert read(save(tmp_path / "p[1].parquet", a=[1])) == {"a": [1]}


@pytest.mark.parametrize("name", ["absent.csv", "*.csv"])
def test_no_match_is_an_error(read, tmp_path, name):
    with pytest.raises(InputError, match="No file matches"):
        read(tmp_path / name)


def test_text_files_of_a_glob_line_up(read, tmp_path, caplog):
    (tmp_path / "1.csv").write_text("Age,rate,new\n30,0.5,x\n")
    (tmp_path / "2.csv").write_bytes(" RATE;age \n1,5;40\n".encode("utf-16"))
    assert read(tmp_path / "*.csv") == {"Age": [30, 40], "rate": [0.5, 1.5], "new": ["x", None]}
    assert "2.csv lacks: new" in caplog.text


def test_parquet_files_of_a_glob_line_up(read, tmp_path):
    save(tmp_path / "1.parquet", Age=[1], b=["x"])
    save(tmp_path / "2.parquet", **{"B": ["y"], " age": [2]})
    assert read(tmp_path / "*.parquet") == {"Age": [1, 2], "b": ["x", "y"]}


def test_parquet_names_that_differ_in_case_are_told_apart(read, tmp_path):
    path = save(tmp_path / "rows.parquet", Age=[1], age=[2])
    assert read(path, columns=["age"]) == {"age": [2]}
    with pytest.raises(InputError, match="duplicate"):
        read(path)


@pytest.mark.parametrize("pattern", ["", "*/*/*.parquet", "**/*.parquet"])
def test_partitions_are_columns_and_prune(read, connection, tmp_path, pattern):
    for day in (5, 6):
        save(tmp_path / f"table/dt=2026-01-0{day}/branch=00{day}/part.parquet", x=[day])
    (tmp_path / "table/_SUCCESS").touch()
    save(tmp_path / "table/_temporary/0/part.parquet", x=[0])
    rows = read(tmp_path / "table" / pattern, date_column="dt")
    assert rows == {"x": [5, 6], "dt": [date(2026, 1, 5), date(2026, 1, 6)], "branch": ["005", "006"]}
    [(_, plan)] = connection.sql("""EXPLAIN ANALYZE FROM "my rows" WHERE dt = DATE '2026-01-06'""").fetchall()
    assert "1/2" in plan


@pytest.mark.parametrize("value", [date(2026, 1, 5), 20260105, "2026-01-05", "20260105"])
def test_usual_parquet_dates_stay_bare(read, tmp_path, value):
    assert read(save(tmp_path / "rows.parquet", dt=[value, None]), date_column="dt") == {"dt": [value, None]}


def test_other_parquet_dates_are_converted_or_refused(read, tmp_path):
    path = tmp_path / "rows.parquet"
    assert read(save(path, dt=["2026/1/5", ""]), date_column="dt") == {"dt": [date(2026, 1, 5), None]}
    assert read(save(path, dt=[202601]), date_column="dt", date_format="%Y%m") == {"dt": [date(2026, 1, 1)]}
    with pytest.raises(InputError, match=r"rows\.parquet.*'2026-02-30'"):
        read(save(path, dt=["2026-02-30"]), date_column="dt")
