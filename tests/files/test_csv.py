import pytest

from gridmate.protocol.changes import CellError
from tests.support.files import Read, refusal

CLEAN = "Date,Customer,Amount\n2024-01-15,Café Müller,1234.5\n2024-02-03,Smith,-980.25\n"
ROWS = [["Date", "Customer", "Amount"], [45306, "Café Müller", 1234.5], [45325, "Smith", -980.25]]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n") + ",,,,\n\x1a",
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=~\n" + CLEAN.replace(",", "~"),
        CLEAN.replace("Smith", "Smith\0"),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("-980.25", "(980.25)"),
        CLEAN.replace("1234.5", "１２３４．５").replace("-980.25", "980.25-"),
        CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "03/02/2024"),
        CLEAN.replace("2024-01-15", "1/15/24").replace("2024-02-03", "2/3/24"),
        CLEAN.replace("2024-01-15", "15.01.2024").replace("2024-02-03", '"Feb 3, 2024"'),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    read = Read(saved)
    assert (read.rows, read.warnings) == (ROWS, [])


def test_a_title_above_the_header_stays_in_its_cell_and_does_not_hide_the_separator():
    read = Read("Sales, by customer\n\n" + CLEAN.replace(",", ";"))
    assert read.rows == [["Sales, by customer"], *ROWS]
    assert read.cell("A3").value == "Date"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Crème de São Paulo", "cp1252"),
        ("Intérêts payés à la banque sur les prêts", "cp1252"),
        ("£5.2m", "cp1252"),
        ("Wrocław", "cp1250"),
        ("Москва", "cp1251"),
        ("Выручка от продажи товаров и услуг", "cp1251"),
        ("売上高と営業利益の見通し", "cp932"),
    ],
)
def test_a_windows_code_page_is_recognised_and_named(text, encoding):
    read = Read(f"Item,Amount\n{text},1\n".encode(encoding))
    assert read.cell("A2").value == text
    assert encoding in read.warnings[0]


def test_a_code_page_is_told_of_when_its_first_letter_comes_late():
    read = Read(("Item,Amount\n" + f"{'x' * 3_000},1\n" * 100 + "Müller,1\n").encode("cp1252"))
    assert read.cell("A102").value == "Müller"
    assert "not UTF-8" in read.warnings[0]


@pytest.mark.parametrize("first", ["BMW", "MZ", "ID3", "GIF89a", "PK"])
def test_a_first_field_that_is_also_a_file_signature_is_read(first):
    assert Read(f"{first},Units\nx,1\n").rows == [[first, "Units"], ["x", 1]]


@pytest.mark.parametrize(
    ("field", "value", "number_format"),
    [
        ("9.15%", 0.0915, "0.00%"),
        ("€1 200,50", 1200.5, '"€"#,##0.00'),
        ("1'234.5", 1234.5, "#,##0.0"),
        ("12,34,567", 1234567, "#,##0"),
        ("−5", -5, None),
        ("1.5E+3", 1500, None),
        ("2024-01-15 06:00", 45306.25, "yyyy-mm-dd hh:mm:ss"),
        ("6:00 PM", 0.75, "hh:mm:ss"),
        ("true", True, None),
        ("#N/A", CellError("#N/A"), None),
        ('="0042"', "0042", None),
    ],
)
def test_a_field_becomes_the_value_that_it_spells(field, value, number_format):
    assert Read(f"a\tb\nx\t{field}\n").cell("B2") == (value, None, number_format)


@pytest.mark.parametrize(
    "field", ["007", "4111111111111111", "+442071838750", "12E45", "192.168.100.200", "2024-02-30", "NaN", "=1+1"]
)
def test_codes_and_formulas_stay_text(field):
    assert Read(f"a,b\nx,{field}\n").cell("B2") == (field, None, None)


def test_a_column_of_postcodes_stays_text_throughout():
    assert Read("Zip,Count\n02134,10001\n10001,5\n").rows[1:] == [["02134", 10001], ["10001", 5]]


@pytest.mark.parametrize(("field", "doubt"), [("01/02/2024", "day or the month"), ("1.234", "thousands mark")])
def test_a_field_with_two_meanings_stays_text_and_the_user_is_told(field, doubt):
    read = Read(f"a;b\nx;{field}\n")
    assert read.cell("B2").value == field
    [warning] = read.warnings
    assert all(part in warning for part in ("B2", field, doubt))


