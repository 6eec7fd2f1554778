"""Valid input of each kind, which between them use all of its grammar."""

from tests.support.exports import (
    as_docx,
    as_pdf,
    chatgpt_chat,
    chatgpt_node,
    claude_chat,
    paragraph,
    placed,
    run,
    word_table,
)
from tests.support.files import written
from tests.support.full_files import everything

FORMULAS = [
    "=SUM(A1:B2,$C$3,D:D,4:5)*-1.5E+3%",
    '=IF(\'Cash flow\'!B2>0,"a""b",#N/A)&Data!A1#',
    "=SUM(Jan:Dec!A1)+[1]Other!$A$1+'C:\\a\\[b.xlsx]S'!A1+Data!#REF!",
    "=Sales[[#This Row],[Units]:[Price]]+Sales[@Units]+Sales[#Totals]",
    "=LET(x,{1,2;3,4},f,LAMBDA(a,[b],a+1),f(@x))+Rate",
    '=_xlfn.XLOOKUP(1,OFFSET(A1,1,1,2),INDIRECT("B"&2):INDEX(C:C,3)) A1:C3',
    "=_xlfn.SINGLE(_xlfn.ANCHORARRAY(A1))+_xlpm.x+SUBTOTAL(9,D5:D8)",
]
ADDRESSES = ["Data!B4", "'Data'!$B$2:D9, C:D, 3:5", "Sales[[#Data],[Units]:[Price]]", "Rate", "Other!Local", "Data!A1#"]
NUMBERS = [
    *("$(1,234.50)m", "-1.234,5 %", "1 234 567 EUR", "3.5x", "1'000.25bn", "1e-3", "25 bps", "12,34,567 crore"),
    *("It rose from £1.2m to 9.5% in Q3 FY25.", "31 Dec 2026", "2026-12-31 23:59", "H1 2025E", "Year 3", "Mar-25"),
    *("USD in thousands", "2024/25", "LTM 30/06/2025"),
]
NUMBER_FORMATS = [
    *('#,##0.0,,"m";[Red](#,##0);"-";@', "0.00%", "[$€-407] #,##0.00_)", "yyyy-mm-dd hh:mm AM/PM", "[h]:mm:ss.000"),
    *("0.0\\x", "# ?/?", "0.00E+00", "[>=1000]0,* k;General", '"Year "0', "mmm-yy"),
]
VALUES = [0, -0.0, 1, 60, -1.5, 45_000.75, 2_958_466, 1e15, 1.7e308, -1.7e308, 5e-324]
REPLIES = [
    "It is [[Data!B2=9.5%]], or [['Data'!B3 = $1,200.5m]] on [[Data!B4=31 Dec 2026]]. See Data!A1:B2.",
    "So [[8% from Data!B3/Data!B2-1]] and [[1,200 from SUM(Data!B2:B3)*(2+1)^2]].",
    "Then [[73.26 from what_if]], [[Data!A2=Growth]], [[Rate]] and `12` of\n```\n3.4\n```\n| 5.5x | 10 bps |",
]
CSVS = [
    'Date,Item,Amount\n31/12/2025,"Smith, ""J""","1,200.50"\n1 Jan 2026 3:00 pm,007,(9.5%)\n2026-01-02T10:00:00Z,,$3\n',
    "sep=;\r\nTitle\r\n\r\nJahr;Umsatz\r\n2025;1.234,5 €\r\n2026;1e3\r\n",
    'a\tb\n="01"\tTRUE\n12:30\t#N/A\n',
]
SKILL = "---\nname: month-end\ndescription: >\n  Close it.\nmore: [a, {b: &c 'd'}, *c]\n---\n# Steps\nDo it.\n"
NOTES = "# Terms\n\n1.1 The cap is 3.5x¹.\n\nSECTION 2\n=====\n| a | b |\n| - | - |\n| 1 | 2 |\n\n```\nx\n```\n"

