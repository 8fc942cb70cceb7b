"""Text files and worksheets as one typed table. Each is copied to Parquet, a block at a time, when it is needed."""

from collections import Counter
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from urllib.parse import unquote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from psi_core.config.source import FileOptions
from psi_core.files.cells import Kind, Marks, joined, read_column
from psi_core.files.dates import survey_dates
from psi_core.files.header import column_key, line_up, pick, trim
from psi_core.files.sheets import open_sheet
from psi_core.files.sql import parquet_scan, quoted

# Before a text column's name, this names the same cells as numbers, as far as they spell any.
AS_NUMBERS = "psi numbers: "
_TYPES = {"boolean": pa.bool_(), "whole": pa.int64(), "number": pa.float64()}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# By each file's name: the `kinds` of its columns by title, and the surveys of its `dates` by key.
Seen = dict[str, dict[str, Any]]


@dataclass
class SheetTable:
    paths: list[Path]
    wanted: Collection[str] | None
    date_key: str
    options: FileOptions
    scratch: Path
    kinds: dict[str, Kind] = field(default_factory=dict)
    # Each file's copies, and the kinds that their columns were read as.
    _copies: dict[Path, tuple[list[Path], dict[str, set[Kind]]]] = field(default_factory=dict)

    def survey(self, connection: duckdb.DuckDBPyConnection, seen: Seen) -> dict[str, str]:
        """Adds the files that it lacks to `seen`, and settles the `kinds`. Gives each column's title by its key."""
        scan = parquet_scan(self._copy([path for path in self.paths if str(path) not in seen]))
        for path, (_, kinds) in self._copies.items():
            seen[str(path)] = {"kinds": {title: joined(own) for title, own in kinds.items()}, "dates": {}}
        for key in {column_key(t) for _, kinds in self._copies.values() for t in kinds if "dates" in kinds[t]}:
            cells = f"(SELECT {quoted(key)} AS cell, Psi_File AS source FROM {scan})"
            date_format = self.options.date_format if key == self.date_key else None
            for name, found in survey_dates(connection, cells, date_format).items():
                seen[name]["dates"][key] = found
        files = {str(path): seen[str(path)]["kinds"] for path in self.paths}
        for title, kind in {pair for kinds in files.values() for pair in kinds.items()}:
            self.kinds[column_key(title)] = joined([kind, self.kinds.get(column_key(title), "blank")])
        self.kinds |= {key: "text" for key, kind in self.kinds.items() if kind == "blank"}
        # A column that was read on its own may have turned out to be text in other blocks or files.
        texts = {key: kind for key, kind in self.kinds.items() if kind in ("text", "strays")}
        for path, (_, kinds) in list(self._copies.items()):
            if any(own - {texts[column_key(title)]} for title, own in kinds.items() if column_key(title) in texts):
                del self._copies[path]
        return line_up(files)

    def scan(self, skipped: Collection[str]) -> str:
        return parquet_scan([self._types, *self._copy([path for path in self.paths if str(path) not in skipped])])

    @cached_property
    def _types(self) -> Path:
        """A file without rows, which gives each column its type whichever files are read."""
        fields = [(key, _TYPES.get(kind, pa.string())) for key, kind in self.kinds.items()]
        fields += [(AS_NUMBERS + key, pa.string()) for key in self.kinds]
        pq.write_table(pa.schema([*fields, ("Psi_File", pa.string())]).empty_table(), self.scratch / "types")
        return self.scratch / "types"

    def _copy(self, paths: list[Path]) -> list[Path]:
        lacking = [path for path in paths if path not in self._copies]
        with ThreadPoolExecutor(min(pa.cpu_count(), 4)) as pool:
            self._copies |= zip(lacking, pool.map(self._copy_file, lacking), strict=True)
        return [copy for path in paths for copy in self._copies[path][0]]

    def _copy_file(self, path: Path) -> tuple[list[Path], dict[str, set[Kind]]]:
        with open_sheet(path, self.options) as sheet:
            parts = (unquote(part).replace(_NO_VALUE, "").split("=", 1) for part in path.parent.parts if "=" in part)
            added = {n: v for n, v in parts if column_key(n) not in map(column_key, sheet.header)}
            names, folder, copies = [*sheet.header, *added], Path(mkdtemp(dir=self.scratch)), list[Path]()
            places = pick(path, names, self.wanted)
            kinds = {trim(names[place]): set[Kind]() for place in places.values()}
            marks = Marks(path, sheet.marks, sheet.delimiter, self.options.decimal, lambda: self._usual_mark)
            for block in sheet.blocks:
                block += [pa.repeat(pa.scalar(value or None, pa.string()), len(block[0])) for value in added.values()]
                columns = {"Psi_File": pa.repeat(str(path), len(block[0]))}
                for (key, place), title in zip(places.items(), kinds, strict=True):
                    kind = "dates" if key == self.date_key else self.kinds.get(key)
                    if kind == "dates" or block[place].null_count < len(block[place]):
                        kind, columns[key], columns[AS_NUMBERS + key] = read_column(block[place], kind, title, marks)
                        kinds[title].add(kind)
                copies.append(folder / str(len(copies)))
                table = pa.table({name: values for name, values in columns.items() if values is not None})
                with pa.output_stream(copies[-1], buffer_size=1 << 20) as copy:
                    pq.write_table(table, copy, compression="none", use_dictionary=False, write_statistics=False)
        return copies, kinds

    @cached_property
    def _usual_mark(self) -> str:
        """That of most files that show one. A single file with commas may be the odd one."""
        shown: Counter[str] = Counter()
        for path in self.paths:
            with open_sheet(path, self.options) as sheet:
                shown.update(sheet.marks)
        return "." if shown["."] > shown[","] else "," if shown[","] > max(shown["."], 1) else ""
