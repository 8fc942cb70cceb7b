"""When a monitor alerts."""

from typing import Annotated, Literal

from pydantic import (
    Field,
    PlainSerializer,
    PlainValidator,
)

from psi_core.config.strict import Strict
from psi_core.limits import MAX_WINDOW
from psi_core.stats.comparisons import BASELINE, ComparedWith, parse_comparison
from psi_core.stats.severity import AlertRule, Thresholds

AlertSeverity = Literal["slight", "moderate", "severe"]
ComparisonName = Annotated[
    ComparedWith,
    PlainValidator(lambda name: parse_comparison(str(name)), json_schema_input_type=str),
    PlainSerializer(str, return_type=str),
]


class ThresholdsConfig(Strict):
    """The PSI above which each severity begins. What is left out is inherited."""

    slight: float | None = Field(default=None, gt=0)
    moderate: float | None = Field(default=None, gt=0)
    severe: float | None = Field(default=None, gt=0)

    def over(self, inherited: Thresholds) -> Thresholds:
        if not (self.slight or self.moderate or self.severe):
            return inherited
        slight = self.slight or inherited.slight
        moderate = self.moderate or inherited.moderate
        severe = self.severe or inherited.severe
        if not slight <= moderate <= severe:
            raise ValueError(
                f"thresholds must rise, but slight, moderate and severe are {slight}, {moderate}, {severe}."
            )
        return Thresholds(slight, moderate, severe)


class AlertPolicy(Strict):
    severity: AlertSeverity = "moderate"
    """The lowest severity that alerts."""
    p_value: float = Field(default=AlertRule.p_value, gt=0, le=1)
    min_rows: int = Field(default=AlertRule.min_rows, ge=1)
    after: int = Field(default=1, ge=1, le=MAX_WINDOW)
    """Open an incident only after this many breaching periods in a row."""
    comparisons: list[ComparisonName] = Field(default_factory=lambda: [BASELINE])
    """The comparisons that alert; by default, baseline."""
    segments: bool | Literal["severe"] = "severe"
    """Whether single segments alert too; by default, only a severe break that the total hides."""
    usual_variation: bool = True
    """False: every period that is past the threshold and sampling noise alerts."""
    feed_checks: bool = True
    volume: bool = True
    no_data: bool = True
    early_warning: bool = True
