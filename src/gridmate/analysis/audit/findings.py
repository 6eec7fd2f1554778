"""What a rule of the audit reports."""

from typing import Literal, NamedTuple

from gridmate.workbook.dependencies.links import Block

Severity = Literal["high", "medium", "low"]
FindingKind = Literal[
    "failing_check", "error", "constant", "short_sum", "odd_formula", "text_number", "empty_reference", "loop"
]


class Finding(NamedTuple):
    kind: FindingKind
    severity: Severity
    block: Block
    message: str
    """May quote cells, unescaped."""
    related: tuple[Block, ...] = ()
