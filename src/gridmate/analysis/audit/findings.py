"""What a rule of the audit reports."""

from typing import NamedTuple

from gridmate.protocol.audit import FindingKind, Severity
from gridmate.workbook.addresses import Region


class Finding(NamedTuple):
    kind: FindingKind
    severity: Severity
    region: Region
    message: str
    """May quote cells, unescaped."""
    related: tuple[Region, ...] = ()
    also_at: tuple[Region, ...] = ()
    """Other places that have this same fault."""
