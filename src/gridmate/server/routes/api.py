"""What every HTTP route shares: signing in, reading a request within limits, and failing as `{code, message}`."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Message

from gridmate import metrics
from gridmate.assistant.services import Services
from gridmate.errors import Code, Refusal, invalid
from gridmate.mirrors.mirror import Mirror
from gridmate.server.hub import Hub
from gridmate.store import messages, sessions, workbooks
from gridmate.store.faults import Unavailable
from gridmate.store.messages import StoredMessage
from gridmate.store.sessions import StoredSession
from gridmate.store.users import User
from gridmate.store.workbooks import Head
from gridmate.threads import working_for

Body = TypeVar("Body", bound=BaseModel)

STATUSES = {
    Code.INVALID: 400,
    Code.UNAUTHORIZED: 401,
    Code.FORBIDDEN: 403,
    Code.NOT_FOUND: 404,
    Code.DELETED: 404,
    Code.BUSY: 409,
    Code.CONFLICT: 409,
    Code.PURGED: 410,
    Code.TOO_LARGE: 413,
    Code.OVER_LIMIT: 429,
    Code.UNAVAILABLE: 503,
}
"""Any other refusal is 422."""

_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Call:
    """A request by a signed-in user. Its look-ups find only what is that user's, by the `{id}` of the path."""

    request: Request
    services: Services
    user: User

    @property
    def id(self) -> str:
        id: str = self.request.path_params["id"]
        if not id.isascii() or not id.isprintable():
            raise _missing("such thing")
        return id

    async def body(self, model: type[Body]) -> Body:
        try:
            return model.model_validate_json(await self.request.body())
        except ValidationError as failure:
            raise invalid(failure) from None

    def query(self, model: type[Body]) -> Body:
        try:
            return model.model_validate({name: text for name, text in self.request.query_params.items() if text})
        except ValidationError as failure:
            raise invalid(failure) from None

    @asynccontextmanager
    async def files(self, most: int) -> AsyncIterator[list[UploadFile]]:
        async with self.request.form(max_files=most) as form:
            files = [file for file in form.getlist("file") if isinstance(file, UploadFile)]
            if not files:
                raise Refusal(Code.INVALID, "Send the file as multipart/form-data, in a field named file.")
            yield files

    async def workbook(self) -> Head:
        if head := await self.services.database.read(workbooks.find, self.user.key, self.id):
            return head
        raise _missing("workbook of that id")

    async def mirror(self) -> Mirror:
        return self.services.mirrors.of(await self.workbook())

    async def session(self) -> StoredSession:
        if session := await self.services.database.read(sessions.find, self.user.key, self.id):
            return session
        raise _missing("session of that id")

    async def message(self) -> StoredMessage:
        if message := await self.services.database.read(messages.find_unless_hidden, self.user.key, self.id):
            return message
        raise _missing("message of that id")


Handler = Callable[[Call], Awaitable[BaseModel | Response | None]]


def route(method: str, path: str, handler: Handler, *, upload: bool = False) -> Route:
    """A route for signed-in users. A handler that gives None answers 204."""

    async def endpoint(request: Request) -> Response:
        hub: Hub = request.app.state.hub
        settings = hub.services.settings
        signed_in = await hub.sign_in.admit(bearer_token(request))
        working_for.set(signed_in.user.key)
        if method != "GET" and hub.services.database.disk_is_full:
            # Its write would wait for as long as that lasts, with no word of why.
            raise Unavailable(disk_is_full=True)
        limited = _limited(request, settings.max_upload_bytes if upload else settings.max_frame_bytes)
        answer = await handler(Call(limited, hub.services, signed_in.user))
        if method == "DELETE":
            await hub.services.database.scrub()
        if isinstance(answer, BaseModel):
            answer = Response(answer.model_dump_json(), media_type="application/json")
        response = answer or Response(status_code=204)
        response.headers.update(_PRIVATE)
        return response

    return Route(path, endpoint, methods=[method], name=handler.__name__)


def bearer_token(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def failure(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        status, code, message = STATUSES.get(error.code, 422), error.code, error.message
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        code = Code.NOT_FOUND if status == 404 else Code.INVALID
    else:
        status, code, message = 500, Code.INTERNAL, "The hub failed. Its log says where."
    metrics.REFUSALS.labels(code).inc()
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JSONResponse({"code": code, "message": message}, status, _PRIVATE | challenge)


def _limited(request: Request, most_bytes: int) -> Request:
    """Starlette's own limit answers in plain text, and before the sender is known."""
    too_large = Refusal(Code.TOO_LARGE, f"The request's body can have at most {most_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise Refusal(Code.INVALID, "The request was cut off before its end.")
        received += len(message.get("body", b""))
        if received > most_bytes:
            raise too_large
        return message

    return Request(request.scope, receive)


def _missing(what: str) -> Refusal:
    return Refusal(Code.NOT_FOUND, f"You have no {what}.")
