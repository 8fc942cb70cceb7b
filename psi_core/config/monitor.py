"""A monitor: one source, its baseline and its factors."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Annotated, Any, Self

from cronsim import CronSim, CronSimError
from pydantic import (
    BeforeValidator,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from psi_core.config.alert_policy import AlertPolicy, ComparisonName, ThresholdsConfig
from psi_core.config.factors import Expression, FactorConfig, SharedSettings, combined, fits
from psi_core.config.outcomes import OutcomeConfig
from psi_core.config.own_factors import OWNED
from psi_core.config.periods import PeriodLength
from psi_core.config.source import BaselineConfig, SourceConfig
from psi_core.config.strict import Strict
from psi_core.config.values import Duration, Name, require_unit
from psi_core.limits import MAX_FACTORS, MAX_PERIODS, MAX_SEGMENT_COLUMNS, MAX_WINDOW
from psi_core.stats.comparisons import BASELINE, ComparedWith
from psi_core.stats.severity import Thresholds
from psi_core.stats.spec import BinSpec
from psi_core.wording import Text, phrase

_CRON_FIELDS = 5


class Readiness(Strict):
    query: str
    """Ready when its first value is true or above zero. {start} and {end} stand for the period's days."""
    every: Duration = timedelta(minutes=5)
    wait: Annotated[Duration, BeforeValidator(require_unit)] = timedelta(hours=2)


