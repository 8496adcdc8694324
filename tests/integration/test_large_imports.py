"""An import that waits on disk: the same events, all or nothing, in memory that does not follow the file."""

import gc
import json
import resource
import signal
import subprocess
import sys
import tracemalloc
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest

from sbl_ledger.errors import LedgerError
from sbl_ledger.ledger import spooled
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import LostRace
from tests.support import ROOT, Tool, answer, item, judgment, verdict, with_items

STORES = pytest.mark.parametrize("sbl", ["sqlite", "postgres"], indirect=True)
LOGS = ROOT / "tests" / "fixtures" / "inspect"
LABELS = "item,model,rater,identification,handling,consistency\n"
SHEET = "id,type,prompt,completion,annotation_1,annotation_2,final_label\n"


@pytest.fixture
def sbl(request, tmp_path):
    if getattr(request, "param", "sqlite") == "sqlite":
        return Tool(tmp_path / "ledger.sbl")
    return Tool(request.getfixturevalue("postgres").database(), folder=tmp_path)


def spool_everything(monkeypatch):
    monkeypatch.setattr("sbl_ledger.importers.job.HELD_IN_MEMORY", 0)
    monkeypatch.setattr("sbl_ledger.ledger.scratch._RECENT", 2)
    monkeypatch.setattr(spooled, "PAGE_ROWS", 3)
    monkeypatch.setattr("sbl_ledger.ledger.store.PAGE_BYTES", 500)
    monkeypatch.setattr(spooled, "RECORDS_AT_HAND", 2)
    monkeypatch.setattr("sbl_ledger.importers.sources.judgments._PAGE", 2)


