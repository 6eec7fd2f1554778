import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gridmate.assistant.citations import Evidence, basis
from gridmate.memory.replies import for_history, for_recall
from gridmate.protocol.changes import (
    CellError,
    DropSheet,
    InsertOrDelete,
    RenameSheet,
    SetCells,
    SetSheet,
)
from tests.support.checked_reply import CheckedReply, result_of
from tests.support.edited_book import EditedBook
from tests.support.grids import put

WHAT_IF = """If, in a copy of the workbook:
In!B1 "Rate": 9% → 10.5%
Then:
Out!B2 "Value, 2027": 1100 → 942.857143 (-157.143, -14.29%)"""
CALL = '{"set":[{"cell":"In!B1","value":0.105}],"watch":["Out!B2"]}'


def formula(text, value):
    return SetCells(sheet="Out", at="B2", values=[[value]], formulas=[[text]])


@pytest.fixture
def book():
    book = EditedBook(
        {
            "In": [["Rate", 0.09], ["Cash", 99], ["Other rate", 0.09]],
            "Out": [["USD thousands"], ["Value"]],
            "P": [["USD thousands", "FY24", "FY25", "FY26"], ["Sales", 1200, 1296, 1452], ["Costs", 700, "n/a", 0]],
        }
    )
    book.edit(formula("=In!B2/In!B1", 1100))
    return book


def what_if(book, text):
    return CheckedReply(book, text, result_of(book, "what_if", WHAT_IF, CALL))


@pytest.mark.parametrize(
    ("mark", "status"),
    [
        ("942.86 from what_if", "ok"),
        ("$0.94m from what-if", "ok"),
        ("(157) from what_if", "ok"),
        ("-14.3% from what_if", "ok"),
        ("942.87 from what_if", "wrong"),
        ("-943 from what_if", "wrong"),
        ("943k from what_if", "ok"),
        ("$943m from what_if", "unchecked"),
        ("2027 from what_if", "wrong"),
        ("157 from what_if", "unchecked"),
        ("10.5% from what_if", "unchecked"),
        ("942.86 from sweep", "unchecked"),
    ],
)
def test_figure_is_looked_for_in_the_results_of_the_tool_that_it_names(book, mark, status):
    assert what_if(book, f"[[{mark}]]").statuses == [status]


def test_what_if_figure_is_never_the_cells_value_and_is_no_citation(book):
    reply = what_if(book, "[[942.86 from what_if]], [[Out!B2=942.86]], [[Out!B2=1,100]]")
    assert [citation.status for citation in reply.now.citations] == ["wrong", "ok"]
    [figure] = reply.now.figures
    heading, setting, _, outcome = WHAT_IF.split("\n")
    assert figure.lines == ["The call", heading, setting, outcome]


def test_brackets_in_a_tools_result_are_no_minus(book):
    moved = result_of(book, "bridge", "Out!B2: 80 → 97.2 (+17.2)\nIn!B1: 9% → 10.5% (+1.5 points)")
    text = "[[+17.2 from bridge]] [[-17.2 from bridge]] [[150 bps from bridge]]"
    assert CheckedReply(book, text, moved).statuses == ["ok", "wrong", "ok"]


@pytest.mark.parametrize(
    ("sql", "status"),
    [
        ("SELECT 73.26", "unchecked"),
        ("SELECT 73+0.26", "unchecked"),
        ("SELECT round(sqrt(5367), 2)", "unchecked"),
        ("SELECT 100 - 26.74 FROM Out", "unchecked"),
        ("SELECT round((36 + 0.63) * 2, 2) FROM Out", "unchecked"),
        ("SELECT sum(x) * 2 + 0.26 FROM Out", "ok"),
    ],
)
def test_number_that_the_model_put_into_a_call_or_worked_out_there_proves_nothing(book, sql, status):
    read = "\nRead Out!A1:B2." if "FROM" in sql else ""
    echo = result_of(book, "query", f"x\n73.26{read}", f'{{"sql":"{sql}"}}')
    assert CheckedReply(book, "[[73.26 from query]]", echo).statuses == [status]


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (put("In!B2", [[100]]), "stale"),
        (formula("=In!B2/In!B3", 1100), "stale"),
        (formula("=In!B2/In!B1+0", 1100), "stale"),
        (put("Out!B2", [[1100]]), "stale"),
        (InsertOrDelete(op="delete", sheet="In", range="2:2"), "stale"),
        (DropSheet(sheet="In"), "stale"),
        (SetSheet(sheet="In", excluded=True), "unchecked"),
        (put("In!B3", [[0.2]]), "ok"),
        (put("P!B2", [[1]]), "ok"),
        (put("In!B2", [[99.0]]), "ok"),
        (InsertOrDelete(op="insert", sheet="In", range="2:4"), "ok"),
        (InsertOrDelete(op="insert", sheet="Out", range="A:A"), "ok"),
        (RenameSheet(sheet="In", to="Key inputs"), "ok"),
    ],
)
def test_result_goes_stale_only_when_a_cell_that_feeds_it_changes(book, change, status):
    reply = what_if(book, "[[942.86 from what_if]]")
    book.edit(change)
    assert reply.statuses == [status]
    assert bool(reply.now.figures[0].lines) == (status != "unchecked")


