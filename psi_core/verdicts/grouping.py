"""Factors that break or drift for one cause are shown as one, by alerts and by the report."""

from collections.abc import Callable, Hashable, Iterable

from psi_core.history.incidents import SharedCause


def group_by_cause[T](
    items: Iterable[T], cause_of: Callable[[T], tuple[SharedCause | None, Hashable]]
) -> list[list[T]]:
    """Each group stands in the place of its first item. `cause_of` also gives whatever else must be the same."""
    groups: dict[Hashable, list[T]] = {}
    for position, item in enumerate(items):
        cause, place = cause_of(item)
        groups.setdefault((cause, place) if cause else position, []).append(item)
    return list(groups.values())
