"""The sessions that one socket has open."""

import asyncio

from gridmate.assistant.services import Services
from gridmate.mirrors.mirror import Mirror
from gridmate.protocol.frames import Changed
from gridmate.server.follower import Follower
from gridmate.server.line import Line
from gridmate.store.faults import patiently

MOST_OPEN_SESSIONS = 20


class Audience:
    def __init__(self, services: Services, line: Line, mirror: Mirror) -> None:
        self.followers: dict[str, Follower] = {}
        """The one opened last comes last."""
        self._services, self._line, self._mirror = services, line, mirror
        self._version = 0
        self._telling: asyncio.Task[None] | None = None

    async def open(self, session_id: str) -> None:
        await self.follow(session_id).send_history()

    def follow(self, session_id: str) -> Follower:
        follower = self.followers.pop(session_id, None)
        self.followers[session_id] = follower or Follower(self._services, self._line, self._mirror, session_id)
        for id in list(self.followers)[:-MOST_OPEN_SESSIONS]:
            if not self.followers[id].is_busy:
                self.followers.pop(id).close()
        return self.followers[session_id]

    def mirror_moved(self, version: int) -> None:
        self._version = version
        if self._telling is None:
            self._telling = self._services.background.run(self._tell_of_changes())

    def close(self) -> None:
        if self._telling:
            self._telling.cancel()
        for follower in self.followers.values():
            follower.close()

    async def _tell_of_changes(self) -> None:
        try:
            told = None
            while told != self._version:
                told = self._version
                await self._line.send(Changed(version=told))
                for follower in tuple(self.followers.values()):
                    await patiently(follower.check_citations)
        finally:
            self._telling = None
