"""A socket's first frame, and its answer."""

import asyncio

from gridmate.assistant.services import Services
from gridmate.errors import Refusal
from gridmate.mirrors.state import State
from gridmate.protocol.frames import Hello, Limits, Welcome
from gridmate.server.intake import FEATURES, Malformed, read_frame
from gridmate.server.line import Line
from gridmate.store.users import User

_HELLO_SECONDS = 10
_HELLO_BYTES = 32_768


async def read_hello(line: Line) -> Hello:
    try:
        async with asyncio.timeout(_HELLO_SECONDS):
            text = await line.receive()
    except TimeoutError:
        raise Refusal("timeout", f"No hello came within {_HELLO_SECONDS} seconds.") from None
    if text and len(text) > _HELLO_BYTES:
        raise Refusal("too_large", f"A hello can have at most {_HELLO_BYTES:,} bytes.")
    match read_frame(text, 4 * _HELLO_BYTES):
        case Hello() as hello:
            return hello
        case Malformed(refusal):
            raise refusal
    raise Refusal("invalid", "type: the first frame must be a hello.")


def welcome(services: Services, user: User, client: str, state: State) -> Welcome:
    settings = services.settings
    excluded = (sheet.name for sheet in state.workbook.sheets if sheet.excluded)
    return Welcome(
        version=state.version,
        last_n=state.sender(client).last_n,
        synced=state.workbook.synced,
        features=FEATURES,
        limits=Limits(
            frame_bytes=settings.max_frame_bytes,
            workbook_cells=settings.max_workbook_cells,
            question_chars=settings.max_question_chars,
            read_cells=settings.max_read_cells,
            upload_bytes=settings.max_upload_bytes,
            frames_per_second=settings.user_frames_per_second,
        ),
        user=user.name,
        models=list(dict.fromkeys([settings.model, *settings.other_models])) if settings.has_model else [],
        context_tokens=settings.context_tokens,
        history_tokens=settings.history_tokens,
        excluded_patterns=settings.excluded_sheets,
        excluded_sheets=[name for name in excluded if not services.exclusions.cover(name)],
    )
