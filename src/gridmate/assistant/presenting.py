"""Stored sessions and messages as clients see them, judged against the workbook as it is now."""

from gridmate.assistant.citations import Cited, judge
from gridmate.assistant.pins import pinned_ranges, spell_pin
from gridmate.mirrors.state import State
from gridmate.protocol.chat import Citation, Message, Session, SessionOptions
from gridmate.store.messages import Details, StoredMessage
from gridmate.store.sessions import StoredSession


def present_message(session_id: str, message: StoredMessage, state: State) -> Message:
    said = message.model_dump(include={"id", "seq", "role", "text", "status", "created_at", "reply_to"})
    details = message.details.model_dump(include={"selection", "thinking", "steps", "lookup", "notice", "usage"})
    return Message(session=session_id, citations=judge_citations(message.details, state), **said, **details)


def judge_citations(details: Details, state: State) -> list[Citation]:
    if not details.cited:
        return []
    moves = state.moves_since(details.version) or []
    return [judge(Cited(**cited), state.workbook, moves) for cited in details.cited]


def present_session(session: StoredSession, state: State) -> Session:
    pins = [spell_pin(pinned) for pinned in pinned_ranges(session.pins, state)]
    return Session(**vars(session) | {"options": SessionOptions(**session.options, pins=pins)})
