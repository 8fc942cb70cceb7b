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
from psi_core.stats.severity import AlertRule
from psi_core.stats.spec import BinSpec
from psi_core.verdicts.verdict import Criteria, Judgement, judge
from psi_core.warehouse.counting import Wanted, count
from psi_core.warehouse.fitting import Candidate, Fitted, count_baseline, fit_binnings
from psi_core.warehouse.source import Source
from psi_core.warehouse.tallies import volumes
from psi_core.wording import phrase


def compare_sources(
    baseline: SourceConfig, current: SourceConfig, factors: Sequence[str] | None, spec: BinSpec, epsilon: float | None
) -> tuple[list[Judgement[Result]], Fitted]:
    """The results as the default rule judges them, worst first, and what was left out or failed."""
    calendar = Calendar("day", ZoneInfo("UTC"))
    with Source(baseline, calendar, wanted=factors) as before, Source(current, calendar, wanted=factors) as now:
        rows = [volumes(source, None)[0] for source in (before, now)]
        if 0 in rows:
            raise InputError(f"{(baseline, current)[rows.index(0)].file} has no rows.")
        for name in factors or ():
            before.column(name)
        if not set(map(column_key, before.open())) & set(map(column_key, now.open())):
            raise InputError(
                f"The two files have no column in common: their first are {before.open()[0]!r} and {now.open()[0]!r}."
                " Check their headers, remove a title that passes for one, or set `delimiter`."
            )
        candidates = {name: Candidate(name, spec, optional=not factors) for name in factors or before.open()}
        fitted = fit_binnings(before, None, rows[0], candidates)
        counted = count_baseline(before, None, {name: Wanted(name, b) for name, b in fitted.binnings.items()}, fitted)
        references = {name: slices[0, TOTAL] for name, slices in counted.counts.items()}
        for name, reference in references.items():
            try:
                require_fit(fitted.binnings[name], reference)
            except UnfitError as error:
                fitted.reject(name, candidates[name], error)
        wanted = {name: Wanted(name, b, references[name]) for name, b in fitted.binnings.items() if name in references}
        compared = count(now, None, wanted)
        fitted.failed |= {failure.name: failure.reason for failure in counted.failures + compared.failures}
        known = set(map(column_key, before.open()))
        fitted.left_out |= {
            name: phrase("error.left_out.not_in_baseline") for name in now.open() if column_key(name) not in known
        }
    if not (compared.counts or fitted.failed):
        reasons = "; ".join(f"{name}: {reason}" for name, reason in fitted.left_out.items())
        raise InputError(f"No column can be compared: {reasons}.")
    results = [Result(n, fitted.binnings[n], references[n], s[0, TOTAL], epsilon) for n, s in compared.counts.items()]
    return [judge(result, Criteria(AlertRule())) for result in sorted(results, key=lambda r: -r.psi)], fitted
