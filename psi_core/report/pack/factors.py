"""A model's factors: in the window, and by month against the baseline and the month before."""

from collections.abc import Iterator, Sequence

from psi_core.report.pack import cells
from psi_core.report.pack.document import Cell, Column, Line, Plot, Section, Table
from psi_core.report.pack.figures import ChapterSubject, FactorFigures, MonitorFigures
from psi_core.report.pack.scores import counted_row, volume_chart
from psi_core.report.pack.status import state_in_pack, worst_part
from psi_core.report.series import STATES
from psi_core.windows.reading import JudgedWindow
from psi_core.wording import Text, phrase

_CHARTED = ("navy", "blue", "moderate", "before")


def factor_sections(subject: ChapterSubject) -> Iterator[Section]:
    figures, factors = subject.figures, by_concern(subject.factors)
    if not factors:
        return
    names = [Cell(figures.monitor.config.shown(factor.name)) for factor in factors]
    yield Section(phrase("pack.sheet.factors"), [_in_the_window(subject, factors)])
    rows = [[cells.month_cell(figures, factor, month) for month in figures.months] for factor in factors]
    yield _by_month(figures, "baseline", names, rows)
    rows = [
        [cells.window_cell(figures, standing.change) for standing in factor.by_month.values()] for factor in factors
    ]
    if any(cell.value is not None for row in rows for cell in row):
        yield _by_month(figures, "month", names, rows)
    rows = [[Cell(subject.impact(s.latest), "signed") for s in factor.by_month.values()] for factor in factors]
    if scored := [[name, *row] for name, row in zip(names, rows, strict=True) if any(c.value is not None for c in row)]:
        columns = cells.across(phrase("report.factor"), list(map(str, figures.months)))
        yield Section(phrase("pack.sheet.impact"), [Table(phrase("pack.table.impact"), columns, scored)])


def by_concern(factors: Sequence[FactorFigures]) -> list[FactorFigures]:
    def concern(factor: FactorFigures) -> tuple[int, float]:
        worst = worst_part(factor)
        return (STATES.index(state_in_pack(worst)), worst.result.psi) if worst else (len(STATES), 0)

    return sorted(factors, key=concern, reverse=True)


def overview_charts(subject: ChapterSubject) -> list[Plot]:
    """For factors that have no score to stand for them."""
    figures, labels = subject.figures, list(map(str, subject.figures.months))
    lines = [
        Line(
            figures.monitor.config.shown(f.name),
            [s.latest.result.psi if s.latest else None for s in f.by_month.values()],
            colour,
        )
        for f, colour in zip(by_concern([f for f in subject.factors if f.now.parts]), _CHARTED, strict=False)
    ]
    volume = volume_chart(figures, [figures.rows_in(month) for month in figures.months])
    return [Plot(phrase("pack.chart.factors"), labels, lines, "psi"), volume] if lines else [volume]


def _by_month(
    figures: MonitorFigures, against: str, names: Sequence[Cell], by_factor: Sequence[Sequence[Cell]]
) -> Section:
    rows = [[name, *row] for name, row in zip(names, by_factor, strict=True)]
    if against == "baseline" and figures.monitor.calendar.length != "month":
        rows.append(counted_row(figures))
    columns = cells.across(phrase("report.factor"), list(map(str, figures.months)))
    table = Table(phrase(f"pack.table.against_{against}"), columns, rows, cells.footnotes(rows), cells.colour_key(rows))
    return Section(phrase(f"pack.against.{against}"), [table])


def _in_the_window(subject: ChapterSubject, factors: Sequence[FactorFigures]) -> Table:
    columns = [
        Column(phrase("report.factor"), 44, is_text=True),
        Column(phrase("report.state"), 20, is_text=True),
        Column(phrase("pack.psi.baseline"), 13),
        Column(phrase("pack.psi.window", window=str(subject.figures.before)), 12),
        Column(phrase("pack.impact"), 12),
        Column(phrase("pack.weight"), 11),
        Column(phrase("report.missing_rate"), 10),
        Column(phrase("report.top_bin"), 38, is_text=True),
    ]
    rows = []
    for factor in factors:
        rows += [_row(subject, factor, part) for part in factor.now.parts] or [_row(subject, factor, None)]
    title = phrase("pack.table.factors", window=str(subject.figures.window))
    return Table(title, columns, rows, cells.footnotes(rows)).without_empty_columns()


def _row(subject: ChapterSubject, factor: FactorFigures, judgement: JudgedWindow | None) -> list[Cell]:
    figures, name = subject.figures, subject.figures.monitor.config.shown(factor.name)
    weight = Cell((subject.model.weight(factor.name) or None) if subject.model else None, "rate")
    if judgement is None:
        state = Cell(phrase("report.uncounted"), colour="no_data")
        return [Cell(name), state, Cell(), Cell(), Cell(), weight, Cell(), Cell()]
    result, is_split = judgement.result, len(factor.now.parts) > 1
    if is_split:
        days = phrase("term.range", start=result.coverage.days.first, end=result.coverage.days.last)
        name = phrase("pack.on_version", factor=name, version=result.version.version, days=days)
    return [
        Cell(name),
        cells.state_cell("feed_fault" if judgement.faults else state_in_pack(judgement)),
        cells.psi_cell(judgement) if is_split else cells.window_cell(figures, judgement),
        cells.window_cell(figures, factor.now.change if judgement is factor.now.latest else None),
        Cell(subject.impact(judgement), "signed"),
        weight,
        Cell(result.missing_rate, "rate"),
        Cell(_largest_move(judgement)),
    ]


def _largest_move(judgement: JudgedWindow) -> Text | None:
    if judgement.faults:
        return judgement.faults[0].in_words
    if judgement.verdict == "stable" or not (top := judgement.result.top_bins(1)):
        return None
    return phrase("term.labelled", name=cells.bin_label(top[0].masked.label), text=top[0].change)
