"""The kinds of edit that add a chart, and that change or delete one."""

from collections.abc import Collection
from itertools import count as numbers_from

from gridmate.errors import Code, Refusal
from gridmate.proposals.chart_data import ONE_SERIES, picture_of, regions_drawn, series_in, totals_in
from gridmate.proposals.contents import lines_in_words
from gridmate.proposals.plan import PlannedEdit, Planner, locked
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.objects import charts_on, locks_chart
from gridmate.protocol.changes import SeriesEntry
from gridmate.protocol.objects import ChartName, ChartWrite, HeldChart, Picture
from gridmate.protocol.proposals import Caution
from gridmate.text.phrases import count, some
from gridmate.workbook.addresses import MAX_COLUMNS, MAX_ROWS, WHOLE_SHEET, Area, Range, cell_name, quote_sheet
from gridmate.workbook.areas import bounds
from gridmate.workbook.layers import CHARTS, PIVOTS
from gridmate.workbook.layers.lookup import LayerLookup
from gridmate.workbook.references import locate, locate_all, plain_range
from gridmate.workbook.sheet import Sheet
from gridmate.workbook.workbook import Workbook

TYPES = ("line", "column", "stacked column", "bar", "stacked bar", "pie", "scatter", "waterfall")

# About the size that Excel gives a new chart, in standard cells.
_ROWS, _COLUMNS = 15, 8
# Excel's own limits.
_TITLE_CHARS = 255
_NAME_CHARS = 28


class _ChartEdit(PlannedEdit):
    needs_cells = False
    chart: HeldChart
    _picture: Picture

    def picture(self) -> Picture | None:
        return self._picture

    def draw(self, planner: Planner) -> None:
        workbook = planner.workbook
        drawn = regions_drawn(workbook, self.chart)
        for sheet, area in drawn:
            planner.rely_on(workbook.sheets_by_id[sheet], area, needs_cells=False)
        self._picture = picture_of(workbook, self.chart)
        planner.count(chars=len(self._picture.model_dump_json()))
        if any(LayerLookup(workbook.sheets_by_id[sheet].layers).hidden.touch(area) for sheet, area in drawn):
            self.notes.append("Some of its cells are hidden, and by default Excel does not draw those.")
        cells = (cell for sheet, area in drawn for *_, cell in workbook.sheets_by_id[sheet].cells(area))
        if any(edit.sets_contents for edit in planner.plan.edits) and any(cell.formula for cell in cells):
            self._picture.notes.append("The picture is from before the edits above are calculated.")

    def unmarked_totals(self) -> Caution | None:
        drawing = self._picture.chart
        totals = totals_in(drawing) if drawing and drawing.type == "waterfall" else []
        if not totals:
            return None
        cause = f"Excel lets no add-in mark a waterfall's totals, so there it draws {some(totals)} as one more step"
        return Caution(kind="left_out", message=f"{cause}. Right-click the bar and choose Set as Total.")


class ChartEdit(_ChartEdit, kind="chart"):
    usage = "the range is its data with headers, like Model!B3:H3,B9:H9; the content its title. Takes `type` and `at`."
    writes = ("add_chart",)

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        self._source, self._areas = _data(workbook, self.asked.range)
        # A name may be repointed before the claim, and the user approves these very cells.
        self.asked = self.asked.model_copy(update={"range": _spelled(self._source, self._areas)})
        sheet, area = place_of(workbook, self.asked.at, self._source, self._areas[0].top)
        if area.size == 1:
            area = area._replace(bottom=area.top + _ROWS - 1, right=area.left + _COLUMNS - 1)
        while not self.asked.at and (covered := charts_under(sheet, area)):
            area = area.moved(covered[0].bottom + 2 - area.top)
        check_fits(area)
        return sheet, area

    def plan(self, planner: Planner) -> None:
        planner.check_unlocked(self.sheet, self.area)
        title = _title(self.asked.content)
        name = free_name(title or "New chart", [chart.name for chart in charts_on(self.sheet)])
        self.chart = _with_type(HeldChart(name=name, range=str(self.area), type="column", title=title), self.asked.type)
        self.chart.series = _series(planner, self._source, self._areas, self.chart.type)
        _check_series(self.chart)
        self.draw(planner)
        planner.take(WriteStep(write=ChartWrite(op="add_chart", sheet=self.sheet.name, chart=self.chart)))

    def describe(self) -> str:
        titled = f" “{self.chart.title}”" if self.chart.title else ""
        place = Range.of_cell(self.sheet.name, self.area.top, self.area.left)
        return f"Add a {_type_in_words(self.chart)} chart{titled} of {self.asked.range}, at {place}"

    def loss(self) -> Caution | None:
        if totals := self.unmarked_totals():
            return totals
        if covered := sum(1 for _ in self.sheet.cells(self.area)):
            return Caution(kind="overwrites", message=f"The chart hides {count(covered, 'filled cell')} under it.")
        return None


