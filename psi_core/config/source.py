"""Where rows come from."""

from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from psi_core.config.strict import Strict, config_folder
from psi_core.config.values import SECRET_NAME, DatabaseUrl, Day, Duration
from psi_core.redaction import protect


class LongTable(Strict):
    """A row for each application and feature."""

    key: str
    """The column that tells applications apart."""
    name: str
    value: str


class FileOptions(Strict):
    """What a file cannot always say about itself. None leaves it to detection."""

    date_format: str | None = None
    """A strptime format, for dates whose spelling is ambiguous."""
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None


class SourceConfig(FileOptions):
    url: DatabaseUrl | None = None
    """A SQLAlchemy-style URL."""
    table: str | None = None
    query: str | None = None
    """A SELECT, passed on as written."""
    file: str | None = None
    """A file such as CSV, Parquet or Excel, a folder, a glob or a Delta table."""
    where: str | None = None
    """A SQL condition that rows must meet."""
    json_column: str | None = Field(default=None, alias="json")
    """A column of JSON objects, whose keys become columns."""
    long: LongTable | None = None
    connect_args: dict[str, Any] = Field(default={}, repr=False)
    """Passed to the driver."""
    setup: list[str] = []
    """SET statements to run on connecting."""
    timeout: Duration = timedelta(minutes=30)
    """The time limit of one query."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further attempts when the source is unreachable."""

    _folder: Path = PrivateAttr(Path())

    @model_validator(mode="after")
    def _one_place(self, info: ValidationInfo) -> Self:
        self._folder = config_folder(info)
        if [self.table, self.query, self.file].count(None) != 2 or (self.file and self.url):
            raise ValueError("give either `file`, or `url` with one of `table` and `query`.")
        if self.json_column and self.long:
            raise ValueError("give either `json` or `long`.")
        for name, value in self.connect_args.items():
            if SECRET_NAME.search(name):
                protect(str(value))
        for statement in self.setup:
            if statement.split(maxsplit=1)[:1] not in (["SET"], ["set"], ["USE"], ["use"]):
                raise ValueError("`setup` takes only SET and USE statements.")
        return self

    @property
    def path(self) -> str:
        return str((self._folder / Path(self.file or "").expanduser()).absolute())


class BaselineSource(SourceConfig):
    """Without `url` or `file`, it is on the monitor's own connection."""

    rename: dict[str, str] = {}
    """From this source's column names to the monitor's."""


class BaselineConfig(Strict):
    start: Day | None = None
    end: Day | None = None
    """Both days are included."""
    source: BaselineSource | None = None
    """The modelling sample, if it is not in the monitor's source."""

    @model_validator(mode="after")
    def _window_or_sample(self) -> Self:
        if (self.start is None) != (self.end is None) or not (self.start or self.source):
            raise ValueError("give `start` and `end`, or a `source`, or all three.")
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"start {self.start} is after end {self.end}.")
        return self
