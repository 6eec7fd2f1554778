"""The files of a folder as workbooks. Each is loaded into a private hub when it is first used."""

import asyncio
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from hashlib import sha256
from pathlib import Path, PurePath

from gridmate.assistant.deletion import delete_workbook
from gridmate.assistant.services import Services
from gridmate.client import Client, FileHost
from gridmate.errors import Code, Refusal
from gridmate.files.editing.saving import Destination
from gridmate.mcp.calls import McpTool, Opened
from gridmate.mcp.folder import MOST_ENTRIES, SUFFIXES, Folder
from gridmate.mcp.saving import ConfirmEdits, ProposeToFile
from gridmate.store import workbooks
from gridmate.store.users import OWNER
from gridmate.text.escape import one_line
from gridmate.tools.results import capped

MOST_FILES = 8

_READ_ONLY = "These are the workbook files of one folder. They can only be read."
_WRITABLE = "These are the workbook files of one folder. propose_edits saves over the file, and no user sees it first."
_CHANGED = "The file had changed on disk, and was read again."
_LOOK_FIRST = f"{_CHANGED} Nothing was written. See what differs with context, and propose the edits anew."


@dataclass
class _Held:
    id: str
    client: Client
    connection: AsyncExitStack
    host: AsyncExitStack = field(default_factory=AsyncExitStack)
    stamp: tuple[int, ...] = ()
    """Of the file's status when it was last read. Empty until it is loaded."""
    why_unwritable: str | None = None


class FolderWorkbooks:
    def __init__(self, folder: Folder, services: Services, url: str, token: str, *, write: bool = False) -> None:
        self.instructions = _WRITABLE if write else _READ_ONLY
        self.writing_tools: Sequence[type[McpTool]] = (ProposeToFile, ConfirmEdits) if write else ()
        self._folder = folder
        self._services = services
        self._url = url
        self._token = token
        self._held: dict[PurePath, _Held] = {}
        """The longest unused first."""
        self._digests: dict[PurePath, bytes] = {}
        """Of each file as the client last knew it, whether or not it is still held."""
        self._turn = asyncio.Lock()
        """One call at a time, so that no file is let go or read again under another."""

    async def listed(self) -> list[str]:
        files, complete = await asyncio.to_thread(self._folder.listing)
        lines = [
            f"{one_line(name)} ({size:,} bytes, changed {datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC)"
            for name, size, at in files
        ]
        lines = capped(lines, len(lines), "They are the oldest, and can be used by their paths.")
        if not complete:
            lines.append(f"The search stopped after {MOST_ENTRIES:,} entries. Deeper files can be used by their paths.")
        return lines or [f"The folder has no workbook: no file that ends in {', '.join(SUFFIXES)}."]

    @asynccontextmanager
    async def open(self, name: str) -> AsyncIterator[Opened]:
        path = self._folder.name_of(name)
        async with self._turn:
            try:
                notes = await self._load_if_changed(path)
            except BaseException:
                await self._let_go(path)
                raise
            while len(self._held) > MOST_FILES:
                await self._let_go(next(iter(self._held)))
            held = self._held[path]
            mirror = await self._services.mirrors.open(OWNER.key, held.id, _title(path))
            yield Opened(mirror, notes, _LOOK_FIRST if _CHANGED in notes else held.why_unwritable)

    async def aclose(self) -> None:
        async with self._turn:
            for held in self._held.values():
                await held.connection.aclose()

    async def _load_if_changed(self, path: PurePath) -> list[str]:
        with self._folder.open(path) as file:
            status = os.fstat(file.fileno())
            held = self._held.pop(path) if path in self._held else await self._connect(path)
            self._held[path] = held
            if held.stamp == _stamp(status):
                return []
            if status.st_size > (most := self._services.settings.max_upload_bytes):
                raise Refusal(Code.TOO_LARGE, f"The file has {status.st_size:,} bytes, and the limit is {most:,}.")
            content = await asyncio.to_thread(file.read, most)
        digest = _digest(content)
        notes = [] if self._digests.get(path, digest) == digest else [_CHANGED]
        if notes or not held.stamp:
            notes += map(one_line, await self._load(path, held, content))
        held.stamp = _stamp(status)
        self._digests[path] = digest
        return notes

    async def _load(self, path: PurePath, held: _Held, content: bytes) -> list[str]:
        """Gives the reader's warnings. A file that cannot be edited can still be read."""
        await held.host.aclose()
        held.why_unwritable = None
        # The readers take a path, and only a private one cannot be turned into a link meanwhile.
        with tempfile.TemporaryDirectory(dir=self._services.settings.home) as private:
            copy = Path(private, path.name)
            await asyncio.to_thread(copy.write_bytes, content)
            if self.writing_tools:
                try:
                    host = FileHost(held.client, copy, partial(self._save, path), can_undo=False)
                    await held.host.enter_async_context(host)
                    return host.warnings
                except Refusal as refusal:
                    held.why_unwritable = one_line(refusal.message)
            return await held.client.load(copy)

    def _save(self, path: PurePath, content: bytes) -> None:
        with self._folder.place(path) as (file, directory):
            destination = Destination(file, file, overwrite=True, directory=directory)
            if _digest(destination.original) != self._digests[path]:
                raise Refusal(Code.CONFLICT, "The file changed on disk meanwhile, so nothing was saved.")
            destination.save(content)
        self._digests[path] = _digest(content)

    async def _connect(self, path: PurePath) -> _Held:
        id, connection = secrets.token_hex(8), AsyncExitStack()
        client = await connection.enter_async_context(Client(self._url, self._token, id, name=_title(path)))
        held = _Held(id, client, connection)
        connection.push_async_callback(held.host.aclose)
        return held

    async def _let_go(self, path: PurePath) -> None:
        if held := self._held.pop(path, None):
            await held.connection.aclose()
            if head := await self._services.database.read(workbooks.find, OWNER.key, held.id):
                await delete_workbook(self._services, head)


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    """A program can set a file's modification time back, but not the time of its status."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(content: bytes) -> bytes:
    return sha256(content).digest()


def _title(path: PurePath) -> str:
    return path.name[:300]
