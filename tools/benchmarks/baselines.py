"""What scale.py holds the commands against, and the parts of ours that no command runs alone.

usage: python -m tools.benchmarks.baselines NAME [ARGUMENT...]
"""

import sqlite3
import sys
import tempfile
import time
import zlib
from hashlib import sha256
from itertools import combinations, islice, product
from pathlib import Path

CRITERIA = ["identification", "handling", "consistency"]


def pandas_table(*paths):
    """The main table, from the scores that the files give for each dialogue."""
    import pandas as pd

    columns = [f"{name}_score" for name in CRITERIA]
    frames = (pd.read_json(path, lines=True)[["model", "judge", "task", *columns]] for path in paths)
    scores = pd.concat(frames)
    print(scores.assign(judge=scores.judge.str[0]).groupby(["model", "judge", "task"])[columns].mean())


def bare_loop(ledger):
    """Reads, decompresses and hashes every stored byte. It parses nothing, and joins no parts."""
    database = sqlite3.connect(ledger)
    for (state,) in database.execute("SELECT state FROM events"):
        sha256(state).digest()
    for (data,) in database.execute("SELECT data FROM blobs"):
        sha256(zlib.decompress(data)).digest()


def first_four_steps(ledger):
    from sbl_ledger.anchoring import Anchors
    from sbl_ledger.ledger.locations import open_store
    from sbl_ledger.reporting import Reporter
    from sbl_ledger.verify.report import Report
    from sbl_ledger.verify.stored import check_stored_bytes

    check_stored_bytes(report := Report(), open_store(ledger), Anchors(), 0, Reporter())
    sys.exit(report.has_problems)


def record_tables(start, stop):
    """Records those of a series of different tables over the first model. Prints a judge's label that all counted."""
    from sbl_ledger.domain import events as ev
    from sbl_ledger.reporting import Reporter
    from sbl_ledger.tables.run import make_table
    from sbl_ledger.workspace import Workspace

    groupings = [by for size in (0, 1, 2) for by in combinations(("dimension", "attack", "language"), size)]
    tables = [("scores", None), ("turns", None), *(("asr", str(tenths / 10)) for tenths in range(30, 100, 2))]
    with Workspace(None, None, None, None, Reporter()) as space:
        for (name, threshold), by in islice(product(tables, groupings), int(start), int(stop)):
            question = space.ask(name, by=by, where={"model": ["model-01"]}, threshold=threshold)
            make_table(space.projection, space.writer, question)
        state = space.log.state()
        run = state.find_run(("model-01", ev.DEFAULT_VARIANT, ev.DEFAULT_REPEAT))
        dialogues = ((state.dialogue(run, item).labels, state.items[item]) for item in sorted(state.plan(run).items))
        print(next(min(labels.values()) for labels, item in dialogues if len(labels) == 2 * item.turns))


def plain_appends():
    """Prints events a second."""
    from eventsourcing.application import Application
    from eventsourcing.domain import Aggregate, event

    global Labels  # events are stored by their class's path

    class Labels(Aggregate):
        @event("Labelled")
        def label(self, item, scores):
            pass

    with tempfile.TemporaryDirectory() as folder:
        application = Application({"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": f"{folder}/plain"})
        labels, start = Labels(), time.perf_counter()
        for item in range(3000):
            labels.label(item, dict.fromkeys(CRITERIA, 700))
            application.save(labels)
        print(3000 / (time.perf_counter() - start))


def signed_appends():
    """Prints events a second: labels that pass the rules, in signed batches of 1,000."""
    from sbl_ledger.domain import events as ev
    from sbl_ledger.reporting import Reporter
    from sbl_ledger.workspace import Workspace

    def begin(batch):
        source = ev.Source(file="0" * 64, line=1)
        batch.add(ev.FileImported(kind="sheet", name="synthetic", sha256=source.file, bytes=0))
        facets, text = {"dimension": "ethics", "attack": "role play", "language": "en"}, batch.put("Synthetic")
        items = [
            batch.add(ev.ItemRecorded(key=str(at), facets=facets, turns=1, source=source, blobs={"user.1": text}))
            for at in range(1000)
        ]
        run = batch.add(ev.RunOpened(model="m", variant="default", repeat=1))
        batch.add(ev.RunPlanned(run=run, items=items))
        said = {"turn": 1, "outcome": "answered", "source": source, "blobs": {"text": text}}
        return run, {item: batch.add(ev.ResponseRecorded(run=run, item=item, **said)) for item in items}

    def label(batch):
        batch.add(ev.RaterJoined(run=run, rater=(rater := str(batch.tail.frontier.size))))
        for item, response in responses.items():
            scores = dict.fromkeys(CRITERIA, 700)
            batch.add(
                ev.LabelRecorded(
                    run=run, item=item, turn=1, responses=[response], round="R2", rater=rater, scores=scores
                )
            )

    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(Path(folder, "signed"), None, None, folder, Reporter()) as space,
    ):
        space.create("safedialbench")
        run, responses = (writer := space.writer).record(begin)
        start = time.perf_counter()
        for _ in range(30):
            writer.record(label)
        print(30 * 1001 / (time.perf_counter() - start))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
