"""PostgreSQL keeps all of a factor's counts in one sum."""

import numpy as np
import pyarrow as pa

from psi_core.limits import MAX_BINS
from psi_core.stats import counting
from psi_core.stats.fitting import numeric_binning
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.engines.packed import unpacked
from psi_core.warehouse.fitting import fetch_sample
from tests.support.engines import on


def test_counts_of_twelve_digits_stay_apart():
    sums = pa.chunked_array([["7" + "999999999999" + "000000000000"], [None, "12"]])
    assert unpacked(sums, 3).tolist() == [[0, 10**12 - 1, 7], [0, 0, 0], [12, 0, 0]]


@on("postgres")
def test_any_number_of_bins_is_counted_as_numpy_counts_it(warehouse):
    values = np.append(np.random.default_rng(1).integers(0, 420, 3_000) / 2, np.nan)
    sizes = [*range(1, 20), MAX_BINS]
    binnings = {f"x{n}": numeric_binning(values[:50], BinSpec(edges=list(range(1, n)))) for n in sizes}
    with warehouse.open(pa.table({"x": values})) as source:
        found = count(source, None, {name: Wanted("x", binning) for name, binning in binnings.items()})
    assert found.counts == {name: {(0, TOTAL): counting.count(each, values)} for name, each in binnings.items()}


@on("postgres")
def test_a_sample_is_the_same_wherever_its_lines_are_split(warehouse, monkeypatch):
    monkeypatch.setattr("psi_core.warehouse.engines.postgres._LINES_A_PARSE", 2)
    texts = ["\ufeffa", "two\nlines", None, None, '"', "\ufeffb", "header"]
    with warehouse.open(pa.table({"x": texts})) as source:
        (sample,) = fetch_sample(source, None, [source.column("x")], 1)
    assert sample.to_pylist() == texts
