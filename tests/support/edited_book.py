"""A workbook with its journal, and no hub."""

from gridmate.workbook.addresses import quote_sheet
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.effects import Event
from tests.support import grids


class EditedBook:
    def __init__(self, sheets):
        """Each sheet's rows begin at A1."""
        self.workbook = grids.book(*(grids.put(f"{quote_sheet(name)}!A1", rows) for name, rows in sheets.items()))
        self.events = []

    @property
    def version(self):
        return len(self.events)

    def edit(self, *changes, author="user"):
        self.workbook, effects = apply_changes(self.workbook, changes)
        self.events.append(Event(self.version + 1, 0, author, effects))
