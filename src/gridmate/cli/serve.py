"""The commands that run the hub and give its token."""

import gc
import signal
import sys
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from gridmate.cli.running import run
from gridmate.errors import Code, Refusal

if TYPE_CHECKING:
    from gridmate.settings import Settings

DEFAULT_PORT = 8700

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(help="The port to listen on.", min=0, max=65535)]


def serve(
    host: Host = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    open_page: Annotated[bool, typer.Option("--open/--no-open", help="Open the playground in a browser.")] = True,
) -> None:
    """Migrate the database, then run the hub."""
    from gridmate.logs import start_logging
    from gridmate.settings import load_settings

    settings = load_settings()
    start_logging(settings.log_format)
    run(_serve(settings, host, port, open_page))


def token(
    renew: Annotated[bool, typer.Option("--renew", help="Make a new one. It holds from the hub's next start.")] = False,
) -> None:
    """Print the owner's access token."""
    from gridmate.server.signin.tokens import owner_token
    from gridmate.settings import load_settings

    settings = load_settings()
    if renew and settings.token:
        raise Refusal(Code.SETTINGS, "The token is set by GRIDMATE_TOKEN. Change it there.")
    typer.echo(owner_token(settings, renew=renew))


async def _serve(settings: "Settings", host: str, port: int, open_page: bool) -> None:
    import asyncio
    import threading
    import webbrowser

    from gridmate.install.certificate import certificate_files
    from gridmate.server.run import running_hub
    from gridmate.server.signin.tokens import owner_token

    certificate, stop, loop = certificate_files(settings), asyncio.Event(), asyncio.get_running_loop()
    async with running_hub(settings, host, port, certificate) as running:
        _tune_process()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop.set))
        local = "localhost" if certificate or host in ("::", "::1") else "127.0.0.1" if host == "0.0.0.0" else host
        url = f"{'https' if certificate else 'http'}://{local}:{running.port}"
        page = f"{url}/playground#token={quote(owner_token(settings))}"
        _introduce(settings, url, page)
        if open_page:
            threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        await stop.wait()


def _introduce(settings: "Settings", url: str, page: str) -> None:
    import logging

    if settings.log_format == "json":
        logging.getLogger(__name__).info("Serving at %s.", url)
        return
    typer.echo(f"Gridmate is serving at {url}. Press Ctrl+C to stop.")
    # A configured token is never printed, and a team's hub prints none into its log.
    if settings.token is None and (sys.stdout.isatty() or settings.database_url is None):
        typer.echo(f"Try it without Excel: {page}")
    else:
        typer.echo(f"Try it without Excel: {url}/playground (`gridmate token` prints the token)")
    if not settings.has_model:
        typer.echo("No model is set up, so questions get look-ups. Set GRIDMATE_API_KEY for answers from Claude.")


def _tune_process() -> None:
    # While a thread builds an index, the event loop waits this long for the interpreter at each of its system calls.
    sys.setswitchinterval(0.0005)
    # A full collection stops everything, so it should pass over what was loaded at the start.
    gc.collect()
    gc.freeze()
    if sys.platform != "win32":
        import resource

        # Each pane is an open file, and the usual allowance is 1,024. macOS refuses "unlimited".
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 10_240 if sys.platform == "darwin" else hard), hard))