def test_result_is_right_again_once_its_input_is_changed_back(book):
    reply = what_if(book, "[[942.86 from what_if]]")
    book.edit(put("In!B2", [[100]]))
    assert reply.plain == "942.86 (OUT OF DATE: from what if; its inputs have changed)"
    book.edit(put("In!B2", [[99]]))
    assert reply.plain == "942.86 (from what if)"


@pytest.mark.parametrize("table", ["p", '\\"P!A1:D9\\"'])
def test_query_rests_on_the_sheet_or_range_that_it_names(book, table):
    call = f'{{"sql":"SELECT sum(FY24) FROM\\n{table}"}}'
    reply = CheckedReply(book, "[[1,900 from query]]", result_of(book, "query", "sum\n1900", call))
    book.edit(put("In!B1", [[1]]), InsertOrDelete(op="insert", sheet="P", range="1:1"))
    assert reply.statuses == ["ok"]
    book.edit(put("P!A5", [["Tax", 5]]))
    assert reply.statuses == ["stale"]


def test_result_over_too_many_cells_is_unchecked_after_any_edit(book, monkeypatch):
    monkeypatch.setattr(basis, "MAX_CELLS", 5)
    reply = CheckedReply(book, "[[1,900 from query]]", result_of(book, "query", "sum\n1900", '{"sql":"FROM P"}'))
    assert reply.statuses == ["ok"]
    book.edit(put("P!B2", [[1]]))
    assert reply.statuses == ["unchecked"]


def test_past_values_and_documents_outlast_edits_and_no_words_of_a_document_are_kept(book):
    changes = result_of(book, "changes", 'In!B1 "Rate": 8% → 9%', is_past=True)
    document = Evidence("document", "Term sheet", "Page 2: Fees are low.\nPage 7: The cap is 4.5x,\nto 30 June 2027.")
    text = "[[8% from changes]] [[4.5x from document]] [[30 June 2027 from document]] [[7 from document]]"
    reply = CheckedReply(book, text, changes, document)
    book.edit(put("In!B1", [[0.2]]))
    assert reply.statuses == ["ok", "ok", "ok", "wrong"]
    assert [figure.lines for figure in reply.now.figures[1:3]] == [["Term sheet", "Page 7"]] * 2


def test_a_documents_figure_counts_in_the_units_stated_above_it(book):
    pages = (
        "Page 1: Staff 3,100\nPage 2: All amounts in EUR thousands\nRevenue | 4,200\nA fee of $5 million\nCost | 900"
    )
    quotes = ["€4.2m", "4,200", "€0.9m", "$5m", "€4.2bn", "3.1m"]
    text = " ".join(f"[[{quote} from document]]" for quote in quotes)
    reply = CheckedReply(book, text, Evidence("document", "Accounts", pages))
    assert reply.statuses == ["ok", "ok", "ok", "ok", "wrong", "wrong"]


@pytest.mark.parametrize(
    ("mark", "status", "note"),
    [
        ("8.0% from P!C2/P!B2-1", "ok", None),
        ("10.0% from (P!D2/B2)^(1/2)-1", "ok", None),
        ("$0.5m from P!B2 − P!B3", "ok", None),
        ("1,316 from average(P!B2:D2)", "ok", None),
        ("700 from SUM(P!B3:D3)", "ok", None),
        ("1,320 from P!B2*(1+10%)", "ok", None),
        ("8.5% from P!C2/P!B2-1", "wrong", "gives 8.0%"),
        ("1 from P!B2/P!D3", "wrong", "gives no number"),
        ("1,296 from P!C2-P!C3", "wrong", "gives no number"),
        ("1 from No!B2+1", "wrong", "no such cell"),
        ("96 from P!B2-P!C2", "unchecked", "sign or scale differs"),
        ("73.26 from P!B2*0+73.26", "unchecked", "uses a number with no source"),
        ("4 from 2+2", "unchecked", "uses a number with no source"),
        ("5 from NPV(0.1,P!B2:D2)", "unchecked", "not simple arithmetic"),
        ("-4 from -P!B2^2", "unchecked", "not simple arithmetic"),
    ],
)
def test_arithmetic_is_worked_from_the_cells(book, mark, status, note):
    [figure] = CheckedReply(book, f"[[{mark}]]", question="And with 10% more?").now.figures
    assert (figure.status, figure.note) == (status, note)


