"""The kinds of edit, one class for each, and the input of the tool that asks for them."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, model_validator

from gridmate.proposals.edits import (
    cells,
    charts,
    copy,
    lists,
    looks,
    pivots,
    query,
    restore,
    rows,
    rules,
    sensitivity,
    structure,
)
from gridmate.proposals.edits.cells import read_number
from gridmate.proposals.plan import PlannedEdit
from gridmate.proposals.writes import why_not
from gridmate.protocol.changes import MAX_TEXT_CHARS
from gridmate.protocol.model import Model
from gridmate.protocol.proposals import EditInput
from gridmate.text.escape import one_line
from gridmate.workbook.workbook import Workbook

__all__ = [
    "Request",
    "RequestedEdit",
    "cells",
    "charts",
    "copy",
    "describe_kinds",
    "describe_lacks",
    "lists",
    "looks",
    "names_defined",
    "pivots",
    "query",
    "read_number",
    "relies_on_everything",
    "restore",
    "rows",
    "rules",
    "sensitivity",
    "structure",
]

# More than one reply has room to write, and few enough to review.
MAX_EDITS = 500


class RequestedEdit(EditInput):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    range: Annotated[str, Field(max_length=300)]
    kind: Literal[*PlannedEdit.kinds]  # type: ignore[valid-type]
    content: Annotated[str, Field(max_length=MAX_TEXT_CHARS)] = ""
    type: Annotated[str, Field(max_length=40)] = ""
    at: Annotated[str, Field(max_length=300)] = ""
    when: Annotated[str, Field(max_length=MAX_TEXT_CHARS)] = ""

    @model_validator(mode="before")
    @classmethod
    def _refuse_misnamed_content(cls, fields: Any) -> Any:
        """A text under any other name would read as no text, and empty its cells."""
        if isinstance(fields, dict) and "content" not in fields:
            for name in sorted(fields.keys() - cls.model_fields.keys()):
                raise ValueError(f"An edit has no field {name[:40]!r}. What it writes goes in `content`")
        return fields


class Request(Model):
    summary: Annotated[str, Field(min_length=1, max_length=500, description="One line for the user: what and why.")]
    edits: Annotated[list[RequestedEdit], Field(min_length=1, max_length=MAX_EDITS)]


def describe_kinds() -> str:
    """The list of kinds for the tool's description."""
    by_usage: dict[str, list[str]] = {}
    for name, kind in PlannedEdit.kinds.items():
        by_usage.setdefault(kind.usage, []).append(name)
    return "\n".join(f"- {', '.join(names)}: {usage}" for usage, names in by_usage.items())


def describe_lacks(workbook: Workbook) -> str:
    """The lines that the description gains where the workbook's host cannot make every edit."""
    by_reason: dict[str, list[str]] = {}
    for name, kind in PlannedEdit.kinds.items():
        needs = [(name, op) for op in kind.writes]
        needs += ((f"{name} with {words}", op) for words, op in kind.writes_by_option().items())
        for what, op in needs:
            if reason := why_not(workbook, op):
                by_reason.setdefault(reason, []).append(what)
    return "".join(f"\nRefused here, as {one_line(why)}: {'; '.join(what)}." for why, what in by_reason.items())


def relies_on_everything(edit: EditInput) -> bool:
    return PlannedEdit.of_kind(edit.kind).relies_on_everything(edit)


def names_defined(edit: EditInput) -> list[str]:
    """The defined names that the edit adds or repoints."""
    return PlannedEdit.of_kind(edit.kind).names_defined(edit)