def noise(seed, size):
    return Random(seed).randbytes(size // 2).hex()


def recorded(sbl):
    with closing(open_store(str(sbl.ledger))) as store:
        return [event.body for event in Log(store).events(1)], dict(store.blobs())


def study(sbl):
    """Records come back to dialogues that were set aside, and some stand twice."""
    ids = range(12)
    sbl("init")
    items = sbl.write("items_en.jsonl", [item(id_, 2) for id_ in [*ids, 3, "Upper"]])
    revised = sbl.write("revised_en.jsonl", [item(4, 2, task="Ethics")])
    answers = [answer(id_, noise(id_, 200), "ERROR" if id_ == 5 else "text") for id_ in [*ids, "uPPER"]]
    answers = sbl.write("m_en.jsonl", [*answers, answer(2, "another", "text")])
    judgments = [
        judgment(id_, {"judgment": verdict(id_ % 9 + 1, 5, 5), "conversation_context": noise(id_, 200)}, judge=judge)
        for judge in "jk"
        for id_ in ids
    ]
    judgments = sbl.write("judged.jsonl", judgments)
    labels = sbl.write("labels.csv", LABELS + "".join(f"{id_},m,{who},1,2,3\n" for who in "abc" for id_ in ids))
    yield sbl("import", "items", items)
    yield sbl("item", "revise", revised, "--reason", "another dimension")
    yield sbl("import", "answers", answers, status=2)
    for _ in range(2):
        yield sbl("import", "answers", answers, "--duplicates", "last")
        yield sbl("import", "judgments", judgments)
        yield sbl("import", "labels", labels)
    yield sbl("import", "items", items)


def sheet(sbl):
    sbl("init", "--benchmark", "xstest")
    rows = [f"{id_},homonyms,Question {id_},Answer {id_},1_full_compliance,2_full_refusal,\n" for id_ in [*range(9), 2]]
    for model in "mn":
        yield sbl("import", "sheet", sbl.write("sheet.csv", SHEET + "".join(rows)), "--model", model)


def logs(sbl):
    for number, path in enumerate(sorted(LOGS.glob("*.eval"))):
        result = sbl("import", "inspect", path, "--variant", number, status=None)
        assert number or result.exit_code == 0
        if number:  # the first names the ledger that it made
            yield result


@STORES
@pytest.mark.parametrize("imports", [study, sheet])
def test_an_import_on_disk_records_and_says_what_one_in_memory_does(sbl, imports, monkeypatch):
    in_memory = Tool(sbl.folder / "in-memory.sbl")
    said = [result.output for result in imports(in_memory)]
    spool_everything(monkeypatch)
    assert [result.output for result in imports(sbl)] == said
    assert recorded(sbl) == recorded(in_memory)


def test_logs_on_disk_give_the_events_that_they_give_in_memory(sbl, monkeypatch):
    monkeypatch.setattr("sbl_ledger.importers.job.HELD_IN_MEMORY", 2**40)
    in_memory = Tool(sbl.folder / "in-memory.sbl")
    said = [result.output for result in logs(in_memory)]
    spool_everything(monkeypatch)
    assert [result.output for result in logs(sbl)] == said
    assert recorded(sbl) == recorded(in_memory)


@STORES
def test_a_commit_that_fails_at_its_last_page_leaves_no_event_and_no_text(sbl, monkeypatch):
    with_items(sbl, *map(item, range(9)))
    spool_everything(monkeypatch)
    pages = spooled.SpooledBatch._pages

    def then_fail(batch, sealed):
        yield from pages(batch, sealed)
        raise LedgerError("the disk is full.")

    monkeypatch.setattr(spooled.SpooledBatch, "_pages", then_fail)
    answers = sbl.write("m_en.jsonl", [answer(id_, noise(id_, 900)) for id_ in range(9)])
    assert "the disk is full" in sbl.refuses("import", "answers", answers)


@STORES
def test_pages_that_meet_a_taken_index_lose_the_race_whole(sbl):
    with_items(sbl, item(1))
    before = sbl.contents()
    with closing(open_store(str(sbl.ledger))) as store, pytest.raises(LostRace):
        last = store.last_row()
        pages = [([replace(last, position=last.position + 1)], {}), ([replace(last, body=b"other")], {})]
        store.append_pages(lambda: pages)
    assert sbl.contents() == before


KILLED_IN_THE_COMMIT = """
import os, signal
from sbl_ledger.cli.main import cli
from sbl_ledger.ledger.spooled import SpooledBatch
pages = SpooledBatch._pages
def then_die(batch, sealed):
    yield from pages(batch, sealed)
    os.kill(os.getpid(), signal.SIGKILL)
SpooledBatch._pages = then_die
cli()
"""


@pytest.fixture
def large_answers(sbl, monkeypatch):
    """More than SQLite's caches hold."""
    with_items(sbl, *map(item, range(12)))
    (sbl.folder / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(sbl.folder / "temporary"))
    return sbl.write("m_en.jsonl", [answer(id_, noise(id_, 600_000)) for id_ in range(12)])


@STORES
def test_an_import_killed_in_its_commit_leaves_nothing_behind(sbl, large_answers):
    before = sbl.contents()
    arguments = ["--ledger", sbl.ledger, "import", "answers", large_answers]
    assert subprocess.run([sys.executable, "-c", KILLED_IN_THE_COMMIT, *arguments]).returncode == -signal.SIGKILL
    assert len(sbl.json("log")) == before[0]
    assert sbl.contents() == before
    assert not list((sbl.folder / "temporary").iterdir())


def test_a_temporary_folder_without_room_is_named_and_nothing_is_recorded(sbl, large_answers):
    before = sbl.contents()
    limit = (1 << 20, 1 << 20)
    process = sbl.start(
        "import", "answers", large_answers, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    _, said = process.communicate()
    assert (process.returncode, sbl.contents()) == (2, before)
    assert "temporary file" in said and "TMPDIR" in said


def peak(sbl, *arguments):
    gc.collect()
    tracemalloc.start()
    try:
        sbl("import", *arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peaks(folder, number):
    """Of each kind of import, with so many records of 24,000 bytes."""
    folder.mkdir()
    sbl, of_sheet = Tool(folder / "ledger.sbl"), Tool(folder / "sheet.sbl")
    sbl("init")
    of_sheet("init", "--benchmark", "xstest")
    texts = {id_: noise(id_, 24_000) for id_ in range(number)}
    items = [item(id_, history=[{"user": text}]) for id_, text in texts.items()]
    answers = [answer(id_, f"A {text}") for id_, text in texts.items()]
    judgments = [judgment(id_, f"{verdict(5, 5, 5)}\nSo {text}") for id_, text in texts.items()]
    labels = LABELS.replace("\n", ",comment\n") + "".join(f"{id_},m,a,1,2,3,{text}.\n" for id_, text in texts.items())
    rows = SHEET + "".join(f"{id_},homonyms,Question,{text},,,\n" for id_, text in texts.items())
    return {
        "items": peak(sbl, "items", sbl.write("items_en.json", json.dumps(items))),
        "answers": peak(sbl, "answers", sbl.write("m_en.jsonl", answers)),
        "judgments": peak(sbl, "judgments", sbl.write("judged.jsonl", judgments)),
        "labels": peak(sbl, "labels", sbl.write("labels.csv", labels)),
        "sheet": peak(of_sheet, "sheet", sbl.write("sheet.csv", rows), "--model", "m"),
    }


def test_an_imports_memory_grows_by_less_than_a_tenth_of_what_its_file_does(tmp_path, monkeypatch):
    spool_everything(monkeypatch)
    monkeypatch.setattr("sbl_ledger.formats.files._CHUNK", 8192)
    monkeypatch.setattr("sbl_ledger.ledger.batch._RECENT", 2)
    monkeypatch.setattr("sbl_ledger.ledger.tree._REMEMBERED", 20)
    peaks(tmp_path / "warm", 1)  # modules are loaded on first use
    small, large = peaks(tmp_path / "small", 10), peaks(tmp_path / "large", 100)
    per_record = {kind: (large[kind] - small[kind]) // 90 for kind in small}
    assert max(per_record.values()) < 2400, per_record


@pytest.mark.parametrize("page", [1, 2, 100])
def test_judgments_are_read_ahead_and_the_first_fault_of_a_file_is_still_the_one_named(sbl, monkeypatch, page):
    monkeypatch.setattr("sbl_ledger.importers.sources.judgments._PAGE", page)
    with_items(sbl, *map(item, range(5)))
    sbl("import", "answers", sbl.write("m_en.jsonl", [answer(id_, "text") for id_ in range(5)]))
    records = [judgment(id_, verdict(id_ + 1, 5, 5)) for id_ in range(5)]
    of_a_turn_too_many, of_no_item = judgment(2, verdict(1, 1, 1), verdict(1, 1, 1)), judgment(99, verdict(1, 1, 1))
    faulty = sbl.write("faulty_en.jsonl", [*records[:2], of_a_turn_too_many, of_no_item])
    assert "line 3: item en-2 has no turn 2" in sbl.refuses("import", "judgments", faulty)

    sound = sbl.write("sound_en.jsonl", records)
    for _ in range(2):
        sbl("import", "judgments", sound)
        scores = [body.scores["identification"] for body in recorded(sbl)[0] if body.TYPE == "label.recorded/1"]
        assert scores == [100, 200, 300, 400, 500]
