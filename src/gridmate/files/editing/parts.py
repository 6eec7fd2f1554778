"""The parts of a package that is being edited, with their relationships and content types.

A part is parsed when it is first asked for. Whoever changes its tree need not say so: a part has changed if it no
longer serialises as it did then. All other parts are saved as the bytes that they were, still compressed.
"""

import copy
import io
import posixpath
import struct
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote, unquote
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from lxml import etree

from gridmate.errors import Code, Refusal
from gridmate.files.editing.markup import NAMESPACES, Element, parse, remove, serialise
from gridmate.files.package import (
    MIB,
    TYPES_PART,
    Package,
    Relationship,
    damaged,
    links_part,
    part_name,
    relationship,
)

# Parsed, XML takes over ten times its size. This is a sheet of about five million cells.
MAX_PART_BYTES = 256 * MIB
SPREADSHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
"""With a word such as `worksheet`, `table` or `comments`, it is a content type."""


_TYPES = "http://schemas.openxmlformats.org/package/2006/content-types"
_LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_SIZES_FOLLOW_DATA = 0x08
# The default, 6, takes three times as long and saves a tenth.
_COMPRESSION_LEVEL = 3


class Parts:
    """Names of parts have no leading slash, and match without regard to case. The package itself is the part ""."""

    def __init__(self, content: bytes) -> None:
        self.package = Package(io.BytesIO(content))
        self._original = content
        self._entries = {part_name(entry).lower(): entry for entry in self.package.entries()}
        self._names = {key: part_name(entry) for key, entry in self._entries.items()}
        self._contents: dict[str, bytes] = {}
        self._trees: dict[str, Element] = {}
        self._first_hashes: dict[str, int] = {}
        self._changed: set[str] = set()

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._names.values()))

    def content(self, part: str) -> bytes:
        """As it is now."""
        key = part.lower()
        if key in self._trees:
            return serialise(self._trees[key])
        if key not in self._contents:
            if self.package.size(part) > MAX_PART_BYTES:
                limit = f"{MAX_PART_BYTES // MIB} MiB"
                raise Refusal(Code.TOO_LARGE, f"The workbook's part {part[:80]!r} is too large to edit: over {limit}.")
            self._contents[key] = self.package.content(part)
        return self._contents[key]

    def searchable(self, part: str) -> bytes:
        """Its content in UTF-8, whatever the file has it in. Searching is far quicker than parsing."""
        content = self.content(part)
        is_wide = b"\0" in content[:4] and part.lower().endswith((".xml", ".rels"))
        return serialise(self.tree(part)) if is_wide else content

    def tree(self, part: str) -> Element:
        """Its root, to read or to change."""
        key = part.lower()
        if key not in self._trees:
            content = self.content(part)
            if key.endswith(".vml"):
                # Excel leaves these unclosed in the text of a button.
                content = content.replace(b"<br>", b"<br/>").replace(b"</br>", b"")
            self._trees[key] = parse(content, part)
            self._first_hashes[key] = hash(serialise(self._trees[key]))
            del self._contents[key]
        return self._trees[key]

    def has_changed(self, part: str) -> bool:
        """True also of a new part."""
        key = part.lower()
        if key not in self._changed and key in self._trees and hash(self.content(part)) != self._first_hashes[key]:
            self._changed.add(key)
        return key in self._changed

    def free_name(self, pattern: str) -> str:
        """From such as `xl/tables/table{}.xml`."""
        names = map(pattern.format, count(1))
        return next(name for name in names if name not in self and name not in self.package)

    def add(self, part: str, content: Element | bytes, content_type: str) -> None:
        self._store(part, content)
        if self.content_type(part) != content_type:
            self._forget_type(part)
            types = self.tree(TYPES_PART)
            etree.SubElement(types, f"{{{_TYPES}}}Override", PartName=quote(f"/{part}"), ContentType=content_type)

    def add_linked(self, owner: str, kind: str, pattern: str, root: Element, content_type: str) -> tuple[str, str]:
        """Adds a part under a free name, as `link` and `free_name` take those. Gives the link's id, and the name."""
        part = self.free_name(pattern)
        self.add(part, root, content_type)
        return self.link(owner, kind, part), part

    def content_type(self, part: str) -> str:
        by_extension = ""
        for entry in self.tree(TYPES_PART):
            if _is_type_of(entry, part):
                return entry.get("ContentType", "")
            if entry.get("Extension", "/").lower() == part.rpartition(".")[2].lower():
                by_extension = entry.get("ContentType", "")
        return by_extension

    def links(self, part: str) -> dict[str, Relationship]:
        """By id."""
        return {link.get("Id", ""): relationship(part, link.get) for link in self.link_elements(part)}

    def link_elements(self, part: str) -> list[Element]:
        return list(self.tree(links_part(part))) if links_part(part) in self else []

    def targets(self, part: str, kind: str) -> list[str]:
        """The parts to which it links by a type that ends in that word, such as `drawing`."""
        return [link.target for link in self.links(part).values() if link.kind == kind and link.target in self]

    def reached_from(self, part: str) -> set[str]:
        """The part, and all to which its links lead, in lower case."""
        reached = {part.lower()}
        waiting = [part]
        while waiting:
            for link in self.links(waiting.pop()).values():
                if link.target in self and link.target.lower() not in reached:
                    reached.add(link.target.lower())
                    waiting.append(link.target)
        return reached

    def link(self, part: str, kind: str, target: str, *, is_external: bool = False) -> str:
        """Gives the new link's id. `kind` is the last word of a standard type, or the whole address of any other."""
        if links_part(part) not in self:
            self._store(links_part(part), etree.Element(f"{{{_LINKS}}}Relationships", nsmap={None: _LINKS}))
        taken = self.links(part)
        link_id = next(f"rId{number}" for number in count(len(taken) + 1) if f"rId{number}" not in taken)
        link = etree.SubElement(self.tree(links_part(part)), f"{{{_LINKS}}}Relationship", Id=link_id)
        link.set("Type", kind if "/" in kind else f"{NAMESPACES['r']}/{kind}")
        if is_external:
            link.attrib.update({"Target": target, "TargetMode": "External"})
        else:
            link.set("Target", relative_target(part, target))
        return link_id

    def unlink(self, part: str, link_id: str) -> None:
        """The parts to which no other link leads go too."""
        link = self.links(part).get(link_id)
        for element in self.link_elements(part):
            if element.get("Id") == link_id:
                remove(element)
        if link and link.target in self:
            for orphan in self.reached_from(link.target) - self.reached_from(""):
                self._remove(orphan)

    def unlink_part(self, part: str, target: str) -> None:
        for link_id, link in self.links(part).items():
            if link.target.lower() == target.lower():
                self.unlink(part, link_id)

    def to_bytes(self) -> bytes:
        saved = io.BytesIO()
        with ZipFile(saved, "w") as archive:
            for key, name in self._names.items():
                if self.has_changed(key):
                    archive.writestr(ZipInfo(name), self.content(key), ZIP_DEFLATED, _COMPRESSION_LEVEL)
                else:
                    self._copy_compressed(self._entries[key], archive, saved)
        return saved.getvalue()

    def _copy_compressed(self, entry: ZipInfo, archive: ZipFile, saved: io.BytesIO) -> None:
        """`zipfile` has no call for this, but writes its directory from what is put in its list."""
        header = self._original[entry.header_offset : entry.header_offset + _LOCAL_HEADER.size]
        signature, *lengths = _LOCAL_HEADER.unpack(header.ljust(_LOCAL_HEADER.size))
        start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        compressed = self._original[start : start + entry.compress_size]
        if signature != b"PK\x03\x04" or len(compressed) < entry.compress_size:
            raise damaged(f"its part {entry.filename[:80]!r} is cut short or corrupt")
        copied = copy.copy(entry)
        copied.flag_bits &= ~_SIZES_FOLLOW_DATA
        copied.extra = b""
        copied.header_offset = saved.tell()
        saved.write(copied.FileHeader() + compressed)
        archive.filelist.append(copied)
        archive.start_dir = saved.tell()

    def _store(self, part: str, content: Element | bytes) -> None:
        key = part.lower()
        self._names.setdefault(key, part)
        self._changed.add(key)
        if isinstance(content, bytes):
            self._trees.pop(key, None)
            self._contents[key] = content
        else:
            self._trees[key] = content

    def _remove(self, part: str) -> None:
        for key in (part.lower(), links_part(part).lower()):
            self._forget_type(key)
            for held in (self._names, self._contents, self._trees):
                held.pop(key, None)

    def _forget_type(self, part: str) -> None:
        for entry in list(self.tree(TYPES_PART)):
            if _is_type_of(entry, part):
                remove(entry)


def relative_target(part: str, target: str) -> str:
    """How a link from the part names the target."""
    return quote(posixpath.relpath(f"/{target}", posixpath.dirname(f"/{part}")))


def _is_type_of(entry: Element, part: str) -> bool:
    return unquote(entry.get("PartName", "")).lower() == f"/{part.lower()}"
