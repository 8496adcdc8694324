"""The time and the peak memory of a command, as a user's shell would run it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass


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
