"""Tables, JSON and progress bars. Names from data are printed as text, never as markup or control codes."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from pydantic_core import to_json
from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from psi_core.logs import ROOT_LOGGER
from psi_core.stats.result import Result, measure_together
from psi_monitor.results import Entry

_COLOURS = {"stable": "green", "slight": "yellow", "moderate": "dark_orange", "severe": "bold red"}
_CONTROL_CODES = dict.fromkeys([*range(32), *range(127, 160)], " ")
_WIDTH_WHEN_PIPED = 160
_MOST_ROWS_DRAWN = 500
_JSON_BATCH = 2_000
MAX_TABLE_ROWS = 60


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _WIDTH_WHEN_PIPED, highlight=False)


def _plain(value: object) -> str:
    text = "" if value is None else str(value)
    return text if text.isprintable() else text.translate(_CONTROL_CODES)


def _text(value: object) -> Text:
    return value if isinstance(value, Text) else Text(_plain(value))


def say(*lines: str) -> None:
    for line in lines:
        _console().print(_text(line), soft_wrap=True)


def severity(name: str, *, dim: bool = False) -> Text:
    return Text(name, "dim" if dim else _COLOURS[name])


def table(title: str | None, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that starts with > is of a column of numbers. Without rows, nothing is printed."""
    cells = list(rows)
    if not cells:
        return
    if len(cells) > _MOST_ROWS_DRAWN:
        _print_padded(title, headers, cells)
        return
    columns = [
        Column(header.lstrip(">"), justify="right" if header.startswith(">") else "left", overflow="fold")
        for header in headers
    ]
    drawn = Table(*columns, title=title and _text(title), title_justify="left", box=None, header_style="bold")
    for row in cells:
        drawn.add_row(*map(_text, row))
    _console().print(drawn)


def _print_padded(title: str | None, headers: Sequence[str], cells: Sequence[Sequence[object]]) -> None:
    """Rich takes a millisecond for a row, and a list this long is searched, not read."""
    lines = [[header.lstrip(">") for header in headers], *(list(map(_plain, row)) for row in cells)]
    columns = []
    for header, column in zip(headers, zip(*lines, strict=True), strict=True):
        widths = {cell: cell_len(cell) for cell in set(column)}
        widest = max(widths.values())
        pad = str.rjust if header.startswith(">") else str.ljust
        # A Chinese character is two cells wide.
        columns.append([pad(cell, len(cell) + widest - widths[cell]) for cell in column])
    print(_plain(title), *map("  ".join, zip(*columns, strict=True)), sep="\n")


def print_json(data: Any) -> None:
    """JSON is UTF-8 whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(to_json(data) + b"\n")
    sys.stdout.flush()


def results_json(entries: Iterable[Entry[Result]]) -> None:
    """Written some at a time, since a long history as dictionaries takes gigabytes."""
    sys.stdout.flush()
    remaining, before = iter(entries), b"["
    while batch := list(islice(remaining, _JSON_BATCH)):
        measure_together(entry.result for entry in batch)
        sys.stdout.buffer.write(before + b",\n".join(to_json(entry.to_dict()) for entry in batch))
        for entry in batch:
            entry.result.forget_measures()
        before = b",\n"
    sys.stdout.buffer.write(b"[]\n" if before == b"[" else b"]\n")
    sys.stdout.flush()


class _Bars(logging.Handler):
    """Moves a monitor's bar on each log record that carries its progress."""

    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress
        self._tasks: dict[str, TaskID] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if step := getattr(record, "progress", None):
            if step.monitor not in self._tasks:
                self._tasks[step.monitor] = self._progress.add_task(f"{step.monitor} periods")
            self._progress.update(self._tasks[step.monitor], completed=step.done, total=step.total)


@contextmanager
def progress_bars(activity: str) -> Iterator[None]:
    """Drawn where stderr is a terminal."""
    console = Console(stderr=True)
    name = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), name, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bars = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False)
    bars.add_task(activity, total=None)
    logger, handler = logging.getLogger(ROOT_LOGGER), _Bars(bars)
    logger.addHandler(handler)
    try:
        with bars:
            yield
    finally:
        logger.removeHandler(handler)
