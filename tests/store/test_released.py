"""What a release stored opens whole in every later one. Each file in `released` is a database that one wrote."""

from pathlib import Path

import pytest
import zstandard

from tests.support.wire import cells, context_of, text_of


@pytest.mark.parametrize("stored", sorted(Path(__file__).with_name("released").glob("*.db.zst")), ids=lambda p: p.name)
async def test_a_released_database_opens_whole(stored, hubs, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/gridmate.db").write_bytes(zstandard.decompress(stored.read_bytes()))
    hub = await hubs()
    wire = await hub.connect(client="pane")

    assert (await hub.cells("Drivers!J2:L2"))["values"] == [["a\x00b", True, {"error": "#N/A"}]]
    assert (await hub.cells("Drivers!G6"))["formulas"] == [["=DCF!$B$20"]]
    wire.n -= 1
    assert (await wire.refused(cells("Drivers!A1", 1)))["code"] == "unknown_sheet"

    _, reply, _, last = await wire.history()
    assert [(each["cell"], each["status"]) for each in reply["citations"]] == [("Drivers!B6", "stale")]
    assert (last["text"], (await wire.until("proposal"))["reason"]) == ("Left as it is.", "Not yet.")
    assert "Larkspur" in context_of((await hub.api("GET", f"/api/messages/{reply['id']}/context"))["request"])
    assert (await hub.api("GET", "/api/sessions/chat"))["options"]["pins"] == ["Drivers!B6"]
    assert (await hub.api("GET", "/api/workbooks/book/locks"))["locks"] == ["DCF"]
    assert (await hub.api("GET", "/api/advisors"))["advisors"][-1]["name"] == "Lender"

    await wire.ask("What of the lease, the covenant and the auditor?", "later")
    prompt = text_of(wire.request["system"]) + text_of(wire.request["messages"])
    assert [
        part for part in ("9% → 10%", "2031.", "3.75x", "in March", "USD thousands.", "CHF") if part not in prompt
    ] == []
