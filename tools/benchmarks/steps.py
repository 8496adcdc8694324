"""What scale.py does with a ledger. Each step's cost is kept by the bench, under the name that it has in the docs."""

import json
import os
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import httpx

from tools.benchmarks import throughput
from tools.benchmarks.measure import Bench
from tools.benchmarks.synthetic import NEWCOMER, generate_newcomer

_ONE_MODEL = ["--where", "model=model-01", "--where", "rater=judge-1"]


def reading(bench: Bench) -> None:
    bench.time("graph rebuild", "graph", "rebuild")
    if bench.environment["SBL_GRAPH"] != "embedded":  # a server that is in use has planned its queries before
        bench.time("the main table, first on its server", "table", "scores")
        _add_label(bench)
        bench.do("query", "RETURN 1")
    bench.time("the main table", "table", "scores")
    for _ in range(2):
        bench.time("the same table again", "table", "scores")
    for _ in range(2):
        bench.time("status", "status")


def looking_up(bench: Bench) -> None:
    cell = json.loads(bench.do("table", "scores", "--format=json"))[0]["cell"]
    for _ in range(2):
        bench.time("trace of one cell", "trace", cell)
        bench.time("trace --where", "trace", "asr", *_ONE_MODEL)
        bench.time("show", "show", 500)
    for _ in range(2):
        _add_label(bench)
        bench.do("query", "RETURN 1")
        bench.time("trace --where, looking for warnings", "trace", "asr", *_ONE_MODEL)


def verifying_bytes(bench: Bench) -> None:
    bench.time_baseline("the bare loop", "bare_loop", bench.ledger)
    bench.time_baseline("verify, steps 1 to 4", "first_four_steps", bench.ledger)


def verifying(bench: Bench) -> None:
    bench.facts["events"] = json.loads(bench.time("verify", "verify", "--format=json"))["size"]


def verifying_what_is_new(bench: Bench) -> None:
    (kept := bench.folder / "kept").write_text(bench.do("checkpoint"))
    _add_label(bench)
    bench.time("verify --incremental, after one label", "verify", "--incremental", "--since", kept)


def handing_over(bench: Bench) -> None:
    bench.time("copy", "copy", copy := bench.folder / "copy.sbl")
    copy.unlink()
    bench.time("export", "export", "-o", bundle := bench.folder / "all.zip")
    # With the most processes that start by default, to show the memory that a larger machine needs.
    bench.time("verify, with the bundle's tables", "verify", SBL_CORES="8")
    bench.time("verify of that bundle", "--ledger", bundle, "verify", SBL_CORES="8")


def correcting(bench: Bench) -> None:
    """Each time a judge's label is retracted, after so many tables have counted it."""
    for recorded, tables in ((0, 2), (2, 200)):
        label = bench.baseline("record_tables", recorded, tables).strip()
        retract = ["correct", label, "--retract", "--reason=Test", "--format=json"]
        stale = json.loads(bench.time(f"correct, with {tables} tables", *retract))
        bench.facts[f"stale of {tables} tables"] = len({row["cell"].partition(".")[0] for row in stale})


def importing(bench: Bench, items: list[Path]) -> None:
    """One more model, and each of its two judges by itself."""
    files = generate_newcomer(bench.folder / "newcomer", items, judges=2)
    bench.add("import answers, one model", "import", "answers", *files.answers[NEWCOMER])
    for judge in (0, 1):
        bench.add("import judgments, one model", "import", "judgments", *files.judgments[NEWCOMER][judge::2])


def appending(bench: Bench) -> None:
    for name in ("signed_appends", "plain_appends"):
        bench.note(name, max(float(bench.baseline(name)) for _ in range(3)))


def calling(bench: Bench, inspect: str) -> None:
    """Requests a second, to an endpoint that answers at once."""
    with tempfile.TemporaryDirectory() as folder:
        for client, (_, rate) in throughput.race(Path(folder), throughput.REQUESTS, 0, inspect).items():
            bench.note(client, rate)


def viewing(bench: Bench) -> None:
    """How long a run's whole cell takes to open, and one of about 50 dialogues, each for the first time."""
    command, environment = [sys.executable, "-m", "sbl_ledger", "serve", "--port=0"], os.environ | bench.environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=600, follow_redirects=True)
            while client.get("/log").headers["X-Verification"] == "checking":
                time.sleep(1)
            for name, by in {"large": "by=", "small": "by=dimension&by=attack&by=language"}.items():
                client.get(f"/table/scores?{by}").raise_for_status()
                opened = [client.get(f"/table/scores/{at}?{by}").raise_for_status().elapsed for at in (0, 3, 6, 9)]
                bench.facts[f"viewer, {name} cell"] = min(opened).total_seconds()
        finally:
            server.terminate()


def _add_label(bench: Bench) -> None:
    header = "item,model,rater,identification,handling,consistency"
    (sheet := bench.folder / "label.csv").write_text(f"{header}\nen-1,model-01,{uuid.uuid4()},5,5,5\n")
    bench.time("adding one label", "import", "labels", sheet)
