"""Begins, cancels and looks after the turns of this node."""

import asyncio
import time

from gridmate import metrics
from gridmate.assistant.asking import Repeat, store_question
from gridmate.assistant.reply import end_reply
from gridmate.assistant.scope import Scope
from gridmate.assistant.services import Services
from gridmate.assistant.sessions import announce
from gridmate.assistant.spending import check_daily_spend
from gridmate.assistant.turn import INTERRUPTED, Turn
from gridmate.errors import Refusal
from gridmate.mirrors.mirror import Mirror
from gridmate.mirrors.state import State
from gridmate.protocol.frames import Cancel, Chat
from gridmate.store import messages, sessions
from gridmate.text.tokens import count_tokens

SILENT_SECONDS = 12
_ENDING_SECONDS = 5
_QUICK_CHARS = 2_000


class Chats:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._running: dict[str, tuple[Turn, asyncio.Task[None]]] = {}

    async def ask(self, mirror: Mirror, state: State, chat: Chat) -> Repeat | None:
        """Returns once the question is stored."""
        if len(chat.text) > (most := self._services.settings.max_question_chars):
            raise Refusal("too_large", f"text: a question can have at most {most:,} characters.")
        await check_daily_spend(self._services, mirror.user_key)
        # Shielded, since a question that is stored must get its turn, whatever becomes of its socket.
        return await asyncio.shield(self._services.background.run(self._begin(mirror, state, chat)))

    async def cancel(self, user_key: int, cancel: Cancel) -> None:
        database = self._services.database
        session = await database.read(sessions.find, user_key, cancel.session)
        reply = await database.read(messages.running_reply, session.key) if session else None
        if session and reply and cancel.id in (None, reply.id, reply.reply_to):
            self._services.bus.publish(session.topic, {"cancel": reply.id})
            await database.write(messages.ask_to_cancel, reply.key)

    async def end_silent_replies(self) -> None:
        """Those whose node has stopped its heartbeat."""
        for reply in await self._services.database.read(messages.silent_replies, time.time() - SILENT_SECONDS):
            if reply.id not in self._running:
                reply.status, reply.details.notice = INTERRUPTED
                reply.tokens = count_tokens(reply.text)
                if await end_reply(self._services, reply):
                    metrics.TURNS.labels(reply.status).inc()

    async def close(self) -> None:
        for turn, _ in self._running.values():
            turn.stop(INTERRUPTED)
        if self._running:
            await asyncio.wait([task for _, task in self._running.values()], timeout=_ENDING_SECONDS)

    async def _begin(self, mirror: Mirror, state: State, chat: Chat) -> Repeat | None:
        is_short = len(chat.text) < _QUICK_CHARS
        tokens = count_tokens(chat.text) if is_short else await asyncio.to_thread(count_tokens, chat.text)
        asked = await self._services.database.write(store_question, mirror, state, chat, tokens)
        if isinstance(asked, Refusal):
            raise asked
        if isinstance(asked, Repeat):
            return asked
        announce(self._services, asked.session, [asked.question, asked.reply])
        turn = Turn(Scope(self._services, mirror, state, asked), asked)
        task = self._services.background.run(turn.run())
        self._running[asked.reply.id] = turn, task
        task.add_done_callback(lambda _: self._running.pop(asked.reply.id))
        return None
