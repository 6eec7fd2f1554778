"""Prints text from a workbook or a model, without the control characters by which it could drive a terminal."""

import re

import typer

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_CITATION = re.compile(r"\[\[([^\[\]\n=]+)(?:=([^\[\]\n]*))?\]\]")
_UNFINISHED_CITATION = re.compile(r"\[(\[[^\[\]\n]*\]?)?\Z")


def show(text: str) -> None:
    typer.echo(_CONTROLS.sub("", text), nl=False)


def warn(line: str) -> None:
    typer.echo(_CONTROLS.sub("", line), err=True)


class ReplyPrinter:
    """Prints a reply as it streams, with `[[Inputs!B4=9.5%]]` as `9.5% (Inputs!B4)`."""

    def __init__(self) -> None:
        self._held = self._ending = ""

    def add(self, piece: str) -> None:
        text = _CITATION.sub(lambda cited: f"{cited[2]} ({cited[1]})" if cited[2] else cited[1], self._held + piece)
        cut = unfinished.start() if (unfinished := _UNFINISHED_CITATION.search(text)) else len(text)
        self._held, self._ending = text[cut:], "\n"
        show(text[:cut])

    def end(self) -> None:
        show(self._held + self._ending)
