"""The SQL that asks of one column what the NumPy counter asks: how many rows lie before each cut."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context, Decimal
from itertools import batched

import numpy as np

from psi_core.stats.bins import Cut
from psi_core.stats.grid import Cells, Grid
from psi_core.stats.numbers import BOOLEAN_WORDS, category_name, parse_number
from psi_core.stats.precision import Reach, category_reaches
from psi_core.warehouse.engines.base import ColumnType, Engine
from psi_core.warehouse.spellings import category_sql

NEVER = "1 = 0"
_MAX_DECIMAL_DIGITS = 38
_WIDE = Context(prec=2_000)


@dataclass(frozen=True)
class Operand:
    """A column, or an expression on one, with its type."""

    engine: Engine
    sql: str
    type: ColumnType
    as_numbers: str | None = None
    """For a file's text, the same cells with 8,103 as 8103 and NULL as missing. The bins decide which is read."""

    def plain(self) -> Operand:
        """As a number or as text: booleans become 0 and 1, and what is neither becomes text."""
        if self.type.kind == "boolean":
            is_true = self.engine.is_true(self.sql)
            flag = f"CASE WHEN {is_true} THEN 1 WHEN NOT {is_true} THEN 0 END"
            return Operand(self.engine, flag, ColumnType("integer"))
        if self.type.kind in ("date", "timestamp", "instant", "json", "other"):
            return Operand(self.engine, self.engine.to_text(self.sql), ColumnType("text"))
        return self

    @property
    def is_text(self) -> bool:
        return self.type.kind == "text"

    @property
    def is_number(self) -> bool:
        return self.type.is_float or self.type.kind in ("integer", "decimal")

    def named(self, sql: str) -> Operand:
        return Operand(self.engine, sql, self.type)

    def category(self) -> Operand:
        """Fit for `equals` and for grouping."""
        plain = self.plain()
        return plain.named(self.engine.exact(plain.sql)) if plain.is_text else plain

    def for_numbers(self) -> Operand:
        return self.named(self.as_numbers) if self.as_numbers else self

    def for_grid(self, grid: Grid) -> Operand:
        """As numbers for numeric bins. Otherwise as written, unless no category is spelled so."""
        if grid.binning.kind == "numeric":
            return self.for_numbers()
        if not (self.as_numbers and grid.categories):
            return self
        otherwise = self.as_numbers if grid.reaches else self.sql
        return self.named(category_sql(self.sql, grid.categories, otherwise))

    def number(self) -> Operand:
        """Fit for `before`. Text that is no number becomes NULL."""
        plain = self.plain()
        if plain.is_text:
            return Operand(self.engine, self.engine.parse_number(self.for_numbers().plain().sql), ColumnType("float64"))
        return plain

    def shown(self) -> str:
        """Fit for fetching. Drivers round a float32 unless it is widened first."""
        return self.engine.to_double(self.sql) if self.type.kind == "float32" else self.sql

    def name_of(self, fetched: object) -> str:
        if isinstance(fetched, bytes | bytearray):
            return fetched.decode()
        return category_name(np.float32(str(fetched)) if self.type.kind == "float32" else fetched)

    def missing(self) -> str:
        empty = self.engine.is_nan(self.sql, self.type)
        if self.is_text and self.engine.has_empty_text:
            empty = f"{self.sql} = {self.engine.text('')}"
        return f"({self.sql} IS NULL OR {empty})" if empty else f"{self.sql} IS NULL"

    def before(self, cut: Cut) -> str:
        value, cut = self.sql, Cut(float(cut.value), cut.after)
        if self.type.kind in ("integer", "decimal"):
            limit = _first_past(cut, self.type.scale)
            if len(limit.as_tuple().digits) <= _MAX_DECIMAL_DIGITS:
                return f"{value} < {self.engine.decimal(limit, self.type)}"
            value = self.engine.to_double(value)
        return f"{value} {'<=' if cut.after else '<'} {self.engine.double(cut.value)}"

    def within(self, reach: Reach) -> str:
        return f"NOT ({self.before(Cut(reach.low, False))}) AND {self.before(Cut(reach.high, True))}"

    def equals(self, name: str) -> str:
        literal = self._literal(name)
        return f"{self.sql} = {literal}" if literal else NEVER

    def among(self, names: Iterable[str]) -> str:
        literals = list(filter(None, map(self._literal, names)))
        return f"{self.sql} IN ({', '.join(literals)})" if literals else NEVER

    def means(self, name: str) -> str:
        """True for that value in any type or spelling, such as true for 1."""
        tests = [self.number().within(reach) for reach in category_reaches([name]).values()]
        return f"({' OR '.join([self.category().equals(name), *tests])})"

    def _literal(self, name: str) -> str | None:
        """The value of this type that has that category name, if there is one."""
        if self.is_text:
            return self.engine.text(name)
        number = parse_number(name)
        if number is None or math.isnan(number) or name.strip().lower() in BOOLEAN_WORDS:
            return None
        if self.type.kind in ("integer", "decimal"):
            exact = Decimal(name)
            fits = exact.is_finite() and -int(exact.as_tuple().exponent) <= self.type.scale
            return self.engine.decimal(exact, self.type) if fits and category_name(exact) == name else None
        if self.name_of(number) != name:
            return None
        if math.isinf(number):
            spelled = self.engine.text("Infinity" if number > 0 else "-Infinity")
            return self.engine.to_double(spelled) if self.engine.has_infinity else None
        return self.engine.double(float(np.float32(number)) if self.type.kind == "float32" else number)


