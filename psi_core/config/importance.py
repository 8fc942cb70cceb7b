"""Reads a model's feature importances from a file."""

import csv
import json
from pathlib import Path
from typing import Any

from psi_core.decoding import read_text
from psi_core.stats.numbers import parse_number

_TOTALS = ("total", "合计", "总计")


def read_importance(path: Path) -> Any:
    """A JSON object, or a CSV with a name in each line, whose last number is its weight."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}.")
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return json.loads(text)
    try:
        lines = list(csv.reader(text.splitlines(), delimiter=max("\t;,", key=text.count)))
    except csv.Error as error:
        raise ValueError(f"{path.name} is not a CSV file ({error}).") from None
    weights: dict[str, float] = {}
    widths, has_header = set(), False
    for number, line in enumerate(lines, 1):
        cells = [(cell.strip(), parse_number(cell)) for cell in line if cell.strip()]
        names, values = [cell for cell, value in cells if value is None], [v for _, v in cells if v is not None]
        if not cells or (names and names[0].lower() in _TOTALS):
            continue
        # Titles and one header may come first. A weight that cannot be read must not pass for them.
        has_bad_weight = len(names) > 1 and names[-1][0].isdigit()
        if not (weights or has_header or (names and values) or has_bad_weight):
            has_header = len(cells) > 1 or bool(values)
            continue
        widths.add(len(cells))
        if len(names) != 1 or not values or names[0] in weights or len(widths) > 1:
            raise ValueError(f"{path.name}, line {number}: give a name, once, and then its weight, like age,0.21.")
        weights[names[0]] = values[-1]
    if not weights:
        raise ValueError(f"{path.name} has no names and weights. Write lines like age,0.21.")
    return weights
