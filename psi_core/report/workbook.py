"""The export as an Excel workbook. It holds values only: no cell is a formula or a link."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from psi_core.errors import InputError
from psi_core.outcomes.figures import OutcomeBin
from psi_core.report.lines import BinLine, CountLine, ExportLines, KeyLine, ResultLine
from psi_core.report.scope import Scope
from psi_core.verdicts.outcomes import OutcomeJudgement
from psi_core.wording import Language, say, shown_label
from psi_core.wording.catalogue import section

MAX_SHEET_ROWS = 1_048_576
_NOTES = ("formula", "empty_half_row", "empty_epsilon", "noise", "rollup", "sheets", "edges")
_WORDED = {"label", "segment_value", "severity", "verdict", "kind", "period_length", "empty_bin_rule"}
_FILLS = {"slight": "#fbe7b2", "moderate": "#f6b26b", "severe": "#e58a80", "muted": "#d5dde8"}
_COLOURED = ("stable", "below_threshold", "drift", "feed_fault")
_WIDE = {"monitor": 18, "factor": 28, "label": 22, "lower": 22, "upper": 22, "failures": 80, "notes": 140}


def require_room(sizes: Iterable[int]) -> None:
    if any(lines >= MAX_SHEET_ROWS for lines in accumulate(sizes)):
        raise InputError(
            f"The counts need more than the {MAX_SHEET_ROWS:,} rows of an Excel sheet. "
            "Use --rollup, a shorter range, or a .csv file."
        )


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """As text, whatever it looks like."""
    if text.startswith("<r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, "<", "r", text[2:], *([style] if style else []))
    else:
        sheet.write_string(row, column, text, style)


class _Sheet:
    def __init__(
        self, book: Any, language: Language, name: str, fields: Sequence[str], more: Sequence[str] = ()
    ) -> None:
        """`fields` are keys of the catalogue; `more` are further headings, as they stand."""
        self._sheet = book.add_worksheet(say(f"export.sheet.{name}", language))
        self._fields, self._language, self._rows = [*fields, *more], language, 0
        header = [*(_heading(field, language) for field in fields), *more]
        for i, (field, title) in enumerate(zip(self._fields, header, strict=True)):
            self._sheet.set_column(i, i, _WIDE.get(field, max(cell_len(title) + 4, 12)))
        self._sheet.freeze_panes(1, 2 if "factor" in fields else 0)
        self.add(header, [book.add_format({"bold": True, "bottom": 1})] * len(header))

    def add(self, cells: Sequence[Any], styles: Sequence[Any] = ()) -> None:
        for i, cell in enumerate(cells):
            style = styles[i] if styles else None
            if self._rows and self._fields[i] in _WORDED:
                cell = _worded_cell(self._fields[i], cell, self._language)
            if not isinstance(cell, str):
                self._sheet.write(self._rows, i, cell, style)
            elif cell:
                write_text(self._sheet, self._rows, i, cell, style)
        self._rows += 1

    def add_filter(self) -> None:
        self._sheet.autofilter(0, 0, self._rows - 1, len(self._fields) - 1)


def _heading(field: str, language: Language) -> str:
    """In English the workbook holds the same names as the CSV file and JSON."""
    if field in section("export", language):
        return say(f"export.{field}", language)
    return field if language == "en" else say(f"outcome.column.{field}", language)


@lru_cache(maxsize=10_000)
def _worded_cell(field: str, cell: str, language: Language) -> str:
    """In English the workbook holds the same codes as the CSV file."""
    if language == "en":
        return cell
    if field in ("label", "segment_value"):
        return shown_label(cell, language)
    if field == "verdict" and f"verdict.{cell}" in section("outcome", language):
        return say(f"outcome.verdict.{cell}", language)
    return say(f"term.{field}.{cell}" if field in ("severity", "verdict") else f"export.{field}.{cell}", language)


def write_workbook(
    path: Path,
    scopes: Sequence[Scope],
    results: Iterable[ExportLines],
    cohorts: Sequence[OutcomeJudgement],
    language: Language,
) -> None:
    columns = sorted({(column, scope.label(column)) for scope in scopes for column in scope.columns})
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "tmpdir": path.parent, "use_zip64": True}
    with xlsxwriter.Workbook(path, options) as book:
        version_key = KeyLine._fields[:3]
        matrix = _Sheet(book, language, "PSI", version_key, more=[label for _, label in columns])
        lines = _Sheet(book, language, "Results", [*KeyLine._fields, *ResultLine._fields])
        counts = _Sheet(book, language, "Counts", [*KeyLine._fields, "bin", "label", *CountLine._fields])
        bins = _Sheet(book, language, "Bins", [*version_key, *BinLine._fields])
        plain = {"num_format": "0.000"}
        styles = {name: book.add_format(plain | {"bg_color": fill}) for name, fill in _FILLS.items()}
        styles["stable"] = book.add_format(plain)
        by_name = {scope.monitor.name: scope for scope in scopes}
        for (monitor, factor), group in groupby(results, key=lambda result: result.key[:2]):
            totals: dict[int, dict[tuple[date, str], ResultLine]] = {}
            for key, result, bin_lines, count_lines in group:
                lines.add([*key, *result])
                for b, count in zip(bin_lines, count_lines, strict=True):
                    counts.add([*key, b.bin, b.label, *count])
                    if key.baseline_version not in totals:
                        # As text: a number in a workbook keeps 16 digits, and an edge may need 17.
                        bins.add([*key[:3], *(repr(cell) if isinstance(cell, float) else cell for cell in b)])
                found = totals.setdefault(key.baseline_version, {})
                if not key.segment_column:
                    found[key.period, by_name[monitor].label(key.period)] = result
            for version, found in totals.items():
                row = [found.get(column) for column in columns]
                fills = [r and styles[r.severity if r.verdict in _COLOURED else "muted"] for r in row]
                matrix.add([monitor, factor, version, *(r and r.psi for r in row)], [None, None, None, *fills])
        periods, outcomes = _periods(book, scopes, language), _outcomes(book, cohorts, language)
        for sheet in (matrix, lines, counts, bins, periods, *outcomes):
            sheet.add_filter()
        notes, wrapped = _Sheet(book, language, "Notes", ["notes"]), book.add_format({"text_wrap": True})
        for note in _NOTES:
            notes.add([say(f"report.method_{note}", language)], [wrapped])


def _periods(book: Any, scopes: Sequence[Scope], language: Language) -> _Sheet:
    sheet = _Sheet(book, language, "Periods", ["monitor", "period", "rows", "failures"])
    for scope in scopes:
        for period, record in scope.records.items():
            failures = "\n".join(say("term.labelled", language, name=f.name, text=f.reason) for f in record.failures)
            sheet.add([scope.monitor.name, period, record.row_count, failures])
    return sheet


def _outcomes(book: Any, cohorts: Sequence[OutcomeJudgement], language: Language) -> list[_Sheet]:
    if not cohorts:
        return []
    require_room(len(judgement.result.version.binning.bins) for judgement in cohorts)
    key = ["monitor", "outcome", "cohort", "factor", "segment"]
    figures = _Sheet(book, language, "Outcomes", list(cohorts[0].to_row()))
    bins = _Sheet(book, language, "Outcome bins", [*key, *OutcomeBin._fields])
    for judgement in cohorts:
        row = judgement.to_row() | {"cohort": judgement.result.cohort}
        figures.add(list(row.values()))
        for b in judgement.result.bins:
            bins.add([*(row[field] for field in key), *b])
    return [figures, bins]
