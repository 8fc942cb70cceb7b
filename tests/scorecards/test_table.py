import csv

import numpy as np
import openpyxl
import pytest

from psi_core.errors import InputError
from psi_core.scorecards import read_scorecard
from psi_core.stats.counting import count
from psi_core.stats.fitting import BinSpec, fit_binning


@pytest.fixture
def read(tmp_path):
    def read(rows, header=("factor", "bin", "count"), encoding="utf-8"):
        with (tmp_path / "bins.csv").open("w", encoding=encoding, newline="") as stream:
            csv.writer(stream).writerows([header, *rows])
        return read_scorecard([tmp_path / "bins.csv"])

    return read


def labels(factor):
    return " | ".join(b.label for b in factor.binning.bins)


def test_every_notation_is_read(read):
    cases = {
        "[30, 40) | [-inf,30) | [40, +∞)": "<30 | 30–40 | ≥40 | (missing) | (invalid)",
        "(17.9, 30] | (30, 70] | NaN": "≤30 | >30 | (missing) | (invalid)",
        "<=30 | 30-40 | >40 | -999, -888": "≤30 | 30–40 | >40 | =−999, =−888 | (missing) | (invalid)",
        "<−39 | −39 to −28 | ≥−28, (missing)": "<−39 | −39 to −28 | ≥−28, (missing) | (invalid)",
        "<0 | =0 | 0–5 | ≥5": "<0 | =0 | 0–5 | ≥5 | (missing) | (invalid)",
        "<1,000 | 1,000–2,500 | ≥2,500": "<1000 | 1000–2500 | ≥2500 | (missing) | (invalid)",
        "（-inf，３０） | [30，inf)、缺失": "<30 | ≥30, (missing) | (invalid)",
        "北京、上海 | other | 007 | (other), (missing)": "北京, 上海 | other | 007 | (missing), (other)",
        '"1-3" | "a, b", c | "(missing)"': '1-3 | a, b, c | "(missing)" | (other) | (missing)',
        "< 1 year | car (new, used) | =1": "< 1 year | car (new, used) | 1 | (other) | (missing)",
        "A | Special | B | Missing": "A | Special | B | (other) | (missing)",
    }
    factors = read([(case, text, 1) for case in cases for text in case.split(" | ")])
    assert {case: labels(factor) for case, factor in factors.items()} == cases


def test_our_own_labels_read_back_as_bins_that_count_alike(read):
    rng, rows, fitted = np.random.default_rng(0), [], {}
    for number in range(60):
        values = rng.integers(-50, 50, 601).astype(float)
        values[rng.random(601) < rng.choice([0, 0.4])] = rng.choice([-50, 0, 7, 49])
        values = np.append(values, [np.nan, -999])
        binning = fit_binning(values, BinSpec(5, special=[-999], closed=["left", "right"][number % 2]))
        counts = count(binning, values).bins
        rows += [(f"x{number}", b.label, n) for b, n in zip(binning.bins, counts, strict=True)]
        fitted[f"x{number}"] = values
    factors = read(rows)
    for name, values in fitted.items():
        assert count(factors[name].binning, values) == factors[name].counts, labels(factors[name])


def test_excel_with_chinese_headers_merged_cells_and_subtotals(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ("变量名", "分箱", "样本数", "分值"),
        ("基础分", None, None, 500),
        ("年龄", "<30", 1200, -5.5),
        (None, "≥30", "1,800", 12),
        (None, "（缺失）", 7, 1),
        (None, "小计", 3007, None),
        ("期数", 12, None, 3),
        (None, 36.0, None, -3),
    ]:
        book.active.append(row)
    book.save(tmp_path / "card.xlsx")
    age, term = read_scorecard([tmp_path / "card.xlsx"]).values()
    assert (age.counts.bins, age.counts.missing, age.points) == ((1200, 1800, 7, 0), 7, (-5.5, 12, 1, 0))
    assert (labels(term), term.counts, term.points) == ("12 | 36 | (other) | (missing)", None, (3, -3, 0, 0))


@pytest.mark.parametrize(
    ("bins", "counts", "message"),
    [
        (["<30", "≥31"], [1, 1], r"row 1 \('<30'\) and row 2 \('≥31'\) leave a gap"),
        (["<30", ">30"], [1, 1], "row 1 .* leave a gap"),
        (["<30", "missing"], [1, 1], "row 1 .* its only range"),
        (["≤30", "≥30"], [1, 1], "row 1 .* overlap"),
        (["<30", "<30", "≥30"], [1, 1, 1], "row 1 .* row 2 .* overlap"),
        (["a", "b, a"], [1, 1], "row 1 .* row 2 .* both hold 'a'"),
        (["a", "missing", "缺失"], [1, 1, 1], "row 2 .* row 3 .* both hold missing"),
        (["a", "b"], [0.4, 0.6], "row 1 .* not shares"),
        (["a", "b"], ["40%", "60%"], "row 1 .* not shares"),
        (["a", "b"], [5, ""], "row 2 .* has no count"),
        (["a", "b"], [5, "many"], "row 2: 'many' is not a number"),
        (["a", "b"], [0, 0], "every count is 0"),
        (["<30", "old"], [1, 1], "row 2 .* stands among ranges"),
        (["[1,5; 2,5)", "a"], [1, 1], "row 1: cannot read the range"),
        (["x<30", "30<=x<40"], [1, 1], "row 1: cannot read the range"),
        (["1,2", "3,4"], [1, 1], "row 1: .* reads as 1.2"),
    ],
)
def test_faults_name_the_factor_and_row(read, bins, counts, message):
    with pytest.raises(InputError, match=f"factor 'age'.*{message}"):
        read([("age", *row) for row in zip(bins, counts, strict=True)])


def test_a_file_of_data_or_an_absent_one_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="lacks a `factor` or `bin` column"):
        read([(30, 5000)], header=("age", "income"))
    with pytest.raises(InputError, match="Cannot read"):
        read_scorecard([tmp_path / "absent.csv"])


@pytest.mark.parametrize("spelling", ["AGE", "ａｇｅ"])
def test_two_spellings_do_not_split_a_factor(read, spelling):
    with pytest.raises(InputError, match=r"row 3: .* also spelled 'age'"):
        read([("age", "<30", 1), ("age", "≥30", 1), (spelling, "A", 1)])


def test_closed_outer_bins_are_opened_with_a_warning(read, caplog):
    assert labels(read([("age", "[18, 30)", 1), ("age", "[30, 70)", 1)])["age"]).startswith("<30 | ≥30")
    assert "Factor 'age': row 1 ('[18, 30)') and row 2" in caplog.text


def test_a_plain_table_may_borrow_the_words_of_a_tool(read):
    factors = read([("basepoints", "", 500), ("age", "<30", 1), ("age", "≥30", 2)], ("name", "value", "score"))
    assert {name: factor.binning.kind for name, factor in factors.items()} == {"age": "numeric"}


def test_padded_categories_of_a_tool_match_either_way(read):
    factor = read([("grade", " A%,%B", 1), ("grade", " missing", 2)])["grade"]
    assert set(factor.binning.bins[0].categories) == {" A", "A", "B"}
    assert factor.counts.missing == 2
