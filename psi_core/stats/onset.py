"""When the present drift began, and whether it came as a step or a climb.

Each period is projected on the direction of the drift, which gives one series from 0 (like the baseline)
to 1 (like now). Steps and ramps are then fitted to it by least squares, weighted by each period's noise.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from psi_core.stats.measures import Floats, Measures

_BEYOND_NOISE = 1e-4
_MATERIAL_PSI = 0.02
# In units of χ²: what a change must explain to count, and what a ramp must add to a step.
_CHANGE_GAIN = 16.0
_RAMP_GAIN = 14.0
_RAMP_LENGTHS = (4, 6, 9, 13, 19, 28, 42, 63, 95, 140, 366)


class Onset(NamedTuple):
    position: int
    shape: Literal["step", "gradual", "standing"]
    """`standing`: already there in the first period given."""
    climbing: bool = False


def find_onset(baseline: Sequence[int], periods: Sequence[Sequence[int]]) -> Onset | None:
    """None unless the latest periods differ from the baseline, materially and beyond noise."""
    counts = np.array(periods, float)
    drift = _recent_drift(baseline, counts)
    if drift is None:
        return None
    direction, (before, now) = drift.log_ratios, drift.shares
    rows = counts.sum(axis=1)
    span = (now - before) @ direction
    series = (counts / rows[:, None] - before) @ direction / span
    middle = (before + now) / 2
    noise = np.sqrt((middle @ direction**2 - (middle @ direction) ** 2) / rows) / span

    calm = np.flatnonzero(series + 2 * noise < 0.5)
    if len(calm) and calm[-1] == len(series) - 1:
        return None
    # An earlier episode that ended is not this one's beginning.
    earlier = np.flatnonzero((series - 3 * noise > 0.5)[: calm[-1]]) if len(calm) else calm
    start = int(earlier[-1]) + 1 if len(earlier) else 0
    onset = _best_fit(series[start:], noise[start:] ** -2)
    return onset._replace(position=start + onset.position)


def _recent_drift(baseline: Sequence[int], counts: Floats) -> Measures | None:
    """The drift of the fewest latest periods that show one. Thin traffic needs several."""
    for doubling in range(len(counts).bit_length() + 1):
        drift = Measures(baseline, counts[-(2**doubling) :].sum(axis=0))
        if drift.psi >= _MATERIAL_PSI and drift.p_value < _BEYOND_NOISE:
            return drift
    return None


def _best_fit(series: Floats, weights: Floats) -> Onset:
    size = len(series)
    if size < 2:
        return Onset(0, "standing")
    centred = series - np.average(series, weights=weights)
    age = np.arange(size) - np.arange(1, size)[:, None] + 1

    def fit(length: int) -> tuple[float, int, int]:
        shapes = np.clip(age / length, 0, 1)
        spread = shapes**2 @ weights - (shapes @ weights) ** 2 / weights.sum()
        gains = np.maximum(shapes @ (weights * centred), 0) ** 2 / spread
        return float(gains.max()), int(gains.argmax()) + 1, length

    step = fit(1)
    ramp = max((fit(length) for length in _RAMP_LENGTHS if length < 2 * size), default=step)
    # Real periods vary more than sampling alone explains, and the bars rise with that.
    unexplained = weights @ centred**2 - max(step, ramp)[0]
    scatter = max(1.0, unexplained / (size - 2)) if size > 4 else 1.0
    if ramp[0] - step[0] > _RAMP_GAIN * scatter:
        return Onset(ramp[1], "gradual", climbing=ramp[1] + ramp[2] >= size - ramp[2] // 4)
    if step[0] > _CHANGE_GAIN * scatter or np.average(series[: step[1]], weights=weights[: step[1]]) < 0.4:
        return Onset(step[1], "step")
    return Onset(0, "standing")
