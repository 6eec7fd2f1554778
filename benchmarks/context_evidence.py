"""How often a context holds every cell that a question needs, beside four simple ways of choosing rows.

python -m benchmarks.context_evidence [FOLDER QUESTIONS.jsonl] [--hard tune|report] [--tokens 4000] [--misses]

Each line of the questions is {"workbook": FILE, "question": TEXT, "selection": "Sheet!A1" or null, "earlier": [TEXT],
"kind": TEXT, "gold": [{"cell": "Sheet!B2"}, ...]}. Without a folder, it uses the generated models of
tests/support/hard_models.py: with their own questions, or with --hard, those of hard_questions.tsv.
"""

import argparse
import csv
import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic_core import from_json

from gridmate.context.build import build_context
from gridmate.context.index import WorkbookIndex
from gridmate.context.question import ContextRequest
from gridmate.context.rows import WrittenRow
from gridmate.files.read import read_workbook
from gridmate.text.words import terms
from gridmate.workbook.addresses import Area, Range, Region
from gridmate.workbook.workbook import Workbook
from tests.support.contexts import cells_shown
from tests.support.hard_models import HARD_MODELS

BEST_ROWS = 3
Place = tuple[int, int]


class Case(NamedTuple):
    question: str
    selection: Range | None
    needs: list[Range]
    earlier: Sequence[str] = ()
    kind: str = ""


class Baselines:
    """Each orders whole rows, which are then taken while they fit. They pay for no formulas, headers or outline."""

    def __init__(self, index: WorkbookIndex, budget: int) -> None:
        self.index, self.budget = index, budget
        self.words: dict[Place, set[str]] = {
            (sheet.id, number): set(terms(" ".join([sheet.name, *(v for v in row.values if isinstance(v, str))])))
            for sheet in index.workbook.sheets
            for number, row in sheet.rows()
        }
        self.rows_with = Counter(word for words in self.words.values() for word in words)

    def orders(self, case: Case) -> dict[str, Iterable[Place]]:
        asked, selected = set(terms(case.question)), [self.place(case.selection)] if case.selection else []
        sheet, row = (selected or list(self.words))[0]
        by_words = sorted(self.words, key=lambda place: -self.score(self.words[place] & asked))
        seeds = selected + by_words[:BEST_ROWS]
        return {
            "nearest": sorted(self.words, key=lambda place: (place[0] != sheet, abs(place[1] - row))),
            "from start": self.words,
            "words": by_words,
            "+ precedents": [*seeds, *(place for seed in seeds for place in self.precedents(seed)), *by_words],
        }

    def holds(self, order: Iterable[Place], case: Case) -> bool:
        taken, room = set(), self.budget
        for sheet, number in dict.fromkeys(order):
            index = self.index.sheets[sheet]
            texts, _ = WrittenRow.of(index, number).group(index, frozenset(index.sheet.row(number).columns))
            room -= 2 + sum(tokens for _, tokens in texts.values())
            if room < 0:
                break
            taken.add((sheet, number))
        return taken.issuperset(map(self.place, case.needs))

    def score(self, words: set[str]) -> float:
        return sum(math.log(len(self.words) / self.rows_with[word]) for word in words)

    def place(self, cell: Range) -> Place:
        return self.index.workbook.sheet(cell.sheet).id, cell.area.top

    def precedents(self, place: Place) -> Iterator[Place]:
        for sheet, area in self.index.graph.precedents(Region(place[0], Area.parse(f"{place[1]}:{place[1]}"))):
            yield from ((sheet, number) for number in range(area.top, area.bottom + 1)[:30])


def from_files(folder: Path, questions: Path) -> Iterator[tuple[str, Workbook, list[Case]]]:
    def cell(written: str) -> Range:
        sheet, _, address = written.rpartition("!")
        return Range.parse(written) if sheet.startswith("'") else Range(sheet, Area.parse(address))

    cases = defaultdict(list)
    for entry in map(from_json, filter(None, questions.read_text(encoding="utf-8").split("\n"))):
        selection = cell(entry["selection"]) if entry.get("selection") else None
        needs = [cell(gold["cell"]) for gold in entry["gold"]]
        case = Case(entry["question"], selection, needs, entry.get("earlier", ()), entry.get("kind", ""))
        cases[entry["workbook"]].append(case)
    for name in sorted(cases):
        yield name, read_workbook(folder / name, warn=lambda _: None), cases[name]


def generated() -> Iterator[tuple[str, Workbook, list[Case]]]:
    for make in HARD_MODELS:
        model = make()
        cases = [Case(each.question, each.selection, [cell for cell, _ in each.needs]) for each in model.questions]
        yield make.__name__, model.workbook(), cases


def hard(chosen_set: str) -> Iterator[tuple[str, Workbook, list[Case]]]:
    """The sets have no model in common. Tune on one, and run the other only to report."""
    with Path(__file__).with_name("hard_questions.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["set"] == chosen_set]
    for make in HARD_MODELS:
        model, cases = make(), []
        for row in rows:
            if row["model"] == make.__name__:
                *earlier, question = row["questions"].split(" >> ")
                needs = [model.cell(each)[0] for each in row["needs"].split()]
                cases.append(Case(question, None, needs, earlier, row["kind"]))
        if cases:
            yield make.__name__, model.workbook(), cases


def report(name: str, held: Counter[str], tokens: list[int]) -> None:
    shares = "".join(f"{count / len(tokens):14.0%}" for count in held.values())
    print(f"{name[:36]:36}{len(tokens):10}{shares}{statistics.median(tokens):14,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("questions", nargs="?", type=Path)
    parser.add_argument("--hard", choices=["tune", "report"])
    parser.add_argument("--tokens", type=int, default=4_000)
    parser.add_argument("--misses", action="store_true", help="print each question that Gridmate misses")
    options = parser.parse_args()
    if options.folder and not options.questions:
        parser.error("a folder needs a file of questions")

    methods = ["nearest", "from start", "words", "+ precedents", "Gridmate", "its tokens"]
    print(f"{'workbook':36}{'questions':>10}" + "".join(f"{each:>14}" for each in methods))
    all_held: Counter[str] = Counter()
    all_tokens: list[int] = []
    by_kind: defaultdict[str, list[bool]] = defaultdict(list)
    models = hard(options.hard) if options.hard else generated()
    for name, workbook, cases in from_files(options.folder, options.questions) if options.folder else models:
        index, held, tokens = WorkbookIndex.build(workbook), Counter[str](), []
        baselines = Baselines(index, options.tokens)
        for case in cases:
            selection = [case.selection] if case.selection else []
            request = ContextRequest(case.question, selection, options.tokens, earlier_questions=case.earlier)
            context = build_context(index, request)
            missing = set(case.needs).difference(cells_shown(context.text))
            held.update({method: baselines.holds(order, case) for method, order in baselines.orders(case).items()})
            held["Gridmate"] += not missing
            by_kind[case.kind].append(not missing)
            tokens.append(context.receipt.tokens)
            if missing and options.misses:
                print(f"  {case.question} lacks {', '.join(sorted(map(str, missing)))}")
        report(name, held, tokens)
        all_held.update(held)
        all_tokens += tokens
    report("all", all_held, all_tokens)
    for kind, found in by_kind.items():
        if kind:
            print(f"{kind}: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
