"""Calls the model's tools through a whole turn, on workbooks written with `grids`."""

from tests.support.fake_claude import Call
from tests.support.wire import sheet, text_of


async def send(wire, *changes, source="user"):
    await wire.edit(*(change.model_dump(mode="json") for change in changes), source=source)


async def load(wire, *changes):
    names = dict.fromkeys(change.sheet for change in changes if hasattr(change, "sheet"))
    await wire.edit(*map(sheet, names), source="load")
    await send(wire, *changes, source="load")


async def use(wire, tool, *, failing=False, **input):
    """The text that goes back to the model."""
    wire.model.script = [Call(tool, input), "Done."]
    await wire.ask("Please look.", mode="ask")
    (result,) = (part for part in wire.model.requests[-1]["messages"][-1]["content"] if part["type"] == "tool_result")
    assert result.get("is_error", False) == failing, result
    return text_of(result)
