"""Bytes as text. chardet names the encoding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import IO

import chardet

from psi_core.errors import InputError
from psi_core.wording import phrase

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030")
_SAMPLE_BYTES, _SAMPLE_LINES = 1_024, 100
# Bytes are taken in pairs, because the second of a GBK character may be ASCII.
_WORD = re.compile(rb"[a-z]?(?:[\x80-\xff].?)+[a-z]*")


def _sample(stream: IO[bytes]) -> bytes:
    """The distinct words that are not ASCII. Given whole rows, chardet takes GBK's 男 and 女 for Windows-1252."""
    start = stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    # UTF-16, which is full of zeros, cannot be cut into words.
    if start.count(0) > len(start) / 50 + 1:
        return start
    lines = b"".join(islice((line for line in stream if not line.isascii()), _SAMPLE_LINES))
    stream.seek(0)
    return b"".join(word + b" " for word in dict.fromkeys(_WORD.findall(lines)))


def _encoding_of(stream: IO[bytes], *others: str) -> str:
    found = chardet.detect(_sample(stream), include_encodings=[*_ENCODINGS, *others], no_match_encoding="utf-8")
    return str(found["encoding"])


def read_text(path: Path) -> str:
    """A small file, such as a config."""
    with path.open("rb") as stream:
        encoding = _encoding_of(stream)
    return path.read_bytes().decode(encoding).lstrip("\ufeff")


@contextmanager
def as_utf8(path: Path, stream: IO[bytes], encoding: str | None) -> Iterator[IO[bytes]]:
    """A file of data. `encoding` is the user's option."""
    # Every command reads a config, and most need no Arrow.
    import pyarrow as pa

    encoding = encoding or _encoding_of(stream, "cp1252")
    try:
        if encoding == "utf-8":
            yield stream
        else:
            yield BufferedReader(pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8"))
    except UnicodeError:
        raise InputError(phrase("error.mixed_encoding", path=path, encoding=encoding)) from None
