"""Splits text into the words and stems by which it is searched."""

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer  # type: ignore[import-not-found]

_COMMON = """
    a about again all also am an and any anything are as at be been being both but by can could did do does doing for
    from get give got had has have having he her here him his how i if in into is it its just let me much my of on or
    our ours please s she should show so some t tell than that the their them then there these they this those to us
    very was we were what when where whether which who whom whose why will with would you your
    al con cual cuales cuanto de del el en es la las los para por que un una y
    au aux des du est et le les pour quel quelle une
    das dem den der die ist und von wie
"""
STOP_WORDS = frozenset(_COMMON.split())

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_INDIC = "\u0900-\u0963\u0970-\u0dff"
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[{_INDIC}])"
_WORD = rf"""
      ([{UNSPACED}]+)
    | \d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?(?!\d) | \d+\.\d+
    | {_LETTER}{{3,}} | {_LETTER}{{1,2}}(?:\d+(?:{_LETTER}(?!{_LETTER}))?)?
    | \d+(?:{_LETTER}{{1,2}}(?!{_LETTER}))?
"""
_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3})")
_JOINED_LETTERS = re.compile(r"\b([a-z]{1,2})(?: ?& ?|/)([a-z])\b")
_CONTRACTION = re.compile(r"['’](?:s|d|ll|re|ve|m)\b")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_WORD = 40

_local = threading.local()


def words(text: str) -> list[str]:
    """In order, in lower case and without accents.

    `NetIncome` is two words, `SG&A` and `FY21` are one each, and `1,250.5` is `1250.5`. Scripts that are written
    without spaces give each pair of neighbouring characters.
    """
    text = _CONTRACTION.sub("", _HUMP.sub(" ", _without_accents(text)).casefold())
    if "&" in text or "/" in text:
        text = _JOINED_LETTERS.sub(r"\1\2", text)
    found: list[str] = []
    for match in _word_pattern().finditer(text):
        if unspaced := match[1]:
            found += (unspaced[start : start + 2] for start in range(max(len(unspaced) - 1, 1)))
        else:
            found.append(match[0][:_LONGEST_WORD].replace(",", ""))
    return found


def joined_letters(text: str) -> set[str]:
    """The words that are written as initials, such as D/E. Some look like small words, which they are not."""
    if "&" not in text and "/" not in text:
        return set()
    return {first + last for first, last in _JOINED_LETTERS.findall(text.casefold())}


@cache
def _word_pattern() -> re.Pattern[str]:
    """Its wide ranges take 10 ms to compile, and some commands split no text."""
    return re.compile(_WORD, re.VERBOSE)


def folded(text: str) -> str:
    """In lower case and without accents, or the strokes of Polish and the dotless i of Turkish."""
    return _without_accents(text).casefold().replace("ł", "l").replace("ı", "i")


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def stem(word: str) -> str:
    """The English stem. Short words, which are mostly abbreviations, and other scripts stay as they are."""
    return _english_stem(word) if len(word) > 3 and word.isascii() and word.isalpha() else word


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order and with repeats."""
    return [stem(word) for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=50_000)
def _english_stem(word: str) -> str:
    if not hasattr(_local, "stemmer"):  # A stemmer must not be shared between threads.
        _local.stemmer = Stemmer.Stemmer("english", 0)
    return str(_local.stemmer.stemWord(word))
