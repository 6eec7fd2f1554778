"""A workbook file, read for the playground."""

from gridmate.files.appearance import Appearance
from gridmate.workbook.changes import Change, Model


class OpenedFile(Model):
    """`POST /api/files?name=`, with the file as the body; nothing is stored. `GET /sample.json` gives the sample."""

    name: str
    changes: list[Change]
    """What builds the workbook from an empty one."""
    appearance: Appearance | None
    """Null for a CSV."""
    warnings: list[str]