class ChangeChartEdit(_ChartEdit, kind="change_chart"):
    usage = "the range is like Model!Chart 1; the content `extend Model!O:O`, `data …`, `title …`, `type …`, `delete`."
    writes = ("change_chart", "delete_chart")

    def locate(self, workbook: Workbook) -> tuple[Sheet, Area]:
        sheet, self._old = _find_chart(workbook, self.asked.range)
        self.asked = self.asked.model_copy(update={"range": f"{quote_sheet(sheet.name)}!{self._old.name}"})
        return sheet, WHOLE_SHEET

    def plan(self, planner: Planner) -> None:
        for lock in planner.locks_on(self.sheet):
            if locks_chart(lock, self._old):
                raise locked(self.sheet, lock)
        self.chart = self._old.model_copy(deep=True)
        self._named = f"the chart “{self._old.title or self._old.name}” on {self.sheet.name}"
        self._loss: Caution | None = None
        write = self._change(planner)
        self.draw(planner)
        if self._picture.chart is None and self.sheet.id in planner.original.sheets_by_id:
            now = ChartName(sheet=planner.original.sheets_by_id[self.sheet.id].name, name=self._old.name)
            self._picture = Picture(as_it_is=now, notes=["It cannot be drawn as it will be, as its cells are unread."])
        if write.aspect in ("series", "ranges"):
            self._loss = self._loss or self.unmarked_totals()
        planner.take(WriteStep(write=write))

    def describe(self) -> str:
        return self._words

    def loss(self) -> Caution | None:
        return self._loss

    def _change(self, planner: Planner) -> ChartWrite:
        verb, _, rest = self.asked.content.strip().partition(" ")
        write = ChartWrite(op="change_chart", sheet=self.sheet.name, chart=self.chart)
        match verb.casefold().removesuffix(":"):
            case "extend":
                write.through = str(self._extend(planner, rest))
                write.aspect = "ranges"
            case "data":
                self._set_data(planner, rest)
                write.aspect = "series"
            case "title":
                self._set_title(rest)
                write.aspect = "title"
            case "type":
                self._set_type(rest)
                write.aspect = "type"
            case "delete" if not rest:
                self._delete(planner.can_undo)
                write.op = "delete_chart"
            case _:
                raise Refusal(Code.INVALID, f"For change_chart, {self.usage}")
        write.chart = self.chart
        return write

    def _extend(self, planner: Planner, written: str) -> Range:
        region = locate(planner.workbook, written, self.sheet.name)
        sheet = planner.workbook.sheets_by_id[region.sheet]
        planner.rely_on(sheet, region.area, needs_cells=False)
        lines = Range(sheet.name, region.area)
        if (lines.area.height == MAX_ROWS) == (lines.area.width == MAX_COLUMNS):
            raise Refusal(Code.INVALID, "Give the whole column or row to take in, like `extend Model!O:O`.")
        self._words = f"Extend {self._named} through {lines_in_words(lines.area)} of {lines.sheet}"
        if not any(series.values for series in self.chart.series):
            return lines
        for series in self.chart.series:
            _extend_series(series, lines)
        if self.chart == self._old:
            raise Refusal(Code.UNCHANGED, f"No series of this chart ends before {lines} and runs towards it.")
        unmoved = sum(new == old for new, old in zip(self.chart.series, self._old.series, strict=True))
        if unmoved:
            message = f"{unmoved} of its {len(self.chart.series)} series will not be extended."
            self._loss = Caution(kind="left_out", message=message)
        return lines

    def _set_data(self, planner: Planner, written: str) -> None:
        source, areas = _data(planner.workbook, written, self.sheet.name)
        self.chart.series = _series(planner, source, areas, self.chart.type)
        for new, old in zip(self.chart.series, self._old.series, strict=False):
            new.type = old.type
        _check_series(self.chart)
        self._words = f"Draw {self._named} from {_spelled(source, areas)}"
        now = [place for series in self.chart.series if (place := plain_range(series.values))]
        if dropped := sum(not _is_within(plain_range(series.values), now) for series in self._old.series):
            message = f"This replaces the data of {dropped} of its {len(self._old.series)} series."
            self._loss = Caution(kind="overwrites", message=message)

    def _set_title(self, written: str) -> None:
        self.chart.title, self.chart.title_from = _title(written), None
        self._words = f"Remove the title of {self._named}"
        if self.chart.title:
            self._words = f"Retitle {self._named} as “{self.chart.title}”"
        if self._old.title_from:
            message = f"The title will no longer follow {self._old.title_from[1:]}."
            self._loss = Caution(kind="overwrites", message=message)

    def _set_type(self, written: str) -> None:
        self.chart = _with_type(self.chart, written or "?")
        if (self.chart.type == "waterfall") != (self._old.type == "waterfall"):
            raise Refusal(Code.INVALID, "To change to or from a waterfall, delete the chart and add another.")
        _check_series(self.chart)
        for series in self.chart.series:
            series.type = None
        self._words = f"Make {self._named} a {_type_in_words(self.chart)} chart"
        if any(series.type for series in self._old.series):
            self._loss = Caution(kind="overwrites", message="The chart mixes types, and all its series get this one.")

    def _delete(self, can_undo: bool) -> None:
        self._words = f"Delete {self._named}"
        message = "Deletes a chart."
        if can_undo:
            message += " Undo brings back its type, title and ranges, but not its formatting."
        self._loss = Caution(kind="deletes", message=message)


