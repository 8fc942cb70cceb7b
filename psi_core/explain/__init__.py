"""Why a factor drifted, from stored counts alone."""

from psi_core.explain.explanation import Explanation, explain, score_impacts
from psi_core.explain.sentences import sentences

__all__ = ["Explanation", "explain", "score_impacts", "sentences"]
