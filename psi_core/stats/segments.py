"""How segments are keyed, and which of a column's values keep their name."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from psi_core.limits import MAX_BASELINE_SEGMENTS, MAX_NAME_LENGTH, MAX_SEGMENTS

MISSING_SEGMENT = "(missing)"
POOLED_SEGMENT = "(other)"
_LOOKS_RESERVED = re.compile(r"\\*\((missing|other)\)")


class Segment(NamedTuple):
    column: str = ""
    key: str = ""

    def to_dict(self) -> dict[str, str | None] | None:
        return {self.column: None if self.key == MISSING_SEGMENT else self.key} if self.column else None

    def __str__(self) -> str:
        return f"{self.column}={self.key}" if self.column else ""


TOTAL = Segment()


def segment_key(value: str) -> str:
    """A value that reads like one of the two reserved keys gets a backslash before it."""
    return f"\\{value}" if _LOOKS_RESERVED.fullmatch(value) else value


def segment_value(key: str) -> str:
    return key[1:] if _LOOKS_RESERVED.fullmatch(key) else key


def named_values(frequent: Mapping[str, int], rows: int, baseline: Mapping[str, int] | None) -> list[str]:
    """The values that keep their name in one period, given its most frequent ones.

    `baseline` holds the baseline's rows by segment key, or is None when the baseline itself is counted.
    """
    storable = [value for value in frequent if len(value) < MAX_NAME_LENGTH and "\0" not in value]
    if baseline is None:
        return storable[:MAX_BASELINE_SEGMENTS]
    known = {segment_value(k): n for k, n in baseline.items() if k not in (MISSING_SEGMENT, POOLED_SEGMENT)}
    # A value from the baseline's pooled tail must outgrow it, or it would look new each period.
    least = 2 * min(known.values(), default=0) / sum(baseline.values()) if baseline.get(POOLED_SEGMENT) else 0
    new = [value for value in storable if value not in known and frequent[value] > least * rows]
    return [*known, *new][:MAX_SEGMENTS]
