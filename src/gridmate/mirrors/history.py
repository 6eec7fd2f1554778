"""What changed between two versions of a mirror and who did it, and the spells into which its past divides.

All of it comes from comparing versions, so the cost follows what differs and not how many edits led there.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from gridmate.errors import Refusal
from gridmate.mirrors.entries import decode_changes
from gridmate.mirrors.state import State
from gridmate.mirrors.stored import ENTRIES_AT_ONCE, StoredWorkbook
from gridmate.mirrors.versions import Versions, without_excluded
from gridmate.protocol.changes import Author
from gridmate.store import journal, versions
from gridmate.store.database import Database
from gridmate.store.journal import SpellStart
from gridmate.workbook.addresses import Region
from gridmate.workbook.anchors import Recorded
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.comparison import Comparison, Differences, StructureChange, align, compare, followed
from gridmate.workbook.effects import CellsEdited, Event, LayerEdited, LinesShifted, SettingChanged, Structural
from gridmate.workbook.rewinding import rewound
from gridmate.workbook.shifting import Shift
from gridmate.workbook.workbook import Workbook

# Enough for two pages of the timeline, unless they are of whole files.
_MOST_REMEMBERED = 120
_MOST_REMEMBERED_CELLS = 200_000
# Two versions that differ in so little are compared in about the time that handing them to a thread would take.
_QUICK_CELLS = 2_000
_SYNCS: tuple[Author, ...] = ("reload", "away")


class Interval(NamedTuple):
    """The edits of one spell, or of its part between two questions or named versions."""

    after: int
    up_to: int
    at: float
    """The time of its last edit."""
    author: Author
    name: str | None
    """That of the version that it led to."""
    was_asked: bool
    """An answer rests on the version that it led to."""


class _Compared(NamedTuple):
    differences: Differences
    outline: Workbook
    """The later version without its cells, from which the differences are followed to today."""


class History:
    """Each method takes the mirror's current state, which knows where everything has moved."""

    def __init__(self, stored: StoredWorkbook, past: Versions, database: Database) -> None:
        self._stored = stored
        self._versions = past
        self._database = database
        self._key = stored.head.key
        self._intervals: dict[tuple[int, int], _Compared] = {}
        self._rewound: dict[int, Workbook] = {}

    @property
    def has_forgotten(self) -> bool:
        """Whether the oldest edits have been let go."""
        return self._stored.head.pruned_version > 0

    async def compare(self, after: int, up_to: int, now: State) -> Comparison:
        """Two versions exactly as they were. Raises `Refusal` if one is gone."""
        old = await self._versions.read(after, now)
        new = await self._versions.read(up_to, now)
        if after > up_to:
            return await asyncio.to_thread(compare, old.workbook, new.workbook)
        spells = await self._database.read(journal.spells, self._key, after, up_to)
        return await self._credited(old.workbook, new.workbook, after, up_to, spells, now)

    async def since(self, after: int, now: State) -> Comparison:
        """What someone who saw that version has not seen. A first upload is no change."""
        after = min(after, now.version)
        if after == now.version:
            return await self._credited(now.workbook, now.workbook, after, after, [], now)
        pruned = self._stored.head.pruned_version
        if pruned < now.spell.first_version <= after + 1:
            spells = [SpellStart(now.spell.first_version, now.spell.author)]
        else:
            spells = await self._database.read(journal.spells, self._key, after, now.version)
        complete = after >= pruned or after in {each.version for each in await self._versions.checkpoints()}
        start = after if complete else pruned
        if start < pruned:
            spells = [SpellStart(start + 1, "unknown"), *spells]
        while spells and spells[0].author == "load":
            start = spells[1].version - 1 if len(spells) > 1 else now.version
            spells = spells[1:]

        old = await self._workbook_at(await self._before_reload(start, now), now)
        if uploads := _later_uploads(spells, now.version):
            with_uploads = await self._with_uploads(old, start, uploads)
            if with_uploads is None:
                start, complete = uploads[-1].stop - 1, False
            old = with_uploads or await self._workbook_at(start, now)
        # Half of a newer file would look like a workbook that has lost the other half.
        new = old if now.sync and now.sync.is_reload else now.workbook
        alignment, differences = await self._credited(old, new, start, now.version, spells, now)
        return Comparison(alignment, replace(differences, complete=complete))

    async def first_version(self, now: State) -> int:
        """The end of the first upload, or else the oldest version on record."""
        spells = await self._database.read(journal.first_spells, self._key, 2)
        if self._stored.head.pruned_version or not spells or spells[0].author != "load":
            return self._stored.head.pruned_version
        return min(spells[1].version - 1, now.version) if len(spells) > 1 else now.version

    async def asked_before_last_change(self, up_to: int) -> int:
        """The latest version that an answer rests on and that has been changed since, or 0."""
        # A pane sends an empty edit before each question, so a later version need not be a different one.
        changed = await self._database.read(journal.last_change, self._key, up_to)
        return max(await self._database.read(versions.asked, self._key, changed, 1), default=0)

    async def intervals(self, now: State, limit: int, before: int | None = None) -> list[Interval]:
        """The newest first, of those that end before that version. Uploads are among them."""
        top = now.version if before is None else min(before - 1, now.version)
        async with self._database.reading() as connection:
            spells = await journal.newest_spells(connection, self._key, top, limit)
            asked = set(await versions.asked(connection, self._key, top + 1, limit))
            names = {each.version: each.name for each in await versions.every(connection, self._key) if each.name}
            if not spells:
                return []
            cuts = {top, *(spell.version - 1 for spell in spells), *asked, *names}
            ends = sorted((cut for cut in cuts if spells[-1].version - 1 <= cut <= top), reverse=True)[: limit + 1]
            times = await journal.times(connection, self._key, ends)
        intervals = []
        for up_to, after in pairwise(ends):
            author = next(spell.author for spell in spells if spell.version <= after + 1)
            intervals.append(Interval(after, up_to, times.get(up_to, 0), author, names.get(up_to), up_to in asked))
        return intervals

    async def changes_in(self, intervals: Sequence[Interval], now: State) -> list[tuple[Differences, int]]:
        """For each, what it changed, in today's addresses, and how many of those cells have been deleted since."""
        found = {}
        # Oldest first, so that each version is replayed from the one before.
        for interval in sorted(intervals):
            differences, outline = await self._compared_interval(interval, now)
            alignment = align(outline, now.workbook, now.recorded(interval.up_to, now.version))
            today = await asyncio.to_thread(followed, differences, alignment)
            found[interval] = today, len(differences.cells) - len(today.cells)
        return [found[interval] for interval in intervals]

    async def _compared_interval(self, interval: Interval, now: State) -> _Compared:
        if interval.author == "load":
            return _Compared(Differences(), Workbook())
        key = interval.after, interval.up_to
        compared = self._intervals.pop(key, None)
        if compared is None:
            old = await self._workbook_at(await self._before_reload(interval.after, now), now)
            new = await self._workbook_at(await self._before_reload(interval.up_to, now), now)
            recorded = now.recorded(interval.after, interval.up_to)
            _, differences = await asyncio.to_thread(compare, old, new, recorded, interval.author)
            if interval.after in self._rewound:
                differences = replace(differences, structure=await self._stored_structure(interval))
            compared = _Compared(differences, new.without_cells())
        self._remember(key, compared)
        return compared

    def _remember(self, key: tuple[int, int], compared: _Compared) -> None:
        # While a spell goes on, each reading of it takes the place of the one before.
        self._intervals = {other: kept for other, kept in self._intervals.items() if other[0] != key[0]}
        self._intervals[key] = compared
        cells = sum(len(kept.differences.cells) for kept in self._intervals.values())
        while len(self._intervals) > _MOST_REMEMBERED or (cells > _MOST_REMEMBERED_CELLS and len(self._intervals) > 1):
            cells -= len(self._intervals.pop(next(iter(self._intervals))).differences.cells)

    async def _stored_structure(self, interval: Interval) -> list[StructureChange]:
        """A rewound version lacks what was deleted, but the effects say how much that was."""
        events, _ = await self._stored.events(interval.after, interval.up_to)
        effects = (effect for event in events for effect in event.effects)
        return [StructureChange(effect, interval.author) for effect in effects if isinstance(effect, Structural)]

    async def _before_reload(self, version: int, now: State) -> int:
        state = await self._versions.find(version, now) if version not in self._rewound else None
        return state.sync.since if state and state.sync and state.sync.is_reload else version

    async def _workbook_at(self, version: int, now: State) -> Workbook:
        """Exactly if it can be rebuilt, and otherwise as far as the effects since then can tell it."""
        if version in self._rewound:
            return self._rewound[version]
        if state := await self._versions.find(version, now):
            return state.workbook
        checkpoints = (each.version for each in await self._versions.checkpoints())
        known = min(each for each in (*checkpoints, *self._rewound, now.version) if each > version)
        later = await self._workbook_at(known, now)
        events, _ = await self._stored.events(version, known)
        workbook = await asyncio.to_thread(rewound, later, events)
        if len(self._rewound) >= _MOST_REMEMBERED:
            self._rewound.clear()
        self._rewound[version] = without_excluded(State(workbook, version), now).workbook
        return self._rewound[version]

    async def _with_uploads(self, workbook: Workbook, after: int, uploads: list[range]) -> Workbook | None:
        """As if they had come before the edits in between. None if those moved cells, or the uploads are gone."""
        events, _ = await self._stored.events(after, uploads[-1].stop - 1)
        effects = (effect for event in events if event.author != "load" for effect in event.effects)
        if not all(isinstance(effect, CellsEdited | LayerEdited | SettingChanged) for effect in effects):
            return None
        for upload in uploads:
            for first in upload[::ENTRIES_AT_ONCE]:
                count = min(ENTRIES_AT_ONCE, upload.stop - first)
                entries = await self._database.read(journal.entries_after, self._key, first - 1, count)
                if any(entry.changes is None and not entry.refusal for entry in entries):
                    return None
                workbook = await asyncio.to_thread(_applied, workbook, [entry.changes for entry in entries])
        return workbook

    async def _credited(
        self, old: Workbook, new: Workbook, after: int, up_to: int, spells: list[SpellStart], now: State
    ) -> Comparison:
        authors: list[Author] = [spell.author for spell in spells if spell.author != "load"]
        authors = authors or ["load"]
        # The journal's effects list all but a newer file's cells, and the moves that a sync found by content.
        usual = next((author for author in _SYNCS if author in authors), authors[-1])
        recorded = now.recorded(after, up_to)
        arguments = old, new, recorded, usual
        if old is new or _is_quick(old, new, recorded):
            comparison = compare(*arguments)
        else:
            comparison = await asyncio.to_thread(compare, *arguments)
        if len(set(authors)) == 1:
            return comparison
        events, _ = await self._stored.events(after, up_to)
        differences = await asyncio.to_thread(_with_authors, comparison, events, spells, up_to, now)
        return Comparison(comparison.alignment, differences)


