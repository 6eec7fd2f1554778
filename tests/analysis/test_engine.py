"""Forms that the engine gets wrong by itself. The values are Excel's, worked out by hand."""

import pytest

from gridmate.analysis.engine.calculation import Calculation
from gridmate.analysis.engine.calls import parse
from gridmate.analysis.engine.loading import FileFacts
from gridmate.analysis.engine.mending import NEVER_MENDED, TAKING_RANGES_RIGHTLY
from gridmate.analysis.engine.paths import find_paths
from gridmate.analysis.engine.workers import own_engine
from gridmate.protocol.changes import CellError, SetHidden, SetTables
from gridmate.workbook.dependencies.graph import Graph
from tests.support.grids import book, fill, names, put, region

DATA = [
    put("A1", [[1, "a", 10, "S"], [2, "b", 20, "T"], [3, "a", 40], [4, "c", 80]]),
    put("T!A1", [["Key", "Amount"], ["a", 100], ["b", 200]]),
    SetTables(tables=[{"name": "Sales", "sheet": "T", "range": "A1:B3"}]),
    SetHidden(sheet="S", items=[{"range": "2:2"}]),
    SetHidden(sheet="T", items=[]),
    names(Amounts="=S!$C$1:$C$4", Fact="=LAMBDA(n,IF(n=0,1,n*Fact(n-1)))", Dice="=RANDBETWEEN(1,6)"),
]


@pytest.fixture(scope="module")
def engine():
    with own_engine(600) as timed:
        yield timed


def calculated(engine, *changes, at="H9", may_spill=True):
    """The cell's value, or why it has none. Only what its formula is found to read is loaded."""
    workbook = book(*DATA, *changes)
    graph, cell = Graph.build(workbook), region(workbook, at)
    place = (cell.sheet, *cell.area[:2])
    paths = find_paths(graph, [run.region for run in graph.runs()], [cell])
    calculation = Calculation(engine, [workbook], graph, paths, changed=[place], facts=FileFacts(lambda _: may_spill))
    computed = calculation.computed()
    return (calculation.faults | computed.faults).get(place) or computed.values[place]


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ('=SUMPRODUCT(2^ROW(INDIRECT("1:"&A3))*C1:C3)', 420),
        ('=SUMPRODUCT(ROW(INDIRECT("1:3")))', 6),
        ('=SUMPRODUCT(ROW(INDIRECT("8:10")))+SUMPRODUCT(ROW(OFFSET(H8,0,0,2)))', 44),
        ("=SUMPRODUCT(ROW(INDEX(A:A,2):INDEX(A:A,4)))", 9),
        ("=SUMPRODUCT(LET(x,{1,2},x*2))", 6),
        ("=SUMPRODUCT(N(OFFSET(C1,{0,2},0)))", 50),
        ('=SUMPRODUCT(SUBTOTAL(103,OFFSET(A1,ROW(A1:A4)-1,0)),--(B1:B4<>"c"))', 2),
        ('=SUMPRODUCT(COUNTIF(INDIRECT(D1:D2&"!A1:B4"),{"a","c"}))', 4),
        ("=SUMPRODUCT(LOOKUP(A1:A3,{0,2},{10,20}))", 50),
        ('=LOOKUP(2,1/(B1:B4="a"),C1:C4)', 40),
        ('=IF(A1=1,MAXIFS(C1:C4,B1:B4,"a",A1:A4,"<>9"))', 40),
        ("=SUMPRODUCT(RANK(C1:C2,C1:C4))", 7),
        ('=SUMPRODUCT(CODE(MID("abc",ROW(1:3),1)))', 294),
        ("=SUBTOTAL(109,INDEX(A1:C4,0,3))", 130),
        ('=SUMIF(B1:B4,"a",C1:C2)', 50),
        ('=SUMIF(B1:B4,"a",C1)', 50),
        ('=SUMIF(A1:A4,">2",)', 7),
        ("=SUM(A1:INDEX(C1:C4,1))+COUNTA(A2:INDEX(C:C,2))", 14),
        ('=SUM(INDIRECT("amounts"),INDIRECT("Sales[Amount]"))', 450),
        ('=SUM(INDIRECT(ADDRESS(2,2,,,"T")&":"&ADDRESS(3,2,,,"T")))', 300),
        ("=SUM(SEQUENCE(,3))", 6),
        ("=Fact(A4)", 24),
        ('=LEN(" a"&CHAR(13))&"<_x0041_>"', "3<_x0041_>"),
    ],
)
@pytest.mark.parametrize("may_spill", [True, False], ids=["as typed today", "as in an older file"])
def test_a_form_that_the_engine_gets_wrong_is_mended(engine, formula, value, may_spill):
    assert calculated(engine, put("H9", [[formula]]), may_spill=may_spill) == value


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("=SUM(VLOOKUP(A1:A2,A1:C4,{1,3},0))", 33),
        ("=LET(days,SEQUENCE(2),SUM(WORKDAY(45306,days)))", 90615),
        ("=FILTER(A1:A4,A1:A4>9)", CellError("#CALC!")),
    ],
)
def test_a_formula_that_may_spill_works_on_whole_arrays(engine, formula, value):
    assert calculated(engine, put("H9", [[formula]])) == value


