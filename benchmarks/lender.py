"""The ordinary lender: 5,000 applications a day, with 300 factors of five kinds and two segment columns.

`python -m benchmarks.lender` writes its files and prints a config that reads them.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.data import day
from benchmarks.harness import DATA

ROWS_A_DAY, DAYS, BASELINE_DAYS, FACTORS = 5_000, 60, 30, 300
SEGMENTS = ["channel", "province"]
_GRADES = np.array(["A", "B", "C", "D", "E", "F", "未评级"])
_CHANNELS = np.array(["app", "web", "branch", "partner"])
_PROVINCES = np.array([f"P{number:02}" for number in range(1, 32)])


def _factor(rng: np.random.Generator, number: int) -> pa.Array:
    """In turn: two-decimal floats, floats with 30% NULL, small integers with -999, rare flags and 7-value text."""
    values, draw = rng.normal(0, 1, ROWS_A_DAY), rng.random(ROWS_A_DAY)
    match number % 5:
        case 0:
            return pa.array(np.round(np.exp(values + 6), 2))
        case 1:
            return pa.array(values, mask=draw < 0.3)
        case 2:
            return pa.array(np.where(draw < 0.1, -999, rng.poisson(3, ROWS_A_DAY)).astype(np.int32))
        case 3:
            return pa.array((draw < 0.02).astype(np.int32))
        case _:
            return pa.array(_GRADES[np.clip(values * 1.5 + 3.5, 0, 6).astype(int)])


def rows(number: int) -> pa.Table:
    """One day's applications."""
    rng, sizes = np.random.default_rng(number), 1 / np.arange(3, 34)
    columns = {
        "dt": pa.array([day(number)] * ROWS_A_DAY),
        "channel": pa.array(rng.choice(_CHANNELS, ROWS_A_DAY, p=[0.5, 0.25, 0.15, 0.1])),
        "province": pa.array(rng.choice(_PROVINCES, ROWS_A_DAY, p=sizes / sizes.sum())),
    }
    return pa.table(columns | {f"f{factor}": _factor(rng, factor) for factor in range(FACTORS)})


def folder(suffix: str) -> str:
    """A folder with a `csv` or `parquet` file for each day, kept between runs."""
    path = DATA / f"lender-{suffix}"
    if not path.exists():
        partial = path.with_suffix(".part")
        partial.mkdir(parents=True, exist_ok=True)
        for number in range(DAYS):
            _write(rows(number), partial / f"{day(number)}.{suffix}")
        partial.rename(path)
    return str(path.resolve())


def year_of_csvs() -> str:
    """The same days after 305 earlier ones. Those have few rows, which spares 2.5 GB; no daily run reads them."""
    path = DATA / "lender-year"
    if not path.exists():
        partial = path.with_suffix(".part")
        shutil.copytree(folder("csv"), partial, dirs_exist_ok=True)
        first = rows(0).slice(0, 100)
        for number in range(DAYS - 365, 0):
            _write(first.set_column(0, "dt", pa.array([day(number)] * len(first))), partial / f"{day(number)}.csv")
        partial.rename(path)
    return str(path.resolve())


def _write(table: pa.Table, path: Path) -> None:
    if path.suffix == ".csv":
        table.to_pandas().to_csv(path, index=False)
    else:
        pq.write_table(table, path)


def in_postgres(warehouse: Any) -> dict[str, Any]:
    """The source of a table that has an index on its date."""
    source = warehouse.create("lender", rows(0))
    with warehouse.connect() as connection:
        for path in sorted(Path(folder("csv")).iterdir()):
            with connection.cursor().copy("COPY lender FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(path.read_bytes())
        connection.execute("CREATE INDEX ON lender (dt)")
        connection.execute("VACUUM ANALYZE lender")
    return dict(source)


def monitor(source: dict[str, Any], *, segments: bool = False) -> dict[str, Any]:
    return {
        "name": "lender",
        "source": source,
        "date_column": "dt",
        "baseline": {"start": str(day(0)), "end": str(day(BASELINE_DAYS - 1))},
        "defaults": {"special": [-999]},
        "factors": ["f*"],
        "segments": SEGMENTS if segments else [],
    }


if __name__ == "__main__":
    folder("csv")
    print(json.dumps({"monitors": [monitor({"file": folder("parquet")}, segments=True)]}, indent=2))
