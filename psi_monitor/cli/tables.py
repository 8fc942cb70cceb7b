"""Each kind of answer as a table for the terminal."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC
from itertools import islice
from typing import TYPE_CHECKING, Any

from psi_core.history.alerting import LogEntry, QueuedMessage, Silence
from psi_core.history.incidents import IncidentSummary
from psi_core.history.results import StoredResult
from psi_core.stats.result import Result, measure_together
from psi_core.windows.sums import WindowResult
from psi_core.wording import say
from psi_core.wording.formats import number, percent, precise_psi, signed
from psi_monitor.cli import output
from psi_monitor.results import BaselineDetail, Diff, Entry, Explained, Status, StoredEntry, Trial

if TYPE_CHECKING:
    from alerts.message import Notice

_SEGMENTS_SHOWN = 12
_ROWS_A_TABLE = 20_000
_MEASURES = [">PSI", "severity", "verdict", "incident", ">rows", "top bin = share of drift (share of rows)"]


def _psi(value: float | None) -> str:
    return "" if value is None else precise_psi(value)


def _verdict(verdict: str | None, checks: Sequence[str]) -> str:
    words = say(f"term.verdict.{verdict}", "en") if verdict else ""
    return f"{words} ({', '.join(checks).replace('_', ' ')})" if verdict == "feed_fault" else words


def listing(entries: Iterable[StoredEntry]) -> bool:
    """A long one is printed as several tables, so that it need not be held in memory. False if there is none."""
    remaining, is_first = iter(entries), True
    while part := list(islice(remaining, _ROWS_A_TABLE)):
        results(part, every_column=not is_first or len(part) == _ROWS_A_TABLE)
        is_first = False
    return not is_first


def results(entries: Sequence[Entry[Result]], *, limit: int | None = None, every_column: bool = False) -> None:
    """Unless every column is wanted, those that say the same in every row go in the title."""
    keys = [_key(entry.result) for entry in entries]
    varying = [name for name in keys[0] if every_column or name == "factor" or len({key[name] for key in keys}) > 1]
    title = " ".join(value for name, value in keys[0].items() if name not in varying and name in ("monitor", "period"))
    shown = entries[:limit]
    measure_together(entry.result for entry in shown if entry.result.severity != "stable")
    rows = [[*(key[name] for name in varying), *_measures(entry)] for key, entry in zip(keys, shown, strict=False)]
    output.table(title, [*varying, *_MEASURES], rows)
    if len(shown) < len(entries):
        output.say(f"{len(entries) - len(shown):,} more, none worse. For all, use --json or `psi-monitor history`.")


def _key(result: Result) -> dict[str, str]:
    if not isinstance(result, StoredResult):
        return {"factor": result.factor or ""}
    return {
        "monitor": result.version.monitor,
        "period": str(result.period),
        "factor": result.factor,
        "segment": str(result.segment),
        "comparison": str(result.comparison),
        "version": str(result.version.version),
    }


def _measures(entry: Entry[Result]) -> list[object]:
    result, incident = entry.result, entry.incident
    top = result.top_bins(1) if result.severity != "stable" else []
    fate = [f"{incident.id} {incident.state}"] if incident else []
    if entry.alert and entry.alert not in ("notified", incident and incident.state):
        fate.append(entry.alert.replace("_", " "))
    return [
        precise_psi(result.psi),
        output.severity(result.severity, dim=not entry.judgement.alerts and entry.verdict != "stable"),
        _verdict(entry.verdict, entry.judgement.checks),
        ", ".join(fate),
        number(result.rows),
        "".join(f"{b.label} = {percent(b.share)} ({b.change})" for b in top),
    ]


def factors(entries: Sequence[StoredEntry]) -> None:
    """A line for each factor of many periods' totals. Those that end in trouble come first."""
    by_factor: dict[tuple[str, str], list[StoredEntry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.result.period):
        by_factor[entry.result.version.monitor, entry.result.factor].append(entry)
    monitors, periods = sorted({monitor for monitor, _ in by_factor}), [entry.result.period for entry in entries]
    skipped = 1 if len(monitors) == 1 else 0
    ranked = sorted(by_factor.items(), key=lambda item: _concern(item[1]), reverse=True)
    rows = [[*key, *_over_time(own)][skipped:] for key, own in ranked]
    headers = ["monitor", "factor", ">periods", ">alerting", "first on", ">peak PSI", "peak on", ">last PSI"]
    title = f"{', '.join(monitors)} {min(periods)} to {max(periods)}"
    output.table(title, [*headers, "last verdict", "incident"][skipped:], rows)


def _concern(own: Sequence[StoredEntry]) -> tuple[bool, int, float]:
    return own[-1].judgement.alerts, sum(entry.judgement.alerts for entry in own), own[-1].result.psi


def _over_time(own: Sequence[StoredEntry]) -> list[object]:
    alerting, last = [entry.result.period for entry in own if entry.judgement.alerts], own[-1]
    # A thin or half-loaded period has a high PSI that means nothing.
    peak = max(own, key=lambda entry: (entry.judgement.is_judged, entry.result.psi)).result
    return [
        len(own),
        len(alerting),
        min(alerting, default=None),
        _psi(peak.psi),
        peak.period,
        _psi(last.result.psi),
        _verdict(last.verdict, last.judgement.checks),
        last.incident and f"{last.incident.id} {last.incident.state}",
    ]


def diff(found: Diff) -> None:
    """The periods behind each PSI are shown where some are absent."""
    first, results = found[0].result, [entry.result for entry in found]
    monitors = sorted({result.version.monitor for result in results})
    rows = [
        {
            "monitor": entry.result.version.monitor if len(monitors) > 1 else None,
            "factor": entry.result.factor,
            **dict(zip(_MEASURES, _measures(entry), strict=True)),
            "periods": _periods_summed(entry.result),
        }
        for entry in found
    ]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    about = " ".join(filter(None, [", ".join(monitors), str(first.segment), str(first.coverage.window)]))
    title = f"{about} against {first.against.window if first.against else 'the baseline'}"
    output.table(title, headers, [[row[header] for header in headers] for row in rows])


def _periods_summed(result: WindowResult) -> str:
    sides = [side for side in (result.coverage, result.against) if side]
    if all(side.is_whole for side in sides):
        return ""
    version = f", version {result.version.version}" if not result.against else ""
    return " against ".join(str(side.in_words) for side in sides) + version


def bins(result: Result) -> None:
    rows = [
        [b.rank, b.label, *map(percent, (b.baseline_share, b.current_share)), _psi(b.contribution), percent(b.share)]
        for b in result.bin_results
        if b.baseline_count or b.current_count
    ]
    output.table(result.headline, [">rank", "bin", *_sides(result), ">contribution", ">share of drift"], rows)


def _sides(result: Result) -> list[str]:
    if isinstance(result, WindowResult) and result.against:
        return [f">{result.against.window}", f">{result.coverage.window}"]
    return [">baseline", ">current"]


def explanation(explained: Explained) -> None:
    output.say(*repr(explained).split("\n"), "")
    bins(explained.result)
    for cause in explained.explanation.causes:
        rows = [
            [
                part.segment,
                percent(part.baseline_share),
                percent(part.current_share),
                signed(part.mix, 4),
                signed(part.within, 4),
                _psi(cause.psi_of(part.segment) if part.baseline_share else None),
            ]
            for part in cause.parts[:_SEGMENTS_SHOWN]
        ]
        output.say("")
        title = f"By {cause.column}: mix {signed(cause.mix, 4)}, within {signed(cause.within, 4)}"
        output.table(title, [cause.column, *_sides(explained.result), ">mix", ">within", ">own PSI"], rows)


def status(found: Status) -> None:
    rows = [
        [
            m.monitor,
            m.to_row()["last_good_run"] or "never",
            m.latest_period,
            len(m.gaps),
            len(m.incidents),
            m.problem or "ok",
        ]
        for m in found.monitors
    ]
    output.table(None, ["monitor", "last good run", "latest period", ">gaps", ">open incidents", "state"], rows)
    incidents(found.incidents[: output.MAX_TABLE_ROWS], title="Open incidents")
    if found.unsent:
        records(found.unsent.rows(), title="Unsent alerts")
    for name, count in found.departed.items():
        output.say(f"{name} has left the config with open incidents ({count}). Close them with `alerts retire`.")


def records(rows: Sequence[dict[str, Any]], title: str | None = None) -> None:
    output.table(title, list(rows[0]), [list(row.values()) for row in rows])


def incidents(found: Sequence[IncidentSummary], title: str | None = None) -> None:
    rows = [
        [
            i.id,
            i.monitor,
            f"{i.factor or ''} {i.segment}".strip(),
            i.kind_in_words,
            "" if i.status == "pending" else output.severity(i.severity),
            _psi(i.psi),
            _verdict(i.verdict, i.checks if i.verdict == "feed_fault" else ()),
            i.since,
            str(i.state_in_words).lower(),
        ]
        for i in found
    ]
    headers = [">id", "monitor", "factor", "kind", "severity", ">latest PSI", "latest verdict", "since", "state"]
    output.table(title, headers, rows)


def silences(found: Sequence[Silence]) -> None:
    rows = [
        [
            s.id,
            s.kind or "*",
            s.starts_at and f"{s.starts_at:%F}",
            s.monitor_name or "*",
            s.factor_name or "*",
            f"{s.ends_at:%F %R %Z}",
            s.reason,
            s.author,
        ]
        for s in found
    ]
    output.table("Silences", [">id", "kind", "from", "monitor", "factor", "ends", "reason", "by"], rows)


def unsent(messages: Sequence[QueuedMessage]) -> None:
    queues = defaultdict(list)
    for message in messages:
        queues[message.channel].append(message)
    rows = [[name, len(queue), f"{queue[0].created_at:%F %R %Z}", queue[0].error] for name, queue in queues.items()]
    output.table("Unsent messages", ["channel", ">count", "oldest", "error"], rows)


def incidents_with_log(found: Sequence[IncidentSummary], entries: Sequence[LogEntry]) -> list[dict[str, Any]]:
    logs = defaultdict(list)
    for e in entries:
        at = e.logged_at.astimezone(UTC).isoformat()
        logs[e.incident].append({"at": at, "by": e.author, "action": e.action, "note": e.note})
    return [incident.to_dict() | {"log": logs[incident.id]} for incident in found]


def log(entries: Sequence[LogEntry], found: Sequence[IncidentSummary]) -> None:
    listed = {None, *(incident.id for incident in found)}
    rows = [
        [e.incident, f"{e.logged_at:%F %R %Z}", e.author, e.action, e.note] for e in entries if e.incident in listed
    ]
    output.table("Log", [">incident", "at", "by", "action", "note"], rows)


def notices(found: Sequence[Notice]) -> None:
    rows = [
        [
            n.period,
            n.monitor,
            " ".join([", ".join(n.factors) or n.factor or "", *(f"{k}={v}" for k, v in (n.segment or {}).items())]),
            _verdict(n.verdict, list(dict.fromkeys(finding.check for finding in n.findings)))
            if n.kind in ("drift", "feed")
            else say(f"term.kind.{n.kind}", "en"),
            n.event,
            output.severity(n.severity),
            _psi(n.psi),
        ]
        for n in found
    ]
    output.table(None, ["period", "monitor", "factor", "verdict", "event", "severity", ">PSI"], rows)
    output.say(f"Notices: {len(found)}. Periods with a message: {len({notice.period for notice in found})}.")


def baseline(detail: BaselineDetail) -> None:
    version = detail.version
    output.say(f"{version.factor}, version {version.version}: {version.origin}, {version.sample} ({version.reason})")
    lines = [list(row.values()) for row in detail.bins]
    rows = [[label, number(count), percent(share), *map(number, points)] for label, count, share, *points in lines]
    output.table(None, ["bin", ">rows", ">share", *(f">points in {model}" for model in detail.points)], rows)


def trial(tried: Trial) -> None:
    rows = [
        [s.factor, s.period, _psi(s.psi_now), _psi(s.psi_after), output.severity(s.severity_after)]
        for s in tried.scores
    ]
    output.table("A trial: nothing was stored", ["factor", "period", ">PSI now", ">PSI after", "severity after"], rows)
