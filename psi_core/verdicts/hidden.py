"""What a period's counts hide or leave open: a surge inside the other bin, and rows that have yet to arrive. Pure."""

from dataclasses import dataclass, replace

import numpy as np

from psi_core.limits import MAX_CATEGORIES
from psi_core.stats.measures import Measures
from psi_core.stats.result import Result
from psi_core.wording import Phrase, phrase

_TIMES_AS_COMMON = 3


@dataclass(frozen=True)
class Surge:
    """One of the values that share the other bin has become common."""

    value: str
    baseline_share: float
    """At most this: the baseline does not count such values one by one."""
    current_share: float
    psi: float
    """With the value in a bin of its own."""
    p_value: float

    @property
    def in_words(self) -> Phrase:
        return phrase("term.surge", value=self.value, before=self.baseline_share, now=self.current_share, psi=self.psi)


def find_surge(result: Result) -> Surge | None:
    if not result.current.others:
        return None
    bins, before, now = result.binning.bins, list(result.baseline.bins), list(result.current.bins)
    other = next(i for i, b in enumerate(bins) if b.rest)
    value, rows = max(result.current.others.items(), key=lambda item: item[1])
    named = [n for b, n in zip(bins, before, strict=True) if b.kind == "category"]
    # It did not get a bin, so it was rarer than each value that did.
    at_most = min(before[other], *named) if len(named) >= MAX_CATEGORIES else before[other]
    shares = at_most / result.baseline.rows, rows / result.rows
    if not at_most or shares[1] < _TIMES_AS_COMMON * shares[0]:
        return None
    before[other] -= at_most
    now[other] -= rows
    split = Measures([*before, at_most], [*now, rows], result.epsilon)
    return Surge(value, *shares, psi=float(split.psi), p_value=float(split.p_value))


def at_best[R: Result](result: R, usual_rows: int) -> R:
    """A half-loaded period as it would be if the missing rows brought it as near to its reference as they can."""
    now, shares = np.array(result.current.bins), np.array(result.baseline.bins) / result.baseline.rows
    # Filled up to a scale, each bin holds its share of that many rows, or what it has if that is more.
    scales = np.unique([0, *(now[shares > 0] / shares[shares > 0]), usual_rows])
    scale = np.interp(usual_rows, np.maximum(now, scales[:, None] * shares).sum(axis=1), scales)
    filled = np.maximum(now, np.rint(scale * shares)).astype(int)
    return replace(result, current=result.current._replace(bins=tuple(filled.tolist())))
