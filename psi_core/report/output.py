"""Replaces a file in one step, so that a reader never sees half of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from psi_core.errors import PsiError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields the path of a draft, which takes the file's place if all goes well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A folder, because a temporary file would be unreadable to the web server that publishes it.
        with TemporaryDirectory(dir=path.parent, prefix=".psi-") as folder:
            yield (draft := Path(folder, "draft"))
            draft.replace(path)
    except OSError as error:
        raise PsiError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open, or give another path."
        ) from None
