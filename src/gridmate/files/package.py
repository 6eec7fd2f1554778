"""The zip of XML parts that an .xlsx is, read as a stream and within limits."""

import posixpath
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gridmate.errors import Code, Refusal

TYPES_PART = "[Content_Types].xml"

MIB = 1 << 20
MAX_EXPANDED_BYTES = 2048 * MIB
MAX_EXPANSION = 100
"""Times the file's size. Real workbooks expand 3 to 20 times."""
# A row or a shared string is held whole while it is parsed.
MAX_ELEMENT_BYTES = 16 * MIB
# Excel's own XML nests about ten deep.
MAX_DEPTH = 64
# A small file of like rows can expand far more than a large one.
_ALWAYS_ALLOWED_BYTES = 16 * MIB
# Parsed, XML takes about ten times its size.
_MAX_TREE_BYTES = 16 * MIB
_CHUNK_BYTES = 128 * 1024
# The elements of so much stay in the processor's cache until they are read, which saves a tenth of the time.
_PARSED_BYTES = 8 * 1024


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, such as `worksheet`."""
    target: str
    """A part's name, or an address outside the file."""


def damaged(cause: str) -> Refusal:
    return Refusal(Code.UNREADABLE, f"The workbook is damaged: {cause}. Open it in Excel and save it again.")


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Turns the many ways in which a zip, its XML or a field can be wrong into one refusal."""
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, expat.ExpatError):
        raise damaged(f"{what} is cut short or corrupt") from None
    except (ValueError, LookupError, OverflowError):
        raise damaged(f"{what} holds something that Excel would not write") from None


def is_on(flag: str | None) -> bool:
    return flag in ("1", "true")


def part_name(entry: ZipInfo) -> str:
    return entry.filename.replace("\\", "/").lstrip("/")


def links_part(part: str) -> str:
    """The part that lists this one's relationships."""
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def relationship(part: str, get: Callable[[str, str], str]) -> Relationship:
    """`get` gives the attributes of one of the part's `Relationship` elements."""
    target = unquote(get("Target", ""))
    if get("TargetMode", "") != "External":
        target = posixpath.normpath(posixpath.join(posixpath.dirname(part), target.replace("\\", "/"))).lstrip("/")
    return Relationship(get("Type", "").rpartition("/")[2], target)


