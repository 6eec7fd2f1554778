"""Questions in other languages, in other words, in several parts, and those that follow on from others."""

from datetime import date
from itertools import product

import pytest

from gridmate.context.index import WorkbookIndex
from gridmate.context.question import Question
from gridmate.context.terms import question_in_english
from gridmate.protocol.changes import SetNotes
from gridmate.workbook.layout.periods import Period
from tests.support.contexts import context_for, indexed, shows
from tests.support.grids import book, put
from tests.support.hard_models import buyout, property_fund

# So tight that only what is ranked first fits.
BUDGET = 500


def read(text):
    return Question.read(text, {}, date(2026, 6, 15))


def first_row(index, question, *earlier):
    piece = context_for(index, question, budget=BUDGET, earlier_questions=earlier).receipt.pieces[0]
    return piece.label


@pytest.mark.parametrize(
    ("question", "english"),
    [
        ("Quel est le chiffre d'affaires en 2027 ?", "revenue 2027 ?"),
        ("Wie hoch ist der Zinsaufwand im 2. Quartal?", "interest expenses quarter 2?"),
        ("¿Cuál es la deuda a largo plazo?", "¿ debt long term?"),
        ("Каковы запасы в 2027 году?", "inventory 2027 year?"),
        ("2027年3月的净利润是多少", "2027-3 net profit"),
        ("Wie hoch sind die Mieteinnahmen?", "rent revenue?"),
        ("Quelle est la marge prévue ?", "margin forecast ?"),
        ("Jaka jest marża brutto?", "margin gross?"),
        ("Qual foi a despesa com juros?", "expenses interest?"),
        ("Umsatz T3 2027", "revenue Q3 2027"),
        ("Comment est calculé le TRI ?", "calculated irr ?"),
    ],
)
def test_a_foreign_question_is_put_into_english_words(question, english):
    assert question_in_english(question, {}) == english


@pytest.mark.parametrize(
    "question",
    [
        "What is the provision for Nestlé in the plan?",
        "Los Angeles rent against La Jolla and El Paso",
        "stocks location",
        "fine due date",
        "Why is it so?",
        "AR in FY27",
    ],
)
def test_an_english_question_is_left_as_it_is(question):
    assert question_in_english(question, {}) == question


def test_an_english_question_finds_a_foreign_label_and_its_own_language_does_too():
    labels = ["Umsatzerlöse", "Materialaufwand", "Personalaufwand", "Abschreibungen", "Jahresüberschuss"]
    filler = ([f"Konto {n}", n + 0.5] for n in range(200))
    index = WorkbookIndex.build(book(put("A1", [*filler, *([label, 1.5] for label in labels)])))
    assert first_row(index, "What is net income?") == "Jahresüberschuss"
    assert first_row(index, "How high are staff costs?") == "Personalaufwand"
    assert first_row(index, "Wie hoch ist der Materialaufwand?") == "Materialaufwand"
    assert first_row(index, "Quels sont les amortissements ?") == "Abschreibungen"


@pytest.mark.parametrize(
    ("earlier", "follow_up", "period"),
    [
        ("Sales in 2027?", "and the year after?", Period(2028)),
        ("Sales in 2027?", "and two years before that?", Period(2025)),
        ("Sales in 2027?", "und im Vorjahr?", Period(2026)),
        ("Sales in 2027?", "et l'année suivante ?", Period(2028)),
        ("Sales in 2027?", "and the next one?", Period(2028)),
        ("Sales in 2027?", "and costs?", Period(2027)),
        ("Sales in December 2027?", "and the month after?", Period(2028, month=1)),
        ("Sales in December 2027?", "e a settembre?", Period(2027, month=9)),
        ("Sales in Q1 2027?", "and the previous quarter?", Period(2026, 4)),
        ("Sales in Q1 2027?", "and in 2029?", Period(2029, 1)),
        ("Sales in month 12?", "and a year later?", Period(counts=(("month", 24),))),
        ("Sales in month 12?", "and 24?", Period(counts=(("month", 24),))),
        ("Sales in FY24?", "and 25?", Period(2025)),
        ("Sales in H2 2027?", "and the next half?", Period(2028, 2)),
        ("Sales in 2027?", "and the next three years?", Period(2029)),
        ("Sales in month 12?", "and the previous two months?", Period(counts=(("month", 10),))),
    ],
)
def test_a_follow_up_moves_or_keeps_the_period(earlier, follow_up, period):
    question = read(follow_up)
    assert question.follows_on
    assert period in question.after(read(earlier)).meant


@pytest.mark.parametrize(
    ("question", "period"),
    [
        ("Sales in 2027 and the year before", Period(2026)),
        ("Sales in the last quarter of 2027", Period(2027, 4)),
        ("Ventas del segundo semestre de 2027", Period(2027, 3)),
        ("Omzet in mei 2027", Period(2027, month=5)),
        ("Ricavi nel mese 14", Period(counts=(("month", 14),))),
        ("Umsatz nächstes Jahr", Period(2027)),
        ("sales next yr", Period(2027)),
        ("cash after 18 mths", Period(counts=(("month", 18),))),
        ("What is the balance in five years?", Period(counts=(("year", 5),))),
    ],
)
def test_a_period_is_read_in_any_wording(question, period):
    assert period.terms()[-1] in read(question).terms


