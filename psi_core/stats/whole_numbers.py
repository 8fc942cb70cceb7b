"""Tallies a column of whole numbers in a narrow range, such as ages or counts, without sorting it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from psi_core.stats.columns import Column, Numbers, code_rows

# Each number gets a code of 8 or 16 bits, and 0 is kept for missing.
_MOST_NUMBERS = 2**16 - 1
_LARGEST_EXACT = 2**53


class Tally(NamedTuple):
    """Values in rising order, with NaN last, and the rows of each."""

    values: Numbers
    rows: NDArray[np.int64]


def tally_whole_numbers(column: Column) -> Tally | None:
    """None for any other column, and where the range has more numbers than the column has rows."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "iub":
        values, is_present = column, None
    elif isinstance(column, pa.Array) and pa.types.is_integer(column.type) and column.null_count:
        values, is_present = _values_and_presence(column)
    else:
        return None
    if not len(values):
        return None
    low, high = int(values.min()), int(values.max())
    if high - low >= min(len(values), _MOST_NUMBERS) or max(-low, high) > _LARGEST_EXACT:
        return None
    size = high - low + 2
    # Both steps wrap around, which leaves the lowest number at 1.
    codes = values.astype(np.min_scalar_type(size - 1))
    codes -= (low - 1) % 256**codes.itemsize
    if is_present is not None:
        codes *= is_present
    rows = code_rows(codes, size)
    return Tally(np.append(np.arange(low, high + 1), np.nan), np.append(rows[1:], rows[0]))


def _values_and_presence(column: Any) -> tuple[Numbers, NDArray[np.uint8]]:
    """Read from Arrow's buffers, since filling the nulls takes as long as the tally. Any number may lie under one."""
    bitmap, data = column.buffers()
    values = pa.Array.from_buffers(column.type, len(column), [None, data], offset=column.offset).to_numpy()
    bits = np.unpackbits(np.frombuffer(bitmap, np.uint8), count=column.offset + len(column), bitorder="little")
    return values, bits[column.offset :]
