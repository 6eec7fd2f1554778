"""One socket, with a deadline on every send, that any task can hang up."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import BaseModel
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketDisconnected

from gridmate.protocol.frames import Close

_CLOSING_SECONDS = 2
_GONE = (WebSocketDisconnect, WebSocketDisconnected, OSError)


class Line:
    __slots__ = ("_closing", "_lifetime", "_send_seconds", "_socket")

    def __init__(self, socket: WebSocket, send_seconds: float) -> None:
        self._socket, self._send_seconds = socket, send_seconds
        self._lifetime: asyncio.Timeout | None = None
        self._closing: tuple[int, str] | None = None

    @property
    def is_closing(self) -> bool:
        return self._closing is not None

    async def serve(self, talk: Callable[[], Awaitable[None]]) -> None:
        """Runs `talk` until it ends, the client leaves, or `hang_up` is called."""
        await self._socket.accept()
        try:
            with suppress(*_GONE):  # The lifetime's TimeoutError is an OSError too.
                async with asyncio.timeout(None) as self._lifetime:
                    await talk()
        finally:
            self._lifetime = None
        if self._closing:
            with suppress(*_GONE, RuntimeError):
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await self._socket.close(*self._closing)

    def hang_up(self, code: int, reason: str) -> None:
        if self._lifetime and not self._closing:
            self._closing = code, reason
            self._lifetime.reschedule(-math.inf)

    async def receive(self) -> str | None:
        """None for a binary frame."""
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect" or self._closing:
            raise WebSocketDisconnect
        text: str | None = message.get("text")
        return text

    async def send(self, frame: BaseModel) -> None:
        """A client that has gone, or does not read, is hung up on. The sender need not care."""
        if self._closing:
            return
        try:
            async with asyncio.timeout(self._send_seconds):
                await self._socket.send_text(frame.model_dump_json(exclude_none=True))
        except (*_GONE, RuntimeError):
            self.hang_up(Close.TOO_SLOW, "The client did not read its frames.")
