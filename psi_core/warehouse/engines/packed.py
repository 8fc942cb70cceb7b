"""Many counts in one sum of long decimals, in which each count has twelve digits of its own.

A row then meets about four conditions and one aggregate for each factor, instead of twelve or more of each.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psi_core.stats.grid import Cells

_DIGITS = 12
_PLACE_VALUES = 10 ** np.arange(_DIGITS, dtype=np.int64)[::-1]


def one_at(place: int) -> str:
    """What a row adds to the sum, to be counted in that place."""
    return f"1e{_DIGITS * place}"


def unpacked(sums: pa.ChunkedArray, width: int) -> Cells:
    """A line of `width` counts for each sum, which is text."""
    padded = pc.ascii_lpad(sums.fill_null(""), width * _DIGITS, "0").cast(pa.binary(width * _DIGITS)).combine_chunks()
    digits = np.frombuffer(padded.buffers()[1], np.uint8, len(sums) * width * _DIGITS) - ord("0")
    return (digits.reshape(-1, width, _DIGITS) @ _PLACE_VALUES)[:, ::-1]
