"""Narrow types are counted more quickly, and to the same result."""

import numpy as np
import pandas as pd
import pytest

from psi_core import psi


@pytest.mark.parametrize("seed", range(20))
def test_integers_of_any_width_and_coded_text_count_as_their_plain_forms(seed):
    random = np.random.default_rng(seed)
    values = random.integers(-(top := random.choice([3, 200, 32_768, 40_000])), top, 500)
    edges = sorted({*random.uniform(-top, top, 4).round(random.integers(2)).tolist(), -1e9, 32_767.5})
    for options in ({"edges": edges, "closed": random.choice(["left", "right"])}, {"special": [-1]}):
        assert (
            psi(values, values[::2], **options).bin_results
            == psi(values * 1.0, values[::2] * 1.0, **options).bin_results
        )
    words = pd.Series([None if value % 5 == 0 else f"w{value % (seed + 2)}" for value in values], dtype=object)
    assert (
        psi(words.astype("category"), words[::2].astype("category")).bin_results == psi(words, words[::2]).bin_results
    )