def place_of(workbook: Workbook, at: str, source: Sheet, top: int) -> tuple[Sheet, Area]:
    """Where a chart or a pivot table goes. Unless `at` has cells, that is to the right of all that its sheet holds."""
    sheet = source
    if at.strip():
        region = locate(workbook, at, source.name)
        sheet = workbook.sheets_by_id[region.sheet]
        if region.area != WHOLE_SHEET:
            return sheet, region.area
        top = 1
    return sheet, Area.of_cell(top, sheet.extent.right + 2 if sheet.extent else 1)


def check_fits(area: Area) -> None:
    if area.bottom >= MAX_ROWS or area.right >= MAX_COLUMNS:
        place = cell_name(area.top, min(area.left, MAX_COLUMNS))
        raise Refusal(Code.INVALID, f"It does not fit on the sheet from {place}. Give its first cell in `at`.")


def free_name(wanted: str, taken: Collection[str]) -> str:
    stem = " ".join(wanted.split())[:_NAME_CHARS].strip()
    folded = {name.casefold() for name in taken}
    names = (f"{stem} {number}" if number > 1 else stem for number in numbers_from(1))
    return next(name for name in names if name.casefold() not in folded)


def _data(workbook: Workbook, written: str, default_sheet: str | None = None) -> tuple[Sheet, list[Area]]:
    regions = locate_all(workbook, written, default_sheet)
    if len({region.sheet for region in regions}) != 1 or regions[0].area == WHOLE_SHEET:
        raise Refusal(Code.INVALID, "A chart's data is cells of one sheet, with their headers, like Model!B3:H5.")
    return workbook.sheets_by_id[regions[0].sheet], [region.area for region in regions]


def _spelled(sheet: Sheet, areas: list[Area]) -> str:
    return f"{quote_sheet(sheet.name)}!{','.join(map(str, areas))}"


def _series(planner: Planner, sheet: Sheet, areas: list[Area], chart_type: str) -> list[SeriesEntry]:
    planner.rely_on(sheet, bounds(*areas))
    if any(pivot.area.overlap(area) for pivot in sheet.items(PIVOTS) or () for area in areas):
        cause = "Excel would make a pivot chart of these cells, whose series cannot be set"
        raise Refusal(Code.INVALID, f"{cause}. Link other cells to them with formulas, and chart those.")
    return series_in(sheet, areas, chart_type, planner.workbook.date1904)


