"""Records a turn's exact request, its receipt and its tool calls, behind the stream."""

import asyncio
from contextlib import suppress

from pydantic_core import to_json
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.assistant.scope import Scope
from gridmate.claude.request import Json
from gridmate.context.receipt import Receipt
from gridmate.memory.memory import Recollected
from gridmate.store import snapshots
from gridmate.store.packing import pack
from gridmate.store.snapshots import Snapshot

# Long enough for the request to leave first.
_HEAD_START_SECONDS = 0.1


class TurnSnapshot:
    def __init__(self, scope: Scope) -> None:
        self.steps: list[Json] = []
        """The messages that later calls add to the first request."""
        self._scope = scope
        self._first: dict[str, object] = {}
        self._turn_ended = asyncio.Event()
        self._storing: asyncio.Task[None] | None = None

    @property
    def begun(self) -> bool:
        return self._storing is not None

    def begin(self, request: Json, receipt: Receipt, recollected: Recollected) -> None:
        self._first = {"request": request, "receipt": receipt}
        self._storing = self._scope.services.background.run(self._store(recollected))

    async def finish(self) -> None:
        self._turn_ended.set()
        if self._storing:
            await self._storing
        if self.steps:
            await self._scope.services.database.write(snapshots.extend, await self._packed(self.steps))

    async def _store(self, recollected: Recollected) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._turn_ended.wait(), _HEAD_START_SECONDS)
        services, snapshot = self._scope.services, await self._packed([])

        async def store(connection: AsyncConnection) -> None:
            await snapshots.add(connection, snapshot)
            await services.memory.note_snapshot(connection, self._scope.reply.as_stored(), recollected)

        await services.database.write(store)

    async def _packed(self, steps: list[Json]) -> Snapshot:
        scope = self._scope
        data = await asyncio.to_thread(lambda: pack(to_json(self._first | {"steps": steps})))
        return Snapshot(scope.reply.key, scope.mirror.key, scope.start.version, max(scope.seen), data)
