"""What one turn and its tools work with."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from gridmate.assistant.asking import Asked
from gridmate.assistant.reply import Reply
from gridmate.assistant.services import Services
from gridmate.context.index import WorkbookIndex
from gridmate.mirrors.mirror import Mirror
from gridmate.mirrors.record import Events
from gridmate.mirrors.state import State
from gridmate.workbook.workbook import Workbook


class Scope:
    def __init__(self, services: Services, mirror: Mirror, state: State, asked: Asked) -> None:
        self.services, self.settings, self.mirror = services, services.settings, mirror
        self.session, self.question, self.mode = asked.session, asked.question, asked.chat.mode
        self.reply = Reply(services, asked.session, asked.reply)
        self.start = state
        """What the turn's context is built from."""
        self.seen: dict[int, Workbook] = {state.version: state.workbook}
        """Every version that the model may have been shown."""
        self.call = 0
        """The number of the present model call, from 0."""
        self.deadline = asyncio.timeout(services.settings.turn_seconds)

    async def state(self) -> State:
        """As it is now, which may be later than the context."""
        state = await self.mirror.current()
        self.seen[state.version] = state.workbook
        return state

    async def index(self) -> WorkbookIndex:
        return await self.mirror.index(await self.state())

    async def events(self, after_version: int = 0, since: float = 0) -> Events:
        """Up to the version that the latest `index` or `state` gave."""
        return await self.mirror.events(after_version, max(self.seen), since=since)

    @contextmanager
    def waiting_for_user(self) -> Iterator[None]:
        """Stops the turn's clock."""
        now = asyncio.get_running_loop().time
        left = (self.deadline.when() or 0) - now()
        self.deadline.reschedule(None)
        try:
            yield
        finally:
            self.deadline.reschedule(now() + left)
