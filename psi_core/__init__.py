"""The Population Stability Index, with the bins behind it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psi_core.errors import InputError, PsiError, UnfitError
    from psi_core.history.frames import read_history
    from psi_core.stats.api import Baseline, Comparison, compare, fit, psi, psi_from_counts
    from psi_core.stats.result import Result

__all__ = [
    "Baseline",
    "Comparison",
    "InputError",
    "PsiError",
    "Result",
    "UnfitError",
    "compare",
    "fit",
    "psi",
    "psi_from_counts",
    "read_history",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that the command line starts without pandas.
    if name not in __all__:
        raise AttributeError(f"module 'psi_core' has no attribute '{name}'")
    module = "errors" if name.endswith("Error") else "stats.api"
    if name == "read_history":
        module = "history.frames"
    return getattr(import_module(f"psi_core.{module}"), name)


def __dir__() -> list[str]:
    return __all__
