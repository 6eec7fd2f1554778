"""The changes that a download lacks, gathered by their cause."""

from collections.abc import Iterable

from gridmate.proposals.contents import Position
from gridmate.protocol.proposals import Remark, Write
from gridmate.text.phrases import some
from gridmate.workbook.addresses import Area, Range
from gridmate.workbook.areas import areas_of

_MOST_CAUSES = 50
_MOST_SUBJECTS = 12


class LeftOut:
    def __init__(self) -> None:
        self._subjects: dict[str, list[str]] = {}
        self._cells: dict[tuple[str, str], list[Position]] = {}

    def add(self, subject: str, cause: str) -> None:
        self._subjects.setdefault(cause, []).append(subject)

    def add_area(self, noun: str, sheet: str, area: Area, cause: str) -> None:
        self.add(f"{noun} {Range(sheet, area)}", cause)

    def add_cells(self, sheet: str, cells: Iterable[Position], cause: str) -> None:
        self._cells.setdefault((sheet, cause), []).extend(cells)

    def add_write(self, write: Write, cause: str) -> None:
        if write.op == "put":
            self.add_cells(write.sheet, ((cell.row, cell.column) for cell in write.cells), cause)
        else:
            self.add(_subject_of(write), cause)

    def remarks(self) -> list[Remark]:
        subjects = {cause: list(each) for cause, each in self._subjects.items()}
        for (sheet, cause), cells in self._cells.items():
            subjects.setdefault(cause, []).extend(str(Range(sheet, area)) for area in areas_of(sorted(set(cells))))
        remarks = [Remark(subject=_listed(each), message=cause) for cause, each in subjects.items()]
        if further := [each for listed in list(subjects.values())[_MOST_CAUSES:] for each in listed]:
            remarks[_MOST_CAUSES:] = [Remark(subject=_listed(further), message="These have other causes.")]
        return remarks


def _listed(subjects: list[str]) -> str:
    return some(list(dict.fromkeys(subjects)), _MOST_SUBJECTS)


def _subject_of(write: Write) -> str:
    match write.op:
        case "name":
            return f"name {write.name}"
        case "table":
            return f"table {write.name}"
        case "add_chart" | "change_chart" | "delete_chart":
            return f"chart “{write.chart.name}” on {write.sheet}"
        case "comment" | "delete_comment" | "validation" | "filter":
            return f"{write.op.removeprefix('delete_')} on {Range(write.sheet, Area.parse(write.range))}"
        case "conditional_format" | "delete_conditional_format":
            return f"conditional format on {Range(write.sheet, Area.parse(write.rule.ranges[0]))}"
        case "look":
            return f"merge of {Range(write.sheet, Area.parse(write.parts[0].ranges[0]))}"
    return f"sheet {write.sheet}"
