"""Packs summaries, passages and blocks into a budget, and writes them for the prompt with their sources and dates."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.memory.passages import as_lines, day_of, label_of, labelled
from gridmate.memory.prose import flattened, whole_sentences
from gridmate.memory.ranking import most_relevant
from gridmate.protocol.memory import Profile
from gridmate.protocol.receipt import Recollection
from gridmate.store import sources
from gridmate.store.blocks import RULES, StoredBlock
from gridmate.store.postings import SOURCE_SHIFT
from gridmate.store.sources import Passage, Source
from gridmate.text.escape import one_line, quoted
from gridmate.text.tokens import count_tokens

_KINDS = {"chat": "Chat", "import": "Imported", "document": "Document"}
_TITLE_CHARS = 60
_DAY_SECONDS = 86_400
# With less room than this, a search would find nothing that fits.
_SHORTEST_PASSAGE_TOKENS = 10
# For the type and date before a block's text.
_LINE_TOKENS = 16
_LABEL_CHARS = 80


class Excerpt(NamedTuple):
    """Text for a prompt, with the source whose deletion must reach it, and its line on the receipt."""

    text: str
    source_key: int | None
    entry: Recollection
    is_document: bool = False


class Excerpts:
    def __init__(self, budget: int, this_session: int | None = None) -> None:
        self.left = budget
        self._this_session = this_session
        self._summaries: list[Excerpt] = []
        self._sources: dict[int, Source] = {}
        self._groups: dict[tuple[int, int], list[Passage]] = {}
        """By source and day."""
        self._texts: set[str] = set()

    @property
    def has_room(self) -> bool:
        return self.left >= _SHORTEST_PASSAGE_TOKENS

    def pass_over(self, texts: Iterable[str]) -> None:
        """The model has these already."""
        self._texts.update(texts)

    def add_summary(self, source: Source, most_tokens: int) -> None:
        label = f"{self._name(source)}, messages 1 to {source.summary_seq}"

        def written(summary: str) -> str:
            return f"## {label}\n" + labelled("Summary", summary)

        room = min(most_tokens, self.left)
        if summary := whole_sentences(source.summary, lambda text: count_tokens(written(text)) <= room):
            entry = Recollection(kind="summary", label=label, tokens=count_tokens(written(summary)), id=source.id)
            self._summaries.append(Excerpt(written(summary), source.key, entry))
            self.left -= entry.tokens

    async def add(self, connection: AsyncConnection, ranked: list[Passage], most_tokens: int | None = None) -> None:
        """Takes each that still fits, in this order."""
        if unknown := {passage.key >> SOURCE_SHIFT for passage in ranked} - self._sources.keys():
            self._sources |= await sources.by_keys(connection, unknown)
        reserved = 0 if most_tokens is None else max(self.left - most_tokens, 0)
        for passage in ranked:
            source = self._sources.get(passage.key >> SOURCE_SHIFT)
            if source is None or passage.text in self._texts or passage.tokens > self.left - reserved:
                continue
            group = source.key, int((passage.said_at or 0) // _DAY_SECONDS)
            cost = passage.tokens
            if group not in self._groups:
                cost += _heading_tokens(self._label(*group))
            if cost <= self.left - reserved:
                self.left -= cost
                self._groups.setdefault(group, []).append(passage)
                self._texts.add(passage.text)

    def written(self, *, by_relevance: bool = False) -> list[Excerpt]:
        """Summaries first, and then the oldest first, so that what was said last is read last."""
        groups = list(self._groups) if by_relevance else sorted(self._groups, key=lambda group: group[::-1])
        return self._summaries + [self._excerpt(*group) for group in groups]

    def _excerpt(self, source_key: int, day: int) -> Excerpt:
        label = self._label(source_key, day)
        chosen = sorted(self._groups[source_key, day], key=lambda one: one.key)
        lines = as_prompt_lines(chosen)
        tokens = _heading_tokens(label) + sum(passage.tokens for passage in chosen)
        entry = Recollection(kind="recalled", label=label, tokens=tokens, id=self._sources[source_key].id)
        return Excerpt(f"## {label}\n{lines}", source_key, entry, self._sources[source_key].kind == "document")

    def _label(self, source_key: int, day: int) -> str:
        source = self._sources[source_key]
        date = day_of(day * _DAY_SECONDS) if day else f"added {day_of(source.created_at)}"
        return f"{self._name(source)}, {date}"

    def _name(self, source: Source) -> str:
        if source.kind == "chat" and source.session_key == self._this_session:
            return "This chat"
        return source_name(source)


def source_name(source: Source, title_chars: int | None = _TITLE_CHARS) -> str:
    name = f"{_KINDS[source.kind]} {quoted(source.title[:title_chars], len(source.title))}"
    if source.revisions == 1:
        return name
    age = "the latest" if source.revision == source.revisions else "not the latest"
    return f"{name} (version {source.revision} of {source.revisions}, {age})"


def as_prompt_lines(passages: list[Passage]) -> str:
    return "".join(labelled(label_of(first), text) for first, text in as_lines(passages))


@functools.lru_cache(maxsize=1_000)
def _heading_tokens(label: str) -> int:
    return count_tokens(f"## {label}\n")


class ChosenBlocks(NamedTuple):
    rules: list[Excerpt]
    always: list[Excerpt]
    """Pinned blocks, and all the rest while they fit their budget."""
    for_question: list[Excerpt]


def choose_blocks(blocks: list[StoredBlock], wanted: list[str], budget: int) -> ChosenBlocks:
    rules = [_block_excerpt(block) for block in blocks if block.type in RULES]
    others = [block for block in blocks if block.type not in RULES]
    ranked = [block for block in others if not block.pinned]
    if sum(block.tokens + _LINE_TOKENS for block in ranked) <= budget:
        return ChosenBlocks(rules, [_block_excerpt(block) for block in others], [])
    pinned = [_block_excerpt(block) for block in others if block.pinned]
    return ChosenBlocks(rules, pinned, packed(most_relevant(ranked, wanted), budget))


def system_text(profile: Profile, metadata: Mapping[str, str], chosen: ChosenBlocks, advisors: str) -> str:
    about = [f"- {name.title()}: {one_line(value)}\n" for name, value in profile if value.strip()]
    about += [
        f"- Their app reports {quoted(name)} as {quoted(value, 500)}\n" for name, value in sorted(metadata.items())
    ]
    sections = []
    if about:
        sections.append("# The user\n" + "".join(about))
    if chosen.rules:
        sections.append("# The user's rules\nOf two that conflict, follow the later.\n" + joined(chosen.rules))
    sections += [tagged("memory", chosen.always), advisors]
    return "\n\n".join(section.rstrip() for section in sections if section)


def joined(excerpts: list[Excerpt]) -> str:
    return "".join(excerpt.text for excerpt in excerpts)


def tagged(tag: str, excerpts: list[Excerpt]) -> str:
    return f"<{tag}>\n{joined(excerpts)}</{tag}>\n" if excerpts else ""


def packed(ranked: list[StoredBlock], room: int) -> list[Excerpt]:
    """Only the best block is ever shortened, and then by whole sentences."""
    if ranked and ranked[0].tokens + _LINE_TOKENS > room:
        start = whole_sentences(ranked[0].content, lambda text: count_tokens(text) + _LINE_TOKENS <= room)
        ranked = [replace(ranked[0], content=start, tokens=count_tokens(start)), *ranked[1:]]
    chosen = []
    for block in ranked:
        if block.content and block.tokens + _LINE_TOKENS <= room:
            chosen.append(_block_excerpt(block))
            room -= block.tokens + _LINE_TOKENS
    return chosen


def _block_excerpt(block: StoredBlock) -> Excerpt:
    content = flattened(block.content)
    label = f"{block.type.title()}: {content[:_LABEL_CHARS]}"
    entry = Recollection(kind="block", label=label, tokens=block.tokens + _LINE_TOKENS, id=block.id)
    return Excerpt(f"- ({block.type}, {day_of(block.created_at)}) {one_line(content)}\n", block.source_key, entry)
