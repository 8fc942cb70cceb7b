"""PSI and its companions, from counts. Bins run along the last axis, so many periods go at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psi_core.errors import InputError

Floats = NDArray[Any]


def check_epsilon(epsilon: object) -> None:
    if epsilon is not None and not (isinstance(epsilon, float | np.floating) and 0 < epsilon < 1):
        raise InputError(f"epsilon must be a number between 0 and 1, not {epsilon!r}.")


@dataclass(frozen=True, eq=False)
class Measures:
    baseline_counts: ArrayLike
    current_counts: ArrayLike
    epsilon: float | None = None
    """Floors every share. Without it, only an empty bin is filled, by half a row."""

    def __post_init__(self) -> None:
        check_epsilon(self.epsilon)

    def lines(self) -> Iterator[Measures]:
        """Each line's own measures, already worked out, since NumPy takes as long for one line as for hundreds."""
        names = ("psi", "p_value", "contributions", "drift_shares", "kl_current_baseline", "js_distance", "ks")
        worked_out = {name: getattr(self, name) for name in names} | {"shares": self.shares.swapaxes(0, 1)}
        for baseline, current, *values in zip(*self._counts, *worked_out.values(), strict=True):
            line = Measures(baseline, current, self.epsilon)
            vars(line).update(zip(worked_out, values, strict=True))
            yield line

    @cached_property
    def _counts(self) -> Floats:
        baseline, current = np.asarray(self.baseline_counts, float), np.asarray(self.current_counts, float)
        both = np.empty((2, *np.broadcast(baseline, current).shape))
        both[0], both[1] = baseline, current
        return both

    @cached_property
    def _rows(self) -> Floats:
        return np.asarray(self._counts.sum(axis=-1, keepdims=True))

    @cached_property
    def shares(self) -> Floats:
        """The baseline's and the current shares, as they are."""
        return np.asarray(self._counts / self._rows)

    @cached_property
    def _filled(self) -> Floats:
        if self.epsilon is not None:
            return np.asarray(np.maximum(self.shares, self.epsilon))
        return np.where(self.shares > 0, self.shares, np.minimum(0.5 / self._rows, self.shares[::-1]))

    @cached_property
    def log_ratios(self) -> Floats:
        expected, actual = self._filled
        return np.asarray(np.log(np.divide(actual, expected, out=np.ones(actual.shape), where=expected > 0)))

    @cached_property
    def contributions(self) -> Floats:
        return np.asarray((self._filled[1] - self._filled[0]) * self.log_ratios)

    @cached_property
    def psi(self) -> Floats:
        return np.asarray(self.contributions.sum(axis=-1))

    @cached_property
    def drift_shares(self) -> Floats:
        psi = self.psi[..., None]
        return np.asarray(np.divide(self.contributions, psi, out=np.zeros_like(self.contributions), where=psi > 0))

    @property
    def _noise(self) -> tuple[Floats, Floats]:
        """Without drift, PSI is this scale times a χ² with these degrees of freedom (Yurdakul 2018)."""
        return (1 / self._rows).sum(axis=0)[..., 0], np.count_nonzero(self._counts.sum(axis=0), axis=-1) - 1

    @cached_property
    def p_value(self) -> Floats:
        from scipy.special import chdtrc

        scale, freedom = self._noise
        return np.asarray(np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), self.psi / scale), 1.0))

    def noise_floor(self, p_value: float) -> Floats:
        """The PSI that sampling noise alone exceeds with this probability."""
        from scipy.special import chdtri

        scale, freedom = self._noise
        return np.asarray(np.where(freedom > 0, chdtri(np.maximum(freedom, 1), p_value) * scale, 0.0))

    @cached_property
    def kl_current_baseline(self) -> Floats:
        return np.asarray((self._filled[1] * self.log_ratios).sum(axis=-1))

    @property
    def kl_baseline_current(self) -> Floats:
        return np.asarray(self.psi - self.kl_current_baseline)

    @cached_property
    def js_distance(self) -> Floats:
        """In base 2, so that it runs from 0 to 1."""
        from scipy.special import rel_entr

        divergence = rel_entr(self.shares, self.shares.mean(axis=0)).sum(axis=-1).mean(axis=0)
        return np.asarray(np.sqrt(np.maximum(divergence, 0) / np.log(2)))

    @cached_property
    def ks(self) -> Floats:
        return np.asarray(np.abs(np.cumsum(self.shares[1] - self.shares[0], axis=-1)).max(axis=-1))
