import math
import random

import pytest

from psi_core.errors import InputError
from psi_core.stats.numbers import category_name


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2 ", "+3", "4.0", ""], [1, 2, 3, 4, None]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234.0, 1234567.0]),
        (["1.234,5", "1.234", "0,25"], [1234.5, 1234.0, 0.25]),
        (["1 001,125", "101,125", "2\u00a0000"], [1001.125, 101.125, 2000.0]),
        (["1'234", "1,234,567", "1,234"], [1234, 1234567, 1234]),
        (["13.75%", "7 %", "１２．５％"], [0.1375, 0.07, 0.125]),
        (["$5", "-$6", "¥7", "8 €", "9元", "USD 10"], [5, -6, 7, 8, 9, 10]),
        (["(1.5)", "($2)", "3-", "−4"], [-1.5, -2.0, -3.0, -4.0]),
        (["1", "NULL", "NaN", "NA", "N/A", "#N/A", "\\N", "None", "-", " "], [1] + [None] * 9),
        (["6.353E+02", "1.000E-03"], [635.3, 0.001]),
        (["1e3", "inf", "-Infinity"], [1000.0, math.inf, -math.inf]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["TRUE", "false", "", "NA"], [True, False, None, None]),
    ],
)
def test_cells_become_the_values_that_they_spell(column, cells, expected):
    assert repr(column(cells)) == repr(expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120"],
        ["12345678901234567890", "1"],
        ["n/a", "NA", "None", " a ", "1.0", "it's"],
        ["1_000", "0x1F"],
        ["01/02/2026", "03/04/2026"],
    ],
)
def test_codes_and_words_are_kept_exactly(column, cells):
    assert column([*cells, ""]) == [*cells, None]


@pytest.mark.parametrize(("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_a_mark_that_reads_both_ways_needs_the_option(column, cell, point, comma):
    with pytest.raises(InputError, match=rf"column 'x': '{cell}'.*`decimal`"):
        column([cell, "5"])
    assert column([cell], decimal=".") == [point]
    assert column([cell], decimal=",") == [comma]


def test_other_columns_settle_the_mark(read):
    assert read("a;b\n1.234;0,5\n")["a"] == [1234]
    assert read("a;b\n1.234;0.5\n")["a"] == [1.234]


def test_a_point_is_decimal_in_a_comma_separated_file(column):
    assert column(["1.234"], separator=",") == [1.234]


def test_a_late_decimal_comma_does_not_silently_multiply_the_rest(column):
    with pytest.raises(InputError, match="`decimal`"):
        column(["1.234"] * 300 + ["1,5"], separator=",")


def test_an_unwanted_column_may_be_ambiguous(read):
    assert read("a;b\n1,234;5\n", columns=["B", "absent"]) == {"b": [5]}


@pytest.mark.parametrize(
    ("late", "first", "last"),
    [("2.5", 1.0, 2.5), ("007", "1", "007"), ("1_0", "1", "1_0"), ("5%", 1.0, 0.05), ("NULL", 1, None)],
)
def test_the_last_row_counts_as_much_as_the_first(column, late, first, last):
    values = column(["1"] * 3000 + [late], separator=",")
    assert repr([values[0], values[-1]]) == repr([first, last])


def test_numbers_among_stray_cells_take_their_category_names(column):
    rng = random.Random(1)
    numbers = [36.0, -0.0, *(rng.uniform(-9, 9) * 10.0 ** rng.randint(-12, 24) for _ in range(300))]
    cells = [*map(repr, numbers), "1,000.50", "NA", "see note"]
    assert column(cells) == [*map(category_name, numbers), "1000.5", None, "see note"]


def test_percentages_are_the_nearest_double(column):
    points = random.Random(2).sample(range(1, 10_000), 500)
    assert column([f"{n // 100},{n % 100:02}%" for n in points]) == [n / 10_000 for n in points]
