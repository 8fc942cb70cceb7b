"""Splits a PSI into what the mix of segments explains and what changed within them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psi_core.stats.measures import Measures


@dataclass(frozen=True)
class SegmentPart[Key: Hashable]:
    segment: Key
    baseline_share: float
    current_share: float
    mix: float
    within: float


def mix_and_within[Key: Hashable](
    baseline: Mapping[Key, Sequence[int]], current: Mapping[Key, Sequence[int]], epsilon: float | None = None
) -> list[SegmentPart[Key]]:
    """Each segment's signed parts, largest first. Together they sum to the PSI of the totals."""
    keys = [key for key in {**baseline, **current} if any(baseline.get(key, ())) or any(current.get(key, ()))]
    empty = [0] * len(next(iter(baseline.values())))
    counts = np.array([[side.get(key, empty) for key in keys] for side in (baseline, current)], float)
    rows = counts.sum(axis=2, keepdims=True)
    weights = rows / rows.sum(axis=1, keepdims=True)
    shapes = counts / np.maximum(rows, 1)
    # A segment on one side only takes that side's distribution for both, so it is all mix.
    shapes = np.where(rows > 0, shapes, shapes[::-1])

    overall = Measures(counts[0].sum(axis=0), counts[1].sum(axis=0), epsilon)
    change = overall.shares[1] - overall.shares[0]
    worth = np.divide(overall.contributions, change, out=np.zeros_like(change), where=change != 0)
    # The changes in weight sum to zero, so centring moves credit between segments and keeps the total.
    mix = ((weights[1] - weights[0]) * (shapes.mean(axis=0) - overall.shares.mean(axis=0))) @ worth
    within = (weights.mean(axis=0) * (shapes[1] - shapes[0])) @ worth
    lines = np.column_stack([weights[0], weights[1], mix, within]).tolist()
    parts = [SegmentPart(key, *line) for key, line in zip(keys, lines, strict=True)]
    return sorted(parts, key=lambda part: -abs(part.mix + part.within))


def score_impact(baseline: Sequence[int], current: Sequence[int], points: Sequence[float]) -> float:
    """How far this factor's drift moves the mean score, signed."""
    shares = Measures(baseline, current).shares
    return float((shares[1] - shares[0]) @ np.array(points))
