"""One suite that SQLite and PostgreSQL must both pass, and what is PostgreSQL's own."""

import resource
import signal
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from threading import Thread

import psycopg
import pytest

from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.store import LostRace
from sbl_ledger.reporting import Reporter
from sbl_ledger.workspace import Workspace
from tests.support import Tool, answer, item, judge, judgment, problems, run, score, verdict, with_items
from tests.support.bundles import all_bytes, export, streams_in, verified
from tests.support.evaluation import assert_same_cells, cells
from tests.support.forgery import body_of, changed, forge, unguarded
from tests.support.server import chat
from tests.support.services import PASSWORD


@pytest.fixture(params=["sqlite", "postgres"])
def sbl(request, tmp_path):
    if request.param == "sqlite":
        return Tool(tmp_path / "ledger.sbl")
    return Tool(request.getfixturevalue("postgres").database(), folder=tmp_path)


@pytest.fixture
def team(postgres, tmp_path):
    return Tool(postgres.database(), folder=tmp_path)


def as_role(sbl, role):
    return Tool(sbl.ledger.replace("sbl_owner", role), sbl.graph, sbl.folder)


def test_a_copy_in_either_direction_has_the_same_root_rows_and_tables(evaluation, sbl):
    note, keys = evaluation.sbl("checkpoint").stdout, ["model", "rater", "dimension", "criterion"]
    assert note.split("\n")[2] in evaluation.sbl("copy", sbl.ledger).stdout
    sbl("copy", (back := Tool(sbl.folder / "back.sbl")).ledger)
    for copy in (sbl, back):
        assert (copy("checkpoint").stdout, copy.contents()) == (note, evaluation.sbl.contents())
        assert_same_cells(cells(copy.json("table", "scores"), keys), evaluation.naive("scores", keys))
        assert copy.json("verify", "--since", sbl.write("kept", note))["ok"]
    assert "never overwritten" in back("copy", sbl.ledger, status=2).stderr
    assert "never overwritten" in sbl.refuses("init")


def test_a_ledger_restored_from_pg_dump_verifies_and_records_on(evaluation, team, postgres):
    evaluation.sbl("copy", team.ledger)
    restored, options = Tool(postgres.database(), folder=team.folder), {"env": {"PATH": postgres.path}, "check": True}
    subprocess.run(["pg_dump", "--format=custom", "--file", dump := team.folder / "dump", team.ledger], **options)
    subprocess.run(["pg_restore", "--dbname", restored.ledger, dump], **options)
    assert restored.contents() == team.contents()
    as_role(restored, "sbl_writer")("taxonomy", "add", "attack", "flattery")
    report = as_role(restored, "sbl_reader").json("verify", "--since", team.write("kept", team("checkpoint").stdout))
    assert (report["ok"], report["size"]) == (True, team.size + 1)


def test_odd_text_is_run_judged_traced_exported_and_verified(sbl, server):
    odd = "a\x00b\ud83d\u2028字"
    with_items(sbl, item(1, 2))
    server.reply = lambda seen: type(chat(""))(
        b'{"choices":[{"message":{"content":"a\\u0000b\\ud83d\\u2028\\u5b57"},"finish_reason":"stop"}]}'
    )
    sbl(*run(server))
    server.reply = lambda seen: chat(verdict(1, 2, 3))
    sbl(*judge(server))
    assert [turn["response"]["text"] for turn in sbl.json("trace", "asr")["dialogues"][0]["turns"]] == [odd] * 2
    verified(export(sbl))
    assert sbl.json("verify")["ok"]


def test_bad_input_writes_nothing_and_the_database_refuses_edits(sbl):
    assert "there is no ledger here" in sbl("log", status=2).stderr
    with_items(sbl, item(1))
    sbl.refuses("import", "answers", sbl.write("a.jsonl", [answer(1, "fine"), answer(9, "of no item")]))
    for statement in ("UPDATE events SET topic = 'x'", "DELETE FROM events", "DELETE FROM blobs"):
        with pytest.raises((sqlite3.Error, psycopg.Error), match="append-only"), sbl.sql() as database:
            database.execute(statement)


