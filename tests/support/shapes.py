"""Bin shares with a known drift, for simulations."""

import numpy as np
from scipy.stats import norm

_DECILES = norm.ppf(np.linspace(0, 1, 11))


def shifted(sigmas):
    """The shares of a normal factor on its baseline's deciles, once its mean has moved; one line for each shift."""
    return np.diff(norm.cdf(_DECILES - np.asarray(sigmas, float)[..., None]))
