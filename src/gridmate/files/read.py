"""Reads a workbook file of any supported kind. The kind is told from the content, never from the name."""

import io
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gridmate.errors import Code, Refusal
from gridmate.files.decoding import FileKind, is_encrypted_office, kind_of
from gridmate.files.package import MIB, Package
from gridmate.files.rows import RowKeeper
from gridmate.files.tiles import Tiler
from gridmate.files.xlsx import read_xlsx
from gridmate.files.xlsx_book import encrypted, unsupported
from gridmate.protocol.changes import Change
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.workbook import Workbook

MAX_CELLS = 3_000_000

# For the fields of an `edit` frame around its changes.
_FRAME_OVERHEAD_BYTES = 200
_MAX_CHANGES_IN_FRAME = 10_000
_UNSUPPORTED: dict[FileKind, str] = {
    "pdf": "a PDF",
    "rtf": "a rich text document",
    "gzip": "a gzip archive",
    "picture": "a picture",
    "sqlite": "a SQLite database",
}


def read_changes(
    path: Path,
    progress: Callable[[float], None] | None = None,
    max_cells: int = MAX_CELLS,
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[Change]:
    """The changes that build the file's workbook from an empty one.

    `progress` gets the share read so far, from 0 to 1. `warn` gets a line for the user about anything that was
    ambiguous or left out; it may quote cells. A `Refusal` can come at any point, even after the last change.
    """
    with _opened(path) as file:
        yield from read_stream(file, path.name, progress, max_cells, warn)


def read_stream(
    file: BinaryIO,
    name: str,
    progress: Callable[[float], None] | None = None,
    max_cells: int = MAX_CELLS,
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[Change]:
    """As `read_changes`, for an open file that can seek. A CSV's sheet is called after `name`."""
    # Most files are .xlsx, and need neither.
    from gridmate.files.delimited import read_delimited
    from gridmate.files.values_only import read_values

    report = progress or (lambda share: None)
    kind = kind_of(file)
    if kind is None:
        yield from read_delimited(file, name, Tiler(max_cells), report, warn)
    elif is_xlsx(file):
        yield from read_xlsx(file, Tiler(max_cells), report, warn)
    elif kind == "zip":
        Package(file).check_size()
        yield from read_values(file, max_cells, warn)
    elif kind == "old office":
        if _is_encrypted(file):
            raise encrypted()
        yield from read_values(file, max_cells, warn)
    else:
        raise unsupported(_UNSUPPORTED[kind])
    report(1.0)


def is_xlsx(file: BinaryIO) -> bool:
    """Also true of a zip that is no workbook of any kind, which that reader refuses by name."""
    if kind_of(file) != "zip":
        return False
    package = Package(file)
    return "xl/workbook.bin" not in package and "content.xml" not in package


def read_workbook(
    path: Path,
    progress: Callable[[float], None] | None = None,
    max_cells: int = MAX_CELLS,
    warn: Callable[[str], None] = warnings.warn,
) -> Workbook:
    with _opened(path) as file:
        return workbook_in(file, path.name, progress, max_cells, warn)


def workbook_in(
    file: BinaryIO,
    name: str,
    progress: Callable[[float], None] | None = None,
    max_cells: int = MAX_CELLS,
    warn: Callable[[str], None] = warnings.warn,
) -> Workbook:
    """The workbook that `read_stream` would build."""
    if not is_xlsx(file):
        return workbook_of(read_stream(file, name, progress, max_cells, warn))
    report = progress or (lambda share: None)
    keeper = RowKeeper(max_cells)
    workbook = keeper.filled(workbook_of(read_xlsx(file, keeper, report, warn)))
    report(1.0)
    return workbook


def read_upload(content: bytes, name: str, max_cells: int) -> tuple[list[Change], list[str]]:
    """The file's changes and the warnings about it, whole, as a worker process must give them."""
    warned: list[str] = []
    return list(read_stream(io.BytesIO(content), name, max_cells=max_cells, warn=warned.append)), warned


def workbook_of(changes: Iterable[Change]) -> Workbook:
    workbook = Workbook()
    for change in changes:
        workbook = apply_changes(workbook, [change], note_cells=False).workbook
    return workbook


def in_frames(changes: Iterable[Change], frame_bytes: int = MIB) -> Iterator[list[Change]]:
    """Groups changes, in order, into lists that each fit one `edit` frame of that size."""
    group: list[Change] = []
    size = _FRAME_OVERHEAD_BYTES
    for change in changes:
        change_size = len(change.model_dump_json().encode()) + 1
        if group and (size + change_size > frame_bytes or len(group) == _MAX_CHANGES_IN_FRAME):
            yield group
            group = []
            size = _FRAME_OVERHEAD_BYTES
        group.append(change)
        size += change_size
    if group:
        yield group


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            if file.seekable():
                yield file
                return
            with tempfile.TemporaryFile() as copy:
                shutil.copyfileobj(file, copy)
                yield copy
    except OSError as error:
        raise Refusal(Code.UNREADABLE, f"Cannot read {str(path)!r}: {error.strerror}.") from None


def _is_encrypted(file: BinaryIO) -> bool:
    """The list of an Office file's streams stands near one of its ends."""
    start = file.read(MIB)
    file.seek(max(file.seek(0, 2) - MIB, 0))
    return is_encrypted_office(start + file.read())
