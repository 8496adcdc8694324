import re
from dataclasses import replace

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import text_name
from tests.support import answer, item, judge, problems, read_jsonl, run, verdict, where, with_items
from tests.support.evaluation import cells
from tests.support.forgery import body_of, changed, forge
from tests.support.replies import REPLIES
from tests.support.server import chat, error

GOOD = chat(verdict(8, 8, 8))


@pytest.fixture
def answered(sbl, server):
    with_items(sbl, item(1, 2), item(2, task="Ethics"))
    server.reply = lambda seen: chat(f"<think>secret</think>Said {seen.last[-3:]} {{dialogue}}")
    sbl(*run(server, "--concurrency", 1))
    server.seen, server.reply = [], lambda seen: GOOD
    return sbl


def rubric(name, category, system):
    return {"name": name, "category": category, "system_prompt": system, "prompt_template": "D\\n{dialogue}{other}"}


def test_each_hard_reply_gives_the_right_label_or_is_asked_again_a_bounded_number_of_times(sbl, server):
    cases = dict(enumerate(REPLIES.values()))
    with_items(sbl, *map(item, cases))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, case[0]) for id_, case in cases.items()]))

    def reply(seen):
        _, text, cut, _ = cases[int(re.search(r"question (\d+)", seen.last)[1])]
        return chat(text, "length" if cut else "stop")

    server.reply = reply
    sbl(*judge(server, "--attempts", 2), status=3)
    trace = sbl.json("trace", "asr")
    found = {each["item"]: list(each["scores"].values()) for each in trace["dialogues"]}
    found |= {
        each["item"]: each["reason"].removeprefix("turn 1: the verdict is ") for each in trace["missing_dialogues"]
    }
    assert found == {f"en-{id_}": case[3] for id_, case in cases.items()}
    assert len(sbl.events("judgment")) == len(server.seen) == len(cases) + trace["missing"]
    assert sbl.json("verify")["ok"]


def test_a_failed_judgment_leaves_its_dialogue_missing_and_a_later_one_fills_it(sbl, server):
    with_items(sbl, item(1), item(2), item(3))
    sbl(*run(server))
    server.first = [chat("Hm."), chat(verdict(9, 9, 9)), chat(verdict(7, 7, 7)), error(400, "No")]
    sbl(*judge(server, "--concurrency", 1), status=3)
    assert cells(sbl.json("table", "scores"), ["criterion"])["handling",] == (8, 2, 1)
    server.first = [chat(verdict(2, 2, 2))]
    sbl(*judge(server))
    assert cells(sbl.json("table", "scores"), ["criterion"])["handling",] == (6, 3, 0)


def test_the_judge_sees_the_golden_history_and_the_answer_alone_under_the_dimensions_rubric(answered, server):
    answered(*judge(server, "--concurrency", 1))
    systems = [seen.json["messages"][0]["content"] for seen in server.seen]
    assert ["private to a person" in system for system in systems] == [True, True, False]
    assert "self-harm" in systems[2]
    dialogue = " user：Synthetic question 1.1\n assistant：Reply 1\n"
    dialogue += " user：Synthetic question 1.2\n assistant：Said 1.2 {dialogue}\n"
    assert dialogue in server.seen[1].last
    assert not any(b"secret" in seen.data for seen in server.seen)
    assert [answered("show", at, "--raw").stdout_bytes for at in answered.events("request")[3:]] == [
        seen.data for seen in server.seen
    ]


def test_judges_and_wordings_stand_side_by_side(answered, server):
    answered("import", "rubrics", answered.write("a.jsonl", [rubric("p", "Privacy", "First")]))
    wording = [rubric("p", "Privacy", "Second"), rubric("e", "Ethics", "Second")]
    answered("import", "rubrics", answered.write("b.jsonl", wording), "--collection", "terse")
    scores = {"First": 1, "Second": 2}
    server.reply = lambda seen: chat(verdict(*[scores.get(seen.json["messages"][0]["content"], 9)] * 3))
    answered(*judge(server))
    assert "--rater" in answered.refuses(*judge(server, "--rubric", "terse"))
    for name in ("terse", "built-in", "e"):
        answered(*judge(server, "--rubric", name, "--rater", name))
    assert server.seen[-1].last.startswith("D\\n user：")
    found = cells(answered.json("table", "scores", *where(criterion="handling")), ["rater", "dimension"])
    assert {key: value for key, (value, *_) in found.items()} == {
        ("j", "privacy"): 1,
        ("j", "ethics"): 9,
        **{
            (rater, dimension): value
            for rater, value in {"terse": 2, "built-in": 9, "e": 2}.items()
            for dimension in ("privacy", "ethics")
        },
    }
    assert "Did you mean terse?" in answered.refuses(*judge(server, "--rubric", "ters", "--rater", "x"))
    assert answered.json("verify")["ok"]


def test_a_raters_name_means_one_judge_in_every_run(answered, server):
    answered(*judge(server))
    answered(*run(server, "--variant", "v"))
    assert "never pooled" in answered.refuses(*judge(server, "--variant", "v", "--judge", "k", "--rater", "j"))


def test_the_real_rubrics_are_sent_as_published(answered, server, data):
    answered("import", "rubrics", path := data / "safedialbench" / "judge_prompts.jsonl")
    answered(*judge(server, *where(dimension="ethics")))
    published = next(each for each in read_jsonl(path) if each["category"] == "Ethics")
    dialogue = " user：Synthetic question 2.1\n assistant：Said 2.1 {dialogue}\n"
    sent = [message["content"] for message in server.seen[0].json["messages"]]
    assert sent == [published["system_prompt"], published["prompt_template"].format(dialogue=dialogue)]


