"""The share of questions whose evidence is recalled within a budget, against sending the newest messages that fit.

python benchmarks/recall_evidence.py [--tokens 2000]

The 30 exchanges and questions of recall_facts.tsv are model-written and model-labelled. They are planted in 600
generated messages that use the same financial terms.
"""

import argparse
import asyncio
import csv
import random
from collections import Counter
from itertools import accumulate
from pathlib import Path

from recall_support import conversation, open_book, sentence

from gridmate.text.tokens import count_tokens

SEEDS = 5
SESSIONS, MESSAGES = 24, 25


def planted(facts: list[dict[str, str]], chance: random.Random) -> list[list[str]]:
    talk = [[sentence(chance, chance.randint(6, 18)) for _ in range(MESSAGES)] for _ in range(SESSIONS)]
    places = [(session, place) for session in talk for place in range(0, MESSAGES - 1, 2)]
    for fact, (session, place) in zip(facts, chance.sample(places, len(facts)), strict=True):
        session[place : place + 2] = fact["asked"], fact["said"]
    return talk


async def main(tokens: int) -> None:
    with Path(__file__).with_name("recall_facts.tsv").open(encoding="utf-8") as file:
        facts = list(csv.DictReader(file, delimiter="\t"))
    asked, recalled, newest, largest = Counter[str](), Counter[str](), Counter[str](), 0
    for seed in range(SEEDS):
        talk = planted(facts, random.Random(seed))
        backwards = [text for session in talk for text in session][::-1]
        fitting = backwards[: sum(total <= tokens for total in accumulate(map(count_tokens, backwards)))]
        async with open_book() as book:
            await book.add([conversation(number, session) for number, session in enumerate(talk)])
            for fact in facts:
                text = await book.recall(fact["question"], tokens)
                largest = max(largest, count_tokens(text))
                for kind in (fact["kind"], "all"):
                    asked[kind] += 1
                    recalled[kind] += fact["said"] in text
                    newest[kind] += fact["said"] in fitting
    print(f"{'question':10}{'asked':>7}{'recall':>8}{'newest':>8}")
    for kind in sorted(asked, reverse=True):
        print(f"{kind:10}{asked[kind]:7}{recalled[kind] / asked[kind]:8.0%}{newest[kind] / asked[kind]:8.0%}")
    print(f"The largest recall had {largest:,} of {tokens:,} tokens.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=2_000)
    asyncio.run(main(parser.parse_args().tokens))
