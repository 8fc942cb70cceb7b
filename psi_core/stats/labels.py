"""How bins are labelled. A label is for reading only, never a key."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from psi_core.stats.bins import Bin, Span

# Stands in for a value that so few rows share that it could identify a person.
RARE_VALUE = "(rare value)"


def labelled(bins: Sequence[Bin]) -> tuple[Bin, ...]:
    """The bins with labels made from their members, no two alike."""
    cuts = [cut.value for b in bins for cut in b.span or () if cut]
    names = _number_names([*cuts, *(value for b in bins for value in b.values)])
    labels: dict[int, str] = {}
    taken: set[str] = set()
    # Ours first, so that it is a category called "(missing)" that gets the quotes.
    for index in sorted(range(len(bins)), key=lambda i: bool(bins[i].categories)):
        label = _label(bins[index], names)
        while label in taken:
            label = f'"{label}"'
        taken.add(label)
        labels[index] = label
    return tuple(b._replace(label=labels[i]) for i, b in enumerate(bins))


def _label(b: Bin, names: Mapping[float, str]) -> str:
    members = [_span_label(b.span, names)] if b.span else []
    members += [f"={names[value]}" for value in b.values]
    members += b.categories
    if b.missing:
        members.append("(missing)")
    if b.rest:
        members.append(f"({b.kind})" if b.kind in ("invalid", "present") else "(other)")
    return ", ".join(members)


def _span_label(span: Span, names: Mapping[float, str]) -> str:
    lower, upper = span
    if lower and upper:
        low, high = names[lower.value], names[upper.value]
        if low == high:
            return f"={low}"
        return f"{low} to {high}" if lower.value < 0 else f"{low}–{high}"
    if upper:
        return ("≤" if upper.after else "<") + names[upper.value]
    if lower:
        return (">" if lower.after else "≥") + names[lower.value]
    return "(present)"


def _number_names(values: Iterable[float]) -> dict[float, str]:
    distinct = set(values)
    for digits in range(4, 18):
        names = {value: _rounded(value, digits) for value in distinct}
        if len(set(names.values())) == len(distinct):
            break
    return names


def _rounded(value: float, digits: int) -> str:
    # A number that someone typed, such as 1234.5, is shown as typed.
    if float(f"{value:.6g}") == value:
        digits = max(digits, 6)
    if value and not 1e-6 <= abs(value) < 1e15:
        text = f"{value:.{digits}g}"
    else:
        digits = max(digits, len(str(int(abs(value)))))
        text = format(Decimal(f"{value + 0.0:.{digits}g}"), "f")
    return f"−{text[1:]}" if text.startswith("-") else text
