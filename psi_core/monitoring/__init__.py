"""The steps of a run: freeze baselines, count periods, score them."""
