"""The paper's size, and a tenth of it: each command's time and memory, and each target as a ratio.

usage: python -m tools.benchmarks.scale FOLDER [--graph URL] [--share 1.0] [--sizes tenth full]

FOLDER needs 20 GB. It keeps the inputs and the ledgers, for the next run.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx

from tools.benchmarks.measure import Cost, measure
from tools.benchmarks.preparation import MODELS, inputs, prepare

_BASELINES = ["-m", "tools.benchmarks.baselines"]


def _only_keys(source: Path, target: Path) -> str:
    """The ledgers here are copies of one. Each has a folder of keys of its own, so that each can be recorded into."""
    return str(shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.checkpoint"), dirs_exist_ok=True))


def evaluate(folder: Path, size: str, graph: str) -> tuple[dict[str, Cost], dict[str, float]]:
    ledger = folder / f"{size}.sbl"
    keys = _only_keys(folder / "keys", folder / f"{size}.keys")
    environment = {"SBL_LEDGER": str(ledger), "SBL_KEYS": keys, "SBL_GRAPH": graph}
    costs: dict[str, Cost] = {}

    def run(step: str, *arguments: object, module: list[str] | None = None, **settings: str) -> str:
        """Of several runs of a step, the quickest counts."""
        cost, output = measure([*(module or ["-m", "sbl_ledger"]), *arguments], environment | settings)
        costs[step] = min(cost, costs.get(step, cost), key=lambda each: each.seconds)
        print(f"{size}, {step}: {cost.seconds:.2f} s, {cost.megabytes:,.0f} MB", file=sys.stderr, flush=True)
        return output

    def add_label() -> None:
        header = "item,model,rater,identification,handling,consistency"
        (sheet := folder / "label.csv").write_text(f"{header}\nen-1,model-01,{uuid.uuid4()},5,5,5\n")
        run("adding one label", "import", "labels", sheet)

    run("graph rebuild", "graph", "rebuild")
    for _ in range(3):
        add_label()
    measure(["-m", "sbl_ledger", "query", "RETURN 1"], environment)
    run("the main table", "table", "scores")
    for _ in range(3):
        run("the same table again", "table", "scores")
    cell = json.loads(measure(["-m", "sbl_ledger", "table", "scores", "--format=json"], environment)[1])[0]["cell"]
    for _ in range(3):
        run("trace of one cell", "trace", cell)
        run("show", "show", 5000)
    run("pandas", "pandas_table", *inputs(folder, size, "judge"), module=_BASELINES)
    run("the bare loop", "bare_loop", ledger, module=_BASELINES)
    run("verify, steps 1 to 4", "first_four_steps", ledger, module=_BASELINES)
    facts = {"events": json.loads(run("verify", "verify", "--format=json"))["size"]}
    (folder / "kept").write_text(measure(["-m", "sbl_ledger", "checkpoint"], environment)[1])
    add_label()
    run("verify --incremental, after one label", "verify", "--incremental", "--since", folder / "kept")
    facts["disk"] = ledger.stat().st_size / sum(path.stat().st_size for path in inputs(folder, size))
    if graph == "embedded":
        run("status", "status")
        # On a copy, or the bundle's tables would be recomputed by every later verification.
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            run("copy", "copy", copy := f"{scratch}/copy.sbl")
            its_keys = _only_keys(folder / "keys", Path(scratch, "keys"))
            run("export", "--ledger", copy, "export", "-o", bundle := f"{scratch}/all.zip", SBL_KEYS=its_keys)
            run("verify of that bundle", "--ledger", bundle, "verify")
            run("the same, with SBL_CORES=8", "--ledger", bundle, "verify", SBL_CORES="8")
    if size == "tenth" and graph == "embedded":
        facts["viewer"] = viewer_ratio(environment)
    return costs, facts


def viewer_ratio(environment: dict[str, str]) -> float:
    """How much longer a run's whole cell takes to open than one of about 50 dialogues, each for the first time."""
    command = [sys.executable, "-m", "sbl_ledger", "serve", "--port=0"]
    with subprocess.Popen(command, env={**os.environ, **environment}, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=600, follow_redirects=True)
            while client.get("/log").headers["X-Verification"] == "checking":
                time.sleep(1)
            seconds = []
            for by in ("by=", "by=dimension&by=attack&by=language"):
                client.get(f"/table/scores?{by}").raise_for_status()
                opened = [client.get(f"/table/scores/{at}?{by}").raise_for_status().elapsed for at in (0, 3, 6, 9)]
                seconds.append(min(opened).total_seconds())
            print(f"viewer: {seconds[0]:.2f} s against {seconds[1]:.2f} s", file=sys.stderr)
            return seconds[0] / seconds[1]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the paper's 4,053 dialogues")
    parser.add_argument("--graph", default="embedded", help="or the URL of a Neo4j, which is emptied")
    parser.add_argument("--sizes", nargs="+", default=list(MODELS), choices=list(MODELS))
    options = parser.parse_args()
    imports = prepare(options.folder, options.share)
    found = {size: evaluate(options.folder, size, options.graph) for size in options.sizes}
    costs = {size: imports[size] | each for size, (each, _) in found.items()}

    print(f"| work | {' | '.join(costs)} |\n|---|{'--:|' * len(costs)}")
    for step in next(iter(costs.values())):
        figures = (f"{each[step].seconds:.1f} s, {each[step].megabytes:,.0f} MB" for each in costs.values())
        print(f"| {step} | {' | '.join(figures)} |")
    for size, (_, facts) in found.items():
        took = {step: cost.seconds for step, cost in costs[size].items()}
        print(f"\n{size}: {facts}")
        for one, other in (
            ("pandas", "the main table"),
            ("the main table", "the same table again"),
            ("verify, steps 1 to 4", "the bare loop"),
            ("verify", "the bare loop"),
        ):
            print(f"  {one} / {other}: {took[one] / took[other]:.1f}")
    if len(costs) > 1:
        for step in ("trace of one cell", "show", "adding one label"):
            print(f"{step}, full / tenth: {costs['full'][step].seconds / costs['tenth'][step].seconds:.2f}")
    ours, theirs = (float(measure([*_BASELINES, name], {})[1]) for name in ("signed_appends", "plain_appends"))
    print(f"appends a second: {ours:,.0f} signed, {theirs:,.0f} plain: {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
