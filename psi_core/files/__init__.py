"""Files as people save them, as clean and typed rows in DuckDB."""

from psi_core.files.header import column_key
from psi_core.files.load import attach
from psi_core.files.sheets import FileOptions

__all__ = ["FileOptions", "attach", "column_key"]
