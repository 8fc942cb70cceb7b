"""Puts the pack together: a summary, a chapter for each model, the record, the method and a place to sign."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import reduce
from typing import NamedTuple, get_args

from psi_core.report.method import method_notes
from psi_core.report.pack import cells
from psi_core.report.pack.cohorts import cohort_sections
from psi_core.report.pack.document import (
    PAGE_WIDTH,
    Block,
    Cell,
    Chapter,
    Column,
    Document,
    Plots,
    Points,
    Section,
    Table,
)
from psi_core.report.pack.factors import factor_sections, overview_charts
from psi_core.report.pack.figures import ChapterSubject, Pack
from psi_core.report.pack.records import baseline_section, incident_sections
from psi_core.report.pack.scores import score_blocks
from psi_core.report.pack.status import Finding, Status, findings, latest_cohorts, state_in_pack, status_of, worst_part
from psi_core.report.series import STATES
from psi_core.wording import Text, phrase

# The summary stays on one page: its models and its findings together have this many lines.
_SUMMARY_LINES = 12


def compose(pack: Pack, now: datetime) -> Document:
    found = [findings(subject) for subject in pack.subjects]
    chapters = [
        *map(_chapter, pack.subjects, found, strict=True),
        Chapter(phrase("report.incidents"), list(incident_sections(pack))),
        Chapter(phrase("pack.baselines"), [baseline_section(pack)], starts_a_page=False),
        Chapter(phrase("pack.method"), [Section(phrase("pack.method"), list(_method(pack)))]),
        Chapter(phrase("pack.signing"), [Section(phrase("pack.signing"), list(_signing()))]),
    ]
    days = phrase("term.range", start=pack.window.first, end=pack.window.last)
    about = phrase("pack.about", days=days, day=pack.window.last, time=f"{now:%Y-%m-%d %H:%M} {now.tzinfo}")
    return Document(phrase("pack.title", window=str(pack.window)), about, [_summary(pack, found, chapters), *chapters])


def _title(subject: ChapterSubject) -> Text:
    if subject.model:
        return subject.model.name
    name = subject.figures.monitor.name
    return phrase("pack.other_factors", monitor=name) if subject.figures.monitor.models else name


def _beside(one: Text, other: Text) -> Text:
    return phrase("pack.beside", one=one, other=other)


def _chapter(subject: ChapterSubject, found: Sequence[Finding]) -> Chapter:
    blocks: list[Block] = [Points(phrase("pack.findings"), [finding.text for finding in found])]
    if subject.score:
        blocks += score_blocks(subject.figures, subject.score)
    elif not subject.model:
        blocks.append(Plots(overview_charts(subject)))
    about: list[Text] = []
    if subject.model:
        score = subject.figures.monitor.config.shown(subject.model.score)
        about.append(phrase("pack.score_of", score=score, monitor=subject.figures.monitor.name))
    if subject.factors:
        about.append(phrase("term.count.factor", count=len(subject.factors)))
    if subject.model and subject.model.owner:
        about.append(phrase("report.owner", owner=subject.model.owner))
    sections = [Section(_title(subject), blocks), *factor_sections(subject), *cohort_sections(subject)]
    return Chapter(
        _title(subject), sections, reduce(_beside, about) if about else "", cells.status_cell(status_of(found))
    )


def _summary(pack: Pack, found: Sequence[Sequence[Finding]], chapters: Sequence[Chapter]) -> Chapter:
    statuses = Counter(map(status_of, found))
    tally = [phrase(f"pack.tally.{s}", count=statuses[s]) for s in reversed(get_args(Status)) if statuses[s]]
    befores = {subject.figures.before for subject in pack.subjects}
    before = phrase("pack.psi.window", window=str(*befores)) if len(befores) == 1 else phrase("pack.psi.before")
    has_models = any(subject.model for subject in pack.subjects)
    columns = [
        Column("§", 4),
        Column(phrase("outcome.column.model" if has_models else "pack.monitor"), 30, is_text=True),
        Column(phrase("report.status"), 15, is_text=True),
        Column(phrase("report.rows"), 11),
        Column(phrase("pack.score_psi"), 16),
        Column(phrase("pack.score_psi_before", psi=before), 16),
        Column(phrase("pack.shifted"), 11),
        Column(phrase("report.approval"), 12),
        Column(phrase("outcome.approval_rate"), 12),
        Column(phrase("pack.latest_bad_rate"), 12),
        Column(phrase("pack.latest_ks"), 10),
        Column(phrase("pack.open_incidents"), 11),
    ]
    rows = [
        [Cell(str(n)), *_summary_row(s, status_of(f))]
        for n, (s, f) in enumerate(zip(pack.subjects, found, strict=True), 1)
    ]
    blocks: list[Block] = [Table("", columns, rows, cells.footnotes(rows)).without_empty_columns()]
    if main := _main_findings(pack.subjects, found):
        blocks.append(main)
    rest = [phrase("pack.chapter", number=n, title=chapter.title) for n, chapter in enumerate(chapters, 1)][len(rows) :]
    if len(rows) < _SUMMARY_LINES:
        blocks.append(Points("", [phrase("pack.contents", rest=rest)]))
    return Chapter(phrase("pack.summary"), [Section(phrase("pack.summary"), blocks)], phrase("pack.names", names=tally))


def _summary_row(subject: ChapterSubject, status: Status) -> list[Cell]:
    score, figures = subject.score, subject.figures
    latest = score.now.latest if score else None
    cohort = next((j.result.counts for j in latest_cohorts(subject, score.name)), None) if score else None
    states = [state_in_pack(worst) for worst in map(worst_part, subject.factors) if worst]
    shifted = sum(STATES.index(state) > STATES.index("slight") for state in states)
    scored = sum(part.result.rows for part in score.now.parts) if score else 0
    return [
        Cell(_title(subject), is_strong=True),
        cells.status_cell(status),
        Cell(scored if subject.model else figures.rows_in(figures.window)),
        cells.window_cell(figures, worst_part(score) if score else None),
        cells.window_cell(figures, score.now.change if score else None),
        Cell(f"{shifted}/{len(subject.factors)}" if states else None),
        cells.pass_rate_cell(figures, latest),
        cells.approval_rate_cell(figures, latest),
        Cell(cohort.bad_rate if cohort else None, "rate"),
        Cell(cohort.ranking.ks if cohort and cohort.ranking else None, "psi"),
        Cell(sum(not incident.ended for incident in subject.incidents)),
    ]


class _PlacedFinding(NamedTuple):
    chapter: int
    place: int
    """Among its chapter's findings, from 0."""
    finding: Finding


