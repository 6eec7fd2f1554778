"""scripts/fuzz [--seconds 30] [--seed 1] [TARGET...]"""

import argparse
import random
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import hypothesis

from gridmate.errors import Refusal
from tests.support.fuzz.targets import TARGETS

# No input has over a megabyte, and a parser that is linear takes well under a second for that.
MOST_SECONDS = 3
MOST_BYTES = 2 * 1024**3
EXAMPLES_A_ROUND = 200
SETTINGS = hypothesis.settings(
    max_examples=EXAMPLES_A_ROUND,
    phases=[hypothesis.Phase.generate],
    suppress_health_check=list(hypothesis.HealthCheck),
    database=None,
    deadline=None,
)


class TooSlow(BaseException):
    """No `except Exception` of a parser may take it for a fault in the input."""


class Fuzzing:
    """It goes on past a fault, and keeps the shortest input for each place that fails."""

    def __init__(self, target, seconds):
        self.tried = self.refused = 0
        self.faults = {}
        self._target = target
        self._ends = time.monotonic() + seconds

    def run(self, seed):
        chance = random.Random(seed)
        while time.monotonic() < self._ends:

            @hypothesis.seed(chance.getrandbits(64))
            @SETTINGS
            @hypothesis.given(self._target.inputs)
            def try_some(given):
                self._try(given)

            try_some()

    def _try(self, given):
        if time.monotonic() > self._ends:
            return
        self.tried += 1
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            self.refused += isinstance(self._target.outcome(given), Refusal)
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self._note(given, error)
        signal.setitimer(signal.ITIMER_PROF, 0)

    def _note(self, given, error):
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "gridmate" in Path(frame.filename).parts] or frames
        place = type(error), ours[-1].filename, ours[-1].lineno
        lines = [f"{given!r:.3000}\n", *traceback.format_list(ours[-3:]), f"{error!r:.300}\n"]
        self.faults[place] = min("".join(lines), self.faults.get(place) or "".join(lines), key=len)


def _too_slow(*_):
    raise TooSlow(f"over {MOST_SECONDS} seconds of CPU")


def main():
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description="Feeds damaged input to the parsers.")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--seconds", type=float, default=30, help="for each target")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")
    signal.signal(signal.SIGPROF, _too_slow)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    faults = 0
    for name in options.targets or TARGETS:
        fuzzing = Fuzzing(TARGETS[name](), options.seconds)
        fuzzing.run(options.seed)
        print(f"{name}: {fuzzing.tried:,} inputs, {fuzzing.refused:,} refused, {len(fuzzing.faults)} faults")
        print(*fuzzing.faults.values(), sep="\n", end="", flush=True)
        faults += len(fuzzing.faults)
    sys.exit(faults > 0)


main()
