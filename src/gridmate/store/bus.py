"""Notices by topic, to every node. One to another node may be lost, so whoever waits for it also polls SQL."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import orjson

from gridmate.store.cache import Cache

Notice = dict[str, Any]
Listener = Callable[[Notice], None]

_log = logging.getLogger(__name__)


class Bus:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._listeners: dict[str, list[Listener]] = {}
        cache.on_broadcast(self._receive)

    def publish(self, topic: str, notice: Notice) -> None:
        self._cache.broadcast(topic.encode() + b" " + orjson.dumps(notice))
        self._deliver(topic, notice)

    def listen(self, topic: str, listener: Listener) -> None:
        self._listeners.setdefault(topic, []).append(listener)

    def ignore(self, topic: str, listener: Listener) -> None:
        self._listeners[topic].remove(listener)
        if not self._listeners[topic]:
            del self._listeners[topic]

    @contextmanager
    def alarm(self, topic: str) -> Iterator[asyncio.Event]:
        """An event that each notice of the topic sets."""
        rung = asyncio.Event()

        def ring(_: Notice) -> None:
            rung.set()

        self.listen(topic, ring)
        try:
            yield rung
        finally:
            self.ignore(topic, ring)

    def _receive(self, broadcast: bytes) -> None:
        topic, _, notice = broadcast.partition(b" ")
        if topic.decode(errors="replace") in self._listeners:
            self._deliver(topic.decode(), orjson.loads(notice))

    def _deliver(self, topic: str, notice: Notice) -> None:
        for listener in tuple(self._listeners.get(topic, ())):
            try:
                listener(notice)
            except Exception:
                _log.exception("A listener failed.")
