"""Tells the formats apart, and joins what several files say about a factor."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from psi_core.config.source import FileOptions
from psi_core.errors import InputError
from psi_core.files.formats import reading
from psi_core.limits import MAX_FACTORS
from psi_core.scorecards import notation, optbinning, toad
from psi_core.scorecards.rows import ImportedFactor, Row, assemble
from psi_core.scorecards.table import Dialect, read_table
from psi_core.stats.bins import Bin


class _File(NamedTuple):
    path: Path
    dialect: Dialect
    factors: dict[str, list[Row]]
    # Whether the rows hold their members, and not just labels.
    exact: bool = False


def read_scorecard(paths: Sequence[Path], options: FileOptions | None = None) -> dict[str, ImportedFactor]:
    """Each factor of the files, whose formats are told from their content."""
    files = sorted((_read(path, options or FileOptions()) for path in paths), key=lambda file: not file.exact)
    if len({name for file in files for name in file.factors}) > MAX_FACTORS:
        raise InputError(f"The files hold more than {MAX_FACTORS:,} factors, which is the limit.")
    exact = {(file.dialect, name): rows for file in files if file.exact for name, rows in file.factors.items()}
    factors: dict[str, ImportedFactor] = {}
    origins: dict[str, Path] = {}
    for file in files:
        if not file.factors:
            raise InputError(f"{file.path} holds no bins.")
        for name, rows in file.factors.items():
            with _naming(f"{file.path}, factor {name!r}"):
                factor = _interpret(file, name, rows, exact.get((file.dialect, name), []))
                origin = origins.setdefault(name, file.path)
                factors[name] = _join(factors[name], factor, origin) if name in factors else factor
    return factors


@contextmanager
def _naming(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _read(path: Path, options: FileOptions) -> _File:
    with reading(path), path.open("rb") as stream:
        start = stream.read(1024).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
        content = path.read_bytes() if start.startswith(b"{") or path.suffix == ".json" else None
    if content is None:
        return _File(path, *read_table(path, options))
    with _naming(path):
        try:
            text = content.decode(options.encoding) if options.encoding else content
            return _from_json(path, json.loads(text, object_pairs_hook=_unique))
        except UnicodeError, LookupError:
            raise InputError("cannot read its encoding. Save it as UTF-8.") from None
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"not valid JSON ({error}). Export it again.") from None
        except ValidationError as error:
            key = "".join(f" at {key!r}" for key in error.errors()[0]["loc"][:1])
            raise InputError(f"not as toad's export() or optbinning's to_json() writes it{key}.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [key for key, times in Counter(key for key, _ in pairs).items() if times > 1]:
        raise InputError(f"{twice[0]!r} is listed twice. Remove one.")
    return dict(pairs)


def _from_json(path: Path, data: Any) -> _File:
    if isinstance(data, dict) and {"splits", "special_codes"} <= data.keys():
        variable = optbinning.Variable.model_validate(data)
        if not variable.name:
            raise InputError('its "name" is empty. Put the name of the column there.')
        return _File(path, "optbinning", {variable.name: variable.rows()}, exact=True)
    if isinstance(data, dict) and any(isinstance(value, dict) for value in data.values()):
        cards = TypeAdapter(dict[str, dict[str, float]]).validate_python(data).items()
        return _File(path, "toad", {name: [Row(t, points=p) for t, p in card.items()] for name, card in cards})
    rules = TypeAdapter(dict[str, toad.Rule]).validate_python(data, strict=True).items()
    return _File(path, "toad", {name: toad.combiner_rows(rule) for name, rule in rules}, exact=True)


def _interpret(file: _File, name: str, rows: list[Row], exact: list[Row]) -> ImportedFactor:
    if file.dialect == "toad":
        return toad.toad_factor(rows if file.exact else toad.card_rows(rows, exact))
    if file.dialect == "optbinning":
        return optbinning.optbinning_factor(rows if file.exact else optbinning.table_rows(rows, exact))
    # scorecardpy's ranges run to infinity; brackets in any other factor are part of a category.
    numeric = any(re.search(r"\[-inf,|, *inf\)", row.text, re.IGNORECASE) for row in rows)
    parsed = []
    for row in rows:
        with _naming(f"row {row.number}"):
            plain = file.dialect == "plain"
            members = notation.plain_bin(row.text) if plain else notation.scorecardpy_bin(row.text, numeric)
        parsed.append(replace(members, count=row.count, points=row.points, number=row.number))
    return assemble(parsed, factor=name)


def _members(b: Bin) -> object:
    return b.span, frozenset(b.values), frozenset(b.categories), b.missing, b.rest


def _join(first: ImportedFactor, second: ImportedFactor, origin: Path) -> ImportedFactor:
    ours, theirs = ([_members(b) for b in factor.binning.bins] for factor in (first, second))
    for b in second.binning.bins + first.binning.bins:
        if _members(b) not in ours or _members(b) not in theirs:
            raise InputError(f"its bins differ from those in {origin}, at {b.label}. Export both from one fit.")
    order = [theirs.index(members) for members in ours]
    counts = second.counts and second.counts._replace(bins=tuple(second.counts.bins[i] for i in order))
    points = second.points and tuple(second.points[i] for i in order)
    for title, old, new in (("counts", first.counts, counts), ("points", first.points, points)):
        if old and new and old != new:
            raise InputError(f"its {title} differ from those in an earlier file. Leave one file out.")
    return ImportedFactor(first.binning, first.counts or counts, first.points or points)
