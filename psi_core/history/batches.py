"""Long lists, cut to stay under the databases' limits on parameters."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")
MAX_NAMES_IN_SQL = 500


def in_batches(items: Sequence[T], size: int = MAX_NAMES_IN_SQL) -> list[list[T]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
