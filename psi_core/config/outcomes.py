"""An outcome: where its labels are, which of them are bad, and when they are final."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from psi_core.config.periods import DAY, Days, month_start, quarter_start
from psi_core.config.strict import LocalPath, Strict
from psi_core.config.values import Duration, Name, between
from psi_core.stats.numbers import category_name

CohortLength = Literal["week", "month", "quarter"]
_LONGEST_WAIT = timedelta(days=40 * 366)


def _as_categories(values: Any) -> Any:
    listed = values if isinstance(values, list) else [values]
    return [category_name(value) if isinstance(value, int | float) else value for value in listed]


Values = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(_as_categories, json_schema_input_type=list[str | float | bool] | str | float | bool),
]


class LabelSource(Strict):
    """A table or a query on the monitor's own connection or, where the monitor reads files, a file."""

    table: str | None = None
    query: str | None = None
    file: LocalPath | None = None
    where: str | None = None
    """A SQL condition that labels must meet."""
    key: str
    """The column that joins a label to its row. It has this name on both sides."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if [self.table, self.query, self.file].count(None) != 2:
            raise ValueError("give one of `table`, `query` and `file`.")
        return self


class OutcomeConfig(Strict):
    name: Name
    column: str
    bad: Values = ["1"]
    good: Values = ["0"]
    """Any value that is neither good nor bad is not known, and nor is NULL."""
    matures: Annotated[Duration, between(timedelta(), _LONGEST_WAIT)]
    """How long after a row's date its outcome is final, such as 37d."""
    cohort: CohortLength = "month"
    source: LabelSource | None = None
    """Where outcomes have a table of their own."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := [value for value in self.bad if value in self.good]:
            raise ValueError(f"'{both[0]}' is both good and bad. Give both `good` and `bad`.")
        if self.matures % DAY:
            raise ValueError("`matures` must be whole days. Write it with a unit, like 37d or 26w.")
        return self

    def cohort_of(self, day: date) -> Days:
        if self.cohort == "week":
            monday = day - day.weekday() * DAY
            return monday, monday + 7 * DAY
        if self.cohort == "quarter":
            return quarter_start(day), month_start(quarter_start(day), 3)
        return month_start(day), month_start(day, 1)

    def last_day_of_cohort(self, day: date) -> date:
        return self.cohort_of(day)[1] - DAY

    def ripe_on(self, last_day: date) -> date:
        """The first day on which the outcomes of rows up to this day are final."""
        return last_day + max(self.matures, DAY)
