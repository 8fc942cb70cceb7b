"""Keeps secrets out of logs, errors and stored records.

Drivers quote URLs and passwords in their exceptions, so every secret is registered as the config is
read, and text passes through `redact` on its way out of the process.
"""

from urllib.parse import quote, unquote, urlsplit

from psi_core.errors import PsiError

# Anything shorter would also match inside ordinary words and numbers.
_SHORTEST = 4
_SHORTEST_URL_PART = 12
_MESSAGE_LENGTH = 400
_stand_ins: dict[str, str] = {}


def protect(secret: str, shown: str = "***") -> None:
    """Have `redact` replace this text, also where it appears URL-encoded."""
    for form in {secret, unquote(secret), quote(secret, safe="")}:
        if len(form) >= _SHORTEST:
            _stand_ins.setdefault(form, shown)


def protect_url(url: str) -> None:
    """Protect a URL that is a credential, and the parts that HTTP libraries quote on their own."""
    parts = urlsplit(url)
    protect(url)
    protect(parts.password or "")
    values = [pair.partition("=")[2] for pair in parts.query.split("&")]
    for part in (f"{parts.path}?{parts.query}", parts.path, *parts.path.split("/"), *values):
        if len(part) >= _SHORTEST_URL_PART:
            protect(part)


def redact(text: str) -> str:
    for secret in sorted(_stand_ins, key=len, reverse=True):
        text = text.replace(secret, _stand_ins[secret])
    return text


def describe(error: BaseException) -> str:
    """An exception as one short message that is safe to log, store and send."""
    if isinstance(error, PsiError):
        return redact(str(error))
    lines = redact(str(error)).strip().splitlines() or [type(error).__name__]
    return lines[0][:_MESSAGE_LENGTH]


def describe_unforeseen(error: BaseException) -> str:
    """`describe`, led by the exception's class unless it is one of ours, whose message stands alone."""
    return describe(error) if isinstance(error, PsiError) else f"{type(error).__name__}: {describe(error)}"
