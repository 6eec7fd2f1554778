import pytest

from gridmate.workbook.layout.periods import Period, find_periods, period_named


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021", Period(2021)),
        ("FY21", Period(2021)),
        ("FY 2021", Period(2021)),
        ("'09", Period(2009)),
        ("2020/21", Period(2021)),
        ("2021年", Period(2021)),
        ("2021E", Period(2021, status="forecast")),
        ("FY21A", Period(2021, status="actual")),
        ("Q3 2024", Period(2024, 3)),
        ("3Q24", Period(2024, 3)),
        ("2024 Q3", Period(2024, 3)),
        ("Mar-25", Period(2025, 0, 3)),
        ("marzo 2025", Period(2025, 0, 3)),
        ("2024-12-31", Period(2024, 0, 12, 31)),
        ("31/12/2024", Period(2024, 0, 12, 31)),
        ("12/31/2024", Period(2024, 0, 12, 31)),
        ("Year ended December 31, 2019", Period(2019, 0, 12, 31)),
        ("M30", Period(counts=(("month", 30),))),
        ("Y04F", Period(counts=(("year", 4),), status="forecast")),
        ("Year five", Period(counts=(("year", 5),))),
        ("the third year", Period(counts=(("year", 3),))),
    ],
)
def test_a_period_is_read_in_any_spelling(text, expected):
    assert period_named(text) == expected


@pytest.mark.parametrize("text", ["Revenue", "Marketing", "$2,024", "2024.5", "2020%", "2019 vs 2018", "Month"])
def test_other_texts_name_no_period(text):
    assert period_named(text) is None


def test_parts_that_complete_each_other_are_one_period():
    found = [each.period for each in find_periods("the fourth quarter of 2012 against 2011")]
    assert [period[:2] for period in found] == [(2012, 4), (2011, 0)]
