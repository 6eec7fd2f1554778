"""The terms by which a label can be found, and those that labels may use for a question's words."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

from gridmate.context import weights
from gridmate.context.languages import in_english, looks_foreign
from gridmate.text.words import STOP_WORDS, joined_letters, stem, words
from gridmate.workbook.layout.kinds import period_of
from gridmate.workbook.layout.periods import count_key
from gridmate.workbook.sheet import Cell

Stems = tuple[str, ...]
Vocabulary = Mapping[str, list[str]]
"""The stems of a workbook's words, in order, under their first letters."""

_INITIALS, _CONCEPT = "^", "="
_INITIALS_LENGTHS = range(2, 7)  # From EV to EBITDA.
_LONGEST_KEPT = 200  # Characters. Labels repeat and are worth remembering; longer texts seldom do.
_LONGEST_TRANSLATED = 100  # A longer text is prose.
_LONGEST_READ = 4_000  # Bounds the work on one cell.
_SHORTEST_PART = 3  # As in "rev" and "dep". Two letters begin too many words.
# One slip turns a short word into another word, so the shorter a word, the less is forgiven.
_SHORTEST_MISSPELT, _SHORTEST_VARIANT, _SHORTEST_WITH_TWO_SLIPS = 4, 6, 8
_MOST_COMPLETIONS, _MOST_NEAR_WORDS = 6, 4  # A word with more of either says little.
_STEPS_TO_NEXT_WORD = (1, 2, -1, 3, -2, -3, 4)  # The likeliest first.

_FILLER_WORDS = """
    calculate calculation compute work worked walk through explain understand help drive driven feed feeds come comes go
    goes make makes made built build put together derive based behind figure number cell row column line tab sheet model
    workbook look looks seem really high low big far apart compare comparison versus vs between against over under per
    out up down off not no need want know see say says here there right wrong each same other than more
    less most like get gets end last final first latest next year years month months assume assumed assuming one two
    spreadsheet file find list check confirm remind wonder quickly roughly exactly actually approximately currently
    thanks thing three ok okay now well instead separately according using during within across overall like think
"""
_ARITHMETIC_WORDS = "percent percentage change average amount difference sum total increase decrease highest lowest use"
_BEFORE_A_NAME = frozenset({"total", "less", "add", "plus"})
_LETTERED = frozenset({"series", "class", "loan", "tranche", "note", "notes", "type", "phase", "tier", "fund"})


class SynonymEntry(NamedTuple):
    stems: Stems
    concept: str


class Synonyms(NamedTuple):
    by_first_stem: dict[str, list[SynonymEntry]]
    concepts: dict[Stems, list[str]]
    needs: dict[str, list[Stems]]
    """For a concept that is a ratio or a sum, the names of its parts."""


def stems_of(text: str) -> Stems:
    """As `terms`, but it keeps the letter of "Series A" or "Supplier A", and reads % as a word."""
    found = words(text.replace("%", " percent "))
    has_capital_a = " A" in text
    initials = joined_letters(text)
    stems = []
    for before, word in pairwise(["a", *found]):
        is_letter = word == "a" and before not in STOP_WORDS and (has_capital_a or before in _LETTERED)
        if is_letter or word not in STOP_WORDS or word in initials:
            stems.append(stem(word))
    return tuple(stems)


def telling_stems(text: str) -> frozenset[str]:
    """Without those that any question may have."""
    return frozenset(stems_of(text[:_LONGEST_READ])) - _filler() - _arithmetic()


@cache
def synonyms() -> Synonyms:
    """Each line of names in synonyms.txt is a concept, searched for under a term of its own."""
    by_first_stem: defaultdict[str, list[SynonymEntry]] = defaultdict(list)
    concepts: defaultdict[Stems, list[str]] = defaultdict(list)
    lines = files(__package__).joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines()
    needs = {}
    for number, line in enumerate(lines):
        if not line or line.startswith("#"):
            continue
        names, _, parts = line.partition(">")
        concept = f"{_CONCEPT}{number}"
        spellings = dict.fromkeys(map(stems_of, names.split(",")))
        if parts:
            needs[concept] = [stems_of(part) for part in parts.split(",")]
            spellings |= dict.fromkeys(_other_names(list(spellings), concepts))
        for stems in spellings:
            by_first_stem[stems[0]].append(SynonymEntry(stems, concept))
            if not parts:
                concepts[stems].append(concept)
    return Synonyms(dict(by_first_stem), dict(concepts), needs)


def _other_names(names: list[Stems], concepts: dict[Stems, list[str]]) -> list[Stems]:
    meant = {concept for stems in names for concept in concepts.get(stems, ())[:1]}
    return [stems for stems, its in concepts.items() if its[0] in meant]


class Phrase(NamedTuple):
    terms: dict[str, int]
    """Its stems, concepts, initials and periods. Each has a bit for every word that it stands for."""
    pairs: frozenset[tuple[str, str]]
    size: int
    aside: int
    """The words in brackets, which a question need not repeat."""
    english: "Phrase | None" = None
    """If it is in another language."""


