"""Numbers as people write them: `1,853.78`, `(12.5)`, `$1.2m`, `1.234,5 €`, `9.5%`, `about 8.5x`.

The grammar is generous, and records what was written. `read_number` reads a whole text and `find_numbers` searches
prose. A caller accepts or refuses by the fields, with no pattern of its own. A strict one, which takes `-1,234.5` and
`9.5%` but no currency, brackets, scale word or unit, is:

    number = read_number(text)
    if number and number.is_bare and (reading := number.reading(".")):
        return reading.value
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal, NamedTuple

DecimalMark = Literal[".", ","]

SCALE_WORDS = {
    -4: ("bp", "bps", "basis point", "basis points"),
    -2: ("%", "percent", "per cent", "pct", "pp", "ppt", "percentage point", "percentage points"),
    3: ("k", "thousand", "thousands"),
    5: ("lakh", "lakhs"),
    6: ("m", "mm", "mn", "mio", "mil", "mln", "million", "millions", "millones"),
    7: ("crore", "crores"),
    9: ("b", "bn", "bil", "bln", "mrd", "billion", "billions"),
    12: ("t", "tn", "trillion"),
}
"""By the power of ten that they stand for."""
CURRENCY_SYMBOLS = "$€£¥₹₩₽₦₺₪₱₫₴฿"
# Not all of ISO 4217, where ALL, TOP, CUP and others would turn labels into amounts.
CURRENCY_CODES = (
    "USD|EUR|GBP|CHF|JPY|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|NGN|ZAR|NZD|HKD|SGD|RMB|KRW|TWD|THB|MYR|IDR|PHP|VND|PKR|BDT"
    "|LKR|AED|SAR|QAR|KWD|BHD|OMR|ILS|TRY|EGP|KES|GHS|TZS|UGX|XOF|XAF|BRL|MXN|ARS|CLP|COP|CZK|HUF|RON|BGN|ISK|RUB|UAH|KZT"
)
DIGITS_IN_PROSE = r"\d++(?>(?:[.,]\d++)*)"
"""For a pattern that splits prose into words and must keep `1,234.5` in one piece."""

# No number is longer, and refusing by length keeps the cost of a long text constant.
_MAX_CHARS = 80
# Excel holds no more.
_EXACT_DIGITS = 15
_POWERS = {word: power for power, words in SCALE_WORDS.items() for word in words}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_LOOKALIKES = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '") | _FULL_WIDTH

_KNOWN_CURRENCY = rf"(?:US|AU|CA|HK|MX|NT|NZ|[ACRS])\$|CN¥|[{CURRENCY_SYMBOLS}]|{CURRENCY_CODES}|kr\.?|Rs\.?|zł|Kč"
_CURRENCY = re.compile(rf"{_KNOWN_CURRENCY}|[A-Z]{{1,2}}[{CURRENCY_SYMBOLS}]|[A-Z]{{3}}")
_IS_KNOWN_CURRENCY = re.compile(_KNOWN_CURRENCY)
_SCALE = rf"(?i:{'|'.join(sorted(_POWERS, key=len, reverse=True))})(?![^\W\d])"
_EXPONENT = r"[eE][-+]?[0-9]{1,3}"
_NUMBER = re.compile(
    rf"""
    (?P<rough>[~≈]|c\.|about|approx\.?)?
    (?P<before>(?>(?:[-+(\ ]|{_CURRENCY.pattern})*))
    (?P<digits>[.,]?\d(?>(?:[\d.,'\ ]*\d)?))
    (?>(?P<exponent>{_EXPONENT})?)
    (?P<after>
        (?P<closing>(?>(?:[-)%\ ]|{_KNOWN_CURRENCY})*))
        (?>(?P<scale>{_SCALE.replace(" ", "[ ]")})?)
        (?P<unit>\D{{0,24}})
    )
    """,
    re.VERBOSE,
)
# In prose a space ends the digits, and the dash of `5%-10%` is no minus. No match starts inside a list of digits,
# which would take quadratic time.
_IN_PROSE = re.compile(
    r"(?<![\w.])(?<!\d,)(?P<bracket>\()?(?:(?<![%)])[-+])?"
    rf"(?:(?:{_KNOWN_CURRENCY}) ?-?)?(?:{DIGITS_IN_PROSE}|\.\d++)(?>(?:{_EXPONENT})?)"
    rf"(?: ?(?:{_SCALE}|[xX]\b)|(?!\w))(?(bracket)\))"
)
_LAKHS = r"[1-9]\d?(?:,\d\d)+,\d{3}(?!,)"
_DIGITS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+|{_LAKHS})(?:\.(\d+))?"),
    ",": re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+|{_LAKHS})(?:,(\d+))?"),
}
_NO_GROUPING = str.maketrans("", "", ",.' ")


class NumberReading(NamedTuple):
    """What a written number means if `mark` is its decimal mark."""

    mark: DecimalMark
    figure: str
    """With its sign, and without grouping, exponent or scale: `-1234.50`."""
    decimals: int
    grouped: bool
    exponent: int
    scale: int

    @property
    def value(self) -> float:
        """With its scale. Infinite if it is too large for a float."""
        # Moving the exponent gives the float nearest to 9.15%, which dividing by 100 does not.
        return float(f"{self.figure}e{self.exponent + self.scale}")

    @property
    def unscaled(self) -> Decimal:
        """1.20 for `1.20m`."""
        return Decimal(f"{self.figure}e{self.exponent}")

    @property
    def precision(self) -> float:
        """What one in the last digit given is worth: 0.001 for `9.5%`."""
        return float(f"1e{self.exponent + self.scale - self.decimals}")


class WrittenNumber(NamedTuple):
    """A part that was not written is empty."""

    rough: bool
    """It follows `~`, `about` or the like."""
    before: str
    """The signs and currency before the digits."""
    digits: str
    """With their grouping and decimal mark. They may have no reading, as in `1.2.3`."""
    exponent: str
    """Such as `e-3`."""
    after: str
    """All that follows the digits and exponent."""
    signs: str
    """In order, with `#` for the digits: `#`, `+#`, `-#`, `#-`, `(#)`, or something ill-formed such as `(#`."""
    currencies: tuple[str, ...]
    """Before the digits, any three capitals count. See `has_known_currency`."""
    scale_word: str
    """In lower case: `%`, `bn`, `million`."""
    unit: str
    """Whatever is left, such as `x` or `years`."""

    @property
    def is_negative(self) -> bool:
        return "-" in self.signs or "(" in self.signs

    @property
    def scale(self) -> int:
        """A power of ten."""
        return _POWERS.get(self.scale_word, 0)

    @property
    def has_known_currency(self) -> bool:
        """True of `USD 100`, and not of `SKU 100`."""
        return len(self.currencies) == 1 and is_currency(self.currencies[0])

    @property
    def is_amount(self) -> bool:
        """As a ledger holds it: with one sign or a pair of brackets, and with a currency or `%` or neither."""
        if self.rough or self.unit or self.signs not in ("#", "+#", "-#", "#-", "(#)"):
            return False
        if self.currencies:
            return self.has_known_currency and not self.scale_word
        return self.scale_word in ("", "%")

    @property
    def is_code(self) -> bool:
        """An account or part number, such as `007`, `12E3` or `CAD100`, which would lose something as a number."""
        digits = self.digits
        if digits[0] == "0" and digits[1:2].isdigit():
            return True
        joined_to_letters = self.before[-3:].isalpha() and len(self.before) >= 3
        return digits.isdigit() and (len(digits) > _EXACT_DIGITS or self.exponent[1:].isdigit() or joined_to_letters)

    @property
    def is_bare(self) -> bool:
        """As a program would write it: at most a leading sign, commas between thousands, an exponent and `%`."""
        if " " in self.digits or "'" in self.digits:
            return False
        return self.is_amount and not self.currencies and self.signs.endswith("#")

    def reading(self, mark: DecimalMark) -> NumberReading | None:
        """None if the digits make no sense with that decimal mark."""
        parts = _DIGITS[mark].fullmatch(self.digits)
        if not parts:
            return None
        whole, decimals = parts.groups("")
        grouped = bool(whole) and not whole.isdigit()
        if grouped:
            whole = whole.translate(_NO_GROUPING)
        sign = "-" if self.is_negative else ""
        exponent = int(self.exponent[1:] or 0)
        return NumberReading(mark, f"{sign}{whole}.{decimals}", len(decimals), grouped, exponent, self.scale)

    def readings(self) -> list[NumberReading]:
        """The one with a decimal point comes first. `1.234` has two that differ, and `12` two that agree."""
        return [reading for mark in _DIGITS if (reading := self.reading(mark))]


class FoundNumber(NamedTuple):
    number: WrittenNumber
    start: int
    end: int


def plain_marks(text: str) -> str:
    """With ASCII for typographic minus signs, spaces and apostrophes, and for full-width forms. Its length stays."""
    return text if text.isascii() else text.translate(_LOOKALIKES)


def read_number(text: str) -> WrittenNumber | None:
    """The number that the whole text is, if it is one."""
    match = _NUMBER.fullmatch(plain_marks(text)) if len(text) <= _MAX_CHARS else None
    if not match:
        return None
    rough, before, digits, exponent, after, closing, scale_word, unit = match.groups("")
    if not before and not after:
        return WrittenNumber(bool(rough), "", digits, exponent, "", "#", (), "", "")

    if "-" in closing and (scale_word or unit):  # In `5-Year` and `1004-B` it is a hyphen, and B is no billion.
        closing = closing.replace("-", "")
        unit = f"-{scale_word}{unit}"
        scale_word = ""
    marks = f"{before}#{closing}"
    if "%" in closing:
        marks = marks.replace("%", "", 1)
        unit = scale_word + unit
        scale_word = "%"
    if "(" in before and unit.endswith(")"):  # As in `(1.2m)`.
        marks += ")"
        unit = unit[:-1]
    currencies = tuple(_CURRENCY.findall(marks))
    signs = _CURRENCY.sub("", marks).replace(" ", "")
    return WrittenNumber(
        bool(rough), before, digits, exponent, after, signs, currencies, scale_word.lower(), unit.strip()
    )


def read_amount(text: str) -> WrittenNumber | None:
    """The amount that a cell's text is: `1,200`, `(5%)`, `EUR 1.200,50` or `$1.2m`, but not `5m`, `007` or `SKU 12`."""
    number = read_number(text.strip())
    if not number or number.is_code or not number.digits.isascii() or not number.readings():
        return None
    if number.scale > 0 and is_currency(number.unit):  # As in `1.2m EUR`.
        number = number._replace(currencies=(*number.currencies, number.unit), unit="")
    # Beside a currency, `m` cannot be metres.
    unscaled = number._replace(scale_word="") if number.currencies and number.scale > 0 else number
    return number if unscaled.is_amount else None


def is_currency(text: str) -> bool:
    return _IS_KNOWN_CURRENCY.fullmatch(text) is not None


def find_numbers(prose: str) -> Iterator[FoundNumber]:
    """Each number that is no part of a word such as `FY24`, with its sign, currency, and scale word or `x`."""
    for match in _IN_PROSE.finditer(plain_marks(prose)):
        if number := read_number(match[0]):
            yield FoundNumber(number, match.start(), match.end())
