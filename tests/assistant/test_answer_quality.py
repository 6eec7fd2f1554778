import pytest

from benchmarks.answer_quality import QUESTIONS, expected_figures, gives, run
from gridmate.settings import Settings
from tests.support.wire import context_of


@pytest.mark.parametrize(
    ("text", "figure", "given"),
    [
        ("It is [[DCF!B19=180,937]].", 180_937.44, True),
        ("About $180.9m.", 180_937.44, True),
        ("About 181,000.", 180_937.44, True),
        ("It is 180,950.5.", 180_937.44, False),
        ("About 200,000.", 180_937.44, False),
        ("It grows 8.8% a year.", 0.08769, True),
        ("It grows 9% a year.", 0.08769, False),
        ("See B38.", 38, False),
    ],
)
def test_a_figure_counts_only_if_it_is_rounded_rightly(text, figure, given):
    assert gives(text, figure) == given


async def test_every_question_expects_something():
    for question in QUESTIONS:
        figures = await expected_figures(question)
        assert all(isinstance(figure, float) and figure for figure in figures), question
        assert figures or question["mentions"]


async def test_the_run_tells_right_answers_from_wrong_ones(model):
    value, unbalanced = QUESTIONS[0], next(question for question in QUESTIONS if question["kind"] == "faults")
    model.script = ["[[DCF!B19=180,937]]", "[[DCF!B21=180,937]]", "E16 is typed: [[Balance!E21=-994.9]].", "No idea."]
    results = await run(Settings(**model.settings), [value, value, unbalanced, unbalanced])
    assert [result["faults"] for result in results] == [
        [],
        ["miscites DCF!B21"],
        [],
        ["lacks -994.925", "does not match E16"],
    ]
    assert "41000" in context_of(model.requests[2])
