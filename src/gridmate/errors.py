"""The one exception that is meant for a user's eyes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

Place = tuple[int | str, ...]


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


def invalid(failure: "ValidationError", is_tag: Callable[[Place], bool] = lambda place: False) -> Refusal:
    """Names the first field at fault, as in `changes[2].values[0][1]`.

    pydantic puts the tag of a union's member among the fields. `is_tag` says whether a place ends in one.
    """
    faults = failure.errors(include_url=False, include_context=False, include_input=False)
    place, reason = faults[0]["loc"], faults[0]["msg"].removeprefix("Value error, ")
    if place and str(place[-1]).removeprefix("constrained-") in ("int", "float", "str", "bool"):
        # A union of scalars reports once for each member. The telling fault is one about more than the type.
        place = place[:-1]
        telling = (f["msg"] for f in faults if f["loc"][: len(place)] == place and not f["type"].endswith("_type"))
        reason = next(telling, "Input is of a kind that is not allowed here")
    fields = [part for index, part in enumerate(place) if not is_tag(place[: index + 1])]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fields)
    return Refusal("invalid", (f"{path[1:100]}: " if path else "") + reason[:300].rstrip(".") + ".")
