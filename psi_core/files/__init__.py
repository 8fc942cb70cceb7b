"""Files as people save them, as clean and typed rows in DuckDB."""

from psi_core.files.dates import has_unread
from psi_core.files.header import column_key
from psi_core.files.load import open_files
from psi_core.files.table import AS_NUMBERS, Seen

__all__ = ["AS_NUMBERS", "Seen", "column_key", "has_unread", "open_files"]