@pytest.mark.parametrize(
    ("follow_up", "years"),
    [
        ("Why is it higher than in 2025?", [2025, 2027]),
        ("How does that compare with two years earlier?", [2025, 2027]),
        ("and the change since 2025?", [2025, 2027]),
        ("und im Vergleich zu 2025?", [2025, 2027]),
        ("and in 2025?", [2025]),
    ],
)
def test_a_follow_up_that_compares_has_both_periods(follow_up, years):
    assert [period.year for period in read(follow_up).after(read("Sales in 2027?")).meant] == years


def test_a_follow_up_keeps_its_own_parts():
    question = read("and goodwill, capex and inventory?").after(read("Sales in 2027?"))
    assert [question.words[min(part)] for part in question.parts] == list(read("goodwill capex inventory").words)


def test_a_chain_of_follow_ups_swaps_the_entity_and_then_moves_the_period():
    talk = ["What is Harrow's insurance in March 2027?", "same for Oxted?"]
    context = context_for(indexed(property_fund), "and a year later?", budget=BUDGET, earlier_questions=talk)
    assert context.receipt.pieces[0].range.startswith("P14x!B9")
    assert shows(context, "P14x!AQ9")


def test_a_new_question_is_not_taken_for_a_follow_up():
    assert first_row(indexed(buyout), "What are the financing fees?", "Harrow's materials in 2030?") == "Financing fees"


def test_each_part_of_a_question_gets_its_cells():
    question = "Give me Fulham's units shipped in 2027, the mandatory amortization of the seller note in 2030, and cash"
    assert shows(context_for(indexed(buyout), question, budget=700), "Segments!N52", "Debt!Q53", "Ops!N21")


@pytest.mark.parametrize(
    ("question", "label"),
    [
        ("What is RONA?", "Return on net assets"),
        ("value of new business", "VNB"),
        ("ECL?", "Less: expected credit loss"),
        ("d/e", "Debt to equity"),
    ],
)
def test_initials_and_their_words_find_each_other(question, label):
    labels = ["Return on net assets", "VNB", "Less: expected credit loss", "Debt to equity"]
    labels += (f"Line {n}" for n in range(200))
    assert first_row(WorkbookIndex.build(book(put("A1", [[each, 1.5] for each in labels]))), question) == label


def with_news(*changes):
    news = [[f"Analysts' comments on the model of growth, story {n}"] for n in range(300)]
    model = [["Growth", 0.05], ["Net income", ("=B1*100", 5)]]
    return WorkbookIndex.build(book(put("News!A1", news), put("A1", model), *changes))


def test_a_models_row_comes_before_pasted_text_with_the_same_words():
    assert first_row(with_news(), "What do the analysts say of growth in the model?") == "Growth"


@pytest.mark.parametrize("question", ["Which comments are in the model?", "Welche Kommentare gibt es im Modell?"])
def test_the_words_that_ask_for_a_layer_find_it_and_match_no_rows(question):
    notes = SetNotes(sheet="S", items=[{"range": "B1", "text": "From the board"}])
    context = context_for(with_news(notes), question, budget=2_000)
    assert "From the board" in context.text
    assert not [piece for piece in context.receipt.pieces if piece.reason == "matched" and "News" in piece.range]


def test_words_that_match_nothing_get_the_main_lines_in_the_asked_period():
    context = context_for(indexed(buyout), "Xyzzy plugh in 2031?", budget=1_500)
    assert shows(context, "Returns!K9", "Ops!R7", "Ops!R13", "Ops!R18", "Debt!R63")
    assert not shows(context, "Ops!M15")


def test_a_header_gains_nothing_by_spelling_out_its_dates():
    years = [2025, 2026, 2027]
    plain = put("Plan!A1", [[None, *years], ["Pension", 1.5, 2.5, 3.5]])
    spelt_out = put("Filing!A1", [[None, *(f"Dec 31 {year}" for year in years)], ["Pension and other", 4.5, 5.5, 6.5]])
    filler = put("A1", [[f"Line {n}", n + 0.5] for n in range(200)])
    assert first_row(WorkbookIndex.build(book(filler, plain, spelt_out)), "Pension in 2026?") == "Pension"


def test_in_doubt_a_label_with_one_of_the_words_comes_before_the_main_lines():
    lines = [
        [f"Revenue of {first}{second}", (f"=B{n}", 1.5)]
        for n, (first, second) in enumerate(product("bcdfg", "aeiou"), 1)
    ]
    notes = [["Zeppelin hangar", 2.5], [None, None], *([f"Line {n}", n + 0.5] for n in range(200))]
    index = WorkbookIndex.build(
        book(put("A1", [["Start", 1.5], *lines]), put("Notes!A1", [*notes, ["Moorings and other sundry dues", 7.25]]))
    )
    assert shows(context_for(index, "Xyzzy plugh frobs of the zeppelin hangar moorings?", budget=350), "Notes!B203")


def test_a_question_that_is_answered_leaves_most_of_a_large_budget_unspent():
    context = context_for(indexed(property_fund), "Epsom insurance in March 2027", budget=12_000)
    assert shows(context, "P05x!AE9")
    assert context.receipt.tokens < 5_000
