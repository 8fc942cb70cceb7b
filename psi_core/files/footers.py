"""What a Parquet file's footer tells of its columns and its days, without a look at its rows."""

import re
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from psi_core.files.dates import plain_forms
from psi_core.files.header import column_key
from psi_core.hashing import short_hash

# A file that spans more is not worth a list of its days.
_LONGEST_SPAN = timedelta(days=400)


def read_footer(path: Path, date_key: str, date_format: str | None) -> dict[str, Any]:
    """Its entry for `Seen`. One hash stands for the kinds of all its columns, which is far quicker."""
    footer, partitions = pq.read_metadata(path), re.findall(r"\w*=", str(path.parent))
    layout = short_hash(repr(footer.schema).partition("\n")[2], partitions)
    # DuckDB types a partition's values by the files that it is given, so none of those may be skipped.
    dates = None if partitions else _dates(footer, date_key, date_format)
    return {"kinds": {"": layout}, "dates": {date_key: dates} if dates else {}}


def _dates(footer: pq.FileMetaData, date_key: str, date_format: str | None) -> dict[str, Any] | None:
    """Like a survey, where the lowest and highest values in the footer tell the days."""
    places = [place for place, column in enumerate(footer.schema) if column_key(column.path) == date_key]
    groups = [footer.row_group(n).column(place).statistics for n in range(footer.num_row_groups) for place in places]
    if len(places) != 1 or not all(group and group.has_min_max and group.has_null_count for group in groups):
        return None
    try:
        ends = [end for group in groups for end in (group.min, group.max)]
        first, last = _span(min(ends), max(ends), date_format)
    except OverflowError, ValueError:
        return None
    if last - first > _LONGEST_SPAN:
        return None
    return {
        "days": [str(first + timedelta(days=number)) for number in range((last - first).days + 1)],
        "empty": sum(group.null_count for group in groups),
        "zoned": isinstance(ends[0], datetime) and ends[0].tzinfo is not None,
    }


def _span(lowest: object, highest: object, date_format: str | None) -> tuple[date, date]:
    if isinstance(lowest, date) and isinstance(highest, date):
        return date(lowest.year, lowest.month, lowest.day), date(highest.year, highest.month, highest.day)
    # Between two different texts there may lie dates in another spelling.
    day = date.fromisoformat(str(lowest))
    if lowest != highest or str(lowest) not in map(day.strftime, plain_forms(date_format)):
        raise ValueError("The footer does not tell the days.")
    return day, day
