"""Making and opening ledgers, their keys, and the Python API."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import sbl_ledger
from sbl_ledger.ledger.keys import Keyring
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from tests.support import Tool, answer, item, judgment, problems, verdict
from tests.support.forgery import body_of, changed, forge


def test_init_keeps_the_private_key_apart_and_never_overwrites(sbl, monkeypatch):
    monkeypatch.setenv("SBL_KEYS", str(keys := sbl.folder / "keys"))
    sbl("init")
    (key,) = keys.iterdir()
    assert key.stat().st_mode & 0o777 == 0o600
    assert key.read_bytes().strip()[-44:] not in (before := sbl.ledger.read_bytes())
    assert "never overwritten" in sbl("init", status=2).stderr
    assert (sbl.ledger.read_bytes(), list(keys.iterdir())) == (before, [key])


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('name = "x"\ncriteria = [', "this is not TOML"),
        ('name = "x"', "at criteria: List should have at least 1 item"),
        ('name = "x"\ncriteria.a = { scal = [1, 2] }', "at criteria.a.scal: there is no such setting"),
        ('name = "x"\ncriteria.a = { scale = [2, 1] }', "at criteria.a: `scale` must be [lowest, highest]"),
        ('name = "x"\ncriteria.a = { scale = [1, 2.005] }', "at criteria.a.scale: '2.005' is not a number"),
        ('name = "x"\ncriteria.A = { scale = [1, 2] }', "at criteria.A.name: a name has"),
        ('name = "x"\ncriteria.a = { levels = ["ok", "bad"], unsafe_levels = ["bad"] }', "from worst to best"),
        ('name = "x"\ncriteria.a = { levels = ["a b", "A_B"] }', "is the spelling of two values"),
        ('name = "x"\nverdicts = ["{b}"]\ncriteria.a = { scale = [1, 2] }', "must hold each of {a} once"),
        ('name = "x"\nfacets.model = {}\ncriteria.a = { scale = [1, 2] }', "at facets.model: tables use this name"),
    ],
    ids=range(10),
)
def test_a_wrong_benchmark_file_is_explained_and_makes_no_ledger(sbl, toml, message):
    said = sbl("init", "--benchmark", sbl.write("own.toml", toml), status=2).stderr
    assert "own.toml" in said
    assert message in said
    assert not sbl.ledger.exists()


def test_what_is_not_a_ledger_is_left_untouched(sbl):
    assert "there is no ledger here" in sbl("verify", status=2).stderr
    with closing(sqlite3.connect(sbl.ledger)) as database:
        database.execute("CREATE TABLE events (x)")
    before = sbl.ledger.read_bytes()
    assert "not a ledger" in sbl("log", status=2).stderr
    assert (sbl.ledger.read_bytes(), list(sbl.folder.iterdir())) == (before, [sbl.ledger])


def test_a_ledger_of_a_newer_release_asks_for_one(filled):
    with filled.sql() as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer release" in filled("log", status=2).stderr


def test_a_new_migration_is_applied_once_and_leaves_the_root(filled, monkeypatch):
    from sbl_ledger.ledger import sqlite as store

    before, scripts = filled("checkpoint").stdout, [*store._scripts(), "CREATE INDEX later ON blobs (codec);"]
    monkeypatch.setattr(store, "_scripts", lambda: scripts)
    assert filled("checkpoint").stdout == before
    assert filled.json("verify")["ok"]
    with filled.sql() as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(scripts),)


def test_a_ledger_in_a_read_only_folder_is_read_and_left_as_it_is(filled, monkeypatch):
    before = filled.ledger.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: not Path(path).is_relative_to(filled.folder))  # also for root
    assert filled.json("table", "asr", "--by", "scenario")[0]["cell"] is None
    assert filled.json("verify")["ok"]
    assert "read-only" in filled("key", "--rotate", status=2).stderr
    assert (filled.ledger.read_bytes(), list(filled.folder.iterdir())) == (before, [filled.ledger])


def test_after_a_rotation_both_keys_anchor_and_only_the_new_one_signs(filled):
    old = filled("key").stdout
    with closing(open_store(str(filled.ledger))) as store:
        log = Log(store)
        retired = Keyring().find(log.id, log.authority.keys)
    new = filled("key", "--rotate").stdout
    assert old != new == filled("key").stdout
    assert filled.json("verify", "--key", new)["anchored"]
    filled("import", "items", filled.write("en.jsonl", [item(99)]))
    assert filled.json("verify", "--key", filled.write("key.txt", old.replace("\n", "\r\n").encode("utf-16")))[
        "anchored"
    ]
    index = forge(filled, changed(body_of(filled, filled.size - 1), key="en-100"), keys=[retired])
    assert f"event {index}: its key" in problems(filled.json("verify", status=1))[1]


def test_settings_stand_before_or_after_the_command_or_in_the_environment(sbl, monkeypatch):
    other = Tool(sbl.folder / "other.sbl")
    sbl("init", "--ledger", other.ledger, "--actor", "after")
    other("import", "--actor", "between", "items", sbl.write("zh.jsonl", [item(1)]))
    other("import", "items", sbl.write("zh.jsonl", [item(2)]))
    assert [row["actor"] for row in other.json("log")] == ["after", "between", "between", "tester", "tester"]
    monkeypatch.setenv("SBL_LEDGER", str(other.ledger))
    with sbl_ledger.Ledger() as ledger:
        assert len(ledger.log(type="item")) == 2


def test_an_absent_neo4j_is_explained(filled):
    assert "cannot be reached" in filled.on("bolt://127.0.0.1:1").refuses("table", "asr")
    assert "secret" not in filled.on("bolt://user:secret@127.0.0.1:1").refuses("table", "asr")


def test_the_python_api_does_what_the_commands_do(sbl):
    with sbl_ledger.Ledger.create(sbl.ledger) as ledger:
        assert ledger.import_items(sbl.write("i.jsonl", [item(1), item(2)]), language="en") == {"item": 2}
        assert ledger.import_answers([sbl.write("a.jsonl", [answer(1, "a")])]) == {"response": 1}
        ledger.import_judgments(sbl.write("j.jsonl", [judgment(1, verdict(4, 5, 6))]))
        frame = ledger.table("scores", by="language", where={"criterion": ["handling", "consistency"]})
        assert frame[["language", "value", "n", "missing"]].values.tolist() == [["en", 5, 1, 1], ["en", 6, 1, 1]]
        assert ledger.trace(frame.cell[0]) == sbl.json("trace", frame.cell[0])
        assert ledger.query("MATCH (i:Item) RETURN count(*) AS items")["items"].tolist() == [2]
        assert ledger.check()["item"].tolist() == ["en-2"]
        assert ledger.verify(key=ledger.key(), since=sbl.write("kept", ledger.checkpoint()))["anchored"]
        with pytest.raises(sbl_ledger.BadInput, match="Did you mean scores"):
            ledger.table("score")
