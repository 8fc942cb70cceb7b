"""From a path or a glob to a view of clean, typed rows."""

import glob
import logging
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from python_calamine import CalamineError

from psi_core.errors import InputError
from psi_core.files.cells import EXACT, decimal_marks, literal, matches, plain_number, read_values
from psi_core.files.dates import read_dates
from psi_core.files.header import column_key, is_value, pick, trim
from psi_core.files.sheets import FileOptions, Sheet, open_sheet
from psi_core.stats.numbers import parse_number

logger = logging.getLogger(__name__)


def attach(
    connection: duckdb.DuckDBPyConnection,
    pattern: str,
    scratch: Path,
    *,
    name: str,
    options: FileOptions = FileOptions(),  # noqa: B008 (it is frozen)
    columns: Collection[str] | None = None,
    date_column: str | None = None,
    timezone: str = "UTC",
) -> None:
    """Create the view `name` on the rows of a file, folder or glob.

    Columns keep the file's names, trimmed. Of `columns` and `date_column`, absent ones are left out.
    """
    connection.execute("SET autoinstall_known_extensions = false")
    paths = _find(pattern)
    wanted = None if columns is None else [*columns, *filter(None, [date_column])]
    date_key = column_key(date_column or "")
    with _reading(pattern), TemporaryDirectory(dir=scratch) as folder:
        if all(map(_is_parquet, paths)):
            table, selected = _parquet(connection, paths, wanted, date_key, options, timezone)
        else:
            table = _quoted(f"{name} cells")
            load = _Load(connection, table, paths, wanted, options, Path(folder))
            selected = load.typed(pattern, date_key, timezone)
        # A view needs a column, and the caller reports the absent ones.
        listed = ", ".join(f"{sql} AS {_quoted(title)}" for title, sql in selected.items()) or 'NULL AS " "'
        connection.execute(f"CREATE OR REPLACE VIEW {_quoted(name)} AS SELECT {listed} FROM {table}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _exact(path: Path) -> str:
    return literal(glob.escape(str(path)))


@contextmanager
def _reading(place: object) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, LookupError, UnicodeError, zlib.error, CalamineError, duckdb.Error) as error:
        raise InputError(f"Cannot read {place}: {str(error).splitlines()[0]}") from None


def _find(pattern: str) -> list[Path]:
    named = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    paths = set()
    for path in map(Path, named):
        # Spark leaves _SUCCESS and _temporary beside its output, and Excel a ~$ lock file.
        for file in path.rglob("*") if path.is_dir() else [path]:
            parts = file.relative_to(path).parts or [file.name]
            aside = any(part.startswith((".", "_", "~$")) and "=" not in part for part in parts)
            if file.is_file() and (not aside or file == Path(pattern)):
                paths.add(file)
    if not paths:
        raise InputError(f"No file matches {pattern}. Check the path.")
    return sorted(paths)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _parquet(
    connection: duckdb.DuckDBPyConnection,
    paths: list[Path],
    wanted: Collection[str] | None,
    date_key: str,
    options: FileOptions,
    timezone: str,
) -> tuple[str, dict[str, str]]:
    files = f"[{', '.join(map(_exact, paths))}], union_by_name = true"
    rows = connection.sql(f"FROM read_parquet({files})")
    selected = {}
    for key, index in pick(paths[0], rows.columns, wanted).items():
        title, sql = trim(rows.columns[index]), _quoted(rows.columns[index])
        if key == date_key and rows.types[index] == "VARCHAR":
            table = (
                f"(SELECT {sql} AS cell, __file AS source FROM read_parquet({files}, filename = '__file'))"
            )
            found = read_dates(
                connection,
                table,
                "cell",
                title,
                required=True,
                date_format=options.date_format,
                timezone=timezone,
            )
            forms = (f"bool_and({matches(sql, form)})" for form in (r"(\d{4}-\d\d-\d\d)?", r"(\d{8})?"))
            if found and (options.date_format or not any(rows.aggregate(", ".join(forms)).fetchall()[0])):
                sql = f"list_transform([{sql}], lambda cell: {found[1]})[1]"
        selected[title] = sql
    return f"read_parquet({files})", selected


