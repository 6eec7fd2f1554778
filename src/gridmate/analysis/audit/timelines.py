"""A period that heads two columns of one timeline, as in 2025, 2026, 2026, 2028."""

from collections.abc import Iterator

from gridmate.analysis.audit.findings import Finding
from gridmate.context.index import WorkbookIndex
from gridmate.text.phrases import excerpt
from gridmate.workbook.addresses import Region, cell_name
from gridmate.workbook.layout.headers import Header
from gridmate.workbook.layout.marks import clusters
from gridmate.workbook.layout.periods import Period

# Where more than one column in this many repeats another, the header pairs them on purpose, as budget with actual.
_COLUMNS_FOR_A_REPEAT = 4


def repeated_periods(index: WorkbookIndex) -> Iterator[Finding]:
    for sheet in index.sheets.values():
        for header in sheet.layout.headers:
            columns = sorted(header.periods) if header.is_timeline else []
            for places in clusters(columns):
                for column, twin in _repeats(header, columns[places.start : places.stop]):
                    at, other = header.cells[column][0], header.cells[twin][0]
                    run = index.graph.run_at(sheet.sheet.id, *at)
                    # A header that only shows one on another sheet is mended there.
                    if not (run and run.links and all(link.sheet != run.sheet for link in run.links)):
                        message = f'"{excerpt(header.names[column])}" also heads the column of {cell_name(*other)}.'
                        region, related = Region.of_cell(sheet.sheet.id, *at), Region.of_cell(sheet.sheet.id, *other)
                        yield Finding("repeated_period", "medium", region, message, (related,))


def _repeats(header: Header, columns: list[int]) -> list[tuple[int, int]]:
    """Each column with its earlier twin, provided that the other columns run in order."""
    first_named: dict[tuple[str, Period], int] = {}
    repeats = []
    for column in columns:
        twin = first_named.setdefault((header.names[column], header.periods[column]), column)
        if twin != column:
            repeats.append((column, twin))
    if len(repeats) * _COLUMNS_FOR_A_REPEAT > len(columns):
        return []
    times = [_time(period) for _, period in first_named]
    is_in_order = times in (sorted(set(times)), sorted(set(times), reverse=True))
    if not is_in_order:
        return []
    return [(column, twin) for column, twin in repeats if not _starts_again(header, columns, column, twin)]


def _time(period: Period) -> tuple[int, ...]:
    return *period[:4], *(number for _, number in period.counts)


def _starts_again(header: Header, columns: list[int], column: int, twin: int) -> bool:
    """Months or quarters with no year rightly come round again after the last."""
    period = header.periods[column]
    cycle = 12 if period.month else 4
    return not period.year and columns.index(column) - columns.index(twin) >= cycle
