"""Statements of units and scale, such as "USD in thousands" or "£m"."""

import re

_CURRENCY = r"(?:[$€£¥₹₦]|\b(?:usd|eur|gbp|chf|jpy|cad|aud|inr|cny|sek|ngn|zar|us\$))"
_SCALES = {
    1e9: rf"\bbillions?\b|{_CURRENCY} ?(?:in )?bn?\b|\(bn\)",
    1e6: rf"\bmillions?\b|\bmillones\b|{_CURRENCY} ?(?:in )?['’]?m(?:m|n|io|il)?\b|\(m[mn]\)",
    1e3: rf"\bthousands?\b|\bmiles de\b|(?:{_CURRENCY} ?|in |[('’])['’]?000\b(?![,.]\d)|\b000['’]?s\b|{_CURRENCY} ?k\b|\bk(?:eur|usd|€)",
}
_PATTERNS = {scale: re.compile(pattern) for scale, pattern in _SCALES.items()}
_AMOUNT = re.compile(r"\d (?:thousand|million|billion)")
_DENOMINATION = re.compile(rf"\b(?:in|denominated in) (?:{_CURRENCY}|dollars|euros|pounds)")


def scale_stated(text: str) -> float | None:
    lower = text[:200].lower()
    if _AMOUNT.search(lower):
        return None
    return next((scale for scale, pattern in _PATTERNS.items() if pattern.search(lower)), None)


def states_units(text: str) -> bool:
    return len(text) <= 120 and bool(scale_stated(text) or _DENOMINATION.search(text.lower()))