class Package:
    def __init__(self, file: BinaryIO) -> None:
        size = file.seek(0, 2)
        with reading("the file"):
            self._zip = ZipFile(file)
        self._parts = {part_name(info).lower(): info for info in self._zip.infolist()}
        self._links: dict[str, dict[str, Relationship]] = {}
        self._allowance = min(_ALWAYS_ALLOWED_BYTES + MAX_EXPANSION * size, MAX_EXPANDED_BYTES)

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._parts

    def size(self, part: str) -> int:
        return self._parts[part.lower()].file_size if part in self else 0

    def entries(self) -> list[ZipInfo]:
        return list(self._parts.values())

    def content(self, part: str) -> bytes:
        with reading(f"its part {part[:80]!r}"):
            return b"".join(self._chunks(part))

    def count(self, part: str, text: bytes) -> int:
        """Nearly how often the bytes occur: those across two chunks are missed."""
        with reading(f"its part {part[:80]!r}"):
            return sum(chunk.count(text) for chunk in self._chunks(part))

    def check_size(self) -> None:
        """For a package that a library will unzip."""
        self._spend(sum(info.file_size for info in self._zip.infolist()))

    def links(self, part: str) -> dict[str, Relationship]:
        """A part's relationships by id. Those of the whole package belong to the part named ""."""
        if part not in self._links:
            self._links[part] = self._read_links(part)
        return self._links[part]

    def _read_links(self, part: str) -> dict[str, Relationship]:
        if links_part(part) not in self:
            return {}
        listed = (link for _, link in self.elements(links_part(part)) if "Id" in link.attrib)
        return {link.attrib["Id"]: relationship(part, link.get) for link in listed}

    def targets(self, part: str, kind: str) -> list[str]:
        """The parts of that kind to which a part links."""
        return [link.target for link in self.links(part).values() if link.kind == kind]

    def tree(self, part: str) -> Element:
        """The whole of a part that is not a sheet. Tags have no prefix."""
        if self.size(part) > _MAX_TREE_BYTES:
            raise Refusal(Code.TOO_LARGE, f"The workbook's part {part[:80]!r} is too large.")
        *children, root = (element for _, element in self.elements(part))
        root.extend(children)
        return with_plain_tags(root)

    def elements(
        self, part: str, lists: Container[str] = (), on_read: Callable[[int], None] | None = None
    ) -> Iterator[tuple[str, Element]]:
        """Each child of the root and each item of the children named in `lists`, with its parent's tag.

        The emptied root comes last. Tags have no prefix, and only what was just read is held in memory.
        """
        builder = TreeBuilder()
        document = builder.start("", {})
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = builder.start
        parser.EndElementHandler = builder.end
        parser.CharacterDataHandler = builder.data
        parser.StartDoctypeDeclHandler = refuse_doctype
        unfinished_bytes = 0
        with reading(f"its part {part[:80]!r}"):
            for chunk in self._chunks(part):
                # The parser goes over an unfinished tag again each time that it is fed.
                step = _CHUNK_BYTES if unfinished_bytes > _CHUNK_BYTES else _PARSED_BYTES
                for start in range(0, len(chunk), step):
                    piece = chunk[start : start + step]
                    parser.Parse(piece, False)
                    finished = _take_finished(document, lists, ended=False)
                    unfinished_bytes = 0 if finished else unfinished_bytes + len(piece)
                    if unfinished_bytes > MAX_ELEMENT_BYTES or _is_too_deep(document):
                        raise damaged(f"its part {part[:80]!r} has XML far larger or deeper than Excel writes")
                    yield from finished
                if on_read:
                    on_read(len(chunk))
            parser.Parse(b"", True)
            yield from _take_finished(document, lists, ended=True)
            yield "", document[0]

    def _chunks(self, part: str) -> Iterator[bytes]:
        if part not in self:
            raise damaged(f"its part {part[:80]!r} is missing")
        info = self._parts[part.lower()]
        if info.flag_bits & 1:
            raise Refusal(Code.UNREADABLE, "The file is a zip locked with a password. Save a copy without one.")
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise damaged("it is compressed in a way that Excel does not use")
        # The declared size is safe to go by, because zipfile never gives more than that.
        self._spend(info.file_size)
        with self._zip.open(info) as stream:
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            limit = f"{MAX_EXPANSION} times its size or {MAX_EXPANDED_BYTES // MIB} MiB"
            raise Refusal(Code.TOO_LARGE, f"The file would expand to more than {limit}, as a zip bomb does.")


def refuse_doctype(*_: object) -> None:
    raise Refusal(Code.UNREADABLE, "The workbook's XML declares a document type, which Excel never does and is unsafe.")


def _take_finished(document: Element, lists: Container[str], ended: bool) -> list[tuple[str, Element]]:
    """Detaches the elements that are known to be whole. Until the end, the last at each level may still be open."""
    if not len(document):
        return []
    root = document[0]
    finished: list[tuple[str, Element]] = []
    for child in root:
        whole = ended or child is not root[-1]
        if (tag := _local(child.tag)) in lists:
            items = slice(None if whole else -1)
            finished += [(tag, item) for item in child[items]]
            del child[items]
        elif whole:
            finished.append((_local(root.tag), child))
    del root[: None if ended else -1]
    if ":" in root.tag:
        for _, element in finished:
            with_plain_tags(element)
    return finished


def with_plain_tags(element: Element) -> Element:
    """Takes the prefixes off its tags, at every depth."""
    for inner in element.iter():
        inner.tag = _local(inner.tag)
    return element


def _local(tag: str) -> str:
    return tag.rpartition(":")[2]


def _is_too_deep(element: Element) -> bool:
    for _ in range(MAX_DEPTH):
        if not len(element):
            return False
        element = element[-1]
    return True
