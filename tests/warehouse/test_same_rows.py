"""The same rows give a PSI of 0 between any two formats, types and engines, and one odd file spoils no other."""

from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.fitting import Candidate, count_baseline, fit_binnings
from tests.support.engines import on, open_source
from tests.support.formats import WRITERS

ROWS = 200


def forms(seed=0):
    """Each factor's values in each type that they might be stored in, by a name like woe_2."""
    random = np.random.default_rng(seed)
    woe, rate = random.choice(random.normal(size=5), ROWS), random.integers(500, 540, ROWS) / 10_000
    term, flag = random.choice([6, 12, 36], ROWS), random.random(ROWS) < 0.3

    def decimals(values, scale):
        return pa.array([Decimal(f"{v:.{scale}f}") for v in values], pa.decimal128(30, scale))

    def fractions(values):
        return [values, values.astype(np.float32), values * 0.1 * 10, values.astype(str), decimals(values, 18)]

    typed = {
        "woe": fractions(woe),
        "rate": fractions(rate),
        "term": [term, term.astype(float), decimals(term, 2), [f"{t}.00" for t in term], [f"{t:03}" for t in term]],
        "flag": [flag, flag.astype(int), flag.astype(str)],
    }
    return pa.table({f"{factor}_{i}": column for factor, some in typed.items() for i, column in enumerate(some)})


def fitted_on(source):
    specs = {name: BinSpec(kind="categorical" if name.startswith("term") else None) for name in source.open()}
    fitted = fit_binnings(source, None, ROWS, {name: Candidate(name, spec) for name, spec in specs.items()})
    binnings = fitted.binnings
    assert len(binnings) == forms().num_columns
    wanted = {name: Wanted(name, binning) for name, binning in binnings.items()}
    counted = count(source, None, wanted)
    # What was counted on the fetched sample is what the engine counts.
    assert count_baseline(source, None, wanted, fitted) == counted
    return [(name, binning, counted.counts[name][0, TOTAL]) for name, binning in binnings.items()]


def assert_same_counts(source, baselines):
    """Each column on the bins of each baseline of its factor. Equal counts are a PSI of 0."""
    wanted, expected = {}, {}
    for name, binning, counts in dict.fromkeys((n[:3], b, c._replace(others=None)) for n, b, c in baselines):
        for column in source.open():
            if column.startswith(name):
                key = f"{column} on #{len(wanted)} {[b.label for b in binning.bins]}"
                wanted[key], expected[key] = Wanted(column, binning), counts[:5]
    assert {key: slices[0, TOTAL][:5] for key, slices in count(source, None, wanted).counts.items()} == expected


def saved(folder, name, table):
    if name in ("a.xpt", "a.xlsx"):
        # These have one type of number.
        table = table.cast(
            pa.schema([f.with_type(pa.string()) if pa.types.is_decimal(f.type) else f for f in table.schema])
        )
    WRITERS[name](table, folder / name)
    return open_source({"file": str(folder / name), "decimal": "."})


@pytest.fixture(scope="module")
def file_baselines(tmp_path_factory):
    baselines = []
    for name in WRITERS:
        with saved(tmp_path_factory.mktemp("forms"), name, forms()) as source:
            baselines += fitted_on(source)
    return baselines


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_agrees_with_every_other(file_baselines, tmp_path, name):
    with saved(tmp_path, name, forms()) as source:
        assert_same_counts(source, file_baselines)


# Thrift is Spark's SQL again, and as slow.
@on(but=["thrift"])
def test_every_engine_agrees_with_itself_and_with_files_both_ways(warehouse, file_baselines, tmp_path):
    with warehouse.open(forms()) as source, saved(tmp_path, "a.xlsx", forms()) as workbook:
        own = fitted_on(source)
        assert_same_counts(source, own + file_baselines)
        assert_same_counts(workbook, own)


@pytest.mark.parametrize("odd_before_fitting", [False, True])
@pytest.mark.parametrize("fault", ["leading zero", "ERR", "decimal commas"])
def test_one_odd_file_spoils_no_other_day(tmp_path, fault, odd_before_fitting):
    incomes = np.random.default_rng(1).integers(500, 20_000, 300)
    clean = [f"{income:,}" for income in incomes]
    odd = {
        "leading zero": [
            "0500" if income == incomes.min() else cell for income, cell in zip(incomes, clean, strict=True)
        ],
        "ERR": ["ERR"] * 300,
        "decimal commas": [cell.replace(",", ".") + ",00" for cell in clean],
    }[fault]
    days = [(date(2026, 1, n), date(2026, 1, n) + timedelta(1)) for n in (1, 2, 3)]

    def save(day, cells):
        lines = [f'{days[day][0]},"{cell}",0.25,{"10%" if i % 3 else "20%"}' for i, cell in enumerate(cells)]
        text = "\n".join(["dt,income,rate,band", *lines])
        (tmp_path / f"{day}.csv").write_text(text.replace("20%", "ERR") if cells[0] == "ERR" else text)

    save(0, clean)
    save(2, clean)
    save(1, odd if odd_before_fitting else clean)
    with open_source({"file": str(tmp_path)}, "dt") as source:
        candidates = {"income": Candidate("income"), "band": Candidate("band", BinSpec(kind="categorical"))}
        binnings = fit_binnings(source, days[:1], 300, candidates).binnings
    save(1, odd)
    with open_source({"file": str(tmp_path)}, "dt") as source:
        counts = count(source, days, {name: Wanted(name, binning) for name, binning in binnings.items()}).counts
    first, second, third = (counts["income"][day, TOTAL].bins for day in range(3))
    assert first == third == (30,) * 10 + (0, 0)
    assert second == ((0,) * 11 + (300,) if fault == "ERR" else first)
    assert counts["band"][2, TOTAL].bins == (200, 100, 0, 0)


def test_a_frequent_word_among_typed_numbers_is_a_sentinel(tmp_path):
    cells = ["Missing" if i % 5 == 0 else "NULL" if i % 50 == 1 else f"{i * 7.5:,}" for i in range(1_000)]
    (tmp_path / "a.csv").write_text("x,y\n" + "".join(f'"{cell}",1\n' for cell in cells))
    with open_source({"file": str(tmp_path / "a.csv")}) as source:
        binning = fit_binnings(source, None, 1_000, {"x": Candidate("x")}).binnings["x"]
        assert count(source, None, {"x": Wanted("x", binning)}).counts["x"][0, TOTAL].bins == (78,) * 10 + (200, 20, 0)
