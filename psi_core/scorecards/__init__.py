"""Bins, counts and points from toad, scorecardpy and optbinning, or from a plain table."""

from psi_core.scorecards.load import read_scorecard
from psi_core.scorecards.rows import ImportedFactor

__all__ = ["ImportedFactor", "read_scorecard"]
