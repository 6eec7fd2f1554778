import pytest
from hypothesis import given
from hypothesis import strategies as st

from gridmate.errors import Refusal
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, Area, Range, parse_ranges, quote_sheet

rows, columns = st.integers(1, MAX_ROWS), st.integers(1, MAX_COLUMNS)


@pytest.mark.parametrize(
    ("text", "area"),
    [
        ("B4", (4, 2, 4, 2)),
        ("$b$4:d9", (4, 2, 9, 4)),
        ("D9:B4", (4, 2, 9, 4)),
        ("3:5", (3, 1, 5, MAX_COLUMNS)),
        ("C:D", (1, 3, MAX_ROWS, 4)),
        (" XFD1048576 ", (MAX_ROWS, MAX_COLUMNS, MAX_ROWS, MAX_COLUMNS)),
    ],
)
def test_areas_read_as_in_excel(text, area):
    assert Area.parse(text) == area


@pytest.mark.parametrize("text", ["", "A", "7", "A0", "XFE1", "A1048577", "A1:B", "A1:", ":", "A1:B2:C3", "A١"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(Refusal, match="not an address"):
        Area.parse(text)


@pytest.mark.parametrize("name", ["Cash flow", "2026", "A1", "R1C1", "TRUE", "P&L", "a-b"])
def test_names_that_excel_quotes_are_quoted(name):
    assert quote_sheet(name) == f"'{name}'"


@given(st.text(min_size=1).filter(lambda name: name == name.strip()), rows, columns, rows, columns)
def test_any_range_reads_back_as_it_was_written(sheet, top, left, bottom, right):
    written = Range(sheet, Area(min(top, bottom), min(left, right), max(top, bottom), max(left, right)))
    assert Range.parse(str(written)) == written


def test_list_items_without_a_sheet_are_on_the_sheet_before_them():
    assert list(map(str, parse_ranges("'Q1, Q2'!B2:D9,F2,Inputs!A1"))) == ["'Q1, Q2'!B2:D9", "'Q1, Q2'!F2", "Inputs!A1"]


@given(st.text("AZx019$:!', "))
def test_any_text_is_read_or_refused(text):
    try:
        ranges = parse_ranges(text, "S")
    except Refusal:
        return
    assert all(1 <= area.top <= area.bottom <= MAX_ROWS and area.right <= MAX_COLUMNS for _, area in ranges)
