"""Tells what kind of file some bytes are, and turns them into text. CSVs, documents and exports all come here."""

import codecs
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Literal
from zipfile import BadZipFile

import puremagic

FileKind = Literal["zip", "old office", "pdf", "rtf", "gzip", "picture", "sqlite"]

ZIP_FAULTS = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, NotImplementedError, ValueError)
"""All that `zipfile` raises for a damaged archive."""

# Enough to show a file's encoding and its separator, and quick to look through.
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

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# What Excel and Notepad save in. Each further candidate is one more way to misread a short file.
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]
_BETWEEN_WORDS = re.compile(rb"[\x00-\x20,;]+")
# Read as Western, other scripts give runs of accents, signs inside a word, or a sign before a letter.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f]{3}|[^\W\d][¹³¿£¥¯¾][^\W\d]|[ƒ„…†‡ˆ‰‹][@-~]|\ufffd")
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
def open_text(file: IO[bytes], *, unicode_only: bool = False) -> Iterator[io.TextIOWrapper]:
    """The file's text from its start. An `encoding` that does not begin with `utf` is a guess. The file stays open."""
    encoding = _encoding(file, unicode_only)
    file.seek(0)
    errors = "gridmate-cp1252" if encoding.startswith("utf-8") else "replace"
    text = io.TextIOWrapper(file, encoding, errors)
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def _encoding(file: IO[bytes], unicode_only: bool) -> str:
    import chardet

    file.seek(0)
    sample = file.read(SAMPLE_BYTES)
    # UTF-16 and UTF-32 are told by where their many zero bytes stand, so they are shown as they are.
    if not unicode_only and sample.count(0) < len(sample) / 8:
        sample = _words_beyond_ascii(file)
    candidates = _UNICODE if unicode_only else _UNICODE + _CODE_PAGES
    guess = chardet.detect(sample, compat_names=False, include_encodings=candidates, no_match_encoding="utf-8")
    encoding = guess["encoding"] or "utf-8"
    # A lone accent or pound sign fits many code pages, and every detector misreads some. The commonest should win.
    if encoding.startswith("cp125") and not _NOT_WESTERN.search(sample.decode("cp1252", "replace")):
        return "cp1252"
    return encoding


def _words_beyond_ascii(file: IO[bytes]) -> bytes:
    """Each once, from the first stretch that has any. Figures and repeats would drown out what tells the encoding."""
    file.seek(0)
    while stretch := file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES):
        if not stretch.isascii():
            words = dict.fromkeys(_BETWEEN_WORDS.split(stretch))
            return b" ".join(word for word in words if not word.isascii())
    return b""


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    """Stray bytes in UTF-8 are nearly always text that was pasted or appended on Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("gridmate-cp1252", _as_windows_text)
