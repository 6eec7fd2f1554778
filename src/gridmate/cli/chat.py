"""The commands that ask the model about a workbook file, over a hub of their own that keeps nothing."""

import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gridmate.cli.files import File, Overwrite, Select
from gridmate.cli.printing import ReplyPrinter, doubts, show, warn
from gridmate.cli.running import own_hub_settings, progress_bar
from gridmate.errors import Code, Refusal

if TYPE_CHECKING:
    import asyncio

    from gridmate.client import Client, FileHost, Message, Proposal

Out = Annotated[Path | None, typer.Option(help="Let the model edit, and save the result here.", metavar="NEW")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Approve every edit but a formula that reaches outside.")]

_UNDO = "/undo"
_NOT_UNSEEN = "Nobody is here to approve a formula that reaches outside the workbook."


def ask(
    file: File,
    question: Annotated[str | None, typer.Argument(help="Without it, a chat begins.", show_default=False)] = None,
    select: Select = None,
    out: Out = None,
    yes: Yes = False,
    overwrite: Overwrite = False,
) -> None:
    """Answer a question about a workbook file, or with --out, have the model edit it."""
    if question is None:
        chat(file, select, out, yes, overwrite)
        return
    with _conversation(file, select, out, yes, overwrite, can_undo=False) as conversation:
        if not conversation.answer(question):
            raise typer.Exit(1)


def chat(file: File, select: Select = None, out: Out = None, yes: Yes = False, overwrite: Overwrite = False) -> None:
    """Talk about a workbook file, a question to a line. With --out, /undo takes back the last reply's edits."""
    with _conversation(file, select, out, yes, overwrite, can_undo=True) as conversation:
        while line := _next_question():
            if line == _UNDO:
                conversation.undo()
            else:
                conversation.answer(line)


class _Conversation:
    """The loop runs only between prompts, so that Ctrl-C reaches one at once."""

    def __init__(
        self, runner: "asyncio.Runner", client: "Client", host: "FileHost | None", select: str | None, yes: bool
    ) -> None:
        self._runner = runner
        self._client = client
        self._host = host
        self._select = select
        self._yes = yes
        self._printer = ReplyPrinter()
        self._written: list[Proposal] = []
        """One for each reply that wrote."""

    def answer(self, question: str) -> bool:
        """Whether the reply was complete, and none of the edits that were approved failed in the end."""
        from gridmate.text.marks import plain_text

        if not question.strip():
            raise Refusal(Code.INVALID, "The question is empty.")
        asking = self._runner.get_loop().create_task(self._ask(question))
        ended: list[Proposal] = []
        while pending := self._runner.run(self._pending_during(asking)):
            self._printer.end()
            ended.append(self._settle(pending))
        self._printer.end()
        reply = asking.result()
        # What is piped is read without the warnings, so it waits for the verdicts and carries them.
        if reply.text and not sys.stdout.isatty():
            show(plain_text(reply) + "\n")
        for line in filter(None, [*doubts(reply), reply.notice]):
            warn(line)
        self._written += [proposal for proposal in ended if proposal.status in ("applied", "partial")][:1]
        approved = [proposal for proposal in ended if proposal.status != "rejected"]
        return reply.status == "complete" and all(last.status == "applied" for last in approved[-1:])

    def undo(self) -> None:
        from gridmate.cli.proposal_text import outcome_lines

        if not (self._host and self._written):
            warn("There is nothing to undo.")
            return
        try:
            undo = self._runner.run(self._host.undo(self._written[-1]))
        except Refusal as refusal:
            warn(refusal.message)
            return
        if undo.status == "applied":
            self._written.pop()
        warn("\n".join(outcome_lines(undo)))

    async def _ask(self, question: str) -> "Message":
        return await self._client.ask(
            question,
            selection=self._select,
            mode="approve" if self._host else "ask",
            on_text=self._printer.add if sys.stdout.isatty() else None,
            metadata={"host": "a terminal, with the workbook as a file and no Excel"},
        )

    async def _pending_during(self, asking: "asyncio.Task[Message]") -> "Proposal | None":
        import asyncio

        waiting = asyncio.create_task(self._client.next_proposal("pending"))
        try:
            await asyncio.wait([asking, waiting], return_when=asyncio.FIRST_COMPLETED)
            return None if asking.done() else waiting.result()
        finally:
            waiting.cancel()

    def _settle(self, pending: "Proposal") -> "Proposal":
        from gridmate.cli.proposal_text import outcome_lines, preview_lines
        from gridmate.text.escape import without_breaks

        warn("\n".join([f"Proposed: {without_breaks(pending.summary)}", *preview_lines(pending.edits)]))
        objection = self._objection(pending)
        accepted = None if objection is None else ()
        self._runner.run(self._client.decide(pending, accepted, objection or ""))
        ended = self._runner.run(self._client.end_of(pending))
        warn("\n".join(outcome_lines(ended)))
        return ended

    def _objection(self, pending: "Proposal") -> str | None:
        if self._yes:
            reaches_outside = any(warning.kind == "outside" for edit in pending.edits for warning in edit.warnings)
            return _NOT_UNSEEN if reaches_outside else None
        asked = "Make these edits? Type y, n, or what to do instead"
        answer: str = typer.prompt(asked, default="n", show_default=False, err=True).strip()
        if answer.lower() in ("y", "yes"):
            return None
        return "" if answer.lower() in ("n", "no") else answer


@contextmanager
def _conversation(
    file: Path, select: str | None, out: Path | None, yes: bool, overwrite: bool, *, can_undo: bool
) -> Iterator[_Conversation]:
    import asyncio
    import tempfile

    from gridmate.workbook.addresses import parse_ranges

    parse_ranges(select or "")
    if out is None and (yes or overwrite):
        raise Refusal(Code.INVALID, "Edits need somewhere to go. Add --out NEW.")
    if out and not (yes or sys.stdin.isatty()):
        raise Refusal(Code.INVALID, "There is no terminal in which to approve edits. Add --yes.")
    with tempfile.TemporaryDirectory() as home, asyncio.Runner() as runner:
        stack = AsyncExitStack()
        host = None
        try:
            client = runner.run(_join_own_hub(stack, Path(home), file))
            host = runner.run(_load(stack, client, file, out, overwrite, can_undo))
            yield _Conversation(runner, client, host, select, yes)
            if host and not host.saves:
                warn(f"No edit was made, so {out} was not written.")
        except (KeyboardInterrupt, typer.Abort):
            # A write that has begun is finished first.
            runner.run(stack.aclose())
            if host:
                warn(f"\n{out} has the edits that were made." if host.saves else f"\n{out} was not written.")
            raise
        finally:
            runner.run(stack.aclose())


async def _join_own_hub(stack: AsyncExitStack, home: Path, file: Path) -> "Client":
    from gridmate.client import Client
    from gridmate.server.run import running_hub
    from gridmate.server.signin.tokens import owner_token

    settings = own_hub_settings(home)
    running = await stack.enter_async_context(running_hub(settings))
    url = f"http://127.0.0.1:{running.port}"
    return await stack.enter_async_context(
        Client(url, owner_token(settings), "file", name=file.name[:300], calculates=True)
    )


async def _load(
    stack: AsyncExitStack, client: "Client", file: Path, out: Path | None, overwrite: bool, can_undo: bool
) -> "FileHost | None":
    from gridmate.client import FileHost

    host = None
    with progress_bar(f"Reading {file.name}") as progress:
        if out:
            host = FileHost(client, file, out, overwrite=overwrite, can_undo=can_undo, progress=progress)
            await stack.enter_async_context(host)
        for warning in host.warnings if host else await client.load(file, progress):
            warn(warning)
    return host


def _next_question() -> str | None:
    try:
        while not (line := input("\n> " if sys.stdin.isatty() else "").strip()):
            pass
    except EOFError:
        return None
    return line
