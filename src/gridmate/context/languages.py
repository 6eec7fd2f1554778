"""Puts a question or a label of another language into English, word by word, with the glossary.

The result is no sentence. It only has to bring the words by which rows, periods and intents are known.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import takewhile
from typing import NamedTuple

from gridmate.text.words import STOP_WORDS, UNSPACED, folded
from gridmate.workbook.layout.periods import period_named

_TOKEN = rf"[{UNSPACED}]+|(?<![\w])[^\W\d_{UNSPACED}]+(?![^\W{UNSPACED}])|(?<=[{UNSPACED}])[A-Za-z]+\b"
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_ENDING = re.compile(r"(?<=.{4})(?:[aeiouymnrsx]{1,3}|[аеиоуыюяьмхвг]{1,3})$")
_SHORTEST_PART, _SHORTEST_SIGN, _SHORTEST_COMPOUND = 4, 5, 7  # Shorter words turn up inside others by chance.
_LONGEST_COMPOUND = 50  # Bounds the search for parts.
_ALSO_ENGLISH = frozenset({"a", "am", "an", "as", "d", "do", "i", "in", "is", "me", "on", "s", "t", "was", "we"})
_IS = frozenset("éè")  # Without its accent, it is "and".

_DIGITS = {numeral: str(digit) for digit, numeral in enumerate("一二三四五六七八九", 1)}
_MONTHS = ("jan", "feb", "mar", "apr", "in may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_Rule = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]
_DATES: list[_Rule] = [
    (re.compile(r"第([一二三四五六七八九])"), lambda match: _DIGITS[match[1]]),
    (re.compile(r"(\d{4}) ?[年년] ?(\d{1,2}) ?[月월]"), r" \1-\2 "),
    (re.compile(r"(\d{4}) ?(?:年度?|년)"), r" \1 "),
    (re.compile(r"(?<!\d)(1[0-2]|[1-9]) ?[月월]"), lambda match: f" {_MONTHS[int(match[1]) - 1]} "),
    (re.compile(r"\bT([1-4])\b|\b([1-4])T\b"), r"Q\1\2"),
    (re.compile(r"\bS([12])\b"), r"H\1"),
    (re.compile(r"第|(?<=\d)[º°ª]"), " "),
]
# Most languages put the number of "2. Quartal" first, where English would be counting quarters.
_ORDINAL = re.compile(
    r"\b(\d{1,3})(?:\.|e|er|ère|ème|o)? +(year|half|quarter|month|week)\b(?! +(?:after|before|\d{1,3}\b))"
)


class _Glossary(NamedTuple):
    empty: frozenset[str]
    """The words that say nothing."""
    words: dict[str, str]
    roots: dict[str, list[str]]
    """The words that have each."""
    phrases: dict[str, list[tuple[list[str], str]]]
    """As roots, under the first of them, and the longest first."""
    unspaced: re.Pattern[str]


def in_english(text: str, is_english: Callable[[str], bool], keeps: Callable[[str], bool]) -> str:
    """The text itself, if it is English.

    A word that `is_english` is no sign of another language. One that the caller `keeps` stays beside its translation.
    """
    if not _is_foreign(_token_pattern().findall(text), is_english):
        return text
    for pattern, replacement in _DATES:
        text = pattern.sub(replacement, text)
    tokens = list(_token_pattern().finditer(text))
    written = [token[0] for token in tokens]
    pieces: list[str] = []
    place = done = 0
    while place < len(tokens):
        count, english = _translate(written, place, is_english, keeps)
        pieces += (text[done : tokens[place].start()], english)
        place += count
        done = tokens[place - 1].end()
    joined = " ".join(("".join(pieces) + text[done:]).replace("'", " ").replace("’", " ").split())
    return _ORDINAL.sub(r"\2 \1", joined)


@lru_cache(maxsize=20_000)
def looks_foreign(word: str) -> bool:
    """Whether the glossary knows this folded word, which is long enough to be no abbreviation or chance."""
    glossary = _glossary()
    if len(word) < _SHORTEST_SIGN:
        return False
    if len(word) < _SHORTEST_COMPOUND:
        return word in glossary.words
    return _root(word) in glossary.roots or len(_parts(word)) > 1


def _is_foreign(tokens: list[str], is_english: Callable[[str], bool]) -> bool:
    """By a vote of its words, in which only the small words of English count against."""
    glossary = _glossary()
    lead = 0
    for place, token in enumerate(tokens):
        word = folded(token)
        if word in _ALSO_ENGLISH or (place > 0 and token.istitle() and word in glossary.empty):  # As in La Jolla.
            continue
        if word in glossary.empty or (place == 0 and glossary.words.get(word) == "and"):
            lead += not is_english(word)
        elif word in STOP_WORDS:
            lead -= word not in glossary.words
        elif not is_english(word):
            lead += not token.isascii() or looks_foreign(word)
    return lead > 0


def _translate(
    written: Sequence[str], place: int, is_english: Callable[[str], bool], keeps: Callable[[str], bool]
) -> tuple[int, str]:
    """How many words from this one on are one term, and what stands for them."""
    glossary = _glossary()
    token = written[place]
    word = folded(token)
    if _IS_UNSPACED.match(token):
        return 1, glossary.unspaced.sub(lambda match: _beside(match[0], glossary.words.get(match[0], ""), keeps), word)
    for roots, english in glossary.phrases.get(_root(word), ()):
        if count := _length_of(roots, written[place:]):
            kept = [each for each in written[place : place + count] if folded(each) not in glossary.empty]
            return count, " ".join([*filter(keeps, kept), english])
    is_a_mark = place > 0 and token[0].isupper() and word in glossary.empty  # As in "Series A" and "La Jolla".
    is_listed = word in glossary.words or word in glossary.empty
    if is_a_mark or period_named(token) or (is_english(word) and not is_listed):
        return 1, token
    if word in glossary.empty or token.lower() in _IS:
        return 1, ""
    if english := _meaning(word):
        return 1, _beside(token, english, keeps).strip()
    return 1, token if keeps(token) else " ".join(_parts(word)) or token


def _beside(token: str, english: str, keeps: Callable[[str], bool]) -> str:
    return f" {token} {english} " if english and keeps(token) and token.lower() != english else f" {english} "


def _length_of(roots: list[str], written: Sequence[str]) -> int:
    """How many words the phrase takes up at their start. Words that say nothing may stand within it."""
    found = 0
    for count, token in enumerate(written, 1):
        word = folded(token)
        if _root(word) == roots[found]:
            found += 1
            if found == len(roots):
                return count
        elif word not in _glossary().empty:
            break
    return 0


def _meaning(word: str) -> str:
    """That of the glossary's nearest word with the same root. Nothing, if there is none."""
    glossary = _glossary()
    if word in glossary.words:
        return glossary.words[word]
    alike = glossary.roots.get(_root(word))
    return glossary.words[max(alike, key=lambda other: _letters_shared(word, other))] if alike else ""


