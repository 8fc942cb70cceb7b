"""Which of a folder's files hold which days, so that a run reads only those that it asks about.

A file counts as known only while its size and its times of change are as they were when it was read. So a new,
edited or replaced file is always read, whatever its name and whichever days it holds.
"""

import json
import re
import time
import zlib
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from psi_core.config.periods import Days
from psi_core.files import Seen, has_unread

# A file system's clock can be this coarse, so a newer file could change again without a sign.
SETTLED_SECONDS = 2
# Offsets can differ by over a day, so the day that is written may be this far from the monitor's.
_ZONES_APART = timedelta(days=2)
_TIME = re.compile(r"[ T]\d\d?:.*")
_USUAL_YEARS = ("1972", "2098")


class Archive:
    def __init__(self, date_key: str, saved: str | None = None) -> None:
        """`saved` is what `save` gave for the same files, read in the same way."""
        self._date_key, self._opened = date_key, time.time()
        files = json.loads(zlib.decompress(b64decode(saved))) if saved else {}
        self.seen: Seen = {name: file for name, file in files.items() if file["stamp"] == _stamp(name)}

    def without_rows_in(self, spans: Sequence[Days]) -> list[str]:
        """The files that have no row in the spans. With no spans, those whose rows all have a usual date."""
        surveys = {name: file["dates"].get(self._date_key) for name, file in self.seen.items()}
        return [name for name, dates in surveys.items() if dates and not _has_rows(dates, spans)]

    def save(self) -> str | None:
        """None if there is nothing to remember."""
        files = {}
        for name, file in self.seen.items():
            stamp = file.get("stamp") or _stamp(name)
            if stamp and ("stamp" in file or max(stamp[1:]) / 1e9 < self._opened - SETTLED_SECONDS):
                dates = {key: _without_values(own, key == self._date_key) for key, own in file["dates"].items()}
                files[name] = {"stamp": stamp, "kinds": file["kinds"], "dates": dates}
        return b64encode(zlib.compress(json.dumps(files).encode())).decode() if files else None


def _stamp(name: str) -> list[int] | None:
    """Copying can keep the time of modification, but not that of the last change."""
    try:
        found = Path(name).stat()
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def _has_rows(dates: dict[str, Any], spans: Sequence[Days]) -> bool:
    if has_unread(dates):
        # They may be numbers in a form that only the queries know, such as 202603.
        return True
    days = sorted(dates["days"])
    if not spans:
        return bool(dates["empty"]) or any(not _USUAL_YEARS[0] < day < _USUAL_YEARS[1] for day in days)
    margin = _ZONES_APART if dates["zoned"] else timedelta()
    return any(bisect_left(days, str(start - margin)) < bisect_left(days, str(end + margin)) for start, end in spans)


def _without_values(dates: dict[str, Any], is_date_column: bool) -> dict[str, Any]:
    """The date column keeps its days, but no row's time. Another column's dates may be birthdays."""
    cells = {name: cell for name, cell in dates.items() if name.startswith("cell_") and cell}
    if is_date_column:
        return dates | {name: _TIME.sub("", cell) for name, cell in cells.items()}
    return dates | {"days": []} | dict.fromkeys(cells, "?")
