"""Reads a document's text, telling its format by content. The parsers trust their input: run this in a child."""

import io
import re
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from gridmate.errors import Code, Refusal
from gridmate.files.decoding import SAMPLE_BYTES, ZIP_FAULTS, is_encrypted_office, is_text, kind_of, open_text
from gridmate.memory.documents.notation import with_raised_digits
from gridmate.memory.documents.word import read_word
from gridmate.memory.documents.word_parts import WordFile
from gridmate.memory.prose import clean
from gridmate.text.phrases import some

# Several times the longest prospectus.
MAX_PAGES = 5_000
MAX_CHARS = 10_000_000

_SUPPORTED = "Upload a PDF, DOCX, text or Markdown file."
_RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff\ufb1d-\ufdff\ufe70-\ufefc]")
_MOST_PAGES_NAMED = 50
_STAMP_CHARS = 100
_PDFIUM_NEEDS_PASSWORD = (4, 5)


class DocumentText(NamedTuple):
    pages: list[str]
    numbered: bool
    """Only a PDF has pages. Anything else comes as one."""
    warnings: list[str]


def read_document(content: bytes) -> DocumentText:
    kind = kind_of(io.BytesIO(content))
    # Viewers allow a PDF a kilobyte of anything before its header, and some web servers put something there.
    if kind == "pdf" or (b"%PDF-" in content[:1024] and b"%%EOF" in content.rstrip(b"\0 \r\n")[-1024:]):
        reading = _read_pdf(content)
    elif kind == "zip":
        reading = _read_word(content)
    elif kind == "old office" and is_encrypted_office(content):
        raise _encrypted()
    elif kind in ("old office", "rtf"):
        raise Refusal(Code.UNREADABLE, "This file is in an old Office format. Save it as DOCX or PDF.")
    else:
        reading = _read_text(content)
    pages = [with_raised_digits(clean(page)).strip() for page in reading.pages]
    if not any(pages):
        raise Refusal(Code.UNREADABLE, "This document has no text.")
    if sum(map(len, pages)) > MAX_CHARS:
        raise Refusal(Code.TOO_LARGE, f"This document has more than {MAX_CHARS:,} characters. Upload it in parts.")
    return reading._replace(pages=pages)


def _damaged(kind: str) -> Refusal:
    return Refusal(
        Code.UNREADABLE, f"This {kind} is damaged or cut short. Open it, save it again and upload that copy."
    )


def _encrypted() -> Refusal:
    return Refusal(Code.UNREADABLE, "This document is encrypted. Save a copy without its password, and upload that.")


def _read_text(content: bytes) -> DocumentText:
    warnings: list[str] = []
    with open_text(io.BytesIO(content), warnings.append) as stream:
        text = stream.read()
    if not is_text(text[:SAMPLE_BYTES]):
        raise Refusal(Code.UNREADABLE, f"This file is not text. {_SUPPORTED}")
    return DocumentText([text], False, warnings)


def _read_pdf(content: bytes) -> DocumentText:
    import pypdfium2  # type: ignore[import-untyped]

    from gridmate.memory.documents.pdf_tables import page_text
    from gridmate.memory.documents.pdf_words import lines_by_direction

    try:
        pdf = pypdfium2.PdfDocument(content)
        if len(pdf) > MAX_PAGES:
            raise Refusal(Code.TOO_LARGE, f"This PDF has more than {MAX_PAGES:,} pages. Upload it in parts.")
        pages = []
        scanned = []
        for number, page in enumerate(pdf, 1):
            pages.append(clean("\n".join(map(page_text, lines_by_direction(page)))))
            if _looks_scanned(page, pages[-1]):
                scanned.append(number)
            page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code in _PDFIUM_NEEDS_PASSWORD:
            raise _encrypted() from None
        raise _damaged("PDF") from None
    if scanned and not any(map(str.strip, pages)):
        raise Refusal(Code.UNREADABLE, "This PDF looks scanned: it has pictures but no text. Run OCR on it first.")
    return DocumentText(_in_reading_order(pages, content), True, _scan_warnings(scanned))


def _looks_scanned(page: Any, text: str) -> bool:
    """A scan can have a stamp or a page number as text."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE  # type: ignore[import-untyped]

    if not text.strip():
        return any(page.get_objects())
    if len(text) > _STAMP_CHARS:
        return False
    bounds = (picture.get_bounds() for picture in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _scan_warnings(scanned: list[int]) -> list[str]:
    if not scanned:
        return []
    listed = some(list(map(str, scanned)), _MOST_PAGES_NAMED)
    return [f"These pages look scanned, and were not read: {listed}."]


def _in_reading_order(pages: list[str], content: bytes) -> list[str]:
    """PDFium can give right-to-left words reversed and among stray glyphs. pypdf does not, but is 15 times slower."""
    # A page with only a name or two in such a script is better left to PDFium.
    reversed_pages = [at for at, page in enumerate(pages) if len(_RIGHT_TO_LEFT.findall(page)) > len(page) / 10]
    if reversed_pages:
        import pypdf

        reader = pypdf.PdfReader(io.BytesIO(content))
        for at in reversed_pages:
            pages[at] = reader.pages[at].extract_text() or pages[at]
    return pages


def _read_word(content: bytes) -> DocumentText:
    try:
        file = WordFile(content)
        if not file.is_word:
            raise Refusal(Code.UNREADABLE, f"This is a zip, workbook or presentation. {_SUPPORTED}")
        body = file.body()
        if body is None:
            raise _damaged("file")
        text, warnings = read_word(file, body)
    except (*ZIP_FAULTS, ParseError):
        raise _damaged("file") from None
    return DocumentText([text], False, warnings)
