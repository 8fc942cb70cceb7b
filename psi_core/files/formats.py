"""Which files a pattern means, and how the typed formats become Parquet, which DuckDB scans."""

import glob
import gzip
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from tempfile import mkdtemp
from typing import IO, cast

import duckdb
import pyarrow as pa

from psi_core.errors import InputError, PsiError
from psi_core.files.sql import file_name, quoted
from psi_core.logs import get_logger
from psi_core.wording import phrase

logger = get_logger(__name__)

# What shows that a folder is a table whose log says which of its files count.
_LAKES = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg", "snapshot/LATEST": "Paimon"}
# Spark leaves _SUCCESS and _temporary beside its output, and Excel a ~$ lock file.
_ASIDE = re.compile(r"(^|/)([._]|~\$)[^=/]*(/|$)(?<!^\.)")
# Many systems export a web page under the name of a workbook.
_MARKUP = re.compile(rb"(?i)\W*(<(\?xml|!doctype|html|head|meta|style|table)\b|mime-version:)")
_TYPED = (".jsonl", ".ndjson", ".json", ".sas7bdat", ".xpt")
_UNREAD = {".orc": "ORC", ".avro": "Avro", ".sav": "SPSS", ".dta": "Stata", ".rds": "R", ".pkl": "pickle"}
_UNREAD |= {".h5": "HDF5", ".7z": "7-Zip", ".rar": "RAR", ".bz2": "bzip2", ".xz": "xz", ".zst": "Zstandard"}
_UNREAD |= {".db": "SQLite", ".sqlite": "SQLite", ".duckdb": "DuckDB", ".pdf": "PDF", ".xml": "XML", ".tar": "tar"}


@contextmanager
def reading(place: object) -> Iterator[None]:
    """Turns the failures of a damaged or unreadable file into a message that names it."""
    try:
        yield
    except PsiError:
        raise
    # Each format's library has errors of its own.
    except Exception as error:
        raise InputError(phrase("error.unreadable_file", path=place, detail=str(error).partition("\n")[0])) from None


def open_bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() != ".zip":
        # Every run looks at the start of every file, and Python's own buffer would read 128 KB for that.
        return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb", buffering=8_192)
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(phrase("error.not_one_in_zip", path=path, count=len(names)))
        return archive.open(names[0])


def find_files(pattern: str) -> list[Path]:
    named = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
    root = next(folder for folder in (Path(pattern), *Path(pattern).parents) if folder.exists())
    files = {file for path in map(Path, named) for file in (path.rglob("*") if path.is_dir() else [path])}
    paths = sorted(file for file in files if file.is_file() and not _ASIDE.search(file.relative_to(root).as_posix()))
    if not paths:
        raise InputError(phrase("error.no_file", path=pattern))
    for folder, (sign, lake) in product({up for path in paths for up in path.absolute().parents}, _LAKES.items()):
        if any(folder.glob(sign)):
            raise InputError(phrase("error.inside_delta" if lake == "Delta" else "error.lake", path=folder, name=lake))
    # Today's file may have been made and not yet filled.
    return [path for path in paths if first_bytes(path).strip(b"\xef\xbb\xbf\xff\xfe\r\n ")] or paths


def _suffix(path: Path) -> str:
    """That of the file within, if it is packed."""
    with reading(path), open_bytes(path) as stream:
        return Path(stream.name.lower().removesuffix(".gz")).suffix


def first_bytes(path: Path) -> bytes:
    with reading(path), open_bytes(path) as stream:
        return stream.read(1_024)


def is_typed(path: Path) -> bool:
    """False for text and worksheets, whose cells we type ourselves."""
    start, suffix = first_bytes(path), _suffix(path)
    if name := "HTML or XML" if _MARKUP.match(start) else _UNREAD.get(suffix):
        raise InputError(phrase("error.unread_format", path=path, name=name))
    return start.startswith((b"PAR1", b"ARROW1")) or (bool(start) and suffix in _TYPED)


def as_parquet(connection: duckdb.DuckDBPyConnection, path: Path, scratch: Path, encoding: str | None) -> Path:
    """A typed file itself, or a copy within `scratch`."""
    start, suffix = first_bytes(path), _suffix(path)
    if start.startswith(b"PAR1"):
        return path
    folder = Path(mkdtemp(dir=scratch))
    copy = folder.joinpath(*(part for part in path.parent.parts if "=" in part), f"{path.name}.parquet")
    copy.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".zip":
        with reading(path), open_bytes(path) as packed, (folder / f"{path.stem}{suffix}").open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        path = Path(unpacked.name)
    with reading(path):
        if start.startswith(b"ARROW1"):
            connection.from_arrow(pa.ipc.open_file(pa.memory_map(str(path))).read_all()).write_parquet(str(copy))
        elif "json" in suffix:
            _json_rows(connection, path, folder).write_parquet(str(copy))
        else:
            import pyreadstat

            read = pyreadstat.read_xport if suffix == ".xpt" else pyreadstat.read_sas7bdat
            read(path, encoding=encoding)[0].to_parquet(copy, index=False)
    return copy


def _json_rows(connection: duckdb.DuckDBPyConnection, path: Path, scratch: Path) -> duckdb.DuckDBPyRelation:
    lines = connection.sql(f"FROM read_ndjson_objects({file_name(path)}, ignore_errors = true)")
    objects = lines.filter("json_type(json) = 'OBJECT'").select("json")
    # Where most lines are no objects, it is one array or is laid out otherwise, and must be read whole.
    if _suffix(path) != ".json" and 0 < (skipped := len(lines) - len(objects)) < len(objects):
        logger.warning("%s: skipped lines that are not JSON objects: %d.", path, skipped)
        path = scratch / "objects.jsonl"
        objects.write_csv(str(path), header=False, quotechar="")
    # Dates stay text under a format that none has, since DuckDB would drop their offsets.
    rows = connection.sql(f"""FROM read_json({file_name(path)}, sample_size = -1, maximum_depth = 2, records = true,
        map_inference_threshold = -1, field_appearance_threshold = 0, dateformat = '@%Y', timestampformat = '@%Y')""")
    if all(kind.id in ("struct", "list") for kind in rows.types) and len(rows) == 1:
        raise InputError(phrase("error.nested_json", path=path))
    # A key that holds both numbers and text is JSON to DuckDB, with its text in quotes.
    kinds = zip(map(quoted, rows.columns), map(str, rows.types), strict=True)
    return rows.select(", ".join(f"{name} ->> '$' AS {name}" if kind == "JSON" else name for name, kind in kinds))