def _is_quick(old: Workbook, new: Workbook, recorded: Recorded) -> bool:
    """Whether they can be compared on the event loop: nothing has moved, and they share all but a few cells."""
    if recorded.has_shifts or not recorded.is_whole or old.names is not new.names or len(old.sheets) != len(new.sheets):
        return False
    cells = 0
    for was, sheet in zip(old.sheets, new.sheets, strict=True):
        if (was.id, was.name) != (sheet.id, sheet.name):
            return False
        if was is not sheet:
            cells += was.cell_count + sheet.cell_count + sum(map(len, (*was.layers.values(), *sheet.layers.values())))
    return cells <= _QUICK_CELLS


def _later_uploads(spells: Sequence[SpellStart], up_to: int) -> list[range]:
    """The versions that a first upload made after someone had begun to edit."""
    stops = [*(spell.version for spell in spells[1:]), up_to + 1]
    return [range(spell.version, stop) for spell, stop in zip(spells, stops, strict=False) if spell.author == "load"]


def _applied(workbook: Workbook, stored: list[bytes | None]) -> Workbook:
    for changes in filter(None, stored):
        # One may be for a sheet that has been excluded since.
        with suppress(Refusal):
            workbook = apply_changes(workbook, decode_changes(changes).changes, note_cells=False).workbook
    return workbook


