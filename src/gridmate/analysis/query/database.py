"""Runs one statement over its views, in the worker, and leaves the database as it was."""

from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from gridmate.analysis.query.held import connection
from gridmate.analysis.query.statement import Uses
from gridmate.analysis.query.views import Report, View, create_view
from gridmate.errors import Code, Refusal
from gridmate.text.phrases import excerpt
from gridmate.workbook.values import Value

MAX_ROWS = 500
MAX_TEXT_CHARS = 500
# Of a result that is written to a sheet. It is held whole by the hub, and stored for an undo.
MAX_SHEET_ROWS = 200_000
MAX_SHEET_CELLS = 2_000_000
MAX_SHEET_CHARS = 50_000_000


class Selected(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    more: bool
    reports: list[Report]
    """One for each view."""


def select(sql: str, views: list[View], uses: Uses, for_a_sheet: bool) -> Selected:
    import duckdb

    database = connection()
    database.execute("begin")
    try:
        reports = [create_view(view, uses) for view in views]
        result = database.execute(sql)
        names = [column[0] for column in result.description]
        most = min(MAX_SHEET_ROWS, MAX_SHEET_CELLS // len(names)) if for_a_sheet else MAX_ROWS
        rows = result.fetchmany(most + 1)
    except duckdb.OutOfMemoryException:
        raise Refusal(Code.TOO_LARGE, "The query needs too much memory. Aggregate or filter before you join.") from None
    except duckdb.Error as failure:
        raise Refusal(Code.SQL, " ".join(str(failure).partition("\nLINE ")[0].split())[:600]) from None
    finally:
        database.execute("rollback")
    if for_a_sheet:
        return Selected(names, _whole(rows, most), False, reports)
    shown = [[_value(item) for item in row] for row in rows[:MAX_ROWS]]
    return Selected(names, shown, len(rows) > MAX_ROWS, reports)


def _whole(rows: list[tuple[object, ...]], most: int) -> list[list[Any]]:
    if len(rows) > most:
        limit = f"At most {MAX_SHEET_ROWS:,} rows and {MAX_SHEET_CELLS:,} cells can be written"
        raise Refusal(Code.TOO_LARGE, f"The result has more than {most:,} rows. {limit}; filter or aggregate it.")
    plain = [[_plain(item) for item in row] for row in rows]
    if sum(len(item) for row in plain for item in row if type(item) is str) > MAX_SHEET_CHARS:
        raise Refusal(Code.TOO_LARGE, f"The result has more than {MAX_SHEET_CHARS:,} characters. Select less.")
    return plain


def _plain(item: object) -> object:
    if item is None or isinstance(item, str | int | float | date | time | timedelta):
        return item
    return float(item) if isinstance(item, Decimal) else str(item)


def _value(item: object) -> Value:
    if item is None or isinstance(item, bool | int | float):
        return item
    if isinstance(item, Decimal):
        return float(item)
    text = str(item).removesuffix(" 00:00:00") if isinstance(item, date | time) else str(item)
    return excerpt(text, MAX_TEXT_CHARS)
