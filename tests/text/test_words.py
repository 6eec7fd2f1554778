import pytest

from gridmate.text.words import terms, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("NetIncome", ["net", "income"]),
        ("SG&A and R & D", ["sga", "and", "rd"]),
        ("P/E", ["pe"]),
        ("FY21, 2016E", ["fy21", "2016e"]),
        ("Week22", ["week", "22"]),
        ("1,250.5 or 3.5", ["1250.5", "or", "3.5"]),
        ("Brink’s", ["brink"]),
        ("Amortización", ["amortizacion"]),
        ("ＥＢＩＴ", ["ebit"]),
        ("営業利益", ["営業", "業利", "利益"]),
        ("कुल राजस्व", ["कुल", "राजस्व"]),
        ("-- ? --", []),
    ],
)
def test_text_is_split_into_words(text, expected):
    assert words(text) == expected


def test_forms_of_a_word_share_a_term_and_empty_words_have_none():
    assert terms("What are the operating receivables?") == terms("operations receivable") == ["oper", "receiv"]


def test_abbreviations_are_not_stemmed():
    assert terms("EPS DPS") == ["eps", "dps"]
