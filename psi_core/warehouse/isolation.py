"""Finds the columns that an engine cannot evaluate, so that one of them does not fail the rest."""

from collections.abc import Callable, Iterator

from psi_core.errors import TimedOutError, UnavailableError, WarehouseError
from psi_core.warehouse.source import Source, Spans
from psi_core.warehouse.tallies import volumes
from psi_core.wording import Text


def isolating_failures[T](
    source: Source, spans: Spans, names: list[str], ask: Callable[[list[str]], T], reasons: dict[str, Text]
) -> Iterator[T]:
    """The answers to `ask`, halving the names until each that fails stands alone. Those are added to `reasons`."""
    if not names:
        return
    try:
        yield ask(names)
    except UnavailableError, TimedOutError:
        raise
    except WarehouseError as error:
        # If even this fails, no column is to blame.
        volumes(source, spans)
        if len(names) == 1:
            reasons[names[0]] = error.reason
            return
        middle = len(names) // 2
        for half in (names[:middle], names[middle:]):
            yield from isolating_failures(source, spans, half, ask, reasons)