def test_arithmetic_follows_its_cells_and_says_what_it_gives_now(book):
    reply = CheckedReply(book, "[[8.0% from P!C2/B2-1]]")
    book.edit(InsertOrDelete(op="insert", sheet="P", range="1:1"), RenameSheet(sheet="P", to="P L"))
    assert reply.plain == "8.0% ('P L'!C3/'P L'!B3-1)"
    assert reply.now.figures[0].lines == ["'P L'!C3: Sales, FY25", "'P L'!B3: Sales, FY24"]
    for change, status, note in [
        (put("'P L'!C3", [[1320]]), "stale", "now gives 10.0%"),
        (put("'P L'!C3", [[CellError("#N/A")]]), "stale", "now gives no number"),
        (SetSheet(sheet="P L", excluded=True), "unchecked", "sheet excluded"),
        (DropSheet(sheet="P L"), "stale", "a cell was deleted"),
    ]:
        book.edit(change)
        assert [(figure.status, figure.note) for figure in reply.now.figures] == [(status, note)]


def test_arithmetic_on_a_results_figure_goes_stale_with_it(book):
    reply = what_if(book, "[[257 from P!B2-942.86]] below sales, at [[942.86 from what_if]]")
    assert reply.statuses == ["ok", "ok"]
    book.edit(put("In!B2", [[100]]))
    assert reply.statuses == ["stale", "stale"]


def test_nothing_that_rests_on_a_value_that_was_not_recalculated_is_ok(book):
    book.edit(put("In!B2", [[100]]), calculated=False)
    reply = what_if(book, "[[Out!B2=1,100]] [[2,200 from Out!B2*2]] [[942.86 from what_if]] [[2,400 from P!B2*2]]")
    assert [(citation.status, citation.unchecked) for citation in reply.now.citations] == [
        ("stale", "not recalculated")
    ]
    assert reply.statuses == ["unchecked", "unchecked", "ok"]


@pytest.mark.parametrize(
    ("text", "unbacked"),
    [
        ("Value falls by 17, to **$84.2m** (-16.8%), or 8.5x EBITDA.", ["17", "$84.2m", "(-16.8%)", "8.5x"]),
        ("| FY25 | 2026 | 2027E |\n|---|---:|---|\n| 1,296 | 450 | (35) |", ["1,296", "450", "(35)"]),
        ("It is 450 in 2025, 1.234,5 € later, and 30 EUR a share. It fell by 7.", ["450", "1.234,5", "30", "7"]),
        ("Margins of 20%-25% for 12 years, and 3,400 units.", ["20%", "25%", "3,400"]),
        ("In May 35% was sold, in year 3 12.5 more; note 40% is debt.", ["35%", "12.5", "40%"]),
        ("1. First, 3 of 12 checks fail.\n12) Then 1,930 cells in 14 sheets.\n### 2.1 Debt\n(1) a, (2) b", []),
        ("Rows 12 to 18, 21 and 40 of P!B2:D9, row 245, B22, P!3:15, version 17, pages 14-16, clause 4.2.", []),
        ("From 2024 to 2030, FY2025/26, 2025–27, Q3 2025, 31 December 2025, Dec 31, Jun-26, 2026-06-30 at 14:05.", []),
        ("A 10-year bond, IFRS 16, the S&P 500, Year 10, scenario 2, 30/06/2026, the 21st, 10 or 15 rows.", []),
        ('`=B4*1.05` and\n```\nx = 12.5\n\ny = 99%\n```\n[a](https://a.example/1.5) and "Up 5% case".', []),
        ("At your 10.5% and 2,500, or 11.5%: [[P!B2=1,200]], and 1,200 it stays.", []),
        ("It is [[P!B2=1,250]], and 1,250 it stays.", ["1,250"]),
    ],
)
def test_only_figures_that_nothing_backs_are_marked(book, text, unbacked):
    tried = result_of(book, "sweep", "", '{"values":[0.095,0.115]}')
    figures = CheckedReply(book, text, tried, question="Try WACC at 10.5 and capex of 2500").now.figures
    assert [figure.quoted for figure in figures] == unbacked
    assert all(text.startswith(figure.written, figure.start) for figure in figures)


def test_model_is_told_which_of_its_earlier_figures_were_wrong(book):
    reply = what_if(book, "[[In!B1=9%]], [[In!B1=12%]], [[900 from what_if]]").stored
    note = "[wrong: it failed Gridmate's check]"
    assert for_history(reply) == f"[[In!B1=9%]], [[In!B1=12%]] {note}, [[900 from what_if]] {note}"
    assert for_recall(reply) == f"9% (In!B1), 12% (In!B1) {note}, 900 (from what_if) {note}"


PIECES = [*"()+-*/^%,.:'_ 0129e\n`", "P!B2", "P!B2:D3", "C2", "SUM(", "ABS(", "e999", "]] [[7 from ", "what_if", "٣"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)))
def test_any_figure_can_be_judged_and_written_out(pieces):
    book = EditedBook({"P": [[], [1, 1e308, 1e308]]})
    reply = what_if(book, "[[1e308 from " + "".join(pieces) + "]]")
    assert "stale" not in reply.statuses
    assert all(figure.plain in reply.plain for figure in reply.now.figures)
