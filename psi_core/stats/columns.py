"""Reads lists, NumPy, pandas, Arrow and Polars as numbers or categories, without copying where it can."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psi_core.errors import InputError, UnfitError
from psi_core.stats import numbers
from psi_core.stats.precision import Storage
from psi_core.wording import phrase

# Plain numbers with NaN for missing, or an Arrow array of anything else.
type Column = Any
Numbers = NDArray[Any]

_FEW_CODES = 12
_ROWS_WORTH_PAIRS = 100_000
_NESTED = phrase("error.unfit.nested")
_READ_AS_TEXT = ("binary", "large_binary", "binary_view", "string_view")
# Polars exports these in forms that only Polars can read.
_POLARS_ONLY = ("Object", "Int128", "UInt128")


def as_column(values: Any) -> Column:
    if isinstance(values, pd.Series | pd.Index) and isinstance(values.dtype, np.dtype):
        values = values.to_numpy()
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__iter__"):
        raise InputError(f"Expected a column of values, not {type(values).__name__}.")
    if len(getattr(values, "shape", (0,))) != 1:
        raise InputError(f"Expected one column, not shape {values.shape}. For tables, use compare().")
    if type(values) is np.ndarray and values.dtype.kind in "fiub":
        # Arrow takes neither long doubles nor the other byte order.
        return values.astype(np.float64 if values.itemsize > 8 else values.dtype.newbyteorder("="), copy=False)
    try:
        array = _plain(_as_arrow(values))
    except UnicodeError, pa.ArrowInvalid:
        raise UnfitError(phrase("error.unfit.not_utf8")) from None
    if pa.types.is_nested(array.type):
        raise UnfitError(_NESTED)
    if pa.types.is_floating(array.type) or (pa.types.is_integer(array.type) and not array.null_count):
        return array.to_numpy(zero_copy_only=False)
    # Text is hashed once here, not again by each step that reads it.
    return array.dictionary_encode() if _is_text_type(array.type) else array


def _as_arrow(values: Any) -> Any:
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.inferred_type == "string":
        # Arrow's own conversion checks every code, which takes longer than counting them.
        codes, names = pd.Categorical(values, copy=False).codes, pa.array(dtype.categories.tolist(), pa.large_string())
        return pa.DictionaryArray.from_arrays(
            codes, names, mask=codes < 0 if codes.min(initial=0) < 0 else None, safe=False
        )
    if isinstance(dtype, pd.PeriodDtype):
        values = pd.PeriodIndex(values).to_timestamp()
    elif isinstance(dtype, np.dtype) and dtype.kind in "mM" and dtype != "datetime64[D]":
        # pandas knows the units that Arrow lacks, such as months.
        values = pd.Series(values)
    elif not hasattr(values, "__len__") or (hasattr(values, "to_arrow") and str(dtype) in _POLARS_ONLY):
        values = list(values)
    try:
        if isinstance(values, pa.Array | pa.ChunkedArray):
            array = values
        elif hasattr(values, "__arrow_c_stream__") and not isinstance(values, pd.Series):
            array = pa.chunked_array(values)
        else:
            array = pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError:
        return _by_name(values)
    if isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
        return _by_name(values.to_pylist() if values is array else values)
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def _by_name(values: Any) -> Any:
    """Mixed objects, intervals and the like. Equal numbers get equal text, which is read back like any other."""
    try:
        codes, distinct = pd.factorize(values if isinstance(values, pd.Series) else np.fromiter(values, object))
    except TypeError:
        raise UnfitError(_NESTED) from None
    names = pa.array(map(numbers.category_name, distinct), pa.string())
    return pa.DictionaryArray.from_arrays(codes, names, mask=codes < 0)


def _plain(array: Any) -> Any:
    """Without the encodings and narrow types that Arrow's own functions do not all take."""
    if pa.types.is_run_end_encoded(array.type):
        array = pc.run_end_decode(array)
    if pa.types.is_dictionary(array.type) and not _is_text_type(array.type.value_type):
        array = array.dictionary_decode()
    if pa.types.is_decimal(array.type) and array.type.bit_width < 128:
        return array.cast(pa.decimal128(array.type.precision, array.type.scale))
    return array.cast(pa.large_string()) if str(array.type) in _READ_AS_TEXT else array


def _is_text_type(arrow_type: Any) -> bool:
    return str(arrow_type) in ("string", "large_string", "string_view")


def is_text(column: Column) -> bool:
    return isinstance(column, pa.Array) and (_is_text_type(column.type) or pa.types.is_dictionary(column.type))


def is_temporal(column: Column) -> bool:
    return isinstance(column, pa.Array) and pa.types.is_temporal(column.type)


def storage_of(column: Column) -> Storage:
    if isinstance(column, np.ndarray):
        return Storage(float32=column.dtype == np.float32)
    return Storage(scale=column.type.scale if pa.types.is_decimal(column.type) else 0)


def as_numbers(column: Column) -> tuple[Numbers, NDArray[np.bool_] | None]:
    """The values, with NaN for missing and invalid ones, and a mask of the invalid ones."""
    if isinstance(column, np.ndarray):
        return column, None
    if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), None
    # Decimals go through text too: Arrow's own cast can miss the nearest double, and so an edge.
    codes, distinct = _encoded(column)
    values, invalid = text_numbers(distinct.cast(pa.large_string()))
    return np.append(values, np.nan)[codes], np.append(invalid, False)[codes]


