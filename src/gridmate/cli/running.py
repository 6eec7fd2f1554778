"""What commands share: an event loop, the hub's services, and a progress bar."""

import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from gridmate.assistant.services import Services
    from gridmate.settings import Settings

_Result = TypeVar("_Result")


def run(work: Coroutine[Any, Any, _Result]) -> _Result:
    if sys.platform == "win32":
        import asyncio

        return asyncio.run(work)
    import uvloop

    return uvloop.run(work)


def with_services(work: Callable[["Services"], Awaitable[_Result]]) -> _Result:
    """On the hub's own database and cache, whether or not a hub is running."""
    from gridmate.assistant.services import open_services
    from gridmate.settings import load_settings

    async def opened() -> _Result:
        async with open_services(load_settings()) as services:
            return await work(services)

    return run(opened())


def own_hub_settings(home: Path) -> "Settings":
    """For a hub that serves one command, and shares nothing that is stored with the usual one."""
    from gridmate.settings import load_settings

    usual = load_settings()
    private = dict.fromkeys(("token", "database_url", "redis_url", "oidc_issuer")) | {"home": home}
    return usual.model_copy(update=private | {"owner_skills_folder": usual.home_skills})


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. It shows only on a terminal, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=1)
        yield lambda share: bar.update(task, completed=share)
