"""The command that finds out why the hub does not work."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import typer

from gridmate.cli.running import run
from gridmate.cli.serve import DEFAULT_PORT, Host, Port
from gridmate.errors import Code, Refusal

if TYPE_CHECKING:
    from gridmate.settings import Settings


def doctor(host: Host = "127.0.0.1", port: Port = DEFAULT_PORT) -> None:
    """Check the database, Redis, model, port and skills, and say how to mend each. Asks the model for one word."""
    import asyncio

    from gridmate.settings import load_settings

    settings = load_settings()
    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "database": lambda: _database(settings),
        "redis": lambda: _redis(settings),
        "model": lambda: _model(settings),
        "port": lambda: asyncio.to_thread(_port, settings, host, port),
        "skills": lambda: asyncio.to_thread(_skills, settings),
    }
    if not all([run(_report(name, check)) for name, check in checks.items()]):  # noqa: C419  (every check runs)
        raise typer.Exit(1)


async def _report(name: str, check: Callable[[], Awaitable[str]]) -> bool:
    try:
        finding, is_well = await check(), True
    except Refusal as refusal:
        finding, is_well = refusal.message, False
    verdict = typer.style("ok  ", fg="green") if is_well else typer.style("FAIL", fg="red")
    for line in finding.split("\n"):
        typer.echo(f"{verdict}  {name:8}  {line}")
    return is_well


async def _database(settings: "Settings") -> str:
    from gridmate.store.engines import database_url, describe
    from gridmate.store.migrate import is_up_to_date

    state = "is up to date" if await is_up_to_date(settings) else "answers, and `gridmate serve` will migrate it"
    return f"{describe(database_url(settings))} {state}."


async def _redis(settings: "Settings") -> str:
    from gridmate.assistant.services import open_cache

    if settings.redis_url is None:
        return "Not set, so the cache is in the process. Several nodes need GRIDMATE_REDIS_URL."
    cache = await open_cache(settings)
    await cache.close()
    if not cache.is_up:
        raise Refusal(
            Code.REDIS, "Redis does not answer. Start it, or check the address and password in GRIDMATE_REDIS_URL."
        )
    return "Redis answers."


async def _model(settings: "Settings") -> str:
    from gridmate.claude.client import Claude

    if not settings.has_model:
        return "Not set, so questions get look-ups. Set GRIDMATE_API_KEY for answers from Claude."
    claude = Claude(settings)
    try:
        return await claude.check()
    finally:
        await claude.close()


def _port(settings: "Settings", host: str, port: int) -> str:
    from gridmate.install.certificate import certificate_files
    from gridmate.server.run import listen

    listen(host, port).close()
    return f"{host}:{port} is free, and will speak {'HTTPS' if certificate_files(settings) else 'plain HTTP'}."


def _skills(settings: "Settings") -> str:
    from gridmate.skills import Folders
    from gridmate.store.users import OWNER

    found = Folders(settings).read(OWNER.key)
    if faults := [fault.message for contents in found.values() for fault in contents.faults]:
        raise Refusal(Code.UNREADABLE, "\n".join(faults))
    counts = ", ".join(f"{len(contents.skills)} {origin}" for origin, contents in found.items())
    lines = [f"{counts}. Yours go in {settings.home_skills}."]
    for contents in found.values():
        for skill in contents.skills.values():
            lines += [f"Left out of {skill.name}: {why}" for why in skill.left_out]
    return "\n".join(lines)
