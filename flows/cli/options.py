"""Options that several commands share. Nothing heavy is imported here, so that --help is quick."""

import getpass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from alerts.settings import Config
    from psi_core.config.project import Project
    from psi_core.history.database import History

DEFAULT_CONFIG = Path("psi.yaml")


def _day(_: Any, tokens: Any) -> date:
    from psi_core.config.periods import parse_day

    return parse_day(tokens[0].value)


ConfigFile = Annotated[Path, Parameter(name=["--config", "-c"], help="The config file.", env_var="PSI_CONFIG")]
MonitorName = Annotated[str | None, Parameter(name=["--monitor", "-m"], help="Only this monitor.")]
Day = Annotated[date, Parameter(converter=_day)]
OptionalDay = Annotated[date | None, Parameter(converter=_day)]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON instead of a table.")]
Direct = Annotated[bool, Parameter(help="Run the same steps without Prefect.")]
Author = Annotated[str | None, Parameter(name="--by", help="Who is doing this; by default, the login name.")]
FailOn = Annotated[
    Literal["slight", "moderate", "severe"] | None,
    Parameter(help="Exit with status 3 if a result reaches this severity."),
]


def now() -> datetime:
    """The one place where a command reads the clock."""
    return datetime.now(UTC)


def author(given: str | None) -> str:
    return given or getpass.getuser()


def load_config(path: Path) -> "Config":
    from alerts.settings import Config
    from psi_core.config.loading import load

    return load(path, Config)


def open_for_reading(path: Path) -> tuple["Project", "History"]:
    """The config without its secrets, and its history, which the caller closes."""
    from psi_core.config.loading import load_for_reading
    from psi_core.history.database import History

    project = load_for_reading(path)
    return project, History(project.history.get_secret_value(), create=False)
