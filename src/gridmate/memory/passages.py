"""Cuts a message or a page into passages, and gives each its terms and its cost in a prompt."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from gridmate.memory.prose import cut
from gridmate.store.sources import Indexed, Passage
from gridmate.text.escape import escape
from gridmate.text.tokens import count_tokens
from gridmate.text.words import terms

# A short paragraph: enough to stand alone, and many fit in a budget.
PASSAGE_CHARS = 560
INSTRUCTION = "!instruction"
"""The term of a user's passage that reads as a standing instruction. No word gives it."""

# `clean` takes this control character out of all that people write.
_AFTER_HEADING = "\x1e"
_SPEAKERS = {"user": "User", "assistant": "Assistant", "document": "Text"}
_LOOKS_LIKE_A_LABEL = re.compile(r"\n(?=## |(?:User|Assistant|Text|Summary|Page \d+): )")
_INSTRUCTS = re.compile(
    r"""
    \b(?:from\ now\ on|going\ forward|for\ the\ rest\ of|in\ (?:all|every)\ (?:your\ )?(?:answer|repl|total))
    | (?:^|[.,;:!]\ |\n)(?:(?:please|and|also|we|you|let['’]?s|let\ us|should|must)\ ){0,3}
      (?:always|never|do\ not|don['’]t|leave(?:\ \S+){0,5}\ out|exclude|ignore|omit|remember|only\ use|treat|assume)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)


def into_passages(whole: Passage, title: str = "") -> Iterator[Indexed]:
    """The passages join to give the whole text again. The first can also be found by `title`."""
    for text in cut(whole.text, PASSAGE_CHARS):
        yield indexed(whole._replace(text=text), title)
        title = ""


def indexed(passage: Passage, title: str = "", heading: Sequence[str] = ()) -> Indexed:
    """`heading` has earlier lines, which are shown with the passage unless it follows on from the one before."""
    text = passage.text
    date = terms(day_of(passage.said_at)) if passage.said_at else []
    found = Counter(terms(text) + date + terms(title))
    if passage.role == "user" and _INSTRUCTS.search(text):
        found[INSTRUCTION] = 1
    if heading:
        passage = passage._replace(text="\n".join(heading) + _AFTER_HEADING + text)
    tokens = count_tokens(labelled(label_of(passage), _text_of([passage])))
    return Indexed(passage._replace(tokens=tokens), found)


def label_of(passage: Passage) -> str:
    return f"Page {passage.place}" if passage.role == "document" and passage.place else _SPEAKERS[passage.role]


def labelled(label: str, text: str) -> str:
    """As a prompt holds it. No line of the text can pass for another speaker's."""
    return f"{label}: " + _LOOKS_LIKE_A_LABEL.sub("\n> ", escape(text.strip())) + "\n"


def as_lines(passages: list[Passage]) -> Iterator[tuple[Passage, str]]:
    """Each run of passages that follow on within one message or page, as its first passage and its whole text."""
    run: list[Passage] = []
    for passage in passages:
        if run and (passage.key - 1, passage.message, passage.place) != (run[-1].key, run[-1].message, run[-1].place):
            yield run[0], _text_of(run)
            run = []
        run.append(passage)
    if run:
        yield run[0], _text_of(run)


def _text_of(run: list[Passage]) -> str:
    first, *rest = (passage.text for passage in run)
    return first.replace(_AFTER_HEADING, "\n…\n") + "".join(text.rpartition(_AFTER_HEADING)[2] for text in rest)


def day_of(moment: float) -> str:
    day = datetime.fromtimestamp(moment, UTC)
    return f"{day.day} {day:%B %Y}"


def time_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%d %H:%M UTC")
