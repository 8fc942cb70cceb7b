"""Compares two sources once, with no config and no history."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from psi_core.config.periods import Calendar
from psi_core.config.source import SourceConfig
from psi_core.errors import InputError, UnfitError
from psi_core.files import column_key
from psi_core.stats.fitting import require_fit
from psi_core.stats.result import Result
from psi_core.stats.segments import TOTAL
from psi_core.stats.spec import BinSpec
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.fitting import Candidate, Fitted, fit_binnings
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes


def compare_sources(
    baseline: SourceConfig, current: SourceConfig, factors: Sequence[str] | None, spec: BinSpec, epsilon: float | None
) -> tuple[list[Result], Fitted]:
    """The results, worst first, and what was left out or failed."""
    calendar = Calendar("day", ZoneInfo("UTC"))
    with Source(baseline, calendar, wanted=factors) as before, Source(current, calendar, wanted=factors) as now:
        rows = [volumes(source, None)[0] for source in (before, now)]
        if 0 in rows:
            raise InputError(f"{(baseline, current)[rows.index(0)].file} has no rows.")
        for name in factors or ():
            before.column(name)
        if not set(map(column_key, before.open())) & set(map(column_key, now.open())):
            raise InputError("The two files have no column in common. Check their headers.")
        candidates = {name: Candidate(name, spec, optional=not factors) for name in factors or before.open()}
        fitted = fit_binnings(before, None, rows[0], candidates)
        counted = count(before, None, {name: Wanted(name, binning) for name, binning in fitted.binnings.items()})
        references = {name: slices[0, TOTAL] for name, slices in counted.counts.items()}
        for name, reference in references.items():
            try:
                require_fit(fitted.binnings[name], reference)
            except UnfitError as error:
                fitted.reject(name, candidates[name], error)
        wanted = {name: Wanted(name, b, references[name]) for name, b in fitted.binnings.items() if name in references}
        compared = count(now, None, wanted)
        fitted.failures |= counted.failures | compared.failures
        known = set(map(column_key, before.open()))
        fitted.left_out |= {name: "not in the baseline" for name in now.open() if column_key(name) not in known}
    if not (compared.counts or fitted.failures):
        raise InputError(f"No column can be compared: {'; '.join(map(': '.join, fitted.left_out.items()))}.")
    results = [Result(n, fitted.binnings[n], references[n], s[0, TOTAL], epsilon) for n, s in compared.counts.items()]
    return sorted(results, key=lambda result: -result.psi), fitted
