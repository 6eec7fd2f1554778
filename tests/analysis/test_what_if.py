import pytest

from gridmate.analysis.engine.paths import find_paths
from gridmate.analysis.what_if import what_if
from gridmate.analysis.what_if.tornado import tornado
from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.files.read import read_workbook
from gridmate.files.sample import SAMPLE
from gridmate.protocol.changes import CellError, SetArrays, SetFilters, SetHidden, SetProperties, SetSheet, SetTables
from gridmate.workbook.dependencies.graph import Graph
from gridmate.workbook.formulas import Formula
from gridmate.workbook.sheet import Cell
from tests.support.grids import book, fill, names, put, region


async def outcomes(workbook, changes, *watch):
    cells = {}
    for address, content in changes.items():
        at = region(workbook, address)
        cells[at] = Cell(None, Formula.parse(content, *at.area[:2])) if str(content)[0] == "=" else Cell(content)
    return await what_if(Graph.build(workbook), cells, [region(workbook, cell) for cell in watch], 60)


async def after(workbook, changes, watch):
    (outcome,) = await outcomes(workbook, changes, watch)
    assert outcome.obstacle is None
    return outcome.after


async def obstacle(workbook, changes, watch):
    (outcome,) = await outcomes(workbook, changes, watch)
    assert outcome.after is None
    return outcome.obstacle


def valuation(wacc, growth):
    flows = [100, 110, 121, 133.1, 146.41]
    return (
        sum(f / (1 + wacc) ** y for y, f in enumerate(flows, 1))
        + 146.41 * (1 + growth) / (wacc - growth) / (1 + wacc) ** 5
    )


async def test_a_move_in_value_is_split_between_its_inputs():
    dcf = book(
        put("Inputs!B1", [[0.105], [0.025]]),
        put("A1", [[100, 110, 121, 133.1, 146.41]]),
        names(WACC="=Inputs!$B$1"),
        put("A2", [[("=NPV(wacc,A1:E1)+E1*(1+inputs!B2)/(WACC-Inputs!B2)/(1+WACC)^5", valuation(0.105, 0.025))]]),
    )
    assert await after(dcf, {"Inputs!B2": 0.02}, "A2") - 1853.78 == pytest.approx(-338.91, abs=0.01)
    assert await after(dcf, {"Inputs!B1": 0.09}, "A2") - 1853.78 == pytest.approx(113.98, abs=0.01)


async def test_the_sample_model_still_balances_under_another_tax_rate():
    value, check = await outcomes(read_workbook(SAMPLE), {"Inputs!B7": 0.4}, "DCF!B19", "Balance!G21")
    assert value.after < value.before
    assert (check.obstacle, check.after) == (None, check.before)


async def test_what_is_off_the_way_keeps_excels_value_even_if_the_engine_lacks_it():
    workbook = book(put("A1", [[2, ('=GETPIVOTDATA("x",H1)', 50), ("=A1*B1", 100)]]))
    moved, still = await outcomes(workbook, {"A1": 3}, "C1", "B1")
    assert (moved.after, moved.linked, still.after, still.linked) == (150, True, 50, False)


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ('=IFERROR(GETPIVOTDATA("x",A1),7)', "S!B1 uses GETPIVOTDATA, which the engine lacks"),
        ("=ROUND(A1*2,0)", "S!B1 (ROUND) is 7 in Excel, but 4 in the engine"),
        ("=7+A1*0*RAND()", "S!B1 uses RAND"),
        ("=A1*[Old.xlsx]Data!A1", "S!B1 reads another workbook"),
        ("=A1+SUM(Payroll!A:A)+5", "S!B1 reads the sheet Payroll"),
        ("=A1+*5", "S!B1 has a formula that the engine cannot read"),
        ("=IF(A1=2,7,C1)", "circular reference"),
    ],
)
async def test_the_first_cell_that_stops_the_engine_is_named_and_other_answers_stand(formula, reason):
    workbook = book(
        put("A1", [[2, (formula, 7), ("=B1+1", 8), ("=A1*10", 20)]]), SetSheet(sheet="Payroll", excluded=True)
    )
    stopped, answered = await outcomes(workbook, {"A1": 3}, "C1", "D1")
    assert reason in stopped.obstacle
    assert (stopped.after, answered.after) == (None, 30)


async def test_stale_values_under_manual_calculation_are_refused():
    workbook = book(put("A1", [[2, ("=A1*2", 6)]]), SetProperties(calculation="manual"))
    assert "calculation is manual" in await obstacle(workbook, {"A1": 3}, "B1")


