"""The demo: a generated warehouse, the real flows, and receivers on loopback."""

import shutil
from collections.abc import Callable, Iterator
from datetime import date, datetime
from importlib.resources import files
from pathlib import Path

import duckdb
import numpy as np
from jinja2 import Template

from psi_core.config.periods import DAY
from psi_core.errors import InputError
from psi_core.stats.fitting import numeric_binning
from psi_core.stats.spec import BinSpec
from psi_monitor.demo import lender
from psi_monitor.demo.receivers import Inbox, receivers
from psi_monitor.project import Project
from psi_monitor.results import Run

_MARK = "# Written by `psi-monitor demo`, which replaces it when run again."
_OWN_FILES = ("warehouse.duckdb", "psi-history.db", "psi-history.db.locks", "report", "inbox")
_STORIES = {
    lender.INCOMES_FALL: "Incomes shift down, while the debt ratio has been creeping up.",
    lender.PARTNER_GROWS: "The partner channel takes off and brings younger applicants.",
    lender.BUREAU_FAILS: "The bureau feed goes NULL in four factors at once.",
}


def run_demo(folder: Path, language: str, now: datetime, *, direct: bool, say: Callable[..., None]) -> list[str]:
    """Tells its story through `say`, and returns what went wrong."""
    path, first = folder / "psi.yaml", now.date() - lender.DAYS * DAY
    _clear(folder, path)
    rows = lender.applications(first)
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.from_arrow(rows).create("applications")
        warehouse.from_arrow(lender.repayments(rows, first)).create("repayments")
    say(f"Made {len(rows):,} applications over {lender.DAYS} days. The baseline is the first {lender.BASELINE_DAYS}.")

    factors, problems = rows.column_names[2:], []
    with receivers() as inbox:
        _write_config(path, language, first, factors, inbox)
        seen = 0
        for run in _chapters(Project(path, clock=lambda: now), first, say, direct=direct):
            problems += run.problems
            for post in inbox.posts[seen:]:
                say("", *post["data"]["text"].splitlines())
            seen = len(inbox.posts)
    _write_config(path, language, first, factors, None)

    (folder / "inbox").mkdir()
    for number, mail in enumerate(inbox.mails, 1):
        (folder / "inbox" / f"{number}.html").write_text(mail.get_body(["html"]).get_content(), "utf-8")
    say("", f"━━ {len(inbox.posts)} webhook posts and {len(inbox.mails)} emails arrived:")
    say(*(f"  {folder / 'inbox' / f'{n}.html'}  {mail['Subject']}" for n, mail in enumerate(inbox.mails, 1)))
    say("", f"Open {folder / 'report' / 'index.html'}, or try:")
    say(
        *(
            f"  psi-monitor {line} -c {path}"
            for line in ("explain age", "explain score", "outcomes --totals --factor score", "alerts list")
        )
    )
    say(
        "", "To see it all in your browser, and act on the incidents, start the console:", f"  psi-monitor ui -c {path}"
    )
    return problems


def _clear(folder: Path, config: Path) -> None:
    is_ours = config.is_file() and config.read_bytes().startswith(_MARK.encode())
    if not is_ours and any((folder / name).exists() for name in (config.name, *_OWN_FILES)):
        raise InputError(f"{folder} holds files that the demo would replace. Choose another with --folder.")
    for path in (folder / name for name in _OWN_FILES):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    config.write_text(_MARK, "utf-8")


def _chapters(project: Project, first: date, say: Callable[..., None], *, direct: bool) -> Iterator[Run]:
    """Announces each part of the story, then runs it."""
    start, quiet_end = first + lender.BASELINE_DAYS * DAY, first + (lender.INCOMES_FALL - 1) * DAY
    fraud = first + lender.FRAUD_SHOWS * DAY
    say("", "━━ A backfill, which sends nothing.")
    yield project.backfill(start, fraud - DAY, direct=direct)
    say("", f"━━ {fraud}: Fraudsters look like everyone else, so the score's PSI is stable. Its KS is not.")
    yield project.run(fraud, direct=direct)
    yield project.backfill(fraud + DAY, quiet_end, direct=direct)
    start = quiet_end + DAY
    for number, story in _STORIES.items():
        say("", f"━━ {first + number * DAY}: {story}")
        end = first + (lender.DAYS - 1 if number == lender.BUREAU_FAILS else number) * DAY
        yield (
            project.run(end, direct=direct)
            if start == end
            else project.backfill(start, end, notify=True, direct=direct)
        )
        start = end + DAY


def _write_config(path: Path, language: str, first: date, factors: list[str], inbox: Inbox | None) -> None:
    points = {
        name: [
            (b.label, value)
            for b, value in zip(numeric_binning(np.empty(0), BinSpec(edges=edges)).bins, values, strict=False)
        ]
        for name, (edges, values) in lender.SCORECARD.items()
    }
    template = Template(files(__name__).joinpath("psi.yaml.j2").read_text("utf-8"), trim_blocks=True)
    window = {"start": first, "end": first + (lender.BASELINE_DAYS - 1) * DAY}
    settings = {"language": language, "factors": factors, "card": lender.SCORECARD, "cutoff": lender.CUTOFF}
    settings["holiday"] = [first + number * DAY for number in lender.HOLIDAY]
    path.write_text(
        template.render(mark=_MARK, points=points, inbox=inbox, matures=lender.MATURES, **window, **settings), "utf-8"
    )
