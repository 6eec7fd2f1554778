"""Tells what kind of file some bytes are, and turns them into text. CSVs, documents and exports all come here."""

import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Literal
from zipfile import BadZipFile

import puremagic

FileKind = Literal["zip", "old office", "pdf", "rtf", "gzip", "picture", "sqlite"]

ZIP_FAULTS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError, ValueError)
"""All that `zipfile` raises for a damaged archive."""

# Enough to show whether a file is text, and its separator, and quick to look through.
SAMPLE_BYTES = 256 * 1024

# Only these are believed, since a CSV that begins "BMW," also has the signature of a bitmap.
_KINDS: dict[str, FileKind] = {
    "application/zip": "zip",
    "application/x-ole-storage": "old office",
    "application/pdf": "pdf",
    "application/rtf": "rtf",
    "application/x-gzip": "gzip",
    "image/png": "picture",
    "image/jpeg": "picture",
    "application/x-sqlite3": "sqlite",
}
# Signatures that lie further in could be matched by a cell's text.
_SIGNATURE_BYTES = 16
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# What Excel and Notepad save in. Each further candidate is one more way to misread a short file.
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950")
# A ledger's first accent may come late.
_EXAMINED_BYTES = 32 * 1024 * 1024
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")


def kind_of(file: IO[bytes]) -> FileKind | None:
    """None for text, and for any other kind."""
    file.seek(0)
    start = file.read(_SIGNATURE_BYTES)
    file.seek(0)
    try:
        matches = puremagic.magic_string(start)
    except (puremagic.PureError, ValueError):
        return None
    return next((_KINDS[match.mime_type] for match in matches if match.mime_type in _KINDS), None)


def is_encrypted_office(content: bytes) -> bool:
    """For an "old office" file, which is also how Office wraps a new one that it has encrypted."""
    return _ENCRYPTED_STREAM in content


def is_text(sample: str) -> bool:
    """A tenth of random bytes are control codes. Text has a few strays, and maybe padding at its end."""
    sample = sample.rstrip("\x00\x1a")
    return len(_CONTROL.findall(sample)) <= 4 + len(sample) / 100


@contextmanager
def open_text(
    file: IO[bytes], warn: Callable[[str], None] | None = None, encodings: Iterable[str] = UNICODE + _CODE_PAGES
) -> Iterator[io.TextIOWrapper]:
    """The file's text from its start. `warn` is told if its encoding is a guess. The file stays open."""
    import chardet

    file.seek(0)
    guess = chardet.detect(
        file.read(_EXAMINED_BYTES),
        max_bytes=_EXAMINED_BYTES,
        include_encodings=encodings,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    encoding = "utf-8" if guess["encoding"] in (None, "ascii") else guess["encoding"]
    if warn and not encoding.startswith("utf"):
        warn(f"The file is not UTF-8, and was read as {encoding}. If letters look wrong, save it as UTF-8.")
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, "replace")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()
