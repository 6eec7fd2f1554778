"""The sealed DuckDB of one worker, and the cells that it holds.

A table's cells are held untyped, and are replaced a page at a time. `r` is a row's number, and column 3 is held as:

    n3  its number, or the amount that its text is with a decimal point
    c3  the amount that its text is with a decimal comma
    t3  its text
    u3  its currency or unit
    e3  whether it is an error
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pydantic_core import to_json

from gridmate.analysis.query.cells import Kind, TextReading, kind_of_number, read_text, unit_of_number
from gridmate.protocol.changes import CellError
from gridmate.workbook.layout.display import style_of
from gridmate.workbook.sheet import PAGE_ROWS
from gridmate.workbook.values import Value

_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "allow_community_extensions": False,
    "allow_persistent_secrets": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "temp_directory": "",
    "threads": 1,
    "lock_configuration": True,
}
_TYPES = {"n": "double", "c": "double", "t": "varchar", "u": "varchar", "e": "boolean"}
_TOTAL_WORD = re.compile(
    r"\b(?:(?:sub)?tota(?:l|ls|le|les|al)|sum|summa|(?:zwischen|gesamt)?summe|gesamt|итого|всего)\b|[合小总總][计計]",
    re.IGNORECASE,
)

SentRow = tuple[int, tuple[int, ...], tuple[Value, ...], tuple[str | None, ...]]
"""A row's number, and its cells' columns, values and formats."""


@dataclass
class Held:
    name: str
    left: int
    width: int
    kinds_by_page: dict[int, list[Counter[Kind]]] = field(default_factory=dict)
    called_totals: dict[int, list[int]] = field(default_factory=dict)
    """By page, the rows whose labels call them a total."""

    def kinds(self) -> list[Counter[Kind]]:
        """What each column holds."""
        totals: list[Counter[Kind]] = [Counter() for _ in range(self.width)]
        for page in self.kinds_by_page.values():
            for total, counts in zip(totals, page, strict=True):
                for kind, count in counts.items():
                    total[kind] += count
        return totals


HELD: dict[int, Held] = {}


@cache
def connection() -> Any:
    import duckdb

    database = duckdb.connect(config=_SEALED)
    database.execute("create schema held")
    return database


def fetch(sql: str, *parameters: object) -> list[Any]:
    rows: list[Any] = connection().execute(sql, parameters).fetchall()
    return rows


def among(rows: Sequence[int]) -> str:
    """The condition for these rows. DuckDB takes long to parse and plan a list of thousands."""
    if not rows:
        return "false"
    return f"""r in (select unnest(from_json('{to_json(rows).decode()}', '["integer"]')))"""


def create(number: int, left: int, width: int) -> None:
    columns = "".join(f", {part}{index} {kind}" for index in range(width) for part, kind in _TYPES.items())
    HELD[number] = Held(f"held.t{number}", left, width)
    fetch(f"create table {HELD[number].name} (r integer{columns})")


def drop(number: int) -> None:
    fetch(f"drop table {HELD.pop(number).name}")


def replace_pages(number: int, pages: dict[int, list[SentRow]]) -> None:
    held = HELD[number]
    if old := ",".join(str(page) for page in pages if held.kinds_by_page.pop(page, None)):
        fetch(f"delete from {held.name} where r // {PAGE_ROWS} in ({old})")
    numbers: list[int] = []
    values: list[list[Value]] = [[] for _ in range(held.width)]
    formats: list[list[str | None]] = [[] for _ in range(held.width)]
    texts: dict[str, TextReading] = {}
    for page, rows in pages.items():
        dense = {row[0]: cells for row in rows if (cells := _dense(row, held))}
        held.called_totals[page] = []
        if not dense:
            continue
        numbers += dense
        page_values, page_formats = (list(zip(*part, strict=True)) for part in zip(*dense.values(), strict=True))
        on_page = {value for column in page_values for value in set(column) if isinstance(value, str)}
        texts.update({text: read_text(text) for text in on_page - texts.keys()})
        if labels := total_labels(on_page):
            held.called_totals[page] = [row for row, cells in dense.items() if has_total_label(cells[0], labels)]
        held.kinds_by_page[page] = [_kinds(*column, texts) for column in zip(page_values, page_formats, strict=True)]
        for index in range(held.width):
            values[index] += page_values[index]
            formats[index] += page_formats[index]
    _insert(held, numbers, [_parts(*column, texts) for column in zip(values, formats, strict=True)])


def total_labels(texts: set[str]) -> set[str]:
    return set(filter(_TOTAL_WORD.search, texts))


def has_total_label(values: Sequence[Value], labels: set[str]) -> bool:
    """It is the row's first cell, or the bare word after the name of its group."""
    first, *rest = [value for value in values if value not in (None, "")] or [""]
    return first in labels or any(text in labels and _TOTAL_WORD.fullmatch(str(text).strip(" :")) for text in rest[:2])


