"""A Feishu or Lark custom bot."""

import html
from collections.abc import Sequence
from datetime import datetime
from typing import Any, ClassVar, Literal

from alerts.channels.base import DeliveryError
from alerts.channels.chat import CHECK_SECURITY, CHECK_URL, ChatChannel, Post, check_code, paragraphs
from alerts.channels.http import Reply, Request, SigningSecret, signature
from alerts.message import Digest
from alerts.rendering import Draft, Templates

_COLOURS = {"severe": "red", "moderate": "orange", "slight": "yellow", "good": "green"}
_FIXES = {"19001": CHECK_URL} | dict.fromkeys(["19021", "19022", "19024"], CHECK_SECURITY)


class Feishu(ChatChannel):
    type: Literal["feishu"]
    secret: SigningSecret | None = None
    """The bot's signing secret."""
    keyword: str | None = None
    """One of the bot's keywords, added to every title."""

    # Keeps within both of its limits: 5 a second and 100 a minute.
    rate_limit: ClassVar[tuple[int, float]] = (5, 3.0)
    # 20 KB, less room for the signature.
    max_bytes: ClassVar[int] = 19_900

    def send(self, digest: Digest, templates: Templates, *, now: datetime, only: Sequence[str] | None = None) -> None:
        try:
            super().send(digest, templates, now=now)
        except DeliveryError as error:
            # A card is refused whole if it mentions an unknown user, or everyone where the group forbids that.
            if error.retryable or not digest.mentions:
                raise
            super().send(digest.model_copy(update={"mentions": ()}), templates, now=now)
            raise DeliveryError(
                f"It was sent without its mentions. Check whom `mentions` names. {error}", remaining=()
            ) from None

    def _compose(self, draft: Draft) -> Post:
        # A plain title takes no entities, so the one sign that could open a tag is swapped.
        title = " · ".join(filter(None, [draft.message.title.replace("<", "＜"), self.keyword]))
        mentions = " ".join(f"<at id={name}></at>" for name in draft.shown.mentions)
        text = paragraphs(draft.render("feishu.j2"), mentions)
        card = {
            "schema": "2.0",
            "header": {
                "title": {"tag": "plain_text", "content": title},
                "template": _COLOURS[draft.message.tone],
            },
            "body": {"elements": [{"tag": "markdown", "content": text}]},
        }
        return Post(paragraphs(title, html.unescape(text)), {"msg_type": "interactive", "card": card})

    def _signed(self, payload: dict[str, Any], now: datetime) -> Request:
        if self.secret:
            timestamp = str(int(now.timestamp()))
            sign = signature(f"{timestamp}\n{self.secret.get_secret_value()}".encode(), b"")
            payload = {"timestamp": timestamp, "sign": sign, **payload}
        return super()._signed(payload, now)

    def _check(self, reply: Reply) -> None:
        # 9499 also stands for a malformed request, so only its words tell.
        throttled = ["11232", "9499"] if "too many request" in reply.text.lower() else ["11232"]
        check_code(reply, "code", temporary=dict.fromkeys(throttled), fixes=_FIXES)
