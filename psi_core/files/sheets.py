"""A text file or a worksheet as a header, and blocks of rows whose cells are still text."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from python_calamine import CalamineWorkbook, SheetVisibleEnum

from psi_core.config.source import FileOptions
from psi_core.decoding import as_utf8
from psi_core.errors import InputError
from psi_core.files.cells import marks_shown, readings, without_numbers
from psi_core.files.formats import first_bytes, open_bytes, reading
from psi_core.files.header import column_key, find_header, has_one_column, is_below_table, is_units, trim
from psi_core.logs import get_logger
from psi_core.stats.numbers import category_name
from psi_core.wording import phrase

logger = get_logger(__name__)
_HEAD_ROWS, _HEAD_CELLS, _SAMPLE_LINES = 200, 2_000, 5
_BLOCK_BYTES, _BLOCK_CELLS = 1 << 24, 1 << 21
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_DELIMITER, _NO_DELIMITER = re.compile("[,;\t|]"), "\x1f"
_SEVERAL = re.compile(r"[;\t|]|\S +\S+ +\S")
# CleverCSV changes a global limit while it works.
_DETECTING = Lock()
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
        if first_bytes(path).startswith(_WORKBOOK_STARTS):
            rows = _worksheet_rows(path, stream, options.sheet)
            header, end, marks = _top(path, head := list(islice(rows, _HEAD_ROWS)))
            yield Sheet(header, marks, None, _blocks(path, header, chain(head[end:], rows)))
        else:
            with as_utf8(path, stream, options.encoding) as utf8:
                yield _text_sheet(path, utf8, options.delimiter)


def _delimiter(lines: list[str]) -> str:
    from clevercsv import Detector

    # The header tells most, and many rows would outvote it.
    sample = islice(filter(_DELIMITER.search, map(without_numbers, lines)), _SAMPLE_LINES)
    with _DETECTING:
        dialect = Detector().detect("".join(sample).replace("\0", ""), ",;\t|")
    delimiter = dialect.delimiter if dialect and dialect.delimiter else _NO_DELIMITER
    return _NO_DELIMITER if has_one_column(lines, delimiter) else delimiter


def _text_sheet(path: Path, stream: IO[bytes], given: str | None) -> Sheet:
    first = b"".join(islice(stream, _HEAD_ROWS))
    lines = ["" if _SEPARATOR_LINE.fullmatch(line) else line for line in islice(_lines([first]), _HEAD_ROWS)]
    delimiter = given.replace("\\t", "\t") if given else _delimiter(lines)
    # A space after every delimiter is part of the delimiter.
    start = "".join(lines)
    spaced = delimiter == " " or start.count(f"{delimiter} ") > 0.9 * start.count(delimiter) > 1
    split = partial(csv.reader, delimiter=delimiter, skipinitialspace=spaced)
    head = split(lines)
    header, end, marks = _top(path, ((head.line_num, row) for row in head))
    if delimiter == _NO_DELIMITER and all(_SEVERAL.search(line) for line in lines[end - 1 :] if line.strip()):
        raise InputError(phrase("error.unclear_delimiter", path=path))

    def rows(rest: Iterable[str], above: int) -> Rows:
        reader, line = split(rest, strict=True), above
        try:
            for row in reader:
                yield (line := above + reader.line_num), row
        except csv.Error as error:
            raise InputError(phrase("error.bad_quotes", path=path, line=line + 1, detail=str(error))) from None

    def blocks(block: bytes, above: int) -> Iterator[list[pa.Array]]:
        while block := b"".join([block, stream.read(_BLOCK_BYTES), stream.readline()]):
            if spaced or not (columns := _regular(block, header, delimiter)):
                break
            yield columns
            block, above = b"", above + len(columns[0])
        yield from _blocks(path, header, rows(_lines(chain([block], stream)), above))

    return Sheet(header, marks, delimiter, blocks(b"".join(first.splitlines(keepends=True)[end:]), end))


def _lines(pieces: Iterable[bytes]) -> Iterator[str]:
    return (line.decode().lstrip("\ufeff") for piece in pieces for line in piece.splitlines(keepends=True))


def _top(path: Path, numbered: Rows) -> tuple[list[str], int, set[str]]:
    """The header, the line that it ends on, and the decimal marks below it."""
    ends, rows = zip(*numbered, (0, []), strict=True)
    rows = rows[: max(12, _HEAD_CELLS // max(1, *map(len, rows)))]
    if (index := find_header(rows)) is None:
        raise InputError(phrase("error.no_header", path=path))
    header = rows[index]
    while not trim(header[-1]) and not any("".join(row[len(header) - 1 :]).strip() for row in rows[index:]):
        header = header[:-1]
    cells = [cell for row in rows[index + 1 :] if len(row) >= len(header) for cell in row if "." in cell or "," in cell]
    end = ends[index + 1] if is_units(rows[index + 1 : index + 3]) else ends[index]
    return header, end, marks_shown(map(readings, cells[:_HEAD_ROWS]))


def _regular(data: bytes, header: list[str], delimiter: str) -> list[pa.Array] | None:
    """The columns, if each line is a whole row of data. Arrow splits those five times faster."""
    data, types = data.rstrip(b"\r\n"), {str(place): pa.string() for place in range(len(header))}
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=list(types), block_size=len(data) + 1, use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
        last = next(csv.reader([data[data.rfind(b"\n") + 1 :].decode()], delimiter=delimiter, strict=True))
    except ValueError, csv.Error:
        return None
    columns = [column.chunk(0) for column in table.columns]
    is_whole = (
        len(header) > 1 and len(table) == data.count(b"\n") + 1 and any(map(_is_all_data, columns, header, strict=True))
    )
    return columns if is_whole and not is_below_table(last, len(header), True) else None


def _is_all_data(column: pa.Array, name: str) -> bool:
    """A blank row or a repeated header would show in every column."""
    return not pc.is_in(pc.utf8_trim(column, " \t\ufeff\u3000"), pa.array([None, "", trim(name)])).true_count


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
