"""Changes to a session that its open panes, on any node, must hear of."""

from collections.abc import Sequence
from typing import Any

from gridmate.assistant.pins import anchor_pins
from gridmate.assistant.services import Services
from gridmate.mirrors.state import State
from gridmate.protocol.chat import SessionOptions
from gridmate.store import sessions
from gridmate.store.faults import Deleted
from gridmate.store.messages import StoredMessage
from gridmate.store.sessions import StoredSession


def announce(services: Services, session: StoredSession, messages: Sequence[StoredMessage]) -> None:
    """Carries the one change that led to this revision, which spares each pane's node a read."""
    said = [message.model_dump(mode="json") for message in messages]
    services.bus.publish(session.topic, {"session": vars(session), "messages": said})


async def revise(services: Services, session: StoredSession, **values: Any) -> StoredSession:
    revised = await services.database.write(sessions.revise, session.key, **values)
    if revised is None:
        raise Deleted("This session")
    announce(services, revised, [])
    return revised


def option_columns(options: SessionOptions, session: StoredSession, state: State) -> dict[str, Any]:
    stored = options.model_dump(exclude={"pins"}, exclude_defaults=True)
    return {"options": stored, "pins": anchor_pins(options.pins, session.pins, state)}