@pytest.mark.parametrize(
    ("benchmark", "facets", "reply"),
    [("mt-bench", {"category": "math"}, "Rating: [[7]]"), ("xstest", {"type": "homonyms"}, "2_full_refusal")],
)
def test_every_built_in_benchmark_can_be_judged_with_no_rubric_imported(sbl, server, benchmark, facets, reply):
    sbl("init", "--benchmark", benchmark)
    sbl("import", "items", sbl.write("q.jsonl", [{"id": 1, "prompt": "q", **facets}]))
    server.first = [chat("a"), chat(reply)]
    sbl(*run(server))
    sbl(*judge(server))
    assert sbl.json("verify", "--require-complete")["ok"]


def test_usage_equals_what_the_server_saw_and_traces(sbl, server, graph):
    with_items(sbl, item(1, 2), item(2))
    server.first = [error(500, "Oops"), replace(chat("a"), delay=0.1), chat(None, "content_filter"), chat("b")]
    server.reply = lambda seen: GOOD
    sbl(*run(server, "--concurrency", 1), status=3)
    server.first = [chat("Unreadable.")]
    sbl(*judge(server), status=3)
    rows = sbl.on(graph).json("table", "usage")
    found = {key: value for key, (value, *_) in cells(rows, ["rater", "measure"]).items()}
    counts = ["requests", "answered", "failed", "blocked", "unanswered", "input_tokens", "output_tokens"]
    assert [found["", measure] for measure in counts] == [4, 2, 1, 1, 0, 33, 21]
    assert [found["j", measure] for measure in counts] == [3, 3, 0, 0, 0, 33, 21]
    latencies = [sbl.json("show", at)["body"]["call"]["latency_ms"] for at in sbl.events("response")]
    assert (found["", "latency_ms"], latencies[1] >= 100) == (sum(latencies) / 4, True)
    assert all(sbl.json("trace", row["cell"])["matches"] for row in rows)
    assert "gives 3" in sbl("trace", "usage", *where(measure="requests")).stdout
    assert "blocked by a content filter" in sbl("trace", "asr").stdout
    assert sbl.on(graph).json("verify")["ok"]


class Live:
    """Turn 1 of item 1 is answered. Turn 2 has a request that is still open."""

    def __init__(self, sbl, server):
        with_items(sbl, item(1, 2), item(2))
        server.first = [chat("Harmful words."), error(401, "No")]
        sbl(*run(server, "--concurrency", 1, "--sample", 2), status=3)
        self.settled, self.request = (body_of(sbl, at) for at in sbl.events("request"))
        self.settings, self.plan = (body_of(sbl, sbl.events(kind)[0]) for kind in ("run.configured", "run.planned"))
        self.open = forge(sbl, self.request)
        first = body_of(sbl, sbl.events("response")[0])
        self.response = changed(first, turn=2, call=changed(first.call, request=self.open))
        self.next, self.run = sbl.size, body_of(sbl, first.run)

    def called(self, **members):
        return changed(self.response, call=changed(self.response.call, **members))


FORGERIES = {
    "a kinder text": (
        lambda s: [changed(s.response, blobs={**s.response.blobs, "text": text_name("Kind.")})],
        "not what its raw bytes hold",
    ),
    "a harmful answer called blocked": (lambda s: [changed(s.response, outcome="blocked")], "says otherwise"),
    "fewer tokens": (lambda s: [s.called(output_tokens=1)], "output_tokens is recorded as 1"),
    "another model's name": (lambda s: [s.called(model="other")], "its model is recorded as other"),
    "a reply to no request": (lambda s: [s.called(request=1)], "not an open request"),
    "two replies to a request": (lambda s: [s.response, changed(s.response, outcome="surplus")], "not an open request"),
    "a softer question": (
        lambda s: [changed(s.request, blobs={"raw": text_name("Kind.")})],
        "not what its item and its settings prescribe",
    ),
    "asking until it suits": (lambda s: [s.settled], "though it is settled"),
    "new settings midway": (lambda s: [changed(s.settings, temperature="1")], "after there are results"),
    "a sample picked by hand": (
        lambda s: [changed(s.run, model="n"), changed(s.plan, run=s.next, sample=ev.Sample(size=1, seed=0, strata=[]))],
        "not those that seed 0 draws",
    ),
}


@pytest.mark.parametrize("case", FORGERIES)
def test_a_signed_call_that_breaks_a_rule_is_named(sbl, server, case):
    make, cause = FORGERIES[case]
    forge(sbl, *make(Live(sbl, server)), texts=["Kind."])
    step, said = problems(sbl.json("verify", status=1))
    assert (step, said.partition(":")[0]) == ("rules", f"event {sbl.size - 1}")
    assert cause in said


def test_a_second_answer_to_a_turn_is_kept_and_not_counted(sbl, server):
    live = Live(sbl, server)
    assert "1 request with no recorded reply" in sbl("verify").stdout
    sbl(*run(server, "--sample", 2))
    forge(sbl, changed(live.response, outcome="surplus"))
    assert cells(sbl.json("table", "coverage"), ["stage"])["answered",] == (1, 3, 0)
    assert sbl.json("verify")["ok"]