def _main_findings(subjects: Sequence[ChapterSubject], found: Sequence[Sequence[Finding]]) -> Block | None:
    """As many as the page has room for: each model's first before any model's second, and the gravest before others."""
    every = [
        _PlacedFinding(chapter, place, finding)
        for chapter, own in enumerate(found)
        for place, finding in enumerate(own)
    ]

    def urgency(each: _PlacedFinding) -> tuple[bool, int, int]:
        return each.finding.status == "stable", each.place, -get_args(Status).index(each.finding.status)

    room = max(_SUMMARY_LINES - len(subjects), 0)
    chosen = sorted(sorted(every, key=urgency)[:room])
    if not chosen:
        return None
    if len(subjects) == 1:
        return Points(phrase("pack.main_findings"), [each.finding.text for each in chosen])
    rows = [
        [Cell(_title(subjects[each.chapter]) if each.place == 0 else "", is_strong=True), Cell(each.finding.text)]
        for each in chosen
    ]
    return Table("", [Column(phrase("pack.main_findings"), 40, is_text=True), Column("", 120, is_text=True)], rows)


def _method(pack: Pack) -> Iterator[Block]:
    columns = [Column(phrase("report.status"), 18, is_text=True), Column(phrase("pack.given_when"), 142, is_text=True)]
    rows = [[cells.status_cell(s), Cell(phrase(f"pack.rule.{s}"))] for s in reversed(get_args(Status))]
    yield Table("", columns, rows)
    results = [j.result for figures in pack.monitors for factor in figures.factors.values() for j in factor.now.parts]
    notes = method_notes(
        [figures.monitor for figures in pack.monitors], [result.epsilon for result in results], rolled_up=True
    )
    if any(figures.cohorts for figures in pack.monitors):
        notes.append(phrase("outcome.method"))
    yield Points(phrase("report.method"), [phrase("pack.method_windows"), phrase("pack.method_as_of"), *notes])


def _signing() -> Iterator[Block]:
    blank = Cell("")
    comments = Column(phrase("pack.comments"), PAGE_WIDTH, is_text=True)
    yield Table("", [comments], [[blank]] * 4, is_form=True)
    columns = [
        Column(phrase(f"pack.sign.{key}"), PAGE_WIDTH // 4, is_text=True)
        for key in ("role", "name", "signature", "date")
    ]
    rows = [[Cell(phrase(f"pack.sign.{role}")), blank, blank, blank] for role in ("prepared", "reviewed", "approved")]
    yield Table("", columns, rows, is_form=True)
