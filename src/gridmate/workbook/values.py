"""What a cell can hold."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeGuard

from pydantic import Field

MAX_TEXT_CHARS = 32_767


@dataclass(frozen=True, slots=True)
class CellError:
    """An error value such as `#N/A`, as distinct from the text "#N/A"."""

    error: Annotated[str, Field(min_length=1, max_length=40)]


Value = bool | int | float | str | CellError | None


def is_number(value: Value) -> TypeGuard[float]:
    return type(value) in (int, float)


def same_value(one: Value, other: Value) -> bool:
    # To Python, True equals 1. To Excel it does not.
    return one == other and (type(one) is bool) == (type(other) is bool)


def value_from_json(stored: Any) -> Value:
    return CellError(stored["error"]) if type(stored) is dict else stored