def phrase_of(text: str) -> Phrase:
    return _remembered(text) if len(text) <= _LONGEST_KEPT else _read(text[:_LONGEST_READ])


def terms_of(text: str) -> Iterable[str]:
    """All by which the text can be found, in its own language and in English."""
    phrase = phrase_of(text)
    return [*phrase.terms, *phrase.english.terms] if phrase.english else phrase.terms


def names_a_concept(text: str) -> bool:
    """Whether finance has a name for some of it."""
    phrase = phrase_of(text)
    return any(term.startswith(_CONCEPT) for term in (phrase.english or phrase).terms)


def _numbered(name: str, mark: str) -> str | None:
    """One term for "Customer 14" or "Series B", whose second word says little alone."""
    is_mark = len(mark) == 1 or (mark.isdecimal() and len(mark) <= 4)  # A longer number is rare enough by itself.
    return f"{name} {mark}" if is_mark and name.isalpha() else None


def question_in_english(text: str, vocabulary: Vocabulary) -> str:
    """The words that the workbook has stay too, since it may be in the question's language."""
    return in_english(text, _is_english, lambda word: any(_has(vocabulary, each) for each in stems_of(word)))


def _has(vocabulary: Vocabulary, word: str) -> bool:
    known = vocabulary.get(word[0], [])
    place = bisect_left(known, word)
    return known[place : place + 1] == [word]


def _is_english(word: str) -> bool:
    return stem(word) in _lexicon() or stem(word) in _filler()


def _read(text: str) -> Phrase:
    stems = stems_of(text)
    phrase = _phrase(text, stems)
    if len(text) <= _LONGEST_TRANSLATED and _may_be_foreign(text, stems):
        english = in_english(text, _is_english, keeps=lambda _: False)
        if english != text:
            return phrase._replace(english=_phrase(english, stems_of(english)))
    return phrase


def _may_be_foreign(text: str, stems: Stems) -> bool:
    """A quick test, since every text of a workbook comes here."""
    return not text.isascii() or any(looks_foreign(each) for each in stems if each.isalpha() and each not in _lexicon())


def _phrase(text: str, stems: Stems) -> Phrase:
    known = synonyms()
    terms: dict[str, int] = {}
    for place, each in enumerate(stems):
        terms[each] = terms.get(each, 0) | 1 << place
        for name, concept in known.by_first_stem.get(each, ()):
            if stems[place : place + len(name)] == name and concept not in known.needs:
                terms[concept] = terms.get(concept, 0) | ((1 << len(name)) - 1) << place
    for place, pair in enumerate(pairwise(stems)):
        if tag := _numbered(*pair):
            terms[tag] = 3 << place
    main, bracket, _ = text.partition("(")
    size = len(stems)
    if bracket:
        size = len(stems_of(main)) or size
    if size in _INITIALS_LENGTHS and all(map(str.isalpha, stems[:size])):
        # Cost of goods sold is CGS or COGS, with or without "Less" before it.
        spellings = [stems[:size], words(main)]
        if size > 2 and stems[0] in _BEFORE_A_NAME:
            spellings += [parts[1:] for parts in spellings]
        for parts in spellings:
            terms[_INITIALS + "".join(part[0] for part in parts)] = (1 << size) - 1
    if period := period_of(Cell(text), date1904=False):
        terms |= dict.fromkeys(period.terms(), (1 << len(stems)) - 1)
    return Phrase(terms, frozenset(pairwise(stems)), len(stems), (1 << len(stems)) - (1 << size))


_remembered = lru_cache(maxsize=8_192)(_read)


