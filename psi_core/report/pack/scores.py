"""A model's score by month: its PSI, its distribution, and its pass and approval rates."""

from collections.abc import Callable, Iterator, Sequence

from psi_core.report.pack import cells
from psi_core.report.pack.document import Block, Cell, Line, Plot, Plots, Table, Unit
from psi_core.report.pack.figures import FactorFigures, MonitorFigures
from psi_core.stats.bins import Counts
from psi_core.stats.severity import SEVERITIES
from psi_core.windows.sums import WindowResult
from psi_core.wording import Text, phrase


def score_blocks(figures: MonitorFigures, score: FactorFigures) -> Iterator[Block]:
    results = [s.latest.result if s.latest else None for s in score.by_month.values()]
    shown = score.now.latest.result if score.now.latest else next(filter(None, reversed(results)), None)
    if shown is None:
        return
    yield Plots([_psi_chart(figures, score), _distribution_chart(shown)])
    if rates := list(_rate_charts(figures, results)):
        yield Plots([*rates, volume_chart(figures, [result.rows if result else None for result in results])][:2])
    yield _by_month(figures, score, results)
    yield _distribution(figures, results, shown)


def counted_row(figures: MonitorFigures) -> list[Cell]:
    calendar = figures.monitor.calendar
    counts = [f"{len(figures.periods_with_rows(month))}/{len(month.periods(calendar))}" for month in figures.months]
    return [Cell(phrase(f"pack.counted.{calendar.length}")), *map(Cell, counts)]


def volume_chart(figures: MonitorFigures, rows: Sequence[int | None]) -> Plot:
    line = Line(phrase("report.rows"), rows, "volume", "columns")
    return Plot(phrase("report.volume"), list(map(str, figures.months)), [line], "number")


def _psi_chart(figures: MonitorFigures, score: FactorFigures) -> Plot:
    standings, thresholds = score.by_month.values(), figures.monitor.rule(score.name).thresholds
    lines = [
        Line(phrase("pack.against.baseline"), [s.latest.result.psi if s.latest else None for s in standings], "navy"),
        Line(phrase("pack.against.month"), [s.change.result.psi if s.change else None for s in standings], "volume"),
    ]
    guides = [(phrase(f"term.severity.{name}"), thresholds.start_of(name), str(name)) for name in SEVERITIES[1:]]
    return Plot(phrase("pack.chart.score_psi"), list(map(str, figures.months)), lines, "psi", guides)


def _used_bins(sides: Sequence[Counts]) -> list[int]:
    return [i for i, counts in enumerate(zip(*(side.bins for side in sides), strict=True)) if any(counts)]


def _distribution_chart(shown: WindowResult) -> Plot:
    sides: list[tuple[Text, Counts, str]] = [
        (phrase("report.baseline"), shown.baseline, "before"),
        (str(shown.coverage.window), shown.current, "blue"),
    ]
    used = _used_bins([counts for _, counts, _ in sides])
    lines = [Line(name, [n.bins[i] / n.rows for i in used], colour, "columns") for name, n, colour in sides]
    labels = [cells.bin_label(shown.binning.bins[i].label) for i in used]
    return Plot(phrase("pack.chart.distribution"), labels, lines, "rate", is_shares=True)


def _by_month(figures: MonitorFigures, score: FactorFigures, results: Sequence[WindowResult | None]) -> Table:
    def row(key: str, figure: Callable[[WindowResult], float | None], unit: Unit) -> list[Cell]:
        return [Cell(phrase(key)), *(Cell(figure(result) if result else None, unit) for result in results)]

    latest = [standing.latest for standing in score.by_month.values()]
    rows = [
        [Cell(phrase("pack.psi.baseline")), *(cells.month_cell(figures, score, month) for month in figures.months)],
        [Cell(phrase("pack.psi.month")), *(cells.window_cell(figures, s.change) for s in score.by_month.values())],
        row("report.rows", lambda r: r.rows, "number"),
        *([counted_row(figures)] if figures.monitor.calendar.length != "month" else []),
        row("pack.cutoff", lambda r: r.approvals.cutoff, "number"),
        [Cell(phrase("report.approval")), *(cells.pass_rate_cell(figures, each) for each in latest)],
        row("pack.baseline_pass_rate", lambda r: r.approvals.baseline_passed.rate, "rate"),
        [Cell(phrase("outcome.approval_rate")), *(cells.approval_rate_cell(figures, each) for each in latest)],
        row("pack.baseline_approval_rate", lambda r: r.approvals.baseline_approved.rate, "rate"),
    ]
    rows = [each for each in rows if any(cell.value is not None for cell in each[1:])]
    columns = cells.across("", list(map(str, figures.months)))
    return Table(phrase("pack.table.score"), columns, rows, cells.footnotes(rows), cells.colour_key(rows))


def _rate_charts(figures: MonitorFigures, results: Sequence[WindowResult | None]) -> Iterator[Plot]:
    passed = [r and (r.approvals.passed, r.approvals.baseline_passed) for r in results]
    approved = [r and (r.approvals.approved, r.approvals.baseline_approved) for r in results]
    for key, shares in (("report.approval", passed), ("outcome.approval_rate", approved)):
        now, before = ([pair[side].rate if pair else None for pair in shares] for side in (0, 1))
        if any(rate is not None for rate in now):
            lines = [Line(phrase(key), now, "blue"), Line(phrase("report.baseline"), before, "quiet", "dashed")]
            yield Plot(phrase(key), list(map(str, figures.months)), lines, "rate")


def _distribution(figures: MonitorFigures, results: Sequence[WindowResult | None], shown: WindowResult) -> Table:
    """On the latest bins. A month that was counted on others has no shares."""
    bins = shown.binning.bins
    sides = [shown.baseline, *(r.current if r and r.binning.bins == bins else None for r in results)]
    rows = [
        [Cell(cells.bin_label(bins[i].label)), *(Cell(n.bins[i] / n.rows if n else None, "rate") for n in sides)]
        for i in _used_bins([side for side in sides if side])
    ]
    notes = [phrase("pack.note.other_bins")] if any(r and r.binning.bins != bins for r in results) else []
    columns = cells.across(phrase("report.bin"), [phrase("report.baseline"), *map(str, figures.months)])
    return Table(phrase("pack.table.distribution"), columns, rows, notes)
