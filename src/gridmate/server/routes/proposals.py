"""Routes for making proposals, deciding on them, writing and undoing them, and locking ranges against them."""

from starlette.responses import Response

from gridmate.errors import Code, Refusal
from gridmate.proposals.edits import Request
from gridmate.proposals.lifecycle import WorkbookProposals
from gridmate.proposals.locks import current_locks, set_locks
from gridmate.protocol.comparison import VersionNumber
from gridmate.protocol.proposals import Claim, Decision, Locks, OutdatedTables, Place, Proposal, Proposals, Report
from gridmate.server.routes.api import Call, route
from gridmate.store import proposals, sessions
from gridmate.store.faults import Deleted
from gridmate.store.proposals import StoredProposal
from gridmate.store.tables import chat_sessions
from gridmate.workbook.dependencies.sensitivities import recorded_tables
from gridmate.workbook.references import spell


async def list_of_session(call: Call) -> Proposals:
    session = await call.session()
    owner = await _of_workbook(call, session.workbook_key)
    return Proposals(proposals=await owner.of_session(session.key, limit=None))


async def list_of_no_session(call: Call) -> Proposals:
    return Proposals(proposals=await call.services.proposals(await call.mirror()).of_no_session())


class _Asked(Request):
    """A `ProposalRequest`, within the limits that hold for the model too."""

    version: VersionNumber | None = None


async def propose(call: Call) -> Proposal:
    mirror, request = await call.mirror(), await call.body(_Asked)
    state = await mirror.current()
    seen = state if request.version is None else await mirror.versions.read(request.version, state)
    return await call.services.proposer(mirror, seen).begin(request, state)


async def read_proposal(call: Call) -> Proposal:
    owner, stored = await _find(call)
    return (await owner.checked(stored)).proposal


async def find_place(call: Call) -> Place:
    owner, stored = await _find(call)
    return Place(range=await owner.place_now(stored, call.query(Place).range))


async def decide(call: Call) -> Proposal:
    owner, stored = await _find(call)
    return await owner.decide(stored, await call.body(Decision), call.user.name)


async def claim(call: Call) -> Claim:
    owner, stored = await _find(call)
    return await owner.claim(stored, call.user.name)


async def read_batch(call: Call) -> Response:
    owner, stored = await _find(call)
    return Response(await owner.batch(stored, call.request.path_params["place"]), media_type="application/json")


async def report(call: Call) -> Proposal:
    owner, stored = await _find(call)
    return await owner.report(stored, await call.body(Report))


async def abandon(call: Call) -> Proposal:
    owner, stored = await _find(call)
    return await owner.abandon(stored)


async def undo_proposal(call: Call) -> Claim:
    owner, stored = await _find(call)
    return await owner.undo(stored.batch, call.user.name)


async def undo_reply(call: Call) -> Claim:
    reply = await call.message()
    found = await call.services.database.read(sessions.where, chat_sessions.c.key == reply.session_key)
    if not found:
        raise Deleted("This session")
    owner = await _of_workbook(call, found[0].workbook_key)
    return await owner.undo(reply.id, call.user.name)


async def outdated_tables(call: Call) -> OutdatedTables:
    mirror = await call.mirror()
    state = await mirror.current()
    # A pane asks after every edit, and most workbooks have no such table.
    tables = (await mirror.outdated(state)).tables if any(recorded_tables(state.workbook)) else []
    return OutdatedTables(ranges=[spell(state.workbook, table) for table in tables])


async def read_locks(call: Call) -> Locks:
    mirror = await call.mirror()
    state = await mirror.current()
    locks = await current_locks(call.services.database, mirror.key, state)
    return Locks(locks=[spell(state.workbook, lock) for lock in locks])


async def replace_locks(call: Call) -> Locks:
    mirror, wanted = await call.mirror(), await call.body(Locks)
    await set_locks(call.services.database, mirror.key, await mirror.current(), wanted.locks)
    return await read_locks(call)


async def _find(call: Call) -> tuple[WorkbookProposals, StoredProposal]:
    stored = await call.services.database.read(proposals.find, call.user.key, call.id)
    if stored is None:
        raise Refusal(Code.NOT_FOUND, "You have no proposal of that id.")
    return await _of_workbook(call, stored.workbook_key), stored


async def _of_workbook(call: Call, key: int) -> WorkbookProposals:
    return call.services.proposals(await call.services.mirrors.by_key(key))


ROUTES = [
    route("GET", "/api/sessions/{id}/proposals", list_of_session),
    route("GET", "/api/workbooks/{id}/proposals", list_of_no_session),
    route("POST", "/api/workbooks/{id}/proposals", propose),
    route("GET", "/api/proposals/{id}", read_proposal),
    route("GET", "/api/proposals/{id}/place", find_place),
    route("POST", "/api/proposals/{id}/decision", decide),
    route("POST", "/api/proposals/{id}/claim", claim),
    route("GET", "/api/proposals/{id}/writes/{place:int}", read_batch),
    route("POST", "/api/proposals/{id}/report", report),
    route("POST", "/api/proposals/{id}/abandon", abandon),
    route("POST", "/api/proposals/{id}/undo", undo_proposal),
    route("POST", "/api/messages/{id}/undo", undo_reply),
    route("GET", "/api/workbooks/{id}/outdated-tables", outdated_tables),
    route("GET", "/api/workbooks/{id}/locks", read_locks),
    route("PUT", "/api/workbooks/{id}/locks", replace_locks),
]
