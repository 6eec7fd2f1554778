"""The one exception that is meant for a user's eyes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class Refusal(Exception):
    """Something asked for cannot be done. `message` names the cause in one plain line; `code` is for programs.

    The hub sends it as an `error` frame or an HTTP failure, and the command line prints it. It may quote the user's
    text, so it is never logged.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


def invalid(failure: "ValidationError", *, tagged: bool = False) -> Refusal:
    """Names the first field at fault, as in `changes[2].values[0][1]`. `tagged` is for a union of frames."""
    faults = failure.errors(include_url=False, include_context=False, include_input=False)
    place, reason = list(faults[0]["loc"]), faults[0]["msg"].removeprefix("Value error, ")
    if faults[0]["type"].startswith("union_tag"):
        place.append("op" if place else "type")
    if len(faults) > 1 and place and str(place[-1]).startswith(("constrained-", "int", "float", "str", "bool")):
        # A union reports once for each member. The telling fault is one that is about more than the type.
        members = [fault for fault in faults if list(fault["loc"][: len(place) - 1]) == place[:-1]]
        telling = [fault["msg"] for fault in members if not fault["type"].endswith("_type")]
        place, reason = place[:-1], next(iter(telling), "Input is of a kind that is not allowed here")
    # After a list's index comes the tag of the union's member, which is no field.
    tags = {
        index + 1 for index, part in enumerate(place[:-1]) if isinstance(part, int) and place[index - 1] == "changes"
    }
    tags |= {0} if tagged and len(place) > 1 else set()
    path = "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" for i, part in enumerate(place) if i not in tags
    )
    return Refusal("invalid", (f"{path[1:100]}: " if path else "") + reason[:300].rstrip(".") + ".")