async def test_a_data_table_is_calculated_but_cannot_be_set():
    table = SetArrays(sheet="S", arrays=[{"range": "B3:B4", "kind": "data_table"}])
    cells = [[2, ("=A1+1", 3), 2], [None, ("=B1*C1", 6)], [5, ("=TABLE(,A1)", 12)], [6, 14]]
    workbook = book(put("A1", cells), table)
    assert [outcome.after for outcome in await outcomes(workbook, {"C1": 3}, "B3", "B4")] == [18, 21]
    with pytest.raises(Refusal, match="S!B4 is part of an array or a data table"):
        await outcomes(workbook, {"B4": 3}, "B2")


@pytest.mark.parametrize("formula", ["=D1*2", "=INDEX(D1:E1,1)*2", "=MAXIFS(D1:E1,D1:E1,1)*2"])
async def test_a_data_table_may_have_a_formula_in_its_input_cell(formula):
    table = SetArrays(sheet="S", arrays=[{"range": "B3:B4", "kind": "data_table"}])
    cells = [[(formula, 2), ("=A1+1", 3), 2, 1], [None, ("=B1*C1", 6)], [5, ("=TABLE(,A1)", 12)], [6, 14]]
    assert await after(book(put("A1", cells), table), {"C1": 3}, "B4") == 21


@pytest.mark.parametrize("picker", ["=OFFSET(A2,0,A1)", '=INDIRECT(MID("BC",A1,1)&2)', "=Picked"])
async def test_a_computed_address_sees_changes_that_no_reference_shows(picker):
    workbook = book(
        put("A1", [[1, 5], [None, ("=B1*2", 10), 20], [(picker, 10)], [("=A3+1", 11)]]),
        names(Picked="=OFFSET(S!$A$2,,S!$A$1)"),
    )
    assert await after(workbook, {"B1": 6}, "A4") == 13
    assert await after(workbook, {"A1": 2}, "A4") == 21


async def test_indirect_is_taken_to_read_anything():
    workbook = book(put("A1", [[2, ('=INDIRECT("A1")', 2), ("=UNKNOWN(A1)", 5)]]))
    assert (await obstacle(workbook, {"A1": 3}, "B1")).endswith("lacks, and INDIRECT or OFFSET may read it")


async def test_circular_interest_is_iterated():
    interest = 100 * 0.1 / 0.95
    workbook = book(
        put("A1", [[100, 0.1, ("=AVERAGE(A1,D1)*B1", interest - 0.0004), ("=A1+C1", 100 + interest)]]),
        SetProperties(iterative=True),
    )
    assert await after(workbook, {"B1": 0.2}, "C1") == pytest.approx(100 * 0.2 / 0.9)
    with pytest.raises(Refusal, match="do not settle"):
        await outcomes(workbook, {"B1": 2.1}, "C1")


async def test_tables_and_sheet_spans_are_followed():
    workbook = book(
        put("A1", [["Units", "Price", "Amount"], [2, 5], [3, 5]]),
        fill("C2:C3", "=[@Units]*Sales[@Price]", lambda row, _: row * 5),
        SetTables(tables=[{"name": "Sales", "sheet": "S", "range": "A1:C3"}]),
        put("'Jan ''26'!A1", [[("=SUM(Sales[Amount])", 25)]]),
        put("Feb!A1", [[1, ("=SUM('Jan ''26:Feb'!A1)*.5", 13)]]),
    )
    assert await after(workbook, {"B3": 7}, "Feb!B1") == 16


async def test_a_spill_is_followed_unless_its_size_would_change():
    workbook = book(
        put("A1", [[2, ("=SEQUENCE(A1,1,A2)", 5), ("=SUM(B1#)", 11), ("=B2*2", 12)], [5, 6]]),
        SetArrays(sheet="S", arrays=[{"range": "B1:B2", "kind": "spill"}]),
    )
    assert [outcome.after for outcome in await outcomes(workbook, {"A2": 10}, "C1", "D1")] == [21, 22]
    assert "S!B1 would spill" in await obstacle(workbook, {"A1": 3}, "C1")


async def test_a_new_formula_is_calculated_and_a_value_overrides_an_old_one():
    workbook = book(put("A1", [[2, ("=A1*2", 4), ("=B1+1", 5), 100]]))
    assert await after(workbook, {"B1": "=D1*A1"}, "C1") == 201
    assert await after(workbook, {"B1": 9, "A1": 50}, "C1") == 10


