"""What the channels that post JSON to a URL share."""

import base64
import hmac
import json
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from alerts.channels.base import BaseChannel, DeliveryError, quoted
from alerts.message import Digest
from alerts.rendering import Templates
from psi_core.config.strict import Secret
from psi_core.errors import InputError
from psi_core.redaction import protect, protect_url

SigningSecret = Annotated[Secret, Field(min_length=1)]


def encode(payload: object) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode()


def signature(key: bytes, message: bytes) -> str:
    return base64.b64encode(hmac.digest(key, message, "sha256")).decode()


def _url(secret: SecretStr) -> SecretStr:
    url = secret.get_secret_value().strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise ValueError("must be a whole URL that starts with https:// or http://")
    protect_url(url)
    return SecretStr(url)


def _headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, secret in headers.items():
        value = secret.get_secret_value()
        if not (re.fullmatch(r"[A-Za-z0-9_-]+", name) and re.fullmatch(r"[!-~][ -~]*", value)):
            raise ValueError("a header's name and value must each be one line of ASCII")
        protect(value.rpartition(" ")[2])
    return headers


Headers = Annotated[dict[str, SecretStr], AfterValidator(_headers)]


@dataclass(frozen=True)
class Request:
    url: str = field(repr=False)
    body: bytes
    headers: dict[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Reply:
    status: int
    text: str = field(repr=False)
    retry_after: float | None

    @property
    def fields(self) -> dict[str, Any]:
        """The body if it is a JSON object, or else nothing."""
        try:
            parsed = json.loads(self.text)
        except ValueError, RecursionError:
            return {}
        return parsed if isinstance(parsed, dict) else {}

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    def failure(self, *, retryable: bool | None = None, wait: float | None = None, fix: str = "") -> DeliveryError:
        """This reply as an error. Unless told, the status says whether trying again may help."""
        if retryable is None:
            retryable = self.status in (408, 425, 429) or self.status >= 500
        if 300 <= self.status < 400:
            fix = "Redirects are not followed: set url to the final address."
        # Decoded first, because escapes in JSON hide Chinese from the reader and secrets from redaction.
        said = quoted(json.dumps(self.fields, ensure_ascii=False) if self.fields else self.text)
        return DeliveryError(
            " ".join(filter(None, [f"Refused with HTTP {self.status}{':' if said else '.'}", said, fix])),
            retryable=retryable,
            retry_after=wait if self.retry_after is None else max(self.retry_after, wait or 0),
        )


class HttpChannel(BaseChannel):
    url: Annotated[SecretStr, AfterValidator(_url)]
    """The address to post to. It is a credential: take it from the environment."""
    headers: Headers = Field(default_factory=dict)
    """Extra request headers, such as a gateway's Authorization. Their values are secrets."""

    def send(self, digest: Digest, templates: Templates, *, now: datetime, only: Sequence[str] | None = None) -> None:
        from alerts.channels.posting import call

        try:
            request = self._request(digest, templates, now)
        except InputError as error:
            raise DeliveryError(str(error)) from None
        headers = {
            "User-Agent": "psi-monitor",
            **{name: value.get_secret_value() for name, value in self.headers.items()},
            "Content-Type": "application/json; charset=utf-8",
            **request.headers,
        }
        status, retry_after, text = call("POST", request.url, request.body, headers, self.timeout)
        self._check(Reply(status, self._without_url(text), _seconds(retry_after, now)))

    def _address(self) -> str:
        return self.url.get_secret_value()

    def _without_url(self, text: str) -> str:
        """Error pages echo the path, and redaction knows only the paths that are long."""
        parts = urlsplit(self._address())
        for part in (parts.query, parts.path):
            if len(part) > 1:
                text = text.replace(part, "***")
        return text

    @abstractmethod
    def _request(self, digest: Digest, templates: Templates, now: datetime) -> Request: ...

    def _check(self, reply: Reply) -> None:
        if not reply.ok:
            raise reply.failure()


def _seconds(retry_after: str, now: datetime) -> float | None:
    """Retry-After is a number of seconds or a date."""
    from email.utils import parsedate_to_datetime

    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except ValueError, OverflowError:
        return None
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now.timestamp())
