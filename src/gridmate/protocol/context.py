"""The bodies of the routes that show what the model saw, and what changed."""

from typing import Any

from gridmate.context.receipt import Receipt
from gridmate.context.report import ChangeReport
from gridmate.protocol.chat import Usage
from gridmate.workbook.changes import Model
from gridmate.workbook.effects import Author


class MessageContext(Model):
    """`GET /api/messages/{id}/context`, for a reply."""

    request: dict[str, Any]
    """The body of the turn's first model call."""
    receipt: Receipt
    usage: Usage | None = None
    steps: list[dict[str, Any]] = []
    """The messages that the turn's later calls added to the request: tool calls and their results."""


class TimelineEntry(Model):
    """The net change of edits that one author made close together, in today's addresses."""

    version: int
    """The version that the last of them led to."""
    at: float
    author: Author
    changes: ChangeReport


class Timeline(Model):
    """`GET /api/workbooks/{id}/changes?session=`"""

    version: int
    since_question: ChangeReport
    """What the session's next question will be told."""
    away: ChangeReport | None
    """The part of that which was found on reopening the workbook."""
    entries: list[TimelineEntry]
    """The newest first."""