def comparable(values: Numbers) -> Numbers:
    """As doubles, or in a narrower type that holds them, which is sorted and compared several times faster."""
    is_small = values.dtype.kind in "iub" and len(values) and -(2**15) <= values.min() <= values.max() < 2**15
    return np.ascontiguousarray(values, np.int16 if is_small else np.float32 if values.dtype == np.float32 else float)


def text_numbers(text: Any) -> tuple[Numbers, NDArray[np.bool_]]:
    """`numbers.parse_number` on a whole Arrow array."""
    word = pc.ascii_lower(pc.utf8_trim(text.fill_null(""), " "))
    for name, number in numbers.BOOLEAN_WORDS.items():
        word = pc.if_else(pc.equal(word, name), pa.scalar(str(number), word.type), word)
    words = pa.array([*numbers.INFINITY_WORDS, *numbers.MINUS_INFINITY_WORDS])
    valid = pc.or_(pc.match_substring_regex(word, numbers.NUMBER_PATTERN), pc.is_in(word, words))
    invalid = pc.invert(pc.or_(valid, pc.is_in(word, pa.array(numbers.MISSING_WORDS))))
    values = pc.if_else(valid, word, None).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False), invalid.to_numpy(zero_copy_only=False)


def as_categories(column: Column) -> tuple[NDArray[Any], Any]:
    """Each row's index into an Arrow array of names. The last name is '', which means missing."""
    if isinstance(column, np.ndarray):
        column = pa.array(column, from_pandas=True)
    codes, distinct = _encoded(column)
    if not _is_text_type(distinct.type):
        # NumPy's scalars print a float32 by its own shortest digits.
        values = distinct.to_numpy() if pa.types.is_floating(distinct.type) else distinct.to_pylist()
        distinct = pa.array([None if v is None else numbers.category_name(v) for v in values], pa.string())
    names = distinct.cast(pa.large_string()).fill_null("")
    return codes, pa.concat_arrays([names, pa.array([""], names.type)])


def _encoded(column: Any) -> tuple[NDArray[Any], Any]:
    """Codes into the distinct values; a null gets the code after the last."""
    if pa.types.is_null(column.type):
        column = column.cast(pa.large_string())
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    codes = coded.indices.cast(pa.int64()).fill_null(len(coded.dictionary)) if coded.null_count else coded.indices
    return codes.to_numpy(), coded.dictionary


def code_rows(codes: NDArray[Any], size: int) -> NDArray[np.int64]:
    """The rows of each code. For a few, a pass for each is quicker than `bincount`."""
    if codes.itemsize * size <= _FEW_CODES:
        rows = [np.count_nonzero(codes == code) for code in range(size - 1)]
        return np.array([*rows, len(codes) - sum(rows)], np.int64)
    if codes.itemsize == 1 and len(codes) >= _ROWS_WORTH_PAIRS:
        # Two codes side by side are one number, so `bincount` takes half as many steps.
        pairs = np.bincount(codes[: len(codes) // 2 * 2].view(np.uint16), minlength=256 * size).reshape(size, 256)
        odd_one = np.bincount(codes[len(codes) // 2 * 2 :], minlength=size)
        return np.asarray(pairs.sum(axis=1) + pairs.sum(axis=0)[:size] + odd_one)
    return np.bincount(codes.astype(np.intp, copy=False), minlength=size)


def category_rows(column: Column) -> tuple[Any, NDArray[np.int64]]:
    """The categories that occur, missing left out, and the rows of each."""
    codes, names = as_categories(column)
    rows = code_rows(codes, len(names))
    keep = (rows > 0) & pc.not_equal(names, "").to_numpy(zero_copy_only=False)
    return names.filter(keep), rows[keep]


def table_columns(table: Any) -> dict[str, Any]:
    """A table's columns by name, still in their own library's form."""
    is_one_column = isinstance(table, pa.ChunkedArray) or len(getattr(table, "shape", ())) == 1
    if isinstance(table, pd.DataFrame | Mapping):
        pairs = list(table.items())
    elif hasattr(table, "get_columns"):
        pairs = [(series.name, series) for series in table.get_columns()]
    elif isinstance(table, np.ndarray) and table.dtype.names:
        pairs = [(name, np.asarray(table[name])) for name in table.dtype.names]
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        pairs = list(enumerate(table.T))
    elif hasattr(table, "__arrow_c_stream__") and not is_one_column:
        arrow = pa.table(table)
        pairs = list(zip(arrow.column_names, arrow.columns, strict=True))
    else:
        raise InputError(
            f"Expected a table, such as a DataFrame or a dict of columns, not {type(table).__name__}. "
            "For one column, use psi()."
        )
    columns = {str(name): values for name, values in pairs}
    if len(columns) < len(pairs):
        names = [str(name) for name, _ in pairs]
        raise InputError(f"Two columns are named '{max(names, key=names.count)}'. Rename one.")
    return columns
