"""Verification in ranges, in several processes, and from a kept checkpoint."""

import errno
import lzma
import multiprocessing
import os
import zlib
from contextlib import closing
from hashlib import sha256
from random import Random

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.graph import frames
from sbl_ledger.graph.embedded import Embedded
from sbl_ledger.ledger import rows
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.notes import SigningKey
from sbl_ledger.verify.blobs import hash_blobs
from tests.support import ROOT, answer, item, judgment, problems, rigs, verdict
from tests.support.forgery import body_of, changed, edit_graph, forge, unguarded


@pytest.fixture
def in_ranges(monkeypatch):
    monkeypatch.setattr("sbl_ledger.verify.reading.ranges.RANGE_SIZE", 48)
    monkeypatch.setattr("sbl_ledger.verify.graph._PAGE", 200)


@pytest.fixture
def grown(filled):
    """A ledger that has grown since its auditor's last visit, and the options that say so."""
    filled("key", "--rotate")
    filled("table", "asr")
    options = ["--key", filled("key").stdout.strip(), "--since", filled.write("kept", filled("checkpoint").stdout)]
    filled("import", "answers", filled.write("a_en.jsonl", [answer(1, "new", model="late")]))
    filled("import", "judgments", filled.write("j_en.jsonl", [judgment(1, verdict(1, 2, 3), model="late")]))
    filled("correct", filled.events("label")[0], "--retract", "--reason", "r")
    filled("table", "scores")
    return filled, [*options, "--incremental"]


def test_ranges_and_processes_give_the_report_of_one_pass(grown, monkeypatch, request):
    sbl, whole = grown[0], grown[0].json("verify", *grown[1][:-1])
    request.getfixturevalue("in_ranges")
    monkeypatch.setattr("sbl_ledger.ledger.parallel.WORTH_IT", 0)
    monkeypatch.setenv("SBL_CORES", "2")
    sbl("graph", "rebuild")
    assert sbl.json("verify", *grown[1][:-1]) == whole


