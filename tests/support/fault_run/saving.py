"""Kills `gridmate apply` as it saves."""

import io
import json
import os
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import openpyxl

from tests.support.files import parts_of, written, zipped
from tests.support.hub import environment
from tests.support.mcp import edits

# Bytes that do not compress, so that a save lasts long enough to be hit.
BALLAST_BYTES = 4_000_000


def _fill(book, sheet):
    sheet.write("A1", 0)
    sheet.write_formula("A2", "=2*A1", value=0)


class Saver:
    def __init__(self, home, chance):
        self._home, self._chance, self._number = home, chance, 0
        self._folder = home / "saved"
        self._folder.mkdir()
        self._parts = parts_of(written(_fill)) | {"docProps/ballast.bin": chance.randbytes(BALLAST_BYTES)}
        self._source = self._folder / "model.xlsx"
        self._source.write_bytes(zipped(self._parts))

    def kill_a_save(self):
        """Of a new file, over a copy, or in place. Gives which version the target then is."""
        self._number += 1
        out = self._folder / self._chance.choice([f"new-{self._number}.xlsx", "copy.xlsx", self._source.name])
        before = {path: path.read_bytes() for path in self._folder.glob("*.xlsx")}
        self._apply_and_kill(out)
        after = {path: path.read_bytes() for path in self._folder.glob("*.xlsx")}
        old, new = before.pop(out, None), after.pop(out, None)
        assert after == before, "A file other than the target has changed"
        if new != old:
            assert self._is_whole_and_new(new), f"{out.name} is neither the old file nor the whole new one"
        for leftover in [*self._folder.glob(".gridmate-*.tmp"), *self._folder.glob("new-*")]:
            leftover.unlink()
        return "old" if new == old else "new"

    def _apply_and_kill(self, out):
        (listed := self._home / "edits.json").write_text(
            json.dumps({"edits": edits(("Data!A1", "number", str(self._number)))})
        )
        command = [sys.executable, "-m", "gridmate", "apply", self._source, listed, "--out", out, "--overwrite"]
        # A save takes some milliseconds, and more on a busy disk.
        delay = self._chance.choice([0, 0.001, 0.003, 0.01, 0.03, 0.1])
        untouched = self._listing()
        options = {"env": environment(self._home), "stdout": subprocess.DEVNULL}
        with subprocess.Popen(command, **options) as process:
            while process.poll() is None and self._listing() == untouched:
                time.sleep(0.001)
            time.sleep(delay)
            process.kill()
        assert process.returncode <= 0, "The command failed before it was killed"

    def _listing(self):
        with suppress(FileNotFoundError), os.scandir(self._folder) as files:
            return {file.name: file.stat().st_mtime_ns for file in files}

    def _is_whole_and_new(self, content):
        if content is None or not zipfile.is_zipfile(io.BytesIO(content)):
            return False
        sheet = openpyxl.load_workbook(io.BytesIO(content), data_only=True)["Data"]
        is_new = (sheet["A1"].value, sheet["A2"].value) == (self._number, 2 * self._number)
        return is_new and parts_of(content)["docProps/ballast.bin"] == self._parts["docProps/ballast.bin"]
