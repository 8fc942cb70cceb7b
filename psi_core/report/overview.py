"""Where a monitor stands: what needs attention, the models affected, its incidents and its baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from psi_core.config.project import ModelConfig
from psi_core.history.alerting import read_incidents
from psi_core.history.baselines import BaselineVersion, read_baselines
from psi_core.history.database import History
from psi_core.history.periods import read_monitor
from psi_core.report.factors import Factor, FactorReader
from psi_core.report.scope import Scope


@dataclass(frozen=True)
class Model:
    config: ModelConfig
    score: Factor | None
    factors: Sequence[Factor]

    @property
    def troubled(self) -> list[Factor]:
        return [factor for factor in self.factors if factor.needs_attention]

    @property
    def affected(self) -> bool:
        return bool(self.troubled or (self.score and self.score.needs_attention))

    @property
    def approval(self) -> tuple[float, float] | None:
        """In the baseline and now."""
        result = self.score and self.score.result
        if not (result and result.binning.cutoff):
            return None
        return result.baseline.approved / result.baseline.rows, result.current.approved / result.rows

    @property
    def impacts(self) -> list[tuple[Factor, float]]:
        found = [(f, f.latest.explanation.impacts.get(self.config.name)) for f in self.factors if f.latest]
        return sorted(((f, points) for f, points in found if points is not None), key=lambda pair: -abs(pair[1]))


@dataclass(frozen=True)
class Overview:
    scope: Scope
    factors: Sequence[Factor]
    """Those of most concern first."""
    incidents: Sequence[Any]
    baselines: Sequence[Sequence[BaselineVersion]]
    """The versions that were made together, in groups."""
    left_out: Mapping[str, str]

    @property
    def problems(self) -> list[list[Factor]]:
        """The factors that need attention. Those that failed alike, or went missing together, are one problem."""
        groups: dict[tuple[str, object], list[Factor]] = {}
        for f in (factor for factor in self.factors if factor.needs_attention):
            missing = f.latest and any(fault.check == "missing" for fault in f.latest.faults)
            key = ("failed", f.failure) if f.failure else ("missing", f.since) if missing else ("drift", f.name)
            groups.setdefault(key, []).append(f)
        return list(groups.values())

    @property
    def epsilons(self) -> list[float | None]:
        """The empty-bin rules that the results were scored by."""
        return [epsilon for factor in self.factors for epsilon in factor.epsilons]

    @cached_property
    def models(self) -> list[Model]:
        by_name = {factor.name: factor for factor in self.factors}
        return [
            Model(model, by_name.get(model.score), [f for f in self.factors if f.name in model.factors])
            for model in self.scope.monitor.models
        ]


def read_overview(scope: Scope, history: History, language: str) -> Overview:
    name = scope.monitor.name
    baselines = read_baselines(history, name)
    incidents = _incidents(scope, history)
    failed = {factor for record in scope.records.values() for factor in record.failures}
    reader = FactorReader(scope, history, language, [row for row in incidents if row.status == "open"])
    factors = sorted(reader.read(sorted({*baselines, *failed})), key=lambda factor: factor.concern, reverse=True)
    made: dict[tuple[Any, ...], list[BaselineVersion]] = {}
    for v in (v for factor in factors for v in baselines.get(factor.name, ())):
        made.setdefault((v.created_at, v.version, v.origin, v.sample, v.reason, v.counts.rows), []).append(v)
    groups = [made[key] for key in sorted(made)]
    return Overview(scope, factors, incidents, groups, read_monitor(history, name).left_out)


def _incidents(scope: Scope, history: History) -> list[Any]:
    """Open ones first, then the most recent."""
    # A run that failed counted nothing, so its incident may begin after the last period shown.
    last = scope.until or date.max
    rows = read_incidents(history, scope.monitor.name, scope.start)
    shown = (row for row in rows if row.status != "pending" and row.first_period <= last)
    return sorted(shown, key=lambda row: (row.status == "open", row.last_period, row.id), reverse=True)
