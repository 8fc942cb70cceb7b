"""In a text file or a worksheet, stray spaces round a cell make no other category, and nor do decomposed accents.

The exact spelling always comes first, so values that a stored baseline tells apart stay apart.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

from psi_core.files.sql import literal
from psi_core.stats.bins import Bin, Binning
from psi_core.stats.labels import labelled

_SPACES = " \t\u00a0\u3000"


def _by_tidy_spelling(names: Iterable[str]) -> dict[str, list[str]]:
    spellings = defaultdict(list)
    for name in names:
        spellings[normalize("NFC", name.strip(_SPACES))].append(name)
    return spellings


def with_spellings_joined(binning: Binning) -> Binning:
    """Newly fitted bins, with one for all the spellings of a category. Spaces alone are a missing value."""
    spellings = _by_tidy_spelling(name for b in binning.bins for name in b.categories)
    blanks = spellings.pop("", [])
    is_untidy = blanks or any(len(names) > 1 for names in spellings.values())
    if binning.kind != "categorical" or not spellings or not is_untidy:
        return binning
    tidy = [Bin("", "category", categories=(name,)) for name in spellings]
    bins = labelled([*tidy, *(b for b in binning.bins if not b.categories)])
    joined = [b._replace(categories=tuple(spellings[b.categories[0]])) if b.categories else b for b in bins]
    return replace(binning, bins=tuple(joined))


def category_sql(cell: str, categories: list[str], otherwise: str) -> str:
    """DuckDB's SQL for the category that a cell spells."""
    spellings = _by_tidy_spelling(categories)
    meant = {"": ""} | {tidy: tidy if tidy in names else names[0] for tidy, names in spellings.items()}
    whens = " ".join(f"WHEN {literal(tidy)} THEN {literal(name)}" for tidy, name in meant.items())
    untidy = f"CASE nfc_normalize(trim({cell}, {literal(_SPACES)})) {whens} ELSE {otherwise} END"
    return f"CASE WHEN {cell} IN ({', '.join(map(literal, categories))}) THEN {cell} ELSE {untidy} END"
