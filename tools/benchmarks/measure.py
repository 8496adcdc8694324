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
_WAITER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(str(usage.ru_maxrss))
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