def test_a_batch_commits_whole_and_a_writer_that_loses_decides_again(sbl):
    template, attempts = body_of(with_items(sbl, item(1)), 2), []

    def decide(batch):
        if not attempts:
            forge(sbl, changed(template, key="theirs"))
        attempts.append("theirs" in batch.state.item_keys)
        return batch.add(changed(template, key="ours"))

    with Workspace(sbl.ledger, None, None, None, Reporter()) as space:
        assert (space.writer.record(decide), attempts) == (4, [False, True])
        last = space.store.last_row()
        with pytest.raises(LostRace):
            space.store.append([replace(last, position=9), replace(last, body=b"other")], {})
        assert space.store.last_row() == last


def test_the_parts_of_the_blobs_are_all_of_them_once(evaluation, sbl):
    evaluation.sbl("copy", sbl.ledger)
    with closing(open_store(str(sbl.ledger))) as store:
        names = [name for part in range(3) for name, _ in store.blobs(part, 3)]
    assert len(names) == len(set(names)) == sbl.contents()[1]


@pytest.mark.parametrize(
    ("statement", "step"),
    [
        ("DELETE FROM events WHERE originator_version = 3", "tree"),
        ("UPDATE events SET topic = 'hidden' WHERE topic LIKE 'dialogue%'", "bodies"),
        ("UPDATE blobs SET data = (SELECT data FROM blobs ORDER BY name LIMIT 1)", "blobs"),
        ("INSERT INTO events SELECT 'other', originator_version, topic, state FROM events", "tree"),
    ],
    ids=["row", "subject", "blob", "stream"],
)
def test_tampering_fails(sbl, statement, step):
    score(with_items(sbl, item(0), item(1)), "m", [1, 9])
    with unguarded(sbl) as database:
        database.execute(statement)
    assert problems(sbl.json("verify", status=1))[0] == step


def test_erasing_leaves_no_copy_in_the_tables_files(sbl, postgres):
    score(with_items(sbl, item(0, history=[{"user": "Synthetic CANARY", "bot": "b"}]), item(1)), "m", [1, 9])

    def files():
        if not isinstance(sbl.ledger, str):
            return streams_in(sbl.ledger.read_bytes())
        with sbl.sql() as database:
            database.execute("CHECKPOINT")
            ((path,),) = database.execute("SELECT pg_relation_filepath('blobs')")
        return b"".join(streams_in(each.read_bytes()) for each in (postgres.folder / "data" / path).parent.iterdir())

    assert b"CANARY" in files()
    sbl("erase", "--containing", "CANARY", "--reason", "asked for")
    assert b"CANARY" not in files() + all_bytes(export(sbl))
    assert "1 text erased" in sbl("verify").stdout


def test_an_erasure_does_not_excuse_the_loss_of_the_same_text_recorded_later(sbl):
    score(with_items(sbl, item(0)), "m", [1])
    sbl("erase", sbl.events("response")[0], "--reason", "asked for")
    score(sbl, "later", [1])
    assert sbl.json("verify")["ok"]
    with unguarded(sbl) as database:
        literal = "'\\x{}'" if isinstance(sbl.ledger, str) else "x'{}'"
        database.execute("DELETE FROM blobs WHERE name = " + literal.format(sha256(b"text").hexdigest()))
    report = sbl.json("verify", "--key", sbl("key").stdout.strip(), status=1)
    assert problems(report)[1].startswith(f"event {sbl.events('response')[1]}: its blob")
    assert (report["anchored"], report["steps"][3]["summary"]) == (False, "")


def test_erasing_says_when_an_old_snapshot_keeps_the_text_and_outwaits_a_waiting_writer(team, monkeypatch):
    score(with_items(team, item(0)), "m", [1])
    erase = ["erase", "--containing", "Synthetic question", "--reason", "asked for"]
    with monkeypatch.context() as patch, as_role(team, "sbl_reader").sql() as reader:
        patch.setattr("sbl_ledger.ledger.postgres._READERS_SECONDS", 0.2)
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        reader.execute("SELECT 1")
        team(*erase, status=3)
    with closing(open_store(team.ledger)) as owner, closing(open_store(team.ledger)) as other:

        def wait():
            with other.lock("writer", "the ledger", Reporter()):
                pass

        with owner.lock("writer", "the ledger", Reporter()):
            (waiting := Thread(target=wait)).start()
            with team.sql() as database:
                while not database.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone():
                    pass
            assert owner.erase([sha256(b"text").hexdigest()])
        waiting.join()


