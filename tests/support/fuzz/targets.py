"""What is fuzzed. Each target gives its inputs and what to do with one."""

import io
import json
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st
from pydantic import ValidationError

from gridmate.assistant.citations.quotes import is_quote_of
from gridmate.context.index import WorkbookIndex
from gridmate.context.layers import LayerListing, entries_on
from gridmate.errors import Code, Refusal
from gridmate.file_host.applying import apply_edits
from gridmate.files.editing.book import EditedBook as EditedFile
from gridmate.files.editing.carry_out import WRITES, carry_out
from gridmate.files.number_formats import check_format
from gridmate.files.playground import opened_file
from gridmate.files.read import read_upload, workbook_of
from gridmate.files.stored_formulas import shown_formula
from gridmate.memory.documents.formats import read_document
from gridmate.memory.documents.headings import headed_pieces
from gridmate.memory.imports.exports import Export
from gridmate.mirrors.checkpoint import decode_checkpoint, encode_checkpoint
from gridmate.mirrors.exclusions import Exclusions
from gridmate.mirrors.state import State, Submission, accept
from gridmate.proposals.cautions import NOTHING_WRITTEN
from gridmate.proposals.edits import RequestedEdit
from gridmate.proposals.plan import make_plan
from gridmate.proposals.preview import preview
from gridmate.protocol.frames import Edit
from gridmate.protocol.proposals import Claim
from gridmate.server.socket.parsing import Malformed, read_frame
from gridmate.skills import uploads
from gridmate.text.numbers import find_numbers, read_amount, read_number
from gridmate.workbook import formula_text
from gridmate.workbook.addresses import WHOLE_SHEET, Range, Region, parse_ranges
from gridmate.workbook.dependencies.syntax import syntax_of
from gridmate.workbook.formulas import Formula
from gridmate.workbook.layout.display import show_with_unit
from gridmate.workbook.layout.periods import find_periods, period_named
from gridmate.workbook.layout.units import scale_stated
from gridmate.workbook.references import locate_all, regions_read
from gridmate.workbook.sheet import Cell
from gridmate.workbook.shifting import Shift, ShiftedSheet, follow_drop, follow_renames
from tests.support.checked_reply import CheckedReply, result_of
from tests.support.edited_book import EditedBook
from tests.support.exports import as_json, as_zip
from tests.support.fuzz import seeds
from tests.support.fuzz.damage import byte_strings, json_values, packages, pick, texts
from tests.support.package_faults import faults_of

MOST_CELLS = 100_000
MOST_REFUSAL_CHARS = 2_000


class Target(NamedTuple):
    inputs: st.SearchStrategy
    parse: Callable

    def outcome(self, given):
        """A `Refusal` if the input is refused in words that a user can read, or else None."""
        try:
            self.parse(given)
        except Refusal as refusal:
            assert refusal.code not in (Code.INTERNAL, Code.ENGINE), refusal
            assert 10 < len(refusal.message.encode()) < MOST_REFUSAL_CHARS, refusal
            return refusal
        return None


def formulas():
    index, file = _index(), EditedFile(_workbook_file())

    def parse(text):
        assert "".join(token.text for token in formula_text.tokens(text)) == text
        formula_text.normalised(text)
        list(formula_text.arguments_of("SUM", text))
        shown_formula(text[1:], ["b.xlsx"])
        formula = Formula.parse(text, 5, 5)
        assert Formula.parse(formula.text(5, 5), 5, 5) == formula
        syntax_of(formula)
        regions_read(index.graph.resolver, formula, index.workbook.sheets[0].id)
        for shift in (Shift("rows", 2, -2), Shift("columns", 1, 3)):
            ShiftedSheet(shift, "Data", at_home=True).follow(formula, 5, 5).text(5, 5)
        follow_drop(follow_renames(formula, {"data": "Q1 '24"}), "Jan", ["Jan", "Feb", "Dec"]).text(1, 1)
        file.formulas.text(text, file.sheet("Other"), 11, 3)

    return Target(texts(seeds.FORMULAS, 16_000).map(lambda text: "=" + text[1:]), parse)


