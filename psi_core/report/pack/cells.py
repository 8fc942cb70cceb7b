"""The cells and columns that several of the pack's tables have."""

from collections.abc import Iterable, Sequence

from psi_core.report.pack.document import PAGE_WIDTH, Cell, Column
from psi_core.report.pack.figures import FactorFigures, MonitorFigures
from psi_core.report.pack.status import Status, state_in_pack
from psi_core.report.series import STATES, State
from psi_core.stats.severity import SEVERITIES
from psi_core.windows.reading import JudgedWindow
from psi_core.windows.window import Window
from psi_core.wording import Phrase, Text, phrase

PARTIAL, REFITTED, NEW_CUTOFF = "*", "†", "‡"
_NOTES = {PARTIAL: "pack.note.partial", REFITTED: "pack.note.refitted", NEW_CUTOFF: "pack.note.cutoff"}
_STATUS_COLOURS: dict[Status, str] = {"stable": "sound", "watch": "slight", "unknown": "no_data", "action": "severe"}
_FIGURE, _WIDE_FIGURE, _WIDEST_NAME = 9, 18, 52


def status_cell(status: Status) -> Cell:
    return Cell(phrase(f"pack.status.{status}"), colour=_STATUS_COLOURS[status], is_strong=True)


def state_cell(state: State) -> Cell:
    name = phrase(f"term.severity.{state}" if state in SEVERITIES else f"term.verdict.{state}")
    return Cell(name, colour=None if state == "stable" else state)


def psi_cell(judgement: JudgedWindow | None, mark: str = "") -> Cell:
    if judgement is None:
        return Cell()
    return Cell(judgement.result.psi, "psi", state_cell(state_in_pack(judgement)).colour, mark)


def month_cell(figures: MonitorFigures, factor: FactorFigures, month: Window) -> Cell:
    """Its PSI against the baseline, marked where the baseline is new or the factor lacks some of the month."""
    standing, before = factor.by_month[month], factor.by_month.get(month.before)
    if standing.latest is None:
        return Cell()
    parts = [*(before.parts[-1:] if before else ()), *standing.parts]
    if len({part.result.version.version for part in parts}) > 1:
        return psi_cell(standing.latest, REFITTED)
    return window_cell(figures, standing.latest)


def window_cell(figures: MonitorFigures, judgement: JudgedWindow | None) -> Cell:
    """Its PSI, marked where it lacks some of the window."""
    return psi_cell(judgement, _partial(figures, judgement) if judgement else "")


def pass_rate_cell(figures: MonitorFigures, judgement: JudgedWindow | None) -> Cell:
    if judgement is None or (rate := judgement.result.approvals.passed.rate) is None:
        return Cell()
    return Cell(
        rate, "rate", mark=NEW_CUTOFF if judgement.result.coverage.new_cutoff_from else _partial(figures, judgement)
    )


def approval_rate_cell(figures: MonitorFigures, judgement: JudgedWindow | None) -> Cell:
    if judgement is None or (rate := judgement.result.approvals.approved.rate) is None:
        return Cell()
    return Cell(rate, "rate", mark=_partial(figures, judgement))


def _partial(figures: MonitorFigures, judgement: JudgedWindow) -> str:
    sides = filter(None, (judgement.result.coverage, judgement.result.against))
    return PARTIAL if any(len(side.periods) < len(figures.periods_with_rows(side.window)) for side in sides) else ""


def colour_key(rows: Iterable[Sequence[Cell]]) -> list[Cell]:
    used = {cell.colour for row in rows for cell in row} | set(SEVERITIES[1:])
    return [state_cell(state) for state in STATES if state in used]


def footnotes(rows: Iterable[Sequence[Cell]]) -> list[Phrase]:
    marks = {cell.mark for row in rows for cell in row}
    return [phrase(key) for mark, key in _NOTES.items() if mark in marks]


def across(first: Text, headings: Sequence[Text]) -> list[Column]:
    """A column of names, then one for each period. Fewer periods get wider columns."""
    width = max(_FIGURE, min(_WIDE_FIGURE, (PAGE_WIDTH - 40) // len(headings)))
    rest = min(_WIDEST_NAME, PAGE_WIDTH - width * len(headings))
    return [Column(first, rest, is_text=True), *(Column(heading, width) for heading in headings)]


def bin_label(label: str) -> Phrase:
    return phrase("term.label", label=label)
