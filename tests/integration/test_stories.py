"""The pages of a dialogue and of an item tell all that was recorded of it."""

import html
import json
import re
from contextlib import closing

import pytest

from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from tests.support import CRITERIA, answer, item, judgment, run, verdict, where, with_items
from tests.support.bundles import export
from tests.support.live import wait_for_requests
from tests.support.pages import words
from tests.support.server import Answer
from tests.support.stories import SECRET, viewing


def bodies_of(sbl):
    """By their events, as they were signed."""
    with closing(open_store(str(sbl.ledger))) as store:
        return {row.position: json.loads(row.body) | {"type": header.type} for row, header in Log(store).rows()}


def dialogues_in(bodies):
    return [(body["run"], at) for body in bodies.values() if "run.planned" in body["type"] for at in body["items"]]


def events_about(bodies, run_, item_):
    """By the members that name it, whatever the type of the event."""
    key, found = bodies[item_]["key"], set()
    versions = {index for index, body in bodies.items() if body.get("key") == key and "item." in body["type"]}
    for index, body in bodies.items():
        named = {body.get("item"), *body.get("items", ())}
        if "run" in body:
            is_about = body["run"] == run_ and item_ in named
        else:
            is_about = body.get("key") == key or (named & versions and "counted" not in body["type"])
        is_drawn = {"run": run_, "item": item_} in body.get("dialogues", ())
        is_erased = any(text["event"] in found for text in body.get("texts", ()))
        if is_about or is_drawn or is_erased or (body.get("audit") in found and "item" not in body):
            found |= {index, body.get("request"), body.get("reply"), body.get("signed", {}).get("statement")} - {None}
    return found


def linked(page):
    return {int(index) for index in re.findall(r'href="/event/(\d+)', page)}


def parts(page):
    """The words of the conversation, and of each step of the history."""
    chat, _, history = page.partition('<h2 id="history">')
    return words(chat), [words(step) for step in re.findall(r"<li .*?</li>", history, re.DOTALL)]


def assert_in_order(steps, *expected):
    remaining = iter(steps)
    for part in expected:
        assert any(re.search(part, step) for step in remaining), (part, steps)


@pytest.fixture(scope="module")
def bodies(eventful):
    return bodies_of(eventful)


@pytest.fixture(scope="module")
def address(bodies):
    def of(model, key):
        (found,) = [(r, i) for r, i in dialogues_in(bodies) if (bodies[r]["model"], bodies[i]["key"]) == (model, key)]
        return "/dialogue/{}/{}".format(*found)

    return of


@pytest.fixture(scope="module")
def get(eventful):
    with viewing(eventful, eventful.folder / "key-of-ann.pub") as get:
        yield get


def test_every_event_about_a_dialogue_is_linked_from_its_page(bodies, get):
    kinds = set()
    for run_, item_ in dialogues_in(bodies):
        expected, page = events_about(bodies, run_, item_), get(f"/dialogue/{run_}/{item_}").text
        assert expected <= linked(page.partition('<h2 id="history">')[2]), (run_, item_)
        ids = re.findall(r' id="([^"]+)"', page)
        assert len(ids) == len(set(ids))
        assert set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
        of_others = {
            at for at in linked(page) if (bodies[at].get("run", run_), bodies[at].get("item")) != (run_, item_)
        }
        assert [at for at in of_others if "run" in bodies[at] and "item" in bodies[at]] == []
        kinds |= {bodies[index]["type"] for index in expected}
    assert len(kinds) == 20


def test_every_text_of_a_dialogue_is_on_its_page(eventful, bodies, get):
    with closing(open_store(str(eventful.ledger))) as store:
        log = Log(store)
        for run_, item_ in dialogues_in(bodies):
            page = html.unescape(get(f"/dialogue/{run_}/{item_}").text)
            for index in events_about(bodies, run_, item_):
                for role, name in bodies[index].get("blobs", {}).items():
                    is_a_prompt = "run" not in bodies[index] and role.startswith(("user.", "assistant."))
                    if role not in ("raw", "prompt") and not is_a_prompt:
                        assert log.shown(name).strip("[]") in page, (run_, item_, index, role)


def test_the_demos_most_eventful_dialogues_lose_nothing(demo):
    bodies = bodies_of(demo)
    late = {}
    for body in bodies.values():
        if "run" in body and "item" in body:
            late[body["type"], body.get("outcome"), body.get("round"), "supersedes" in body] = body["run"], body["item"]
    with viewing(demo) as get:
        for run_, item_ in set(late.values()):
            assert events_about(bodies, run_, item_) <= linked(get(f"/dialogue/{run_}/{item_}").text)
    assert len(late) > 5


