from hypothesis import given, settings
from hypothesis import strategies as st

from gridmate.memory.prose import cut, gist, quotes


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("ab .\n。", max_size=200), st.integers(3, 50))
def test_pieces_fit_and_join_to_the_text(text, size):
    pieces = list(cut(text, size))
    assert "".join(pieces) == text
    assert all(0 < len(piece) <= size for piece in pieces)


def test_a_cut_falls_after_a_sentence_and_not_in_a_number():
    assert list(cut("Growth is slow. The cap is 3.75x today.", 32)) == ["Growth is slow. ", "The cap is 3.75x today."]


def test_gist_ignores_case_and_punctuation_but_not_figures():
    assert gist("Report in  USD thousands.") == gist("report in usd, thousands")
    assert len({gist(text) for text in ("at 1.5", "at 15", "at -1.5", "at 1.5%", "at > 1.5", "at < 1.5")}) == 6


def test_a_quote_is_whole_words_of_the_text():
    assert quotes("Please, never touch “Actuals”!", 'never touch "Actuals"')
    assert not quotes("The cap is 3.75x", "the cap is 3")
    assert not quotes("Anything", " ")
