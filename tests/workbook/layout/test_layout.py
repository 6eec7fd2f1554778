import pytest

from gridmate.context.index import WorkbookIndex
from gridmate.protocol.changes import SetMerges
from gridmate.workbook.addresses import Area
from gridmate.workbook.layout.meaning import kind_of_model
from tests.support.contexts import indexed
from tests.support.grids import addresses, book, edited, fill, put
from tests.support.hard_models import buyout, cap_table, property_fund


def named(*changes):
    """Gives a function from an address to what the cell is called."""
    index = WorkbookIndex.build(book(*changes))
    return lambda cell: tuple(index.naming(1, *Area.parse(cell)[:2]))


def test_a_number_has_its_label_period_and_section_however_far_from_the_corner():
    name = named(
        put("H20", [[None, None, 2025, 2026], ["Costs"], ["Rent", None, 1.5, 2.5], ["Wages", "USD", 3.5, 4.5]])
    )
    assert name("K22") == ("Rent", "2026", "Costs")
    assert name("J23") == ("Wages / USD", "2025", "Costs")


GRID = [[0.08, 14.2, 15.3, 16.6], [0.09, 12.1, 12.8, 13.7], [0.11, 10.3, 10.9, 11.6]]
GROWTH = [0.01, 0.02, 0.03]


@pytest.mark.parametrize(
    ("top", "label", "inside", "edge"),
    [
        ([[], ["Growth", None, *GROWTH]], "WACC", ("WACC 0.09", "Growth 0.03"), ("WACC", "")),
        ([[], [None, None, *GROWTH]], "WACC", ("WACC 0.09", "column 0.03"), ("WACC", "")),
        ([[None, None, "Growth"], [None, None, *GROWTH]], "WACC", ("WACC 0.09", "Growth 0.03"), ("WACC", "")),
        ([[None, "Growth"], [None, 13.7, *GROWTH]], None, ("0.09", "column 0.03"), ("", "")),
    ],
)
def test_a_cell_of_a_sensitivity_grid_pairs_no_name_with_the_other_edges_value(top, label, inside, edge):
    timeline = put("A1", [[None, 2025, 2026, 2027, 2028], ["Sales", 1.5, 2.5, 3.5, 4.5]])
    name = named(timeline, put("A6", [*top, *([label, *row] for row in GRID)]))
    assert (name("E9")[:2], name("B9")[:2]) == (inside, edge)


def test_panels_side_by_side_keep_their_own_labels_and_headings():
    rows = [["Sources", None, None, "Uses"], ["Debt", 60.5, None, "Price", 95.5], ["Equity", 39.5, None, "Fees", 4.5]]
    name = named(put("B2", rows))
    assert (name("C4"), name("F4")) == (("Equity", "", "Sources"), ("Fees", "", "Uses"))


def test_tables_that_touch_are_told_apart_by_their_repeated_headers():
    name = named(
        put("A3", [["Sources", "Amount", "Uses", "Amount"], ["Debt", 60, "Price", 95], ["Equity", 40, "Fees", 5]])
    )
    assert name("D5")[:2] == ("Fees", "Amount")


def test_the_rows_of_a_header_are_joined_and_a_merge_bounds_its_span():
    rows = [[None, "Actual"], [None, 2024, None, 2025], [None, "Q3", "Q4", "Q1", "Q2"], ["Sales", 1.5, 2.5, 3.5, 4.5]]
    name = named(put("A1", rows), SetMerges(sheet="S", ranges=["B1:C1"]))
    assert (name("C4")[1], name("E4")[1]) == ("Actual 2024 Q4", "2025 Q2")


def test_a_row_of_a_schedule_is_known_by_its_number_and_date():
    rows = [["Month", "Date", "Balance"], [None, None, "$"], *([n, None, 900.5 - n] for n in range(1, 7))]
    name = named(put("A1", rows), put("B3", [[45657 + 31 * n] for n in range(6)], "mmm-yy"))
    assert name("C5")[:2] == ("Month 3, Date 2025-03-03", "Balance $")


def test_the_dates_of_a_record_are_not_a_header():
    leases = [put("A1", [["Tenant", "Start", "End", "Rent"], ["Ames", None, None, 10.5], ["Bell", None, None, 20.5]])]
    name = named(*leases, put("B2", [[45000, 46000], [45100, 46100]], "d-mmm-yy"))
    assert (name("C3")[1], name("D3")[:2]) == ("End", ("Bell", "Rent"))


def test_filing_dates_under_a_timeline_do_not_replace_it():
    rows = [[None, 2023, 2024, 2025, 2026], ["Sales", *[1.5] * 4], [], ["Filed"], ["Cash", *[2.5] * 4]]
    name = named(put("A1", rows), put("B4", [[45010, 45385, 45760, 46120]], "d-mmm-yy"))
    assert name("C5")[1] == "2024"


