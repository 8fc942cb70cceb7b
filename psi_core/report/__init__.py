"""The HTML report and the spreadsheet export, from the history alone."""

from psi_core.report.export import write_export
from psi_core.report.pack import write_pack
from psi_core.report.page import write_report

__all__ = ["write_export", "write_pack", "write_report"]
