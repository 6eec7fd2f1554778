"""Streams the outermost objects of a JSON file, and carries on past a broken one, which streaming parsers cannot."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from gridmate.settings import MIB

MAX_OBJECT_CHARS = 128 * MIB
_CHUNK_BYTES = MIB
# A cut inside a number, a literal or an escape is reported a few characters before the end.
_LONGEST_TOKEN = 16
_DEEPEST = 1_000

_OBJECT_START = re.compile(r'\{\s*(?:["}]|\Z)')
_WRAPPER = re.compile(r'\s*\{(?:[^\[\]{}]|\{[^\[\]{}]*\})*?"conversations"\s*:\s*\[')
_decode = json.JSONDecoder(strict=False).raw_decode


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("gridmate-cp1252", _as_windows_text)


def json_objects(stream: IO[bytes]) -> Iterator[dict[str, Any] | None]:
    """None stands for an object that is broken or too large. Whole objects inside its remains follow it."""
    text = _Text(stream)
    if wrapper := _WRAPPER.match(text.buffer, 0, 4096):
        text.at = wrapper.end()
    while text.seek_object():
        try:
            found, text.at = _decode(text.buffer, text.at)
        except json.JSONDecodeError as error:
            may_go_on = error.msg.startswith("Unterminated") or len(text.buffer) - error.pos < _LONGEST_TOKEN
            if may_go_on and text.read_more():
                continue
            found, text.at = None, max(error.pos, text.at + 1)
        except (RecursionError, ValueError):
            found, text.at = None, text.at + _DEEPEST
        yield found


class _Text:
    def __init__(self, stream: IO[bytes]) -> None:
        start = stream.read(_CHUNK_BYTES)
        encoding = json.detect_encoding(start)
        errors = "gridmate-cp1252" if encoding.startswith("utf-8") else "replace"
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder(encoding)(errors)
        self.buffer = self._decoder.decode(start)
        self.at = 0

    def seek_object(self) -> bool:
        while not (start := _OBJECT_START.search(self.buffer, self.at)):
            self.at = len(self.buffer)
            if not self.read_more():
                return False
        self.at = start.start()
        return True

    def read_more(self) -> bool:
        """Doubles what is held, so that a large object is parsed only a few times."""
        held = len(self.buffer) - self.at
        chunk = self._stream.read(max(held, _CHUNK_BYTES)) if held < MAX_OBJECT_CHARS else b""
        if chunk:
            self.buffer, self.at = self.buffer[self.at :] + self._decoder.decode(chunk), 0
        return bool(chunk)
