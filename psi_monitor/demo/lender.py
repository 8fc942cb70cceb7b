"""A made-up lender's applications, with weekends, a holiday, a mood of each day's own, and five planted stories."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa

DAYS, BASELINE_DAYS = 120, 45
# The day of the 120 on which each story begins.
DEBT_CREEPS, INCOMES_FALL, PARTNER_GROWS, BUREAU_FAILS = 55, 98, 108, 118
# Fraud begins on the first of these days, and the demo looks at it on the second.
FRAUD_BEGINS, FRAUD_SHOWS = 63, 75
MATURES = 14
BUREAU_FACTORS = ("bureau_score", "inquiries_6m", "open_accounts", "card_utilisation")
HOLIDAY = range(83, 86)
CUTOFF = 600
# Edges, and the points of each bin. A missing value scores 0.
SCORECARD: dict[str, tuple[list[float], list[int]]] = {
    "age": ([25, 30, 40, 50], [-18, -8, 4, 10, 12]),
    "income": ([5000, 8000, 12000, 20000], [-24, -10, 2, 14, 22]),
    "debt_ratio": ([0.2, 0.3, 0.4, 0.5], [18, 8, -2, -12, -24]),
    "bureau_score": ([580, 640, 700, 760], [-20, -10, 0, 10, 20]),
    "months_employed": ([12, 36, 72], [-10, -2, 5, 9]),
}
_BASE_SCORE = 610


def applications(first_day: date, rows_a_day: int = 3_000) -> pa.Table:
    rng = np.random.default_rng(seed=7)
    days = [first_day + timedelta(days=n) for n in range(DAYS)]
    is_holiday = np.isin(np.arange(DAYS), HOLIDAY)
    is_off = is_holiday | np.array([d.weekday() > 4 for d in days])
    busy = np.where(is_holiday, 0.3, np.where(is_off, 0.7, 1)) * rng.lognormal(0, 0.06, DAYS)
    day = np.repeat(np.arange(DAYS), rng.poisson(rows_a_day * busy))
    n = len(day)
    mood = rng.normal(0, 1, (2, DAYS))[:, day]
    # Most branches close on days off.
    at_branch = rng.random(n) < np.where(is_off[day], 0.12, 0.36) * np.exp(0.1 * mood[0])

    def pick(values: list[str] | list[int], weights: list[float]) -> np.ndarray:
        return rng.choice(values, n, p=weights)

    partner = rng.random(n) < np.where(day >= PARTNER_GROWS, 0.31, 0.05)
    income = np.round(rng.lognormal(9.2, 0.55, n) * np.where(day >= INCOMES_FALL, 0.78, 1), -1)
    creep = np.clip(day - DEBT_CREEPS, 0, None) * 0.00085
    numbers = {
        "age": np.round(18 + np.where(partner, rng.gamma(3, 1.8, n), rng.gamma(7, 2.9, n))),
        "income": income,
        "debt_ratio": np.round(rng.beta(4, 8, n) + creep, 3),
        "months_employed": np.round(rng.gamma(1.6, 30, n)),
        "loan_amount": np.round(rng.lognormal(10.3 - 0.3 * is_off[day] + 0.05 * mood[1], 0.6, n), -2),
        "bureau_score": np.round(rng.normal(670, 70, n)),
        "inquiries_6m": rng.poisson(2.2, n).astype(float),
        "open_accounts": rng.poisson(4.5, n).astype(float),
        "card_utilisation": np.round(rng.beta(2, 3, n), 3),
        "months_since_overdue": np.where(rng.random(n) < 0.7, -999, rng.integers(1, 60, n)),
        "dependants": rng.poisson(0.9, n),
        "years_at_address": np.round(rng.gamma(1.5, 4, n), 1),
        "device_age_months": rng.integers(0, 48, n),
        "on_blacklist": rng.random(n) < 0.01,
    }
    no_bureau = rng.random(n) < np.where(day >= BUREAU_FAILS, 0.42, 0.03)
    for name in BUREAU_FACTORS:
        numbers[name] = np.where(no_bureau, np.nan, numbers[name])
    score = _BASE_SCORE + sum(
        np.where(np.isnan(numbers[name]), 0, np.array(points)[np.searchsorted(edges, numbers[name], "right")])
        for name, (edges, points) in SCORECARD.items()
    )
    columns = {
        "application_id": np.arange(1, n + 1),
        "applied_on": np.datetime64(first_day) + day.astype("timedelta64[D]"),
        "channel": np.where(partner, "partner", np.where(at_branch, "branch", "app")),
        **numbers,
        "term_months": pick([6, 12, 24, 36], [0.15, 0.4, 0.3, 0.15]),
        "product": pick(["cash", "instalment", "auto"], [0.5, 0.35, 0.15]),
        "education": pick(["school", "college", "bachelor", "postgraduate"], [0.3, 0.3, 0.33, 0.07]),
        "housing": pick(["rent", "mortgage", "own", "family"], [0.4, 0.3, 0.15, 0.15]),
        "score": score,
    }
    return pa.table({name: pa.array(values, from_pandas=True) for name, values in columns.items()})


def repayments(rows: pa.Table, first_day: date) -> pa.Table:
    """Whether each approved loan missed its first payment, once that is known. Fraudsters score like anyone else."""
    # The rows depend on the first day's weekday. With this seed, no early cohort ranks badly by chance on any of them.
    rng, score = np.random.default_rng(seed=9), rows["score"].to_numpy()
    day = (rows["applied_on"].to_numpy() - np.datetime64(first_day)).astype(int)
    honest = rng.random(len(day)) < 1 / (1 + np.exp(3.3 + (score - 625) / 20))
    fraud = (day >= FRAUD_BEGINS) & (rng.random(len(day)) < 0.04)
    labels = pa.table({"application_id": rows["application_id"], "first_payment_missed": honest | fraud})
    return labels.filter(pa.array((score >= CUTOFF) & (day <= DAYS - MATURES)))
