"""A shortcut must give just what the engine gives without one."""

import random

import pytest

from gridmate.analysis.engine import helper_sheet, shortcuts
from gridmate.analysis.engine.calculation import Calculation
from gridmate.analysis.engine.cost import foreseen
from gridmate.analysis.engine.job import FormulaText
from gridmate.analysis.engine.paths import find_paths, place_of
from gridmate.analysis.engine.workers import own_engine
from gridmate.protocol.changes import CellError, SetArrays
from gridmate.workbook.dependencies.graph import Graph
from tests.support.grids import book, fill, put, region

ROWS = 60
KEYS = [1, 2, 2.5, -0.0, "1", "a", "A", "b", "é", "E", "ß", "ss", "a*", "a ", "", True, "TRUE", None, CellError("#N/A")]


@pytest.fixture(scope="module")
def engine():
    with own_engine(600) as timed:
        yield timed


@pytest.fixture(autouse=True)
def small_jobs_take_shortcuts(monkeypatch):
    monkeypatch.setattr(shortcuts, "_MANY_READS", 0)
    monkeypatch.setattr(helper_sheet, "LEAST_TOTALLED", 2)
    monkeypatch.setattr(helper_sheet, "_MANY_SHEETS", 2)


def tables():
    """T has keys in A, amounts that follow S!A1 in B, others in C, and those again in its last row."""
    chance = random.Random(1)
    keys = [[chance.choice([*KEYS[2:], 7, 8, 9])] for _ in range(ROWS)]
    typed = ["x", None, True, *(chance.choice([-3.1, -1, -0.7, "4", None]) for _ in range(ROWS - 6)), 2, KEYS[-1], 5]
    return [
        put("A1", [[1], *([key] for key in [*KEYS, 7, 8, 9, "z"])]),
        put("T!A1", keys),
        fill(f"T!B1:B{ROWS}", "=ROW()*S!$A$1"),
        put("T!C1", [[each] for each in typed]),
        put(f"T!A{ROWS + 2}", [typed]),
    ]


def calculated(engine, workbook, changed):
    """The texts that the engine was given for sheet S, and its values as it is and with the cells set to 8."""
    graph, watched = Graph.build(workbook), region(workbook, "B1:BH60")
    places = [place_of(region(workbook, cell)) for cell in changed]
    paths = find_paths(graph, [region(workbook, cell) for cell in changed], [watched])
    calculation = Calculation(engine, [workbook], graph, paths, changed=places)
    contents = calculation._job.contents
    texts = [each.text for at, each in contents.items() if at[0] == watched.sheet and isinstance(each, FormulaText)]
    return texts, [calculation.computed(scenario).values for scenario in ([], [dict.fromkeys(places, 8)])]


def shortened(engine, monkeypatch, *formulas, changed=("A1",)):
    """How many of the formulas took a shortcut."""
    workbook = book(*tables(), *formulas)
    texts, values = calculated(engine, workbook, changed)
    monkeypatch.setattr(shortcuts.Shortcuts, "writer", lambda _, run, plain: plain.text)
    plain_texts, plain_values = calculated(engine, workbook, changed)
    assert values == plain_values
    return len(set(texts) - set(plain_texts))


@pytest.mark.parametrize("function", ["SUM", "AVERAGE", "COUNT", "COUNTA", "MAX", "MIN"])
@pytest.mark.parametrize(
    ("cells", "reference"), [("B1:B60", "T!C$1:C1"), ("B1:C60", "T!$B$1:C1"), ("B1:BH1", "T!$A62:A62")]
)
def test_a_running_total_grows_from_the_one_before(engine, monkeypatch, function, cells, reference):
    assert shortened(engine, monkeypatch, fill(cells, f"=1/{function}({reference})*$A$1")) > 50


def test_unlike_formulas_share_their_totals(engine, monkeypatch):
    formulas = put("B1", [[f"=SUM(T!$B$1:$B${row})/MEDIAN(T!B:B)"] for row in range(2, ROWS, 3)])
    assert shortened(engine, monkeypatch, formulas) == 20


@pytest.mark.parametrize(
    "formula",
    [
        "=VLOOKUP(A2,T!$A$1:$C$60,2,FALSE)",
        "=VLOOKUP(A2, T!$A:$C, MATCH(2,{1,2},0), 0)",
        '=XLOOKUP(A2,T!$A$1:$A$60,T!$B$1:$B$60,"none")',
        "=INDEX(T!$B$1:$B$60,MATCH(A2,T!$A$1:$A$60,0))",
        '=INDEX(T!$A$1:$C$60,MATCH(A2,T!$A$1:$A$60,0),3)&""&$A$1',
        "=-MATCH(A2,T!$A$1:$A$60,0)*$A$1",
    ],
)
@pytest.mark.parametrize("changed", [["A1"], ["A1", "A3"], ["A1", "T!A1"]], ids=["input", "a key", "the table"])
def test_an_exact_look_up_finds_the_same_row(engine, monkeypatch, formula, changed):
    count = shortened(engine, monkeypatch, fill("B2:B24", formula), changed=changed)
    assert count > 10 or "T!A1" in changed


@pytest.mark.parametrize(
    "formula",
    [
        "=VLOOKUP(A2,T!$A$1:$C$60,2)",
        "=VLOOKUP(A2,T!$B$1:$C$60,1,0)",
        "=XLOOKUP(A2,T!$A$1:$A$60,T!$B$1:$B$60,,0,-1)",
        "=XLOOKUP(A2,T!$A$1:$A$60,T!$B$1:$B$60,,1)",
        "=INDEX(T!$B$1:$B$9,MATCH(A2,T!$A$1:$A$60,0))",
        "=INDEX(T!$B$1:$B$60,MATCH(A2,T!$A$1:$A$60,0)+1)",
    ],
)
def test_any_other_look_up_keeps_its_meaning(engine, monkeypatch, formula):
    shortened(engine, monkeypatch, fill("B2:B24", formula))


def test_a_key_that_a_data_table_sets_is_looked_up_afresh(engine, monkeypatch):
    table = SetArrays(sheet="S", arrays=[{"range": "E2:E3", "kind": "data_table"}])
    cells = put("C1", [[7, None, "=VLOOKUP(C1,T!$A$1:$B$60,2,0)"], [None, 8, "=TABLE(,C1)"], [None, 9]])
    assert shortened(engine, monkeypatch, cells, table) == 0


def test_a_key_is_found_among_formulas_that_are_not_calculated(engine, monkeypatch):
    key = put("T!A1", [[('="z"', "z")]])
    assert shortened(engine, monkeypatch, key, fill("B2:B24", "=VLOOKUP(A2,T!$A$1:$B$60,2,0)+ISFORMULA(A2)")) > 10


@pytest.mark.parametrize("formula", ["=SUM(A$2:A2)*$A$1", "=VLOOKUP(A2,$A$2:$A$9000,1,0)*$A$1"])
def test_the_time_foreseen_grows_with_the_job(formula):
    seconds = []
    for rows in (400, 4_000):
        workbook = book(fill(f"B2:B{rows}", formula.replace("9000", str(rows))), put(f"A{rows}", [[1]]))
        graph = Graph.build(workbook)
        seconds.append(foreseen(graph, find_paths(graph, [region(workbook, "A1")], [region(workbook, "B:B")]).parts)[1])
    assert seconds[1] < 11 * seconds[0]
