"""A session's newest turns: kept in the cache, and chosen to go to the model word for word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from pydantic import BaseModel

from gridmate import metrics
from gridmate.memory.passages import time_of
from gridmate.memory.replies import for_history
from gridmate.store import messages
from gridmate.store.cache import Cache
from gridmate.store.database import Database
from gridmate.store.messages import StoredMessage
from gridmate.store.sessions import StoredSession
from gridmate.text.escape import escape, one_line
from gridmate.text.tokens import count_tokens, truncate_to_tokens

# A follow-up leans on these, so they are shortened before any is dropped.
LEAST_TURNS = 3

_TRIMMED = " […]"
# A shorter start of a message says nothing, so the oldest turn is dropped instead.
_LEAST_TRIMMED_TOKENS = 24
_SELECTION_CHARS = 100
_TAG_TOKENS = 6

_note_tokens = lru_cache(maxsize=2_000)(count_tokens)
# Enough for most turns to read no message from SQL.
NEWEST = 40
_FIELD = 0


@dataclass(frozen=True)
class Shares:
    """For a session that does not fit its budget."""

    most: float
    """Of the spare budget."""
    most_for_least_turns: float
    """Of the whole budget."""
    least: float
    """Of the longest run of turns that is allowed."""
    recall_tokens: int = 0
    """Recall finds most of its evidence in its first tokens, so a small budget is not shared as a large one is."""

    def spare(self, budget: int) -> int:
        return max(budget - self.recall_tokens, budget // 2)


WITH_RECALL = Shares(most=0.4, most_for_least_turns=0.75, least=0.4, recall_tokens=2_000)
ALONE = Shares(most=1, most_for_least_turns=1, least=0.6)


@dataclass(frozen=True)
class PromptMessage:
    role: str
    seq: int
    text: str
    tokens: int
    """With its tags."""
    trimmed: bool = False

    @property
    def tagged(self) -> str:
        """As it stands in the system prompt, where no message has a role of its own."""
        return f"<{self.role}>{self.text}</{self.role}>\n"


@dataclass(frozen=True)
class RecentTurns:
    said: list[PromptMessage]

    @property
    def tokens(self) -> int:
        return sum(one.tokens for one in self.said)

    @property
    def is_whole(self) -> bool:
        """It goes back to the session's start."""
        return not self.said or self.said[0].seq == 1

    @property
    def trimmed(self) -> bool:
        return any(one.trimmed for one in self.said)


def note_on(question: StoredMessage) -> str:
    """When it was asked, and what was selected. The newest one is all that tells the model today's date."""
    selected = one_line((question.details.selection or "")[:_SELECTION_CHARS])
    when = time_of(question.created_at)
    return f"[{when}, {selected} selected]" if selected else f"[{when}]"


def for_prompt(message: StoredMessage, writes: Mapping[str, list[str]]) -> PromptMessage:
    """A question with its time, or a reply with what it wrote and how it ended."""
    text = escape(for_history(message))
    tokens = message.tokens if text == message.text and message.tokens else count_tokens(text)
    if message.role == "user":
        note = note_on(message)
        text = f"{note}\n{text}"
    else:
        lines = [one_line(line) for line in writes.get(message.id, ())]
        if message.status != "complete" or not text.strip():
            lines.append(f"This reply ended as {message.status}.")
        note = "".join(f"\n[{line}]" for line in lines)
        text = (text + note).strip()
    # One token is for the line end that joins them.
    return PromptMessage(message.role, message.seq, text, tokens + _note_tokens(note) + 1 + _TAG_TOKENS)


def choose_recent(said: Sequence[PromptMessage], budget: int, shares: Shares) -> RecentTurns:
    """For a session that does not fit. `said` is its newest turns, oldest first."""
    turns = [said[start : start + 2] for start in range(0, len(said), 2)][::-1]
    totals = list(accumulate(sum(one.tokens for one in turn) for turn in turns))
    most = shares.most * shares.spare(budget)
    counts = [count for count, total in enumerate(totals, 1) if count >= LEAST_TURNS and total <= most]
    if not counts:
        return _trimmed(said[-2 * LEAST_TURNS :], int(shares.most_for_least_turns * budget))
    counts = [count for count in counts if totals[count - 1] >= shares.least * totals[counts[-1] - 1]]
    # Starting at the roundest turn number that will do keeps the start still for many turns, with no state to store.
    count = max(counts, key=lambda count: _roundness(turns[count - 1][0].seq // 2))
    return RecentTurns(list(said[-2 * count :]))


def _roundness(number: int) -> int:
    """The largest power of two that divides it."""
    return number & -number


def _trimmed(said: Sequence[PromptMessage], room: int) -> RecentTurns:
    """The longest messages give way, each to the same length."""
    left = room
    for place, tokens in enumerate(sorted(one.tokens for one in said)):
        length = left // (len(said) - place)
        if tokens > length:
            if length < _LEAST_TRIMMED_TOKENS:
                return _trimmed(said[2:], room)
            return RecentTurns([one if one.tokens <= length else _shortened(one, length) for one in said])
        left -= tokens
    return RecentTurns(list(said))


def _shortened(said: PromptMessage, tokens: int) -> PromptMessage:
    text = truncate_to_tokens(said.text, tokens - count_tokens(_TRIMMED) - 2 - _TAG_TOKENS) + _TRIMMED
    return PromptMessage(said.role, said.seq, text, tokens, trimmed=True)


class _Cached(BaseModel):
    stamp: int
    messages: list[StoredMessage]


class Transcripts:
    """Each session's newest messages in the cache, with the selection and version that each saw."""

    def __init__(self, database: Database, cache: Cache) -> None:
        self._database = database
        self._cache = cache

    async def newest(self, session: StoredSession) -> list[StoredMessage]:
        """The last messages that the session had when its row was read, oldest first."""
        if not session.messages:
            return []
        stored = (await self._cache.read(session.cache_key)).get(_FIELD)
        if stored and (cached := _Cached.model_validate_json(stored)).stamp == session.stamp:
            metrics.CACHE_LOOKUPS.labels("session", "hit").inc()
            return cached.messages
        metrics.CACHE_LOOKUPS.labels("session", "miss").inc()
        return await self._database.read(messages.page, session.key, before=session.messages + 1, limit=NEWEST)

    def keep(self, session: StoredSession, newest: list[StoredMessage]) -> None:
        cached = _Cached(stamp=session.stamp, messages=newest[-NEWEST:])
        json = cached.model_dump_json(exclude={"messages": {"__all__": {"details": {"thinking", "bases", "links"}}}})
        self._cache.put(session.cache_key, _FIELD, json.encode())