def addresses():
    workbook = _index().workbook

    def parse(text):
        locate_all(workbook, text, "Data")
        for found in parse_ranges(text, "Data"):
            assert Range.parse(str(found)) == found

    return Target(texts(seeds.ADDRESSES), parse)


def numbers():
    def parse(text):
        for number in (read_number(text), read_amount(text), *(found.number for found in find_numbers(text))):
            assert all(isinstance(each.value, int | float) for each in (number.readings() if number else ()))
        find_periods(text)
        period_named(text)
        scale_stated(text)
        is_quote_of(text, 45_000.5, "yyyy-mm-dd")
        is_quote_of(text, 1234.5, None)

    return Target(texts(seeds.NUMBERS), parse)


def number_formats():
    def parse(code):
        for value in seeds.VALUES:
            is_quote_of(show_with_unit(Cell(value, None, code)), value, code)
        check_format(code)

    return Target(texts(seeds.NUMBER_FORMATS, 512), parse)


def citations():
    book = EditedBook({"Data": [["Item", 2026], ["Growth", 0.095], ["Sales", 1200.5], ["Date", 46_387]]})
    evidence = result_of(book, "what_if", "Sales: 73.26")
    return Target(texts(seeds.REPLIES), lambda text: CheckedReply(book, text, evidence, question=text).plain)


def edits():
    index = _index()

    def parse(edit):
        try:
            asked = RequestedEdit.model_validate(edit)
        except ValidationError:
            return
        plan = make_plan(index.workbook, [asked])
        for shown in preview(plan, index, NOTHING_WRITTEN):
            shown.model_dump_json()

    return Target(_damaged_edits(seeds.EDITS), parse)


def saved_edits():
    def parse(edit):
        saved = _applied(_workbook_file(), [edit])
        assert not (faults := list(faults_of(saved))), faults
        read_upload(saved, "saved.xlsx", MOST_CELLS)

    return Target(_damaged_edits(seeds.EDITS + seeds.ENGINE_EDITS * 5), parse)


def csv():
    encoded = st.builds(_encoded, texts(seeds.CSVS), st.sampled_from(["utf-8"] * 4 + ["utf-16", "cp1252"]))
    return Target(encoded, lambda content: workbook_of(read_upload(content, "a.csv", MOST_CELLS)[0]))


def xlsx():
    def parse(damaged):
        changes, _ = read_upload(damaged.content, "a.xlsx", MOST_CELLS)
        for change in changes:
            frame = f'{{"type": "edit", "n": 1, "source": "load", "changes": [{change.model_dump_json()}]}}'
            assert isinstance(read := read_frame(frame, 10_000_000), Edit), read
        _word_layers(workbook_of(changes))
        opened_file(damaged.content, "a.xlsx")

    return Target(_damaged_files(_workbook_file()), parse)


def xlsx_editing():
    # These reach nearly every part, so the damage is seldom passed over.
    wide = [edit for edit in seeds.EDITS if edit["kind"] in ("insert", "delete", "rename_sheet", "copy_sheet")]
    others = [edit for edit in seeds.EDITS if edit not in wide and edit["content"] not in seeds.FORMULAS]
    inputs = st.tuples(_damaged_files(_workbook_file()), st.sampled_from(others), st.sampled_from(wide))

    def parse(given):
        """With no recalculation, which would take nine tenths of the time."""
        damaged, *listed = given
        workbook = replace(workbook_of(read_upload(damaged.content, "a.xlsx", MOST_CELLS)[0]), host_writes=WRITES)
        plan = make_plan(workbook, [RequestedEdit(**edit) for edit in listed])
        book = EditedFile(damaged.content)
        claim = Claim(proposal="", checks=[], writes=[step.write for step in plan.steps], seconds=0)
        if failure := carry_out(book, claim, {}, is_undo=False, recalculate=lambda made: None).failure:
            raise Refusal(Code.INVALID, failure)
        read_upload(book.to_bytes(), "saved.xlsx", MOST_CELLS)

    return Target(inputs, parse)


