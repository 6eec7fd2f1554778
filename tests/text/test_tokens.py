import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from gridmate.errors import Refusal
from gridmate.text import tokens
from gridmate.text.tokens import count_tokens, truncate_to_tokens


def test_counts_o200k_tokens():
    assert count_tokens("") == 0
    assert count_tokens("hello world") == 2
    assert count_tokens("1234567") == 3


def test_splits_text_with_tiktokens_own_pattern(monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert openai_public.o200k_base()["pat_str"] == tokens._PATTERN


@pytest.mark.parametrize("text", ["<|endoftext|>", " " * 1_000_000, "a" * 200_000, "half \ud83d pair"], ids=len)
def test_text_that_upsets_tiktoken_is_counted(text):
    assert 1 < count_tokens(text) <= len(text)


def test_a_long_text_counts_as_its_lines_do():
    line = "Revenue\t1,200\t=B4*(1+C5)\n"
    assert count_tokens(line * 5_000) == count_tokens(line) * 5_000


@settings(deadline=None)
@given(st.text(st.characters(exclude_categories=[]), max_size=60), st.integers(-1, 40))
def test_truncating_gives_a_start_that_fits(text, limit):
    start = truncate_to_tokens(text, limit)
    assert text.startswith(start)
    assert count_tokens(start) <= max(limit, 0)
    assert (start == text) == (count_tokens(text) <= max(limit, 0))


def test_truncating_a_long_text_uses_the_whole_limit():
    assert count_tokens(truncate_to_tokens("Net debt falls.\n" * 20_000, 30_001)) == 30_001


def test_a_damaged_vocabulary_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(tokens, "VOCABULARY", tmp_path / "o200k_base.tiktoken")
    with pytest.raises(Refusal, match="missing or damaged"):
        tokens._load.__wrapped__()
