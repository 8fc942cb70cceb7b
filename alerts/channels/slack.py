"""A Slack incoming webhook."""

from typing import ClassVar, Literal

from alerts.channels.base import EVERYONE
from alerts.channels.chat import CHECK_URL, ChatChannel, Post, paragraphs
from alerts.channels.http import Reply
from alerts.rendering import Draft
from alerts.rendering.escaping import slack

_SECTION_LENGTH = 3000


class Slack(ChatChannel):
    type: Literal["slack"]

    rate_limit: ClassVar[tuple[int, float]] = (1, 1.0)
    # As much as the other chats take, and far from Slack's 50 blocks.
    max_bytes: ClassVar[int] = 12_000

    def _compose(self, draft: Draft) -> Post:
        text = paragraphs(draft.render("slack.j2"), " ".join(map(_mention, draft.shown.mentions)))
        blocks = [
            {"type": "section", "text": {"type": "mrkdwn", "text": section, "verbatim": True}}
            for section in _sections(text)
        ]
        return Post(text, {"text": slack(draft.message.title), "blocks": blocks, "unfurl_links": False})

    def _fits(self, post: Post) -> bool:
        lengths = [len(block["text"]["text"]) for block in post.payload["blocks"]]
        return super()._fits(post) and max(lengths) <= _SECTION_LENGTH

    def _check(self, reply: Reply) -> None:
        super()._check(reply)
        if reply.text.strip() != "ok":
            raise reply.failure(retryable=True, fix=CHECK_URL)


def _mention(name: str) -> str:
    if name == EVERYONE:
        return "<!channel>"
    return f"<!subteam^{name}>" if name.startswith("S") else f"<@{name}>"


def _sections(text: str) -> list[str]:
    """Whole paragraphs where they fit in a section, and otherwise whole lines."""
    sections = [""]
    for paragraph in text.split("\n\n"):
        whole = f"{paragraph}\n\n"
        pieces = [whole] if len(whole) <= _SECTION_LENGTH else whole.splitlines(keepends=True)
        for piece in pieces:
            if len(sections[-1]) + len(piece) > _SECTION_LENGTH:
                sections.append("")
            sections[-1] += piece
    return [section.strip() for section in sections if section.strip()]
