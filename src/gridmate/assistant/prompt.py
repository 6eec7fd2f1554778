"""Lays out a turn's request, from what changes least to what changes most, so that the model's server can cache it.

    system     instructions ▪ skills, standing memory, preferences, the map ▪ earlier turns ▪ this question's cells
    messages   the newest turns, then what is recalled, a named skill and the question, then the tool calls so far ▫

Each ▪ is a cache breakpoint. So is ▫, if another call is likely to follow: writing to the cache costs a quarter more.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache

from pydantic_core import to_json

from gridmate import metrics
from gridmate.assistant.citations import Evidence
from gridmate.assistant.instructions import INSTRUCTIONS
from gridmate.assistant.memory_tools import MemoryTool, ReadDocument, Remember, SearchHistory
from gridmate.assistant.pins import pinned_ranges
from gridmate.assistant.scope import Scope
from gridmate.assistant.selection import selected_regions
from gridmate.assistant.skills import LoadSkill, skills_for_prompt
from gridmate.claude.models import ClaudeModel
from gridmate.claude.request import Json, blocks_of
from gridmate.context.build import build_context
from gridmate.context.map import build_map
from gridmate.context.question import ContextRequest
from gridmate.memory.memory import MemoryRequest, PromptMemory
from gridmate.memory.recent import LEAST_TURNS, PromptMessage, note_on
from gridmate.proposals.edits import describe_lacks
from gridmate.protocol.chat import Mode
from gridmate.protocol.receipt import Part, Receipt
from gridmate.store.messages import StoredMessage
from gridmate.text.escape import escape
from gridmate.text.tokens import count_tokens
from gridmate.tools import TOOLS, WorkbookTool
from gridmate.tools.propose_edits import ProposeEdits
from gridmate.workbook.comparison import Differences
from gridmate.workbook.references import range_of

# A follow-up such as "and in 2027?" leans on the last question or two.
_EARLIER_QUESTIONS = 3
_EARLIER_HEADING = "# Earlier in this chat\nThe chat's later turns follow in the messages.\n"
_BREAKPOINT = {"cache_control": {"type": "ephemeral"}}
_MODES = {
    "ask": "The user has chosen read-only mode, so you cannot propose edits.",
    "approve": "Each proposal waits for the user's approval.",
    "auto": "Proposals are written at once, unless they are risky and need the user's approval.",
}
_LENGTHS = {
    "brief": " The user wants very short replies: the answer and its cells.",
    "normal": "",
    "detailed": " The user wants thorough replies, with the working shown.",
}


@dataclass(frozen=True)
class Prompt:
    system: list[Json]
    tools: list[Json]
    messages: list[Json]
    receipt: Receipt
    remembered: PromptMemory
    expects_tools: bool
    """The previous reply called tools, so this one is likely to."""


@cache
def tools_for(mode: Mode) -> dict[str, type[WorkbookTool | MemoryTool]]:
    offered: list[type[WorkbookTool | MemoryTool]] = [*TOOLS, SearchHistory, ReadDocument, Remember, LoadSkill]
    return {tool.name: tool for tool in offered if mode != "ask" or not tool.writes}


async def context_request(scope: Scope, memory_request: MemoryRequest) -> ContextRequest:
    state, details = scope.start, scope.question.details
    # The next question is compared with this version.
    scope.mirror.versions.keep(state)
    changes = await _changes_since(scope, details.since or 0, memory_request.newest)
    questions = [message.text for message in memory_request.newest if message.role == "user"]
    selected = selected_regions(state.workbook, details.selection)
    return ContextRequest(
        question=scope.question.text,
        selection=[range_of(state.workbook, region) for region in selected],
        budget=memory_request.options.context_tokens or scope.settings.context_tokens,
        changes=changes,
        pins=pinned_ranges(scope.session.pins, state),
        earlier_questions=questions[-_EARLIER_QUESTIONS:],
        today=date.today(),
    )


async def _changes_since(scope: Scope, asked: int, newest: Sequence[StoredMessage]) -> Differences:
    """A write that the user took back with Ctrl+Z is no net change, but the model would think that it still stands."""
    history, state = scope.mirror.history, scope.start
    net = (await history.since(asked, state)).differences
    answered = newest[-1].details.version if newest else 0
    if not asked < answered < state.version:
        return net
    return net.with_reversals((await history.since(answered, state)).differences)


async def build_prompt(scope: Scope, memory_request: MemoryRequest, remembered: PromptMemory) -> Prompt:
    skills = await skills_for_prompt(scope)
    started = time.perf_counter()
    request = await context_request(scope, memory_request)
    index = await scope.mirror.index(scope.start)
    workbook_map, context = await asyncio.to_thread(
        lambda: (build_map(index, scope.mirror.name, scope.settings.map_tokens), build_context(index, request))
    )
    metrics.CONTEXT_BUILD.labels("incremental").observe(time.perf_counter() - started)
    metrics.CONTEXT_SIZE.observe(len(context.text.encode()))
    scope.note_documents(remembered.excerpts)
    changes = Evidence("changes", "", context.changes, index=index, version=scope.start.version, is_past=True)
    scope.evidence.append(changes)

    options = memory_request.options
    preferences = _MODES[scope.mode] + _LENGTHS[options.length]
    standing = "\n\n".join(filter(None, (skills.catalog, remembered.system.strip(), preferences))) + "\n\n"
    earlier = remembered.recent[: -2 * LEAST_TURNS]
    newest = [{"role": said.role, "content": said.text} for said in remembered.recent[len(earlier) :]]
    cached = [*_cached(INSTRUCTIONS + "\n"), *_cached(standing, workbook_map.text), *_cached(*_turns(earlier))]
    lacks = describe_lacks(scope.start.workbook)
    parts = _fixed_parts(scope.mode, lacks) | {"map": workbook_map.receipt.tokens} | context.receipt.parts
    receipt = context.receipt.model_copy(update={"map": workbook_map.receipt, "parts": parts})
    asked = remembered.for_question, skills.named, note_on(scope.question), escape(scope.question.text)
    question = [_text(part) for part in asked if part]
    return Prompt(
        system=[*cached, _text(context.text)],
        tools=_definitions(scope.mode, lacks),
        messages=[*newest, {"role": "user", "content": question}],
        receipt=_receipt(scope, receipt, remembered, skills.tokens, options.model or scope.settings.model),
        remembered=remembered,
        expects_tools=any(reply.details.steps for reply in memory_request.newest[-1:]),
    )


def with_tail_breakpoint(body: Json) -> Json:
    """Lets the next call of a tool loop read this one's prompt from the cache."""
    if ClaudeModel.named(body["model"]) is None:
        return body
    *messages, last_message = body["messages"]
    *blocks, last_block = blocks_of(last_message)
    return body | {"messages": [*messages, last_message | {"content": [*blocks, last_block | _BREAKPOINT]}]}


