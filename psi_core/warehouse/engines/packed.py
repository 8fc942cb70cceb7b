"""Many counts in one sum of long decimals, in which each count has twelve digits of its own.

A row then meets about four conditions and one aggregate for each factor, instead of twelve or more of each.
"""

from collections.abc import Sequence
from math import isqrt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psi_core.stats.grid import Cells

_DIGITS = 12
_PLACE_VALUES = 10 ** np.arange(_DIGITS, dtype=np.int64)[::-1]


def packed_sum(nested: Sequence[str], others: Sequence[str]) -> str:
    """Counts each row for the first condition that it meets. Each of `nested` holds wherever the one before does."""
    # On whole numbers, several cuts are often one.
    distinct = [(test, nested.index(test)) for test in dict.fromkeys(nested)]
    step, branches = isqrt(len(distinct)) or 1, []
    for start in range(0, len(distinct), step):
        *inner, (test, place) = distinct[start : start + step]
        found = f"CASE {_branches(inner)} ELSE {_one_at(place)} END" if inner else _one_at(place)
        branches.append(f"WHEN {test} THEN {found}")
    rest = [(test, place) for place, test in enumerate(others, len(nested))]
    return f"SUM(CASE {' '.join(branches)} {_branches(rest)} END)"


def _branches(tests: Sequence[tuple[str, int]]) -> str:
    return " ".join(f"WHEN {test} THEN {_one_at(place)}" for test, place in tests)


def _one_at(place: int) -> str:
    return f"1e{_DIGITS * place}"


def unpacked(sums: pa.ChunkedArray, width: int) -> Cells:
    """A line of `width` counts for each sum, which is text."""
    padded = pc.ascii_lpad(sums.fill_null(""), width * _DIGITS, "0").cast(pa.binary(width * _DIGITS)).combine_chunks()
    digits = np.frombuffer(padded.buffers()[1], np.uint8, len(sums) * width * _DIGITS) - ord("0")
    return (digits.reshape(-1, width, _DIGITS) @ _PLACE_VALUES)[:, ::-1]
