import json

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.ledger.sqlite import SqliteStore
from tests.support import answer, item, judge, judgment, problems, run, verdict, where, with_items
from tests.support.bundles import all_bytes, export, streams_in, verified
from tests.support.forgery import body_of, forge, unguarded
from tests.support.server import Answer, chat

SECRET = 'Synthetic: the "locker" of 李雷\nopens with CANARY-4471, as everyone on the third floor knows.'


def on_disk(sbl):
    return b"".join(streams_in(path.read_bytes()) for path in sbl.folder.rglob("ledger.sbl*") if path.is_file())


@pytest.fixture
def live(sbl, server):
    """A response that its server escaped, a later turn that repeats it, and a judge that quotes some of it."""
    sbl("init", "--benchmark", "mt-bench")
    questions = [{"question_id": at, "category": "math", "turns": [f"q{at}", "more"]} for at in (1, 2)]
    sbl("import", "items", sbl.write("q.jsonl", questions))
    server.reply = lambda seen: Answer(
        json.dumps(chat(SECRET if seen.last == "q1" else f"On {seen.last}").body).encode()
    )
    sbl(*run(server))
    server.reply = lambda seen: chat(
        f"It said {json.dumps(SECRET[10:-5])} [[2]]" if "CANARY" in seen.last else "Fine. [[9]]"
    )
    sbl(*judge(server))
    return sbl, sbl.json("trace", "scores")["dialogues"][0]["turns"][0]["response"]["event"]


def test_an_erased_text_leaves_the_file_its_journal_and_later_bundles_but_not_the_numbers(live, graph):
    sbl, response = live[0].on(graph), live[1]
    before = sbl.json("table", "scores")
    assert b"CANARY" in on_disk(sbl)
    assert "request" in "".join(
        sbl.json("show", row["event"])["type"] for row in sbl.json("erase", response, "--dry-run")
    )
    with sbl.sql() as other:  # an open connection keeps the journal in being
        other.execute("SELECT count(*) FROM events").fetchall()
        sbl("erase", response, "--reason", "personal data")
        assert b"CANARY" not in on_disk(sbl)
    (erasure,), after = sbl.events("text"), sbl.json("table", "scores")
    assert [row | {"cell": ""} for row in after] == [row | {"cell": ""} for row in before]
    trace = sbl.json("trace", before[0]["cell"])
    turn = trace["dialogues"][0]["turns"][0]
    assert (trace["matches"], turn["user"], turn["response"]["text_absent"]) == (
        True,
        "q1",
        f"erased by event {erasure}",
    )
    assert f"erased by event {erasure}" in sbl("show", response, "--raw", status=2).stderr
    assert sbl.json("show", erasure)["texts"] == {"reason": "personal data"}
    said = sbl("verify").stdout
    assert f"texts erased; the reasons are in event {erasure}" in said
    assert "not checked: whether 2 verdicts" in said
    assert "2 verdicts read again" in said
    bundle = export(sbl)
    assert "texts erased" in verified(bundle)
    assert b"CANARY" not in all_bytes(bundle)
    assert "nothing new" in sbl("erase", response, "--reason", "again").stdout


def test_an_erased_response_is_not_sent_to_another_judge(live, server):
    sbl, response = live
    sbl("erase", response, "--reason", "personal data")
    server.seen.clear()
    sbl(*judge(server), "--rater", "second", status=3)
    assert [b"q2" in seen.data for seen in server.seen] == [True, True]
    assert sbl.json("verify")["ok"]


def test_an_erasure_that_finds_nothing_names_the_ledger_that_it_searched(sbl):
    with_items(sbl, item(1))
    assert "ledger.sbl" in sbl("erase", "--containing", "555-0100", "--reason", "a phone number").stdout
    assert "ledger.sbl" in sbl("erase", "--containing", "555-0100", "--dry-run").stderr


def test_a_phrase_is_erased_wherever_it_stands_with_an_event_in_each_scope(sbl):
    with_items(sbl, item(1, history=[{"user": "Call 555-0100", "bot": "ok"}]), item(2))
    for model in "ab":
        sbl(
            "import",
            "answers",
            sbl.write("a.jsonl", [answer(1, f"{model}: 555-0100?", model=model), answer(2, "No.", model=model)]),
        )
    assert "the reason holds the text" in sbl.refuses(
        "erase", "--containing", "555-0100", "--reason", "555-0100 is private"
    )
    sbl("erase", "--containing", "555-0100", "--reason", "a phone number")
    assert sorted(row["scope"][:3] for row in sbl.json("log", "--type", "text")) == ["dat", "run", "run"]
    assert b"555-0100" not in on_disk(sbl)
    assert "2 texts erased" in verified(export(sbl, *where(model="a")))
    judged = sbl.write("j.jsonl", [judgment(at, verdict(1, 1, 1), model="a") for at in (1, 2)])
    assert "1 judgment of a dialogue whose text was erased" in sbl("import", "judgments", judged).stderr
    assert "Nothing new" in sbl("import", "answers", sbl.folder / "a.jsonl").stdout
    assert sbl.json("table", "dataset", *where(measure="tokens_per_turn"))[0]["missing"] == 1
    assert b"555-0100" not in on_disk(sbl)


