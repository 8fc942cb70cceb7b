"""Passwords that are generated once, for users who have chosen none."""

import secrets
from pathlib import Path

from filelock import FileLock


def kept_password(file: Path, prefix: str = "") -> str:
    """The file's, which only its owner can read. It is written if there is none."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        file.touch(mode=0o600)
        file.chmod(0o600)
        if not file.read_text().strip():
            file.write_text(prefix + secrets.token_hex(16))
        return file.read_text().strip()
