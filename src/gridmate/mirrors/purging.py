"""Removes an excluded sheet's cells from all that was stored before it was excluded."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.mirrors.entries import decode_events, encode_effects
from gridmate.mirrors.state import State
from gridmate.store import journal, proposals, snapshots
from gridmate.store.database import Database
from gridmate.store.journal import StoredEffects
from gridmate.store.workbooks import Head
from gridmate.workbook.effects import CellsEdited, Effect, LinesShifted, SheetAdded


def awaits_purge(head: Head, state: State) -> bool:
    return any(version > head.purged_version for version in state.exclusions.values())


async def purge_excluded(database: Database, head: Head, state: State) -> None:
    """`state` must have been stored as a checkpoint, since the changes that led to it go."""
    excluded = {sheet: version for sheet, version in state.exclusions.items() if version > head.purged_version}
    stored = await database.read(journal.effects_between, head.key, 0, state.version)
    cleaned, added_at = await asyncio.to_thread(_clean, stored, excluded)

    async def purge(connection: AsyncConnection) -> None:
        await snapshots.purge(connection, head.key, min(added_at.values(), default=0), state.version)
        await proposals.purge(connection, head.key, excluded)
        await journal.drop_changes(connection, head.key, state.version, small_too=True)
        await journal.replace_effects(connection, head.key, cleaned)

    await database.write(purge)
    await database.scrub()


def _clean(stored: list[StoredEffects], excluded: Mapping[int, int]) -> tuple[dict[int, bytes | None], dict[int, int]]:
    """The effects that must change, by version; and the version at which each sheet was added, or 0."""
    cleaned, added_at = {}, dict.fromkeys(excluded, 0)
    for each in stored:
        [event] = decode_events([each])
        sheets = {sheet for sheet, version in excluded.items() if event.version <= version}
        added_at |= {e.sheet: event.version for e in event.effects if isinstance(e, SheetAdded) and e.sheet in sheets}
        kept = [kept for effect in event.effects if (kept := _without_cells(effect, sheets))]
        if kept != event.effects:
            cleaned[event.version] = encode_effects(kept)
    return cleaned, added_at


def _without_cells(effect: Effect, sheets: set[int]) -> Effect | None:
    if isinstance(effect, CellsEdited) and effect.sheet in sheets:
        return None
    if isinstance(effect, LinesShifted) and effect.sheet in sheets:
        return replace(effect, labels_lost=())
    return effect
