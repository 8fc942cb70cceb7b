import numpy as np
import pytest

from psi_core import psi_from_counts
from psi_core.stats.result import measure_together


def results():
    rng = np.random.default_rng(0)
    pairs = [rng.poisson(rng.choice([1, 50]), (2, rng.integers(2, 6))) + np.eye(2, 1, dtype=int) for _ in range(200)]
    return [psi_from_counts(a, b, rng.choice([None, 1e-4])) for a, b in pairs if a.sum() and b.sum()]


def test_measuring_together_changes_no_result():
    together = results()
    measure_together(together)
    for joint, alone in zip(together, results(), strict=True):
        assert joint.bin_results == alone.bin_results
        assert joint.to_dict() | {"bins": 0, "other_values": 0} == pytest.approx(
            alone.to_dict() | {"bins": 0, "other_values": 0}, abs=1e-12
        )
