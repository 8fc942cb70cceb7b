"""Seeded data. Both environments make the same frames from it, and read the same files."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

FIRST_DAY = date(2025, 1, 1)
_ROW_GROUP = 100_000
_GRADES = np.array(["A", "B", "C", "D", "E", "F", "G", "未评级"])


def day(number: int) -> date:
    return FIRST_DAY + timedelta(days=number)


def column(rng: np.random.Generator, rows: int, kind: str, shift: float) -> Any:
    values = rng.normal(shift, 1, rows)
    if kind == "float32":
        return values.astype(np.float32)
    if kind == "integer":
        return (values * 10 + 40).astype(np.int64)
    if kind == "nullable":
        return pd.arrays.IntegerArray((values * 100).astype(np.int64), rng.random(rows) < 0.1)
    if kind == "sentinels":
        return np.select([(draw := rng.random(rows)) < 0.1, draw < 0.2], [np.nan, -999], values)
    if kind in ("text", "category"):
        grades = pd.Categorical.from_codes(np.clip(values * 2 + 4, 0, 7).astype(int), pd.Index(_GRADES))
        return grades if kind == "category" else pd.Series(grades).astype(str)
    return values


def frame(rows: int, factors: int, kind: str = "float", seed: int = 0) -> pd.DataFrame:
    """Seed 0 is the baseline; any other has drifted a little. `mixed` cycles through several kinds."""
    rng, shift = np.random.default_rng(seed), 0.1 * bool(seed)
    names = [f"f{i}" for i in range(factors)]
    if kind == "2-D array":
        return pd.DataFrame(rng.normal(shift, 1, (rows, factors)), columns=names, copy=False)
    kinds = ["float", "sentinels", "integer", "text", "float32"] if kind == "mixed" else [kind]
    return pd.DataFrame({n: column(rng, rows, kinds[i % len(kinds)], shift) for i, n in enumerate(names)}, copy=False)


def dated(days: int, rows_a_day: int, factors: int, kind: str = "float") -> Iterator[pa.Table]:
    for start in range(0, days * rows_a_day, _ROW_GROUP):
        index = np.arange(start, min(start + _ROW_GROUP, days * rows_a_day))
        rows = frame(len(index), factors, kind, seed=1 + start)
        table = pa.Table.from_pandas(rows, preserve_index=False).replace_schema_metadata()
        table = table.append_column(
            "dt", pa.array(np.datetime64(FIRST_DAY) + (index // rows_a_day).astype("timedelta64[D]"))
        )
        yield table.append_column("channel", pa.array(_GRADES[index * 7919 % 13 % 5]))


def with_weekends(days: int, rows_a_day: int, factors: int) -> Iterator[pa.Table]:
    """Every factor is far past its threshold on every Saturday and Sunday."""
    for number in range(days):
        rows = frame(rows_a_day, factors, "2-D array", seed=1 + number) + 0.9 * (day(number).weekday() >= 5)
        yield pa.Table.from_pandas(rows.astype("float32").assign(dt=day(number))).replace_schema_metadata()


def labelled(cohorts: int, rows: int, factors: int) -> Iterator[pa.Table]:
    """A cohort in each month, with a score of the first five factors, and about 5% bad."""
    for table in dated(cohorts, rows, factors):
        month = (table["dt"].to_numpy() - np.datetime64(FIRST_DAY)).astype(int)
        rng = np.random.default_rng(int(abs(table["f0"][0].as_py()) * 1e9))
        chance = 1 / (1 + np.exp(3.5 - sum(table[f"f{i}"].to_numpy() for i in range(5)) * 0.4))
        first_days = (np.datetime64(FIRST_DAY, "M") + month).astype("datetime64[D]")
        table = table.drop_columns(["dt", "channel"]).append_column("dt", pa.array(first_days))
        yield table.append_column("score", pa.array(chance)).append_column(
            "bad", pa.array((rng.random(len(table)) < chance).astype(np.int8))
        )


def parquet(folder: Path, days: int, rows_a_day: int, factors: int, kind: str = "float") -> str:
    """Kept between runs, since the largest takes 8 GB."""
    path = folder / f"{kind}-{days}x{rows_a_day}x{factors}.parquet"
    if not path.exists():
        make = {"labelled": labelled, "weekends": with_weekends}.get(kind, partial(dated, kind=kind))
        tables = make(days, rows_a_day, factors)
        first = next(tables)
        with pq.ParquetWriter(path.with_suffix(".part"), first.schema, use_dictionary=kind == "mixed") as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        path.with_suffix(".part").rename(path)
    return str(path)


def baseline_file(folder: Path, rows: int, factors: int, kind: str = "float") -> str:
    path = folder / f"baseline-{kind}-{rows}x{factors}.parquet"
    if not path.exists():
        frame(rows, factors, kind).to_parquet(path)
    return str(path)