class MonitorConfig(Strict):
    name: Name
    source: SourceConfig
    date_column: str
    period: PeriodLength = "day"
    baseline: BaselineConfig | None = None
    """May be left out when every factor's bins and counts are imported."""
    factors: dict[Name, FactorConfig] | None = None
    """By name, or by a pattern with *. Left out: every usable column."""
    defaults: SharedSettings = SharedSettings()
    """Settings for every factor that they fit."""
    exclude: list[str] = []
    """Names or patterns of columns to leave out, unless `factors` has their exact name."""
    segments: list[Name] = []
    comparisons: list[ComparisonName] = []
    """Stored beside the comparison with the baseline."""
    thresholds: ThresholdsConfig = ThresholdsConfig()
    epsilon: float | None = Field(default=None, gt=0, lt=1)
    """Floors every share, to match in-house figures."""
    alerts: AlertPolicy = AlertPolicy()
    schedule: str = "17 8 * * *"
    """Cron, in the configured time zone. The default avoids the hour and half-hour, when robots throttle."""
    lag: Annotated[Duration, BeforeValidator(require_unit)] = timedelta()
    """How long after its end a period becomes due."""
    catch_up: int = Field(default=31, ge=1, le=MAX_PERIODS)
    """How many periods back a run fills after downtime."""
    recheck: int = Field(default=7, ge=0, le=MAX_WINDOW)
    """How many recent periods a run checks for late or repaired data."""
    ready: Readiness | None = None
    outcomes: list[OutcomeConfig] = []
    """Labels that say which rows went bad."""

    _resolved: dict[str | tuple[str, ...], FactorConfig] = PrivateAttr(default_factory=dict)
    _originals: dict[str, str] = PrivateAttr(default_factory=dict)

    @field_validator("factors", mode="before")
    @classmethod
    def _bare_names(cls, factors: Any) -> Any:
        if isinstance(factors, list) and all(isinstance(name, str | int) for name in factors):
            factors = dict.fromkeys(factors)
        if not isinstance(factors, dict):
            return factors
        if not 0 < len(factors) <= MAX_FACTORS:
            raise ValueError(f"give 1 to {MAX_FACTORS:,} factors, not {len(factors):,}.")
        bare = FactorConfig()
        return {name: bare if settings is None else settings for name, settings in factors.items()}

    @field_validator("schedule")
    @classmethod
    def _cron(cls, schedule: str) -> str:
        try:
            # Cron dialects disagree on whether a sixth field comes first or last.
            if len(schedule.split()) != _CRON_FIELDS:
                raise CronSimError("it needs five fields")
            CronSim(schedule, datetime.min)  # noqa: DTZ901 - only the syntax is checked
        except CronSimError as error:
            raise ValueError(f"'{schedule}' is not a cron schedule ({error}). Try '17 8 * * *'.") from None
        return schedule

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.source.url or self.source.file):
            raise ValueError("source needs a `url`.")
        sample = self.baseline and self.baseline.source
        if sample and not (sample.url or sample.file or self.source.url):
            raise ValueError("the baseline's source needs a `url`.")
        if not len(set(self.segments)) == len(self.segments) <= MAX_SEGMENT_COLUMNS:
            raise ValueError(f"give at most {MAX_SEGMENT_COLUMNS} segment columns, each once.")
        if ComparedWith("last_week") in self.all_comparisons and self.period != "day":
            raise ValueError("the comparison last_week needs `period: day`.")
        if len({outcome.name for outcome in self.outcomes}) < len(self.outcomes):
            raise ValueError("give each outcome a name of its own.")
        with_settings = [name for name, own in (self.factors or {}).items() if own.model_fields_set or self.patterns]
        for name in ["", *with_settings]:
            self.thresholds_for(name)
        for pattern in self.patterns:
            if self.factor(pattern).title:
                raise ValueError(f"'{pattern}' is a pattern, so it cannot have a `title`. Give it a `group`.")
        return self

    @property
    def all_comparisons(self) -> list[ComparedWith]:
        return list(dict.fromkeys([BASELINE, *self.comparisons, *self.alerts.comparisons]))

    @cached_property
    def patterns(self) -> list[str]:
        """What chooses factors among the source's columns."""
        if self.factors is None:
            return ["*"]
        return [name for name, own in self.factors.items() if "*" in name and not (own.column or own.expression)]

    @property
    def named_factors(self) -> list[str]:
        return [name for name in self.factors or () if name not in self.patterns]

    def chooses(self, column: str) -> bool:
        """Whether a pattern makes this column a factor."""
        labels = [outcome.column for outcome in self.outcomes if not outcome.source]
        excluded = OWNED in column or any(fits(column, pattern) for pattern in [*self.exclude, *labels])
        return not excluded and any(fits(column, pattern) for pattern in self.patterns)

    def factor(self, name: str) -> FactorConfig:
        """The defaults, then each pattern that fits in the order written, then the factor's own entry."""
        resolved = self._resolved
        if name not in resolved:
            entries = self.factors or {}
            original = self.original(name)
            keys = [*(pattern for pattern in self.patterns if fits(original, pattern)), original, name]
            # Many factors take their settings from the same entries.
            givers = tuple(key for key in keys if key in entries and entries[key].model_fields_set)
            if givers not in resolved:
                resolved[givers] = combined([self.defaults, *(entries[key] for key in givers)])
            resolved[name] = resolved[givers]
        return resolved[name]

    def with_originals(self, originals: dict[str, str]) -> Self:
        """A copy in which models' own factors take their columns and settings from these."""
        copy = self.model_copy()
        copy._originals, copy._resolved = originals, {}
        return copy

    def original(self, factor: str) -> str:
        return self._originals.get(factor, factor)

    def shown(self, factor: str) -> Text:
        """Its name, after its title if it has one."""
        title = self.factor(factor).title
        return phrase("term.aside", text=title, aside=factor) if title else factor

    def has_own_bins(self, factor: str) -> bool:
        """Whether its own entry says how to bin it. Defaults and patterns give way to imported bins."""
        own = (self.factors or {}).get(factor, FactorConfig()).spec
        return own != BinSpec(special=own.special)

    def column(self, factor: str) -> str:
        own = self.factor(factor)
        return Expression(own.expression) if own.expression else own.column or self.original(factor)

    def thresholds_for(self, factor: str) -> Thresholds:
        return self.factor(factor).thresholds.over(self.thresholds.over(Thresholds()))
