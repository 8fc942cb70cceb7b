"""Options that several commands share. Nothing heavy is imported here, so that --help is quick."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from psi_core.logs import get_logger

if TYPE_CHECKING:
    from psi_monitor.project import Project

DEFAULT_CONFIG = Path("psi.yaml")


def _day(_: Any, tokens: Any) -> date:
    from psi_core.config.periods import parse_day

    return parse_day(tokens[0].value)


ConfigFile = Annotated[Path, Parameter(name=["--config", "-c"], help="The config file.", env_var="PSI_CONFIG")]
MonitorName = Annotated[str | None, Parameter(name=["--monitor", "-m"], help="Only this monitor.")]
Day = Annotated[date, Parameter(converter=_day)]
OptionalDay = Annotated[date | None, Parameter(converter=_day)]
Json = Annotated[bool, Parameter(name="--json", help="Print JSON instead of a table.")]
WithoutPrefect = Annotated[bool, Parameter(help="Run the same steps without Prefect.")]
Author = Annotated[str | None, Parameter(name="--by", help="Who is doing this; by default, the login name.")]
FailOn = Annotated[
    Literal["slight", "moderate", "severe"] | None,
    Parameter(help="Exit with status 3 if a result reaches this severity."),
]


def now() -> datetime:
    """The one place where a command reads the clock."""
    return datetime.now(UTC)


def project(config: Path) -> Project:
    from psi_monitor.project import Project

    return Project(config, clock=now)


def exit_status(problems: Sequence[str]) -> int:
    """Logs the problems, and gives the status that they call for."""
    for problem in problems:
        get_logger(__name__).error("%s", problem)
    return 1 if problems else 0
