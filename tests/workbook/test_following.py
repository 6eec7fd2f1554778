from gridmate.protocol.changes import DropSheet, InsertOrDelete, RenameSheet
from gridmate.workbook import anchors
from gridmate.workbook.addresses import Range
from gridmate.workbook.anchors import Anchor, MoveLog
from gridmate.workbook.following import Trail
from gridmate.workbook.references import locate
from tests.support.edited_book import EditedBook


def restructured():
    book = EditedBook({"S": [[1]], "Other": [[2]]})
    first = book.workbook
    book.edit(InsertOrDelete(op="insert", sheet="S", range="2:3"))
    book.edit(RenameSheet(sheet="S", to="T"), InsertOrDelete(op="delete", sheet="T", range="A:A"))
    book.edit(DropSheet(sheet="Other"))
    return first, book.workbook, Trail.of_events(book.events)


def test_a_range_is_followed_alike_by_id_and_by_name():
    first, last, trail = restructured()
    assert trail.region(locate(first, "S!B1:C4")) == locate(last, "T!A1:B6")
    assert trail.range(Range.parse("s!B1:C4")) == Range.parse("T!A1:B6")
    for gone in ("S!A1", "Other!B2"):
        assert trail.region(locate(first, gone)) is None
        assert trail.range(Range.parse(gone)) is None


def test_going_backwards_loses_only_what_was_inserted():
    first, last, trail = restructured()
    assert trail.backwards().region(locate(last, "T!A6")) == locate(first, "S!B4")
    assert trail.backwards().range(Range.parse("T!A6")) == Range.parse("S!B4")
    assert trail.backwards().region(locate(last, "T!A2")) is None


def test_a_formula_follows_with_its_cell():
    *_, trail = restructured()
    assert trail.formula("=B1+$C$4+A1+Other!A1", Range.parse("S!D5")) == "=A1+$B$6+#REF!+#REF!A1"
    assert trail.formula("=S!$C$4") == trail.name("=S!$C$4") == "=T!$B$6"
    assert trail.name("=S!C4+S!$C4+SUM(S!C$4:C1048576)") == "=T!C4+T!$B4+SUM(T!C$6:C1048576)"


def test_an_anchor_older_than_the_log_is_not_guessed_at(monkeypatch):
    monkeypatch.setattr(anchors, "MAX_LOGGED_SHIFTS", 3)
    first, _, trail = restructured()
    log = MoveLog()
    for version in range(1, 6):
        log = log.noting(version, trail.moves[0])
    assert log.follow(Anchor(locate(first, "S!B4"), 3), first) == locate(first, "S!B8")
    assert log.follow(Anchor(locate(first, "S!B4"), 1), first) is None
