"""Draws a document as an Excel workbook that is ready to print. No cell is a formula, and charts are native."""

import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import accumulate, pairwise
from math import ceil
from pathlib import Path
from typing import Any

import xlsxwriter
from rich.cells import cell_len

from psi_core.limits import MAX_BINS
from psi_core.report.pack.document import (
    PAGE_WIDTH,
    Block,
    Cell,
    Chapter,
    Document,
    Line,
    Plot,
    Plots,
    Points,
    Section,
    Table,
)
from psi_core.report.templating import ASSETS
from psi_core.report.workbook import write_text
from psi_core.wording import Language, Text, phrase, worded

# A part of the page's width in pixels, and heights in points.
_PIXELS, _LINE, _PADDING, _FORM_ROW, _CHART, _GAP = 7.5, 13.5, 4, 40, 250, 10
# What a landscape A4 sheet holds at the scale that fits the page's width.
_PAGE_HEIGHT = 590
_A4 = 9
_LEVEL_LABELS = 7
_NUMBERS = {
    "psi": ("0.000",),
    "rate": ("[<0.01]0.00%", "0.0%"),
    "number": ("#,##0",),
    "signed": ("+0.0", "−0.0", "0.0"),
}
_FONTS = {"en": "Arial", "zh": "Microsoft YaHei"}
_NOT_IN_A_SHEET_NAME = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
_LONGEST_SHEET_NAME = 31


@cache
def _colours() -> dict[str, str]:
    return dict(
        re.findall(
            r"--(\w+): (#[0-9a-f]{6})",
            "".join((ASSETS / name).read_text("utf-8") for name in ("base.css", "document.css")),
        )
    )


def write_sheets(path: Path, document: Document, language: Language) -> None:
    with xlsxwriter.Workbook(path, {"tmpdir": path.parent}) as workbook:
        workbook.set_properties({"title": worded(document.title, language)})
        book = _Book(workbook, document, language)
        pages = [
            _Page(book, chapter, section, f"{number}.{place}" if len(chapter.sections) > 1 else str(number or ""))
            for number, chapter in enumerate(document.chapters)
            for place, section in enumerate(chapter.sections, 1)
        ]
        for page in pages:
            page.draw()


class _Book:
    """The styles, and the last sheet, which holds the charts' figures."""

    def __init__(self, workbook: Any, document: Document, language: Language) -> None:
        self.workbook, self.document, self.language = workbook, document, language
        self.style = cache(self._style)
        self._data: Any = None
        self._data_row = 0

    def _style(self, **properties: Any) -> Any:
        plain = {"font_name": _FONTS[self.language], "font_size": 10, "font_color": _colours()["ink"]}
        return self.workbook.add_format(plain | {"valign": "vcenter", "text_wrap": True} | properties)

    def chart(self, plot: Plot) -> Any:
        guides = [
            Line(f"{worded(name, self.language)} {value:g}", [value] * len(plot.labels), colour, "dashed")
            for name, value, colour in plot.guides
        ]
        lines = [line for line in (*plot.lines, *guides) if any(value is not None for value in line.values)]
        sheet, top = self._add_data(plot, lines or plot.lines)
        chart = self.workbook.add_chart({"type": "column" if plot.lines[0].style == "columns" else "line"})
        for row, line in enumerate(lines or plot.lines, top + 1):
            last = len(plot.labels)
            places = {
                "name": [sheet, row, 0],
                "categories": [sheet, top, 1, top, last],
                "values": [sheet, row, 1, row, last],
            }
            chart.add_series(places | _look(line))
        font = {"name": _FONTS[self.language], "size": 9, "color": _colours()["quiet"]}
        rule = {"color": _colours()["rule"]}
        title_font = font | {"size": 11, "bold": True, "color": _colours()["ink"]}
        chart.set_title({"name": worded(plot.title, self.language), "name_font": title_font})
        slant = {"rotation": -45} if len(plot.labels) > _LEVEL_LABELS and not plot.is_shares else {}
        chart.set_x_axis({"num_font": font | slant, "line": rule, "text_axis": True})
        grid = {"visible": True, "line": rule}
        ticks = {"psi": "0.00", "rate": "0.0%", "number": "#,##0"}[plot.unit]
        chart.set_y_axis(
            {"num_font": font, "num_format": ticks, "min": 0, "line": {"none": True}, "major_gridlines": grid}
        )
        chart.set_legend({"position": "bottom", "font": font})
        chart.set_chartarea({"border": {"none": True}})
        return chart

    def _add_data(self, plot: Plot, lines: Sequence[Line]) -> tuple[str, int]:
        """Gives the sheet's name, and the row of the labels."""
        name, top = worded(phrase("pack.sheet.chart_data"), self.language), self._data_row
        if self._data is None:
            self._data = self.workbook.add_worksheet(name)
            self._data.set_column(0, 0, 36)
            self._data.set_column(1, MAX_BINS, 12)
            self._data.set_landscape()
            self._data.set_paper(_A4)
            self._data.fit_to_pages(1, 0)
        for column, label in enumerate([plot.title, *plot.labels]):
            heading = self.style(bold=True, bottom=1, align="right" if column else "left")
            write_text(self._data, top, column, worded(label, self.language), heading)
        for row, line in enumerate(lines, top + 1):
            write_text(self._data, row, 0, worded(line.name, self.language), self.style())
            self._data.write_row(row, 1, line.values, self.style(num_format=";".join(_NUMBERS[plot.unit])))
        self._data_row += len(lines) + 2
        return name, top