def test_a_timeline_resumes_after_a_small_table():
    rows = [[None, 2023, 2024, 2025], ["Sales", 1.5, 2.5, 3.5], [], ["Case", "Low", "High"], ["Price", 4.5, 5.5], []]
    name = named(put("A1", [*rows, ["Costs", 6.5, 7.5, 8.5]]))
    assert (name("B5")[1], name("B7")[1]) == ("Low", "2023")


def test_a_list_of_single_values_does_not_borrow_a_period():
    rows = [
        [None, 2023, 2024, 2025],
        ["Sales", 1.5, 2.5, 3.5],
        [],
        ["Valuation"],
        ["Equity value", 9.5],
        ["Check", "OK"],
    ]
    name = named(put("A1", rows))
    assert (name("B5"), name("B6")) == (("Equity value", "", "Valuation"), ("Check", "", "Valuation"))


def test_pairs_in_a_row_below_a_timeline_are_each_named_by_their_own_label():
    rows = [
        [None, None, *range(2023, 2029)],
        ["Sales", None, *[1.5] * 6],
        [],
        ["Units", 120, None, "Year 1 NOI", 7.5, "Cap", 0.5],
    ]
    name = named(put("A1", rows))
    assert (name("E4")[:2], name("G4")[:2]) == (("Year 1 NOI", ""), ("Cap", ""))


def test_a_name_may_be_written_over_two_rows():
    name = named(
        put(
            "A1",
            [
                ["Opening", "Total", None, "Closing"],
                ["balance", "payment", "Interest", "balance"],
                [9.5, 3.5, 1.5, 7.5],
            ],
        )
    )
    assert [name(cell)[1] for cell in ("B3", "C3", "D3")] == ["Total payment", "Interest", "Closing balance"]


def test_a_growth_line_is_named_after_the_line_above():
    name = named(put("A1", [[None, 2023, 2024], ["Sales", 1.5, 2.5], ["% growth", None, 0.5]]))
    assert name("C3")[0] == "Sales / % growth"


@pytest.mark.parametrize(("above", "label"), [("EBITDA", "EBITDA / Margin"), ("Costs", "Margin")])
def test_a_margin_belongs_to_a_profit_above_it_and_not_to_a_cost(above, label):
    assert named(put("A1", [["Sales", 9.5], [above, 2.5], ["Margin", 0.25]]))("B3")[0] == label


@pytest.mark.parametrize(
    ("top", "header"),
    [(["Case", "Downside"], ""), (["Active scenario", "Bank case"], ""), (["Scenario", "NPV"], "NPV")],
)
def test_a_chosen_case_does_not_name_the_numbers_beneath_it(top, header):
    assert named(put("A1", [top, ["WACC", 0.09], ["Growth", 0.02]]))("B2")[1] == header


def test_a_sensitivity_grid_beside_a_list_is_named_by_its_edges():
    grid = [[None, 0.08, 0.09, 0.1], *([growth, 31.5, 28.25, 26.5] for growth in (0.01, 0.02, 0.03))]
    name = named(put("A1", [["WACC", 0.09], ["Growth", 0.02], ["Price", 28.25]]), put("D1", grid))
    assert (name("F3")[:2], name("B3")[0]) == (("0.02", "0.09"), "Price")


def test_scale_comes_from_the_nearest_statement():
    rows = [["Plan"], ["USD in thousands"], [], ["Sales", 1.5], ["Debt ($m)", 2.5]]
    index = WorkbookIndex.build(book(put("A1", rows)))
    assert (index.scale(1, 4, 2), index.scale(1, 5, 2)) == (1e3, 1e6)


def test_a_profile_covers_a_table_past_an_empty_row_and_follows_edits():
    rows = [[f"INV-{n}", "North" if n % 3 else "South", n + 0.5] if n != 300 else [] for n in range(1, 701)]
    index = WorkbookIndex.build(book(put("A1", [["Invoice", "Region", "Amount"], *rows])))
    [profile] = index.updated(edited(index.workbook, put("C650", [[-8]]))).sheets[1].profiles
    assert str(profile.area) == "A2:C701"
    assert profile.columns[2].common == {"North": 467, "South": 232}
    assert profile.columns[3][:3] == (699, -8, 700.5)


def test_inputs_outputs_and_checks_are_found():
    rows = [
        ["Growth", 0.1],
        ["Unused", 3],
        ["Sales", ("=100*B1", 10)],
        ["IRR", ("=B3/7", 0.2)],
        ["Check", ("=B3-10", 0)],
    ]
    index = WorkbookIndex.build(book(put("A1", rows), fill("A9:C9", "=1")))
    outputs, inputs, checks = (addresses(index.workbook, blocks) for blocks in index.key_cells)
    assert (outputs, inputs, checks) == (["B4", "B3"], ["B1"], ["B5"])


@pytest.mark.parametrize(("model", "kind"), [(buyout, "LBO"), (property_fund, "property"), (cap_table, "cap table")])
def test_the_kind_of_model_is_told_from_its_labels(model, kind):
    index = indexed(model)
    assert kind_of_model((each.clues for each in index.sheets.values()), mostly_tables=False) == kind
