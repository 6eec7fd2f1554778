"""scripts/faults [--faults 100] [--seed 1] [--analysts 12] [--minutes N]"""

import argparse
import asyncio
import math
import tempfile
from pathlib import Path

from tests.support.fault_run.run import FAULTS, FaultRun

parser = argparse.ArgumentParser(prog="scripts/faults", description="Drives two nodes through seeded faults.")
for option, default in (("--faults", 100), ("--seed", 1), ("--analysts", 12)):
    parser.add_argument(option, type=int, default=default)
parser.add_argument("--minutes", type=float, default=math.inf, help="after which no more faults are caused")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as home:
    counts = asyncio.run(FaultRun(options.seed, options.analysts).run(Path(home), options.faults, options.minutes))
print(f"Nothing acknowledged was lost, doubled or reordered in {sum(counts[fault] for fault in FAULTS)} faults.")
print("\n".join(f"{count:8,}  {what}" for what, count in sorted(counts.items())))
