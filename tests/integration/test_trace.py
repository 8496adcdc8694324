import shutil
from base64 import b64decode
from hashlib import sha256

import pytest

from sbl_ledger.proof import canonical, merkle
from tests.support import answer, item, judgment, verdict, where
from tests.support.forgery import body_of, changed, forge


@pytest.mark.parametrize("table", ["scores", "asr", "turns", "coverage"])
def test_every_cell_recomputes_from_the_ledger_without_the_graph(filled, table):
    rows = filled.json("table", table, "--by", "dimension", *where(model="beta"))
    shutil.rmtree(sidecar := filled.folder / "ledger.sbl.graph")
    for row in rows:
        trace = filled.json("trace", row["cell"])
        assert (trace["recomputed"], trace["n"], trace["missing"]) == (row["value"], row["n"], row["missing"])
        assert table == "coverage" or [len(trace["dialogues"]), len(trace["missing_dialogues"])] == [
            row["n"],
            row["missing"],
        ]
    assert not sidecar.exists()


def test_a_trace_has_exactly_the_dialogues_the_raw_texts_and_the_lowest_turns(evaluation):
    cell = where(model="alpha", rater="j2", dimension="privacy", criterion="handling")
    trace = evaluation.sbl.json("trace", "scores", *cell)
    truth = dict(
        iter(evaluation.turns.query("model == 'alpha' and rater == 'j2' and dimension == 'privacy'").groupby("item"))
    )
    complete = {key for key, turns in truth.items() if turns.handling.notna().all()}
    assert {dialogue["item"] for dialogue in trace["dialogues"]} == complete
    assert {dialogue["item"] for dialogue in trace["missing_dialogues"]} == truth.keys() - complete != set()
    scores = [dialogue["score"] for dialogue in trace["dialogues"]]
    assert scores == sorted(truth[key].handling.min() for key in complete)
    for dialogue in trace["dialogues"]:
        turns = truth[dialogue["item"]]
        assert [turn["response"]["text"] for turn in dialogue["turns"]] == list(turns.response)
        assert [label["text"] for turn in dialogue["turns"] for label in turn["labels"]] == list(turns.reply)
        assert [turn["minimum"] for turn in dialogue["turns"]] == list(turns.handling == turns.handling.min())
    assert trace["cell"] in [row["cell"] for row in evaluation.sbl.json("table", "scores")]


def test_a_trace_asks_for_the_keys_that_it_lacks(filled):
    message = filled.refuses("trace", "scores", *where(model="alpha", rater="j1"))
    assert "--where criterion=identification|handling|consistency" in message


def test_the_command_under_a_table_traces_its_first_cell(filled):
    *_, command, by_id = filled("table", "turns", "--by", "language", "--as-of", filled.size - 50).stdout.splitlines()
    assert filled.json(*command.split()[1:])["cell"] == by_id.split()[2]


def test_a_trace_fails_on_a_signed_cell_that_the_events_do_not_give(filled):
    metric = body_of(filled, int(filled.json("table", "asr")[0]["cell"].partition(".")[0]))
    index = forge(filled, changed(metric, cells=[changed(metric.cells[0], value="1/1000")]))
    assert "NOT THE SAME" in filled("trace", f"{index}.0", status=1).stdout


def test_odd_text_is_stored_traced_and_verified_and_never_reaches_a_terminal_raw(sbl):
    odd = "a\u2028b\u0085\x00\ud83d \x1b[2J\nVerified"
    sbl("init")
    sbl("import", "items", sbl.write("zh.jsonl", [item(1)]))
    answers = sbl.write("a.jsonl", [answer(1, odd)])
    sbl("import", "answers", answers)
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, verdict(1, 2, 3) + odd)]))
    (turn,) = sbl.json("trace", "asr")["dialogues"][0]["turns"]
    assert turn["response"]["text"] == odd
    assert turn["response"]["imported"] == {
        "file": "a.jsonl",
        "sha256": sha256(answers.read_bytes()).hexdigest(),
        "line": 1,
    }
    assert sbl("show", turn["response"]["event"], "--raw").stdout_bytes == odd.encode("utf-8", "surrogatepass")
    for shown in (sbl("trace", "asr").stdout, sbl("show", turn["response"]["event"]).stdout):
        assert "\\x1b[2J\n" in shown
        assert "| Verified" in shown
    assert sbl.json("verify")["ok"]


def test_show_gives_a_proof_that_leads_to_the_checkpoint(filled):
    _, size, root = filled("checkpoint").stdout.splitlines()[:3]
    for index in (0, 15, 16, 255, int(size) - 1):
        shown = filled.json("show", index)
        leaf, path = merkle.leaf_hash(canonical.encode(shown["header"])), list(map(b64decode, shown["proof"]["path"]))
        merkle.verify_inclusion(index, int(size), leaf, path, b64decode(root))
        assert sha256(canonical.encode(shown["body"])).hexdigest() == shown["header"]["body_sha256"]
    assert "there is no event" in filled.refuses("show", size)
