"""How text is kept from being read as markup, for each template."""

import html
import re
from collections.abc import Callable

_FULL_WIDTH = str.maketrans("<>[]*`|~\\", "＜＞［］＊｀｜～＼")
_BLOCK_START = re.compile(r"^(?=\s*(#|[-+=]+(\s|$)|\d+[.)](\s|$)))")
# An underscore between ASCII letters or digits is no emphasis, and most factor names have one.
_EMPHASIS = re.compile(r"(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
_EMOJI = re.compile(r":(?=[\w+-]+:)")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_FEISHU_MARKUP = re.compile(r"[&<>\[\]*_~`|\\#$]|:(?=\S)")


def no_block(text: str) -> str:
    """An invisible word joiner keeps text at the start of a line from opening a heading or a list."""
    return _BLOCK_START.sub("\u2060", text)


def _no_inline(text: str) -> str:
    return _EMOJI.sub("：", _EMPHASIS.sub("＿", text))


def full_width(text: str) -> str:
    """For services that document no way to escape."""
    return no_block(_ENTITY.sub("＆", _no_inline(text).translate(_FULL_WIDTH)))


def dingtalk(text: str) -> str:
    # DingTalk reads even an underscore inside a word as emphasis.
    return full_width(text).replace("_", r"\_")


def feishu(text: str) -> str:
    return no_block(_FEISHU_MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", text))


def slack(text: str) -> str:
    return _no_inline(html.escape(text, quote=False)).translate(_FULL_WIDTH)


ESCAPES: dict[str, Callable[[str], str]] = {
    "text.j2": str,
    "email.html.j2": html.escape,
    "dingtalk.j2": dingtalk,
    "feishu.j2": feishu,
    "wecom.j2": full_width,
    "slack.j2": slack,
    "teams.j2": no_block,
    # Alertmanager's own templates paste annotations into chat messages unescaped.
    "alertmanager.j2": full_width,
}
