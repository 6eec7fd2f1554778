"""Deletes what is past its time, and applies the admin's exclusions to workbooks that nobody has opened."""

import time
from contextlib import suppress
from dataclasses import dataclass

from gridmate.assistant.deleting import delete_session
from gridmate.assistant.services import Services
from gridmate.settings import DAY_SECONDS
from gridmate.store import journal, sessions, snapshots, workbooks
from gridmate.store.faults import Deleted
from gridmate.store.workbooks import Head


@dataclass
class Pruned:
    sessions: int = 0
    snapshots: int = 0
    edits: int = 0


async def prune(services: Services) -> Pruned:
    """Safe to run on several nodes at once."""
    settings, database, pruned = services.settings, services.database, Pruned()
    if settings.keep_chats_days:
        for session in await database.read(sessions.silent_since, _days_ago(settings.keep_chats_days)):
            await delete_session(services, session)
            pruned.sessions += 1
    if settings.keep_snapshots_days:
        pruned.snapshots = await database.write(snapshots.prune, _days_ago(settings.keep_snapshots_days))
    before = _days_ago(settings.keep_journal_days)
    overdue = await database.read(journal.reaching_back_before, before)
    for head in await database.read(workbooks.every):
        if head.key in overdue or head.patterns != str(services.exclusions):
            with suppress(Deleted):
                pruned.edits += await _checkpoint(services, head)
    await database.scrub()
    return pruned


async def _checkpoint(services: Services, head: Head) -> int:
    """Loading a mirror enforces the exclusions, and a checkpoint prunes its journal. Gives how many edits went."""
    mirror = services.mirrors.of(head)
    await mirror.checkpoint()
    if not mirror.watchers:
        mirror.evict()
    return ((await services.database.read(workbooks.head, head.key)) or head).pruned_version - head.pruned_version


def _days_ago(days: float) -> float:
    return time.time() - days * DAY_SECONDS
