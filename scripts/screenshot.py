"""Takes docs/playground.png from the built playground, with the tests' stand-in for the model."""

import asyncio
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.browser import open_browser  # noqa: E402
from tests.support.fake_claude import FakeClaude  # noqa: E402
from tests.support.fake_claude_script import Call  # noqa: E402
from tests.support.hub import start_hub  # noqa: E402
from tests.support.playground import Playground  # noqa: E402

QUESTION = "Why did the value per share change?"
WITH_OLD_GROWTH = {"set": [{"cell": "Inputs!B6", "value": 0.025}], "watch": ["DCF!B22"]}
ANSWER = """It fell from $13.69 to [[DCF!B22=$12.32]], because of your two edits:

| Input | Was | Now | Per share |
| --- | ---: | ---: | ---: |
| WACC | 9.0% | [[Inputs!B5=10.0%]] | −$2.13 |
| Terminal growth | 2.5% | [[Inputs!B6=3.0%]] | +$0.75 |"""
UNDO_GROWTH = {
    "summary": "Put terminal growth back to 2.5%",
    "edits": [{"range": "Inputs!B6", "kind": "number", "content": "0.025"}],
}


async def main() -> None:
    with tempfile.TemporaryDirectory() as home, FakeClaude() as model:
        async with start_hub(Path(home), model) as hub, open_browser() as browser:
            playground = await Playground.opened(browser, hub)
            await playground.page.set_viewport_size({"width": 1360, "height": 876})
            await playground.click("Raise WACC by a point")
            await playground.type("Inputs!B6", "3%")
            await playground.select("Inputs!G7")
            model.script += [Call("what_if", WITH_OLD_GROWTH), ANSWER]
            await playground.click(QUESTION)
            await playground.shows("What the model saw")
            model.script.append(Call("propose_edits", UNDO_GROWTH))
            await playground.send("Keep the WACC, but put growth back.")
            await playground.shows("Expected to move")
            await playground.composer.blur()
            await playground.page.mouse.move(0, 0)
            await playground.page.screenshot(path=ROOT / "docs/playground.png", animations="disabled")


if __name__ == "__main__":
    asyncio.run(main())