_CLAUDE = claude_chat("a", "What is the margin?", "It is 31%.")
_CLAUDE["chat_messages"][0]["attachments"] = [{"file_name": "a.txt", "extracted_content": "Terms"}]
_CLAUDE["chat_messages"][1]["parent_message_uuid"] = "a-0"
_CLAUDE["chat_messages"][1]["content"].append({"type": "tool_use", "name": "artifacts", "input": {"content": "x"}})
_CITED = 'It is \ue200entity\ue202["company","Tarn"]\ue201 \ue200cite\ue202turn0\ue201.'
_NODES = chatgpt_node("q", "root", "user", "And tax?", 1.75e9), chatgpt_node("r", "q", "assistant", _CITED, metadata={})
EXPORTS = [
    [_CLAUDE],
    [chatgpt_chat("b", *_NODES, current_node="r")],
    [{"uuid": "p", "name": "P", "prompt_template": "Be brief", "docs": [{"filename": "a", "content": "b"}]}],
    [{"conversations_memory": "Uses EUR", "project_memories": {"p": "Q"}, "memory_files": [{"content": "c"}]}],
]

EDITS = [
    {"range": at, "kind": kind, "content": content, **dict(more)}
    for at, kind, content, *more in [
        *(("Data!G5:G6", "formula", formula) for formula in (*FORMULAS, "=D5*2")),
        *(("Data!D5", "number", number) for number in ("1,234.5", "9.5%", "2026-12-31", "TRUE")),
        ("List!A2", "text", "North"),
        ("Data!C5:E6", "clear", ""),
        ("List!B1:C5", "chart", "Title", ("type", "line"), ("at", "List!H2")),
        ("List!B1:C5", "chart", "Steps", ("type", "waterfall")),
        *(
            ("Data!Chart 1", "change_chart", how)
            for how in ("extend Data!9:9", "data List!B1:C5", "type pie", "delete")
        ),
        *(("Data!D5:D8", "number_format", code) for code in NUMBER_FORMATS[:4]),
        ("Data!C5:D6", "style", "not bold, color #112233, fill none, align right, border top double #000000"),
        ("Data!C:D", "style", "width 12.5, hide, group"),
        ("Data!A1:B2", "style", "height fit, merge, freeze"),
        ("Data!F:F", "copy", "Data!E:E"),
        ("List!B6:B9", "fill", "List!B4:B5"),
        ("Data!C5", "comment", "Check"),
        *(("Data!D5:D6", "validation", rule) for rule in ("a, b", "=C5:C8", "whole between 0 and 1", ">= 0", "none")),
        ("Data!D5:D8", "conditional_format", "bold, fill #FF0000", ("when", "=D5>1")),
        ("List!A1:C5", "table", "Amounts"),
        ("List!A1:C5", "filter", "A = East, West; C > 100"),
        ("List!A1:C5", "pivot", "rows Region; columns Year; sum Amount", ("at", "List!K1")),
        *((lines, kind, "") for kind in ("insert", "delete") for lines in ("Data!6:7", "Data!D:D", "Other!C:C")),
        ("Other", "delete_sheet", ""),
        ("New", "add_sheet", ""),
        ("Data", "rename_sheet", "Q1 '24"),
        *((name, "copy_sheet", "Copy") for name in ("Data", "Other")),
        ("Data!D5:D8", "name", "Amounts_2"),
        ("List!A2:C5", "sort", "C descending, A"),
        ("List!A2:C5", "remove_duplicates", "A, B"),
    ]
]
ENGINE_EDITS = [
    {"range": "List!E1", "kind": "query", "content": "select Region, sum(Amount) from List group by 1"},
    {"range": "List!E1", "kind": "sensitivity", "content": "Data!E6; Data!D5 = 8%, 9%; Data!D6 = 1, 2"},
]
# They give the workbook the parts that XlsxWriter cannot.
ADDED = [
    {"range": "Data!C7", "kind": "comment", "content": "Why?"},
    {"range": "List!A1:C5", "kind": "pivot", "content": "rows Region; sum Amount", "at": "Other!K1"},
    {"range": "List!B1:C5", "kind": "chart", "content": "Steps", "type": "waterfall", "at": "Other!P1"},
]


