"""Counts and lists, as a sentence has them."""

from collections.abc import Sequence


def count(amount: int, noun: str) -> str:
    return f"1 {noun}" if amount == 1 else f"{amount:,} {noun}s"


def some(items: Sequence[str], most: int = 5) -> str:
    """Such as `A1, A2 and 7 more`."""
    first = ", ".join(items[:most])
    return f"{first} and {len(items) - most:,} more" if len(items) > most else first


def listed(phrases: Sequence[str], conjunction: str = "and") -> str:
    """Such as `notes, groups and charts`."""
    *others, last = phrases
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def excerpt(text: str, limit: int = 120) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
