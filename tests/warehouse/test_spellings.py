"""Stray spaces and decomposed accents in a text file are no drift."""

from unicodedata import normalize
from zoneinfo import ZoneInfo

import pytest

from psi_core.config.periods import Calendar
from psi_core.config.source import SourceConfig
from psi_core.runs.comparing import compare_sources
from psi_core.stats.fitting import categorical_binning
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.source import Source

CLEAN = ["Zürich", "Zürich", "北京", *[f"town {n}" for n in range(60) for _ in range(2)]] * 30
FORMS = {
    "clean": CLEAN,
    "padded": [f"{cell:12}" for cell in CLEAN],
    "partly padded": [f"\u3000{cell} " if at % 2 and "town" not in cell else cell for at, cell in enumerate(CLEAN)],
    "decomposed": [normalize("NFD", cell) for cell in CLEAN],
}


def saved(path, cells):
    path.write_text("k,city\n" + "".join(f"1,{cell}\n" for cell in cells), encoding="utf-8")
    return SourceConfig(file=str(path))


@pytest.mark.parametrize("before", FORMS)
@pytest.mark.parametrize("now", ["clean", "partly padded"])
def test_the_same_values_are_no_drift(tmp_path, before, now):
    sources = saved(tmp_path / "before.csv", FORMS[before]), saved(tmp_path / "now.csv", FORMS[now])
    (judged,), _ = compare_sources(*sources, ["city"], BinSpec(), None)
    assert judged.result.psi == 0


def test_spellings_that_a_stored_baseline_tells_apart_stay_apart(tmp_path):
    config = saved(tmp_path / "now.csv", ["a", *["a "] * 2, *[" a"] * 4, *["b"] * 8, *["n/a"] * 16])
    with Source(config, Calendar("day", ZoneInfo("UTC"))) as source:
        counted = count(source, None, {"city": Wanted("city", categorical_binning(["a", "a ", "b "]))})
    assert counted.counts["city"][0, TOTAL].bins == (5, 2, 8, 16, 0)


@pytest.mark.parametrize("before", [["a", ""], ["a", "  "], [" a", "a ", "\u3000", ""]])
@pytest.mark.parametrize("now", [["a", ""], ["a  ", "   "]])
def test_spaces_alone_are_missing(tmp_path, before, now):
    sources = saved(tmp_path / "before.csv", before * 50), saved(tmp_path / "now.csv", now * 50)
    (judged,), _ = compare_sources(*sources, ["city"], BinSpec(), None)
    assert (judged.result.psi, judged.result.missing_rate) == (0, 0.5)
    assert list(judged.result.bins.label) == ["a", "(other)", "(missing)"]


def test_a_stored_bin_for_spaces_alone_keeps_its_rows(tmp_path):
    config = saved(tmp_path / "now.csv", [" ", *["  "] * 2, *["a"] * 4, *[""] * 8])
    with Source(config, Calendar("day", ZoneInfo("UTC"))) as source:
        counted = count(source, None, {"city": Wanted("city", categorical_binning([" ", "a"]))})
    assert counted.counts["city"][0, TOTAL].bins == (3, 4, 0, 8)


def test_spellings_are_joined_beside_a_stray_email(tmp_path):
    before, now = ["a", "a ", "b"] * 200 + ["someone@example.com"], ["a", "a", "b"] * 200 + ["z"]
    sources = saved(tmp_path / "before.csv", before), saved(tmp_path / "now.csv", now)
    (judged,), _ = compare_sources(*sources, ["city"], BinSpec(), None)
    assert judged.result.psi == 0
