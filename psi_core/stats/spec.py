"""How the user wants a factor binned."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal

from psi_core.errors import InputError
from psi_core.limits import MAX_BINS


@dataclass(frozen=True)
class BinSpec:
    bins: int = 10
    strategy: Literal["equal_freq", "equal_width"] = "equal_freq"
    edges: Sequence[float] | None = None
    special: Sequence[float] = ()
    closed: Literal["left", "right"] = "left"
    kind: Literal["numeric", "categorical"] | None = None

    @property
    def asks_for_numbers(self) -> bool:
        return self.kind == "numeric" or self.edges is not None

    def __post_init__(self) -> None:
        if not isinstance(self.bins, Integral) or not 2 <= self.bins <= MAX_BINS:
            raise InputError(f"bins must be a whole number from 2 to {MAX_BINS}; to give cut points, use edges.")
        for name, allowed in [
            ("strategy", ("equal_freq", "equal_width")),
            ("closed", ("left", "right")),
            ("kind", ("numeric", "categorical", None)),
        ]:
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be {allowed[0]} or {allowed[1]}, not {getattr(self, name)!r}.")
        special = tuple(sorted(set(_floats("special", self.special))))
        if not all(map(math.isfinite, special)):
            raise InputError("special must hold finite numbers; missing values already have a bin.")
        object.__setattr__(self, "special", special)
        if self.edges is not None:
            edges = _floats("edges", self.edges)
            if any(map(math.isnan, edges)) or any(a >= b for a, b in pairwise(edges)):
                raise InputError("edges must be in rising order, without repeats.")
            if self.kind == "categorical":
                raise InputError("A categorical factor has no edges; remove one of the two settings.")
            # The outer bins are open anyway, so ±inf at the ends adds nothing.
            object.__setattr__(self, "edges", tuple(filter(math.isfinite, edges)))


def _floats(name: str, values: Any) -> list[float]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        values = [] if values is None else [values]
    try:
        floats = [float(value) for value in values]
    except TypeError, ValueError:
        raise InputError(f"{name} must be a list of numbers.") from None
    if len(floats) >= MAX_BINS:
        raise InputError(f"{name} has {len(floats):,} values; the limit is {MAX_BINS - 1}.")
    return floats
