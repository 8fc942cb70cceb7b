"""What went wrong in a run, as data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self

from psi_core.redaction import redacted
from psi_core.wording import Text, phrase, phrases

Scope = Literal[
    "config", "route", "monitor", "factor", "segment", "outcome", "history", "report", "channel", "heartbeat"
]
_NAMES_IN_A_LINE = 8


@dataclass(frozen=True)
class Failure:
    scope: Scope
    name: str
    """Of the factor, segment column, outcome or channel. Empty for the other scopes."""
    reason: Text

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", redacted(self.reason))

    def to_json(self) -> dict[str, Any]:
        return {"scope": self.scope, "name": self.name, "reason": phrases.to_json(self.reason)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(data["scope"], data["name"], phrases.from_json(data["reason"]))


def factor_failures(reasons: dict[str, Text]) -> list[Failure]:
    return [Failure("factor", name, reason) for name, reason in reasons.items()]


def failure_lines(failures: Iterable[Failure]) -> list[str]:
    """For the log."""
    return list(map(str, failure_texts(failures)))


def failure_texts(failures: Iterable[Failure]) -> list[Text]:
    """Those with the same reason share one."""
    subjects: dict[Text, list[str]] = {}
    for failure in dict.fromkeys(failures):
        subjects.setdefault(failure.reason, []).append(_subject(failure))
    lines: list[Text] = []
    for reason, names in subjects.items():
        shown = names if len(names) <= _NAMES_IN_A_LINE else [*names[:_NAMES_IN_A_LINE], "…"]
        lines.append(phrase("term.labelled", name=shown, text=reason) if any(names) else reason)
    return lines


def _subject(failure: Failure) -> str:
    if failure.scope in ("config", "route", "monitor", "history", "factor"):
        return failure.name
    return f"{failure.scope} {failure.name}".strip()
