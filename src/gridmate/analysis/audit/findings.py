"""What a rule of the audit reports."""

from typing import NamedTuple

from gridmate.protocol.audit import FindingKind, Severity
from gridmate.workbook.dependencies.links import Block


class Finding(NamedTuple):
    kind: FindingKind
    severity: Severity
    block: Block
    message: str
    """May quote cells, unescaped."""
    related: tuple[Block, ...] = ()


def excerpt(text: str, limit: int = 120) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