def _check_series(chart: HeldChart) -> None:
    if chart.type in ONE_SERIES and len(chart.series) > 1:
        cause = f"A {chart.type} chart shows one series, and this would have {len(chart.series)}"
        raise Refusal(Code.INVALID, f"{cause}. Give the labels and one line of figures, like Model!B3:B9,H3:H9.")
    if chart.type == "waterfall" and chart.series:
        labels, values = plain_range(chart.series[0].categories), plain_range(chart.series[0].values)
        if labels and values and bounds(labels.area, values.area).size != 2 * values.area.size:
            raise Refusal(Code.INVALID, "A waterfall needs its figures next to their labels. Link two such lines.")


def _title(written: str) -> str:
    title = written.strip()
    # Excel would link such a title to a cell, which may be in another file.
    if title.startswith("=") or len(title) > _TITLE_CHARS:
        raise Refusal(Code.INVALID, f"A title is text of at most {_TITLE_CHARS} characters, and cannot begin with =.")
    return title


def _with_type(chart: HeldChart, written: str) -> HeldChart:
    words = " ".join(written.replace("_", " ").casefold().split()) or "column"
    if words not in TYPES:
        raise Refusal(Code.INVALID, f"{written[:40]!r} is no type of chart. The types are: {', '.join(TYPES)}.")
    stacking, _, name = words.rpartition(" ")
    return chart.model_copy(update={"type": name, "stacking": stacking or "none"})


def _type_in_words(chart: HeldChart) -> str:
    return chart.type if chart.stacking == "none" else f"stacked {chart.type}"


def charts_under(sheet: Sheet, area: Area) -> list[Area]:
    """Of those whose place is known. The host keeps a new chart clear of the others."""
    places = (chart.area for chart in sheet.items(CHARTS) or () if chart.area != WHOLE_SHEET)
    return [place for place in places if place.overlap(area)]


def _find_chart(workbook: Workbook, written: str) -> tuple[Sheet, HeldChart]:
    """By its name or else its title, each with or without its sheet."""
    wanted = written.strip().casefold()
    charts = [(sheet, chart) for sheet in workbook.sheets if not sheet.excluded for chart in charts_on(sheet)]

    def is_called(sheet: Sheet, word: str) -> bool:
        spellings = (word, f"{sheet.name}!{word}", f"{quote_sheet(sheet.name)}!{word}")
        return bool(word) and wanted in (spelling.casefold() for spelling in spellings)

    found = [(sheet, chart) for sheet, chart in charts if is_called(sheet, chart.name)]
    found = found or [(sheet, chart) for sheet, chart in charts if is_called(sheet, chart.title)]
    if len(found) != 1:
        cause = "Several charts are" if found else "No chart is"
        listed = some([f"{quote_sheet(sheet.name)}!{chart.name}" for sheet, chart in found or charts], most=20)
        message = f"{cause} called {written[:60]!r}. The known charts are: {listed or 'none'}."
        unread = [sheet.name for sheet in workbook.sheets if not sheet.excluded and sheet.items(CHARTS) is None]
        if unread and not found:
            message += f" Those of {some(unread)} are unread."
        raise Refusal(Code.INVALID, message)
    sheet, chart = found[0]
    if chart.tab:
        raise Refusal(Code.INVALID, "A chart on a tab of its own is out of an add-in's reach.")
    if sum(other.name == chart.name for other in charts_on(sheet)) > 1:
        raise Refusal(Code.INVALID, f"Two charts on {sheet.name} are named {chart.name!r}. One must be renamed.")
    return sheet, chart


def _extend_series(series: SeriesEntry, lines: Range) -> None:
    """Its categories grow by as much, wherever they are."""
    values = plain_range(series.values)
    if values is None or values.sheet.casefold() != lines.sheet.casefold():
        return
    if lines.area.height == MAX_ROWS:
        across, down = (lines.area.right - values.area.right) * (values.area.height == 1), 0
    else:
        across, down = 0, (lines.area.bottom - values.area.bottom) * (values.area.width == 1)
    if across + down <= 0:
        return
    series.values = _grown(values, down, across)
    if categories := plain_range(series.categories):
        series.categories = _grown(categories, down, across)


def _grown(place: Range, down: int, across: int) -> str:
    area = place.area._replace(bottom=place.area.bottom + down, right=place.area.right + across)
    return Range(place.sheet, area.overlap(WHOLE_SHEET) or area).absolute()


def _is_within(place: Range | None, others: list[Range]) -> bool:
    if place is None:
        return False
    return any(other.sheet == place.sheet and other.area.covers(place.area) for other in others)