def _with_authors(
    comparison: Comparison, events: Sequence[Event], spells: Sequence[SpellStart], up_to: int, now: State
) -> Differences:
    """Each change goes to whoever last made one there by hand."""
    new, differences = comparison.alignment.new, comparison.differences
    edited_by: dict[Region, Author] = {}
    restructured_by: dict[tuple[object, ...], Author] = {}
    layer_edited_by: dict[tuple[int, str], Author] = {}
    shifted_by: dict[tuple[int, Shift], Author] = {}
    for event in events:
        recorded = now.recorded(_addressed_at(event, spells, up_to), up_to)
        for effect in event.effects:
            if isinstance(effect, SettingChanged):
                restructured_by[_subject(effect, 0)] = event.author
            elif isinstance(effect, LayerEdited):
                later = now.moves.find_sheet(effect.sheet, new)
                subject = later.id if later else effect.sheet, effect.layer
                # The effect does not say which items, so a layer that several have edited is credited to none.
                is_theirs = layer_edited_by.get(subject, event.author) == event.author
                layer_edited_by[subject] = event.author if is_theirs else "unknown"
            elif not isinstance(effect, CellsEdited):
                later = now.moves.find_sheet(effect.sheet, new)
                restructured_by[_subject(effect, later.id if later else effect.sheet)] = event.author
                if later and isinstance(effect, LinesShifted):
                    place = recorded.lines(effect.sheet, effect.shift.axis).line(effect.shift.at)
                    shifted_by[later.id, effect.shift._replace(at=place or 0)] = event.author
            elif later := now.moves.find_sheet(effect.sheet, new):
                rows, columns = recorded.lines(effect.sheet, "rows"), recorded.lines(effect.sheet, "columns")
                places = ((rows.line(edit.row), columns.line(edit.column)) for edit in effect.cells)
                edited_by |= {Region.of_cell(later.id, r, c): event.author for r, c in places if r and c}

    cells = []
    for cell in differences.cells:
        # A sync may bring what an edit just before it had recalculated.
        follows_an_edit = cell.edit.recalculated and cell.author == "away" and events
        otherwise = events[-1].author if follows_an_edit else cell.author
        region = Region.of_cell(cell.sheet, cell.edit.row, cell.edit.column)
        cells.append(cell._replace(author=edited_by.get(region, otherwise)))
    structure = []
    for change, usual in differences.structure:
        author = restructured_by.get(_subject(change, getattr(change, "sheet", 0)), usual)
        if isinstance(change, LinesShifted):
            author = shifted_by.get((change.sheet, change.shift), author)
        structure.append(StructureChange(change, author))
    layers = [
        change._replace(author=layer_edited_by.get((change.sheet, change.layer), "unknown"))
        for change in differences.layers
    ]
    return replace(differences, cells=cells, structure=structure, layers=layers)


def _addressed_at(event: Event, spells: Sequence[SpellStart], up_to: int) -> int:
    """The version whose addresses an event is in. A sync's inserts are logged at its end, but its cells follow them."""
    if event.author not in _SYNCS:
        return event.version
    return next((spell.version - 1 for spell in spells if spell.version > event.version), up_to)


def _subject(effect: Structural, sheet: int) -> tuple[object, ...]:
    """What two tellings of one change of structure have in common, whatever has moved in between."""
    if isinstance(effect, SettingChanged):
        return effect.kind, effect.name
    shift = getattr(effect, "shift", None)
    return type(effect), sheet, shift and (shift.axis, shift.by)
