"""Renders a digest so that it fits, with the user's templates or, if they fail, the built-in ones."""

import traceback
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alerts.message import Digest
from alerts.rendering.escaping import ESCAPES
from alerts.rendering.outline import Message, outline
from alerts.rendering.samples import every_sample
from alerts.rendering.sanitize import sanitize, sanitized_digest
from psi_core.errors import InputError, did_you_mean
from psi_core.redaction import describe
from psi_core.wording import Text, phrase, worded

if TYPE_CHECKING:
    from alerts.rendering.sandbox import Sandbox


BUILT_IN = Path(__file__).parent.parent / "templates"
# Characters that a name keeps. The shorter lengths are tried when not even one notice fits.
_NAME_LENGTHS = (64, 24, 8)
_ERROR_LENGTH = 200


@dataclass(frozen=True)
class Draft:
    """A message that gives the first few notices of a digest, ready for any template."""

    shown: Digest
    message: Message
    words: Any
    _sandbox: Sandbox

    def render(self, template: str) -> str:
        context = {"digest": self.shown, "message": self.message, "words": self.words}
        return self._sandbox.render(template, context)


class Templates:
    """The built-in templates, overridden by the files of the same name in `folder`."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder and folder.resolve()

    def fit[T](self, digest: Digest, build: Callable[[Draft], T], fits: Callable[[T], bool]) -> T:
        """What `build` makes of the fullest draft that `fits`."""
        error = ""
        if self._folder:
            try:
                return _fit(self._custom, digest, build, fits, "", may_show_nothing=False)
            except Exception as failure:  # A template can raise anything, and the alert must still go out.
                error = sanitize(worded(self._explain(failure), digest.language), _ERROR_LENGTH)
        return _fit(_built_in(), digest, build, fits, error, may_show_nothing=True)

    def problems(self) -> list[str]:
        """What is wrong with the custom templates, one line for each fault."""
        if self._folder is None:
            return []
        if not self._folder.is_dir():
            return [f"The template folder {self._folder} does not exist."]
        known = sorted(path.name for path in BUILT_IN.iterdir())
        found: list[str] = []

        def attempt[T](step: Callable[..., T], *args: Any, place: str = "") -> T | None:
            try:
                return step(*args)
            except Exception as failure:
                found.append(str(self._explain(failure, place)))
                return None

        for name in sorted(path.name for path in self._folder.iterdir()):
            if name in known:
                attempt(self._custom.compile, name, place=f"{name}: ")
            elif not name.startswith((".", "_")):
                found.append(f"{name} overrides no built-in template.{did_you_mean(name, known)}")
        for digest in every_sample():
            for count in (1, _items(digest)):
                drafter = attempt(_drafter, self._custom, digest, _NAME_LENGTHS[0], "")
                if drafter and (draft := attempt(drafter, count)):
                    for template in ESCAPES:
                        attempt(draft.render, template)
        found = list(dict.fromkeys(found))
        # A file that cannot be read fails again, namelessly, wherever it is used.
        return [text for text in found if not any(other.endswith(f": {text}") for other in found)]

    @cached_property
    def _custom(self) -> Sandbox:
        from alerts.rendering.sandbox import Sandbox

        assert self._folder is not None
        return Sandbox([self._folder, BUILT_IN])

    def _explain(self, failure: Exception, place: str = "") -> Text:
        """The error, after the innermost line of a custom template that led to it."""
        frames = [f for f in traceback.extract_tb(failure.__traceback__) if Path(f.filename).parent == self._folder]
        detail = failure.reason if isinstance(failure, InputError) else describe(failure)
        if not frames:
            return f"{place}{detail}" if place else detail
        return phrase("alert.template_line", file=Path(frames[-1].filename).name, line=frames[-1].lineno, detail=detail)


@cache
def _built_in() -> Sandbox:
    from alerts.rendering.sandbox import Sandbox

    return Sandbox([BUILT_IN])


def plain_message(digest: Digest) -> Message:
    """All of it in the built-in words, for a page that does its own escaping."""
    return outline(digest, digest, _built_in().words(digest.language), "")


def _items(digest: Digest) -> int:
    return len(digest.notices) + len(digest.monitors)


def _drafter(sandbox: Sandbox, digest: Digest, length: int, error: str) -> Callable[[int], Draft]:
    whole, words = sanitized_digest(digest, length), sandbox.words(digest.language)

    def draft(count: int) -> Draft:
        notices = whole.notices[:count]
        monitors = whole.monitors[: count - len(notices)]
        shown = whole.model_copy(update={"notices": notices, "monitors": monitors})
        return Draft(shown, outline(whole, shown, words, error), words, sandbox)

    return draft


def _fit[T](
    sandbox: Sandbox,
    digest: Digest,
    build: Callable[[Draft], T],
    fits: Callable[[T], bool],
    error: str,
    *,
    may_show_nothing: bool,
) -> T:
    for length in _NAME_LENGTHS:
        draft = _drafter(sandbox, digest, length, error)
        fullest = _fullest(draft, _items(digest), build, fits)
        if fullest is not None:
            return fullest
    # The title and the count of what is left out are still better than silence.
    if may_show_nothing and fits(bare := build(draft(0))):
        return bare
    raise InputError(phrase("alert.too_large"))


def _fullest[T](
    draft: Callable[[int], Draft], total: int, build: Callable[[Draft], T], fits: Callable[[T], bool]
) -> T | None:
    """The build with the most items that fits."""
    best: T | None = None

    def overflows(count: int) -> bool:
        nonlocal best
        built = build(draft(count))
        if not fits(built):
            return True
        # Both searches below only ever go up from a count that fits.
        best = built
        return False

    # Growing from a few keeps the work in step with what fits, not with the size of the digest.
    low, high = min(1, total), min(8, total)
    while not overflows(high):
        if high == total:
            return best
        low, high = high + 1, min(high * 4, total)
    bisect_left(range(low, high), True, key=overflows)
    return best
