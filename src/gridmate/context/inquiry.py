"""A question, with all else that decides its context."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from gridmate.workbook.addresses import Range
from gridmate.workbook.net_change import NetChange


@dataclass(frozen=True)
class Inquiry:
    question: str
    selection: Sequence[Range] = ()
    budget: int = 12_000
    """The most o200k tokens of the context, its two tags included."""
    changes: NetChange = field(default_factory=NetChange)
    pins: Sequence[Range] = ()
    earlier_questions: Sequence[str] = ()
    """The oldest first."""
    today: date = field(default_factory=date.today)
    name: str = ""
    """The workbook's."""
