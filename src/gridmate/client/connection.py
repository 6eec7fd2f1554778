"""Streams edits to a hub, asks it questions, and carries out its proposals.

Edits and questions stay in an outbox until they are answered. When the socket drops, the client connects again and
sends them again, and the hub sees to it that each takes effect once.
"""

import asyncio
import random
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from ssl import SSLContext
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

from pydantic import ValidationError
from pydantic_core import from_json, to_json
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException

from gridmate.errors import Code, Refusal, invalid
from gridmate.files.read import in_frames, read_changes
from gridmate.mirrors.exclusions import Exclusions
from gridmate.protocol.changes import Change, EditSource, SyncBegin, SyncEnd
from gridmate.protocol.chat import Message, Mode
from gridmate.protocol.comparison import WorkbookComparison
from gridmate.protocol.frames import PROTOCOL, Cancel, Chat, Close
from gridmate.protocol.proposals import OPEN, UNCLAIMED, Batch, Claim, Proposal, ProposalStatus, Report

_LONGEST_PAUSE = 5
# Planning a large proposal, or reading its report, takes a few seconds.
_HTTP_SECONDS = 60
# A proposal whose node or host has gone ends only when someone asks after it.
_ASK_AFTER_SECONDS = 15
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_GONE = "gone"
_FINAL_CLOSES = {
    Close.FAULT: Refusal(Code.INVALID, "The hub refused this client's greeting."),
    Close.BAD_TOKEN: Refusal(Code.UNAUTHORIZED, "The token is wrong, expired or revoked."),
    Close.RESYNC: Refusal(Code.RESYNC, "The hub's database was restored and lost edits. Load the workbook again."),
    Close.DELETED: Refusal(Code.DELETED, "The workbook was deleted on the hub."),
}


@dataclass
class _Unanswered:
    frame: str
    answer: asyncio.Future[Any]
    on_text: Callable[[str], object] | None = None
    session: str | None = None
    reply_id: str | None = None
    text: str = ""
    """As the hub has it on this socket, which after a reconnection can be less than was shown."""
    shown: int = 0

    def show(self, text: str) -> None:
        self.text, new = text, text[self.shown :]
        self.shown += len(new)
        if new and self.on_text:
            self.on_text(new)


