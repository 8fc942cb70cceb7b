"""Which numbers are one value: those that differ only by how they were stored."""

import math
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from psi_core.stats.numbers import category_name, parse_number

FLOAT32_MAX = float(np.finfo(np.float32).max)
# Excel keeps 15 digits, and a sum such as 0.1 + 0.2 is off in the 17th.
_DOUBLE_NOISE = 1e-14
# From here on, whole numbers that differ can share a double.
_LARGEST_EXACT = 2.0**53
# A decimal column with fewer places holds money, whose values are not rounded versions of longer ones.
_FINE_SCALE = 4


class Storage(NamedTuple):
    """How a column holds its numbers."""

    float32: bool = False
    scale: int = 0
    """A decimal's digits after the point."""


class Reach(NamedTuple):
    """The lowest and highest number that still count as one value."""

    low: float
    high: float

    def including(self, *values: float) -> Reach:
        return Reach(min(self.low, *values), max(self.high, *values))


def as_float32(value: float) -> float:
    return float(np.float32(value)) if abs(value) <= FLOAT32_MAX else value


def came_from_float32(value: float) -> bool:
    """Such as 0.10000000149: a long fraction that a float32 holds exactly, which is no accident."""
    return value % 1 != 0 and as_float32(value) == value and float(f"{value:.10g}") != value


def double_reach(value: float) -> Reach:
    """Whole numbers stay apart, however large."""
    noise = min(abs(value) * _DOUBLE_NOISE, 0.25)
    return Reach(value - noise, value + noise)


def float32_reach(value: float) -> Reach:
    """The doubles that round to the same float32."""
    if not 0 < abs(value) < FLOAT32_MAX / 2:
        return double_reach(value)
    single = as_float32(value)
    # A float32 has 24 bits, so this is half of its last one.
    half_step = math.ldexp(1, math.frexp(single)[1] - 25)
    return double_reach(value).including(single - half_step, single + half_step)


def value_reach(value: float, scale: int = 0) -> Reach:
    """For a value that rows share, such as a WOE. It may have passed through a float32, or a decimal column."""
    if value % 1 == 0:
        return double_reach(value)
    return float32_reach(value).including(round(value, scale) if scale >= _FINE_SCALE else value)


def edge_reach(value: float) -> Reach:
    """Rows may lie anywhere near an edge, so only a short one, such as 0.1, also takes in its float32."""
    short = float(f"{value:.6g}")
    is_short = short % 1 != 0 and abs(short - value) <= abs(value) * _DOUBLE_NOISE
    return float32_reach(value) if is_short else double_reach(value)


def kept_apart(reaches: dict[float, Reach]) -> dict[float, Reach]:
    """Values that the baseline tells apart stay apart: neither reaches toward the other."""
    apart = dict(reaches)
    for lower, upper in pairwise(sorted(reaches)):
        if reaches[lower].high >= reaches[upper].low:
            apart[lower] = apart[lower]._replace(high=lower)
            apart[upper] = apart[upper]._replace(low=upper)
    return apart


def category_reaches(names: Collection[str], scale: int = 0) -> dict[str, Reach]:
    """The numbers that each category stands for: '12' also for 12.00, '007' for 7 and 'True' for 1."""
    meant: dict[float, str] = {}
    for name in names:
        number = parse_number(name)
        # Of two spellings of one number, the plain one stands for it.
        if (
            number is not None
            and abs(number) < _LARGEST_EXACT
            and (number not in meant or category_name(number) == name)
        ):
            meant[number] = name
    reaches = kept_apart({number: value_reach(number, scale) for number in meant})
    return {name: reaches[number] for number, name in meant.items()}


def without_twins(ordered: Iterable[float]) -> list[float]:
    """Of values that are one but for noise, the first."""
    kept: list[float] = []
    for value in ordered:
        if not kept or value_reach(kept[-1]).high < value:
            kept.append(value)
    return kept
