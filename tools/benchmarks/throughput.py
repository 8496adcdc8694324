"""Requests a second: `sbl-ledger run`, Inspect AI and bare httpx loops, against one loopback endpoint.

usage: python -m tools.benchmarks.throughput [--inspect PYTHON] [--requests 5000]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from tools.benchmarks.measure import Cost, measure
from tools.benchmarks.synthetic import Prose

CONCURRENCY = 64
OURS = "sbl-ledger run"
INSPECT = "Inspect AI"
REQUESTS = 5000


def race(folder: Path, requests: int, latency: float, inspect: str | None) -> dict[str, tuple[Cost, float]]:
    """For each client: the cost of its whole process, and its rate as the endpoint saw it."""
    prose, items = Prose(Random(1), "en"), folder / "items.jsonl"
    records = ({"id": number, "category": "writing", "prompt": prose(400)} for number in range(requests))
    items.write_text("".join(json.dumps(record) + "\n" for record in records))
    environment = {"SBL_LEDGER": str(folder / f"{latency}.sbl"), "SBL_KEYS": str(folder), "SBL_GRAPH": "embedded"}
    measure(["-m", "sbl_ledger", "init", "--benchmark", "mt-bench"], environment)
    measure(["-m", "sbl_ledger", "import", "items", items], environment)
    command = [sys.executable, "-m", "tools.benchmarks.endpoint", str(latency)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as endpoint:
        url, script = endpoint.stdout.readline().strip(), Path(__file__).with_name("clients.py")
        ours = ["run", "--model", "scripted", "--base-url", url, "--api-key-env", "", "--concurrency", CONCURRENCY]
        clients = {
            OURS: (sys.executable, ["-m", "sbl_ledger", *ours]),
            "httpx, threads": (sys.executable, [script, "threads", url, items, CONCURRENCY, folder]),
            "httpx, asyncio": (sys.executable, [script, "asyncio", url, items, CONCURRENCY, folder]),
            **({INSPECT: (inspect, [script, "inspect", url, items, CONCURRENCY, folder])} if inspect else {}),
        }
        results = {}
        for name, (python, arguments) in clients.items():
            cost, _ = measure(arguments, environment, python)
            print(file=endpoint.stdin, flush=True)
            seen, seconds = endpoint.stdout.readline().split()
            if int(seen) != requests:
                sys.exit(f"{name} sent {seen} requests, not {requests}.")
            results[name] = cost, requests / float(seconds)
    measure(["-m", "sbl_ledger", "verify"], environment)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=REQUESTS)
    parser.add_argument("--inspect", metavar="PYTHON", help="a Python that has inspect-ai and openai")
    options = parser.parse_args()
    print("| latency | client | requests a second | ours ÷ this | with start-up | ours ÷ this | memory |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        for latency in (0.0, 0.2):
            results = race(Path(name), options.requests, latency, options.inspect)
            our_cost, our_rate = results[OURS]
            for client, (cost, rate) in results.items():
                steady = f"{rate:,.0f} | {our_rate / rate:.2f}"
                whole = f"{options.requests / cost.seconds:,.0f} | {cost.seconds / our_cost.seconds:.2f}"
                print(
                    f"| {latency * 1000:.0f} ms | {client} | {steady} | {whole} | {cost.megabytes:,.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