def _look(line: Line) -> dict[str, Any]:
    colour = {"color": _colours()[line.colour]}
    if line.style == "columns":
        return {"fill": colour, "gap": 60}
    if line.style == "dashed":
        return {"line": colour | {"width": 1, "dash_type": "dash"}}
    return {"line": colour | {"width": 1.75}, "marker": {"type": "circle", "size": 5, "fill": colour, "border": colour}}


class _Page:
    """A section's sheet. Its columns are cut wherever any of its tables' are, and a cell is merged across its share."""

    def __init__(self, book: _Book, chapter: Chapter, section: Section, number: str) -> None:
        self._book, self._chapter, self._section, self._number = book, chapter, section, number
        name = _NOT_IN_A_SHEET_NAME.sub(" ", f"{number} {self._worded(section.name)}").strip()
        self._sheet = book.workbook.add_worksheet(name[:_LONGEST_SHEET_NAME].strip())
        tables = [block for block in section.blocks if isinstance(block, Table)]
        # A sheet of one column is not scaled to the page.
        inner = {edge for table in tables for edge in _edges(table)} or {PAGE_WIDTH // 2}
        self._edges = sorted({0, PAGE_WIDTH, *inner})
        self._row, self._height = 0, 0.0
        self._breaks: list[int] = []

    def _worded(self, text: Text) -> str:
        return worded(text, self._book.language)

    def draw(self) -> None:
        sheet, chapter, document = self._sheet, self._chapter, self._book.document
        for column, (left, right) in enumerate(pairwise(self._edges)):
            sheet.set_column_pixels(column, column, round(right * _PIXELS) - round(left * _PIXELS))
        banner = {"bg_color": _colours()["navy"], "font_color": "#ffffff", "indent": 1}
        if not self._number:
            self._line(document.title, 34, bold=True, font_size=18, **banner)
            self._line(document.about, 22, **banner)
        heading = phrase("pack.chapter", number=self._number.partition(".")[0], title=chapter.title)
        self._line(
            heading if self._number else chapter.title, 30, bold=True, font_size=14, **(banner if self._number else {})
        )
        if chapter.status:
            self._line(
                phrase("pack.beside", one=chapter.status.value, other=chapter.subtitle),
                20,
                indent=1,
                **_fill(chapter.status),
            )
        elif chapter.subtitle:
            self._line(chapter.subtitle, bold=True)
        for block in self._section.blocks:
            self._block(block)
        self._set_up_printing()

    def _set_up_printing(self) -> None:
        sheet = self._sheet
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.set_paper(_A4)
        sheet.set_margins(left=0.45, right=0.45, top=0.45, bottom=0.6)
        sheet.fit_to_pages(1, 0)
        sheet.print_area(0, 0, self._row - 1, len(self._edges) - 2)
        sheet.set_h_pagebreaks(self._breaks)
        # In a footer, & starts a code.
        about = f"{self._worded(self._book.document.title)} · {self._worded(self._chapter.title)}"[:100]
        sheet.set_footer(f"&L&8 {about.replace('&', '&&')}&R&8&P / &N", {"margin": 0.3})

    def _next_row(self, height: float) -> None:
        self._sheet.set_row(self._row, min(height, 409))
        self._row, self._height = self._row + 1, self._height + height

    def _keep_together(self, height: float) -> None:
        """Starts a page for a block that would be cut, unless it is too long for any."""
        if self._height + height > _PAGE_HEIGHT and (height < _PAGE_HEIGHT or self._height > _PAGE_HEIGHT / 3):
            self._breaks.append(self._row)
            self._height = 0

    def _write(self, left: int, right: int, value: str | float | date, style: Any) -> None:
        first, last = self._edges.index(left), self._edges.index(right) - 1
        if last > first:
            self._sheet.merge_range(self._row, first, self._row, last, "", style)
        if isinstance(value, str):
            write_text(self._sheet, self._row, first, value, style)
        else:
            self._sheet.write(self._row, first, value, style)

    def _line(self, text: Text, height: float = 0, **look: Any) -> None:
        words = self._worded(text)
        self._write(0, PAGE_WIDTH, words, self._book.style(**look))
        self._next_row(max(height, _height_of(words, PAGE_WIDTH * 10 / look.get("font_size", 10))))

    def _block(self, block: Block) -> None:
        self._next_row(_GAP)
        if isinstance(block, Plots):
            self._plots(block)
        elif isinstance(block, Points):
            self._title(block.title)
            for line in block.lines:
                self._line(f"• {self._worded(line)}" if len(block.lines) > 1 else line)
        else:
            self._table(block)

    def _title(self, title: Text) -> None:
        if title:
            self._line(title, 22, bold=True, font_size=11)

    def _plots(self, block: Plots) -> None:
        self._keep_together(_CHART)
        width = PAGE_WIDTH * _PIXELS / len(block.plots)
        for place, plot in enumerate(block.plots):
            chart = self._book.chart(plot)
            chart.set_size({"width": width - 4, "height": _CHART * 4 / 3 - 4})
            options = {"x_offset": round(place * width), "description": self._worded(plot.title)}
            self._sheet.insert_chart(self._row, 0, chart, options)
        self._next_row(_CHART)

    def _table(self, table: Table) -> None:
        headings = [Cell(column.heading) for column in table.columns]
        heights = [self._row_height(table, row) for row in (headings, *table.rows)]
        # Two lines each for the title, the colour key and every note.
        extras = len(table.notes) + (2 if table.key else 1)
        self._keep_together(sum(heights) + 2 * _LINE * extras)
        top_row = self._row
        self._title(table.title)
        if table is self._section.blocks[-1] and not table.is_form:
            self._sheet.repeat_rows(top_row, self._row)
        if len(self._section.blocks) == 1:
            self._sheet.freeze_panes(self._row + 1, 0)
        quiet, rule = _colours()["quiet"], _colours()["rule"]
        self._cells(table, headings, bold=True, font_size=9, font_color=quiet, bottom=1, bottom_color=quiet)
        self._next_row(heights[0])
        for row, height in zip(table.rows, heights[1:], strict=True):
            self._cells(table, row, bottom=1, bottom_color=quiet if table.is_form else rule)
            self._next_row(_FORM_ROW if table.is_form else height)
        if table.key:
            self._key(table.key)
        for note in table.notes:
            self._line(note, font_size=9, font_color=quiet)

    def _row_height(self, table: Table, row: Sequence[Cell]) -> float:
        pairs = zip(row, table.columns, strict=True)
        return max(_height_of(cell.shown(self._book.language), column.width) for cell, column in pairs)

    def _cells(self, table: Table, row: Sequence[Cell], **look: Any) -> None:
        edges = [0, *_edges(table)]
        for cell, column, left, right in zip(row, table.columns, edges, edges[1:], strict=False):
            own = look | _fill(cell) | {"align": "left" if column.is_text else "right"}
            if isinstance(cell.value, date | int | float):
                # A figure that is too wide is made smaller, where Excel would show ####.
                own |= {"text_wrap": False, "shrink": True, "num_format": _format_of(cell)}
                # Excel would give a sign to what rounds to zero.
                is_zero = cell.unit == "signed" and cell.shown(self._book.language) == "0.0"
                self._write(left, right, 0 if is_zero else cell.value, self._book.style(**own))
            else:
                is_flush = left == 0 and column.is_text and not cell.colour
                own["indent"] = 0 if is_flush else 1
                self._write(left, right, cell.shown(self._book.language), self._book.style(**own))

    def _key(self, key: Sequence[Cell]) -> None:
        plain = self._book.style(font_size=9, font_color=_colours()["quiet"])
        pieces = []
        for cell in key:
            swatch = self._book.style(font_color=_colours()[str(cell.colour)])
            pieces += [swatch, "■ ", plain, f"{cell.shown(self._book.language)}    "]
        self._write(0, PAGE_WIDTH, "", plain)
        self._sheet.write_rich_string(self._row, 0, *pieces, plain)
        self._next_row(_LINE + _PADDING)


def _format_of(cell: Cell) -> str:
    """A footnote's sign is part of the format, so that the cell stays a number. Otherwise `_0` leaves room for one."""
    if isinstance(cell.value, date):
        return "yyyy-mm-dd_0"
    is_fraction = cell.unit == "number" and isinstance(cell.value, float) and not cell.value.is_integer()
    ending = f'"{cell.mark}"' if cell.mark else "_0"
    forms = ["0.0#####"] if is_fraction else _NUMBERS[cell.unit]
    return ";".join(form + ending for form in forms)


def _edges(table: Table) -> list[int]:
    return list(accumulate(column.width for column in table.columns))


def _height_of(text: str, width: float) -> float:
    """Excel does not fit a row to a merged cell. A part of the page's width holds about one character."""
    return _PADDING + _LINE * sum(max(ceil(cell_len(line) / (width * 1.05 - 0.5)), 1) for line in text.split("\n"))


def _fill(cell: Cell) -> dict[str, Any]:
    look: dict[str, Any] = {"bold": True} if cell.is_strong else {}
    if cell.colour:
        look["bg_color"] = _colours()[cell.colour]
    return look | ({"font_color": "#ffffff"} if cell.colour == "severe" else {})