class QuestionTerms:
    """`found` says how well each term fills each slot. A word's slot is its place among the stems."""

    def __init__(self, text: str, stems: Stems, vocabulary: Vocabulary, framing: set[str]) -> None:
        """The words `framing` name a period, or a layer such as comments, and so no row."""
        self.found: defaultdict[str, dict[int, float]] = defaultdict(dict)
        self._vocabulary = vocabulary
        self._meant = [{each} for each in stems]
        self.telling = frozenset(
            slot for slot, each in enumerate(stems) if each not in _filler() and each not in framing
        )
        for slot, each in enumerate(stems):
            if slot in self.telling:
                self.add(each, [slot], weights.PART if each in _arithmetic() else 1)
            else:
                self.add(each, [slot], weights.FILLER)
            if each.isdecimal() and each not in framing:
                self.add(count_key("", int(each)), [slot], weights.COUNT)
            elif each.isalpha() and slot in self.telling:
                self._add_other_spellings(slot, each)
        self._add_neighbouring_words(stems)
        self._add_initials(text, stems)
        self._add_concepts()

    def add(self, term: str, slots: list[int], fit: float) -> None:
        share = fit * (weights.KEPT_BY_EACH_WORD + weights.SHARED_AMONG_WORDS / len(slots))
        known = self.found[term]
        for slot in slots:
            known[slot] = max(known.get(slot, 0), share)

    def _add_neighbouring_words(self, stems: Stems) -> None:
        """Each two as one word."""
        for start, pair in enumerate(pairwise(stems)):
            self.add("".join(pair), [start, start + 1], weights.JOINED)
            if tag := _numbered(*pair):
                self.add(tag, [start, start + 1], weights.NUMBERED)

    def _add_initials(self, text: str, stems: Stems) -> None:
        """Those of neighbouring words that the workbook has as a word. Return on average equity is RAE or ROAE."""
        letters = [each[0] for each in stems]
        with_small_words = letters.copy()
        slot = 0
        for word in words(text):
            if slot < len(stems) and stem(word) == stems[slot]:
                slot += 1
            elif slot:
                with_small_words[slot - 1] += word[0]
        for size in _INITIALS_LENGTHS:
            for start in range(len(stems) - size + 1):
                last = start + size - 1
                if start not in self.telling or last not in self.telling:
                    continue
                for before in (letters, with_small_words):
                    initials = "".join(before[start:last]) + letters[last]
                    if _has(self._vocabulary, initials):
                        fit = weights.SHORTENED if len(initials) > 2 else weights.FILLER
                        self.add(initials, list(range(start, last + 1)), fit)

    def _add_other_spellings(self, slot: int, word: str) -> None:
        known = self._vocabulary.get(word[0], [])
        place = bisect_left(known, word)
        present = _has(self._vocabulary, word)
        unknown = not present and word not in _lexicon()
        if len(word) in _INITIALS_LENGTHS:
            self.add(_INITIALS + word, [slot], weights.AS_INITIALS if len(word) > 2 else weights.PART)
        for longer in known[place : place + _MOST_COMPLETIONS]:
            if len(word) >= _SHORTEST_PART and longer.startswith(word):
                self.add(longer, [slot], weights.FILLER if present else weights.PART)
        for size in range(_SHORTEST_PART, len(word) - 1):
            self.add(word[:size], [slot], weights.SHORTENED if size > _SHORTEST_PART else weights.FILLER)
            if unknown and len(word) - size >= _SHORTEST_PART:
                self.add(word[size:], [slot], weights.PART)
        if unknown and len(word) >= _SHORTEST_MISSPELT:
            for near in _spelt_like(word, known + _lexicon_by_letter().get(word[0], [])):
                self.add(near, [slot], weights.MISSPELT)
                self._meant[slot].add(near)
        elif len(word) >= _SHORTEST_VARIANT:
            for near in _spelt_like(word, known):
                self.add(near, [slot], weights.PART)

    def _add_concepts(self) -> None:
        known = synonyms()
        matches = list(self._named_concepts())
        for concept, slots, in_order in matches:
            fit = weights.SYNONYM if in_order else weights.SCATTERED
            if any(is_sure and set(slots) < set(others) for _, others, is_sure in matches):
                fit *= weights.PART  # "Sales" means less in "cost of sales".
            if len(slots) == 1 and slots[0] not in self.telling:
                fit *= weights.FILLER
            elif all(self._meant[slot] & _arithmetic() for slot in slots):
                fit *= weights.PART
            for part in known.needs.get(concept, ()):
                for term in known.concepts.get(part, [])[:1] or part:
                    self.add(term, slots, fit * weights.PART)
            self.add(concept, slots, fit)

    def _named_concepts(self) -> Iterator[tuple[str, list[int], bool]]:
        """Each with the slots of its name's words, and whether they stand together and in order."""
        by_first_stem = synonyms().by_first_stem
        for start, meant in enumerate(self._meant):
            for first in sorted(meant):
                for name, concept in by_first_stem.get(first, ()):
                    if slots := self._slots_of(name, start):
                        yield concept, slots, slots == list(range(start, start + len(name)))

    def _slots_of(self, name: Stems, start: int) -> list[int] | None:
        """The name's words may stand in any order, and with a few others between."""
        slots = [start]
        for word in name[1:]:
            for step in _STEPS_TO_NEXT_WORD:
                slot = slots[-1] + step
                if 0 <= slot < len(self._meant) and slot not in slots and word in self._meant[slot]:
                    slots.append(slot)
                    break
            else:
                return None
        return slots


def _spelt_like(word: str, choices: list[str]) -> list[str]:
    # Imported late, so that a command that asks no question does not load it.
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    slips = 2 if len(word) >= _SHORTEST_WITH_TWO_SLIPS else 1
    found = process.extract(word, choices, scorer=OSA.distance, score_cutoff=slips, limit=_MOST_NEAR_WORDS)
    return [near for near, _, _ in found]


@cache
def _filler() -> frozenset[str]:
    return frozenset(stems_of(_FILLER_WORDS))


@cache
def _arithmetic() -> frozenset[str]:
    return frozenset(stems_of(_ARITHMETIC_WORDS))


@cache
def _lexicon() -> frozenset[str]:
    return frozenset(word for entries in synonyms().by_first_stem.values() for name, _ in entries for word in name)


@cache
def _lexicon_by_letter() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for word in sorted(_lexicon()):
        found.setdefault(word[0], []).append(word)
    return found
