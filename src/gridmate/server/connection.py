"""One client's talk with the hub. Its frames take effect one at a time, in order; none of them waits for the model."""

import asyncio
import time
from functools import partial
from typing import TYPE_CHECKING, assert_never

from starlette import status
from starlette.websockets import WebSocket

from gridmate import metrics
from gridmate.errors import Refusal
from gridmate.mirrors.mirror import Loss, Mirror
from gridmate.mirrors.state import Submission
from gridmate.protocol.frames import Ack, Cancel, Chat, ClientFrame, Close, Edit, Error, Hello, Open
from gridmate.server.audience import Audience
from gridmate.server.crowd import Allowance
from gridmate.server.greeting import read_hello, welcome
from gridmate.server.intake import Malformed, read_frame
from gridmate.server.line import Line
from gridmate.server.signin import Pass
from gridmate.server.threads import working_for
from gridmate.store.faults import patiently

if TYPE_CHECKING:
    from gridmate.server.hub import Hub

_GREETING_SECONDS = 60
_LARGE_FRAME_CHARS = 65_536
_MALFORMED_REST_SECONDS = 0.005
_CLOSES: dict[str, int] = {
    "unauthorized": Close.BAD_TOKEN,
    "over_limit": Close.OVER_LIMIT,
    "unavailable": status.WS_1013_TRY_AGAIN_LATER,
}
_ACKED, _REFUSED = metrics.EDITS.labels("ok"), metrics.EDITS.labels("refused")


async def serve_socket(socket: WebSocket) -> None:
    hub: Hub = socket.app.state.hub
    line = Line(socket)
    await line.serve(partial(_greet_and_talk, hub, line))


async def _greet_and_talk(hub: "Hub", line: Line) -> None:
    try:
        hello = await read_hello(line)
        async with asyncio.timeout(_GREETING_SECONDS):
            signed_in = await patiently(lambda: hub.sign_in.admit(hello.token))
            working_for.set(signed_in.user.key)
            book = hello.workbook
            mirror = await patiently(lambda: hub.services.mirrors.open(signed_in.user.key, book.id, book.name))
        await Connection(hub, line, signed_in, hello.client, mirror).talk()
    except Refusal as refusal:
        metrics.REFUSALS.labels(refusal.code).inc()
        await line.send(Error(code=refusal.code, message=refusal.message))
        line.hang_up(_CLOSES.get(refusal.code, Close.FAULT), refusal.code)
    except TimeoutError:
        line.hang_up(_CLOSES["unavailable"], "unavailable")


class Connection:
    __slots__ = ("_client", "_hub", "audience", "line", "mirror", "signed_in")

    def __init__(self, hub: "Hub", line: Line, signed_in: Pass, client: str, mirror: Mirror) -> None:
        self.line, self.signed_in, self.mirror = line, signed_in, mirror
        self.audience: Audience | None = None
        self._hub, self._client = hub, client

    async def talk(self) -> None:
        user, crowd = self.signed_in.user, self._hub.crowd
        allowance = crowd.join(user.key, self)
        try:
            await self.line.send(welcome(self._hub.services, user, self._client, await patiently(self.mirror.current)))
            self.mirror.watchers.add(self)
            while True:
                await self._take_next(allowance)
        finally:
            crowd.leave(user.key, self)
            self.mirror.watchers.discard(self)
            if self.audience:
                self.audience.close()

    def mirror_moved(self, version: int) -> None:
        if self.audience:
            self.audience.mirror_moved(version)

    def mirror_lost(self, loss: Loss) -> None:
        self.line.hang_up(Close.DELETED if loss == "deleted" else Close.RESYNC, loss)

    async def _take_next(self, allowance: Allowance) -> None:
        settings = self._hub.services.settings
        text = await self.line.receive()
        chars = len(text or "")
        if not allowance.take():
            raise Refusal("over_limit", f"You may send {settings.user_frames_per_second:,} frames a second. Slow down.")
        started = time.perf_counter()
        frame = read_frame(text, settings.max_frame_bytes)
        if isinstance(frame, Malformed) or chars > _LARGE_FRAME_CHARS:
            # Parsing holds the event loop, so the other clients get at least as long again.
            await asyncio.sleep(time.perf_counter() - started + _MALFORMED_REST_SECONDS)
        try:
            await patiently(partial(self._take, frame, chars))
        except Refusal as refusal:
            await self._refuse(frame, refusal)

    async def _take(self, frame: ClientFrame | Malformed, chars: int) -> None:
        match frame:
            case Edit():
                await self._edit(Submission(self._client, frame.n, frame.source, frame.changes, chars))
            case Malformed(refusal, n):
                if n is None:
                    raise refusal
                await self._edit(Submission(self._client, n, "unknown", [], fault=refusal))
            case Chat():
                await self._ask(frame)
            case Open():
                await self._audience().open(frame.session)
            case Cancel():
                await self._hub.chats.cancel(self.signed_in.user.key, frame)
            case Hello():
                raise Refusal("invalid", "type: this socket has already said hello.")
            case _:
                assert_never(frame)

    async def _edit(self, edit: Submission) -> None:
        version = await self.mirror.submit(edit)
        _ACKED.inc()
        await self.line.send(Ack(n=edit.n, version=version))

    async def _ask(self, chat: Chat) -> None:
        state = await self.mirror.current()
        if self.line.is_closing:
            return  # That found the database restored, so the question must wait for the next sync.
        follower = self._audience().follow(chat.session)
        if repeat := await self._hub.chats.ask(self.mirror, state, chat):
            await follower.repeat(repeat.question)

    async def _refuse(self, frame: ClientFrame | Malformed, refusal: Refusal) -> None:
        n = frame.n if isinstance(frame, Edit | Malformed) else None
        id = frame.id if isinstance(frame, Chat | Malformed) else None
        metrics.REFUSALS.labels(refusal.code).inc()
        _REFUSED.inc(n is not None)
        await self.line.send(Error(code=refusal.code, message=refusal.message, n=n, id=id))

    def _audience(self) -> Audience:
        self.audience = self.audience or Audience(self._hub.services, self.line, self.mirror)
        return self.audience
