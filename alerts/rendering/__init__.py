"""Turns a digest into the text of a message, in each channel's markup and within its size."""

from alerts.rendering.templates import Draft, Templates

__all__ = ["Draft", "Templates"]
