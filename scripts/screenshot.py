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
ANSWER = (
    "It fell to [[DCF!B22=$12.32]]. The WACC took [[-$2.28 from bridge]], and growth gave back [[$0.90 from bridge]]."
)
UNDO_GROWTH = {
    "summary": "Put terminal growth back to 2.5%",
    "edits": [{"range": "Inputs!B6", "kind": "number", "content": "0.025"}],
}


async def main() -> None:
    with tempfile.TemporaryDirectory() as home, FakeClaude() as model:
        async with start_hub(Path(home), model) as hub, open_browser() as browser:
            playground = await Playground.opened(browser, hub)
            await playground.page.set_viewport_size({"width": 1440, "height": 1022})
            await playground.click("Raise WACC and growth")
            await playground.shows("Why Enterprise value moved")
            await playground.select("Inputs!G7")
            model.script += [Call("bridge", {"cell": "DCF!B22"}), ANSWER]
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
