"""The system's Chromium, kept on loopback, and the checks that any page of ours must pass in it."""

import base64
import re
import shutil
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path

from playwright.async_api import Error, async_playwright, expect

from tests.support.hub import eventually
from tests.support.services import program

ADDIN = Path(__file__).parents[2] / "addin"
OFFICE_JS = "https://appsforoffice.microsoft.com/lib/1/hosted/"
OUTSIDE = re.compile(r"^https?://(?!127\.0\.0\.1[:/])")
PATIENCE_MS = 30_000

APPEARANCES = {
    "light": {"color_scheme": "light", "contrast": "no-preference"},
    "dark": {"color_scheme": "dark", "contrast": "no-preference"},
    "high contrast": {"color_scheme": "dark", "contrast": "more"},
}


# A page lives for some seconds, which is too short for optimised code or collected garbage to pay for itself.
_V8_FLAGS = [
    "--no-maglev",
    "--no-turbofan",
    "--no-flush-bytecode",
    "--no-memory-reducer",
    "--single-threaded-gc",
    "--min-semi-space-size=64",
    "--max-semi-space-size=64",
    "--initial-old-space-size=700",
]
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # Otherwise it emulates a graphics card, which is slower than drawing without one.
    "--disable-gpu",
    "--process-per-site",
    f"--js-flags={' '.join(_V8_FLAGS)}",
]


@asynccontextmanager
async def start_chromium():
    """Gives its one context, which tests share so that each finds the pages' code fetched and compiled."""
    expect.set_options(timeout=PATIENCE_MS)
    # The same engine without a window's controls, which are slow to open.
    path = shutil.which("chromium-headless-shell") or program("chromium")
    async with async_playwright() as playwright:
        chromium = await playwright.chromium.launch(executable_path=path, args=_FLAGS)
        try:
            await _serve_office_js(chromium)
            context = await chromium.new_context(locale="en-US", timezone_id="UTC", reduced_motion="reduce")
            context.set_default_timeout(PATIENCE_MS)
            await context.add_init_script(_FEWER_FRAMES)
            yield context
        finally:
            await chromium.close()


@asynccontextmanager
async def watched(context):
    """Closes the pages opened within. Fails on an uncaught error, a breach of the CSP, or a request to another host."""
    faults, earlier_pages = [], list(context.pages)

    def on_error(failure):
        faults.append(failure.error.stack or failure.error.message)

    def on_console(line):
        if "Content Security Policy" in line.text:
            faults.append(line.text)

    def on_request(request):
        if OUTSIDE.match(request.url) and not _is_office_js(request.url):
            faults.append(f"requested {request.url}")

    listeners = {"weberror": on_error, "console": on_console, "request": on_request}
    for event, listener in listeners.items():
        context.on(event, listener)
    try:
        yield context
    finally:
        for event, listener in listeners.items():
            context.remove_listener(event, listener)
        for page in context.pages:
            if page not in earlier_pages:
                await page.close()
    assert not faults, faults


@asynccontextmanager
async def open_browser():
    """For a script. Tests have the `browser` fixture."""
    async with start_chromium() as context, watched(context):
        yield context


async def forget_site(context, hub):
    """Clears all but the cache. Its page stays open, which keeps alive the process that holds the compiled code."""
    page = context.pages[0] if context.pages else await context.new_page()
    await page.goto(f"{hub.url}/healthz")
    await context.clear_permissions()
    session = await context.new_cdp_session(page)
    await session.send("Storage.clearDataForOrigin", {"origin": hub.url, "storageTypes": "all"})
    await session.detach()
    await eventually(lambda: page.evaluate(_NOTHING_IS_STORED))


def _is_office_js(url):
    return url.startswith(OFFICE_JS) and "telemetry" not in url


async def _serve_office_js(chromium):
    """From Microsoft's npm package. Playwright's own routing would hold up every request, and turn the cache off."""
    session = await chromium.new_browser_cdp_session()
    headers = [
        {"name": "Content-Type", "value": "text/javascript; charset=utf-8"},
        {"name": "Access-Control-Allow-Origin", "value": "*"},
    ]

    async def serve(paused):
        request, url = {"requestId": paused["requestId"]}, paused["request"]["url"]
        # The page may have closed meanwhile.
        with suppress(Error):
            if _is_office_js(url):
                answer = {"responseCode": 200, "responseHeaders": headers, "body": _office_file(url)}
                await session.send("Fetch.fulfillRequest", request | answer)
            else:
                await session.send("Fetch.failRequest", request | {"errorReason": "Aborted"})

    session.on("Fetch.requestPaused", serve)
    await session.send("Fetch.enable", {"patterns": [{"urlPattern": f"{OFFICE_JS}*"}]})


@cache
def _office_file(url):
    file = ADDIN / "node_modules/@microsoft/office-js/dist" / url.removeprefix(OFFICE_JS)
    return base64.b64encode(file.read_bytes()).decode()


async def check_accessibility(page, within="body"):
    """axe finds nothing serious in any appearance, and nothing sticks out at the side."""
    if not await page.evaluate("'axe' in window"):
        await page.evaluate((ADDIN / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8"))
    for name, appearance in APPEARANCES.items():
        await page.emulate_media(**appearance)
        found = await page.evaluate(_RUN_AXE, [within, name])
        assert not found, f"In {name}: {found}"
    await page.emulate_media(**APPEARANCES["light"])
    assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert await page.locator("nav button, select, [aria-label=Memory] [role=tab]").evaluate_all(_BEYOND_THE_EDGE) == []


# A spinner, a caret and the playground's idle grid each ask for sixty frames a second, drawn with no graphics card.
_FEWER_FRAMES = """{
  const still = new CSSStyleSheet();
  still.replaceSync(`*, ::before, ::after {
    animation-duration: 0s !important;
    animation-iteration-count: 1 !important;
    transition-duration: 0s !important;
    caret-animation: manual !important;
  }`);
  document.adoptedStyleSheets = [still];
}
if (location.pathname === "/playground") {
  window.requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), 80);
  window.cancelAnimationFrame = (id) => clearTimeout(id);
}"""
_NOTHING_IS_STORED = "async () => !localStorage.length && !(await indexedDB.databases()).length"
_BEYOND_THE_EDGE = "all => all.filter(one => one.getBoundingClientRect().right > innerWidth).map(one => one.ariaLabel)"
_RUN_AXE = """async ([within, appearance]) => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  document.getAnimations().filter((one) => one.effect.getTiming().iterations < Infinity).forEach((one) => one.finish());
  // Only colours differ between the appearances.
  const options = appearance === "light" ? {} : { runOnly: ["color-contrast", "link-in-text-block"] };
  // Fluent's focus sentinels are hidden and focusable on purpose: each hands the focus on at once.
  const scope = { include: within, exclude: "[data-tabster-dummy]" };
  const { violations } = await axe.run(scope, { ...options, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}"""
