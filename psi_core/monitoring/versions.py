"""Which baseline version a period is counted on, and whether the config still matches it."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import astuple
from datetime import date

from psi_core.config.project import Monitor
from psi_core.history.baselines import BaselineVersion

_HALF = 16
_SELECT_LIST = re.compile(r"^.*?\bfrom\b", re.IGNORECASE | re.DOTALL)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str, sort_keys=True).encode()).hexdigest()[:32]


def fingerprint(monitor: Monitor, factor: str) -> str:
    """Half for the bins, half for the baseline's rows. What goes into it is part of the history's format."""
    config, baseline = monitor.config, monitor.config.baseline
    column, own = config.column(factor), baseline and baseline.source
    window = baseline and [baseline.start, baseline.end]
    # A query's select list changes whenever a factor is added; the rest of it chooses the rows.
    query = own and _SELECT_LIST.sub("", own.query or "").split()
    sample: object = own and [
        own.file,
        own.table,
        query,
        own.where,
        [k for k, ours in own.rename.items() if ours == column],
    ]
    if not own and config.source.where:
        sample = config.source.where.split()
    return digest(column, astuple(config.factor(factor).spec))[:_HALF] + digest(window, sample)[:_HALF]


def mismatch(monitor: Monitor, newest: BaselineVersion) -> str | None:
    expected, from_rows = fingerprint(monitor, newest.factor), newest.origin != "imported counts"
    same = {
        "bins": newest.fingerprint[:_HALF] == expected[:_HALF],
        # Once the baseline's rows are gone, `baseline` may go from the config too.
        "baseline": newest.fingerprint[_HALF:] == expected[_HALF:] or not (from_rows and monitor.config.baseline),
        "cut-off": newest.binning.cutoff == monitor.cutoff(newest.factor) or not from_rows,
        "period": newest.period_length == monitor.calendar.length,
        "time zone": newest.timezone == monitor.calendar.zone.key,
    }
    if changed := " and ".join(what for what, kept in same.items() if not kept):
        return (
            f"The {changed} in the config changed since baseline version {newest.version}. "
            "Undo the change, or run `psi-monitor baseline fit --reason ...`."
        )
    return None


def version_for(versions: Sequence[BaselineVersion], period: date) -> BaselineVersion:
    """The newest that is in effect, among those cut like the newest of all."""
    newest = versions[-1]
    alike = [v for v in versions if (v.period_length, v.timezone) == (newest.period_length, newest.timezone)]
    return next((v for v in reversed(alike) if (v.effective_from or period) <= period), alike[0])
