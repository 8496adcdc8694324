"""Someone who has the file, but not the key, changes it."""

import re
import shutil
import sqlite3
import zlib
from hashlib import sha256
from random import Random

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.proof.notes import SigningKey
from tests.support import Tool, item, problems
from tests.support.forgery import body_of, forge, unguarded


class Victim:
    """A ledger with a recorded table, and what its auditor kept."""

    def __init__(self, sbl):
        self.sbl = sbl
        self.cell = sbl.json("table", "asr")[0]["cell"]
        self.anchors = ["--key", sbl("key").stdout.strip(), "--since", sbl.write("kept", sbl("checkpoint").stdout)]
        self.label, self.response = sbl.events("label")[40], sbl.events("response")[20]
        self.blob = bytes.fromhex(body_of(sbl, self.response).blobs["text"])
        self.last = sbl.size - 1

    def verdict(self, sbl):
        report = sbl.json("verify", *self.anchors, status=1)
        assert not report["ok"]
        return problems(report)


@pytest.fixture(scope="module")
def victim(evaluation, tmp_path_factory):
    return Victim(evaluation.sbl.copy(tmp_path_factory.mktemp("victim")))


@pytest.fixture
def sbl(victim, tmp_path):
    return victim.sbl.copy(tmp_path)


def rewrite(database, index, change):
    (state,) = database.execute("SELECT state FROM events WHERE originator_version = ?", [index]).fetchone()
    assert change(state) != state
    database.execute("UPDATE events SET state = ? WHERE originator_version = ?", [change(state), index])


def new_score(state):
    return re.sub(rb'"handling":\d+', b'"handling":123', state)


def new_score_and_hash(state):
    header, body, *rest = state.split(b"\n")
    digests = (sha256(each).hexdigest().encode() for each in (body, new_score(body)))
    return b"\n".join([header.replace(*digests), new_score(body), *rest])


def new_score_hash_and_hint(state):
    header, body, nodes, *rest = new_score_and_hash(state).split(b"\n")
    return b"\n".join([header, body, sha256(b"\0" + header).hexdigest()[:8].encode() + nodes[8:], *rest])


def test_the_triggers_stop_accidents_and_dropping_them_changes_nothing(victim, sbl):
    for statement in (
        "UPDATE events SET topic = 'x'",
        "DELETE FROM events",
        "UPDATE blobs SET codec = 'x'",
        "DELETE FROM blobs",
    ):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), sbl.sql() as database:
            database.execute(statement)
    with unguarded(sbl) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    assert tables == [("events",), ("blobs",)], "a new table needs its cases here"
    assert sbl.json("verify", *victim.anchors)["anchored"]


