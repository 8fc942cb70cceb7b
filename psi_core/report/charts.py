"""Describes charts as data. The macro `chart` puts one in a page, and assets/charts.js draws it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

Chart = dict[str, Any]


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float | None]
    """One for each of the chart's labels. None leaves a gap."""
    colour: str | None = None
    """A colour of the stylesheet, such as `before` or `navy`. By default, the next of the palette."""
    style: Literal["line", "dashed", "columns"] = "line"


@dataclass(frozen=True)
class Guide:
    """A level across the chart, such as a threshold."""

    name: str
    value: float
    colour: str = "quiet"


def time_chart(
    labels: Sequence[str],
    series: Sequence[Series],
    *,
    unit: Literal["psi", "percent", "rate", "number"] = "psi",
    guides: Sequence[Guide] = (),
) -> Chart:
    """Values over periods, on an axis from zero."""
    return {
        "kind": "time",
        "labels": list(labels),
        "unit": unit,
        "series": list(map(asdict, series)),
        "guides": list(map(asdict, guides)),
    }


def share_chart(labels: Sequence[str], series: Sequence[Series]) -> Chart:
    """For each bin, a bar of each series' share of rows."""
    return {"kind": "shares", "labels": list(labels), "series": list(map(asdict, series))}
