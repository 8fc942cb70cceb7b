"""Which row names the columns, which rows are no data, and which name is which column."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from statistics import mode

from psi_core.errors import InputError
from psi_core.files.cells import CURRENCY, MISSING
from psi_core.logs import get_logger
from psi_core.personal import looks_personal
from psi_core.wording import phrase

logger = get_logger(__name__)

_VALUE = re.compile(r"[-+($¥￥€£]*\d[-+\d.,/:% )T年月日]*")
_DAY = re.compile(r"(19|20)\d\d([-/.年]\d\d?[-/.月]\d\d?日?|[01]\d[0-3]\d)($|[ T]\d)")
_CLOSING = re.compile(r"(?i)((grand +)?totals?|[合总]\s*计|汇\s*总)[:：]?$|(制表|填表|审核|复核)人?[:：]")
_UNIT = re.compile(rf"(?i)[(\[（]\D+[)\]）]|单位.*|[千万亿]?({CURRENCY})|[%％‰岁年月天次笔分]|个月|(year|month|day)s")
# Neither an interval such as (0,10] nor a word such as 注册 starts a note.
_NOTE = re.compile(r"[#*※]|[(（](?![^,]*,[^,]*[])]$)|(注\d*|备注|说明|notes?|source)\b|[^\d]*[:：]", re.IGNORECASE)


def trim(name: str) -> str:
    return re.sub("[\ufeff\u200b]", "", name).strip()


@lru_cache(maxsize=20_000)
def column_key(name: str) -> str:
    """What two spellings of one column's name share: stray spaces, a BOM and case do not count."""
    return " ".join(trim(name).split()).casefold()


def line_up(headers: Mapping[str, Collection[str]]) -> dict[str, str]:
    """The title of each column that any of the files has, by its key."""
    distinct = {tuple(names): path for path, names in headers.items()}
    titles: dict[str, str] = {}
    for name in chain.from_iterable(distinct):
        titles.setdefault(column_key(name), trim(name))
    if absent := sorted(titles.keys() - set(map(column_key, shortest := min(distinct, key=len)))):
        message = "Columns that a file lacks count as missing there. %s lacks: %s."
        logger.warning(message, distinct[shortest], ", ".join(absent))
    return titles


def pick(path: Path, header: Sequence[str], wanted: Collection[str] | None) -> dict[str, int]:
    """The position of each wanted column, by its key."""
    keys = {column_key(name) for name in (header if wanted is None else wanted)} - {""}
    exact = {column_key(name) for name in header if trim(name) in (wanted or ())}
    places: dict[str, int] = {}
    for place, name in enumerate(header):
        is_wanted = (key := column_key(name)) in keys and (key not in exact or trim(name) in (wanted or ()))
        if is_wanted and places.setdefault(key, place) != place:
            raise InputError(phrase("error.repeated_columns", path=path, names=[repr(header[places[key]]), repr(name)]))
    return places


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date rather than a name."""
    return _VALUE.fullmatch(cell.strip()) is not None or cell.strip().lower() in MISSING[1:]


def is_units(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first of these rows gives the units of the numbers in the second."""
    pairs = [pair for pair in zip(*rows, strict=False) if pair[0].strip().lower() not in MISSING]
    return any(is_value(pair[-1]) for pair in pairs) and all(_UNIT.fullmatch(pair[0].strip()) for pair in pairs)


def is_below_table(row: Sequence[str], width: int, set_apart: bool) -> bool:
    """Whether a row is a total or a note, should no data follow it. `set_apart`: a blank or such a row is above."""
    cells = [cell.strip() for cell in row if cell.strip()]
    if width > 1 and _CLOSING.match(cells[0]):
        return True
    is_short, is_lone = len(row) < width, len(cells) == 1 and bool(row[0].strip())
    signs = set_apart + bool(_NOTE.match(cells[0]))
    # With one column every cell is lone and a blank row is a missing value, so a note needs both signs.
    is_marked = (is_short or is_lone) and signs >= (2 if width == 1 else 1)
    # A line that was cut off within its first cell has no spaces, as a sentence has.
    is_sentence = is_short and is_lone and (" " in cells[0] or not cells[0].isascii())
    return (is_marked or is_sentence) and not is_value(cells[0])


def has_one_column(lines: Sequence[str], delimiter: str) -> bool:
    """Whether these are a lone name over cells like a;b, rather than a table, with or without a title."""
    index = find_header([[line.strip('"\r\n')] for line in lines])
    if index is None or delimiter in lines[index]:
        return False
    below = [row for row in csv.reader(lines[index + 1 :], delimiter=delimiter) if "".join(row).strip()]
    split = [at for at, row in enumerate(below) if len(row) > 1]
    if 3 * len(split) <= len(below):
        return True
    # A table's rows are of one width, and unlike its header.
    names, *body = below[split[0] : split[-1] + 1]
    width = mode(len(below[at]) for at in split)
    return sum(len(row) != width or row == names for row in body) > 1 + len(body) / 5


def find_header(rows: Sequence[Sequence[str]]) -> int | None:
    """The index of the row of names, below any title; None if the rows are blank or start with values."""
    filled = {i: cells for i, row in enumerate(rows) if (cells := [cell for cell in row if cell.strip()])}
    if not filled:
        return None
    length = mode([len(rows[i]) for i in reversed(filled) if len(rows[i]) > 1] or [1])
    width = len({at for i in filled for at, cell in enumerate(rows[i][:length]) if cell.strip()})
    # pandas leaves the first name empty, whereas a title stands in the first cell.
    wide = [i for i, cells in filled.items() if 2 * len(cells) + (not rows[i][0].strip()) > width]
    header, *below = wide or filled
    seen = Counter(cells[0] for cells in filled.values())
    for index, following in zip(below, [*below[1:], None], strict=False):
        above, cells = filled[header], filled[index]
        if any(map(is_value, cells)):
            break
        noted = above[0].startswith("#") or above[0].rstrip().endswith((":", "："))
        is_name_of_categories = width == 1 and seen[cells[0]] == 1 and len(seen) < len(filled) / 2
        apart = (
            index > header + 1
            and following is not None
            and (any(map(is_value, filled[following])) or is_name_of_categories)
        )
        if not (len(cells) > len(above) or noted or apart):
            break
        header = index
    names = filled[header]
    # A row of data must not pass for a header: its cells would be stored and sent as names.
    is_data = any(looks_personal(cell) or _DAY.match(cell.strip()) for cell in names)
    return None if is_data or all(map(is_value, names)) else header
