"""The command that serves MCP on stdio."""

import os
import shutil
import signal
import tempfile
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmate.cli.running import own_hub_settings, run
from gridmate.cli.serve import DEFAULT_PORT
from gridmate.errors import Code, Refusal

if TYPE_CHECKING:
    from gridmate.settings import Settings

# The hub answers every call within a minute or so, and sends a sign of life while it works.
_SILENCE_SECONDS = 120


def mcp(
    folder: Annotated[Path | None, typer.Argument(help="Without it, the running hub.", show_default=False)] = None,
    write: Annotated[bool, typer.Option("--write", help="Let the client change the folder's files.")] = False,
    url: Annotated[str | None, typer.Option(help="The hub's address, if it is not the usual one.")] = None,
) -> None:
    """Serve a folder's workbooks, or those open in Excel, to an MCP client on stdio. Needs no model."""
    from gridmate.logs import start_logging
    from gridmate.settings import load_settings

    if folder and url:
        raise Refusal(Code.INVALID, "Give a folder or --url, not both.")
    if write and not folder:
        raise Refusal(Code.INVALID, "--write needs a folder. Edits to an open workbook are approved in the pane.")
    settings = load_settings()
    start_logging(settings.log_format)
    run(_serve_folder(folder, write) if folder else _relay(settings, url))


async def _serve_folder(path: Path, write: bool) -> None:
    from gridmate.mcp.files import FolderWorkbooks
    from gridmate.mcp.folder import Folder
    from gridmate.mcp.server import Handlers, serve_stdio
    from gridmate.server.run import running_hub
    from gridmate.server.signin.tokens import owner_token
    from gridmate.store.users import OWNER

    folder = Folder(path)
    with tempfile.TemporaryDirectory() as home:
        _remove_when_stopped(home)
        settings = own_hub_settings(Path(home))
        async with running_hub(settings) as running:
            services = running.hub.services
            files = FolderWorkbooks(
                folder, services, f"http://127.0.0.1:{running.port}", owner_token(settings), write=write
            )
            async with aclosing(files):
                await serve_stdio(Handlers(services, OWNER.key, files).server())


def _remove_when_stopped(home: str) -> None:
    """Clients stop a server by a signal. An orderly end would wait for the thread that reads stdin, so for ever."""

    def stop(number: int, _: object) -> None:
        shutil.rmtree(home, ignore_errors=True)
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


async def _relay(settings: "Settings", url: str | None) -> None:
    import ssl

    import httpx2

    from gridmate.install.certificate import certificate_files
    from gridmate.mcp.relay import Relay
    from gridmate.mcp.server import serve_stdio
    from gridmate.server.signin.origins import LOOPBACK, origin_of
    from gridmate.server.signin.tokens import owner_token

    certificate = certificate_files(settings)
    url = url or (f"https://localhost:{DEFAULT_PORT}" if certificate else f"http://127.0.0.1:{DEFAULT_PORT}")
    origin = origin_of(url)
    if origin is None:
        raise Refusal(Code.URL, f"--url: {url!r} is not an address such as https://gridmate.example.com.")
    is_local = origin[1] in LOOPBACK
    if not (is_local or settings.token):
        raise Refusal(Code.SETTINGS, "Set GRIDMATE_TOKEN to your token for that hub. This computer's own is not sent.")
    async with httpx2.AsyncClient(
        base_url=url.rstrip("/").removesuffix("/mcp"),
        headers={"Authorization": f"Bearer {owner_token(settings)}"},
        verify=ssl.create_default_context(cafile=certificate[0]) if certificate and is_local else True,
        trust_env=not is_local,
        timeout=_SILENCE_SECONDS,
    ) as http:
        relay = Relay(http)
        await relay.check()
        await serve_stdio(relay.server())
