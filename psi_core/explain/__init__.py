"""Why a factor drifted, from stored counts alone."""

from psi_core.explain.explanation import Explanation, explain
from psi_core.explain.sentences import sentences, why
from psi_core.explain.windows import explain_window

__all__ = ["Explanation", "explain", "explain_window", "sentences", "why"]