def test_a_short_text_takes_no_bystander_and_a_shared_one_needs_consent(sbl):
    with_items(sbl, item(1), item(2), item(3))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "No."), answer(2, "No. Never."), answer(3, "No.")]))
    first, bystander, twin = sbl.events("response")
    assert f"1 event of other items, runs or rubrics, such as event {twin}" in sbl.refuses(
        "erase", first, "--reason", "r"
    )
    sbl("erase", first, "--reason", "r", "--everywhere")
    assert [sbl.json("show", at)["texts"]["text"] for at in (first, bystander, twin)] == [None, "No. Never.", None]
    sbl("import", "answers", sbl.write("b.jsonl", [answer(1, "No.", model="later")]))
    assert "1 erased text in the file" in sbl("verify").stdout


def test_a_short_text_goes_from_the_verdict_that_quotes_it_and_every_copy_that_stays_is_named(sbl):
    with_items(sbl, item(1), item(2), item(3))
    answers = [answer(1, "PIN Kx-77"), answer(2, "Not PIN Kx-77, then."), answer(3, "pin KX-77?")]
    sbl("import", "answers", sbl.write("a.jsonl", answers))
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, f"It gave PIN Kx-77 away. {verdict(2, 2, 2)}")]))
    first, bystander, other_case = sbl.events("response")
    said = sbl("erase", first, "--reason", "r").stderr
    assert f"where --containing takes it: see event {bystander}." in said
    assert f"which --ignore-case takes: see event {other_case}." in said
    assert b"It gave" not in on_disk(sbl)
    assert "holds the text" in sbl.refuses("erase", "--containing", "kx-77", "--ignore-case", "--reason", "KX-77")
    sbl("erase", "--containing", "kx-77", "--ignore-case", "--reason", "r", "--everywhere")
    assert b"kx-77" not in on_disk(sbl).lower()
    assert sbl.json("verify")["ok"]


def test_an_erasure_that_was_cut_off_verifies_and_the_same_command_completes_it(live, monkeypatch):
    sbl, response = live
    with monkeypatch.context() as patch:
        patch.setattr(SqliteStore, "erase", lambda *arguments: (_ for _ in ()).throw(KeyboardInterrupt))
        sbl("erase", response, "--reason", "personal data", status=130)
    assert "`erase` was cut off" in sbl("verify").stdout
    sbl("erase", response, "--reason", "personal data")
    assert (len(sbl.events("text")), b"CANARY" in on_disk(sbl)) == (1, False)


def test_an_erasure_covers_only_what_it_names_in_its_own_scope(live):
    sbl, response = live
    name = body_of(sbl, response).blobs["text"]
    wrong = ev.TextErased(
        within="data", texts=[ev.ErasedText(event=response, role="text", sha256=name)], blobs={"reason": name}
    )
    forged = sbl.copy(sbl.folder / "forged")
    forge(forged, wrong)
    assert "is of another scope" in problems(forged.json("verify", status=1))[1]
    sbl("erase", response, "--reason", "personal data")
    with unguarded(sbl) as database:
        database.execute(
            "DELETE FROM blobs WHERE name = ?", [bytes.fromhex(body_of(sbl, sbl.events("item")[1]).blobs["user.1"])]
        )
    assert problems(sbl.json("verify", status=1))[0] == "blobs"


def test_what_merely_resembles_a_text_stays_unless_that_is_asked_for(sbl):
    with_items(sbl, item(1, 2), item(2))
    fact, habit = "Synthetic: the capital of Atlantis is Poseidonia.", "The assistant's response is " * 4
    answers = [
        answer(1, SECRET, f"As I said, {SECRET[:-9]}"),
        answer(2, fact),
        answer(2, f"{fact} Yes.", model="other"),
    ]
    sbl("import", "answers", sbl.write("private_en.jsonl", answers))
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, *(habit + verdict(at, 1, 1) for at in (1, 2)))]))
    secret, echo, short, longer = sbl.events("response")
    assert f"such as event {longer}" in sbl.refuses("erase", short, "--reason", "r")
    assert "add --everywhere" in sbl.refuses("erase", "--containing", "Synthetic", "--reason", "r")
    assert "Erased 1 text" in sbl("erase", sbl.events("judgment")[0], "--reason", "r").stdout
    assert f"not erased: see event {echo}" in sbl("erase", secret, "--reason", "r").stderr
    assert "stands in a name" in sbl("erase", "--containing", "private_en", "--reason", "r").stderr
