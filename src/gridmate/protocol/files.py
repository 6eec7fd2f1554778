"""A workbook file, read for the playground."""

from gridmate.files.appearance import Appearance
from gridmate.workbook.changes import Change, Model


class OpenedFile(Model):
    """`POST /api/files`, with a multipart `file`, of which nothing is stored. `GET /sample.json` is the sample."""

    name: str
    changes: list[Change]
    """What builds the workbook from an empty one."""
    appearance: Appearance | None
    """Null for a CSV."""
    warnings: list[str]