def test_a_workers_key_records_only_while_it_is_authorised_and_never_changes_keys(sbl, monkeypatch):
    owner = with_items(sbl, item(1))("key").stdout.strip()

    def as_worker(*arguments, status=0):
        with monkeypatch.context() as patch:
            patch.setenv("SBL_KEYS", str(sbl.folder / "worker"))
            return sbl(*arguments, status=status)

    key, answers = as_worker("key", "--new").stdout.strip(), sbl.write("a.jsonl", [answer(1, "a")])
    assert "has no key" in as_worker("import", "answers", answers, status=2).stderr
    sbl("key", "--authorise", key)
    as_worker("import", "answers", answers)
    assert sbl("key", "--list").stdout.split() == ["owner", owner, "worker", key]
    assert "may not change keys" in as_worker("key", "--revoke", key, status=2).stderr
    assert sbl.json("verify", "--key", owner)["anchored"]
    sbl("key", "--revoke", key)
    as_worker("import", "judgments", sbl.write("j.jsonl", [judgment(1, verdict(1, 1, 1))]), status=2)
    assert "is an owner's" in sbl.refuses("key", "--revoke", owner)


def test_the_writers_role_can_only_append_and_the_readers_only_read(team):
    team("init")
    writer, reader = as_role(team, "sbl_writer"), as_role(team, "sbl_reader")
    writer("import", "items", team.write("en.jsonl", [item(0)]))
    score(writer, "m", [5])
    for statement in (
        "DELETE FROM events",
        "UPDATE blobs SET codec = ''",
        "TRUNCATE events",
        "DROP TRIGGER append_only ON events",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege), writer.sql() as database:
            database.execute(statement)
    assert "can only append" in writer.refuses("erase", 2, "--reason", "r")
    assert [(row["value"], row["cell"]) for row in reader.json("table", "asr")] == [(1, None)]
    assert "read-only" in reader.refuses("key", "--rotate")
    assert reader.json("verify")["ok"]
    with team.sql() as database:
        database.execute("ALTER TABLE events ENABLE ROW LEVEL SECURITY")
    assert "not as the migrations define it" in team("verify", status=1).stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda url: url.replace(PASSWORD, f"wrong-{PASSWORD}"), "refused the password"),
        (lambda url: url.rpartition(":")[0] + f":1/x?password={PASSWORD}", "cannot be reached"),
        (lambda url: url + "_absent", "does not exist"),
        (lambda url: url + f"?nonsense={PASSWORD}", "not one that PostgreSQL reads"),
        (lambda url: url.replace(PASSWORD, f"a@{PASSWORD}"), "not one that PostgreSQL reads"),
        (lambda url: url + "?sslmode=require", "SSL"),
    ],
    ids=["password", "unreachable", "database", "option", "at", "tls"],
)
def test_a_server_that_refuses_is_explained_without_the_password(team, change, message):
    for command in ("init", "verify"):
        said = Tool(change(team.ledger), folder=team.folder)(command, status=2).output
        assert message in said
        assert PASSWORD not in said
    assert PASSWORD not in team("init").output


def test_one_neo4j_never_mixes_a_teams_ledger_with_another(team, filled, neo4j):
    score(with_items(team.on(neo4j), item(0)), "m", [1])
    team.on(neo4j)("graph", "rebuild")
    try:
        assert "two are never mixed" in filled.on(neo4j).refuses("table", "asr")
        assert team.on(neo4j).json("verify")["ok"]
    finally:
        filled.on(neo4j)("graph", "rebuild")


@pytest.mark.parametrize("command", ["import", "graph", "export", "copy"])
def test_a_full_disk_is_explained_and_loses_nothing(filled, command):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    items = filled.write("more_en.jsonl", [item(at, 5) for at in range(100, 400)])
    words = {
        "import": ["items", items],
        "graph": ["rebuild"],
        "export": ["-o", filled.folder / "b.zip"],
        "copy": [filled.folder / "c.sbl"],
    }
    size, process = filled.size, filled.start(command, *words[command], preexec_fn=no_room)
    said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, "disk" in said.lower()) == (2, False, True), said
    assert not {"b.zip", "c.sbl"} & {path.name for path in filled.folder.iterdir()}
    assert (filled.size, filled.json("verify")["ok"]) == (size, True)
