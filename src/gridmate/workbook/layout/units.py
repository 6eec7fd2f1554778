"""Statements of units and scale, such as "USD in thousands" or "£m"."""

import re

from gridmate.workbook.values import Value

_CURRENCY = r"(?:[$€£¥₹₦]|\b(?:usd|eur|gbp|chf|jpy|cad|aud|inr|cny|sek|ngn|zar))"
_SCALES = {
    1e9: re.compile(rf"\bbillions?\b|{_CURRENCY} ?(?:in )?bn?\b|\(bn\)"),
    1e6: re.compile(rf"\bmillions?\b|\bmillones\b|{_CURRENCY} ?(?:in )?['’]?m(?:m|n|io|il)?\b|\(m[mn]\)"),
    1e3: re.compile(rf"\bthousands?\b|(?:{_CURRENCY} ?|in |[('’])['’]?000s?\b(?![,.]\d)|^000['’]?s\b|{_CURRENCY} ?k\b"),
}
_AMOUNT = re.compile(r"\d (?:thousand|million|billion)")
_DENOMINATION = re.compile(rf"\bin (?:(?:us)?{_CURRENCY}|dollars|euros|pounds)")
_BARE_UNIT = re.compile(rf"[(\[]?(?:(?:us)?{_CURRENCY}|[%#x]|no\.)[)\]]?")
_LONGEST_UNIT, _LONGEST_STATEMENT = 20, 120


def scale_stated(text: str) -> float | None:
    lower = text[: 2 * _LONGEST_STATEMENT].lower()
    if _AMOUNT.search(lower):
        return None
    return next((scale for scale, pattern in _SCALES.items() if pattern.search(lower)), None)


def states_units(text: str) -> bool:
    return len(text) <= _LONGEST_STATEMENT and bool(scale_stated(text) or _DENOMINATION.search(text.lower()))


def is_unit(value: Value) -> bool:
    """Such as "%" or "$ million", which stand between a column's name and its values."""
    if not isinstance(value, str) or len(value) > _LONGEST_UNIT:
        return False
    return bool(_BARE_UNIT.fullmatch(value.strip().lower())) or (states_units(value) and len(value.split()) <= 3)
