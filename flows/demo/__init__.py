"""The demo: a generated warehouse, the real flows, and receivers on loopback."""

import shutil
from datetime import date, datetime
from importlib.resources import files
from pathlib import Path

import duckdb
import numpy as np
from jinja2 import Template

from flows.cli import output
from flows.cli.options import load_config
from flows.cli.running import perform
from flows.demo import lender
from flows.demo.receivers import Inbox, receivers
from psi_core.config.periods import DAY
from psi_core.errors import InputError
from psi_core.monitoring.planning import Request
from psi_core.stats.fitting import numeric_binning
from psi_core.stats.spec import BinSpec

_MARK = "# Written by `psi-monitor demo`, which replaces it when run again."
_OWN_FILES = ("warehouse.duckdb", "psi-history.db", "psi-history.db.locks", "report", "inbox")
_STORIES = {
    lender.INCOMES_FALL: "Incomes shift down, while the debt ratio has been creeping up.",
    lender.PARTNER_GROWS: "The partner channel takes off and brings younger applicants.",
    lender.BUREAU_FAILS: "The bureau feed goes NULL in four factors at once.",
}


def run_demo(folder: Path, language: str, now: datetime, *, direct: bool) -> list[str]:
    """Returns what went wrong."""
    path, first = folder / "psi.yaml", now.date() - lender.DAYS * DAY
    _clear(folder, path)
    rows = lender.applications(first)
    with duckdb.connect(folder / "warehouse.duckdb") as warehouse:
        warehouse.from_arrow(rows).create("applications")
    output.say(
        f"Made {len(rows):,} applications over {lender.DAYS} days. The baseline is the first {lender.BASELINE_DAYS}."
    )

    factors, problems = rows.column_names[2:], []
    with receivers() as inbox:
        _write_config(path, language, first, factors, inbox)
        config = load_config(path)
        for request, story in _requests(first):
            output.say("", f"━━ {story}")
            seen = len(inbox.posts)
            problems += perform(path, config, request, [], direct=direct).problems
            for post in inbox.posts[seen:]:
                output.say("", *post["data"]["text"].splitlines())
    _write_config(path, language, first, factors, None)

    (folder / "inbox").mkdir()
    for number, mail in enumerate(inbox.mails, 1):
        (folder / "inbox" / f"{number}.html").write_text(mail.get_body(["html"]).get_content(), "utf-8")
    output.say("", f"━━ {len(inbox.posts)} webhook posts and {len(inbox.mails)} emails arrived:")
    output.say(*(f"  {folder / 'inbox' / f'{n}.html'}  {mail['Subject']}" for n, mail in enumerate(inbox.mails, 1)))
    output.say("", f"Open {folder / 'report' / 'index.html'}, or try:")
    output.say(*(f"  psi-monitor {line} -c {path}" for line in ("explain age", "explain score", "alerts list")))
    return problems


def _clear(folder: Path, config: Path) -> None:
    is_ours = config.is_file() and config.read_bytes().startswith(_MARK.encode())
    if not is_ours and any((folder / name).exists() for name in (config.name, *_OWN_FILES)):
        raise InputError(f"{folder} holds files that the demo would replace. Choose another with --folder.")
    for path in (folder / name for name in _OWN_FILES):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    config.write_text(_MARK, "utf-8")


def _requests(first: date) -> list[tuple[Request, str]]:
    def day(number: int) -> date:
        return first + number * DAY

    quiet = lender.INCOMES_FALL - 1
    steps = [
        (Request("backfill", day(lender.BASELINE_DAYS), day(quiet), notify=False), "A backfill, which sends nothing.")
    ]
    start = quiet + 1
    for number, story in _STORIES.items():
        end = lender.DAYS - 1 if number == lender.BUREAU_FAILS else number
        request = (
            Request("run", day(end), day(end), force=True)
            if start == end
            else Request("backfill", day(start), day(end))
        )
        steps.append((request, f"{day(number)}: {story}"))
        start = end + 1
    return steps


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
    path.write_text(template.render(mark=_MARK, points=points, inbox=inbox, **window, **settings), "utf-8")
