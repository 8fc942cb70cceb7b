"""Comparisons other than one period with the baseline, from counts on the same bins."""

from collections.abc import Callable

from psi_core.stats.bins import Counts, total


def reach(comparison: str) -> int:
    """How many periods back it looks."""
    kind, _, size = comparison.rpartition("_")
    if kind in ("trailing", "window"):
        return int(size) - (kind == "window")
    return {"baseline": 0, "previous": 1, "last_week": 7}[comparison]


def sides(comparison: str, baseline: Counts, ago: Callable[[int], Counts | None]) -> tuple[Counts, Counts] | None:
    """The reference and the current counts, given those of so many periods ago. Gaps are skipped."""
    current, back = ago(0), reach(comparison)
    steps = [back] if comparison == "last_week" else range(1, back + 1)
    earlier = [counts for counts in map(ago, steps) if counts]
    if current is None:
        return None
    if comparison.startswith("window_"):
        return baseline, total([current, *earlier])
    return (total(earlier), current) if earlier else None
