"""What a release stored opens whole in every later one, and its client and its example script keep working."""

import asyncio
import base64
import json
import subprocess
import sys
import zipfile

import pytest
import zstandard
from redis import Redis

from tests.support.fake_claude_script import Call
from tests.support.hub import environment
from tests.support.released import PROGRAMS, RELEASED
from tests.support.services import program
from tests.support.wire import cells, context_of, text_of

DATABASES = [*sorted(RELEASED.glob("*.db.zst")), *sorted(RELEASED.glob("*.sql.zst"))]


def unpacked(path):
    return zstandard.decompress(path.read_bytes())


def restore(dump, database_url, redis_url):
    """An upgrade leaves Redis running, so it holds what the release put there."""
    command = [program("psql"), "-X", "--set", "ON_ERROR_STOP=1", database_url]
    subprocess.run(command, input=unpacked(dump), check=True, stdout=subprocess.DEVNULL)
    hashes = json.loads(unpacked(dump.with_name(dump.name.replace(".sql.", ".redis."))))
    with Redis.from_url(redis_url) as cache:
        for key, fields in hashes.items():
            cache.hset(key, mapping={field: base64.b64decode(value) for field, value in fields.items()})


@pytest.fixture
def template_database():
    return None


@pytest.fixture
def released_storage(stored, request, tmp_path):
    """The settings for a hub on what the release left."""
    if stored.name.endswith(".sql.zst"):
        team = request.getfixturevalue("team")
        restore(stored, **team)
        return team
    (tmp_path / "home").mkdir()
    (tmp_path / "home/gridmate.db").write_bytes(unpacked(stored))
    return {}


@pytest.fixture
async def hub(released_storage, hub_settings, hubs):
    return await hubs(**released_storage, **hub_settings)


@pytest.mark.parametrize("stored", DATABASES, ids=lambda path: path.name)
async def test_a_released_database_opens_whole(hub):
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


@pytest.mark.parametrize("stored", [RELEASED / "0.1.0.db.zst", RELEASED / "0.1.0.sql.zst"], ids=lambda path: path.name)
@pytest.mark.parametrize("hub_settings", [{"max_workbook_bytes": 100, "user_bytes": 100}], ids=["low limits"])
async def test_a_released_workbook_that_is_over_a_limit_opens_and_can_shrink_but_not_grow(hub):
    wire = await hub.connect()
    assert (await wire.ask("What drives the value?", "later"))["status"] == "complete"
    assert "at most 100 bytes" in (await wire.refused(cells("Drivers!J2", "a longer text")))["message"]
    await wire.edit(cells("Drivers!B6", 0.2), cells("Drivers!M2", 7))
    [(before,)] = await hub.sql("select bytes from workbooks where id = 'book'")
    await wire.edit(cells("Drivers!J2", "a"))
    assert await hub.sql("select bytes from workbooks where id = 'book'") == [(before - 2,)]


@pytest.mark.parametrize("stored", [RELEASED / "timelines/0.1.0.db.zst"], ids=lambda path: path.name)
async def test_the_timeline_and_undo_outlast_the_changes_that_the_first_release_dropped(hub):
    told = []
    for entry in (await hub.api("GET", "/api/workbooks/book/changes"))["entries"]:
        changes = entry["changes"]
        edits = [f"{cell['cell']} {cell['old']} to {cell['new']}" for cell in changes["edits"] + changes["effects"]]
        told.append((entry["author"], [each["text"] for each in changes["structure"]] + edits))
    assert told == [
        ("user", ['Spend!A3 "Wages" to "Pay"']),
        ("coauthor", ["Spend!B3 5 to 7"]),
        ("user", ["Spend!B4 11 to 20"]),
        ("coauthor", ["Renamed the sheet Costs to Spend", "Deleted the sheet Scrap, with 2 cells"]),
        ("assistant", ["S!B1 10 to 12"]),
        ("user", ['Deleted row 3 on Costs, with 2 cells, among them "Fuel"', "Spend!B4 15 to 11"]),
        ("coauthor", ["Inserted row 1 on Costs", 'Spend!A1 empty to "Overheads"']),
        ("user", ["Spend!B2 3 to 6", "Spend!B4 12 to 15"]),
    ]

    async def read(version):
        return await hub.request("GET", "/api/workbooks/book/cells", params={"range": "Spend!B3", "version": version})

    assert (await read(8)).json()["values"] == [[5]]
    assert "Version 7 is gone" in (await read(7)).json()["message"]

    [proposal] = (await hub.api("GET", "/api/sessions/chat/proposals"))["proposals"]
    [write] = (await hub.api("POST", f"/api/messages/{proposal['reply']}/undo"))["writes"]
    assert write["cells"] == [{"row": 1, "column": 2, "value": 10}]


@pytest.mark.parametrize("archive", PROGRAMS, ids=lambda path: path.name)
@pytest.mark.parametrize("package", ["released", "current"])
async def test_a_releases_example_script_edits_and_asks(archive, package, hubs, model, tmp_path):
    hub = await hubs()
    folder = tmp_path / "release"
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    script = (folder / "example.py").read_text(encoding="utf-8").replace("http://127.0.0.1:8700", hub.url)
    script += "import gridmate; print(gridmate.__file__)"
    variables = environment(tmp_path, token=hub.token)
    if package == "released":
        variables["PYTHONPATH"] = str(folder / "src")

    # The client validates the reply, so this one has a step, and every kind of mark.
    answer = "[[Inputs!B5=10%]], not [[Inputs!B5=7%]], so [[DCF!B22=$13.69]] is old: [[1% from 10%-9%]], [[Inputs!B6]]."
    model.script = [Call("read_range", {"range": "Inputs!B5"}), answer]
    done = await asyncio.to_thread(
        subprocess.run, [sys.executable, "-c", script], cwd=folder, env=variables, capture_output=True, encoding="utf-8"
    )

    assert done.returncode == 0, done.stderr
    printed, imported = done.stdout.splitlines()
    assert printed == answer
    assert imported.startswith(str(folder)) == (package == "released")
    assert "9% → 10%" in context_of(model.requests[0])