def _letters_shared(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _parts(word: str) -> list[str]:
    """The English for each part of a compound, such as Zinsaufwand. Nothing, if they are not most of it."""
    if not _SHORTEST_COMPOUND <= len(word) <= _LONGEST_COMPOUND:
        return []
    glossary = _glossary()
    # For each start of the word, the most letters that parts cover, less one for each part, and those parts.
    best: list[tuple[int, list[str]]] = [(0, [])]
    for stop in range(1, len(word) + 1):
        choices = [best[-1]]
        for start in range(stop - _SHORTEST_PART + 1):
            part = word[start:stop]
            if part in glossary.words or part in glossary.roots:
                covered, parts = best[start]
                choices.append((covered + len(part) - 1, [*parts, part]))
        best.append(max(choices, key=lambda choice: choice[0]))
    parts = best[-1][1]
    return list(map(_meaning, parts)) if 2 * sum(map(len, parts)) >= len(word) else []


def _root(word: str) -> str:
    """Without the endings of number, gender and case, in whichever language."""
    return _ENDING.sub("", word)


@cache
def _token_pattern() -> re.Pattern[str]:
    """Its wide ranges are slow to compile, and some commands read no words."""
    return re.compile(_TOKEN)


@cache
def _glossary() -> _Glossary:
    empty: set[str] = set()
    meanings: defaultdict[str, dict[str, None]] = defaultdict(dict)
    roots: defaultdict[str, list[str]] = defaultdict(list)
    phrases: defaultdict[str, list[tuple[list[str], str]]] = defaultdict(list)
    for line in files(__package__).joinpath("glossary.txt").read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        english, _, spellings = folded(line).partition(":")
        if not english:
            empty.update(spellings.split())
            continue
        for first, *rest in map(str.split, re.split("[,;]", spellings)):
            if rest:
                phrases[_root(first)].append((list(map(_root, (first, *rest))), english))
            else:
                meanings[first][english] = None
                # The root of a plural may be longer than that of its singular.
                for root in {_root(first), _root(first.removesuffix("s"))}:
                    roots[root].append(first)
    for found in phrases.values():
        found.sort(key=lambda phrase: -len(phrase[0]))
    unspaced = sorted(filter(_IS_UNSPACED.match, {*meanings, *empty}), key=lambda word: (-len(word), word))
    return _Glossary(
        frozenset(empty),
        {word: " ".join(english) for word, english in meanings.items()},
        dict(roots),
        dict(phrases),
        re.compile("|".join(unspaced)),
    )
