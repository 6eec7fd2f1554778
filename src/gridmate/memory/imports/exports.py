"""Finds the chats in an export by their content, however it is packed or named."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from gridmate.errors import Code, Refusal
from gridmate.files.decoding import UNICODE, ZIP_FAULTS, kind_of, open_text
from gridmate.memory.imports import chatgpt, claude
from gridmate.memory.imports.chats import ExportedChat, ExportedObject
from gridmate.memory.imports.json_objects import json_objects
from gridmate.memory.prose import flattened
from gridmate.settings import MIB

MAX_EXPANSION = 100
"""Times the size of a zip. Chats shrink about tenfold, and a zip bomb a thousandfold."""
MAX_NESTING = 2
"""An export may be a zip of zips, but no deeper."""
MAX_BREAKS = 1_000
"""A file with this many is not JSON, and each costs a new try at parsing."""
_ALWAYS_ALLOWED_BYTES = 64 * MIB

_READERS: dict[str, Callable[[ExportedObject], list[ExportedChat]]] = {
    "chat_messages": claude.read_conversation,
    "mapping": chatgpt.read_conversation,
    "prompt_template": claude.read_project,
    "conversations_memory": claude.read_memories,
    "project_memories": claude.read_memories,
    "memory_files": claude.read_memories,
}
_ACCOUNT_FILE = re.compile(r"(?:^|/)(?:users?\.json$|user_settings|login|light_metadata|__macosx/)")


class Export:
    """One uploaded file: JSON, or a zip of JSON files and other zips."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.failed = 0
        self.warnings: list[str] = []
        self._file = file
        self._name = flattened(name, 100)
        self._allowance = _ALWAYS_ALLOWED_BYTES + MAX_EXPANSION * file.seek(0, 2)
        self._is_export = False
        self._is_manifest = False

    def chats(self) -> Iterator[ExportedChat]:
        """Raises `Refusal` if the file is no export at all."""
        if kind_of(self._file) == "zip":
            yield from self._in_zip(self._file, self._name, 1)
        else:
            yield from self._in_json(self._file, self._name)
        if not self._is_export:
            raise Refusal(Code.UNREADABLE, self._why_nothing())

    def _why_nothing(self) -> str:
        if self._is_manifest:
            return (
                f"{self._name} is the manifest of a Claude export, and holds no chats. "
                "Download the zips that it lists, such as conversations-000.zip, and import those."
            )
        if self.warnings:
            return self.warnings[0]
        return f"{self._name} holds no conversations from Claude or ChatGPT. Choose the zip or its conversations.json."

    def _in_zip(self, file: IO[bytes], name: str, depth: int) -> Iterator[ExportedChat]:
        try:
            archive = ZipFile(file)
        except ZIP_FAULTS:
            self.warnings.append(f"{name} is a damaged zip, or was cut short. Download it again.")
            return
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            path = member.filename.replace("\\", "/").lower()
            if path.endswith((".json", ".jsonl", ".zip")) and not _ACCOUNT_FILE.search(path):
                yield from self._in_member(archive, member, depth)

    def _in_member(self, archive: ZipFile, member: ZipInfo, depth: int) -> Iterator[ExportedChat]:
        name = flattened(PurePosixPath(member.filename).name, 100)
        # zipfile never gives more than the declared size.
        self._allowance -= member.file_size
        if self._allowance < 0:
            raise Refusal(
                Code.TOO_LARGE, f"{self._name} expands to over {MAX_EXPANSION} times its size, as no export does."
            )
        if member.flag_bits & 1:
            self.warnings.append(f"{name} is locked with a password. Unzip it, and import what is inside.")
            return
        try:
            with archive.open(member) as stream:
                if not member.filename.lower().endswith(".zip"):
                    yield from self._in_json(stream, name)
                elif depth < MAX_NESTING:
                    with tempfile.TemporaryFile() as inner:
                        shutil.copyfileobj(stream, inner)
                        yield from self._in_zip(inner, name, depth + 1)
                else:
                    self.warnings.append(f"{name} lies inside {depth} other zips. Import it on its own.")
        except ZIP_FAULTS:
            self.warnings.append(f"{name} is damaged inside the zip. Download the export again.")

    def _in_json(self, file: IO[bytes], name: str) -> Iterator[ExportedChat]:
        with open_text(file, encodings=UNICODE) as text:
            yield from self._in_objects(json_objects(text), name)

    def _in_objects(self, objects: Iterator[ExportedObject | None], name: str) -> Iterator[ExportedChat]:
        failed = 0
        breaks = 0
        has_chats = False
        # The whole objects inside a broken conversation follow it, and are not failures of their own.
        in_remains = False
        for found in objects:
            read = _reader_of(found or {})
            if read is None and not in_remains:
                failed += 1
            if found is None:
                in_remains = True
                breaks += 1
                if breaks == MAX_BREAKS:
                    break
            elif read is None:
                self._is_manifest |= "data_files" in found
            else:
                has_chats = True
                in_remains = False
                try:
                    chats = read(found)
                except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
                    failed += 1
                else:
                    yield from chats
        # An export has other files, such as feedback, whose objects are no failed conversations.
        if has_chats:
            self._is_export = True
            self.failed += failed
        if breaks:
            self.warnings.append(f"{name} is cut short or is not valid JSON. {_outcome(breaks, has_chats)}")


def _reader_of(found: ExportedObject) -> Callable[[ExportedObject], list[ExportedChat]] | None:
    return next((read for field, read in _READERS.items() if field in found), None)


def _outcome(breaks: int, has_chats: bool) -> str:
    if breaks == MAX_BREAKS:
        return f"Reading stopped after {breaks:,} faults."
    if has_chats:
        return "The whole conversations in it were read."
    return "Download the export again."