def workbook():
    def fill(book, sheet):
        everything(book, sheet)
        sheet.write_array_formula("A14:A15", "{=D5:D6*2}", value=8)
        sheet.write_dynamic_array_formula("B14:B15", "=SORT(D5:D6)", value=4)
        sheet.write("A17", 45_000, book.add_format({"num_format": "d mmm yy", "bg_color": "yellow", "border": 1}))
        sheet.set_row(18, None, None, {"level": 1, "hidden": True})
        columns = [{"header": "Units", "total_function": "sum"}, {"header": "Price"}]
        table = {"name": "Sales", "columns": columns, "data": [[1, 2], [3, 4]], "total_row": True}
        book.get_worksheet_by_name("Other").add_table("C10:D13", table)
        rows = [("Region", "Year", "Amount"), *[("East", 2025, 50), ("West", 2026, 150)] * 2]
        listed = book.add_worksheet("List")
        for number, row in enumerate(rows):
            listed.write_row(number, 0, row)

    return written(fill)


def word_file():
    level = '<w:lvl w:ilvl="{}"><w:start w:val="4"/><w:numFmt w:val="{}"/><w:lvlText w:val="%1.%2"/></w:lvl>'
    levels = "".join(level.format(*each) for each in enumerate(["upperLetter", "lowerRoman", "decimal"]))
    override = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    numbering += f'<w:num w:numId="1"><w:abstractNumId w:val="0"/>{override}</w:num>'
    style = '<w:style w:styleId="H"><w:basedOn w:val="G"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>'
    clause = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'
    body = [
        paragraph("Terms", properties='<w:pStyle w:val="H"/>'),
        *(paragraph("Clause", properties=clause.format(depth)) for depth in range(3)),
        paragraph("$450", run("2", '<w:position w:val="6"/>'), '<w:r><w:footnoteReference w:id="9"/></w:r>'),
        paragraph('<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>', f"<w:del>{run('old')}</w:del>"),
        word_table(["Fee", "2%"], ["Cap", "3"]).replace("<w:tc>", '<w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>', 1),
        '<w:sectPr><w:headerReference r:id="header1"/></w:sectPr>',
    ]
    footnotes = f'<w:footnote w:id="9">{paragraph("Before leases.")}</w:footnote>'
    return as_docx("".join(body), numbering=numbering, styles=style, footnotes=footnotes, header1=paragraph("EUR"))


PDF_PAGE = b"".join(
    placed(text, 50 + 100 * column, 700 - 12 * row)
    for row, texts in enumerate([("Year", "2025", "2026"), ("Revenue", "1,200", "1,300"), ("Cost", "900", "950")])
    for column, text in enumerate(texts)
).decode()


def pdf_file(page=PDF_PAGE):
    return as_pdf(page.encode())


def frames(changes):
    book = {"id": "book", "name": "Book.xlsx"}
    chat = {"id": "q", "session": "s", "text": "Why?", "selection": "Data!B2", "mode": "ask", "metadata": {"a": "b"}}
    others = [
        *({"op": op, "sheet": "Data", "range": lines} for op in ("insert", "delete") for lines in ("5:6", "D:D")),
        {"op": "clear", "sheet": "Data", "range": "A1:D6"},
        {"op": "rename_sheet", "sheet": "Data", "to": "New"},
        {"op": "drop_sheet", "sheet": "Other"},
        {"op": "sync_begin", "sheets": [{"sheet": "Data", "range": "A1:D6"}], "writes": {"put": None}},
    ]
    return [
        {"type": "hello", "protocol": 1, "token": "t", "client": "c", "workbook": book},
        {"type": "chat", **chat},
        {"type": "cancel", "session": "s", "id": "q"},
        *({"type": "edit", "n": 1, "source": "user", "changes": [change]} for change in (*changes, *others)),
    ]
