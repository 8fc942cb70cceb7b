"""Which baseline version a period is counted on, and whether the config still matches it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple
from datetime import date

from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:32]


def fingerprint(monitor: Monitor, factor: str, origin: str) -> str:
    """Stored with each version, so what goes into it is part of the history's format."""
    config, baseline = monitor.config, monitor.config.baseline
    column, own = config.column(factor), baseline and baseline.source
    bins = [column, astuple(config.factor(factor).spec), monitor.calendar.length, monitor.calendar.zone.key]
    if origin == "imported counts":
        return digest(bins)
    window = baseline and [baseline.start, baseline.end]
    # Not the text of a query, which changes whenever a factor is added.
    sample = own and [own.file, own.table, own.where, [k for k, ours in own.rename.items() if ours == column]]
    return digest(bins, window, sample, monitor.cutoff(factor))


def mismatch(monitor: Monitor, newest: BaselineVersion) -> str | None:
    if newest.fingerprint == fingerprint(monitor, newest.factor, newest.origin):
        return None
    return (
        f"Its bins, cut-off, baseline window, period or time zone in the config differ from baseline version "
        f"{newest.version}. Undo the change, or run `psi-monitor baseline fit --reason ...`."
    )


def version_for(versions: Sequence[BaselineVersion], period: date) -> BaselineVersion:
    """The newest that is in effect, among those cut like the newest of all."""
    newest = versions[-1]
    alike = [v for v in versions if (v.period_length, v.timezone) == (newest.period_length, newest.timezone)]
    return next((v for v in reversed(alike) if (v.effective_from or period) <= period), alike[0])
