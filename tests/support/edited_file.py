"""A workbook file that takes edits and undoes them by the product's own path, with no hub."""

import io
import warnings

import openpyxl
import pytest
from lxml import etree

from gridmate.context.index import WorkbookIndex
from gridmate.errors import Refusal
from gridmate.file_host.workbook_file import WorkbookFile
from gridmate.files.editing.carry_out import WRITES
from gridmate.files.read import read_stream, workbook_of
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.engines import Engines
from gridmate.proposals.plan import make_plan
from gridmate.proposals.reports import read_report
from gridmate.proposals.writes import WriteStep
from gridmate.proposals.writes.rows import batch_of
from gridmate.proposals.writes.undo import Made, plan_undo
from gridmate.protocol.changes import SyncBegin, SyncEnd
from gridmate.protocol.proposals import Claim, PutRows
from gridmate.settings import Settings
from tests.support.files import parts_of
from tests.support.package_faults import faults_of


class EditedFile:
    def __init__(self, content):
        self._made = []
        self.saved_elsewhere(content)

    def saved_elsewhere(self, content):
        changes = read_stream(io.BytesIO(content), "book.xlsx", warn=lambda line: None)
        self._file = WorkbookFile(content, workbook_of([SyncBegin(sheets=[], writes=WRITES), *changes, SyncEnd()]))

    @property
    def content(self):
        return self._file.content

    @property
    def workbook(self):
        return self._file.workbook

    def edit(self, *edits):
        """Each is a range, a kind, a content, and perhaps a dict of other fields. Gives the notes."""
        fields = [{"range": at, "kind": kind, "content": content, **dict(*more)} for at, kind, content, *more in edits]
        engines = Engines(WorkbookIndex.build(self.workbook), "file", Settings)
        plan = make_plan(self.workbook, [RequestedEdit(**each) for each in fields], engines=engines)
        verdict, notes = self._carry_out(plan.steps, is_undo=False)
        self._made.append(verdict.steps)
        return notes

    def undo(self, place=-1):
        """Of the last edits, or of earlier ones that no insert or delete has followed. Gives what it spared."""
        undo = plan_undo(self.workbook, [Made(self._made.pop(place), 0, 0)], [])
        verdict, _ = self._carry_out([WriteStep(write=write) for write in undo.writes], is_undo=True)
        return [f"{remark.subject} {remark.message}" for remark in (*undo.spared, *verdict.spared)]

    def refusal(self, *edits):
        with pytest.raises(Refusal) as refused:
            self.edit(*edits)
        return refused.value.message

    def sheet(self, name="Data", **options):
        """As openpyxl reads it."""
        with warnings.catch_warnings(action="ignore"):  # That it would drop what it does not know.
            return openpyxl.load_workbook(io.BytesIO(self.content), **options)[name]

    def find(self, part, path):
        """By an XPath whose names have no prefixes."""
        root = etree.fromstring(parts_of(self.content)[part])
        for element in root.iter():
            element.tag = etree.QName(element).localname
        return root.xpath(path)

    def _carry_out(self, steps, is_undo):
        writes = [step.write for step in steps]
        batches = {place: batch_of(write) for place, write in enumerate(writes) if isinstance(write, PutRows)}
        edited = self._file.edited(Claim(proposal="", checks=[], writes=writes, seconds=0), batches, is_undo=is_undo)
        verdict = read_report(steps, edited.report, is_undo=is_undo)
        assert (verdict.status, verdict.differing) == ("applied", [])
        assert list(faults_of(edited.file.content)) == list(faults_of(self.content))
        self._file = edited.file
        return verdict, edited.notes
