"""Strategies that damage valid input a little, since input that is all random never gets past a parser's first step."""

import copy
import re
from typing import NamedTuple

from hypothesis import strategies as st

from tests.support.files import parts_of, zipped

# Past Python's limits on recursion and on the digits of an integer, and enough for quadratic time to show.
REPEATS = [1] * 25 + [2, 3, 40, 400, 1_100, 5_000, 30_000]
PIECES = [
    *"\"'()[]{}!#$%&*+,-./:;<=>?@\\^_`|~ \t\n\r019eEAZaz",
    *("", "\0", "\x1b", "\xa0", "\u2028", "\u202e", "\ufeff", "\uffff", "²", "٣", "½", "ß", "İ", "ſ", "K", "€", "😀"),
    *("-1", "00", "1e308", "1e-400", "1e999", "nan", "inf", "9" * 20, "1048576", "XFD", "A:XFD", "A0", "#REF!", "''"),
]
FIELDS = [
    *("", " ", "0", "1", "2", "-1", "1.5", "99", "16385", "1048577", "4294967296", "9" * 30, "1e999", "nan", "x", "²"),
    *("true", "A0", "A1", "B2:A1", "A:XFD", "1:1048576", "XFD1048576", "A1:XFD1048576", "A1 B2", "#REF!", "[1]", "("),
    *("shared", "array", "dataTable", "inlineStr", "d", "s", "b", "e", "_xD800_", "_x0000_", "../..", "x" * 40_000),
]
JSON_VALUES = [
    *(None, True, 0, -1, 1.5, 2**53 + 1, 10**30, 1e308, -1e18, float("nan"), [], {}, [[]], [None], [{}], {"a": 1}),
    *("", "x", "=", "A:XFD", "1:1048576", "XFD1048576", "\ud800", "\0", "0001-01-01T00:00:00+23:00", "x" * 40_000),
]

_WORD = re.compile(r"\w+|\W")
_FIELD = re.compile(r'(?<==")[^"]*(?=")|(?<=>)[^<\n]+(?=<)')
_ATTRIBUTE = re.compile(r' (?!xmlns)[\w:]+="[^"]*"')
_ELEMENT = re.compile(r"(?=(<[\w:]+[^<>]*/>|<([\w:]+)(?: [^<>]*)?>.*?</\2>))", re.DOTALL)


def pick(draw, choices):
    """A new `sampled_from` for each draw would cost more than most parsers do."""
    return choices[draw(st.integers(0, len(choices) - 1))]


def _damaged_text(draw, seeds, most_chars=32_000):
    """A seed with up to three pieces put in or in place of others. Words of the other seeds are among the pieces."""
    text = pick(draw, seeds)
    for _ in range(draw(st.integers(1, 3))):
        words = _WORD.findall(text)
        at, length = draw(st.integers(0, len(words))), pick(draw, [0, 0, 1, 1, 2, 5])
        others = _WORD.findall(pick(draw, seeds)) or [""]
        piece = pick(draw, pick(draw, [PIECES, others, ["".join(words[at : at + length])]]))
        repeats = min(pick(draw, REPEATS), max(1, (most_chars - len(text)) // (len(piece) or 1)))
        text = "".join([*words[:at], piece * repeats, *words[at + length :]])
    return text[:most_chars]


texts = st.composite(_damaged_text)


@st.composite
def json_values(draw, seeds):
    """A seed with one or two values, at any depth, removed, changed in kind or damaged."""
    root = [copy.deepcopy(pick(draw, seeds))]
    for _ in range(draw(st.integers(1, 2))):
        owner, key = pick(draw, list(_places(root)))
        way = pick(draw, ["remove", "replace", "replace", "damage", "damage"])
        if way == "remove" and owner is not root:
            del owner[key]
        elif way == "damage" and isinstance(owner[key], str):
            owner[key] = _damaged_text(draw, [owner[key]])
        else:
            owner[key] = copy.deepcopy(pick(draw, JSON_VALUES))
    return root[0]


def _places(owner):
    for key, value in owner.items() if isinstance(owner, dict) else enumerate(owner):
        yield owner, key
        if isinstance(value, dict | list):
            yield from _places(value)


class Damaged(NamedTuple):
    content: bytes
    how: str

    def __repr__(self):
        return self.how


@st.composite
def byte_strings(draw, seeds):
    content = pick(draw, seeds)
    # A zip's directory and a PDF's stand at the end.
    at = draw(st.integers(0, len(content)) | st.integers(max(0, len(content) - 300), len(content)))
    new = draw(st.binary(min_size=1, max_size=4) | st.sampled_from([b"", b"\xff" * 4, b"\0" * 4, b"9" * 9]))
    rest = content[at + len(new) :] if new else b""
    return Damaged(content[:at] + new + rest, f"seed {seeds.index(content)} with {new} at {at}")


@st.composite
def packages(draw, seed):
    """The zip with a part, an element, an attribute or a text changed, and its XML still well formed."""
    parts = {name: content.decode() for name, content in parts_of(seed).items()}
    steps = []
    # Most damage is passed over, and reading a file costs far more than damaging it.
    for _ in range(pick(draw, [1, 3, 6, 10])):
        # A part is chosen by its size, though not in proportion. Only a theme's colours are read.
        sizes = {name: 1 if "theme" in name else round(len(xml) ** 0.5 / 10) + 1 for name, xml in parts.items()}
        name = pick(draw, [name for name, size in sizes.items() for _ in range(size)])
        xml = parts[name]
        pattern = pick(draw, [_FIELD, _FIELD, _FIELD, _ATTRIBUTE, _ELEMENT, _ELEMENT])
        spans = [found.span(pattern is _ELEMENT) for found in pattern.finditer(xml, xml.find("?>") + 1)]
        if not spans or draw(st.integers(0, 60)) == 30:
            del parts[name]
            steps.append(f"no {name}")
            continue
        start, end = pick(draw, spans)
        if pattern is _FIELD:
            new = re.sub(
                '[&<"\0-\x1f\uffff]',
                "",
                pick(draw, FIELDS) if draw(st.booleans()) else _damaged_text(draw, [xml[start:end]]),
            )
        else:
            new = xml[start:end] * pick(draw, [0, 2] if pattern is _ELEMENT else [0])
        parts[name] = xml[:start] + new + xml[end:]
        steps.append(f"{name}, after {xml[max(0, start - 50) : start]!r}: {xml[start:end]!r:.80} became {new!r:.80}")
    return Damaged(zipped(parts), "; ".join(steps))
