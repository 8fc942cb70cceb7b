"""A Microsoft Teams Workflows webhook."""

from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from alerts.channels.base import EVERYONE
from alerts.channels.chat import ChatChannel, Post, paragraphs
from alerts.rendering import Draft

_STYLES: dict[str, dict[str, Any]] = {
    "#": {"weight": "Bolder", "size": "Medium"},
    "##": {"weight": "Bolder"},
    "###": {"isSubtle": True, "size": "Small"},
}


class Teams(ChatChannel):
    type: Literal["teams"]

    rate_limit: ClassVar[tuple[int, float]] = (25, 300.0)
    max_bytes: ClassVar[int] = 20_000

    @model_validator(mode="after")
    def _mentions_are_people(self) -> Self:
        if any(EVERYONE in names for names in self.mentions.values()):
            raise ValueError("a Teams workflow cannot mention 'all'; list people by their sign-in address")
        return self

    def _compose(self, draft: Draft) -> Post:
        text = draft.render("teams.j2")
        body = [
            _block(line, first=number == 0)
            for paragraph in text.split("\n\n")
            for number, line in enumerate(filter(str.strip, paragraph.splitlines()))
        ]
        linked = [notice for notice in draft.shown.notices if notice.url]
        buttons = [{"type": "Action.OpenUrl", "title": draft.words.open_incident(n), "url": n.url} for n in linked]
        body += [{"type": "ActionSet", "actions": [button]} for button in buttons]
        tags = {name: f"<at>{name}</at>" for name in draft.shown.mentions if name != EVERYONE}
        if tags:
            body.append({"type": "TextBlock", "text": " ".join(tags.values()), "wrap": True})
        entities = [
            {"type": "mention", "text": tag, "mentioned": {"id": name, "name": name}} for name, tag in tags.items()
        ]
        card = {
            "type": "AdaptiveCard",
            "version": "1.4",
            "body": body,
            "msteams": {"width": "Full", "entities": entities},
        }
        if url := draft.shown.report_url:
            card["actions"] = [{"type": "Action.OpenUrl", "title": draft.words.caption("report"), "url": url}]
        attachment = {
            "contentType": "application/vnd.microsoft.card.adaptive",
            "contentUrl": None,
            "content": card,
        }
        return Post(
            paragraphs(text, *(n.url for n in linked), url, *tags.values()),
            {"type": "message", "attachments": [attachment]},
        )


def _block(line: str, *, first: bool) -> dict[str, Any]:
    """A text run, because Teams reads no markdown in one. It does look for <at> tags everywhere."""
    mark, _, rest = line.partition(" ")
    text = (rest if mark in _STYLES else line).replace("<at", "＜at")
    run = {"type": "TextRun", "text": text, **_STYLES.get(mark, {})}
    return {"type": "RichTextBlock", "spacing": "Medium" if first else "None", "inlines": [run]}
