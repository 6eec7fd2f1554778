"""Layers: things of one kind that are anchored to a sheet's ranges, such as its merged cells or its tables.

A layer is one subclass of `Layer`, registered here. Shared code then makes its items follow inserts, deletes and
renames, compares them between versions, stores them in checkpoints, and keeps them off excluded sheets.

Until a host has sent all of a sheet's items, the layer is unread there, which is not the same as empty.
"""

from typing import Any

from gridmate.workbook.layers.colors import COLORS, Colored, own_colors
from gridmate.workbook.layers.comments import COMMENTS, NOTES, Comment, Note, Reply
from gridmate.workbook.layers.layer import LAYERS, EntryLayer, Item, ItemFormula, Layer, nothing_but_cells
from gridmate.workbook.layers.lines import FILTERS, GROUPS, HIDDEN, Filter, Group, Hidden, is_rows
from gridmate.workbook.layers.objects import CHARTS, OBJECTS, PIVOTS, Chart, Pivot, SheetObject
from gridmate.workbook.layers.rules import (
    CONDITIONAL_FORMATS,
    PROTECTION,
    VALIDATIONS,
    ConditionalFormat,
    Protection,
    Validation,
)
from gridmate.workbook.layers.structure import ARRAY_NOUNS, ARRAYS, MARKS, MERGES, TABLES, Array, Mark, MarkKind, Table

__all__ = [
    "ARRAYS",
    "ARRAY_NOUNS",
    "CHARTS",
    "COLORS",
    "COMMENTS",
    "CONDITIONAL_FORMATS",
    "FILTERS",
    "GROUPS",
    "HIDDEN",
    "LAYERS",
    "MARKS",
    "MERGES",
    "NOTES",
    "OBJECTS",
    "PIVOTS",
    "PROTECTION",
    "TABLES",
    "VALIDATIONS",
    "Array",
    "Chart",
    "Colored",
    "Comment",
    "ConditionalFormat",
    "EntryLayer",
    "Filter",
    "Group",
    "Hidden",
    "Item",
    "ItemFormula",
    "Layer",
    "Mark",
    "MarkKind",
    "Note",
    "Pivot",
    "Protection",
    "Reply",
    "SheetObject",
    "Table",
    "Validation",
    "is_edited_by_hand",
    "is_rows",
    "nothing_but_cells",
    "own_colors",
]


def is_edited_by_hand(layer: Layer[Any]) -> bool:
    """Arrays and marks come from calculation, and tables are told of with the names."""
    return isinstance(layer, EntryLayer) or layer is MERGES
