"""Orders blocks by how well they match some words, how important they are and how new."""

import functools
import math
import time
from collections import Counter
from collections.abc import Collection

from gridmate.store.blocks import StoredBlock
from gridmate.text.words import terms

_HALF_LIFE_SECONDS = 90 * 86_400
# Together under what one rare word gives, so they settle only what the words leave open.
_IMPORTANCE_WEIGHT = 0.1
_FRESHNESS_WEIGHT = 0.2


def most_relevant(
    blocks: list[StoredBlock], wanted: Collection[str], *, only_matches: bool = False
) -> list[StoredBlock]:
    shared = {block.id: _terms(block.content).intersection(wanted) for block in blocks}
    holders = Counter(term for found in shared.values() for term in found)
    now = time.time()

    def score(block: StoredBlock) -> float:
        match = math.fsum(math.log(1 + len(blocks) / holders[term]) for term in shared[block.id])
        freshness = math.pow(0.5, max(now - block.created_at, 0) / _HALF_LIFE_SECONDS)
        return match + _IMPORTANCE_WEIGHT * block.importance + _FRESHNESS_WEIGHT * freshness

    return sorted((block for block in blocks if shared[block.id] or not only_matches), key=score, reverse=True)


@functools.lru_cache(maxsize=20_000)
def _terms(content: str) -> frozenset[str]:
    return frozenset(terms(content))
