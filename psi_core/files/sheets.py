"""A text file or a worksheet as a header, and blocks of rows whose cells are still text."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.csv as arrow_csv
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from psi_core.config.source import FileOptions
from psi_core.decoding import encoding_of
from psi_core.errors import InputError
from psi_core.files.cells import marks_shown, readings
from psi_core.files.formats import open_bytes, reading
from psi_core.files.header import column_key, find_header, is_below_table, trim
from psi_core.logs import get_logger
from psi_core.stats.numbers import category_name
from psi_core.wording import phrase

logger = get_logger(__name__)
_HEAD_ROWS, _HEAD_CELLS, _SAMPLE_ROWS = 200, 2_000, 40
_BLOCK_BYTES, _BLOCK_CELLS = 1 << 24, 1 << 21
_SEPARATOR_LINE = re.compile(r'\ufeff?"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
# The first stands for none, as in a file with one column. Of two that fit equally well, the earlier is taken.
_DELIMITERS = "\x1f;,\t|"
# Each row with the number of the line that it ends on.
Rows = Iterable[tuple[int, list[str]]]
csv.field_size_limit(max(csv.field_size_limit(), 1 << 21))


class Sheet(NamedTuple):
    header: list[str]
    marks: set[str]
    """The decimal marks that its first rows show."""
    delimiter: str | None
    blocks: Iterator[list[pa.Array]]


@contextmanager
def open_sheet(path: Path, options: FileOptions) -> Iterator[Sheet]:
    with reading(path), open_bytes(path) as stream:
        start = stream.read(_BLOCK_BYTES) + stream.readline()
        stream.seek(0)
        if start[:4] in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            rows = _worksheet_rows(path, stream, options.sheet)
            header, end, marks = _top(path, head := list(islice(rows, _HEAD_ROWS)))
            yield Sheet(header, marks, None, _blocks(path, header, chain(head[end:], rows)))
            return
        # UTF-16 needs an even number of bytes.
        encoding = options.encoding or encoding_of(start + b"\n" * (len(start) % 2), "utf_16_le", "utf_16_be", "cp1252")
        try:
            yield _text_sheet(path, TextIOWrapper(stream, encoding, newline=""), options.delimiter)
        except UnicodeError:
            raise InputError(phrase("error.mixed_encoding", path=path, encoding=encoding)) from None


def _text_sheet(path: Path, text: IO[str], given: str | None) -> Sheet:
    from clevercsv import detect_pattern, dialect

    lines = ["" if _SEPARATOR_LINE.fullmatch(line) else line.lstrip("\ufeff") for line in islice(text, _HEAD_ROWS)]
    # A plain title says nothing of the delimiter, and nor does a line that is one number, such as 1,5.
    sample = "".join([line for line in lines if re.search(r'[\t;|,"]', line) and not readings(line)][:_SAMPLE_ROWS])
    scores = {mark: detect_pattern.pattern_score(sample, dialect.SimpleDialect(mark, '"', "")) for mark in _DELIMITERS}
    delimiter = given.replace("\\t", "\t") if given else max(scores, key=scores.__getitem__)
    # A space after every delimiter is part of the delimiter.
    spaced = delimiter == " " or sample.count(f"{delimiter} ") > 0.9 * sample.count(delimiter) > 1
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced)
    head = split(lines)
    header, end, marks = _top(path, ((head.line_num, row) for row in head))

    def rows(rest: Iterable[str], above: int) -> Rows:
        reader, line = split(rest, strict=True), above
        try:
            for row in reader:
                yield (line := above + reader.line_num), row
        except csv.Error as error:
            raise InputError(phrase("error.bad_quotes", path=path, line=line + 1, detail=str(error))) from None

    def blocks(block: list[str], above: int) -> Iterator[list[pa.Array]]:
        while block and not spaced and (columns := _regular(block, header, delimiter)):
            yield columns
            block, above = text.readlines(_BLOCK_BYTES), above + len(block)
        yield from _blocks(path, header, rows(chain(block, text), above))

    return Sheet(header, marks, delimiter, blocks(lines[end:] + text.readlines(_BLOCK_BYTES), end))


def _top(path: Path, numbered: Rows) -> tuple[list[str], int, set[str]]:
    """The header, the line that it ends on, and the decimal marks below it."""
    ends, rows = zip(*numbered, (0, []), strict=True)
    rows = rows[: max(12, _HEAD_CELLS // max(1, *map(len, rows)))]
    if (index := find_header(rows)) is None:
        raise InputError(phrase("error.no_header", path=path))
    header = rows[index]
    while not trim(header[-1]) and not any("".join(row[len(header) - 1 :]).strip() for row in rows[index:]):
        header = header[:-1]
    if len(header) == 1 and min(len("".join(row).split()) for row in rows[index:] if row) > 2:
        raise InputError(phrase("error.spaced", path=path))
    cells = [cell for row in rows[index + 1 :] if len(row) >= len(header) for cell in row if "." in cell or "," in cell]
    return header, ends[index], marks_shown(map(readings, cells[:_HEAD_ROWS]))


def _regular(lines: list[str], header: list[str], delimiter: str) -> list[pa.Array] | None:
    """The columns, if each line that is not blank is a whole row of data. Arrow splits those five times faster."""
    lines = [line for line in lines if line.strip(f'"{delimiter} \t\r\n')]
    types = {str(place): pa.string() for place in range(len(header))}
    try:
        table = arrow_csv.read_csv(
            BytesIO(data := "".join(lines).encode()),
            arrow_csv.ReadOptions(column_names=list(types), block_size=len(data) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
        last = next(csv.reader(lines[-1:], delimiter=delimiter, strict=True))
    except (ValueError, csv.Error):
        return None
    repeats_header = any(trim(cell or "") == trim(header[-1]) for cell in table[-1].unique().to_pylist())
    if len(header) == 1 or len(table) != len(lines) or repeats_header or is_below_table(last, len(header), True):
        return None
    return [column.combine_chunks() for column in table.columns]


def _blocks(path: Path, header: list[str], numbered: Rows) -> Iterator[list[pa.Array]]:
    rows = _table_rows(path, header, numbered)
    while block := list(islice(rows, _BLOCK_CELLS // len(header))):
        yield [pa.array([cell or None for cell in column], pa.string()) for column in zip(*block, strict=True)]


def _table_rows(path: Path, header: list[str], numbered: Rows) -> Iterator[list[str]]:
    """Without blank rows, the further headers of joined exports, and the notes or totals below the table."""
    width, names, held = len(header), trim("".join(header)), list[tuple[int, list[str]]]()
    for line, row in numbered:
        held.append((line, row))
        # Such rows wait, and count only if the table goes on below them.
        if not row or (is_below_table(row, width, len(held) > 1) if "".join(row).strip() else width > 1):
            continue
        for at, cells in held:
            if width > 1 and trim("".join(cells)) in ("", names):
                continue
            if len(cells or [""]) < width or "".join(cells[width:]).strip():
                raise InputError(phrase("error.wrong_width", path=path, line=at, cells=len(cells), width=width))
            # With one column, an empty line amid the rows is how a missing value is written.
            yield cells[:width] or [""]
        held = []
    if skipped := [line for line, row in held if "".join(row).strip()]:
        logger.warning("%s: skipped the notes or totals below the table, from line %d.", path, skipped[0])


def _worksheet_rows(path: Path, stream: IO[bytes], name: str | None) -> Iterator[tuple[int, list[str]]]:
    with CalamineWorkbook.from_filelike(stream) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=True)
        if name is None:
            shown = [tab.name for tab in book.sheets_metadata if tab.visible == SheetVisibleEnum.Visible]
            sheets = [sheet for sheet in map(load, shown) if sheet.height]
            # A shorter sheet of one column is a page of notes.
            longest = max((sheet.height for sheet in sheets if sheet.width > 1), default=0)
            sheets = [sheet for sheet in sheets if sheet.width > 1 or sheet.height >= longest]
        else:
            sheets = [load(tab) for tab in book.sheet_names if column_key(tab) == column_key(name)]
        if len(sheets) > 1 or (name and not sheets):
            raise InputError(phrase("error.which_sheet", path=path, names=list(book.sheet_names)))
        for sheet in sheets:
            # Cells merged down a column all hold the top one's value.
            left, above, ranges = (sheet.start or (0, 0))[1], list[str](), sheet.merged_cell_ranges
            merged = {(row + 1, at - left) for (top, at), (bottom, _) in ranges for row in range(top, bottom)}
            for row, cells in enumerate(sheet.iter_rows()):
                above = [above[at] if (row, at) in merged else _cell_text(cell) for at, cell in enumerate(cells)]
                yield row + 1, above


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A number cell is never ambiguous, so 1.234 must not look like a thousand and more.
    return re.sub(r"^-?[1-9]\d{0,2}\.\d{3}$", r"\g<0>0", category_name(cell))