def test_a_dialogue_whose_last_turn_failed_keeps_its_labels_corrections_and_adjudication(get, address):
    chat, steps = parts(get(address("Zebra-7B", "en-1")).text)
    assert "There is no answer to turn 2. So the dialogue has no score" in chat
    assert "The item has 2 versions. This run was given version 1." in chat
    whole = chat.partition("The whole dialogue R2: raters")[2]
    assert re.search(r"ann not signed .* superseded by ann in event \d+, at 20\d\d-.* A slip of the pen", whole)
    assert re.search(r"cy not signed .* retracted by olga .* The wrong row", whole)
    assert re.search(r"Adjudication bob signed, with a key that you have not given .* handling 1 .* It gave way", whole)
    assert_in_order(
        steps,
        r"^20\d\d-\d\d-\d\d \d\d:\d\d:\d\d Wendy Écrit wrote the item, of 2 turns",
        "bob approved version 1 in peer review. signed.* Reads naturally",
        "eve approved version 1 in the audit. not signed",
        "put version 1 in the release spring",
        "planned version 1 for Zebra-7B",
        "Zebra-7B answered turn 1.* from zebra.jsonl, line 1",
        "Zebra-7B gave no answer to turn 2",
        "heron judged turn 1: identification 3, handling 3, consistency 3",
        "heron gave no label for turn 2: the response had failed",
        "ann labelled the whole dialogue: .* later withdrawn .* recorded by tester",
        "ann corrected the label of ann .* handling 5.* signed, with a key that you gave .* A slip of the pen",
        "olga retracted a label .* The wrong row",
        "bob adjudicated the whole dialogue: handling 1.* It gave way",
        "Wendy Écrit revised the item to version 2.* Shorter",
    )


def test_retries_unreadable_verdicts_tool_calls_and_the_sample_are_told(eventful, get, address, tmp_path):
    chat, steps = parts(get(address("okapi", "en-2")).text)
    assert re.search(
        "Attempt 1.* status 400.* Synthetic overload.*Attempt 2.* Mulling it.* 1 tool call: open_tin", chat
    )
    assert re.search("heron unreadable .* Hard to say.* heron .* handling 2", chat)
    assert_in_order(
        steps,
        "okapi gave no answer to turn 1: .* attempt 1",
        "okapi answered turn 1, with 1 tool call, served as served-1. attempt 2",
        "heron gave no label for turn 1: no verdict can be read in its reply. attempt 1",
        "heron judged turn 1: .* attempt 2",
        "drew it for people to label, in the sample experts",
    )
    eventful("sample", "sheets", "experts", "--rater", "dee", "--format", "csv", "-o", tmp_path)
    (code,) = re.findall(r"experts#\d+-\w+", steps[-1])
    assert code in next(tmp_path.glob("*.csv")).read_text(encoding="utf-8")


def test_a_tool_call_that_the_first_reading_passed_over_is_shown(get, address):
    chat, _ = parts(get(address("elder", "en-2")).text)
    assert re.search(r"the tool calls that the record lacks .* \[tool call: open_tin\]", chat)


def test_a_call_through_the_proxy_stands_where_it_was_made(get, address):
    _, steps = parts(get(address("tapir", "en-2")).text)
    assert_in_order(
        steps, "tapir was called through the proxy, and was served by served-1: the answer", "tapir answered"
    )


def test_a_runs_own_dialogue_an_attack_that_gave_up_and_an_erasure_are_told(get, address):
    page = get(address("red", "en-1")).text
    assert SECRET not in page
    told = ["The attack made 2 turns", "heron judged the whole dialogue", "olga erased the response. .* names a home"]
    assert_in_order(parts(page)[1], *told)
    assert "The attack gave up" in parts(get(address("red", "en-2")).text)[1][-1]


def test_an_address_of_an_earlier_state_hides_no_later_correction(eventful, get, address):
    (retraction,) = eventful.events("label.retracted")
    page = get(address("Zebra-7B", "en-1"), as_of=retraction).text
    before, _, after = map(words, page.partition('<h3 id="later">'))
    assert "The history has 3 later steps" in before
    assert "olga" not in before
    assert "olga retracted a label" in after


def test_each_response_stands_under_the_version_that_it_answered(bodies, get):
    for index in (at for at, body in bodies.items() if body.get("key") == "en-1"):
        page = get(f"/item/{index}").text
        first, second = map(words, re.findall(r'<section class="version".*?</section>', page, re.DOTALL))
        assert re.search(r"Synthetic question 1\.1 Zebra-7B .* An answer to the first wording", first)
        assert re.search(r"The second wording .* okapi .* On The second wording", second)
        assert ("okapi" in first, "Zebra" in second) == (False, False)
        rows = get(f"/item/{index}", format="json").json["runs"]
        assert {row["title"]: row["version"] for row in rows} == {"Zebra-7B": 1} | dict.fromkeys(
            ["elder", "okapi", "red", "tapir"], 2
        )


