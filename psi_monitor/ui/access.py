"""Who may come in: the password, sessions, the forms' tokens, and the brake on guessing."""

import hashlib
import hmac
import secrets
from base64 import b64decode
from collections import deque
from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Lock
from typing import NamedTuple

from fastapi import Request, Response
from itsdangerous import BadData, Signer, URLSafeTimedSerializer

from psi_core.hashing import short_hash
from psi_core.wording import phrase
from psi_monitor.ui.errors import ForgedError, NotSignedInError, TooManyTriesError

BRAKE = timedelta(minutes=1)
# Within that time. The second holds for all addresses together.
_TRIES_OF_ONE, _TRIES_OF_ALL = 5, 50
_LONGEST_NAME = 60
_SESSION_SECONDS = 30 * 24 * 3600


class Visitor(NamedTuple):
    name: str
    session: str


def plain_name(typed: str) -> str:
    return "".join(filter(str.isprintable, typed)).strip()[:_LONGEST_NAME]


class Gate:
    def __init__(self, password: str, project: str, clock: Callable[[], datetime]) -> None:
        self._password, self._clock = password.encode(), clock
        # Sessions outlive a restart and end with the password. scrypt makes a cookie useless for guessing it.
        self._key = hashlib.scrypt(self._password, salt=project.encode(), n=2**14, r=8, p=1)
        self._sessions = URLSafeTimedSerializer(self._key, salt="session")
        # Browsers share cookies between the ports of a host.
        self._cookie = f"psi_{short_hash(project)}"
        self._wrong: deque[tuple[datetime, str]] = deque(maxlen=_TRIES_OF_ALL)
        self._turn = Lock()

    def _check(self, password: str, request: Request) -> None:
        """Once the brake is on, the right password is refused too, or guessing could go on."""
        address, now = request.client.host if request.client else "", self._clock()
        with self._turn:
            recent = [earlier for moment, earlier in self._wrong if now - moment < BRAKE]
            if len(recent) >= _TRIES_OF_ALL or recent.count(address) >= _TRIES_OF_ONE:
                raise TooManyTriesError(phrase("console.error.too_many_tries"))
            if not hmac.compare_digest(password.encode(), self._password):
                self._wrong.append((now, address))
                raise NotSignedInError(phrase("console.error.wrong_password"))

    def visitor(self, request: Request) -> Visitor | None:
        """By the session's cookie, or else by HTTP Basic."""
        try:
            return Visitor(*self._sessions.loads(request.cookies.get(self._cookie, ""), max_age=_SESSION_SECONDS))
        except BadData:
            scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "basic":
            return None
        try:
            name, _, password = b64decode(encoded).decode().partition(":")
        except ValueError:
            raise NotSignedInError(phrase("console.error.wrong_password")) from None
        self._check(password, request)
        return Visitor(plain_name(name) or "anonymous", "basic")

    def sign_in(self, name: str, password: str, request: Request, response: Response) -> None:
        self._check(password, request)
        session = self._sessions.dumps(Visitor(name, secrets.token_hex(16)))
        self._set_cookie(request, response, session, _SESSION_SECONDS)

    def sign_out(self, request: Request, response: Response) -> None:
        self._set_cookie(request, response, "", 0)

    def _set_cookie(self, request: Request, response: Response, value: str, seconds: int) -> None:
        is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
        # Without a path, the browser takes the folder of the address, whatever a proxy put before ours.
        response.set_cookie(self._cookie, value, seconds, path=None, secure=is_secure, httponly=True, samesite="lax")

    def token(self, visitor: Visitor) -> str:
        """For a form. Each differs, so that compressed pages give nothing away."""
        return Signer(self._key, salt=visitor.session).sign(secrets.token_hex(8)).decode()

    def require_token(self, visitor: Visitor, token: str) -> None:
        if not Signer(self._key, salt=visitor.session).validate(token):
            raise ForgedError(phrase("console.error.forged"))
