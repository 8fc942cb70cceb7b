"""The part of the config that the library needs: monitors, models and the history."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import Field, PrivateAttr, SecretStr, ValidationInfo, model_validator

from psi_core.config.console import UiConfig
from psi_core.config.days_off import DaysOff, Holidays, HolidaysConfig
from psi_core.config.models import DecisionConfig, ModelConfig
from psi_core.config.monitor import MonitorConfig
from psi_core.config.own_factors import narrowed_config, originals, own_name, with_own_names
from psi_core.config.periods import Calendar
from psi_core.config.strict import LocalPath, Strict
from psi_core.config.values import DatabaseUrl, Zone
from psi_core.errors import InputError, did_you_mean
from psi_core.stats.bins import Cutoff
from psi_core.stats.severity import AlertRule
from psi_core.wording import Language

INDEX = "index.html"


class ReportConfig(Strict):
    folder: LocalPath
    """Each run writes index.html here."""
    url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """Where readers open it. Alerts link to this."""

    def url_of(self, file: str) -> str | None:
        if file == INDEX or not self.url:
            return self.url
        address = urlsplit(self.url)
        folder = address.path.rpartition("/")[0] if address.path.endswith(".html") else address.path.rstrip("/")
        return address._replace(path=f"{folder}/{file}").geturl()


@dataclass(frozen=True)
class Monitor:
    """A monitor's settings, together with what it takes from the rest of the config."""

    config: MonitorConfig
    calendar: Calendar
    models: tuple[ModelConfig, ...] = ()
    days_off: DaysOff = field(default_factory=DaysOff)
    config_file: str = ""
    where: str | None = None
    """Only in a model's scope: the condition on its rows."""

    @property
    def name(self) -> str:
        return self.config.name

    @cached_property
    def named_factors(self) -> list[str]:
        """Those that the config names, here or in a model."""
        of_models = [name for model in self.models for name in (model.score, *model.factors)]
        return list(dict.fromkeys([*self.config.named_factors, *of_models]))

    def watches(self, factor: str) -> bool:
        return factor in self._named or self.config.chooses(factor)

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset(self.named_factors).union(*self._inputs.values())

    def models_of(self, factor: str) -> list[ModelConfig]:
        return [model for model in self.models if factor == model.score or factor in self.inputs_of(model)]

    def inputs_of(self, model: ModelConfig) -> list[str]:
        """With the names that they have if bins are imported for this model alone."""
        return self._inputs[model.name]

    @cached_property
    def _inputs(self) -> dict[str, list[str]]:
        return {
            model.name: list(
                dict.fromkeys(model.factors + [own_name(model, self.config.original(f)) for f in model.factors])
            )
            for model in self.models
        }

    def is_score(self, factor: str) -> bool:
        return any(model.score == factor for model in self.models)

    def model_scored_by(self, factor: str) -> ModelConfig | None:
        return next((model for model in self.models if model.score == factor), None)

    def weight(self, factor: str) -> float:
        """Its largest share of any model's importance."""
        return max((model.weight(factor) for model in self.models), default=0)

    def cutoff(self, score: str, period: date) -> Cutoff | None:
        """The one in force on the period's last day."""
        day = self.calendar.last_day(self.calendar.period_of(period))
        return next(filter(None, (model.cutoff_on(day) for model in self.models if model.score == score)), None)

    def decision(self, score: str) -> DecisionConfig | None:
        return next((model.decision for model in self.models if model.score == score and model.decision), None)

    def own_model_of(self, factor: str) -> ModelConfig | None:
        """The model on whose own rows or baseline the factor is counted."""
        return next((model for model in self.models_of(factor) if model.is_apart), None)

    def scope_of(self, factor: str) -> Monitor:
        """The monitor, with the rows and the baseline that this factor has."""
        model = self.own_model_of(factor)
        if model is None:
            return self
        baseline = model.baseline or self.config.baseline
        if model.where and not model.baseline and baseline and baseline.source:
            baseline = baseline.model_copy(update={"source": narrowed_config(baseline.source, model.where)})
        return replace(self, config=self.config.model_copy(update={"baseline": baseline}), where=model.where)

    def by_rows(self, factors: Iterable[str]) -> dict[str | None, list[str]]:
        """The factors by the condition on their rows."""
        groups: dict[str | None, list[str]] = {}
        for factor in factors:
            model = self.own_model_of(factor)
            groups.setdefault(model.where if model else None, []).append(factor)
        return groups

    def by_baseline(self, factors: Iterable[str]) -> list[tuple[Monitor, list[str]]]:
        """The factors by their scope."""
        groups: dict[str | None, list[str]] = {}
        for factor in factors:
            model = self.own_model_of(factor)
            groups.setdefault(model.name if model else None, []).append(factor)
        return [(self.scope_of(names[0]), names) for names in groups.values()]

    def rule(self, factor: str) -> AlertRule:
        policy = self.config.alerts
        severity = self.config.factor(factor).alert_from or ("slight" if self.is_score(factor) else policy.severity)
        return AlertRule(severity, policy.p_value, policy.min_rows, self.config.thresholds_for(factor))


