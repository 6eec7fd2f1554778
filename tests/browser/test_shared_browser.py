"""One browser with several tabs, several users, and files of one name."""

import pytest
from playwright.async_api import expect

from tests.support.playground import Playground

DEAL = b"Item,Amount\nPrice,100\nFee,5\n"

# What the first release left in the browser: a file under its name alone, and no note of its user.
AS_RELEASED = """async () => {
  const opening = indexedDB.open("gridmate.playground");
  await new Promise((done) => (opening.onsuccess = done));
  const transaction = opening.result.transaction("files", "readwrite");
  const files = transaction.objectStore("files");
  const reading = files.get(["1", "deal.csv"]);
  reading.onsuccess = () => (files.clear(), files.put(reading.result, "deal.csv"));
  await new Promise((done) => (transaction.oncomplete = done));
  localStorage.removeItem("gridmate.user");
  localStorage.removeItem("gridmate.playground.file.1");
  localStorage.setItem("gridmate.playground.file", '"deal.csv"');
}"""


@pytest.fixture
async def first(browser, hub):
    return await Playground.on_file(browser, hub, "deal.csv", DEAL)


async def names_on_the_hub(hub, **options):
    return {workbook["name"] for workbook in (await hub.api("GET", "/api/workbooks", **options))["workbooks"]}


async def test_no_edit_is_lost_to_a_second_tab_or_to_a_file_of_the_same_name(first, browser, hub):
    await first.type("deal!B2", "110")
    second = Playground(hub, await browser.new_page())
    await second.open()
    await first.shows("Open in another tab")
    await second.type("deal!B3", "6")
    await first.click("Use it here")
    await second.shows("Open in another tab")
    await first.holds("deal!B2", 110)
    await first.holds("deal!B3", 6)
    await first.ask("What is the price?")
    workbook = await first.mirrored()

    await first.choose("deal.csv", DEAL)
    await first.page.get_by_label("This is another workbook").check()
    await first.click("Open", "deal (2).csv", "deal.csv")
    await first.holds("deal!B2", 110)

    await first.choose("deal.csv", DEAL.replace(b"100", b"120"))
    await first.page.get_by_label("This is a newer version").check()
    await first.click("Open")
    await first.holds("deal!B2", 120)
    await first.reload()
    await first.holds("deal!B2", 120)
    assert await first.mirrored() == workbook
    await expect(first.questions).to_have_count(1)


async def test_a_file_and_a_chat_stay_with_their_user(first, browser, hub):
    await first.ask("A secret")
    await first.page.goto(f"{hub.url}/healthz")
    await first.page.evaluate(AS_RELEASED)
    await first.open("stale")
    await first.shows("You are signed in as before.")
    await first.holds("deal!B2", 100)

    ben = await hub.add_user("ben")
    second = Playground(hub, await browser.new_page())
    await second.open(ben)
    await first.shows("Signed out")
    await second.mirrored(token=ben)
    assert await names_on_the_hub(hub, token=ben) == {"Larkspur Coffee (sample)"}
    assert "secret" not in await second.page.evaluate("JSON.stringify(localStorage)")

    await first.page.close()
    await second.click("Settings", "Sign out")
    await second.page.get_by_label("Access token").fill(hub.token)
    await second.click("Connect")
    await expect(second.button("deal.csv")).to_be_visible()
    await second.shows("A secret")
