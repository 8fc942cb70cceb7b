"""The same values give the same counts, whichever library holds them."""

from datetime import date
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from psi_core import InputError, psi

NUMBERS = [1, 2, 2, None] * 12
FLOATS = np.array(NUMBERS, float)
DECIMALS = [n and Decimal(f"{n}.00") for n in NUMBERS]
WORDS = ["a", "乙", "乙", None] * 12
NUMBER_FORMS = {
    "generator": lambda: (n for n in NUMBERS),
    "dict values": lambda: dict(enumerate(NUMBERS)).values(),
    "masked": lambda: np.ma.masked_equal([n or 9 for n in NUMBERS], 9),
    **{f"numpy {t}": lambda t=t: FLOATS.astype(t) for t in ("f2", "f4", ">f4", ">f8", "longdouble")},
    **{f"numpy text {t}": lambda t=t: np.array([str(n or "") for n in NUMBERS], t) for t in "UST"},
    **{
        f"pandas {t}": lambda t=t: pd.Series(NUMBERS, dtype=t)
        for t in ("Int8", "UInt64", "Float32", "category", "int64[pyarrow]", "Sparse[float]", "object")
    },
    "mixed objects": lambda: pd.Series([True, "2", Decimal(2), pd.NA] * 12),
    "mixed list": lambda: [np.int8(1), 2.0, Decimal("2.0"), pd.NaT] * 12,
    "decimals": lambda: [d or Decimal("NaN") for d in DECIMALS],
    "chunked": lambda: pa.chunked_array([NUMBERS[:5], NUMBERS[5:]]),
    "sliced": lambda: pa.array([7, *NUMBERS])[1:],
    "dictionary": lambda: pa.array(NUMBERS).dictionary_encode(),
    "run ends": lambda: pc.run_end_encode(pa.array(NUMBERS)),
    **{t.__name__: lambda t=t: pa.array(DECIMALS, t(5, 2)) for t in (pa.decimal32, pa.decimal128, pa.decimal256)},
    **{f"polars {t}": lambda t=t: pl.Series(NUMBERS, dtype=t) for t in (pl.Int64, pl.Float32, pl.Int128, pl.Object)},
}
WORD_FORMS = {
    "numpy": lambda: np.array([w or "" for w in WORDS]),
    "masked": lambda: np.ma.array([w or "x" for w in WORDS], mask=[not w for w in WORDS]),
    "bytes": lambda: [w and w.encode() for w in WORDS],
    "with NaN": lambda: [w or np.nan for w in WORDS],
    **{f"pandas {t}": lambda t=t: pd.Series(WORDS, dtype=t) for t in ("object", "string[python]", "string[pyarrow]")},
    "unused category": lambda: pd.Categorical(WORDS, ["z", "乙", "a"]),
    "index": lambda: pd.Index(WORDS),
    "string view": lambda: pa.array(WORDS, pa.string_view()),
    "two dictionaries": lambda: pa.chunked_array([pa.array(w).dictionary_encode() for w in (WORDS[:5], WORDS[5:])]),
    "null in the dictionary": lambda: pa.array(WORDS).dictionary_encode(null_encoding="encode"),
    **{f"polars {t}": lambda t=t: pl.Series(WORDS, dtype=t) for t in (pl.String, pl.Categorical, pl.Enum(["乙", "a"]))},
}


def counts(result):
    return {b.label: (b.baseline_count, b.current_count) for b in result.bin_results if b.baseline_count}


@pytest.mark.parametrize("form", NUMBER_FORMS)
def test_numbers_count_alike_in_every_form(form):
    make = NUMBER_FORMS[form]
    for kind, sign in ((None, "="), ("categorical", "")):
        expected = {f"{sign}1": (12, 12), f"{sign}2": (24, 24), "(missing)": (12, 12)}
        assert counts(psi(make(), NUMBERS, kind=kind)) == counts(psi(NUMBERS, make(), kind=kind)) == expected


@pytest.mark.parametrize("form", WORD_FORMS)
def test_text_counts_alike_in_every_form(form):
    make = WORD_FORMS[form]
    expected = {"a": (12, 12), "乙": (24, 24), "(missing)": (12, 12)}
    assert counts(psi(make(), WORDS)) == counts(psi(WORDS, make())) == expected


@pytest.mark.parametrize("flags", [np.array([True, False] * 10), pd.Series([True, False] * 10, dtype="boolean")])
def test_booleans_are_zero_and_one(flags):
    assert counts(psi(flags, [0, 1] * 10)) == {"=0": (10, 10), "=1": (10, 10)}


def test_the_largest_unsigned_integers_do_not_wrap():
    values = np.array([1, 2**64 - 1], np.uint64)
    assert counts(psi(values, [1, 2**70], edges=[2])) == {"<2": (1, 1), "≥2": (1, 1)}
    assert "18446744073709551615" in counts(psi(values, values, kind="categorical"))


def test_a_decimal_on_an_edge_falls_with_the_equal_float():
    texts = [f"0.{n:02}" for n in range(1, 100)]
    floats = list(map(float, texts))
    assert psi(floats, pa.array(map(Decimal, texts)), edges=floats).psi == 0


def test_intervals_and_uuids_are_categories():
    bands = pd.cut(pd.Series([1, 5, 5, None]), [0, 3, 9])
    assert counts(psi(bands, bands)) == {"(0, 3]": (1, 1), "(3, 9]": (2, 2), "(missing)": (1, 1)}
    assert counts(psi([UUID(int=1)], [str(UUID(int=1))])) == {str(UUID(int=1)): (1, 1)}


def test_days_may_be_categories_on_request():
    result = psi(np.array(["2026-01-31"], "datetime64[D]"), [date(2026, 1, 31)], kind="categorical")
    assert counts(result) == {"2026-01-31": (1, 1)}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        *[(np.array([1, 2], unit), "dates or times") for unit in ("M8[ns]", "M8[D]", "M8[M]", "m8[D]")],
        (pd.period_range("2026", periods=2, freq="M"), "dates or times"),
        (pd.Series(pd.date_range("2026", periods=2, tz="UTC")), "dates or times"),
        ([[1, 2], [3]], "not single values"),
        ([[1, 2], 3], "not single values"),
        ([b"\xff"], "not valid UTF-8"),
        (["\ud800"], "not valid UTF-8"),
        (np.zeros((3, 2)), r"use compare\(\)"),
        (pd.DataFrame({"a": [1]}), r"use compare\(\)"),
        ("age", "not str"),
        (None, "not NoneType"),
        ([], "no rows"),
        (pa.chunked_array([], pa.int64()), "no rows"),
    ],
)
def test_what_is_no_column_of_values_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        psi(values, [1, 2])
