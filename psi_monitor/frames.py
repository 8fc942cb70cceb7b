"""Stored results as DataFrames. pandas is imported only when one is asked for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from psi_core.stats.result import BinResult, measure_together
from psi_monitor.results import HISTORY_COLUMNS, KEY_COLUMNS, Records, StoredEntry, key_row

if TYPE_CHECKING:
    import pandas as pd


def history_frame(entries: Records[StoredEntry]) -> pd.DataFrame:
    measure_together(entry.result for entry in entries)
    return _frame(entries.rows(), HISTORY_COLUMNS).astype({"incident": "Int64"})


def bins_frame(entries: Records[StoredEntry]) -> pd.DataFrame:
    results = [entry.result for entry in entries]
    measure_together(results)
    rows = [key_row(result) | b._asdict() for result in results for b in result.bin_results]
    return _frame(rows, [*KEY_COLUMNS, *BinResult._fields])


def _frame(rows: list[dict[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    frame = pd.DataFrame(rows, columns=list(columns))
    return frame.assign(period=pd.to_datetime(frame["period"]))
