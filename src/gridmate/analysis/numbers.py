"""Tells numbers from other values, among them TRUE and FALSE, which Python counts as numbers."""

from typing import TypeGuard

from gridmate.workbook.values import Value


def is_number(value: Value) -> TypeGuard[float]:
    return type(value) in (int, float)
