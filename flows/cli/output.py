"""Tables, JSON and progress bars. Names from data are printed as text, never as markup or control codes."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from psi_core.stats.labels import percent
from psi_core.stats.result import Result
from psi_core.stats.severity import AlertRule

_COLOURS = {"stable": "green", "slight": "yellow", "moderate": "dark_orange", "severe": "bold red"}
_CONTROL_CODES = dict.fromkeys([*range(32), *range(127, 160)], " ")
_WIDTH_WHEN_PIPED = 160
_MOST_ROWS_DRAWN = 500
MAX_TABLE_ROWS = 60


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _WIDTH_WHEN_PIPED, highlight=False)


def _text(value: object) -> Text:
    return value if isinstance(value, Text) else Text(("" if value is None else str(value)).translate(_CONTROL_CODES))


def say(*lines: str) -> None:
    for line in lines:
        _console().print(_text(line), soft_wrap=True)


def severity(name: str, note: str = "") -> Text:
    return Text(f"{name}{note}", "dim" if note else _COLOURS.get(name, ""))


def table(title: str | None, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with > is of a column of numbers."""
    cells = [list(map(_text, row)) for row in rows]
    if len(cells) > _MOST_ROWS_DRAWN:
        _print_padded(title, headers, cells)
        return
    columns = [
        Column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
        for header in headers
    ]
    drawn = Table(*columns, title=title and _text(title), title_justify="left", box=None, header_style="bold")
    for row in cells:
        drawn.add_row(*row)
    _console().print(drawn)


def _print_padded(title: str | None, headers: Sequence[str], cells: Sequence[Sequence[Text]]) -> None:
    """Rich takes a millisecond for a row, and a list this long is searched, not read."""
    lines = [[header.lstrip(">") for header in headers], *([cell.plain for cell in row] for row in cells)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    print(_text(title).plain)
    for line in lines:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        print(*(p + c if h[0] == ">" else c + p for c, p, h in zip(line, pads, headers, strict=True)), sep="  ")


def print_json(data: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(_encoded(data) + b"\n")
    sys.stdout.flush()


def results_json(results: Sequence[Result]) -> None:
    """Written a result at a time, since a long history as dictionaries takes gigabytes."""
    sys.stdout.flush()
    sys.stdout.buffer.write(b"[")
    for number, result in enumerate(results):
        # A copy, so that the bins that it works out are not kept.
        sys.stdout.buffer.write(b",\n" * bool(number) + _encoded(copy(result).to_dict()))
    sys.stdout.buffer.write(b"]\n")
    sys.stdout.flush()


def _encoded(data: Any) -> bytes:
    """JSON is UTF-8 whatever the terminal's encoding."""
    return json.dumps(data, ensure_ascii=False).encode()


def results_table(results: Sequence[Result], rules: Sequence[AlertRule], *, limit: int | None = MAX_TABLE_ROWS) -> None:
    """Columns that say the same in every row go in the title."""
    keys = [_key(result) for result in results]
    varying = [name for name in keys[0] if name == "factor" or len({key[name] for key in keys}) > 1]
    title = " ".join(value for name, value in keys[0].items() if name not in varying and name in ("monitor", "period"))
    rows = []
    for result, rule, key in list(zip(results, rules, keys, strict=True))[:limit]:
        noise = rule.is_noise(result.severity, result.p_value, result.rows)
        top = result.top_bins(1) if result.severity != "stable" else []
        moves = [
            f"{b.label} = {percent(b.share)} ({percent(b.baseline_share)} → {percent(b.current_share)})" for b in top
        ]
        measured = [f"{result.psi:.4f}", severity(result.severity, " (noise)" * noise), f"{result.rows:,}"]
        rows.append([*(key[name] for name in varying), *measured, "".join(moves)])
    table(title, [*varying, ">PSI", "severity", ">rows", "top bin = share of drift (share of rows)"], rows)
    if len(rows) < len(results):
        say(f"{len(results) - len(rows):,} more, none worse. For all of them, use --json or `psi-monitor history`.")


def _key(result: Any) -> dict[str, str]:
    if not hasattr(result, "version"):
        return {"factor": result.factor}
    return {
        "monitor": result.version.monitor,
        "period": str(result.period),
        "factor": result.factor,
        "segment": str(result.segment),
        "comparison": result.comparison,
        "version": str(result.version.version),
    }


def bins_table(result: Result) -> None:
    rows = [
        [
            b.rank,
            b.label,
            percent(b.baseline_share),
            percent(b.current_share),
            f"{b.contribution:.4f}",
            percent(b.share),
        ]
        for b in result.bin_results
        if b.baseline_count or b.current_count
    ]
    table(result.headline, [">rank", "bin", ">baseline", ">current", ">contribution", ">share of drift"], rows)


class Bars:
    """Draws the steps and each monitor's progress, where stderr is a terminal."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._tasks: dict[str, TaskID] = {}

    def step(self, name: str, work: Any) -> Any:
        task = self._progress.add_task(name, total=None)
        try:
            return work()
        finally:
            self._progress.remove_task(task)

    def progress(self, monitor: str, done: int, total: int) -> None:
        if monitor not in self._tasks:
            self._tasks[monitor] = self._progress.add_task(f"{monitor} periods")
        self._progress.update(self._tasks[monitor], completed=done, total=total)


@contextmanager
def progress_bars() -> Iterator[Bars]:
    console = Console(stderr=True)
    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    with Progress(
        *columns,
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as progress:
        yield Bars(progress)
