"""When the present drift began, and whether it came as a step or a climb.

Each period is projected on the direction of the drift, which gives one series from 0 (like the baseline)
to 1 (like now). That is cut into level stretches, to find where the present episode starts, and a step and
ramps are fitted to it. All fits are least squares, weighted by each period's noise.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from psi_core.stats.measures import Floats, Measures
from psi_core.stats.severity import Thresholds

_BEYOND_NOISE = 1e-4
_MATERIAL_PSI = 0.02
# In units of χ²: what a change of level must explain, what a ramp must add to a step, and a second step to a ramp.
_CHANGE_GAIN = 16.0
_RAMP_GAIN = 14.0
_SECOND_STEP_GAIN = 6.0
_RAMP_LENGTHS = (4, 6, 9, 13, 19, 28, 42, 63, 95, 140, 366)


class Onset(NamedTuple):
    position: int
    shape: Literal["step", "gradual", "standing"]
    """`standing`: already there in the first period given."""
    climbing: bool = False


class _Fit(NamedTuple):
    gain: float
    position: int
    length: int


def find_onset(baseline: Sequence[int], periods: ArrayLike) -> Onset | None:
    """None unless the latest periods differ from the baseline, materially and beyond noise."""
    every = np.array(periods, float).reshape(-1, len(baseline))
    filled = np.flatnonzero(every.any(axis=1)).tolist()
    counts = every[filled]
    drift = _recent_drift(baseline, counts) if filled else None
    onset = _locate(counts, drift) if drift else None
    if onset is None:
        return None
    # The whole episode shows the direction better than its last periods, whose own noise is part of it.
    episode = Measures(baseline, counts[onset.position :].sum(axis=0))
    if _is_drift(episode):
        onset = _locate(counts, episode) or onset
    return onset._replace(position=filled[onset.position])


def _is_drift(drift: Measures) -> bool:
    return bool(drift.psi >= _MATERIAL_PSI and drift.p_value < _BEYOND_NOISE)


def _recent_drift(baseline: Sequence[int], counts: Floats) -> Measures | None:
    """The drift of the fewest latest periods that show one. Thin traffic needs several."""
    windows = (counts[-(2**doubling) :] for doubling in range(len(counts).bit_length() + 1))
    return next(filter(_is_drift, (Measures(baseline, window.sum(axis=0)) for window in windows)), None)


def _locate(counts: Floats, drift: Measures) -> Onset | None:
    direction, (before, now) = drift.log_ratios, drift.shares
    rows = counts.sum(axis=1)
    span = (now - before) @ direction
    series = (counts / rows[:, None] - before) @ direction / span
    middle = (before + now) / 2
    weights = rows * span**2 / (middle @ direction**2 - (middle @ direction) ** 2)

    starts = _stretches(series, weights)
    certainty = np.add.reduceat(weights, starts)
    levels = np.add.reduceat(weights * series, starts) / certainty
    # PSI grows with the square of the level. Calm is within noise, immaterial, or stable and under half of now.
    psi = np.maximum(levels, 0) ** 2 * span
    bar = np.clip(psi[-1] / 4, _MATERIAL_PSI / 2, Thresholds.slight)
    calm = ((levels * np.sqrt(certainty) < 3) | (psi < bar)).tolist()
    if calm[-1]:
        return None
    changes = [start for start, (was, is_calm) in zip(starts[1:], pairwise(calm), strict=True) if was != is_calm]
    # An earlier episode that ended is not this one's beginning.
    first = changes[-2] if len(changes) > 1 else 0
    stretches = [start - first for start in starts if start >= first]
    onset = _shape(series[first:], weights[first:], stretches, changes[-1] - first if changes else None)
    return onset._replace(position=first + onset.position)


def _stretches(series: Floats, weights: Floats) -> list[int]:
    """Where each level stretch starts, by optimal partitioning."""
    jumps = np.diff(series) / np.sqrt(1 / weights[1:] + 1 / weights[:-1])
    # Real periods vary more than sampling explains. A median sees that and not the changes; 1.5 MAD is about σ.
    spread = 1.5 * np.median(np.abs(jumps - np.median(jumps))) if len(jumps) > 6 else 0
    cost = _CHANGE_GAIN * max(1.0, 0.7 * float(spread) ** 2)
    mass, moment = np.cumsum(np.r_[0, weights]), np.cumsum(np.r_[0, weights * series])
    best, previous = np.zeros(len(mass)), [0]
    for end in range(1, len(mass)):
        gains = best[:end] + (moment[end] - moment[:end]) ** 2 / (mass[end] - mass[:end])
        previous.append(int(gains.argmax()))
        best[end] = gains[previous[-1]] - cost
    starts = [previous[-1]]
    while starts[-1]:
        starts.append(previous[starts[-1]])
    return starts[::-1]


def _shape(series: Floats, weights: Floats, stretches: list[int], calm_until: int | None) -> Onset:
    size = len(series)
    if size < 2:
        return Onset(0, "standing")
    centred = series - np.average(series, weights=weights)
    age = np.arange(size) - np.arange(1, size)[:, None] + 1

    def fit(length: int) -> _Fit:
        shapes = np.clip(age / length, 0, 1)
        spread = shapes**2 @ weights - (shapes @ weights) ** 2 / weights.sum()
        gains = np.maximum(shapes @ (weights * centred), 0) ** 2 / spread
        return _Fit(float(gains.max()), int(gains.argmax()) + 1, length)

    step = fit(1)
    ramp = max((fit(length) for length in _RAMP_LENGTHS if length < 2 * size), default=step)
    unexplained = weights @ centred**2 - max(step, ramp).gain
    scatter = max(1.0, unexplained / (size - 2)) if size > 4 else 1.0
    # A change in the middle of a period, or a second change later, is two steps and no climb.
    levels = np.add.reduceat(weights * centred, stretches) / np.add.reduceat(weights, stretches)
    largest = [0, *sorted(np.array(stretches[1:], int)[np.argsort(-np.diff(levels))[:2]])]
    stairs = (np.add.reduceat(weights * centred, largest) ** 2 / np.add.reduceat(weights, largest)).sum()
    two_steps = len(largest) == 3 and stairs - ramp.gain > _SECOND_STEP_GAIN
    if ramp.gain - step.gain > _RAMP_GAIN * scatter and size - ramp.position > 2 and not two_steps:
        return Onset(ramp.position, "gradual", climbing=ramp.position + ramp.length >= size - ramp.length // 4)
    if calm_until is not None:
        return Onset(calm_until, "step")
    earlier, later = np.add.reduceat(weights * series, [0, step.position]) / np.add.reduceat(
        weights, [0, step.position]
    )
    return Onset(step.position, "step") if earlier < later / 2 else Onset(0, "standing")
