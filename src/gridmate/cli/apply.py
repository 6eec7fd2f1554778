"""The command that carries out a list of edits on a workbook file."""

import gc
from pathlib import Path
from typing import Annotated, Any

import typer

from gridmate.cli.files import Overwrite
from gridmate.cli.printing import show
from gridmate.cli.running import progress_bar
from gridmate.errors import Code, Refusal


def apply(
    file: Annotated[Path, typer.Argument(help="An .xlsx or .xlsm file.", show_default=False)],
    edits: Annotated[
        typer.FileBinaryRead,
        typer.Argument(help='A file of {"edits": [...]}, or - for the standard input.', show_default=False),
    ],
    out: Annotated[Path, typer.Option(help="Where to save the result.", metavar="NEW", show_default=False)],
    overwrite: Overwrite = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Edit a workbook file, recalculate what follows, and save it under a new name. Needs no model."""
    # Nearly all that it makes is in use until it ends.
    gc.disable()
    from gridmate.cli.proposal_text import applied_lines
    from gridmate.file_host.applying import apply_edits

    listed = _edits_in(edits.read())
    with progress_bar(f"Reading {file.name}") as progress:
        applied = apply_edits(file, listed, out, overwrite=overwrite, progress=progress)
    if as_json:
        typer.echo(applied.model_dump_json(indent=2))
    else:
        show("".join(line + "\n" for line in applied_lines(applied)))


def _edits_in(content: bytes) -> list[Any]:
    # Unlike pydantic, it reads UTF-16 and a byte order mark, which is how PowerShell and Notepad save.
    import json  # noqa: TID251

    try:
        listing = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise Refusal(Code.INVALID, f"The edits are not JSON: {error}.") from None
    match listing:
        case {"edits": list(edits)}:
            return edits
    raise Refusal(Code.INVALID, 'The edits must be written as {"edits": [{"range", "kind", "content"}, ...]}.')
