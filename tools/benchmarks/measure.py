"""The time and the peak memory of a command, as a user's shell would run it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

_COMMAND = ["-m", "sbl_ledger"]
_BASELINES = ["-m", "tools.benchmarks.baselines"]


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    megabytes: float = 0

    def then(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))


# A child's peak memory starts at its parent's, so a small process stands between the benchmark and the command.
# On Linux it also samples the sum over the command's own processes.
_WAITER = """
import glob, os, sys, threading, time
child, peak = os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), [0]
def resident(pid):
    try:
        children = [each for path in glob.glob(f"/proc/{pid}/task/*/children") for each in open(path).read().split()]
        return int(open(f"/proc/{pid}/statm").read().split()[1]) * 4 + sum(map(resident, children))
    except OSError:
        return 0
def sample():
    while not time.sleep(0.2):
        peak[0] = max(peak[0], resident(child))
threading.Thread(target=sample, daemon=True).start()
_, status, usage = os.wait4(child, 0)
open(sys.argv[1], "w").write(str(max(usage.ru_maxrss, peak[0])))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def measure(
    arguments: Sequence[object], environment: Mapping[str, str], python: str = sys.executable
) -> tuple[Cost, str]:
    """Runs Python with these arguments, and returns the cost and the output. A failure ends the benchmark."""
    with tempfile.NamedTemporaryFile("r") as peak:
        command = [sys.executable, "-S", "-c", _WAITER, peak.name, python, *map(str, arguments)]
        start = time.perf_counter()
        done = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(map(str, arguments))} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return Cost(seconds, int(peak.read()) / (2**20 if sys.platform == "darwin" else 2**10)), done.stdout


class Bench:
    """Commands on one ledger, and what each step cost."""

    def __init__(self, title: str, ledger: Path | str, keys: Path, graph: str = "embedded") -> None:
        self.title = title
        self.ledger = ledger
        self.folder = keys.parent
        self.environment = {"SBL_LEDGER": str(ledger), "SBL_KEYS": str(keys), "SBL_GRAPH": graph}
        self.environment["XDG_CACHE_HOME"] = f"{keys}/cache"  # so that no run remembers another's warnings
        self.costs: dict[str, Cost] = {}
        self.facts: dict[str, float] = {}

    def do(self, *arguments: object) -> str:
        """A command that is not timed."""
        return measure([*_COMMAND, *arguments], self.environment)[1]

    def baseline(self, name: str, *arguments: object) -> str:
        return measure([*_BASELINES, name, *arguments], self.environment)[1]

    def time(self, step: str, *arguments: object, **settings: str) -> str:
        """Of several runs of a step, the quickest counts."""
        return self._quickest(step, [*_COMMAND, *arguments], settings)

    def time_baseline(self, step: str, name: str, *arguments: object) -> str:
        return self._quickest(step, [*_BASELINES, name, *arguments], {})

    def add(self, step: str, *arguments: object) -> None:
        """Several runs of a step add up."""
        cost, _ = measure([*_COMMAND, *arguments], self.environment)
        self.costs[step] = self.costs.get(step, Cost()).then(cost)
        self._report(step, cost)

    def note(self, fact: str, value: float) -> None:
        self.facts[fact] = value
        print(f"{self.title}, {fact}: {value:,.0f}", file=sys.stderr, flush=True)

    def _quickest(self, step: str, arguments: Sequence[object], settings: Mapping[str, str]) -> str:
        cost, output = measure(arguments, self.environment | dict(settings))
        self.costs[step] = min(cost, self.costs.get(step, cost), key=lambda each: each.seconds)
        self._report(step, cost)
        return output

    def _report(self, step: str, cost: Cost) -> None:
        print(f"{self.title}, {step}: {cost.seconds:.2f} s, {cost.megabytes:,.0f} MB", file=sys.stderr, flush=True)
