"""A document as data: sections of tables, charts and lines. The page and the workbook both draw this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import accumulate, pairwise
from typing import ClassVar, Literal

from psi_core.report.charts import Chart, Guide, Series, share_chart, time_chart
from psi_core.wording import Language, Text, worded
from psi_core.wording.formats import FORMATS

# Columns' widths are parts of this, which is the width of the page.
PAGE_WIDTH = 160
# The names of number formats.
Unit = Literal["psi", "rate", "number", "signed"]


@dataclass(frozen=True)
class Cell:
    value: Text | float | date | None = None
    unit: Unit = "number"
    colour: str | None = None
    """A state of the stylesheet, such as `severe`."""
    mark: str = ""
    """A footnote's sign."""
    is_strong: bool = False

    def shown(self, language: Language) -> str:
        if self.value is None:
            return "–"
        if isinstance(self.value, date):
            return self.value.isoformat()
        return FORMATS[self.unit](self.value) if isinstance(self.value, int | float) else worded(self.value, language)


@dataclass(frozen=True)
class Column:
    heading: Text
    width: int
    is_text: bool = False
    """Text stands at the left and wraps. Figures stand at the right."""


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    title: Text
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[Text] = ()
    key: Sequence[Cell] = ()
    """What its colours mean."""
    is_form: bool = False
    """Its rows leave room to write in."""

    @property
    def width(self) -> int:
        return sum(column.width for column in self.columns)

    def without_empty_columns(self) -> Table:
        """The other columns widen to fill the page."""
        kept = [i for i in range(len(self.columns)) if any(row[i].value is not None for row in self.rows)]
        edges = list(accumulate((self.columns[i].width for i in kept), initial=0))
        edges = [round(edge * PAGE_WIDTH / edges[-1]) for edge in edges]
        columns = [
            replace(self.columns[i], width=right - left) for i, (left, right) in zip(kept, pairwise(edges), strict=True)
        ]
        return replace(self, columns=columns, rows=[[row[i] for i in kept] for row in self.rows])


@dataclass(frozen=True)
class Line:
    """A series of a chart."""

    name: Text
    values: Sequence[float | None]
    colour: str
    style: Literal["line", "dashed", "columns"] = "line"


@dataclass(frozen=True)
class Plot:
    title: Text
    labels: Sequence[Text]
    lines: Sequence[Line]
    unit: Literal["psi", "rate", "number"]
    guides: Sequence[tuple[Text, float, str]] = ()
    """Levels across it: the name, value and colour of each."""
    is_shares: bool = False
    """Its labels are bins, and not periods."""

    def description(self, language: Language) -> Chart:
        labels = [worded(label, language) for label in self.labels]
        series = [Series(worded(line.name, language), line.values, line.colour, line.style) for line in self.lines]
        if self.is_shares:
            return share_chart(labels, series)
        guides = [Guide(worded(name, language), value, colour) for name, value, colour in self.guides]
        return time_chart(labels, series, unit=self.unit, guides=guides)


@dataclass(frozen=True)
class Plots:
    """Side by side."""

    kind: ClassVar[str] = "plots"
    plots: Sequence[Plot]


@dataclass(frozen=True)
class Points:
    kind: ClassVar[str] = "points"
    title: Text
    lines: Sequence[Text]


Block = Table | Plots | Points


@dataclass(frozen=True)
class Section:
    """A sheet of the workbook. Only its last table may be longer than a page."""

    name: Text
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Chapter:
    title: Text
    sections: Sequence[Section]
    subtitle: Text = ""
    status: Cell | None = None
    starts_a_page: bool = True


@dataclass(frozen=True)
class Document:
    title: Text
    about: Text
    """What it covers, and when it was made."""
    chapters: Sequence[Chapter]
    """The first is the summary, which has no number."""