def test_another_field_of_the_column_settles_the_doubt():
    assert Read("a;b\nx;1.234\ny;7,5\n").rows[1:] == [["x", 1234], ["y", 7.5]]


def amounts_beside(other, amounts, separator=","):
    """The second column's values, and the warnings."""
    lines = [f"Other{separator}Amount", *(f'"{other}"{separator}"{amount}"' for amount in amounts)]
    read = Read("\n".join(lines))
    return [row[1] for row in read.rows[1:]], read.warnings


@pytest.mark.parametrize(
    ("other", "separator", "amounts", "values"),
    [
        ("01.03.2025", ",", ["-3.000", "-85", "12.501"], [-3000, -85, 12501]),
        ("01.01.25", "\t", ["3.000", "85"], [3000, 85]),
        ("14/03/2025", ",", ["(3.000)", "85"], [-3000, 85]),
        ("x", ";", ["3.000", "85"], [3000, 85]),
        ("x", ",", ["3.000 €", "1.234 €"], [3000, 1234]),
        ("7,5", ",", ["3.000", "1.234"], [3000, 1234]),
        ("x", ",", ["1 250", "3,125"], [1250, 3.125]),
        ("01.03.2025", ";", ["1'250", "3.000", "85"], [1250, 3, 85]),
        ("01.03.2025", ",", ["3.000", "85", "0.125"], [3, 85, 0.125]),
        ("12.5", ",", ["2.500", "3"], [2.5, 3]),
        ("2025-03-01", ",", ["1.250", "1.271"], [1.25, 1.271]),
        ("14/03/2025", ",", ["3,000", "85"], [3000, 85]),
        ("x", "\t", ["3,000", "85"], [3000, 85]),
        ("7,5", ";", ["01/02/2024"], [45323]),
        ("1/15/24", ",", ["01.02.2024"], [45323]),
        ("x", ",", ["02.01.2024", "02.15.2024"], [45323, 45337]),
    ],
)
def test_the_rest_of_the_file_tells_how_a_field_is_meant(other, separator, amounts, values):
    assert amounts_beside(other, amounts, separator) == (values, [])


@pytest.mark.parametrize(
    ("other", "separator", "amounts"),
    [
        ("01.03.2025", ",", ["1.459", "1.510"]),
        ("01.03.2025", ",", ["1,459", "1,510"]),
        ("2025-03-01", ",", ["3.000", "85"]),
        ("x", ",", ["$3.000"]),
        ("1.2", ";", ["3.000", "85"]),
    ],
)
def test_a_number_stays_text_where_the_signs_disagree(other, separator, amounts):
    values, [warning] = amounts_beside(other, amounts, separator)
    assert values[0] == amounts[0]
    assert warning.startswith(f"B2 and others like it were kept as text: {amounts[0]!r}")


def test_a_point_taken_for_a_decimal_mark_beside_day_first_dates_is_told():
    values, [warning] = amounts_beside("14/03/2025", ["1.271", "1.250"])
    assert values == [1.271, 1.25]
    assert warning.startswith("B2 and others like it were read as decimals: '1.271'")


def test_a_declared_separator_is_a_sign_like_any_other():
    assert Read("sep=;\nItem;Amount\nRent;3.000\nPower;85\n").rows[1:] == [["Rent", 3000], ["Power", 85]]


def test_quotes_hold_separators_quotes_and_line_breaks():
    assert Read('a,b\r\n"x, ""y""\r\nz",1\r\n').rows[1] == ['x, "y"\nz', 1]


def test_a_quote_that_is_never_closed_is_refused_with_its_row():
    assert refusal('a,b\n1,2\n"x,3\n4,5\n') == "A quotation mark in row 3 is never closed."


def test_text_longer_than_a_cell_is_cut_with_a_warning():
    read = Read(f"a,b\n{'x' * 40_000},1\n")
    assert len(read.cell("A2").value) == 32_767
    assert read.warnings == ["A2 was cut at 32,767 characters."]


def test_the_sheet_is_named_after_the_file_as_excel_allows():
    assert Read(CLEAN, name="Q1 [final]: ledger of every customer.csv").sheet.name == "Q1 _final__ ledger of every cus"
