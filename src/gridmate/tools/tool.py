"""What a tool is: one class, whose fields are its input. An instance is one call."""

import asyncio
import logging
from collections.abc import Awaitable
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from gridmate.context.notices import doubts_of
from gridmate.errors import Refusal, invalid_items
from gridmate.protocol.analysis import AnalysisChart
from gridmate.text.escape import escape
from gridmate.tools.view import View

# Each tool caps its own result far below this. It is the backstop for one that fails to.
MOST_RESULT_CHARS = 90_000

_log = logging.getLogger(__name__)


class Result(NamedTuple):
    text: str
    failed: bool = False


class Tool(BaseModel):
    """A subclass has no docstring, which pydantic would send to the model as part of the schema."""

    # Models often give a number, such as a version's, where the schema asks for text.
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: ClassVar[str]
    description: ClassVar[str]
    writes: ClassVar[bool] = False
    tells_past: ClassVar[bool] = False
    """Its result tells what happened, so a figure cited from it is not outdated by later edits."""

    _chart: AnalysisChart | None = None

    @property
    def chart(self) -> AnalysisChart | None:
        """What the call found, once it has run, if that can be drawn."""
        return self._chart

    @classmethod
    @cache
    def definition(cls) -> dict[str, Any]:
        schema = _without_titles(cls.model_json_schema())
        return {"name": cls.name, "description": cls.description, "input_schema": schema}

    @classmethod
    def parse(cls, arguments: object) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as failure:
            raise invalid_items(failure) from None

    def title(self) -> str:
        """One line for the user, shown while the call runs."""
        raise NotImplementedError


class WorkbookTool(Tool):
    """Define `read` if the view is all that it needs, and `lines` if it must wait for something."""

    def read(self, view: View) -> list[str]:
        """The result's lines, escaped. Raises `Refusal` for an input that the caller should correct."""
        raise NotImplementedError

    async def lines(self, view: View) -> list[str]:
        return await asyncio.to_thread(self.read, view)

    async def run(self, view: View) -> str:
        """The result, with whatever makes any result from this workbook doubtful."""
        try:
            lines = await self.lines(view)
        except Refusal as refusal:
            raise Refusal(refusal.code, escape(refusal.message)) from None
        lines += doubts_of(view.index)
        return "\n".join(lines)


async def result_of_call(call: Awaitable[str | Result]) -> Result:
    """Whatever goes wrong becomes an error that a model can act on."""
    try:
        answer = await call
    except Refusal as refusal:
        return Result(refusal.message, failed=True)
    except Exception:
        _log.exception("A tool failed.")
        return Result("The tool failed inside the hub. Do not repeat this call; find another way, or say so.", True)
    text, failed = Result(answer) if isinstance(answer, str) else answer
    if len(text) > MOST_RESULT_CHARS:
        text = text[:MOST_RESULT_CHARS] + "\n[Cut off here, for length. Ask for less at once to see the rest.]"
    return Result(text or "(nothing)", failed)


def _without_titles(schema: Any) -> Any:
    """pydantic repeats each name as a title, which would cost tokens in every request."""
    if isinstance(schema, list):
        return [_without_titles(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    # A field that is itself called "title" has a schema, not a string.
    kept = {key: part for key, part in schema.items() if key != "title" or not isinstance(part, str)}
    return {key: _without_titles(part) for key, part in kept.items()}
