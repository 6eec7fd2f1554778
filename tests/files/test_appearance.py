import io

from xlsxwriter.color import Color

from gridmate.files.appearance import read_appearance
from tests.support.files import written


def appearance_of(fill):
    return read_appearance(io.BytesIO(written(fill)))


def test_neighbouring_cells_of_one_style_are_one_run():
    def fill(book, sheet):
        look = {"bold": True, "font_color": "#0000FF", "bg_color": "#FFF9E5", "bottom": 6, "align": "right"}
        sheet.write_row("B2", [1, None, 3], book.add_format(look | {"num_format": "0.0%"}))

    appearance = appearance_of(fill)
    [(row, first, last, index)] = appearance.sheets[0].cells
    style = appearance.styles[index]
    assert (row, first, last) == (2, 2, 4)
    assert (style.bold, style.italic, style.color, style.fill) == (True, False, "#0000FF", "#FFF9E5")
    assert (style.horizontal, style.number_format, style.borders["bottom"].line) == ("right", "0.0%", "double")


def test_theme_colours_are_resolved_with_their_tint():
    def fill(book, sheet):
        sheet.write("A1", 1, book.add_format({"theme": 4}))
        sheet.write("B1", 1, book.add_format({"font_color": Color.theme(0, 2)}))
        sheet.write("C1", 1, book.add_format({"color_indexed": 12, "bold": True}))

    assert [style.color for style in appearance_of(fill).styles[1:]] == ["#4F81BD", "#D9D9D9", "#0000FF"]


def test_sizes_hidden_lines_frozen_panes_and_the_front_sheet_are_read():
    def fill(book, sheet):
        sheet.set_column_pixels("B:C", 140)
        sheet.set_row(2, 30, options={"hidden": True})
        sheet.freeze_panes(4, 1)
        sheet.hide_gridlines(2)
        book.add_worksheet("Front").activate()

    appearance = appearance_of(fill)
    sheet = appearance.sheets[0]
    lines = [(line.first, line.last, line.pixels, line.hidden) for line in sheet.columns + sheet.rows]
    assert lines == [(2, 3, 140, False), (3, 3, 40, True)]
    assert (sheet.frozen_rows, sheet.frozen_columns, sheet.gridlines) == (4, 1, False)
    assert appearance.active_sheet == "Front"