class Client:
    """Use it as `async with Client(...) as client`. Whatever the hub refuses raises `Refusal`."""

    def __init__(
        self,
        url: str,
        token: str,
        workbook: str,
        *,
        name: str | None = None,
        ssl: SSLContext | None = None,
        calculates: bool = False,
    ) -> None:
        """`workbook` is an id of your choice, of letters, digits, `_` and `-`.

        `calculates` promises that you send every value that your edits move. Without it, a formula downstream of an
        edit is taken to be out of date until you send its value.
        """
        self.session = uuid.uuid4().hex
        """The session of the questions that name none."""
        self._url = url.rstrip("/").replace("http", "ws", 1) + "/ws"
        self._api = re.sub("^ws", "http", url.rstrip("/")) + "/api"
        self._is_local = urlsplit(url).hostname in _LOOPBACK
        self._ssl = ssl
        self._token = token
        self._workbook = workbook
        book = {"id": workbook, "name": name or workbook}
        self._hello = {"type": "hello", "protocol": PROTOCOL, "token": token, "client": self.session, "workbook": book}
        self._hello["calculates"] = calculates
        self._outbox: dict[int | str, _Unanswered] = {}
        self._unsent: asyncio.Queue[str] = asyncio.Queue()
        self._proposals: dict[str, dict[str, Any]] = {}
        """The latest revision of each, as it came: one of a newer hub must fail only the script that asks for it."""
        self._proposal_came = asyncio.Event()
        self._last_n = self._answered_n = self._frame_bytes = 0
        self._closed: Refusal | None = Refusal(Code.CLOSED, "The client is not connected. Use it in `async with`.")

    async def __aenter__(self) -> Self:
        try:
            socket = await self._connect()
        except (OSError, WebSocketException) as error:
            raise Refusal(Code.UNREACHABLE, f"Cannot reach the hub at {self._url}: {error}") from None
        self._closed, self._task = None, asyncio.create_task(self._stay_connected(socket))
        return self

    async def __aexit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """Waits for the edits that are still unanswered."""
        try:
            if failure is None:
                await self._edits_answered()
        finally:
            self._task.cancel()
            await asyncio.wait([self._task])
            self._fail(Refusal(Code.CLOSED, "The client has been closed."))

    def edit(self, *changes: Change | Mapping[str, Any], source: EditSource = "user") -> asyncio.Future[int]:
        """Sends the changes as one edit. Await it for the workbook's new version, or go on without waiting."""
        n = self._last_n + 1
        waiting = self._post(n, {"type": "edit", "n": n, "source": source, "changes": changes})
        self._last_n = n
        return waiting.answer

    async def load(self, path: str | Path, progress: Callable[[float], None] | None = None) -> list[str]:
        """Replaces the workbook with a workbook or CSV file, less its excluded sheets' cells.

        Gives warnings about what was ambiguous in the file.
        """
        warnings: list[str] = []
        await self.sync(read_changes(Path(path), progress, warn=warnings.append))
        return warnings

    async def sync(self, changes: Iterable[Change], writes: Mapping[str, str | None] | None = None) -> None:
        """Replaces the workbook with what the changes build. `writes` are those that you can make as its host."""
        await self._read_exclusions_again()
        begin = SyncBegin(sheets=[], writes=None if writes is None else dict(writes))
        await self.send(chain([begin], changes), source="load")
        await self.edit(SyncEnd(), source="load")

    async def send(self, changes: Iterable[Change], source: EditSource = "user") -> None:
        """Sends any number of changes, in as many edits as they need, less the cells of excluded sheets."""
        frames = in_frames(self._exclusions.kept_out_of(changes, self._excluded_sheets), self._frame_bytes // 4)
        while frame := await asyncio.to_thread(next, frames, None):
            await self.edit(*frame, source=source)

    def excludes(self, sheet: str) -> bool:
        """Whether the hub kept that sheet from the assistant when this client last connected."""
        return self._exclusions.keep_out(sheet, self._excluded_sheets)

    async def ask(
        self,
        text: str,
        *,
        session: str | None = None,
        selection: str | None = None,
        mode: Mode = "ask",
        on_text: Callable[[str], object] | None = None,
        metadata: Mapping[str, str] | None = None,
    ) -> Message:
        """Gives the reply once it has ended, whatever its `status`. Cancelling this call stops the reply."""
        fields = {"text": text, "selection": selection, "mode": mode, "metadata": metadata or {}}
        try:
            chat = Chat.model_validate({"id": uuid.uuid4().hex, "session": session or self.session, **fields})
        except ValidationError as failure:
            raise invalid(failure) from None
        waiting = self._post(chat.id, chat)
        waiting.on_text, waiting.session = on_text, chat.session
        try:
            reply: Message = await waiting.answer
        except asyncio.CancelledError:
            self._outbox.pop(chat.id, None)
            self._unsent.put_nowait(Cancel(session=chat.session, id=chat.id).model_dump_json())
            raise
        return reply

    async def compare(self, old: int, new: int | None = None, output: str | None = None) -> WorkbookComparison:
        """Two versions, as `edit` gives their numbers. `new` defaults to the latest. `output` is a cell to bridge."""
        query = urlencode({"from": old, "to": "" if new is None else new, "output": output or ""})
        answer = await self._request(f"workbooks/{self._workbook}/compare?{query}", method="GET")
        return WorkbookComparison.model_validate(answer)

    async def propose(self, summary: str, *edits: Mapping[str, Any]) -> Proposal:
        """Asks for edits, each `{range, kind, content}`, with no model. The proposal waits for a decision."""
        body = {"summary": summary, "edits": edits}
        return self._noted(await self._request(f"workbooks/{self._workbook}/proposals", body))

    async def next_proposal(self, *statuses: ProposalStatus) -> Proposal:
        """The oldest proposal that has one of these statuses, by default `pending` or `approved`. Waits for one."""
        return await self._first_proposal(lambda frame: frame["status"] in (statuses or UNCLAIMED))

    async def end_of(self, proposal: Proposal) -> Proposal:
        """Waits for its final status."""

        def has_ended(frame: dict[str, Any]) -> bool:
            if frame["id"] == proposal.id and frame["status"] == _GONE:
                raise Refusal(Code.DELETED, "The hub no longer has the proposal: it was deleted, or lost in a restore.")
            return frame["id"] == proposal.id and frame["status"] not in OPEN

        return await self._first_proposal(has_ended)

    async def decide(self, proposal: Proposal, accept: Iterable[int] | None = None, reason: str = "") -> Proposal:
        """Approves the edits at these places, from 0, or else all of them. Accepting none rejects the proposal."""
        places = range(len(proposal.edits)) if accept is None else accept
        body = {"accept": list(places), "reason": reason}
        return self._noted(await self._request(f"proposals/{proposal.id}/decision", body))

    async def claim(self, proposal: Proposal) -> Claim:
        """Takes the right to write an approved proposal. Make its writes, send them with `edit`, then `report`."""
        claim = Claim.model_validate(await self._request(f"proposals/{proposal.id}/claim"))
        # Its frame may still be on the way, and until then `next_proposal` must not give it again.
        if self._proposals.get(proposal.id, {}).get("status") == "approved":
            self._proposals[proposal.id] = self._proposals[proposal.id] | {"status": "writing"}
        return claim

    async def batch(self, claim: Claim, place: int) -> Batch:
        """The cells of the `rows` write at that place in the claim, from 0."""
        return Batch.model_validate(await self._request(f"proposals/{claim.proposal}/writes/{place}", method="GET"))

    async def undo(self, proposal: Proposal) -> Claim:
        """As `claim`, for the writes that take back this proposal, and the others of its reply."""
        return Claim.model_validate(await self._request(f"proposals/{proposal.id}/undo"))

    async def report(self, claim: Claim, report: Report | Mapping[str, Any]) -> Proposal:
        """Says what the cells held before and after each write, and gives the proposal as it has ended."""
        return self._noted(await self._request(f"proposals/{claim.proposal}/report", report))

    async def _first_proposal(self, is_wanted: Callable[[dict[str, Any]], bool]) -> Proposal:
        while not self._closed:
            for frame in filter(is_wanted, self._proposals.values()):
                return Proposal.model_validate(frame)
            self._proposal_came.clear()
            await self._proposal_came.wait()
        raise self._closed

    async def _request(self, path: str, body: object = None, method: str = "POST") -> dict[str, Any]:
        """The hub judges a proposal by its mirror, so every edit sent before goes first."""
        if self._closed:
            raise self._closed
        await self._edits_answered()
        return await self._request_at_once(path, body, method)

    async def _request_at_once(self, path: str, body: object, method: str) -> dict[str, Any]:
        import httpx2

        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        # Loading the certificates takes longer than a request does, and plain HTTP has no use for them.
        verify = self._ssl or not self._api.startswith("http://")
        try:
            async with httpx2.AsyncClient(verify=verify, trust_env=not self._is_local) as http:
                url = f"{self._api}/{path}"
                content = to_json(body) if method == "POST" else None
                response = await http.request(method, url, content=content, headers=headers, timeout=_HTTP_SECONDS)
            answer: dict[str, Any] = from_json(response.content)
        except (httpx2.HTTPError, ValueError) as error:
            raise Refusal(Code.UNREACHABLE, f"Cannot reach the hub at {self._api}: {error}") from None
        if response.is_error:
            raise _refusal(answer)
        return answer

    async def _edits_answered(self) -> None:
        await asyncio.gather(*(waiting.answer for key, waiting in self._outbox.items() if isinstance(key, int)))

    def _noted(self, frame: dict[str, Any]) -> Proposal:
        self._note(frame)
        return Proposal.model_validate(frame)

    def _note(self, frame: dict[str, Any]) -> None:
        known = self._proposals.get(frame["id"])
        if known is None or known["revision"] < frame["revision"]:
            self._proposals[frame["id"]] = frame
            self._proposal_came.set()

    async def _ask_after_open_proposals(self) -> None:
        """It begins with each socket, since the hub does not say which ended while there was none."""
        while True:
            for known in [frame for frame in self._proposals.values() if frame["status"] in OPEN]:
                try:
                    latest = await self._request_at_once(f"proposals/{known['id']}", None, "GET")
                except Refusal as refusal:
                    if refusal.code != Code.NOT_FOUND:
                        break
                    latest = known | {"status": _GONE}
                # Not by its revision, which a restored database takes back.
                if self._proposals[known["id"]] is known:
                    self._proposals[known["id"]] = latest
                    self._proposal_came.set()
            await asyncio.sleep(_ASK_AFTER_SECONDS)

    def _post(self, key: int | str, frame: object) -> _Unanswered:
        if self._closed:
            raise self._closed
        if len(encoded := to_json(frame, exclude_none=True)) > self._frame_bytes:
            raise Refusal(Code.TOO_LARGE, f"A frame can have at most {self._frame_bytes:,} bytes. Send less at once.")
        waiting = self._outbox[key] = _Unanswered(encoded.decode(), asyncio.get_running_loop().create_future())
        self._unsent.put_nowait(waiting.frame)
        return waiting

    async def _connect(self) -> ClientConnection:
        options: dict[str, Any] = {"ssl": self._ssl} if self._ssl else {}
        if self._is_local:
            options["proxy"] = None
        socket = await connect(self._url, max_size=None, **options)
        await socket.send(to_json(self._hello).decode())
        greeting = from_json(await socket.recv())
        if greeting["type"] != "welcome" or greeting["last_n"] < self._answered_n:
            await socket.close()
            raise _refusal(greeting) if greeting["type"] == "error" else _FINAL_CLOSES[Close.RESYNC]
        self._frame_bytes = greeting["limits"]["frame_bytes"]
        self._exclusions = Exclusions(greeting["excluded_patterns"])
        self._excluded_sheets: list[str] = greeting["excluded_sheets"]
        return socket

    async def _read_exclusions_again(self) -> None:
        """Only a greeting has them. Like an edit, it waits for a hub that is away."""
        if self._closed:
            raise self._closed
        try:
            socket = await self._connect()
        except (OSError, WebSocketException):
            socket = await self._reconnect()
        await socket.close()

    async def _stay_connected(self, socket: ClientConnection) -> None:
        try:
            while True:
                await self._exchange(socket)
                socket = await self._reconnect()
        except Exception as error:
            self._fail(error if isinstance(error, Refusal) else Refusal(Code.CLOSED, f"The client failed: {error!r}"))

    async def _reconnect(self) -> ClientConnection:
        pause = 0.05
        while True:
            await asyncio.sleep(random.uniform(pause, 2 * pause))
            pause = min(2 * pause, _LONGEST_PAUSE / 2)
            try:
                return await self._connect()
            except Refusal as refusal:
                if refusal.code != Code.OVER_LIMIT:
                    raise
            except (OSError, WebSocketException) as error:
                if isinstance(error, InvalidStatus) and error.response.status_code == 403:
                    raise Refusal(Code.FORBIDDEN, "The hub does not serve this host name.") from None

    async def _exchange(self, socket: ClientConnection) -> None:
        self._unsent = asyncio.Queue()
        for waiting in self._outbox.values():
            self._unsent.put_nowait(waiting.frame)
        sending = asyncio.create_task(self._send_all(socket))
        asking = asyncio.create_task(self._ask_after_open_proposals())
        try:
            while True:
                self._take(from_json(await socket.recv()))
        except ConnectionClosed:
            if final := next((why for code, why in _FINAL_CLOSES.items() if code == socket.close_code), None):
                raise final from None
        finally:
            sending.cancel()
            asking.cancel()
            await asyncio.gather(sending, asking, socket.close(), return_exceptions=True)

    async def _send_all(self, socket: ClientConnection) -> None:
        while True:
            await socket.send(await self._unsent.get())

    def _take(self, frame: dict[str, Any]) -> None:
        match frame:
            case {"type": "ack" | "error", "n": int(n)}:
                self._answered_n = max(self._answered_n, n)
                self._answer(n, frame["version"] if frame["type"] == "ack" else _refusal(frame))
            case {"type": "error", "id": str(id)}:
                self._answer(id, _refusal(frame))
            case {"type": "message", "reply_to": str(id)} if waiting := self._outbox.get(id):
                waiting.reply_id = frame["id"]
                waiting.show(frame["text"])
                if frame["status"] != "streaming":
                    self._answer(id, Message.model_validate(frame))
            case {"type": "session", "session": session} if "details" not in frame:
                for key, waiting in list(self._outbox.items()):
                    if waiting.session == session and waiting.reply_id:
                        self._answer(key, Refusal(Code.DELETED, "The session was deleted on the hub."))
            case {"type": "proposal"}:
                self._note(frame)
            case {"type": "delta", "id": id, "text": text}:
                for waiting in self._outbox.values():
                    if waiting.reply_id == id:
                        waiting.show(waiting.text + text)

    def _answer(self, key: int | str, answer: object) -> None:
        if (waiting := self._outbox.pop(key, None)) and not waiting.answer.done():
            if isinstance(answer, Refusal):
                waiting.answer.set_exception(answer)
            else:
                waiting.answer.set_result(answer)

    def _fail(self, refusal: Refusal) -> None:
        self._closed = self._closed or refusal
        self._proposal_came.set()
        for key in list(self._outbox):
            self._answer(key, refusal)


def _refusal(error: Mapping[str, Any]) -> Refusal:
    return Refusal(Code(error["code"]), error["message"])
