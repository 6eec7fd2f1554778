"""A cell as a chart names it, and what every answer assumes."""

from gridmate.context.index import WorkbookIndex
from gridmate.context.notation import marked_label
from gridmate.protocol.analysis import LabelledCell
from gridmate.text.escape import one_line
from gridmate.workbook.addresses import Region
from gridmate.workbook.references import range_of


def labelled(index: WorkbookIndex, region: Region) -> LabelledCell:
    """A range gets what its first and last cells have in common, and the format of its first."""
    top, left, bottom, right = region.area
    first, last = index.naming(region.sheet, top, left), index.naming(region.sheet, bottom, right)
    shared = (mine for mine, other in zip(first[:2], last[:2], strict=True) if mine and mine == other)
    return LabelledCell(
        cell=str(range_of(index.workbook, region)),
        label=marked_label(index, region, ", ".join(shared)),
        format=index.workbook.sheets_by_id[region.sheet].cell(top, left).format,
    )


def assumptions(index: WorkbookIndex) -> list[str]:
    excluded = [sheet.name for sheet in index.workbook.sheets if sheet.excluded]
    if not excluded:
        return []
    return [f"This assumes that nothing moves on the excluded sheets ({one_line(', '.join(excluded))})."]
