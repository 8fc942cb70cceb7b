"""The config's `ui`: where the console listens, and where readers reach it."""

from urllib.parse import urlsplit

from pydantic import Field, SecretStr

from psi_core.config.strict import Strict
from psi_core.wording import Language


class UiConfig(Strict):
    url: str | None = Field(default=None, pattern=r"^https?://[^\s?#]+$")
    """Where readers open the console. Each notice links to its incident there."""
    password: SecretStr | None = None
    """By default, PSI_UI_PASSWORD, or else a generated one."""
    host: str = "127.0.0.1"
    port: int = Field(default=8200, ge=0, le=65535)

    @property
    def path(self) -> str:
        """What a reverse proxy puts before every address."""
        return urlsplit(self.url or "").path.rstrip("/")

    def incident_url(self, number: int, language: Language) -> str | None:
        # The language comes first, because some mail clients read "&lang" as a character's name.
        return self.url and f"{self.url.rstrip('/')}/incident?lang={language}&id={number}"
