import re
from pathlib import Path

import gridmate

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as on Debian 12, `(?:ab)*+` keeps the "a" of a try that failed. `(?>(?:ab)*)` means the same."""
    sources = Path(gridmate.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text(encoding="utf-8"))] == []