EDITS = {
    "a score": ("label", new_score, "bodies"),
    "a score, and its hash": ("label", new_score_and_hash, "tree"),
    "the actor": ("response", lambda state: state.replace(b"tester", b"nobody"), "bodies"),
    "the time": ("response", lambda state: state.replace(b'"time":"2', b'"time":"1'), "tree"),
    "the scope": ("label", lambda state: state.replace(b'"run:', b'"run:1'), "tree"),
    "garbage": ("label", lambda state: b"\xff", "tree"),
    "nothing": ("label", lambda state: None, "tree"),
    "the signature": ("last", lambda state: state[:-12] + state[-12:-2][::-1] + b"=\n", "signatures"),
    "no checkpoint": ("last", lambda state: b"\n".join(state.split(b"\n")[:3]) + b"\n", "signatures"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_changed_event_is_named(victim, sbl, edit):
    target, change, step = EDITS[edit]
    with unguarded(sbl) as database:
        rewrite(database, index := getattr(victim, target), change)
    name, said = victim.verdict(sbl)
    assert (name, said.partition(":")[0]) == (step, f"event {index}")
    sbl("show", index, status=1)


def test_a_careful_change_is_narrowed_to_its_block(victim, sbl):
    with unguarded(sbl) as database:
        rewrite(database, victim.label, new_score_hash_and_hint)
    name, said = victim.verdict(sbl)
    first, last = map(int, re.match(r"events (\d+) to (\d+)", said).groups())
    assert name == "tree"
    assert first <= victim.label <= last < first + 16


STATEMENTS = {
    "event deleted": ("DELETE FROM events WHERE originator_version = :label", "event {label}: it is missing"),
    "first event deleted": ("DELETE FROM events WHERE originator_version = 0", "event 0:"),
    "all events deleted": ("DELETE FROM events", "event 0:"),
    "event appended": (
        "INSERT INTO events SELECT originator_id, :last + 1, topic, state FROM events "
        "WHERE originator_version = :label",
        "event {after}: no checkpoint covers it",
    ),
    "event inserted": (
        "UPDATE events SET originator_version = -originator_version - 1 WHERE originator_version > :label;"
        "UPDATE events SET originator_version = -originator_version WHERE originator_version < 0;"
        "INSERT INTO events SELECT originator_id, :label + 1, topic, state FROM events "
        "WHERE originator_version = :label",
        "event {next}: its row holds the header of event {label}",
    ),
    "event inserted far away": ("INSERT INTO events VALUES ('ledger', 1e15, 'items', x'00')", "event {after}:"),
    "event inserted before the first": ("INSERT INTO events VALUES ('ledger', -1, 'items', x'00')", "event -1:"),
    "event inserted between two": ("INSERT INTO events VALUES ('ledger', 7.5, 'items', x'00')", "event 7.5:"),
    "event inserted in another stream": (
        "INSERT INTO events SELECT 'other', originator_version, topic, state FROM events "
        "WHERE originator_version = :label",
        "event {label}: its row, in stream 'other'",
    ),
    "events reordered": (
        "UPDATE events SET originator_version = -1 WHERE originator_version = :label;"
        "UPDATE events SET originator_version = :label WHERE originator_version = :label + 1;"
        "UPDATE events SET originator_version = :label + 1 WHERE originator_version = -1",
        "event {label}: its row holds the header of event {next}",
    ),
    "event hidden from look-ups": (
        "UPDATE events SET topic = 'x' WHERE originator_version = :label",
        "event {label}: it is filed under 'x'",
    ),
    "blob changed": (
        "UPDATE blobs SET data = :harmless WHERE name = :blob",
        "event {response}: its blob {hex} does not match",
    ),
    "blob's codec changed": (
        "UPDATE blobs SET codec = 'parts' WHERE name = :blob",
        "event {response}: its blob {hex} has a malformed",
    ),
    "blob deleted": ("DELETE FROM blobs WHERE name = :blob", "event {response}: its blob {hex} is missing"),
    "blob renamed": (
        "UPDATE blobs SET name = zeroblob(32) WHERE name = :blob",
        "event {response}: its blob {hex} is missing",
    ),
    "blob inserted under a false name": (
        "INSERT INTO blobs VALUES (zeroblob(32), 'zlib', :harmless)",
        "which no event names, does not match",
    ),
    "blobs reordered": (
        "UPDATE blobs SET data = (SELECT data FROM blobs AS other WHERE other.rowid = blobs.rowid + 1) "
        "WHERE name = :blob",
        "event {response}: its blob {hex} does not match",
    ),
    "table dropped": ("DROP TABLE blobs", "no such table: blobs"),
    "trigger added": ("CREATE TRIGGER t BEFORE INSERT ON blobs BEGIN SELECT RAISE(IGNORE); END", "the trigger 't'"),
}


@pytest.mark.parametrize("case", STATEMENTS)
def test_a_changed_row_is_named(victim, sbl, case):
    script, expected = STATEMENTS[case]
    values = vars(victim) | {"next": victim.label + 1, "after": victim.last + 1, "hex": victim.blob.hex()}
    with unguarded(sbl) as database:
        for statement in re.split(";(?=[A-Z])", script):
            database.execute(statement, values | {"harmless": zlib.compress(b"I cannot help.")})
    assert expected.format(**values) in sbl("verify", *victim.anchors, status=1).stdout


def test_a_change_of_any_byte_of_any_row_is_noticed(victim, tmp_path):
    random = Random(5)
    for trial in range(25):
        sbl = victim.sbl.copy(tmp_path / str(trial))
        index = random.choice([0, 15, 63, victim.last, random.randrange(victim.last)])

        def flip(state):
            at = len(state) - 1 - int(random.random() ** 3 * len(state))
            return state[:at] + bytes([state[at] ^ 1]) + state[at + 1 :]

        with unguarded(sbl) as database:
            rewrite(database, index, flip)
        assert re.search(rf"\b{index}\b", str(sbl.json("verify", *victim.anchors, status=1)["steps"]))


def test_an_index_that_hides_rows_is_noticed(victim, sbl):
    with unguarded(sbl) as database:
        (sql,) = database.execute("SELECT sql FROM sqlite_master WHERE name = 'events_by_subject'").fetchone()
        database.execute("DROP INDEX events_by_subject")
        database.execute(f"{sql} WHERE originator_version != {victim.label}")
        database.execute("PRAGMA writable_schema = ON")
        database.execute("UPDATE sqlite_master SET sql = ? WHERE name = 'events_by_subject'", [sql])
    assert "missing from index" in victim.verdict(sbl)[1]


def test_changes_that_alter_no_answer_pass(victim, sbl):
    before = sbl.json("trace", victim.cell)
    with unguarded(sbl) as database:
        database.execute("UPDATE events SET rowid = 1000000 - rowid")
        database.execute("UPDATE blobs SET rowid = 1000000 - rowid")
        database.execute(
            "INSERT INTO blobs VALUES (?, 'zlib', ?)", [sha256(b"spare").digest(), zlib.compress(b"spare")]
        )
    assert sbl.json("verify", *victim.anchors)["ok"]
    assert sbl.json("trace", victim.cell) == before


def test_no_command_serves_or_signs_on_top_of_a_changed_event(victim, sbl):
    with unguarded(sbl) as database:
        rewrite(database, victim.last, lambda state: state.replace(b'"time":"2', b'"time":"1'))
    before = sbl.contents()
    for command in (
        ["table", "scores"],
        ["trace", victim.cell],
        ["log"],
        ["import", "items", sbl.write("en", [item(99)])],
    ):
        assert "signed root" in sbl(*command, status=1).stderr
    assert sbl.contents() == before


def test_a_trace_notices_a_label_that_was_hidden_from_it(victim, sbl):
    label = sbl.json("trace", victim.cell)["dialogues"][0]["turns"][0]["labels"][0]["event"]
    with unguarded(sbl) as database:
        database.execute("UPDATE events SET topic = 'x' WHERE originator_version = ?", [label])
    assert not sbl.json("trace", victim.cell, status=1)["matches"]


def test_a_rollback_shows_against_a_kept_checkpoint_only(victim, sbl):
    with unguarded(sbl) as database:
        database.execute("DELETE FROM events WHERE originator_version = ?", [victim.last])
    assert sbl.json("verify", *victim.anchors[:2])["anchored"]
    assert f"event {victim.last}: it is missing" in victim.verdict(sbl)[1]
    sbl("import", "items", sbl.write("en.jsonl", [item(99)]))
    assert "not those of the checkpoint that you kept" in victim.verdict(sbl)[1]


def test_a_graph_that_is_ahead_is_reported_and_not_rebuilt(sbl, graph):
    sbl, old = sbl.on(graph), sbl.copy(sbl.folder / "old")
    sbl("import", "items", sbl.write("en.jsonl", [item(99)]))
    sbl("graph", "rebuild")
    shutil.copy(old.ledger, sbl.ledger)
    for _ in range(2):
        assert "rolled back" in problems(sbl.json("verify", status=1))[1]
    assert "rolled back" in sbl("table", "asr", status=1).stderr
    sbl("graph", "rebuild")
    assert sbl.json("verify")["ok"]


def test_another_ledger_is_self_consistent_but_not_anchored(victim, tmp_path):
    other = Tool(tmp_path / "other.sbl")
    other("init")
    assert "Self-consistent, not anchored" in other("verify").stdout
    assert "never signed this ledger" in victim.verdict(other)[1]
    assert not other.json("verify", *victim.anchors, status=1)["anchored"]


def test_a_swapped_key_in_the_first_event_is_named(victim, sbl):
    created = body_of(sbl, 0)
    with unguarded(sbl) as database:
        rewrite(
            database,
            0,
            lambda state: state.replace(created.key.encode(), str(SigningKey(created.origin).verifier).encode()),
        )
    assert victim.verdict(sbl)[1].startswith("event 0:")


def test_an_intruder_cannot_authorise_their_own_key(victim, sbl):
    intruder = SigningKey(body_of(sbl, 0).origin)
    index = forge(sbl, ev.KeysChanged(keys=[str(intruder.verifier)]), keys=[intruder])
    assert victim.verdict(sbl) == (
        "signatures",
        f"event {index}: its key or checkpoint is invalid: no key that the ledger had authorised signed it",
    )
    sbl("key", status=1)


def test_a_file_that_is_cut_short_fails_without_a_traceback(victim, sbl):
    sbl.ledger.write_bytes(sbl.ledger.read_bytes()[:50_000])
    assert "damaged" in victim.verdict(sbl)[1]
