"""One factor's settings, and how defaults and name patterns add up to them."""

import re
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import model_validator

from psi_core.config.alert_policy import AlertSeverity, ThresholdsConfig
from psi_core.config.strict import Strict
from psi_core.config.values import Name
from psi_core.stats.spec import BinSpec


class Expression(str):
    """SQL that stands where a column's name would."""


class SharedSettings(Strict):
    """What many factors can have in common."""

    kind: Literal["numeric", "categorical"] | None = None
    bins: int = 10
    strategy: Literal["equal_freq", "equal_width"] = "equal_freq"
    edges: list[float] | None = None
    """Inner edges; the outer bins are open."""
    closed: Literal["left", "right"] = "left"
    special: list[float] = []
    """Sentinels, such as -999. Each gets its own bin."""
    thresholds: ThresholdsConfig = ThresholdsConfig()
    group: Name | None = None
    """The vendor or feed that it comes from. Factors of one group that break together are one notice."""
    alert_from: AlertSeverity | None = None

    @property
    def spec(self) -> BinSpec:
        return BinSpec(
            bins=self.bins,
            strategy=self.strategy,
            edges=self.edges,
            special=self.special,
            closed=self.closed,
            kind=self.kind,
        )

    @model_validator(mode="after")
    def _valid_bins(self) -> Self:
        if self.spec.edges is not None and {"bins", "strategy"} & self.model_fields_set:
            raise ValueError("give either `edges`, or `bins` and `strategy`.")
        return self


class FactorConfig(SharedSettings):
    column: str | None = None
    """The source's column, if it is not named like the factor."""
    expression: str | None = None
    """SQL on the source's columns, such as `instalment / income`."""
    title: Name | None = None
    """What alerts and the report call it, beside its name."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if self.column and self.expression:
            raise ValueError("give either `column` or `expression`.")
        return self


def fits(name: str, pattern: str) -> bool:
    """Only * is a wildcard, since columns have names like `income[CNY]`. Case does not count."""
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.IGNORECASE | re.DOTALL) is not None


def combined(layers: Iterable[SharedSettings]) -> FactorConfig:
    """Each layer's settings over those before it, without the earlier ones that no longer fit."""
    settings: dict[str, Any] = {}
    for layer in layers:
        given = layer.model_dump(exclude_unset=True)
        if given.get("edges") is not None:
            settings = {key: value for key, value in settings.items() if key not in ("bins", "strategy", "kind")}
        if "bins" in given or "strategy" in given or given.get("kind") == "categorical":
            settings.pop("edges", None)
        thresholds = settings.get("thresholds", {}) | given.get("thresholds", {})
        settings |= given | {"thresholds": thresholds}
    return FactorConfig.model_validate(settings)
