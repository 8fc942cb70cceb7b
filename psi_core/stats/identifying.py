"""Columns that identify people, and bins that keep none of their values."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from psi_core.errors import UnfitError
from psi_core.logs import get_logger
from psi_core.personal import MANY_VALUES, identify_people, looks_personal, names_among
from psi_core.stats.bins import Binning, Counts
from psi_core.stats.columns import Column, as_numbers, category_rows, is_temporal, is_text
from psi_core.stats.counting import count
from psi_core.stats.fitting import categorical_binning, fit_and_count, fit_binning
from psi_core.stats.spec import BinSpec
from psi_core.wording import phrase

log = get_logger(__name__)
_VALUES_LOOKED_AT = 400
_ROWS_LOOKED_AT = 5_000
# No phone or card number is shorter.
_LOWEST_NUMBER = 1e6
_WORD = re.compile(r"[\w.+@*-]+", re.ASCII)
# Perhaps in groups, but not within a longer code, such as a hash, nor a part of a fraction.
_DIGITS = re.compile(r"(?<![A-Za-z\d.])\d[\d ]+\d(?![A-Za-z\d.])")


def mentions_person(value: str) -> bool:
    """Whether it is a phone, card number or email, or has one among its words, as a remark may."""
    return any(looks_personal(part.strip(".-")) for part in [value, *_WORD.findall(value), *_DIGITS.findall(value)])


def impersonal(rows: Mapping[str, int]) -> dict[str, int]:
    """The rows of those values that may be named."""
    return {value: n for value, n in rows.items() if not mentions_person(value)}


def impersonal_news(rows: Mapping[str, int]) -> dict[str, int]:
    """Likewise for values that a factor's baseline lacks. These may be names, as when columns have slipped."""
    names = names_among(rows)
    return {value: n for value, n in impersonal(rows).items() if value not in names}


def is_identifying(name: str, column: Column) -> bool:
    if is_temporal(column):
        return False
    if is_text(column):
        names, rows = category_rows(column)
        some = names.take(np.arange(0, len(names), len(names) // _VALUES_LOOKED_AT + 1)).to_pylist()
        return identify_people(name, some, mostly_unique=2 * len(names) > int(rows.sum()))
    numbers = as_numbers(column)[0]
    long = numbers[numbers >= _LOWEST_NUMBER]
    long = long[np.isfinite(long)]
    if not len(long) or (long % 1).any():
        return False
    distinct = np.unique(numbers[np.isfinite(numbers)])
    some = [f"{number:.0f}" for number in distinct[:: len(distinct) // _VALUES_LOOKED_AT + 1]]
    return identify_people(name, some, mostly_unique=True)


def anonymous_binning(column: Column, spec: BinSpec) -> Binning:
    """Only whether a value is there, unless the user has given edges. The range's ends are somebody's too."""
    return categorical_binning([]) if spec.edges is None else replace(fit_binning(column, spec), extent=None)


def without_people(binning: Binning) -> Binning:
    """Stray phones or emails in an ordinary column go to the other bin, and do not mark its range."""
    if binning.kind == "categorical" and any(map(mentions_person, _categories(binning))):
        return categorical_binning(name for name in _categories(binning) if not mentions_person(name))
    if binning.extent and _is_stray(binning):
        return replace(binning, extent=(binning.extent[0], 10.0 ** len(f"{binning.extent[1]:.0f}")))
    return binning


def fit_without_people(name: str, column: Column, spec: BinSpec, *, is_listed: bool) -> tuple[Binning, Counts]:
    """`fit_and_count`, by the rules that a monitor follows. Only a column whose bins give cause is looked into."""
    binning, counts = fit_and_count(column, spec)
    has_long_numbers = binning.extent is not None and binning.extent[1] >= _LOWEST_NUMBER
    is_suspect = has_long_numbers or len(_categories(binning)) >= MANY_VALUES or holds_people(name, binning)
    if not is_suspect:
        return binning, counts
    if not is_identifying(name, column[:: (counts.rows - counts.missing) // _ROWS_LOOKED_AT + 1]):
        safe = without_people(binning)
    elif is_listed:
        log.warning("%s identifies people, so none of its values is kept.", name)
        safe = anonymous_binning(column, spec)
    else:
        raise UnfitError(phrase("guard.personal"))
    return (binning, counts) if safe == binning else (safe, count(safe, column))


def holds_people(name: str, binning: Binning) -> bool:
    """Whether stored bins hold such values, as those of an earlier release may."""
    if binning.extent:
        return all(looks_personal(f"{end:.0f}") and end % 1 == 0 for end in binning.extent) or _is_stray(binning)
    values = _categories(binning)
    return any(map(mentions_person, values)) or identify_people(name, values, mostly_unique=False)


def _is_stray(binning: Binning) -> bool:
    """Whether the highest value looks like a phone or card number, far above every edge."""
    edges = [b.span[0].value for b in binning.bins if b.span and b.span[0]]
    highest = binning.extent[1] if binning.extent else 0.0
    return highest % 1 == 0 and looks_personal(f"{highest:.0f}") and highest > 100 * max(edges, default=0)


def _categories(binning: Binning) -> list[str]:
    return [name for b in binning.bins for name in b.categories]
