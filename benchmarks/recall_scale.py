"""The cost of a look-up among 100,000 messages against one among 10,000, with the same questions in turn.

python benchmarks/recall_scale.py [--messages 10000] [--database-url URL]

On SQLite it gives CPU time, which includes the database's. On Postgres, which should be a scratch one, wall time.
"""

import argparse
import asyncio
import random
import statistics
import time

from recall_support import conversation, open_book, sentence

SESSION_MESSAGES = 40
QUESTIONS = 100
TOKENS = 2_000
GOAL = 5


async def main(messages: int, database_url: str | None) -> None:
    chance, clock = random.Random(1), time.perf_counter if database_url else time.process_time
    async with open_book(database_url) as small, open_book(database_url) as large:
        books = {messages: small, 10 * messages: large}
        for size, book in books.items():
            talk = ([sentence(chance, 12) for _ in range(SESSION_MESSAGES)] for _ in range(size // SESSION_MESSAGES))
            started = clock()
            await book.add([conversation(number, texts) for number, texts in enumerate(talk)])
            print(f"Imported {size:,} messages in {clock() - started:.1f} s.")
        costs: dict[int, list[float]] = {size: [] for size in books}
        for _ in range(QUESTIONS):
            question = sentence(chance, 6)
            for size, book in books.items():
                started = clock()
                await book.recall(question, TOKENS)
                costs[size].append(1_000 * (clock() - started))
    for size, milliseconds in costs.items():
        median, tail = statistics.median(milliseconds), statistics.quantiles(milliseconds, n=20)[-1]
        print(f"{size:9,} messages: median {median:.1f} ms, 95th percentile {tail:.1f} ms")
    few, many = map(statistics.median, costs.values())
    print(f"Ten times the messages cost {many / few:.1f} times as much. The goal is at most {GOAL}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--database-url")
    asyncio.run(main(**vars(parser.parse_args())))
