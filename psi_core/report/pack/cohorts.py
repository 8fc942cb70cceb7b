"""A model's outcomes by cohort: bad rates, ranking, bands, and its factors' IV."""

from collections.abc import Iterator, Sequence

from psi_core.outcomes.figures import CohortResult
from psi_core.report.outcomes import OutcomeTables, outcome_tables
from psi_core.report.pack import cells
from psi_core.report.pack.document import Block, Cell, Column, Line, Plot, Plots, Points, Section, Table
from psi_core.report.pack.figures import ChapterSubject
from psi_core.stats.performance import Ranking
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.windows.window import Window
from psi_core.wording import Phrase, phrase

_WEEKS_SHOWN = 9
_WIDTHS = {"cohort": 12, "verdict": 20, "known": 11, "bads": 9, "bad_rate": 9, "expected_bad_rate": 11}
_WIDTHS |= {"predicted_bad_rate": 11, "explained_by_drift": 13, "unexplained": 14}
_WIDTHS |= {"auc": 8, "auc_low": 9, "auc_high": 9, "gini": 8, "ks": 8}


def cohort_sections(subject: ChapterSubject) -> Iterator[Section]:
    for tables in outcome_tables(subject.cohorts):
        blocks: list[Block] = []
        # Where the monitor has models, their chapters hold its bad rates.
        has_lead = subject.model.score in tables.series if subject.model else not subject.figures.monitor.models
        if has_lead:
            series = list(tables.series[subject.model.score].values()) if subject.model else tables.leads[0]
            blocks += _lead(subject, series, tables.latest(series))
        if tables.ripe:
            blocks.append(_ivs(subject, tables))
        if blocks:
            yield Section(phrase("outcome.title"), blocks)


def _lead(
    subject: ChapterSubject, series: Sequence[OutcomeJudgement], latest: OutcomeJudgement | None
) -> Iterator[Block]:
    """The score's figures or, without a score, the strongest factor's."""
    if not any(judgement.result.mature or judgement.result.baseline for judgement in series):
        outcome = series[0].result.outcome
        yield Points(
            phrase("outcome.title"), [phrase("pack.none_ripe", outcome=outcome.name, days=outcome.matures.days)]
        )
        return
    yield _by_cohort(subject, series)
    yield Plots(list(_charts(series)))
    if latest:
        yield _by_band(subject, latest.result)


def _heading(key: str) -> Phrase:
    return phrase(f"outcome.column.{key}")


def _label(result: CohortResult) -> str:
    return str(Window(result.cohort, result.outcome.last_day_of_cohort(result.cohort))).partition("..")[0]


def _charts(series: Sequence[OutcomeJudgement]) -> Iterator[Plot]:
    results = [judgement.result for judgement in series]
    labels, baseline = list(map(_label, results)), results[-1].baseline
    lines = [
        Line(_heading("bad_rate"), [r.counts.bad_rate for r in results], "navy"),
        Line(_heading("expected_bad_rate"), [_expected(r) for r in results], "volume"),
        Line(
            _heading("baseline_bad_rate"), [baseline.bad_rate if baseline else None for _ in results], "quiet", "dashed"
        ),
    ]
    yield Plot(phrase("pack.chart.bad_rate"), labels, lines, "rate")
    if any(rankings := [r.counts.ranking for r in results]):
        before = baseline.ranking if baseline else None
        lines = [
            Line(_heading("auc"), [ranking.auc if ranking else None for ranking in rankings], "navy"),
            Line(_heading("baseline_auc"), [before.auc if before else None for _ in results], "navy", "dashed"),
            Line(_heading("ks"), [ranking.ks if ranking else None for ranking in rankings], "blue"),
            Line(_heading("baseline_ks"), [before.ks if before else None for _ in results], "blue", "dashed"),
        ]
        yield Plot(phrase("pack.chart.ranking"), labels, lines, "psi")


def _expected(result: CohortResult) -> float | None:
    """Of the rows that the actual rate is of, so that the two can be compared."""
    return result.expected_among_known if result.mature else result.expected_bad_rate