async def test_a_range_dragged_past_its_anchor_is_read_in_order():
    workbook = book(put("A1", [[1], [2], [3]]), put("B1", [[("=SUM(A$3:A1)", 6)]]))
    assert await after(workbook, {"A2": 10}, "B1") == 14


async def test_a_new_error_is_an_answer():
    workbook = book(put("A1", [[2, ("=1/A1", 0.5)]]))
    assert await after(workbook, {"A1": 0}, "B1") == CellError("#DIV/0!")


async def test_look_ups_into_a_calculated_table_follow_it():
    workbook = book(
        put("A1", [[row] for row in range(1, 1101)]),
        put("E1", [[2, ("=SUM(C:C)", 1100 * 1101 * 2)]]),
        fill("B1:B1100", "=A1*$E$1", lambda row, _: row * 2),
        fill("C1:C1100", "=VLOOKUP(A1,$A$1:$B$1100,2,0)+SUMIF($A$1:$A$1100,A1,$B$1:$B$1100)", lambda row, _: row * 4),
    )
    assert await after(workbook, {"E1": 3}, "F1") == 1100 * 1101 * 3


async def test_a_long_chain_is_calculated():
    workbook = book(put("A1", [[1]]), fill("A2:A5000", "=A1+1", lambda row, _: row))
    assert await after(workbook, {"A1": 2}, "A5000") == 5001


@pytest.mark.parametrize(
    ("formula", "before", "expected"),
    [
        ('=IF(A1+B1=C1,"OK","Out")', "Out", "OK"),
        ("=D1>C1", True, False),
        ("=AND(D1<=0.3,D1>=0.3)", False, True),
        ("=D1<>C1", True, False),
        ("=E1=0", False, True),
        ("=A1+B1-C1", 0.9, 0),
        ("=SUMPRODUCT(--(C1:D1=C1))", 1, 2),
        ("=SUMPRODUCT(--(C1:D1=MAX(C1:D1)))", 1, 2),
        ("=Balances", False, True),
        ("=D1+1E-14=C1", False, False),
        ('=A1&"<>="', "1<>=", "0.1<>="),
    ],
)
async def test_numbers_are_compared_to_15_digits(formula, before, expected):
    cells = [1, 0.2, 0.3, ("=A1+B1", 1.2), ("=D1-C1", 0.9), (formula, before)]
    workbook = book(put("A1", [cells]), names(Balances="=S!$D$1=S!$C$1"))
    assert await after(workbook, {"A1": 0.1}, "F1") == expected


async def test_a_subtotal_is_calculated_if_its_sum_shows_that_no_amount_is_hidden():
    workbook = book(put("A1", [[10], [20], [0], [("=SUBTOTAL(109,A1:A3)", 30)]]))
    assert await after(workbook, {"A2": 25}, "A4") == 35


@pytest.mark.parametrize(
    ("amounts", "formula", "shown"),
    [
        pytest.param([10, 20, 5], "=SUBTOTAL(109,A1:A3)", 15, id="an amount is hidden"),
        pytest.param([10, 0, 5], "=SUBTOTAL(109,A1:A3)", 15, id="a zero may be hidden"),
        pytest.param([10, None, 5], "=SUBTOTAL(9,A1:A3)", 15, id="an empty cell may be"),
        pytest.param([10, 5, -5], "=SUBTOTAL(9,A1:A3)", 10, id="two that cancel may be"),
        pytest.param([1e9, 1, 5], "=SUBTOTAL(9,A1:A3)", 1e9 + 5, id="a small one may be"),
        pytest.param([10, 2, 5], "=SUBTOTAL(104,A1:A3)", 10, id="a maximum shows nothing"),
    ],
)
async def test_a_subtotal_is_not_passed_if_the_row_that_moves_may_be_hidden(amounts, formula, shown):
    workbook = book(put("A1", [*([amount] for amount in amounts), [(formula, shown)]]))
    assert "SUBTOTAL" in await obstacle(workbook, {"A2": 50}, "A4")


FILTERED = SetFilters(sheet="S", items=[{"range": "A1:A4", "criteria": [{"column": "=$A:$A", "kind": "custom"}]}])
SECOND_HIDDEN = SetHidden(sheet="S", items=[{"range": "2:2"}])


