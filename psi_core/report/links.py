"""Where names lead. The report has its own places, and the console has addresses."""

from urllib.parse import quote

from psi_core.history.baselines import BaselineVersion


class Links:
    """Within the report. None: there is no page for it."""

    def factor(self, monitor: str, name: str) -> str:
        return f"#{quote(monitor, safe='')}/{quote(name)}"

    def monitor(self, name: str) -> str:
        return f"#{quote(name, safe='')}/"

    def model(self, name: str) -> str | None:
        return None

    def baseline(self, version: BaselineVersion) -> str | None:
        return None

    def incident(self, number: int) -> str | None:
        return None
