"""The other tools, used as their docs suggest. Where we fit a baseline beforehand, so do they."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.data import FIRST_DAY, frame

Work = Callable[[], Any]


def _frames(rows: int, factors: int, kind: str = "float") -> tuple[pd.DataFrame, pd.DataFrame]:
    return frame(rows, factors, kind), frame(rows, factors, kind, seed=1)


def evidently_report(rows: int, factors: int) -> Work:
    from evidently import DataDefinition, Dataset, Report
    from evidently.metrics import ValueDrift

    before, now = _frames(rows, factors)
    definition = DataDefinition(numerical_columns=list(before))

    def work() -> None:
        report = Report([ValueDrift(column=name, method="psi") for name in before])
        report.run(Dataset.from_pandas(now, definition), Dataset.from_pandas(before, definition))

    return work


def evidently_function(rows: int, factors: int, kind: str = "float") -> Work:
    from evidently.legacy.calculations.stattests.psi import _psi
    from evidently.legacy.core import ColumnType

    before, now = _frames(rows, factors, kind)
    type_ = ColumnType.Categorical if kind in ("text", "category") else ColumnType.Numerical
    # Its Report drops missing values before it calls this function.
    clean = (lambda values: values.dropna()) if kind in ("nullable", "sentinels") else (lambda values: values)
    return lambda: [float(_psi(clean(before[name]), clean(now[name]), type_, 0.1)[0]) for name in before]


def _toad_scorer(before: pd.DataFrame) -> Callable[[pd.DataFrame], list[float]]:
    import toad

    # Quantiles need no target, but toad asks for one where values are missing.
    target = np.zeros(len(before))
    combiner = toad.transform.Combiner().fit(before, y=target, method="quantile", n_bins=10, empty_separate=True)
    binned = combiner.transform(before)
    return lambda now: list(toad.metrics.PSI(combiner.transform(now[list(before)]), binned))


def toad_frames(rows: int, factors: int) -> Work:
    import toad  # noqa: F401 - imports are not timed

    before, now = _frames(rows, factors)
    return lambda: _toad_scorer(before)(now)


def feature_engine(rows: int, factors: int) -> Work:
    from feature_engine.selection import DropHighPSIFeatures

    both = pd.concat(_frames(rows, factors), ignore_index=True)
    return lambda: list(DropHighPSIFeatures(split_frac=0.5).fit(both).psi_values_.values())


def _numpy_scorer(before: pd.DataFrame) -> Callable[[pd.DataFrame], list[float]]:
    """Also the independent check of our values: with no empty bin, the two must agree."""
    edges = {name: np.r_[-np.inf, np.percentile(before[name], range(10, 100, 10)), np.inf] for name in before}

    def shares(rows: pd.DataFrame) -> Any:
        return np.array([np.histogram(rows[name], cuts)[0] for name, cuts in edges.items()]) / len(rows)

    expected = shares(before)
    return lambda now: list((((actual := shares(now)) - expected) * np.log(actual / expected)).sum(axis=1))


def numpy_frames(rows: int, factors: int) -> Work:
    before, now = _frames(rows, factors)
    return lambda: _numpy_scorer(before)(now)


_SCORERS = {"toad": _toad_scorer, "numpy": _numpy_scorer}


def read_sql(scorer: str, baseline: str, url: str, sql: str) -> Work:
    import sqlalchemy as sa

    score, engine = _SCORERS[scorer](pd.read_parquet(baseline)), sa.create_engine(url.replace("://", "+psycopg://"))
    return lambda: score(pd.read_sql(sql, engine))


def daily_loop(scorer: str, baseline: str, path: str) -> Work:
    score = _SCORERS[scorer](pd.read_parquet(baseline))
    return lambda: [psi for _, rows in pd.read_parquet(path).groupby("dt") for psi in score(rows)]


def toad_outcomes(path: str, factors: int) -> Work:
    import toad

    names = [f"f{i}" for i in range(factors)]
    first = pd.read_parquet(path, columns=names, filters=[("dt", "==", FIRST_DAY)])
    combiner = toad.transform.Combiner().fit(first, method="quantile", n_bins=10, empty_separate=True)

    def work() -> list[float]:
        figures = []
        for _, rows in pd.read_parquet(path).groupby("dt"):
            binned = combiner.transform(rows[names])
            for name in names:
                toad.stats.IV(binned[name], rows["bad"])
            figures += [toad.metrics.AUC(rows["score"], rows["bad"]), toad.metrics.KS(rows["score"], rows["bad"])]
        return list(map(float, figures))

    return work


def read_csv(path: str) -> Work:
    return lambda: len(pd.read_csv(path))


def _lender_scorer(before: pd.DataFrame) -> Callable[[pd.DataFrame], list[float]]:
    """toad bins text only against a target, so those columns are compared as they are."""
    import toad

    factors = before.filter(regex=r"^f\d")
    numeric, text = _toad_scorer(factors.select_dtypes("number")), factors.select_dtypes("object")
    return lambda now: numeric(now) + list(toad.metrics.PSI(now[list(text)], text))


def _lender_rows(files: list[str], url: str = "", sql: str = "") -> pd.DataFrame:
    import sqlalchemy as sa

    if files:
        return pd.concat(map(pd.read_csv, files), ignore_index=True)
    return pd.read_sql(sql, sa.create_engine(url.replace("://", "+psycopg://")))


def lender_fit(files: list[str], url: str = "", sql: str = "") -> Work:
    import toad  # noqa: F401 - imports are not timed

    return lambda: bool(_lender_scorer(_lender_rows(files, url, sql)))


def lender_day(baseline_files: list[str], url: str, sql: str) -> Work:
    score = _lender_scorer(_lender_rows(baseline_files))
    return lambda: score(_lender_rows([], url, sql))
