"""Fits toad, scorecardpy and optbinning on seeded data, and saves their exports and their own answers.

Run it in an environment of its own:
pip install toad==0.1.7 scorecardpy==0.1.9.7 optbinning==1.0.0 'pandas<3' 'setuptools<80'
"""

import json
from pathlib import Path

import numpy as np
import optbinning
import pandas as pd
import scorecardpy
import toad
from sklearn.linear_model import LogisticRegression

OUT = Path(__file__).parent / "exports"
CITIES = ["北京", "上海", "深圳", "Washington, DC", "Xi'an", "other", "007", "拉萨"]


def sample(rows=3000):
    rng = np.random.default_rng(4)
    city = rng.choice(len(CITIES), rows, p=[0.2, 0.2, 0.15, 0.15, 0.14, 0.14, 0.01, 0.01])
    grade = rng.integers(1, 6, rows)
    data = pd.DataFrame(
        {
            "age": rng.integers(18, 70, rows).astype(float),
            "收入": rng.lognormal(8, 0.6, rows).round(),
            "ratio": rng.normal(0, 2, rows).round(3),
            "城市": np.array(CITIES, object)[city],
            "grade": grade.astype(str).astype(object),
        }
    )
    risk = -data.age / 25 - data["收入"] / 4000 + data.ratio / 3 + city // 2 * 0.5 + grade // 2 * 0.6
    bad = (rng.random(rows) < 1 / (1 + np.exp(-risk))).astype(int)
    for name in ("age", "收入", "ratio", "城市"):
        data.loc[rng.random(rows) < 0.06, name] = np.nan
    for code in (-999, -888):
        data.loc[rng.random(rows) < 0.04, "收入"] = code
    return data, bad.rename("bad")


def probes(data, edges):
    """Values on and beside every edge, sentinels, missing, extremes and unseen categories."""
    columns = {}
    for name, column in data.items():
        if column.dtype == object:
            values = [*column.dropna().unique(), "unseen", np.nan]
        else:
            values = [x for e in edges[name] if np.isfinite(e) for x in (np.nextafter(e, -np.inf), e, e + 0.001)]
            values += [-999, -888, -1, 0, -1e9, 1e9, np.nan, *column.dropna()[:10]]
        columns[name] = pd.Series((values * 40)[:40], dtype=column.dtype)
    return pd.DataFrame(columns)


def save_answers(tool, rows, bins, points):
    """For each factor: a value, the tool's own name for its bin, and its points."""
    lines = [
        json.dumps([name, *(None if pd.isna(cell) else cell for cell in line)], ensure_ascii=False)
        for name in rows
        for line in zip(rows[name].tolist(), bins[name].tolist(), points[name].tolist(), strict=True)
    ]
    (OUT / f"{tool}_answers.jsonl").write_text("\n".join(dict.fromkeys(lines)) + "\n", "utf-8")


def run_toad(data, bad):
    combiner = toad.transform.Combiner()
    combiner.fit(data[["age", "收入", "城市"]], bad, method="dt", n_bins=4, empty_separate=True)
    combiner.fit(data[["ratio"]], bad, method="quantile", n_bins=5, update=True)
    combiner.update({"grade": [["1"], ["2", "3"], "else"]})
    woe = toad.transform.WOETransformer()
    card = toad.ScoreCard(combiner=combiner, transer=woe)
    card.fit(woe.fit_transform(combiner.transform(data), bad), bad)
    combiner.export(to_json=str(OUT / "toad_bins.json"))
    card.export(to_json=str(OUT / "toad_card.json"))
    card.export(to_csv=str(OUT / "toad_card.csv"))
    rows = probes(data, combiner.export())
    save_answers("toad", rows, combiner.transform(rows), card.predict(rows, return_sub=True)[1])


