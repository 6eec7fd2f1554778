"""The peak memory of `gridmate import` on a large export against one a twentieth of its size. Linux and macOS.

python benchmarks/big_import.py [--megabytes 2000]

As in real exports, most of the bytes are tool results and thinking, which are parsed but not kept.
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from recall_support import conversation, open_book, sentence


def write_export(path: Path, megabytes: int) -> None:
    chance = random.Random(1)
    unkept = {"type": "tool_result", "content": [{"type": "text", "text": sentence(chance, 8_000)}]}
    with zipfile.ZipFile(path, "w") as archive, archive.open("conversations.json", "w", force_zip64=True) as file:
        number, written = 0, file.write(b"[")
        while written < megabytes * 1e6:
            chat = conversation(number, [sentence(chance, 40) for _ in range(10)])
            for message in chat["chat_messages"]:
                message["content"] = [unkept, {"type": "text", "text": message["text"]}]
            written += file.write(b"," * (number > 0) + json.dumps(chat).encode())
            number += 1
        file.write(b"]")


async def make_workbook(home: Path) -> None:
    async with open_book(home=home):
        pass


def peak_megabytes(megabytes: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        home, export = Path(scratch, "home"), Path(scratch, "export.zip")
        write_export(export, megabytes)
        asyncio.run(make_workbook(home))
        command = [sys.executable, "-m", "gridmate", "import", str(export)]
        _, status, usage = os.wait4(subprocess.Popen(command, env={"GRIDMATE_HOME": str(home)}).pid, 0)
    if status:
        sys.exit("The import failed.")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{megabytes:,} MB of JSON: {peak:.0f} MB at the peak, {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    return peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=2_000)
    size = parser.parse_args().megabytes
    small, large = peak_megabytes(size // 20), peak_megabytes(size)
    print(f"Twenty times the export took {large / small:.2f} times the memory.")
