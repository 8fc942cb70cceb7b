"""Builds the email of a digest."""

from collections.abc import Sequence
from email.errors import MessageError
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from alerts.message import Digest
from alerts.rendering import Draft, Templates

# Gmail clips a message at 102 KB.
_MAX_BYTES = 100_000
# Not every relay carries 8-bit text.
_POLICY = SMTP.clone(cte_type="7bit")


def address_of(mailbox: str) -> str:
    """The bare address of `risk@example.com` or `Risk <risk@example.com>`."""
    try:
        header = _POLICY.header_factory("To", mailbox)
        (found,) = header.addresses
        if mailbox.isprintable() and not header.defects and found.domain and found.addr_spec.isascii():
            return str(found.addr_spec)
    except ValueError, IndexError, AttributeError, MessageError:
        pass  # The parser's own errors on malformed text say nothing that helps.
    raise ValueError("must be one ASCII address, like risk@example.com or Risk <risk@example.com>")


def compose(digest: Digest, templates: Templates, sender: str, to: Sequence[str]) -> EmailMessage:
    def build(draft: Draft) -> EmailMessage:
        message = EmailMessage(_POLICY)
        message["Subject"] = draft.message.title
        message["From"] = sender
        message["To"] = ", ".join(to)
        # Both stay the same across retries, so that a server can drop a repeat.
        message["Date"] = format_datetime(digest.created_at)
        message["Message-ID"] = f"<{digest.id}@{address_of(sender).rpartition('@')[2]}>"
        message["Auto-Submitted"] = "auto-generated"
        text = draft.render("text.j2")
        if digest.mentions:
            text += f"\n\n{draft.words.attention(digest.mentions)}"
        message.set_content(text)
        message.add_alternative(draft.render("email.html.j2"), subtype="html")
        return message

    return templates.fit(digest, build, lambda message: len(message.as_bytes()) <= _MAX_BYTES)


def readable(message: EmailMessage) -> str:
    headers = "".join(f"{name}: {message[name]}\n" for name in ("From", "To", "Subject"))
    text = next(message.iter_parts()).get_content()
    return "\n".join([headers, *text.splitlines()])
