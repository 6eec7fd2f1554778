"""Joins a workbook file to a hub, as the pane joins Excel to it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Self, TypeVar

from gridmate.client.connection import Client
from gridmate.errors import Code, Refusal
from gridmate.file_host.workbook_file import Edited, WorkbookFile, editable
from gridmate.files.editing.carry_out import WRITES, WRITES_WITHOUT_UNDO
from gridmate.files.editing.saving import Destination
from gridmate.files.read import read_stream, workbook_of
from gridmate.protocol.changes import Change, SetProperties
from gridmate.protocol.proposals import MAX_NOTE_CHARS, MAX_NOTES, Claim, Proposal, PutRows, Report
from gridmate.text.phrases import some

_RETRY_SECONDS = 1
# Long enough for a node or its database to start again.
_PATIENCE_SECONDS = 60
_WITHHELD = "The reason is withheld, since it may quote an excluded sheet."
_NOTES_WITHHELD = "There are notes on this edit, which are withheld since they may quote an excluded sheet."
_BROKEN = "Gridmate failed while it edited the file. Its log says where."

_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


class FileHost:
    """Use it as `async with FileHost(...)`. It loads the file, and then writes and saves each approved proposal."""

    def __init__(
        self,
        client: Client,
        file: str | Path,
        out: str | Path | Callable[[bytes], None],
        *,
        overwrite: bool = False,
        can_undo: bool = True,
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """`out` is where to save, or a function that saves. `overwrite` lets it be a file that exists, or `file`.

        Without `can_undo`, no preview promises an undo, and no edit is refused for want of one.
        """
        self.warnings: list[str] = []
        """About what was ambiguous in the file."""
        self.saves = 0
        self._client = client
        self._path = Path(file)
        self._out = out
        self._overwrite = overwrite
        self._writes = WRITES if can_undo else WRITES_WITHOUT_UNDO
        self._progress = progress
        self._writing = asyncio.Lock()

    async def __aenter__(self) -> Self:
        content = await asyncio.to_thread(self._open)
        read = await asyncio.to_thread(self._read, content)
        self._file = WorkbookFile(content, await asyncio.to_thread(workbook_of, read))
        await self._client.sync(read, self._writes)
        self._task = asyncio.create_task(self._write_approved())
        return self

    async def __aexit__(self, *_: object) -> None:
        """A write that has begun is saved and reported first."""
        async with self._writing:
            self._task.cancel()
            with suppress(asyncio.CancelledError, Refusal):
                await self._task

    async def undo(self, proposal: Proposal) -> Proposal:
        """Takes back the proposal, and the others of its reply, and saves. Gives the undo as it has ended."""
        async with self._writing:
            return await self._write(await self._client.undo(proposal), is_undo=True)

    def _open(self) -> bytes:
        if callable(self._out):
            self._save = self._out
            self._saved = "The file is saved."
            return self._path.read_bytes()
        destination = Destination(self._path, Path(self._out), overwrite=self._overwrite)
        self._save = destination.save
        self._saved = f"The file is saved as {Path(self._out).name}."
        return destination.original

    def _read(self, content: bytes) -> list[Change]:
        name = self._path.name
        return list(read_stream(editable(content, name), name, self._progress, warn=self.warnings.append))

    async def _write_approved(self) -> None:
        while True:
            proposal = await self._client.next_proposal("approved")
            async with self._writing:
                try:
                    await self._write(await self._client.claim(proposal), is_undo=False)
                except Refusal:
                    # The hub says why in the proposal, at the latest when it expires.
                    await asyncio.sleep(_RETRY_SECONDS)
                except Exception:
                    # If this task ended, every later proposal would wait in vain.
                    _log.exception("A proposal could not be carried out.")
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _write(self, claim: Claim, *, is_undo: bool) -> Proposal:
        places = [place for place, write in enumerate(claim.writes) if isinstance(write, PutRows)]
        try:
            batches = {place: await _patiently(partial(self._client.batch, claim, place)) for place in places}
            edited = await asyncio.to_thread(self._file.edited, claim, batches, is_undo=is_undo)
            await asyncio.to_thread(self._save, edited.file.content)
        except Refusal as refusal:
            return await self._report(claim, Report(readings=[], failure=refusal.message[:MAX_NOTE_CHARS]))
        except Exception:
            _log.exception("A file could not be edited.")
            return await self._report(claim, Report(readings=[], failure=_BROKEN))
        self._file = edited.file
        self.saves += 1
        changes = chain(edited.changes(), [SetProperties(calculated=True)])
        await self._client.send(changes, source="user" if is_undo else "assistant")
        notes = [note[:MAX_NOTE_CHARS] for note in self._notes(edited)]
        return await self._report(claim, edited.report.model_copy(update={"notes": notes[:MAX_NOTES]}))

    async def _report(self, claim: Claim, report: Report) -> Proposal:
        return await _patiently(lambda: self._client.report(claim, report))

    def _notes(self, edited: Edited) -> Iterator[str]:
        yield self._saved
        has_secrets = any(self._client.excludes(sheet.name) for sheet in edited.file.workbook.sheets)
        if not has_secrets:
            yield from edited.notes
        elif edited.notes:
            yield _NOTES_WITHHELD
        for cells, reason in edited.not_calculated:
            if listed := some([str(each) for each in cells if not self._client.excludes(each.sheet)]):
                yield f"Not calculated, and left for Excel: {listed}. {_WITHHELD if has_secrets else reason}"


async def _patiently(request: Callable[[], Awaitable[_Result]]) -> _Result:
    """For a request that is safe to repeat."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            return await request()
        except Refusal as refusal:
            if refusal.code not in (Code.UNREACHABLE, Code.UNAVAILABLE) or time.monotonic() > deadline:
                raise
        await asyncio.sleep(_RETRY_SECONDS)
