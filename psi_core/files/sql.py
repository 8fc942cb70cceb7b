"""Pieces of DuckDB SQL that the file readers are written in."""

import glob
from pathlib import Path


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_name(path: Path) -> str:
    """A path that DuckDB does not take for a glob."""
    return literal(glob.escape(str(path)))


def parquet_scan(paths: list[Path], *, are_alike: bool = False) -> str:
    """Unless the files are known to have the same columns, every query lines up the columns of them all."""
    return f"read_parquet([{', '.join(map(file_name, paths))}], union_by_name = {not are_alike})"