class ProjectConfig(Strict):
    timezone: Zone = "UTC"
    """Periods are cut in it."""
    language: Language = "en"
    holidays: Holidays = HolidaysConfig()
    """A country code, `none`, or a country with your own dates. By default, the time zone's country."""
    history: DatabaseUrl = Field(default=SecretStr("sqlite:///psi-history.db"), validate_default=True)
    """SQLite, PostgreSQL or MySQL. Relative paths start at the config file."""
    monitors: list[MonitorConfig] = Field(min_length=1)
    models: list[ModelConfig] = []
    report: ReportConfig | None = None
    ui: UiConfig | None = None
    """With it, `serve` also starts the console."""

    @model_validator(mode="before")
    @classmethod
    def _without_extensions(cls, data: Any) -> Any:
        """Keys that start with x- are the user's own, as a place for YAML anchors."""
        return {k: v for k, v in data.items() if not k.startswith("x-")} if isinstance(data, dict) else data

    _file: str = PrivateAttr("")

    @property
    def file(self) -> str:
        """Its path, which tells it from other configs that share the history."""
        return self._file

    @model_validator(mode="after")
    def _note_file(self, info: ValidationInfo) -> Self:
        self._file = (info.context or {}).get("file", "")
        return self

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        names = [monitor.name for monitor in self.monitors]
        for what, used in (("monitors", names), ("models", [model.name for model in self.models])):
            for name, times in Counter(used).items():
                if times > 1:
                    raise ValueError(f"two {what} are named '{name}'.")
        for model in self.models:
            if model.monitor not in names and (model.monitor or len(names) > 1):
                raise ValueError(f"model '{model.name}' needs a `monitor`, one of: {', '.join(names)}.")
            if strays := [factor for factor in model.points if factor not in model.inputs]:
                raise ValueError(f"model '{model.name}' has points for '{strays[0]}', which is not among its factors.")
        for monitor in self.select():
            rules = {(m.score, repr(m.cutoff), m.higher_is_safer) for m in monitor.models if m.cutoff is not None}
            for score, times in Counter(score for score, *_ in rules).items():
                if times > 1:
                    raise ValueError(f"models give the score '{score}' two cut-offs. Name it twice, with `column`.")
        return self

    def select(self, name: str | None = None) -> list[Monitor]:
        """The monitor of that name, or all of them."""
        names = [config.name for config in self.monitors]
        if name is not None and name not in names:
            raise InputError(f"No monitor '{name}'.{did_you_mean(name, names)} Monitors: {', '.join(names)}.")
        own = self.holidays
        models = {name: [model for model in self.models if model.monitor in (None, name)] for name in names}
        return [
            Monitor(
                config.with_originals(originals(models[config.name])),
                Calendar(config.period, ZoneInfo(self.timezone)),
                with_own_names(models[config.name]),
                DaysOff(own.country, self.timezone, frozenset(own.days_off), frozenset(own.workdays)),
                config_file=self.file,
            )
            for config in self.monitors
            if name in (None, config.name)
        ]

    def report_file(self, language: Language) -> str:
        return INDEX if language == self.language else f"index.{language}.html"

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.timezone))

    def one(self, name: str | None = None) -> Monitor:
        monitors = self.select(name)
        if len(monitors) > 1:
            raise InputError(f"Choose a monitor with --monitor: {', '.join(m.name for m in monitors)}.")
        return monitors[0]
