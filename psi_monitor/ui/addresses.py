"""The console's addresses. All are relative and at one level, so they hold under any proxy's path."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from psi_core.history.baselines import BaselineVersion
from psi_core.report.links import Links


@dataclass(frozen=True)
class Addresses(Links):
    page: str
    query: Mapping[str, str]
    """Of the present view."""

    def to(self, page: str, /, **query: object) -> str:
        """A language that the reader has chosen goes along."""
        wanted = {"lang": self.query.get("lang"), **query}
        encoded = urlencode({key: value for key, value in wanted.items() if value not in (None, "")})
        return f"./{page}?{encoded}" if encoded else f"./{page}"

    def here(self, **changes: object) -> str:
        return self.to(self.page, **{**self.query, **changes})

    def factor(self, monitor: str, name: str, **view: object) -> str:
        return self.to("factor", monitor=monitor, name=name, **view)

    def monitor(self, name: str) -> str:
        return self.to("factors", monitor=name)

    def model(self, name: str) -> str:
        return self.to("model", name=name)

    def baseline(self, version: BaselineVersion) -> str:
        return self.to("baseline", monitor=version.monitor, name=version.factor, version=version.version)

    def incident(self, number: int) -> str:
        return self.to("incident", id=number)