def _first_past(cut: Cut, scale: int) -> Decimal:
    """The least number with this many decimals whose nearest double lies past the cut.

    Comparing with it is exact and needs no cast, and engines differ in how they round one.
    """
    past = math.nextafter(cut.value, math.inf) if cut.after else cut.value
    halfway = _WIDE.divide(_WIDE.add(Decimal(past), Decimal(math.nextafter(past, -math.inf))), 2)
    step = Decimal(1).scaleb(-scale)
    limit = halfway.quantize(step, ROUND_CEILING, _WIDE)
    return _WIDE.plus(limit) if float(limit) >= past else _WIDE.add(limit, step)


@dataclass(frozen=True)
class Probes:
    """What the inner query selects for one factor, and the conditions whose rows the outer one counts."""

    grid: Grid
    selected: dict[str, str]
    """By alias."""
    cuts: list[str]
    """A condition for the rows before each."""
    others: list[str]
    """One for each category, then missing, then for having no number at all if the column can be invalid."""
    costly: bool
    has_invalid: bool = False

    @property
    def conditions(self) -> list[str]:
        return self.cuts + self.others

    @property
    def missing_at(self) -> int:
        return len(self.conditions) - (2 if self.has_invalid else 1)

    def first_met(self, result: Callable[[int], str], otherwise: str = "NULL") -> str:
        """SQL for the `result` of the place of the first condition that a row meets. Cuts are tried some at a time."""

        def branches(tests: Iterable[tuple[int, str]]) -> str:
            return "".join(f" WHEN {test} THEN {result(place)}" for place, test in tests)

        # On whole numbers, several cuts are often one.
        cuts = [(self.cuts.index(test), test) for test in dict.fromkeys(self.cuts)]
        step, sql = math.isqrt(len(cuts)) or 1, "CASE"
        for *inner, (place, test) in batched(cuts, step):
            found = f"CASE{branches(inner)} ELSE {result(place)} END" if inner else result(place)
            sql += f" WHEN {test} THEN {found}"
        return f"{sql}{branches(enumerate(self.others, len(self.cuts)))} ELSE {otherwise} END"

    def cells(self, met: Cells, rows: Cells) -> Cells:
        """From the rows that meet each condition, with a line for each group."""
        missing = met[:, self.missing_at]
        return self.grid.cells(met[:, : self.missing_at], missing, met[:, -1] - missing, rows)

    def cells_from_first(self, first_met: Cells, rows: Cells) -> Cells:
        """From the rows that meet each condition and no earlier one."""
        met, cuts = first_met.copy(), len(self.cuts)
        met[:, :cuts] = first_met[:, :cuts].cumsum(axis=1)
        if self.has_invalid:
            met[:, -1] = first_met[:, cuts:].sum(axis=1)
        return self.cells(met, rows)


def probes_for(column: Operand, grid: Grid, alias: str) -> Probes:
    if grid.binning.kind == "numeric":
        return _number_probes(column, grid, alias)
    source = column.category()
    value = source.named(alias)
    selected, matches = {alias: source.sql}, {name: value.equals(name) for name in grid.categories}
    number = value
    if source.is_text and grid.reaches:
        # Only text that is no category is read as a number, which is rare and slow.
        parsed, known = column.number(), ", ".join(map(column.engine.text, grid.categories))
        number = parsed.named(f"{alias}_number")
        selected[number.sql] = f"CASE WHEN {source.sql} NOT IN ({known}) THEN {parsed.sql} END"
    for name, reach in grid.reaches.items():
        if number.type.kind != "integer" or matches[name] == NEVER:
            matches[name] = f"({matches[name]} OR {number.within(reach)})"
    costly = source.is_text and (column.engine.exact_is_costly or bool(grid.reaches))
    return Probes(grid, selected, [], [*matches.values(), value.missing()], costly)


def _number_probes(column: Operand, grid: Grid, alias: str) -> Probes:
    source = column.number()
    value, selected = source.named(alias), {alias: source.sql}
    cuts = list(map(value.before, grid.cuts))
    if not column.plain().is_text:
        return Probes(grid, selected, cuts, [*[NEVER] * len(grid.categories), value.missing()], costly=False)
    if grid.categories:
        selected[f"{alias}_word"] = column.category().sql
    words = [column.category().named(f"{alias}_word").equals(word) for word in grid.categories]
    # Only text that is no number is looked at again.
    selected[f"{alias}_text"] = column.plain().sql
    others = [*words, f"{alias} IS NULL AND {column.engine.is_blank(f'{alias}_text')}", f"{alias} IS NULL"]
    return Probes(grid, selected, cuts, others, costly=True, has_invalid=True)


def select_list(by_alias: Mapping[str, str]) -> str:
    return ", ".join(f"{sql} AS {alias}" for alias, sql in by_alias.items())