def _dense(row: SentRow, held: Held) -> tuple[Sequence[Value], Sequence[str | None]] | None:
    """The row's values and formats, one for each of the table's columns. None if it shows nothing there."""
    _, columns, values, formats = row
    start, stop = bisect_left(columns, held.left), bisect_left(columns, held.left + held.width)
    if all(value in (None, "") for value in values[start:stop]):
        return None
    if stop - start == held.width:
        return values[start:stop], formats[start:stop]
    all_values: list[Value] = [None] * held.width
    all_formats: list[str | None] = [None] * held.width
    for index in range(start, stop):
        all_values[columns[index] - held.left], all_formats[columns[index] - held.left] = values[index], formats[index]
    return all_values, all_formats


def _kinds(values: Sequence[Value], formats: Sequence[str | None], texts: dict[str, TextReading]) -> Counter[Kind]:
    styles = {code: style_of(code) for code in set(formats)}
    kinds: list[Kind] = []
    for value, code in zip(values, formats, strict=True):
        if isinstance(value, str):
            kinds += texts[value].kinds if value else ()
        elif value is not None:
            kinds.append(kind_of_number(value, styles[code]))
    return Counter(kinds)


def _parts(values: list[Value], formats: list[str | None], texts: dict[str, TextReading]) -> dict[str, list[Any]]:
    """Those parts of a column that are not all NULL."""
    types = set(map(type, values))
    parts: dict[str, list[Any]] = {}
    if types & {str, bool}:
        parts["t"] = [_text(value) for value in values]
    if CellError in types:
        parts["e"] = [type(value) is CellError or None for value in values]
    amounts = {text: texts[text] for text in set(values) if isinstance(text, str) and "written" in texts[text].kinds}
    if amounts or types & {int, float}:
        parts["n"] = [value if type(value) in (int, float) else None for value in values]
        if amounts or any(map(unit_of_number, set(formats))):
            cells = zip(parts["n"], formats, strict=True)
            parts["u"] = [None if number is None else unit_of_number(code) for number, code in cells]
    if amounts:
        parts["c"] = [None] * len(values)
        for place, value in enumerate(values):
            if isinstance(value, str) and value in amounts:
                _, parts["n"][place], parts["c"][place], parts["u"][place] = amounts[value]
    return parts


def _insert(held: Held, rows: list[int], columns: list[dict[str, list[Any]]]) -> None:
    """JSON is by far the quickest way into DuckDB that needs neither a file nor Arrow."""
    lists = {"r": ("integer", rows)}
    for index, parts in enumerate(columns):
        lists.update({f"{part}{index}": (_TYPES[part], values) for part, values in parts.items()})
    selected = ", ".join(f"""unnest(from_json(?, '["{kind}"]'))""" for kind, _ in lists.values())
    parameters = [to_json(values, inf_nan_mode="null").decode() for _, values in lists.values()]
    fetch(f"insert into {held.name} ({', '.join(lists)}) select {selected}", *parameters)


def _text(value: Value) -> str | None:
    if isinstance(value, str):
        return valid_text(value) or None
    return str(value).upper() if isinstance(value, bool) else None


def valid_text(text: str) -> str:
    """Without the lone surrogates that a cell may hold, and DuckDB may not."""
    return text if text.isascii() else text.encode(errors="replace").decode()