def test_a_graph_made_in_slices_is_the_graph_made_at_once(filled, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sbl_ledger.graph.frames._SLICE", 7)
        filled("graph", "rebuild")
    assert filled.json("verify")["ok"]


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_few_processes_work_beside_the_graph_and_none_stays(filled, monkeypatch, is_cut_short):
    monkeypatch.setattr("sbl_ledger.ledger.parallel.WORTH_IT", 0)
    monkeypatch.setenv("SBL_CORES", "8")
    others = set(multiprocessing.active_children())
    with closing(open_store(str(filled.ledger))) as store:
        pages = frames.pages(Log(store), 0, filled.size, 10)
        next(pages)
        assert len(set(multiprocessing.active_children()) - others) == 3
        if is_cut_short:
            pages.close()
        else:
            assert list(pages)[-1][1] == filled.size
    assert set(multiprocessing.active_children()) <= others


@pytest.mark.parametrize("index", [0, 47, 48, 95, 96, 127])
def test_no_fault_hides_at_the_seam_of_two_ranges(filled, in_ranges, tmp_path, index):
    for name, statement in {
        "row": "DELETE FROM events",
        "time": """UPDATE events SET state = CAST(replace(state, '"time":"2', '"time":"1') AS BLOB)""",
    }.items():
        sbl = filled.copy(tmp_path / name)
        with unguarded(sbl) as database:
            database.execute(f"{statement} WHERE originator_version = ?", [index])
        assert f"event {index}:" in sbl("verify", status=1).stdout


def test_a_range_cannot_be_given_other_keys_than_the_events_before_it_leave(filled, in_ranges):
    filled("key", "--rotate")
    rotation = filled.size - 1
    filled("import", "items", filled.write("more_en.jsonl", map(item, range(100, 200))))
    with unguarded(filled) as database:
        database.execute("UPDATE events SET topic = 'hidden' WHERE originator_version = ?", [rotation])
    assert f"event {rotation}: it is filed under 'hidden'" in filled("verify", status=1).stdout


def test_incremental_reads_only_what_is_new_and_says_so(grown):
    sbl, options = grown
    report = sbl.json("verify", *options)
    assert (report["ok"], report["anchored"], report["size"]) == (True, True, sbl.size)
    assert report["steps"][2]["summary"].startswith(f"{sbl.size - report['start']} bodies")
    assert report["steps"][7]["summary"].startswith("1 table")
    with unguarded(sbl) as database:
        name = body_of(sbl, sbl.events("response")[30]).blobs["text"]
        database.execute("DELETE FROM blobs WHERE name = ?", [bytes.fromhex(name)])
    assert f"Not read again: the first {report['start']:,} events" in sbl("verify", *options).stdout
    sbl("verify", status=1)
    assert "starts from a checkpoint" in sbl.refuses("verify", "--incremental")


def test_incremental_with_nothing_new_passes(filled):
    assert filled.json("verify", "--incremental", "--since", filled.write("kept", filled("checkpoint").stdout))["ok"]


def test_incremental_catches_each_kind_of_fault_in_what_is_new(grown, tmp_path):
    honest, options = grown
    response, label = honest.events("response")[-1], honest.events("label.recorded")[-1]

    def sql(statement):
        def edit(sbl):
            with unguarded(sbl) as database:
                database.execute(statement)

        return edit

    def wrong_table(sbl):
        metric = body_of(sbl, sbl.size - 1)
        forge(sbl, changed(metric, cells=metric.cells[1:]))

    def wrong_graph(sbl):
        sbl("graph", "rebuild")
        edit_graph(sbl, f"MATCH (:Label {{event: {label}}})-[s:SCORES]->() SET s.value = 900")

    old = body_of(honest, honest.events("response")[0])
    for number, (step, tamper) in enumerate(
        [
            ("tree", sql(f"DELETE FROM events WHERE originator_version >= {response - 9}")),
            ("blobs", sql(f"DELETE FROM blobs WHERE name = x'{body_of(honest, response).blobs['text']}'")),
            ("rules", lambda sbl: forge(sbl, old)),
            ("graph", wrong_graph),
            ("metrics", wrong_table),
        ]
    ):
        tamper(sbl := honest.copy(tmp_path / str(number)))
        assert problems(sbl.json("verify", *options, status=1))[0] == step


def test_incremental_finds_a_revocation_that_was_hidden_before_the_checkpoint(filled, monkeypatch):
    def as_worker(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("SBL_KEYS", str(filled.folder / "worker"))
            return filled(*arguments).stdout.strip()

    filled("key", "--authorise", key := as_worker("key", "--new"))
    options = ["--incremental", "--since", filled.write("kept", filled("checkpoint").stdout)]
    as_worker("table", "asr")
    assert filled.json("verify", *options)["ok"]
    filled("key", "--revoke", key)
    filled("table", "turns")
    filled.write("kept", filled("checkpoint").stdout)
    with unguarded(filled) as database:
        database.execute("UPDATE events SET topic = 'x' WHERE originator_version = ?", filled.events("keys")[-1:])
    as_worker("table", "scores")
    assert "it changes the keys, but is filed under 'x'" in filled("verify", *options, status=1).stdout


def test_the_replay_of_interleaved_runs_implies_the_graph_that_a_rebuild_makes(filled, monkeypatch):
    """The clock goes back between events of different runs, which different replays see."""
    of_judges = filled.events("label.recorded")
    for number, (model, minutes) in enumerate([("alpha", 90), ("beta", 60), ("alpha", 30), ("beta", 70), ("beta", 0)]):
        sheet = f"item,model,rater,identification,handling,consistency\nen-1,{model},rater-{number},5,5,5\n"
        with rigs.dated(minutes):
            filled("import", "labels", filled.write("labels.csv", sheet))
        with rigs.dated(minutes - 5):
            filled("correct", filled.size - 1, "--retract", "--reason", "r")
        with rigs.dated(minutes - 10):
            filled("correct", of_judges[number if model == "beta" else -1 - number], "--retract", "--reason", "r")
    monkeypatch.setattr("sbl_ledger.verify.reading.groups._GAP", 1)
    filled("graph", "rebuild")
    assert filled.json("query", "MATCH (n:Setback) RETURN count(*) AS n")[0]["n"] == 13
    assert filled.json("verify")["ok"]


def test_a_forged_row_is_refused_whatever_was_proven_before_it(filled):
    """A row is held against the nearest hash that is proven, and not always against the root."""
    forged = filled.size // 2
    with unguarded(filled) as database:
        edit = """CAST(replace(state, '"time":"2', '"time":"1') AS BLOB)"""
        database.execute(f"UPDATE events SET state = {edit} WHERE originator_version = ?", [forged])
    with closing(open_store(str(filled.ledger))) as store:
        for seed in range(20):
            log, refused = Log(store), set()
            for index in Random(seed).sample(range(filled.size), filled.size):
                try:
                    log.event(index)
                except IntegrityFailure:
                    refused.add(index)
            assert refused == set(range(forged - forged % 16, forged - forged % 16 + 16))


def test_a_sound_twin_does_not_cover_for_a_damaged_blob(filled):
    """A damaged file can hold a name twice: SQLite tells a text from the bytes that spell it."""
    name = body_of(filled, filled.events("response")[0]).blobs["text"]
    with closing(open_store(str(filled.ledger))) as store:
        sound = store.blob(name)
        damaged = sound._replace(data=zlib.compress(b"other"))
        found = hash_blobs(store, [(bytes.fromhex(name), damaged), (bytes.fromhex(name), sound)])
    assert found.damaged == {bytes.fromhex(name): "does not match its name"}


@pytest.mark.parametrize(
    "frozen", sorted((ROOT / "tests/fixtures/format-1").glob("*.sbl.xz")), ids=lambda path: path.name
)
def test_a_body_is_read_again_as_it_was_read_first(frozen, tmp_path):
    (path := tmp_path / "ledger.sbl").write_bytes(lzma.decompress(frozen.read_bytes()))
    with closing(open_store(str(path))) as store:
        log = Log(store)
        for row, header in log.rows():
            assert log.checked_body(row, header) == log.decode(row, header).body
        row.body = row.body.replace(b'"actor":"', b'"actor":"x')
        with pytest.raises(IntegrityFailure, match="does not match the hash in its header"):
            log.checked_body(row, header)


def test_a_null_member_is_left_out_when_a_body_is_read_again():
    body = ev.RaterJoined(run=1, rater="ann")
    data = rows.encode(2, body, "actor", rows.now())[1].replace(b'"rater"', b'"blobs":null,"rater"')
    header = rows.Header(sha256(data).hexdigest(), 2, "run:1", rows.now(), body.TYPE)
    assert rows.decode_again(header, data) == rows.decode(header, data).body == body


@pytest.fixture
def in_large_pages(monkeypatch):
    monkeypatch.setattr(Embedded, "PAGE", 100)
    monkeypatch.setattr(Embedded, "WORTH_RELEASING", 50)
    monkeypatch.setattr("sbl_ledger.graph.projection.WORTH_IT", 0)
    monkeypatch.setattr("sbl_ledger.graph.frames._TASK", 30)


def test_a_graph_that_is_loaded_table_by_table_is_the_one_that_the_events_imply(filled, request):
    expected = filled.json("table", "scores")
    request.getfixturevalue("in_large_pages")
    filled("graph", "rebuild")
    assert filled.json("verify")["ok"]
    assert filled.json("table", "scores") == expected


def test_a_large_page_that_fails_halfway_leaves_no_half_graph_in_use(filled, in_large_pages, monkeypatch):
    real = Embedded._result

    def result(engine, query, parameters):
        if query.startswith("COPY SCORES"):
            raise RuntimeError(os.strerror(errno.ENOSPC))
        return real(engine, query, parameters)

    with monkeypatch.context() as patch:
        patch.setattr(Embedded, "_result", result)
        assert "make room" in filled.refuses("graph", "rebuild")
    labels = filled.json("query", "MATCH (n:Label) RETURN count(*) AS n")[0]["n"]
    assert labels == len(filled.events("label.recorded"))
    assert filled.json("verify")["ok"]


def test_warnings_are_the_same_whether_runs_are_asked_together_or_apart(filled, monkeypatch):
    labels = filled.events("label.recorded")
    for label in {body_of(filled, each).run: each for each in labels if body_of(filled, each).round == "R1"}.values():
        filled("correct", label, "--retract", "--reason", "r")
    together = filled.json("verify")
    assert sum(each["code"] == "missing" for each in together["disclosures"]) > 1
    monkeypatch.setattr("sbl_ledger.tables.queries._RUNS_AT_ONCE", 1)
    assert filled.json("verify") == together


def test_an_open_log_follows_the_keys_from_where_it_was(filled):
    with closing(open_store(str(filled.ledger))) as store:
        log = Log(store)
        for label in filled.events("label.recorded")[-2:]:
            filled("key", "--rotate")
            filled("correct", label, "--retract", "--reason", "r")
            log.refresh()
            anew = Log(store)
            assert (log.head, log.authority, log.signers) == (anew.head, anew.authority, anew.signers)
        intruder = SigningKey(log.head.origin)
        forge(filled, ev.KeysChanged(keys=[str(intruder.verifier)]), keys=[intruder])
        with pytest.raises(IntegrityFailure, match="no key that the ledger had authorised signed it"):
            log.refresh()
        assert (log.head, log.authority) == (anew.head, anew.authority)
