"""Writes results with their bins and counts to CSV or Excel, so that a validator can recompute each PSI."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path

from psi_core.config.project import ProjectConfig
from psi_core.errors import InputError
from psi_core.history.baselines import read_baselines
from psi_core.history.database import History
from psi_core.report.lines import BinLine, CountLine, ExportLines, KeyLine, ResultLine, export_lines
from psi_core.report.outcomes import cohorts_in
from psi_core.report.output import replacing
from psi_core.report.scope import Rollup, Scope, known_language, read_scopes
from psi_core.report.series import read_judged_series, stretches
from psi_core.report.workbook import require_room, write_workbook
from psi_core.verdicts.judge import Judge
from psi_core.wording import Language

# What a spreadsheet would run as a formula, and the apostrophe itself so that the escape can be undone.
_FORMULA_STARTS = tuple("=+-@＝＋－＠'")


def write_export(
    project: ProjectConfig,
    history: History,
    path: Path,
    *,
    monitor: str | None = None,
    start: date | None = None,
    end: date | None = None,
    rollup: Rollup | None = None,
    segments: bool = False,
    language: Language | None = None,
) -> None:
    """The suffix chooses the format. Without `start`, the latest 366 periods. `language` is the workbook's."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise InputError(f"Cannot export to '{path.name}'. End the file's name in .xlsx or .csv.")
    scopes = read_scopes(project, history, monitor, start=start, end=end, rollup=rollup)
    with replacing(path) as draft:
        if suffix == ".csv":
            _write_csv(draft, _results(scopes, history, segments))
        else:
            require_room(len(result.counts) for result in _results(scopes, history, segments))
            cohorts = [j for scope in scopes for j in cohorts_in(scope, history, segments=segments)]
            language = known_language(language or project.language)
            write_workbook(draft, scopes, _results(scopes, history, segments), cohorts, language)


def _results(scopes: Sequence[Scope], history: History, segments: bool) -> Iterator[ExportLines]:
    for scope in scopes:
        factors = sorted(read_baselines(history, scope.monitor.name))
        judge = Judge(scope.monitor, history, scope.start)
        for _, series in read_judged_series(scope, judge, factors, [scope.start, scope.end], segments=segments):
            for segment in sorted(series):
                for stretch in stretches(scope, judge, series[segment]):
                    yield from export_lines(scope, stretch)


def _write_csv(path: Path, results: Iterable[ExportLines]) -> None:
    # With the byte-order mark, Excel reads the file as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*KeyLine._fields, *ResultLine._fields, *BinLine._fields, *CountLine._fields])
        for key, result, bins, counts in results:
            shared = _as_text((*key, *result))
            writer.writerows((*shared, *_as_text(b), *count) for b, count in zip(bins, counts, strict=True))


def _as_text(cells: Iterable[object]) -> list[object]:
    return [f"'{c}" if isinstance(c, str) and c.lstrip().startswith(_FORMULA_STARTS) else c for c in cells]
