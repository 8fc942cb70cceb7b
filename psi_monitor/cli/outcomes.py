"""The `outcomes` command and its tables."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from psi_monitor.cli.options import DEFAULT_CONFIG, ConfigFile, Json, MonitorName, OptionalDay, project

if TYPE_CHECKING:
    from psi_core.verdicts.outcomes import OutcomeJudgement


def outcomes(
    *,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    outcome: str | None = None,
    factor: list[str] | None = None,
    start: OptionalDay = None,
    end: OptionalDay = None,
    totals: bool = False,
    bins: bool = False,
    json: Json = False,
) -> None:
    """Show each cohort's bad rate, each factor's IV, and each score's AUC and KS.

    Parameters
    ----------
    outcome
        Only this outcome.
    factor
        Only this factor or score; may be repeated.
    start
        From the cohort that holds this day.
    end
        Up to this day.
    totals
        Leave out single segments.
    bins
        Show the bad rate of each bin.
    """
    from psi_monitor.cli import output

    found = project(config).outcomes(factor, monitor=monitor, outcome=outcome, start=start, end=end, totals=totals)
    if json:
        output.print_json([judgement.to_dict() for judgement in found])
    elif not found:
        output.say("No outcomes. Give the monitor `outcomes`, and `psi-monitor run` or `backfill` counts them.")
    else:
        for title, group in groupby(found, key=lambda j: f"{j.result.version.monitor} {j.result.outcome.name}"):
            (_bins if bins else _figures)(title, list(group))


def _shown(value: float | None, spec: str = ".2%") -> str:
    return "" if value is None else format(value, spec)


def _figures(title: str, judgements: Sequence[OutcomeJudgement]) -> None:
    from psi_core.wording import say
    from psi_monitor.cli import output

    rows = [
        [
            *(row[key] for key in ("cohort", "factor", "segment")),
            *(f"{row[key]:,}" for key in ("known", "bads")),
            *(_shown(row[key]) for key in ("bad_rate", "expected_bad_rate", "predicted_bad_rate")),
            _shown(row["iv"], ".3f"),
            *(_with_interval(row[key], row[f"{key}_low"], row[f"{key}_high"]) for key in ("auc", "ks")),
            say(f"outcome.verdict.{row['verdict']}", "en"),
        ]
        for row in (judgement.to_row() for judgement in judgements)
    ]
    headers = ["cohort", "factor", "segment", ">known", ">bads", ">bad rate", ">expected", ">predicted", ">IV"]
    headers += [">AUC", ">KS", "verdict"]
    filled = [i for i in range(len(headers)) if any(row[i] for row in rows)]
    output.table(title, [headers[i] for i in filled], ([row[i] for i in filled] for row in rows))


def _with_interval(value: float | None, low: float, high: float) -> str:
    return "" if value is None else f"{value:.3f} ({low:.3f}–{high:.3f})"


def _bin_note(*, is_mature: bool, is_inversion: bool) -> str:
    if not is_mature:
        return "unripe"
    return "inversion" if is_inversion else ""


def _bins(title: str, judgements: Sequence[OutcomeJudgement]) -> None:
    from psi_monitor.cli import output

    rows = [
        [
            *(r.cohort, r.factor, r.segment, b.label, f"{b.known:,}", f"{b.bads:,}"),
            *map(_shown, (b.bad_rate, b.baseline_bad_rate, b.predicted)),
            _bin_note(is_mature=r.mature, is_inversion=b.inversion),
        ]
        for r in (judgement.result for judgement in judgements)
        for b in r.bins
    ]
    headers = ["cohort", "factor", "segment", "bin", ">known", ">bads", ">bad rate", ">baseline", ">predicted", "note"]
    output.table(title, headers, rows)
