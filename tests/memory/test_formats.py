import pytest

from gridmate.errors import Refusal
from gridmate.memory.documents import formats
from gridmate.memory.documents.formats import read_document
from tests.support.exports import as_docx, as_pdf, as_zip

MEMO = "Überblick\n\nThe covenant caps leverage at 3.75x for Müller GmbH."
OLE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, line_end):
    assert read_document(MEMO.replace("\n", line_end).encode(encoding)).pages == [MEMO]


def test_a_pdf_keeps_its_pages_and_names_those_that_look_scanned():
    reading = read_document(as_pdf("Terms", None, "Covenants"))
    assert reading == (["Terms", "", "Covenants"], True, ["These pages look scanned, and were not read: 2."])


def test_figures_keep_their_columns_beside_merged_cells():
    def cell(text, properties=""):
        return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:tc>"

    rows = [
        cell("Debt", '<w:vMerge w:val="restart"/>') + cell("Years", '<w:gridSpan w:val="2"/>') + cell("Sum"),
        cell("", "<w:vMerge/>") + cell("") + cell("7") + cell("9"),
    ]
    table = "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"
    assert read_document(as_docx(table)).pages == ["| Debt | Years | | Sum |\n| | | 7 | 9 |"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_pdf(None), "scanned"),
        (as_pdf("Secret", password="word"), "encrypted"),
        (OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        (as_pdf("Terms")[:200], "damaged"),
        (as_docx("")[:-30], "damaged"),
        (as_docx("")[:47] + b"\xff" * 4 + as_docx("")[51:], "damaged"),
        (OLE, "old Office format"),
        (as_zip({"xl/workbook.xml": ""}), "workbook"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b" \r\n", "no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_text_is_refused_with_its_cause(content, cause):
    with pytest.raises(Refusal, match=cause):
        read_document(content)


@pytest.mark.parametrize(("limit", "cause"), [("MAX_PAGES", "1 pages"), ("MAX_CHARS", "1 characters")])
def test_an_oversized_document_names_the_limit(monkeypatch, limit, cause):
    monkeypatch.setattr(formats, limit, 1)
    with pytest.raises(Refusal, match=cause):
        read_document(as_pdf("One", "Two"))
