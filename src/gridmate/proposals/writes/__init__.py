"""The writes that a host carries out: what each does to a workbook, and how it is taken back."""

from gridmate.proposals.writes import cells, looks, objects, reordering, rows, rules, structure
from gridmate.proposals.writes.rule import NameRevert, WriteRule, WriteStep, after_write, why_no_undo, why_not
from gridmate.proposals.writes.undo import Made, plan_undo

__all__ = [
    "Made",
    "NameRevert",
    "WriteRule",
    "WriteStep",
    "after_write",
    "cells",
    "looks",
    "objects",
    "plan_undo",
    "reordering",
    "rows",
    "rules",
    "structure",
    "why_no_undo",
    "why_not",
]