def _ranking_cells(ranking: Ranking | None) -> list[Cell]:
    figures = (ranking.auc, *ranking.auc_interval, ranking.gini, ranking.ks) if ranking else [None] * 5
    return [Cell(figure, "psi") for figure in figures]


def _by_cohort(subject: ChapterSubject, series: Sequence[OutcomeJudgement]) -> Table:
    last, rows = series[-1].result, []
    if before := last.baseline:
        counted = [Cell(before.known), Cell(sum(before.bads)), Cell(before.bad_rate, "rate")]
        rows.append(
            [Cell(phrase("report.baseline")), Cell(""), *counted, *[Cell()] * 4, *_ranking_cells(before.ranking)]
        )
    for judgement in series:
        result, counts = judgement.result, judgement.result.counts
        predicted = counts.predicted_and_actual()
        rows.append(
            [
                Cell(_label(result)),
                Cell(phrase(f"outcome.verdict.{judgement.verdict}"), colour=_colour(judgement)),
                *(Cell(n if result.mature else None) for n in (counts.known, sum(counts.bads))),
                *(Cell(rate, "rate") for rate in (counts.bad_rate, _expected(result), predicted and predicted[0])),
                *(Cell(part and 100 * part, "signed") for part in result.split or (None, None)),
                *_ranking_cells(counts.ranking),
            ]
        )
    columns = [Column(_heading(key), width, is_text=key in ("cohort", "verdict")) for key, width in _WIDTHS.items()]
    title = phrase(
        "pack.table.cohorts", outcome=last.outcome.name, factor=subject.figures.monitor.config.shown(last.factor)
    )
    return Table(title, columns, rows, [phrase("pack.note.cohorts")]).without_empty_columns()


def _colour(judgement: OutcomeJudgement) -> str | None:
    return next((checked.severity for checked in judgement.check_results if checked.problem), None)


def _by_band(subject: ChapterSubject, result: CohortResult) -> Table:
    keys = ("known", "bads", "bad_rate", "baseline_bad_rate", "predicted_bad_rate")
    columns = [Column(_heading("label"), 30, is_text=True), *(Column(_heading(key), 18) for key in keys)]
    rows = []
    for b in result.bins:
        label = cells.bin_label(b.label)
        if b.inversion:
            label = phrase("term.aside", text=label, aside=_heading("inversion"))
        if b.known:
            rates = [Cell(rate, "rate") for rate in (b.bad_rate, b.baseline_bad_rate, b.predicted)]
            rows.append([Cell(label), Cell(b.known), Cell(b.bads), *rates])
    title = phrase("outcome.bands", factor=subject.figures.monitor.config.shown(result.factor), cohort=_label(result))
    return Table(title, columns, rows).without_empty_columns()


def _ivs(subject: ChapterSubject, tables: OutcomeTables) -> Table:
    labels = {j.result.cohort: _label(j.result) for found in tables.series.values() for j in found.values()}
    # A week's label is a whole date, which needs a wider column.
    cohorts = tables.ripe[-_WEEKS_SHOWN:] if len(labels[tables.ripe[-1]]) > len("2026-06") else tables.ripe
    rows = [
        [
            Cell(subject.figures.monitor.config.shown(factor)),
            Cell(list(found.values())[-1].result.baseline_iv, "psi"),
            *(_iv_cell(found.get(cohort)) for cohort in cohorts),
        ]
        for factor, found in tables.series.items()
    ]
    columns = cells.across(phrase("report.factor"), [phrase("report.baseline"), *(labels[c] for c in cohorts)])
    notes = [phrase("pack.note.ivs")] if any(cell.colour for row in rows for cell in row) else []
    return Table(phrase("pack.table.ivs", outcome=tables.name), columns, rows, notes)


def _iv_cell(judgement: OutcomeJudgement | None) -> Cell:
    if judgement is None:
        return Cell()
    has_weakened = judgement.verdict in ("iv_collapsed", "bins_reversed")
    return Cell(judgement.result.iv, "psi", "moderate" if has_weakened else None)
