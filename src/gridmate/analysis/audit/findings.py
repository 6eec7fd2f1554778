"""What a rule of the audit reports."""

from typing import NamedTuple, TypeGuard

from gridmate.protocol.audit import FindingKind, Severity
from gridmate.workbook.dependencies.links import Block
from gridmate.workbook.values import Value


class Finding(NamedTuple):
    kind: FindingKind
    severity: Severity
    block: Block
    message: str
    """May quote cells, unescaped."""
    related: tuple[Block, ...] = ()


def is_number(value: Value) -> TypeGuard[float]:
    return type(value) in (int, float)


def excerpt(text: str, limit: int = 120) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
