"""The commands. Each only parses, calls and prints, and imports what it needs when it runs, so that help is instant."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from gridmate.cli import addin, admin, apply, audit, chat, compare, doctor, files, mcp, memory, serve, tool, users
from gridmate.errors import Refusal

app = typer.Typer(
    help="An assistant inside Excel that knows the workbook as it is now, what changed, and what was said.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"gridmate {version('gridmate')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _register(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_register("Run", serve.serve, serve.token, mcp.mcp, doctor.doctor)
_register(
    "Files", chat.ask, chat.chat, apply.apply, files.context, audit.audit, compare.compare, tool.tool, files.frames
)
_register("Excel", addin.install, addin.uninstall, addin.manifest)
_register("Administer", admin.migrate, admin.prune, admin.audit_export)
app.command("import", rich_help_panel="Memory")(memory.import_chats)
_register("Memory", memory.export)
app.add_typer(users.app, name="user", rich_help_panel="Administer")


def main() -> None:
    # A workbook is millions of objects with no cycles. At the usual pace, collecting takes as long as reading one.
    gc.set_threshold(20_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        # Windows would encode what is piped in a code page that lacks most of a workbook's characters.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="gridmate")
    except Refusal as refusal:
        sys.exit(f"gridmate: {refusal}")
    except OSError as error:
        sys.exit(f"gridmate: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    finally:
        # Spares the last collection, of all that is about to go anyway.
        gc.freeze()
