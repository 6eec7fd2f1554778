"""Rules are set on Friday. A colleague edits the file, the hub restarts, and Monday starts on another laptop."""

import pytest
from playwright.async_api import expect

from tests.support.pane import Pane
from tests.support.wire import context_of, text_of

MODEL = """
excel.renameSheet("Sheet1", "Drivers");
excel.paste("Drivers!A1", [["Customers", 1000], ["Churn", 0.03], ["Customers lost", "=B1*B2"]]);
excel.format("Drivers!B2", "0%");
for (const name of ["Actuals", "Old case"]) excel.addSheet(name).enter(1, 1, name);
"""
WEEKEND = """excel.silently(() => {
  excel.type("Drivers!B2", 0.04);
  excel.addSheet("Pricing");
  excel.deleteSheet("Old case");
})"""
RULES = "USD thousands, June year end, never touch Actuals"
QUESTION = "How many customers do we lose?"


@pytest.fixture
async def friday(browser, hub):
    pane = await Pane.beside_excel(browser, hub, MODEL)
    await pane.open(hub.token)
    await pane.synced()
    await pane.ask(f"/remember requirement: {RULES}")
    await pane.ask(QUESTION)
    await pane.close()
    return pane


async def on_another_laptop(pane, token):
    await pane.page.evaluate("localStorage.clear(); sessionStorage.clear()")
    await pane.open(token)


async def test_chat_and_rules_are_back_and_the_weekend_is_listed_as_away(friday, hub, hubs, model):
    await friday.excel(WEEKEND)
    await hub.stop()
    await hubs(port=hub.port)

    await on_another_laptop(friday, hub.token)
    await expect(friday.questions.last).to_contain_text(QUESTION)
    await friday.click("See what changed")
    away = friday.page.get_by_role("region", name="While you were away")
    for words in ("Churn", "3%", "4%", "Pricing", "Old case"):
        await expect(away).to_contain_text(words)

    await friday.click("Chat")
    await friday.ask("And now?")
    assert RULES in text_of(model.requests[-1]["system"])
    context = context_of(model.requests[-1])
    assert "3% → 4%" in context
    for words in ("Cells edited", "Pricing", "Old case"):
        assert any(words in line and "while the user was away" in line for line in context.splitlines()), words


async def test_rows_inserted_over_the_weekend_are_one_change_and_a_lock_follows_them(friday, hub):
    [workbook] = (await hub.api("GET", "/api/workbooks"))["workbooks"]
    locks = f"/api/workbooks/{workbook['id']}/locks"
    await hub.api("PUT", locks, json={"locks": ["Drivers!B2"]})
    await friday.excel('excel.silently(() => { excel.insert("Drivers!2:3"); excel.type("Drivers!B4", 0.04); })')

    await on_another_laptop(friday, hub.token)
    await friday.click("See what changed")
    away = friday.page.get_by_role("region", name="While you were away")
    for words in ("Inserted rows 2:3", "1 cell edited", "Churn", "3%", "4%"):
        await expect(away).to_contain_text(words)
    await expect(away.get_by_text("+1 point", exact=True)).to_be_visible()
    assert (await hub.api("GET", locks))["locks"] == ["Drivers!B4"]


async def test_copy_has_its_own_history_and_is_offered_the_rules(friday, hub, model):
    await friday.excel(r'excel.url = "C:\\Models\\Deal, downside.xlsx"')
    await friday.open()
    await friday.click("It is a copy", "Bring them along")
    await friday.shows_no("Keep the original's memory?")
    await friday.ask("What is churn?")

    await expect(friday.questions).to_have_count(1)
    assert RULES in text_of(model.requests[-1]["system"])
    assert QUESTION not in str(model.requests[-1])
    assert len((await hub.api("GET", "/api/workbooks"))["workbooks"]) == 2


async def test_colleague_who_opens_the_same_file_sees_none_of_it(friday, hub, model):
    await on_another_laptop(friday, await hub.add_user("colleague"))
    await friday.ask("What is churn?")

    await expect(friday.questions).to_have_count(1)
    assert "Churn" in context_of(model.requests[-1])
    assert RULES not in str(model.requests[-1])
    assert QUESTION not in str(model.requests[-1])
