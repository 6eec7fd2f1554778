"""Workbook files made for a test: by XlsxWriter, or from XML that no library would write."""

import io
import zipfile

import pytest
import xlsxwriter
from pydantic import TypeAdapter

from gridmate.errors import Refusal
from gridmate.files.read import is_xlsx, read_stream, workbook_in
from gridmate.protocol.changes import Change
from gridmate.workbook.addresses import Area
from gridmate.workbook.apply import apply_changes
from gridmate.workbook.workbook import Workbook

SHEET = "xl/worksheets/sheet1.xml"
_CHANGE = TypeAdapter(Change)


def written(fill, **options):
    """The bytes of a workbook with a sheet named Data, after `fill(book, sheet)`."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, **options}) as book:
        fill(book, book.add_worksheet("Data"))
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def links(*entries):
    """Each entry is a kind and a target. Their ids are r1, r2 and so on."""
    mode = {"externalLinkPath": "External"}
    lines = (
        f'<Relationship Id="r{n}" Type="x/{kind}" Target="{target}" TargetMode="{mode.get(kind, "Internal")}"/>'
        for n, (kind, target) in enumerate(entries, 1)
    )
    return f"<Relationships>{''.join(lines)}</Relationships>"


def from_xml(rows="", strings="", book="", parts=None):
    """A workbook of one sheet, Data. `book` goes after its list of sheets."""
    listed = [("worksheet", "worksheets/sheet1.xml"), ("sharedStrings", "strings.xml"), ("externalLink", "link.xml")]
    return zipped(
        {
            "xl/workbook.xml": f'<workbook><sheets><sheet name="Data" r:id="r1"/></sheets>{book}</workbook>',
            "xl/_rels/workbook.xml.rels": links(*listed),
            "xl/strings.xml": f"<sst>{strings}</sst>",
            SHEET: f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
            **(parts or {}),
        }
    )


class Read:
    """A file as the hub would hold it, after each change has travelled as JSON."""

    def __init__(self, content, name="data.csv", **options):
        self.warnings = []
        content = content.encode() if isinstance(content, str) else content
        changes = read_stream(io.BytesIO(content), name, warn=self.warnings.append, **options)
        self.changes = [_CHANGE.validate_json(change.model_dump_json()) for change in changes]
        self.workbook = apply_changes(Workbook(), self.changes).workbook
        self.sheet = self.workbook.sheets[0]
        if is_xlsx(io.BytesIO(content)):
            direct = workbook_in(io.BytesIO(content), name, warn=lambda line: None)
            assert direct.sheets == self.workbook.sheets, "Reading straight into rows must give the same."

    @property
    def rows(self):
        return [list(row.values) for _, row in self.sheet.rows()]

    def cell(self, address):
        return self.sheet.cell(*Area.parse(address)[:2])

    def formula(self, address):
        formula = self.cell(address).formula
        return formula and formula.text(*Area.parse(address)[:2])


def refusal(content, **options):
    """The one line with which the file is refused."""
    with pytest.raises(Refusal) as raised:
        Read(content, **options)
    assert "\n" not in raised.value.message
    return raised.value.message