def frames():
    changes, _ = read_upload(_workbook_file(), "a.xlsx", MOST_CELLS)
    dumped = (change.model_dump(mode="json") for change in changes)
    valid = seeds.frames(change for change in dumped if change.get("items", True))
    state = State(workbook_of(changes), 1)

    def parse(text):
        frame = read_frame(text, 1_000_000)
        if isinstance(frame, Malformed):
            raise frame.refusal
        if isinstance(frame, Edit):
            _, after = accept(state, 1, Submission("c", 1, frame.source, frame.changes), Exclusions([]))
            _word_layers(decode_checkpoint(encode_checkpoint(after)).workbook)

    return Target(json_values(valid).map(json.dumps), parse)


def skills():
    zipped = as_zip({"a/SKILL.md": seeds.SKILL, "a/more.md": "More"})
    inputs = texts([seeds.SKILL]).map(str.encode) | byte_strings([zipped]).map(lambda damaged: damaged.content)
    return Target(inputs, lambda content: uploads.read_upload([("upload", io.BytesIO(content))]))


def imports():
    plain = [as_json(*chats) for chats in seeds.EXPORTS]
    inputs = st.one_of(
        json_values(seeds.EXPORTS).map(lambda chats: json.dumps(chats).encode()),
        texts([each.decode() for each in plain]).map(str.encode),
        byte_strings([as_zip({"conversations.json": plain[0]})]).map(lambda damaged: damaged.content),
    )

    def parse(content):
        for chat in Export(io.BytesIO(content), "export").chats():
            # Half of an emoji could not be stored.
            "".join([chat.title, *(line.text for line in chat.lines)]).encode()

    return Target(inputs, parse)


def documents():
    def parse(given):
        for page in read_document(getattr(given, "content", given)).pages:
            list(headed_pieces(page))

    pdfs = texts([seeds.PDF_PAGE]).map(seeds.pdf_file) | byte_strings([seeds.pdf_file()])
    return Target(st.one_of(_damaged_files(seeds.word_file()), texts([seeds.NOTES]).map(str.encode), pdfs), parse)


TARGETS = {
    target.__name__: target
    for target in (
        *(formulas, addresses, numbers, number_formats, citations, edits, saved_edits),
        *(csv, xlsx, xlsx_editing, frames, skills, imports, documents),
    )
}


@cache
def _workbook_file():
    return _applied(seeds.workbook(), seeds.ADDED)


@cache
def _index():
    changes, _ = read_upload(_workbook_file(), "a.xlsx", MOST_CELLS)
    return WorkbookIndex.build(replace(workbook_of(changes), host_writes=WRITES))


def _applied(content, listed):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.xlsx")).write_bytes(content)
        try:
            apply_edits(path, listed, path, overwrite=True)
        except Refusal:
            assert path.read_bytes() == content
            raise
        return path.read_bytes()


def _word_layers(workbook):
    index = WorkbookIndex.build(workbook)
    listing = LayerListing(index, 100)
    for sheet in workbook.sheets:
        listing.add(entries_on(index, Region(sheet.id, WHOLE_SHEET)), 1_000)
    listing.write()


def _encoded(text, encoding):
    return text.encode(encoding, "replace")


def _damaged_files(content):
    return st.integers(0, 7).flatmap(lambda way: byte_strings([content]) if way == 7 else packages(content))


@st.composite
def _damaged_edits(draw, valid):
    edit = pick(draw, valid)
    field = pick(draw, [name for name in (*edit, "content", "content") if name != "kind" and edit[name]])
    alike = [other[field] for other in valid if other["kind"] == edit["kind"] and field in other]
    return edit | {field: draw(texts(alike, 32_000 if field in ("content", "when") else 300))}
