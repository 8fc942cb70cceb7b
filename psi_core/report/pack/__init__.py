"""The governance pack. `figures` reads a window, `chapters` words it as a `Document`, and each format draws that."""

from datetime import datetime
from pathlib import Path

from psi_core.config.periods import DAY
from psi_core.config.project import ProjectConfig
from psi_core.errors import InputError
from psi_core.history.database import History
from psi_core.report.output import replacing
from psi_core.report.pack.chapters import compose
from psi_core.report.pack.figures import read_pack
from psi_core.report.pack.sheets import write_sheets
from psi_core.report.scope import known_language
from psi_core.report.templating import environment
from psi_core.windows.window import Window
from psi_core.wording import Language


def write_pack(
    project: ProjectConfig,
    history: History,
    path: Path,
    window: Window,
    *,
    now: datetime,
    monitor: str | None = None,
    model: str | None = None,
    language: Language | None = None,
) -> None:
    """The suffix chooses the format. The file is replaced in one step."""
    suffix, language = path.suffix.lower(), known_language(language or project.language)
    if suffix not in (".html", ".xlsx"):
        raise InputError(f"Cannot write the pack to '{path.name}'. End the file's name in .xlsx or .html.")
    made = project.local(now)
    # Days that are still to come are no gaps, and nothing can be said of how things stood on them.
    if window.first < made.date() <= window.last:
        window = Window(window.first, made.date() - DAY)
    document = compose(read_pack(project, history, window, monitor=monitor, model=model), made)
    with replacing(path) as draft:
        if suffix == ".xlsx":
            write_sheets(draft, document, language)
        else:
            draft.write_bytes(environment(language).get_template("document.html.j2").render(document=document).encode())