def run_scorecardpy(data, bad):
    bins = scorecardpy.woebin(
        data.assign(bad=bad),
        "bad",
        breaks_list={"age": [26, 37, "inf%,%missing"]},
        special_values={"收入": [-999, -888]},
        no_cores=1,
    )
    woe = scorecardpy.woebin_ply(data, bins, no_cores=1)
    card = scorecardpy.scorecard(bins, LogisticRegression().fit(woe, bad), woe.columns)
    pd.concat(dict(sorted(bins.items()))).to_csv(OUT / "scorecardpy_bins.csv", index=False)
    pd.concat(dict(sorted(card.items()))).to_csv(OUT / "scorecardpy_card.csv")
    ends = {name: table.bin.str.extract(r",(.*)\)")[0].astype(float) for name, table in bins.items()}
    rows = probes(data, ends)
    # Each bin's position stands in for its points, so that the scoring code itself names the bin.
    places = {name: table.assign(points=range(len(table))) for name, table in card.items()}
    found, points = (
        scorecardpy.scorecard_ply(rows, table, only_total_score=False).rename(
            columns=lambda name: name.removesuffix("_points")
        )
        for table in (places, card)
    )
    save_answers("scorecardpy", rows, found, points)


def run_optbinning(data, bad):
    settings = {name: {"max_n_bins": 4} for name in data}
    settings["收入"]["special_codes"] = [-999, -888]
    settings["ratio"]["special_codes"] = {"refused": -999, "no record": [-888, 0]}
    settings["城市"] |= {"cat_cutoff": 0.03, "special_codes": ["other"]}
    process = optbinning.BinningProcess(list(data), binning_fit_params=settings)
    scaling = {"pdo": 20, "odds": 20, "scorecard_points": 600}
    card = optbinning.Scorecard(process, LogisticRegression(), "pdo_odds", scaling)
    card.fit(data, bad, metric_special="empirical", metric_missing="empirical")
    fitted = {name: card.binning_process_.get_binned_variable(name) for name in data}
    for number, binning in enumerate(fitted.values()):
        binning.to_json(str(OUT / f"optbinning_{number}.json"))
    table = card.table("detailed")
    table.to_csv(OUT / "optbinning_detailed.csv", index=False)
    card.table().to_csv(OUT / "optbinning_summary.csv")
    rows = probes(data, {name: binning.splits for name, binning in fitted.items()})
    found = card.binning_process_.transform(
        rows, metric="indices", metric_special="empirical", metric_missing="empirical"
    )
    points = pd.DataFrame({n: table[table.Variable == n].Points.to_numpy()[found[n]] for n in rows})
    np.testing.assert_allclose(points.sum(axis=1), card.score(rows))
    save_answers("optbinning", rows, found, points)


def run_optbinning_variants(data, bad):
    """Groups given by the user, numbers as categories, and a continuous target."""
    given = [["1", "2"], ["3", "4"]]  # to_json itself fails on groups of unequal size.
    data["age"] = data.age // 20
    fitted = {
        "grade": optbinning.OptimalBinning("grade", "categorical", user_splits=given).fit(data.grade, bad),
        "age": optbinning.OptimalBinning("age", "categorical").fit(data.age, bad),
        "收入": optbinning.ContinuousOptimalBinning("收入", max_n_bins=3).fit(data["收入"], bad * 1.5),
    }
    for number, binning in enumerate(fitted.values()):
        binning.to_json(str(OUT / f"variants_{number}.json"))
    rows = probes(data[list(fitted)], {"age": [1, 2, 3], "收入": fitted["收入"].splits})
    rows["age"] = rows.age.round().clip(0, 9)
    found = pd.DataFrame({n: b.transform(rows[n], "indices", "empirical", "empirical") for n, b in fitted.items()})
    save_answers("variants", rows, found, found * np.nan)


if __name__ == "__main__":
    data, bad = sample()
    tallies = {name: int(column.isna().sum()) for name, column in data.items()}
    print(f"{len(data)} rows; missing: {tallies}")
    for run in (run_toad, run_scorecardpy, run_optbinning, run_optbinning_variants):
        run(data.copy(), bad)
