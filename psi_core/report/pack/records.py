"""The pack's record of what happened and what was done: incidents, people's actions and baseline changes."""

from collections.abc import Iterator, Sequence
from datetime import date

from psi_core.history.baselines import BaselineVersion, made_together
from psi_core.report.pack.document import Cell, Column, Points, Section, Table
from psi_core.report.pack.figures import MonitorFigures, Pack
from psi_core.report.pack.incidents import Action, PastIncident
from psi_core.wording import Text, phrase

_FACTORS_NAMED = 6


def incident_sections(pack: Pack) -> Iterator[Section]:
    found = {incident.id: (subject.figures, incident) for subject in pack.subjects for incident in subject.incidents}
    columns = [
        Column("#", 6),
        Column(phrase("pack.monitor"), 18, is_text=True),
        Column(phrase("report.subject"), 44, is_text=True),
        Column(phrase("report.kind"), 30, is_text=True),
        Column(phrase("pack.peak"), 10),
        Column(phrase("report.since"), 13),
        Column(phrase("pack.ended"), 13),
        Column(phrase("pack.state_on", day=pack.window.last), 26, is_text=True),
    ]
    rows = [_incident_row(*found[number], len(pack.monitors) > 1) for number in sorted(found)]
    notes = [] if pack.actions else [phrase("pack.no_actions")]
    table = (
        Table("", columns, rows, notes).without_empty_columns() if rows else Points("", [phrase("pack.no_incidents")])
    )
    yield Section(phrase("report.incidents"), [table])
    columns = [
        Column(phrase("pack.when"), 18, is_text=True),
        Column(phrase("pack.who"), 18, is_text=True),
        Column(phrase("pack.what"), 30, is_text=True),
        Column(phrase("pack.applies_to"), 26, is_text=True),
        Column(phrase("pack.note"), 68, is_text=True),
    ]
    if pack.actions:
        yield Section(
            phrase("pack.actions"), [Table(phrase("pack.actions"), columns, list(map(_action_row, pack.actions)))]
        )


def _state(state: str, until: date | str | None) -> Text:
    words = phrase("pack.unsilenced" if state == "unsilenced" else f"term.state.{state}")
    return phrase("term.state_until", state=words, until=until) if until else words


def _incident_row(figures: MonitorFigures, incident: PastIncident, names_monitor: bool) -> list[Cell]:
    about, peak = incident.subject, incident.peak
    subject = figures.monitor.config.shown(about.factor) if about.factor else figures.monitor.name
    if about.segment.column:
        segment = phrase("term.segment", column=about.segment.column, value=about.segment.key)
        subject = phrase("term.aside", text=subject, aside=segment)
    kind = phrase(f"term.kind.{incident.kind}")
    return [
        Cell(str(incident.id)),
        Cell(figures.monitor.name if names_monitor else None),
        Cell(subject),
        Cell(phrase("term.aside", text=kind, aside=about.outcome) if about.outcome else kind),
        Cell(peak.result.psi, "psi", None if peak.severity == "stable" else peak.severity) if peak else Cell(),
        Cell(incident.since),
        Cell(incident.ended),
        Cell(_state(incident.state, incident.accepted_until), is_strong=incident.state == "open"),
    ]


def _action_row(action: Action) -> list[Cell]:
    terms = action.terms
    silenced = f"{terms.monitor} {terms.about}".strip()
    subject = phrase("pack.everything") if silenced == "*" else silenced
    about = ", ".join(map(str, sorted(action.incidents))) or subject or None
    texts = f"{action.at:%Y-%m-%d %H:%M}", action.author, _state(action.action, terms.until), about, terms.remark
    return list(map(Cell, texts))


def baseline_section(pack: Pack) -> Section:
    """The versions that the pack's figures are on. Those that first came into use in its window are its changes."""
    rows = []
    for figures in pack.monitors:
        names = {name for subject in pack.subjects if subject.figures is figures for name in subject.names}
        versions = [v for name, factor in figures.factors.items() if name in names for v in factor.versions]
        rows += [_baseline_row(figures, group, len(pack.monitors) > 1) for group in made_together(versions)]
    columns = [
        Column(phrase("pack.monitor"), 16, is_text=True),
        Column(phrase("report.version"), 8),
        Column(phrase("report.factor_names"), 36, is_text=True),
        Column(phrase("report.sample"), 26, is_text=True),
        Column(phrase("report.rows"), 11),
        Column(phrase("pack.used_from"), 13),
        Column(phrase("report.created"), 22, is_text=True),
        Column(phrase("report.reason"), 28, is_text=True),
    ]
    changes = sum(row[1].is_strong for row in rows)
    said = Points(
        "", [phrase("pack.baseline_changes", count=changes) if changes else phrase("pack.no_baseline_changes")]
    )
    table = [Table("", columns, rows).without_empty_columns()] if rows else []
    return Section(phrase("pack.baselines"), [said, *table])


def _baseline_row(figures: MonitorFigures, group: Sequence[BaselineVersion], names_monitor: bool) -> list[Cell]:
    version, names = group[0], [figures.monitor.config.shown(v.factor) for v in group]
    first = min(figures.factors[v.factor].first_period_on(v) for v in group)
    is_change = version.version > 1 and first >= figures.window.first_and_last(figures.monitor.calendar)[0]
    values = [
        figures.monitor.name if names_monitor else None,
        version.version,
        phrase("pack.names", names=names)
        if len(names) <= _FACTORS_NAMED
        else phrase("term.count.factor", count=len(names)),
        version.sample,
        version.counts.rows,
        first,
        f"{figures.monitor.calendar.today(version.created_at)} · {version.author}",
        version.reason_in_words,
    ]
    return [Cell(value, is_strong=is_change) for value in values]