def test_an_older_formula_takes_one_cell_of_a_range(engine):
    assert calculated(engine, put("H3", [["=VLOOKUP(3,A1:C4,A1:A4,0)+Amounts"]]), at="H3", may_spill=False) == 80


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ('=IFERROR(SUMIF(C1:C4,"<>#N/A"),0)', "an error as a criterion of SUMIF"),
        ("=RANK(C1,(C1,C3:C4))", "gives RANK several ranges"),
        ("=SUM(OFFSET(A1,{1},0))", "gives OFFSET an array"),
        ("=LOOKUP(4,A1:A4,C1:C2)", "fewer results"),
        ("=ROWS(UNIQUE(B:B))", "a whole row or column"),
        ("=TREND(C1:C4,,5)", "leaves an argument of TREND empty"),
        ('=CELL("filename",A1)', "only Excel knows"),
        ("=FORMULATEXT(A1)", "FORMULATEXT, which the engine lacks"),
        ('=IFERROR(STOCKHISTORY("MSFT",1),0)', "STOCKHISTORY, which the engine lacks"),
        ("=Dice+1", "RANDBETWEEN"),
        ("=SUM(H:H)+1", "circular reference"),
        ('=SUM(INDIRECT("G8:H9"))+1', "circular reference"),
    ],
)
def test_a_form_that_cannot_be_mended_is_not_calculated(engine, formula, reason):
    assert reason in calculated(engine, put("H9", [[formula]]))


def test_a_zero_that_follows_from_another_sheet_is_not_taken_for_a_loop(engine):
    check = put("H9", [["=T!C1-300*OFFSET(A1,0,0)"]])
    assert calculated(engine, put("T!C1", [["=B2+B3"]]), check) == 0


def test_a_long_fill_gives_the_same_values_once_its_fixed_ranges_are_rewritten(engine):
    table = put("U!A1", [[row, row * 2] for row in range(1, 301)])
    shares = fill("U!C1:C300", "=VLOOKUP(A1,$A$1:$B$300,2,0)/SUM($B$1:$B$300)")
    assert calculated(engine, table, shares, put("H9", [["=SUM(U!C:C)"]])) == pytest.approx(1)


@pytest.mark.parametrize("text", ['=IF(A1={1,2;3,4},"a,)",(B1,C1))', "=SUM(A1", "=A1)", "=" + "(" * 500 + ")" * 500])
def test_parsed_calls_give_their_text_back(text):
    assert str(parse(text)) == text


UNMARKED = {
    "COUNT(A1:C4)": 8,
    "COUNTA(A1:D4)": 14,
    'COUNTIF(B1:B4,"a")': 2,
    'COUNTIFS(B1:B4,"a",A1:A4,">1")': 1,
    "HLOOKUP(10,C1:C4,3,0)": 40,
    "INDEX(A1:C4,2,3)": 20,
    'MATCH("c",B1:B4,0)': 4,
    'SUMIF(B1:B4,"a",C1:C4)': 50,
    'SUMIFS(C1:C4,B1:B4,"a",A1:A4,"<>9")': 50,
    "VLOOKUP(3,A1:C4,3,0)": 40,
    'XLOOKUP("b",B1:B4,C1:C4)': 20,
}


def test_the_functions_that_get_no_mark_of_an_array_take_their_ranges_whole(engine):
    assert {call.partition("(")[0] for call in UNMARKED} == TAKING_RANGES_RIGHTLY - NEVER_MENDED
    formula = '&" "&'.join(f"IF(A1=1,{call})" for call in UNMARKED)
    for at in ("H1", "H9"):  # Beside the ranges, and below them.
        found = calculated(engine, put(at, [[f"={formula}"]]), at=at, may_spill=False)
        assert found == " ".join(map(str, UNMARKED.values()))
