"""The paper's evaluation run live, against the loopback endpoint: by one worker into a file, or by a team."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tools.benchmarks.measure import Bench, Cost, measure

CONCURRENCY = 64
"""Calls in flight, of all workers together."""


@contextmanager
def _endpoint() -> Iterator[str]:
    command = [sys.executable, "-m", "tools.benchmarks.endpoint", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as endpoint:
        yield endpoint.stdout.readline().strip()


def run_live(bench: Bench, items: list[Path], models: int, workers: int) -> None:
    """Makes the bench's ledger. Each worker has a key of its own, and a shard of every `run` and `judge`."""
    bench.do("init")
    bench.do("import", "items", *items)
    team = [bench.environment] if workers == 1 else [_new_worker(bench, number) for number in range(workers)]
    with _endpoint() as url:
        calling = ["--base-url", url, "--api-key-env", "", "--concurrency", CONCURRENCY // workers]
        for model in (f"model-{number:02}" for number in range(1, models + 1)):
            _together(bench, team, "run", "--model", model, *calling)
            for judge in ("judge-1", "judge-2"):
                _together(bench, team, "judge", "--model", model, "--judge", judge, *calling)


def _new_worker(bench: Bench, number: int) -> dict[str, str]:
    environment = bench.environment | {"SBL_KEYS": f"{bench.environment['SBL_KEYS']}/worker-{number}"}
    bench.do("key", "--authorise", measure(["-m", "sbl_ledger", "key", "--new"], environment)[1].strip())
    return environment


def _together(bench: Bench, team: list[dict[str, str]], command: str, *arguments: object) -> None:
    def work(shard: int) -> Cost:
        share = ["--shard", f"{shard + 1}/{len(team)}"]
        return measure(["-m", "sbl_ledger", command, *arguments, *share], team[shard])[0]

    start = time.perf_counter()
    with ThreadPoolExecutor(len(team)) as threads:
        megabytes = max(cost.megabytes for cost in threads.map(work, range(len(team))))
    bench.costs[command] = bench.costs.get(command, Cost()).then(Cost(time.perf_counter() - start, megabytes))
