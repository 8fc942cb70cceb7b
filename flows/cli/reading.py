"""The commands that only read the history: history, explain and status."""

from dataclasses import asdict
from functools import cache
from typing import Literal

from flows.cli.options import DEFAULT_CONFIG, ConfigFile, Json, MonitorName, OptionalDay, now, open_for_reading
from psi_core.errors import InputError, did_you_mean


def history(
    *,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    factor: list[str] | None = None,
    start: OptionalDay = None,
    end: OptionalDay = None,
    comparison: str | None = None,
    severity: Literal["slight", "moderate", "severe"] | None = None,
    totals: bool = False,
    all_versions: bool = False,
    json: Json = False,
) -> None:
    """Show stored results.

    Parameters
    ----------
    factor
        Only this factor; may be repeated.
    start
        From the period that holds this day.
    end
        Up to this day.
    comparison
        Only this comparison, such as baseline.
    severity
        Only results of at least this severity.
    totals
        Leave out single segments.
    all_versions
        Show every baseline version of a period, not only the newest.
    """
    from flows.cli import output
    from psi_core.history.baselines import read_baselines
    from psi_core.history.results import Selection, read_results
    from psi_core.stats.result import measure_together
    from psi_core.stats.severity import level

    if start and end and start > end:
        raise InputError(f"The start {start} is after the end {end}.")
    project, database = open_for_reading(config)
    results, rules = [], []
    with database:
        chosen = project.select(monitor)
        known = [name for m in chosen for name in read_baselines(database, m.name)] if factor else []
        for name in set(factor or ()) - set(known):
            raise InputError(f"The history has no factor '{name}'.{did_you_mean(name, known)}")
        for m in chosen:
            first, comparisons = start and m.calendar.period_of(start), [comparison] if comparison else None
            selection = Selection(m.name, None, first, end, factor, comparisons, not totals, all_versions)
            stored, rule = read_results(database, selection), cache(m.rule)
            measure_together(stored)
            for result in stored:
                if severity is None or level(result.severity) >= level(severity):
                    results.append(result)
                    rules.append(rule(result.factor))
    if json:
        output.results_json(results)
    elif results:
        output.results_table(results, rules, limit=None)
    elif start or end or comparison or severity:
        output.say("No stored result matches these filters.")
    else:
        output.say("No results. `psi-monitor run` and `backfill` store them.")


def explain(
    factor: str,
    /,
    *,
    date: OptionalDay = None,
    config: ConfigFile = DEFAULT_CONFIG,
    monitor: MonitorName = None,
    json: Json = False,
) -> None:
    """Say why a factor drifted: which bins and segments, since when, and what it does to scores.

    Parameters
    ----------
    factor
        The factor's name.
    date
        A day of the period; by default, the latest.
    """
    from flows.cli import output
    from psi_core import explain as explaining
    from psi_core.history.baselines import read_baselines
    from psi_core.history.results import BASELINE, Selection, latest_period, read_results
    from psi_core.stats.labels import percent

    project, database = open_for_reading(config)
    with database:
        found = [(m, last) for m in project.select(monitor) if (last := latest_period(database, m.name, factor))]
        if not found:
            known = [name for m in project.select(monitor) for name in read_baselines(database, m.name)]
            raise InputError(f"The history has no results for '{factor}'.{did_you_mean(factor, set(known) - {factor})}")
        if len(found) > 1:
            raise InputError(
                f"Several monitors have {factor}. Choose with --monitor: {', '.join(m.name for m, _ in found)}."
            )
        ((chosen, last),) = found
        period = chosen.calendar.period_of(date) if date else last
        results = read_results(database, Selection(chosen.name, None, period, period, [factor], [BASELINE], False))
        if not results:
            raise InputError(f"{factor} has no result for {period}. Its latest is for {last}.")
        explanation = explaining.explain(chosen, database, max(results, key=lambda result: result.version.version))
    if json:
        output.print_json(explanation.to_dict())
        return
    output.say(f"{chosen.name}, {period}", *explaining.sentences(explanation, project.language), "")
    output.bins_table(explanation.result)
    for cause in explanation.causes:
        rows = [
            [
                part.segment,
                percent(part.baseline_share),
                percent(part.current_share),
                f"{part.mix:+.4f}",
                f"{part.within:+.4f}",
                f"{cause.results[part.segment].psi:.4f}" if part.current_share and part.baseline_share else "",
            ]
            for part in cause.parts[:12]
        ]
        output.say("")
        title = f"By {cause.column}: mix {cause.mix:+.4f}, within {cause.within:+.4f}"
        output.table(title, [cause.column, ">baseline", ">current", ">mix", ">within", ">own PSI"], rows)


def status(*, config: ConfigFile = DEFAULT_CONFIG, monitor: MonitorName = None, json: Json = False) -> int:
    """Show each monitor's last good run, gaps, open incidents and unsent alerts. Exits with 1 if the job needs care."""
    from flows.cli import output
    from psi_core.history.alerting import unsent_messages
    from psi_core.monitoring.health import health

    project, database = open_for_reading(config)
    with database:
        states = [health(chosen, database, now()) for chosen in project.select(monitor)]
        unsent = [
            {"channel": m.channel, "queued": m.created_at.isoformat(), "error": m.error}
            for m in unsent_messages(database)
        ]
    healthy = not unsent and not any(state.problem for state in states)
    if json:
        monitors = [asdict(state) | {"gaps": list(map(str, state.gaps))} for state in states]
        output.print_json({"healthy": healthy, "monitors": monitors, "unsent": unsent})
    else:
        rows = [
            [s.monitor, s.last_good_run or "never", s.latest_period, len(s.gaps), s.open_incidents, s.problem or "ok"]
            for s in states
        ]
        output.table(None, ["monitor", "last good run", "latest period", ">gaps", ">open incidents", "state"], rows)
        if unsent:
            output.table("Unsent alerts", list(unsent[0]), [list(message.values()) for message in unsent])
    return 0 if healthy else 1