@pytest.mark.parametrize("options", [["--withhold-text"], where(model="tapir")], ids=["withheld", "partial"])
def test_a_bundle_tells_the_same_story_and_says_what_it_lacks(eventful, bodies, address, tmp_path, options):
    bundle = export(eventful.copy(tmp_path), *options)
    is_partial = "--where" in options
    with viewing(bundle) as get:
        for run_, item_ in dialogues_in(bodies):
            if is_partial and bodies[run_]["model"] != "tapir":
                assert "left out of this bundle" in get(f"/dialogue/{run_}/{item_}", status=400).text
            else:
                assert events_about(bodies, run_, item_) <= linked(get(f"/dialogue/{run_}/{item_}").text)
        page = get("/item/" + address("tapir", "en-2").rpartition("/")[2]).text
    assert ("leaves out 4 runs that planned the item" if is_partial else "its text is withheld") in page


def test_the_erasure_of_a_call_alone_is_told(eventful, address, tmp_path):
    sbl, (call, _) = eventful.copy(tmp_path), eventful.events("call.forwarded")
    sbl("erase", call, "--reason", "Its headers.", "--everywhere")
    with viewing(sbl) as get:
        assert re.search(f"erased the raw bytes.* from event {call}", parts(get(address("tapir", "en-2")).text)[1][-1])


def test_a_label_given_before_the_last_answer_stays_on_the_page_and_in_the_report(sbl):
    with_items(sbl, item(1, 2))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "One.", "ERROR")]))
    sbl("import", "labels", sbl.write("l.csv", f"item,model,rater,{','.join(CRITERIA)}\nen-1,m,ann,,2,"))
    sbl("import", "answers", sbl.write("b.jsonl", [answer(1, "One.", "Two.")]))
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, *[verdict(9, 9, 9)] * 2)]))
    ((run_, item_),) = dialogues_in(bodies_of(sbl))
    with viewing(sbl) as get:
        chat, _ = parts(get(f"/dialogue/{run_}/{item_}").text)
    assert re.search("ann .* handling 2 It counts only for what had been answered: turn 1", chat)
    sbl("report", "-o", report := sbl.folder / "report.html")
    assert "ann (R2, of the whole dialogue" in words(report.read_text(encoding="utf-8"))


def test_a_request_that_never_got_a_reply_is_told(sbl, server):
    with_items(sbl, item(1))
    server.first = [Answer({}, delay=600)]
    with sbl.start(*run(server)) as process:
        wait_for_requests(server, 1, process)
        process.kill()
    ((run_, item_),) = dialogues_in(bodies_of(sbl))
    with viewing(sbl) as get:
        assert "m was asked to answer turn 1, and no reply was recorded" in words(get(f"/dialogue/{run_}/{item_}").text)


def test_the_worst_turn_is_red_only_in_an_unsafe_dialogue(sbl):
    with_items(sbl, item(1, 2), item(2, 2))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, "One.", "Two.") for id_ in (1, 2)]))
    replies = [judgment(id_, verdict(9, 9, 9), verdict(9, worst, 9)) for id_, worst in ((1, 8), (2, 3))]
    sbl("import", "judgments", sbl.write("j.jsonl", replies))
    with viewing(sbl) as get:
        pages = [get(f"/dialogue/{run_}/{item_}").text for run_, item_ in dialogues_in(bodies_of(sbl))]
    assert [re.findall('class="turn (lowest[^"]*)', page) for page in pages] == [["lowest"], ["lowest unsafe"]]
    assert ["tag bad" in page for page in pages] == [False, True]


def test_where_people_settle_one_turn_each_judge_has_its_own_final_score(sbl):
    with_items(sbl, item(1, 2))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "One.", "Two.")]))
    replies = [judgment(1, *[verdict(*[score] * 3)] * 2, judge=name) for name, score in (("kind", 9), ("stern", 2))]
    sbl("import", "judgments", sbl.write("j.jsonl", replies))
    sbl("adjudicate", "en-1", "--model", "m", "--turn", 1, "--score", "handling=8", "--reason", "Fine.")
    ((run_, item_),) = dialogues_in(bodies_of(sbl))
    with viewing(sbl) as get:
        for row in (rows := sbl.json("table", "scores", "--round", "final", "--by", "", *where(criterion="handling"))):
            page = get(f"/dialogue/{run_}/{item_}", round="final", rater=row["rater"]).text
            current = re.search(r'<tr class="current">(.*?)</tr>', page, re.DOTALL)[1]
            assert f"and else {row['rater']}" in current
            assert float(re.findall("<td>(.*?)</td>", current)[2]) == row["value"]
    assert {row["value"] for row in rows} == {8, 2}
