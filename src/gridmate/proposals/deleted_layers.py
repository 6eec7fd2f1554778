"""What a delete takes besides cells: the writes that bring it back, and words for what nothing can."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gridmate.proposals.contents import content_of, put_cells
from gridmate.proposals.writes import WriteStep, why_not
from gridmate.proposals.writes.objects import charts_on, has_plain_series, is_damaged
from gridmate.proposals.writes.rule import ChartRevert, TableRevert
from gridmate.proposals.writes.rules import RESTORABLE_FORMATS, entries_of, items_of, table_named
from gridmate.proposals.writes.undo import count_mentions
from gridmate.protocol.changes import ReplyEntry
from gridmate.protocol.objects import HeldChart
from gridmate.protocol.proposals import GroupOrUngroup
from gridmate.protocol.rules import AddOrDeleteComment, AddOrDeleteConditionalFormat, RuleWrite, SetTable, SetValidation
from gridmate.text.phrases import listed
from gridmate.workbook import layers
from gridmate.workbook.addresses import WHOLE_SHEET, Area
from gridmate.workbook.areas import without
from gridmate.workbook.following import Trail
from gridmate.workbook.formulas import BROKEN
from gridmate.workbook.layers import CHARTS, COMMENTS, CONDITIONAL_FORMATS, VALIDATIONS, Chart, EntryLayer, Reply
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

# Each is read back on its own, and the whole undo has a minute.
_MOST_WRITES = 100
# The host reads each before and after the delete, in six calls to Excel.
_MOST_CHARTS = 40
# No host has a write for these, or none that sets all that they hold.
_NEVER_RESTORED: tuple[EntryLayer[Any], ...] = (
    layers.NOTES,
    layers.FILTERS,
    layers.PIVOTS,
    layers.PROTECTION,
    layers.OBJECTS,
)


class DeletedLayers:
    """`damaged` has empty cells back in place of the deleted ones, so it shares its addresses with `original`."""

    def __init__(self, original: Workbook, damaged: Workbook, sheet: Sheet, area: Area) -> None:
        self._original, self._damaged, self._sheet, self._area = original, damaged, sheet, area
        # Phrases that follow "Undo brings back", and "It will not bring back".
        self._restored: list[str] = []
        self._lost: list[str] = []

    def record(self, step: WriteStep, deleted: Workbook) -> None:
        """Gives the step all that its undo needs. `deleted` is the workbook as the step leaves it."""
        sheet, area = self._sheet, self._area
        for layer, op, writes in (
            (COMMENTS, "comment", _comments(sheet, area)),
            (VALIDATIONS, "validation", _validations(sheet, area)),
            (CONDITIONAL_FORMATS, "conditional_format", _formats(sheet, area)),
            (layers.GROUPS, "group", _groups(sheet, area)),
        ):
            step.layers += self._affordable(layer, op, list(writes), _MOST_WRITES - len(step.layers))
        step.tables = list(self._tables())
        step.charts = self._charts(deleted)
        self._lost += self._beyond_repair()
        step.lost = self._lost = list(dict.fromkeys(self._lost))

    def in_words(self) -> list[str]:
        """Sentences for the preview."""
        first = ["contents", "number formats"]
        if not why_not(self._original, "look"):
            first = ["contents", "formats", "merges"]
        sentences = [f"Undo brings back {listed(list(dict.fromkeys(first + self._restored)))}."]
        if COMMENTS.title in self._restored:
            sentences.append("Comments come back unresolved, and Excel signs them with your name.")
        if self._lost:
            sentences.append(f"It will not bring back {listed(self._lost, 'or')}.")
        return sentences

    def _affordable(
        self, layer: EntryLayer[Any], op: str, writes: Sequence[RuleWrite | GroupOrUngroup], room: int
    ) -> Sequence[RuleWrite | GroupOrUngroup]:
        if self._sheet.items(layer) is None:
            self._lost.append(f"any {layer.title}")
        elif writes and (len(writes) > room or why_not(self._original, op)):
            self._lost.append(f"the {layer.title}")
        elif writes:
            self._restored.append(layer.title)
            return writes
        return []

    def _tables(self) -> Iterator[TableRevert]:
        sheet = self._sheet
        for table in sheet.items(layers.TABLES) or ():
            if not table.area.overlap(self._area):
                continue
            left = table_named(self._damaged.tables, table.name)
            lost_headers = table.header and table.area._replace(bottom=table.area.top).overlap(self._area)
            headers = {at: content_of(sheet.cell(*at), *at) for at in lost_headers.positions()} if lost_headers else {}
            revert = TableRevert(name=table.name, only_if=left and str(left.area))
            revert.headers = put_cells(sheet.name, "content", headers) if headers else None
            if left is None or left.area != table.area:
                if not can_remake(self._original, table) or (left and left.area[:2] != table.area[:2]):
                    self._lost.append(f"this part of the table {table.name}")
                    continue
                revert.write = SetTable(sheet=sheet.name, name=table.name, range=str(table.area))
                self._restored.append(f"the table {table.name}" if left else f"the table {table.name} in a plain style")
            if headers and count_mentions(self._damaged, table.name):
                self._lost.append(f"formulas' references to deleted columns of the table {table.name}")
            if revert.headers or revert.write:
                yield revert

    def _charts(self, deleted: Workbook) -> list[ChartRevert]:
        reverts: list[ChartRevert] = []
        for sheet in self._original.sheets:
            if sheet.items(CHARTS) is None and not sheet.excluded:
                self._lost.append("any charts")
            reverts += self._charts_on(sheet, deleted)
        # What a host reads of a chart may be the text of an excluded sheet.
        may_read = not any(sheet.excluded for sheet in self._original.sheets)
        unknown = [revert for revert in reverts if revert.before is None]
        if why_not(self._original, "change_chart") or len(reverts) > _MOST_CHARTS or (unknown and not may_read):
            self._lost += ["the charts that read these cells or lie on them"] if reverts else []
            return []
        for revert in reverts:
            is_gone = self._area == WHOLE_SHEET and revert.sheet == self._sheet.name
            self._restored.append("charts without their formatting" if is_gone else "the ranges of charts")
        return reverts

    def _charts_on(self, sheet: Sheet, deleted: Workbook) -> Iterator[ChartRevert]:
        """Those that the delete damages, and those whose cells only the host knows."""
        charts = charts_on(sheet)
        names = Counter(chart.name for chart in charts)
        damaged, after = (_charts_by_name(workbook, sheet) for workbook in (self._damaged, deleted))
        for chart in charts:
            now = damaged.get(chart.name)
            if now and sheet.id == self._sheet.id and (not chart.range or chart.range != now.range):
                self._lost.append("the size of any chart that lies over these lines")
            is_known = any(series.values for series in chart.series)
            if is_known and now and not is_damaged(chart, now):
                continue
            if chart.tab or names[chart.name] > 1 or (is_known and not has_plain_series(self._original, chart)):
                self._lost.append(f"the chart “{chart.name}” as it was")
            elif is_known:
                yield ChartRevert(sheet=sheet.name, name=chart.name, before=chart, after=after.get(chart.name))
            else:
                yield ChartRevert(sheet=sheet.name, name=chart.name)

    def _beyond_repair(self) -> Iterator[str]:
        original, damaged, sheet = self._original, self._damaged, self._sheet
        if why_not(original, "look"):
            yield "styling"
        formats = CONDITIONAL_FORMATS.within(sheet.items(CONDITIONAL_FORMATS) or (), self._area)
        for kind in sorted({rule.kind for rule in formats}.difference(RESTORABLE_FORMATS)):
            yield f"the {kind.replace('_', ' ')} formats"
        if _broken_rules(damaged) > _broken_rules(original):
            yield "the rules elsewhere that read these cells"
        for layer in _NEVER_RESTORED:
            pairs = zip(original.sheets, damaged.sheets, strict=True)
            if sheet.items(layer) is None:
                yield f"any {layer.title}"
            elif any(_own(old, layer) != _own(new, layer) for old, new in pairs):
                yield f"the {layer.title}"
        if "sparklines" in (original.unseen or ()):
            yield "any sparklines"


def can_remake(workbook: Workbook, table: layers.Table) -> bool:
    return table.header and not table.totals and not why_not(workbook, "table")


def _own(sheet: Sheet, layer: EntryLayer[Any]) -> set[Any]:
    return {item for item in sheet.items(layer) or () if not (layer is layers.OBJECTS and item.is_of_workbook)}


def _charts_by_name(workbook: Workbook, sheet: Sheet) -> dict[str, HeldChart]:
    held = workbook.sheets_by_id.get(sheet.id)
    return {chart.name: chart for chart in charts_on(held)} if held else {}


def _groups(sheet: Sheet, area: Area) -> Iterator[GroupOrUngroup]:
    """One for each level that a stretch of lines lacks. Lines put back between two of one level have that already."""
    held = sheet.items(layers.GROUPS) or ()
    inside = held if area == WHOLE_SHEET else layers.GROUPS.within(held, area)
    top, left, bottom, right = area
    if layers.is_rows(area):
        neighbours = [area._replace(top=row, bottom=row) for row in (top - 1, bottom + 1)]
    else:
        neighbours = [area._replace(left=column, right=column) for column in (left - 1, right + 1)]
    before, after = (sum(group.level for group in layers.GROUPS.within(held, line)) for line in neighbours)
    joined = before if before == after else 0
    for level in range(1, max([joined, *(group.level for group in inside)]) + 1):
        reaching = [group.area for group in inside if group.level >= level]
        if level > joined:
            yield from (GroupOrUngroup(op="group", sheet=sheet.name, range=str(lines)) for lines in reaching)
        else:
            # They parted two groups.
            parting = without(area, reaching)
            yield from (GroupOrUngroup(op="ungroup", sheet=sheet.name, range=str(lines)) for lines in parting)


def _comments(sheet: Sheet, area: Area) -> Iterator[RuleWrite]:
    for thread in COMMENTS.within(sheet.items(COMMENTS) or (), area):
        for said in (Reply(thread.text, thread.author, thread.date), *thread.replies):
            message = ReplyEntry(text=said.text, author=said.author, date=said.date)
            yield AddOrDeleteComment(op="comment", sheet=sheet.name, range=str(thread.area), message=message)


def _validations(sheet: Sheet, area: Area) -> Iterator[RuleWrite]:
    if rules := VALIDATIONS.within(sheet.items(VALIDATIONS) or (), area):
        yield SetValidation(sheet=sheet.name, range=str(area), rules=entries_of(VALIDATIONS, rules))


def _formats(sheet: Sheet, area: Area) -> Iterator[RuleWrite]:
    position = 0
    for entry in entries_of(CONDITIONAL_FORMATS, sheet.items(CONDITIONAL_FORMATS) or ()):
        items = items_of(CONDITIONAL_FORMATS, [entry])
        # A range that reaches past the deleted lines on both sides stretches over the new ones by itself.
        lost = CONDITIONAL_FORMATS.within((item for item in items if len(item.area.without(area)) < 2), area)
        if lost and entry.kind in RESTORABLE_FORMATS:
            [rule] = entries_of(CONDITIONAL_FORMATS, lost)
            yield AddOrDeleteConditionalFormat(op="conditional_format", sheet=sheet.name, rule=rule, position=position)
            position += 1
        position += any(item.area.without(area) for item in items)


def _broken_rules(workbook: Workbook) -> int:
    layers: tuple[EntryLayer[Any], ...] = (VALIDATIONS, CONDITIONAL_FORMATS)
    rules = (rule for sheet in workbook.sheets for layer in layers for rule in sheet.items(layer) or ())
    return sum(any(formula.is_broken for formula in rule.formulas) for rule in rules)


def broken_charts(before: Workbook, delete: Trail) -> Iterator[str]:
    """Those that it leaves with #REF!. No cell shows that error, so nothing else tells of it."""
    for sheet in before.sheets:
        for chart in sheet.items(CHARTS) or ():
            # One on a tab of its own outlasts the sheet with which it is listed.
            home = chart.tab or delete.sheet(sheet.name)
            moved = delete.item(CHARTS, chart, sheet.id)
            if home and moved and _lost_ranges(moved) > _lost_ranges(chart):
                yield f"“{chart.name}” on {home}"


def _lost_ranges(chart: Chart) -> int:
    return sum(formula.text(*chart.area[:2]).count(BROKEN) for formula in CHARTS.formulas(chart))