@pytest.mark.parametrize(
    ("layers", "formula", "shown", "expected"),
    [
        pytest.param([SECOND_HIDDEN], "=SUBTOTAL(109,A1:A3)", 15, 35, id="hidden by hand"),
        pytest.param([SECOND_HIDDEN], "=SUBTOTAL(9,A1:A3)", 35, 85, id="which 9 counts"),
        pytest.param([SECOND_HIDDEN, FILTERED], "=SUBTOTAL(9,A1:A3)", 15, 35, id="filtered out"),
        pytest.param([SECOND_HIDDEN], "=SUBTOTAL(104,S!A1:A3)+SUM(A1:A3)", 45, 115, id="beside another function"),
        pytest.param([SetHidden(sheet="S", items=[])], "=SUBTOTAL(1,A1:A2)", 15, 40, id="none is hidden"),
    ],
)
async def test_a_subtotal_passes_over_the_rows_that_are_known_to_be_hidden(layers, formula, shown, expected):
    workbook = book(put("A1", [[10], [20], [5], [(formula, shown)]]), *layers)
    assert await after(workbook, {"A1": 30, "A2": 50}, "A4") == expected


async def test_a_subtotal_passes_over_another_even_while_that_is_zero():
    cells = put("A1", [[0], [("=SUBTOTAL(9,A1:A1)", 0)], [5], [("=SUBTOTAL(9,A1:A3)", 5)]])
    assert await after(book(cells, SetHidden(sheet="S", items=[])), {"A1": 30}, "A4") == 35


async def test_a_subtotal_of_a_calculated_range_passes_over_a_hidden_row():
    cells = put("A1", [[10], [0], [5], [("=SUBTOTAL(109,INDEX(A1:A3,0))", 15)]])
    assert await after(book(cells, SECOND_HIDDEN), {"A1": 30, "A2": 50}, "A4") == 35


async def test_a_filled_formula_reads_the_spill_beside_each_of_its_cells():
    spills = SetArrays(sheet="S", arrays=[{"range": "B1:B2", "kind": "spill"}, {"range": "C1:C3", "kind": "spill"}])
    sequences = put("A1", [[1, ("=SEQUENCE(2,1,A1)", 1), ("=SEQUENCE(3,1,A1)", 1)], [None, 2, 2], [None, None, 3]])
    workbook = book(sequences, spills, fill("B5:C5", "=SUM(B1#)", lambda _, column: {2: 3, 3: 6}[column]))
    assert [outcome.after for outcome in await outcomes(workbook, {"A1": 2}, "B5", "C5")] == [5, 9]


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        (fill("B1:B3000", "=SUMPRODUCT(($C$1:$C$3000=C1)*$A$1)"), "3,001 formulas between these cells could take"),
        (put("B1", [[f"={row}*$A$1"] for row in range(8_000)]), "different formulas"),
        (put("B1", [[f"={row}*$A$1" + "+$C$1" * 30] for row in range(1_500)]), "different formulas"),
    ],
    ids=["long ranges", "unlike formulas", "fewer with many references"],
)
async def test_what_cannot_end_in_time_is_refused_before_it_is_calculated(formulas, cause):
    workbook = book(formulas, put("A1", [[1], ["=SUM(B:B)"]]), put("C3000", [[1]]))
    with pytest.raises(Refusal, match=cause):
        await what_if(Graph.build(workbook), {region(workbook, "A1"): Cell(2)}, [region(workbook, "A2")], 2)


def test_formulas_that_follow_but_lead_to_nothing_watched_are_not_gone_through(monkeypatch):
    workbook = book(put("B1", [[f"={row}*$A$1"] for row in range(100)]), put("A1", [[1], ["=SUM(B:B)"], ["=B7+1"]]))
    searched = []
    readers = Graph.readers
    monkeypatch.setattr(Graph, "readers", lambda graph, at: searched.append(at) or readers(graph, at))
    paths = find_paths(Graph.build(workbook), [region(workbook, "A1")], [region(workbook, "A3")])
    assert {run.region for run in paths.parts} == {region(workbook, "B7"), region(workbook, "A3")}
    assert len(searched) == 3


async def test_a_tornado_of_too_many_formulas_is_refused_before_its_inputs_are_sought():
    workbook = book(put("B1", [[f"={row}*$A$1"] for row in range(6_000)]), put("A1", [[1], ["=SUM(B:B)"]]))
    index = WorkbookIndex(workbook, Graph.build(workbook))
    with pytest.raises(Refusal, match="different formulas lead to that cell"):
        await tornado(index, region(workbook, "A2"), [], 0.1, 2)