def _cached(*texts: str) -> list[Json]:
    blocks = [_text(text) for text in texts if text]
    if blocks:
        blocks[-1] |= _BREAKPOINT
    return blocks


def _turns(said: Sequence[PromptMessage]) -> list[str]:
    """A block for each, since the cache matches whole blocks. The next turn then pays only for the one that it adds."""
    if not said:
        return []
    pairs = zip(said[::2], said[1::2], strict=True)
    return [_EARLIER_HEADING, *(question.tagged + reply.tagged for question, reply in pairs)]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _receipt(scope: Scope, of_context: Receipt, remembered: PromptMemory, skill_tokens: int, model: str) -> Receipt:
    parts = of_context.parts | {"question": scope.question.tokens, "skills": skill_tokens} | remembered.parts
    for part, tokens in parts.items():
        metrics.CONTEXT_TOKENS.labels(part).observe(tokens)
    model_tokens = round(sum(parts.values()) * scope.services.claude.token_ratio(model))
    totals = {"parts": parts, "version": scope.start.version, "model_tokens": model_tokens}
    given = {"recollections": remembered.recollections, "skills": list(scope.skills_used)}
    return of_context.model_copy(update=totals | given)


def _definitions(mode: Mode, lacks: str) -> list[Json]:
    """`lacks` says which edits the host cannot make."""
    definitions = {name: tool.definition() for name, tool in tools_for(mode).items()}
    if proposing := definitions.get(ProposeEdits.name):
        definitions[ProposeEdits.name] = proposing | {"description": proposing["description"] + lacks}
    return list(definitions.values())


@lru_cache(maxsize=32)
def _fixed_parts(mode: Mode, lacks: str) -> dict[Part, int]:
    tools = to_json(_definitions(mode, lacks)).decode()
    return {"instructions": count_tokens(INSTRUCTIONS), "tools": count_tokens(tools)}