class _Load:
    """Text files and worksheets on their way into one table."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        table: str,
        paths: list[Path],
        wanted: Collection[str] | None,
        options: FileOptions,
        scratch: Path,
    ) -> None:
        self.connection, self.table, self.options, self.scratch = connection, table, options, scratch
        self.sheets: list[tuple[Sheet, dict[str, int]]] = []
        self.titles: dict[str, str] = {}
        for path in paths:
            with _reading(path):
                sheet = open_sheet(path, options)
            self.sheets.append((sheet, positions := pick(path, sheet.header, wanted)))
            for key, index in positions.items():
                self.titles.setdefault(key, trim(sheet.header[index]))
        self.cells = {key: f"c{index}" for index, key in enumerate(self.titles)}
        self.marks = decimal_marks(cell for sheet, _ in self.sheets for row in sheet.head for cell in row)
        # Where commas part the cells, 1.234 is what a clean file holds.
        self.points = all(sheet.delimiter == "," for sheet, _ in self.sheets)

    def typed(self, pattern: str, date_key: str, timezone: str) -> dict[str, str]:
        """Load the rows, and give the SQL of each column by its title."""
        # Columns that start as plain numbers are converted as they load; the few that go on otherwise load again.
        plain = {key for key in self.cells if key != date_key and self._starts_plain(key)}
        self._fill(plain)
        if odd := self._where(plain, f"abs({{0}}) >= {EXACT}"):
            self._fill(plain := plain - odd)
        doubles = set(plain)
        for key, cell in self.cells.items():
            if key not in plain and (found := self._read(key, pattern, key == date_key, timezone)):
                self.connection.execute(
                    f"ALTER TABLE {self.table} ALTER {cell} TYPE {found[0]} USING {found[1]}"
                )
                doubles |= {key} if found[0] == "DOUBLE" else set()
        whole = doubles - self._where(doubles, f"{{0}} <> trunc({{0}}) OR abs({{0}}) >= {EXACT}")
        return {self.titles[key]: cell + "::BIGINT" * (key in whole) for key, cell in self.cells.items()}

    def _head(self, key: str) -> Iterator[str]:
        return (row[at[key]] for sheet, at in self.sheets if key in at for row in sheet.head)

    def _starts_plain(self, key: str) -> bool:
        numbers = [cell for cell in self._head(key) if not is_value(cell) or any(map(str.isdigit, cell))]
        numbers = list(filter(None, numbers))
        return bool(numbers) and all(parse_number(cell) is not None and cell[:2] != "00" for cell in numbers)

    def _where(self, keys: set[str], condition: str) -> set[str]:
        """The columns in which some row meets the condition."""
        tests = ", ".join(f"bool_or({condition.format(self.cells[key])})" for key in keys)
        met = self.connection.sql(f"SELECT {tests} FROM {self.table}").fetchall()[0] if keys else ()
        return {key for key, found in zip(keys, met, strict=True) if found}

    def _read(self, key: str, pattern: str, is_date: bool, timezone: str) -> tuple[str, str] | None:
        column, title = (self.connection, self.table, self.cells[key]), self.titles[key]
        if is_date:
            return read_dates(
                *column, title, required=True, date_format=self.options.date_format, timezone=timezone
            )
        place = f"{pattern}, column {title!r}"
        found = read_values(
            *column, place, decimal=self.options.decimal, marks=self.marks, points=self.points
        )
        if found or not any(
            cell.strip()[:1].isalnum() and any(map(str.isdigit, cell)) for cell in self._head(key)
        ):
            return found
        return read_dates(*column, title, required=False, date_format=None, timezone=timezone)

    def _fill(self, plain: set[str]) -> None:
        kinds = "".join(
            f", {cell} {'DOUBLE' if key in plain else 'VARCHAR'}" for key, cell in self.cells.items()
        )
        self.connection.execute(f"CREATE OR REPLACE TABLE {self.table} (source VARCHAR{kinds})")
        for sheet, positions in self.sheets:
            with _reading(sheet.path):
                if sheet.direct:
                    # What DuckDB refuses, the slower reader either mends or names the line of.
                    with suppress(duckdb.InvalidInputException):
                        self._insert(sheet, positions, plain, sheet.path, sheet.delimiter or ",", sheet.skip)
                        continue
                sheet.rewrite(copy := self.scratch / "rows.csv")
                self._insert(sheet, positions, plain, copy, ",", 0)

    def _insert(
        self, sheet: Sheet, positions: dict[str, int], plain: set[str], path: Path, delimiter: str, skip: int
    ) -> None:
        fields = [f"f{index}" for index in range(len(sheet.header))]
        mark = self.options.decimal or (
            "." if self.marks == {"."} or (self.points and not self.marks) else ","
        )
        values = [literal(str(sheet.path))]
        for key in self.cells:
            field = fields[positions[key]] if key in positions else "NULL::VARCHAR"
            values.append(plain_number(field, points=mark == ".") if key in plain else field)
        # Exports that were joined end to end repeat their header.
        line, header = f"trim(concat({', '.join(fields)}), ' \t\ufeff')", trim("".join(sheet.header))
        first = trim(sheet.header[0])
        usual = f"f0 >= '!' AND f0 < '\u2000' AND NOT starts_with(f0, {literal(first or ' ')})"
        keep = f"if({usual}, true, {line} NOT IN ('', {literal(header)}))" if len(fields) > 1 else "true"
        self.connection.execute(f"""
            INSERT INTO {self.table} SELECT {", ".join(values)}
            FROM read_csv({_exact(path)}, auto_detect = false, header = false, skip = {skip},
                delim = {literal(delimiter)}, quote = '"', escape = '"', hive_partitioning = false,
                columns = {dict.fromkeys(fields, "VARCHAR")})
            WHERE {keep}""")
