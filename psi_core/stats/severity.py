"""How bad a PSI is, and whether it is worth an alert."""

from dataclasses import dataclass
from typing import Literal, get_args

Severity = Literal["stable", "slight", "moderate", "severe"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


def level(severity: Severity) -> int:
    return SEVERITIES.index(severity)


@dataclass(frozen=True)
class Thresholds:
    """The PSI above which each severity begins."""

    slight: float = 0.05
    moderate: float = 0.10
    severe: float = 0.25

    def severity(self, psi: float) -> Severity:
        return SEVERITIES[self.level_of(psi)]

    def level_of(self, psi: float) -> int:
        return (psi > self.slight) + (psi > self.moderate) + (psi > self.severe)

    def start_of(self, severity: Severity) -> float:
        return (0.0, self.slight, self.moderate, self.severe)[level(severity)]


@dataclass(frozen=True)
class AlertRule:
    """A result alerts when it is large enough, beyond noise, and rests on enough rows."""

    severity: Severity = "moderate"
    p_value: float = 1e-4
    min_rows: int = 50
    thresholds: Thresholds = Thresholds()

    @property
    def threshold(self) -> float:
        """The PSI above which it alerts."""
        return self.thresholds.start_of(self.severity)

    def is_noise(self, severity: Severity, p_value: float, rows: int) -> bool:
        """Whether a PSI that is not stable may be no more than sampling noise."""
        return severity != "stable" and not (p_value < self.p_value and rows >= self.min_rows)

    def is_met(self, severity: Severity, p_value: float, rows: int) -> bool:
        return level(severity) >= level(self.severity) and not self.is_noise(severity, p_value, rows)
