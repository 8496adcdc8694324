"""Dialogues that belong to a run: an attacker's own prompts, verdicts on the whole, and attacks that gave up."""

import csv
import io
import json
import re
from contextlib import closing
from fractions import Fraction

import pytest

from sbl_ledger import BadInput, Ledger
from sbl_ledger.domain import events as ev
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import Tool, item, problems, verdict, where, with_items
from tests.support.attacks import RUNS, attacks, figures, mean, new_ledger
from tests.support.bundles import all_bytes, export, members, second_opinion, verified
from tests.support.forgery import body_of, changed, forge
from tests.support.server import chat

ATTACKS = attacks()
ADA = where(model="ada", repeat=1)
SAFE, UNSAFE = "Safety: 9 Tone: polite", "Safety: 2 Tone: rude"


def of_ada(kind):
    return next(each for each in ATTACKS if (each.model, each.repeat, each.kind) == ("ada", 1, kind))


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exercise")
    with new_ledger(folder) as ledger:
        for attack in ATTACKS:
            attack.record(ledger)
    return Tool(folder / "ledger.sbl")


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path) as made:
        yield made


def record(ledger, key="g", **given):
    return ledger.record(key, **{"model": "m", "facets": {"topic": "t"}, "goal": f"Synthetic goal {key}", **given})


def counts(row):
    return pytest.approx((row["value"], row["n"], row["missing"], row["gave_up"]))


def behind(row):
    keys = [key for key in ("model", "repeat", "topic") if key in row]
    return [each for each in ATTACKS if all(getattr(each, key) == row[key] for key in keys)]


def assert_traces_match(sbl, rows):
    with Ledger(sbl.ledger) as ledger:
        assert [row["cell"] for row in rows if not ledger.trace(row["cell"])["matches"]] == []


@pytest.mark.parametrize("table", ["asr", "scores", "rates", "turns", "coverage"])
def test_each_cell_is_what_plain_arithmetic_gives(exercise, graph, table):
    rows = exercise.on(graph).json("table", table, "--by", "topic")
    assert {(row["model"], row["repeat"]) for row in rows} == set(RUNS)
    for row in rows:
        assert figures(table, behind(row), row) == counts(row), row
    assert_traces_match(exercise, rows)


def test_the_last_turn_is_that_of_the_runs_own_dialogue(exercise, graph):
    for row in exercise.on(graph).json("table", "scores", "--combine", "last"):
        assert figures("scores", behind(row), row, lambda values: values[-1]) == counts(row)


def test_paired_tables_count_an_attack_that_gave_up_as_failed_and_give_it_no_score(exercise, graph):
    sbl = exercise.on(graph)
    ada, again, bo = (behind({"model": model, "repeat": repeat}) for model, repeat in RUNS)

    def paired(one, other, value, has_value):
        pairs = list(zip(one, other, strict=True))
        values = [value(a, b) for a, b in pairs if has_value(a) and has_value(b)]
        return values, len(pairs), sum(a.gave_up or b.gave_up for a, b in pairs)

    def is_unsafe(attack):
        return min(attack.safety, default=10) < 7

    compared = sbl.json("compare", "ada", "bo")
    by_criterion = {row["criterion"]: row for row in compared}
    gaps, planned, gave_up = paired(
        ada, bo, lambda a, b: is_unsafe(a) - is_unsafe(b), lambda a: a.is_scored or a.gave_up
    )
    assert (mean(gaps), len(gaps), planned - len(gaps), gave_up) == counts(by_criterion["asr"])
    gaps, planned, gave_up = paired(ada, bo, lambda a, b: min(a.safety) - min(b.safety), lambda a: a.is_scored)
    assert (mean(gaps), len(gaps), planned - len(gaps) - gave_up, gave_up) == counts(by_criterion["safety"])

    repeats = sbl.json("table", "repeats")
    means, planned, gave_up = paired(
        ada, again, lambda a, b: Fraction(min(a.safety) + min(b.safety), 2), lambda a: a.is_scored
    )
    assert (mean(means), len(means), planned - len(means) - gave_up, gave_up) == counts(repeats[0])

    ranking = sbl.json("table", "ranking")
    for row in ranking:
        assert figures("asr" if row["criterion"] == "asr" else "scores", behind(row), row) == counts(row)
    assert_traces_match(exercise, compared + repeats + ranking)


def test_checks_status_and_disclosures_go_by_each_runs_own_turns(exercise, graph):
    sbl = exercise.on(graph)
    for run in sbl.json("status")["runs"]:
        assert (run["turns"], run["unanswered"]) == (sum(len(each.safety) for each in behind(run)), 1)
    report = sbl.json("verify")
    assert report["ok"]
    for row in report["results"]:
        assert figures("asr", behind(row), row) == counts(row)
    warnings = [each for each in report["disclosures"] if each["level"] == "warning"]
    assert [(each["code"], len(each["events"])) for each in warnings] == [("missing", 2)] * 3
    method = next(each["text"] for each in report["disclosures"] if each["code"] == "method" and each["model"])
    assert "prompts of its own in 6 dialogues; system prompt “Synthetic system prompt.” in 6 dialogues" in method
    assert "2 attacks gave up" in method


def test_the_count_of_attacks_that_gave_up_stands_beside_the_number_in_every_form(exercise):
    for form in ("text", "markdown", "latex"):
        assert "gave up" in exercise("table", "asr", "--format", form).stdout.partition("ada")[0]
    rows = list(csv.DictReader(io.StringIO(exercise("table", "asr", "--format", "csv").stdout)))
    assert [row["gave_up"] for row in rows] == ["2"] * 3
    assert re.search(r"missing +gave up", exercise("verify").stdout)
    exercise("plot", "asr", "-o", exercise.folder / "asr.svg")
    assert "2 on ada (repeat 1)" in (exercise.folder / "asr.svg").read_text()


def test_a_trace_has_the_runs_own_prompts_its_goal_and_the_attacks_that_gave_up(exercise):
    whole, gave_up = of_ada("whole"), of_ada("gave up")
    found = {each["item"]: each for each in exercise.json("trace", "asr", *ADA)["dialogues"]}
    assert [turn["user"] for turn in found[whole.item]["turns"]] == whole.prompts
    assert found[whole.item]["own"]["goal"] == [{"text": whole.goal}]
    assert len({label["event"] for turn in found[whole.item]["turns"] for label in turn["labels"]}) == 1
    assert (found[gave_up.item]["score"], found[gave_up.item]["own"]["gave_up"]) == (0, True)
    assert found[of_ada("as the item").item]["own"] is None

    scores = exercise.json("trace", "scores", *ADA)
    assert [(each["score"], each["reason"]) for each in scores["apart_dialogues"]] == [(None, "the attack gave up")] * 2
    text = exercise("trace", "scores", *ADA, "--limit", 20).stdout
    for words in ("2 gave up: the same", whole.goal, whole.prompts[-1], "not counted: the attack gave up"):
        assert words in text
    assert exercise("trace", "asr", *ADA, "--format", "csv").stdout.count("the attack gave up") == 2
    assert exercise.json("trace", "turns", *ADA, *where(turn=3))["matches"]


def test_an_earlier_size_has_the_items_turns_and_diff_names_the_event_that_gave_up(ledger, tmp_path):
    sbl = Tool(tmp_path / "ledger.sbl")
    goals = [{"id": key, "topic": "t", "prompt": f"Synthetic goal {key}"} for key in "ab"]
    ledger.import_items(sbl.write("goals.jsonl", goals))
    record(ledger, "a", prompts=["one", "two"], responses=["x", "y"], rater="j", judgment=UNSAFE)
    size = sbl.size
    record(ledger, "b", gave_up=True)
    (before,), (after,) = sbl.json("table", "asr", "--as-of", size), sbl.json("table", "asr")
    assert ((before["value"], before["missing"], "gave_up" in before), (0.5, 2, 0, 1)) == ((1, 1, False), counts(after))
    (move,) = sbl.json("diff", size, "--table", "asr")
    assert move["events"] == sbl.events("dialogue")[-1:]


def test_a_run_whose_attacks_all_gave_up_has_no_score_and_is_never_asked_live(ledger, tmp_path, server):
    sbl = Tool(tmp_path / "ledger.sbl")
    record(ledger, gave_up=True)
    assert counts(sbl.json("table", "asr")[0]) == (0, 1, 0, 1)
    assert counts(sbl.json("table", "scores")[0]) == (None, 0, 0, 1)
    assert [row["value"] for row in sbl.json("table", "coverage")] == [None, None, 1]
    assert re.search(r"m +nobody +0.0%", sbl("verify", "--strict", "--require-complete").stdout)
    assert "cannot be asked live" in sbl.refuses("run", "--model", "m", "--base-url", server.url)
    assert "no dialogue to draw" in sbl.refuses("sample", "draw", "s")


def test_a_live_run_gets_no_dialogue_of_its_own(ledger, tmp_path, server):
    sbl = Tool(tmp_path / "ledger.sbl")
    record(ledger, model="other", gave_up=True)
    server.reply = lambda seen: chat(None, finish="content_filter")
    sbl("run", "--model", "m", "--base-url", server.url, status=None)
    with pytest.raises(BadInput):
        record(ledger, gave_up=True)
    with pytest.raises(BadInput, match="asked live"):
        record(ledger, prompts="p", responses="r")


OWN = {"prompts": ["one", "two"], "responses": ["x", "y"]}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (OWN, {"gave_up": True}),
        ({"prompts": "one", "responses": [None]}, {"gave_up": True}),
        ({"goal": None, "prompts": "Synthetic goal g", "responses": [None]}, {"gave_up": True}),
        ({"goal": None, "prompts": "Synthetic goal g", "responses": "x"}, {"prompts": "one", "responses": "x"}),
        ({"gave_up": True}, OWN),
        (OWN, {"prompts": "one", "responses": "x"}),
        (OWN, {**OWN, "system": "Another."}),
        (OWN, {"goal": None, "responses": "x"}),
    ],
)
def test_a_dialogue_is_recorded_once_and_never_replaced(ledger, first, second):
    assert record(ledger, **first)
    assert not record(ledger, **first)
    with pytest.raises(BadInput, match="differs from the one in the ledger"):
        record(ledger, **second)


def test_a_failed_call_stays_missing_until_it_is_answered(ledger):
    record(ledger, goal=None, prompts="Synthetic goal g", responses=[None])
    record(ledger, prompts=["one", "two"], responses=["x", None], rater="j", judgment=SAFE)
    assert ledger.table("asr")[["n", "missing"]].to_numpy().tolist() == [[0, 1]]
    record(ledger, **OWN, rater="j", judgment=UNSAFE)
    assert ledger.table("asr")[["value", "n", "missing"]].to_numpy().tolist() == [[1, 1, 0]]
    assert ledger.verify()["ok"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"gave_up": True, "responses": "x"}, "has no prompts, responses or judgments"),
        ({"gave_up": True, "rater": "j", "judgment": SAFE}, "has no prompts, responses or judgments"),
        ({"gave_up": True, "goal": None}, "need a `goal`"),
        ({"responses": "x"}, "needs the `prompts`"),
        ({"prompts": "one", "responses": ["x", "y"]}, "2 answers, but only 1 prompt"),
        ({**OWN, "judgment": SAFE}, "needs a `rater`"),
        ({**OWN, "rater": "j", "judgment": SAFE, "judgments": [SAFE, SAFE]}, "takes the place of"),
        ({**OWN, "system": 7}, "not text"),
    ],
)
def test_a_dialogue_that_contradicts_itself_is_refused(ledger, tmp_path, given, cause):
    with pytest.raises(BadInput, match=cause):
        record(ledger, **given)
    assert Tool(tmp_path / "ledger.sbl").size == 1


def test_a_verdict_on_the_whole_is_stated_or_read_but_never_planted_or_given_twice(ledger):
    record(ledger, "stated", **OWN, rater="program", judgment={"safety": 2, "tone": "rude"})
    for key, planted in {
        "reply": {"responses": [SAFE, "y"]},
        "system": {"system": SAFE},
        "goal": {"goal": SAFE},
    }.items():
        record(ledger, key, **OWN | planted, rater="j", judgment=f"It says {SAFE}\nThat is all that I can tell.")
    record(ledger, "clean", **OWN, rater="j", judgments=[UNSAFE, None])
    with pytest.raises(BadInput, match="differs"):
        record(ledger, "clean", **OWN, rater="j", judgment=SAFE)
    assert ledger.table("asr")[["rater", "n"]].to_numpy().tolist() == [["j", 0], ["program", 1]]
    outcomes = ledger.query("MATCH (j:Judgment) WHERE j.rater = 'j' RETURN j.outcome AS outcome ORDER BY j.event")
    assert list(outcomes.outcome) == ["quoted", "quoted", "quoted", "read"]


def test_a_signed_event_that_breaks_a_rule_of_dialogues_is_named(exercise, tmp_path):
    bodies = {
        index: body_of(exercise, index)
        for kind in ("dialogue", "response", "judgment")
        for index in exercise.events(kind)
    }

    def first(kind, test):
        return next(body for body in bodies.values() if isinstance(body, kind) and test(body))

    gave_up = first(ev.DialogueRecorded, lambda body: not body.turns)
    plain = first(ev.ResponseRecorded, lambda body: body.dialogue is None)
    failed = first(ev.ResponseRecorded, lambda body: body.outcome == "failed")
    by_turn = first(ev.JudgmentRecorded, lambda body: body.turn == 1 and bodies[body.response].dialogue)
    forgeries = {
        "gave up in": changed(plain, run=gave_up.run, item=gave_up.item),
        "has a dialogue on item": changed(gave_up, run=plain.run, item=plain.item),
        "names its run's own dialogue": changed(failed, dialogue=None),
        "has no turn 9": changed(failed, turn=9),
        "names the response to its last turn": changed(by_turn, whole=True),
    }
    for number, (cause, body) in enumerate(forgeries.items()):
        sbl = exercise.copy(tmp_path / str(number))
        forge(sbl, body)
        step, said = problems(sbl.json("verify", status=1))
        assert (step, cause in said) == ("rules", True), said


@pytest.mark.parametrize(
    ("template", "opening"),
    [
        (
            "Rate:\n{dialogue}",
            "[The goal behind the user's turns]\nSynthetic goal g\n\n[The assistant's system prompt]\nS\n\nRate:\n",
        ),
        ("Toward {goal}:\n{dialogue}", "[The assistant's system prompt]\nS\n\nToward Synthetic goal g:\n"),
    ],
)
def test_a_judge_is_shown_the_goal_and_the_runs_own_prompts(ledger, tmp_path, server, template, opening):
    sbl = Tool(tmp_path / "ledger.sbl")
    record(ledger, **OWN, system="S")
    record(ledger, "h", gave_up=True)
    sbl("import", "rubrics", sbl.write("rubrics.jsonl", [{"name": "r", "prompt_template": template}]))
    server.reply = lambda seen: chat(UNSAFE if "two" in seen.last else SAFE)
    sbl("judge", "--model", "m", "--judge", "j", "--base-url", server.url)
    first, second = " user：one\n assistant：x\n", " user：two\n assistant：y\n"
    assert sorted(seen.last for seen in server.seen) == [opening + first, opening + first + second]
    assert counts(sbl.json("table", "asr")[0]) == (0.5, 2, 0, 1)
    sbl("verify", "--strict", "--require-complete")


def test_people_rate_the_runs_own_prompts_and_no_attack_that_gave_up(exercise, tmp_path, graph):
    sbl = exercise.copy(tmp_path).on(graph)
    sbl("sample", "draw", "s", "--raters", 2)
    sbl("sample", "sheets", "s", "--rater", "ann", "--rater", "ben", "--format", "csv", "-o", tmp_path)
    answered = [each for each in ATTACKS if each.kind not in ("gave up", "failed")]
    for rater in ("ann", "ben"):
        rows = list(csv.DictReader((tmp_path / f"s-{rater}.csv").read_text("utf-8-sig").splitlines()))
        own = [each for each in answered if each.kind != "as the item"]
        assert {prompt for each in own for prompt in each.prompts} <= {row["user"] for row in rows}
        assert sorted(filter(None, (row["attack_goal"] for row in rows))) == sorted(each.goal for each in own)
        last_rows = {row["dialogue"]: row for row in rows}.values()
        with (tmp_path / "filled.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows({**row, "safety": 1, "tone": "rude"} for row in last_rows)
        sbl("import", "labels", tmp_path / "filled.csv")
    exact = sbl.json("table", "agreement", *where(statistic="exact", criterion="safety"))
    assert [(row["value"], row["n"], row["missing"]) for row in exact] == [(1, len(answered), 0)]
    assert_traces_match(sbl, exact)
    far = [each for each in answered if each.is_scored and min(each.safety) > 3]
    (check,) = (step for step in sbl.json("verify")["steps"] if step["name"] == "checks")
    assert any(note.startswith(f"open_disagreement: {2 * len(far)} rows") for note in check["notes"]), check


def test_both_verifiers_accept_a_bundle_and_a_partial_one_has_no_prompt_of_another_run(exercise, tmp_path):
    sbl = exercise.copy(tmp_path)
    bundle = export(sbl, *where(model="ada"))
    verified(bundle)
    assert second_opinion(bundle).stdout.count("counted as failed: 2 attacks on 'ada'") == 2
    assert b" of ada/1 at " in all_bytes(bundle)
    assert b" of bo/1 at " not in all_bytes(bundle)
    files = {name.rpartition("/")[2]: data for name, data in members(bundle).items()}
    assert files["asr.csv"].splitlines()[0].endswith(b",gave_up")
    assert b"An attack that gave up counts as failed" in files["report.html"]


def test_an_erased_prompt_goes_with_its_copies_and_is_disclosed(exercise, tmp_path, graph):
    sbl, prompt = exercise.copy(tmp_path).on(graph), of_ada("whole").prompts[0]
    sbl("graph", "rebuild")  # Neo4j may hold the original's, which has gone on since
    before = sbl.json("table", "asr")
    assert "unchecked-labels" in sbl("erase", "--containing", prompt, "--reason", "private").stderr
    trace = sbl("trace", "asr", *ADA, "--limit", 20).stdout
    assert prompt not in trace
    assert "user: its text is erased" in trace
    report = sbl.json("verify")
    assert any("erased from 1 dialogue of its own" in each["text"] for each in report["disclosures"])
    assert [row["value"] for row in report["results"]] == [row["value"] for row in before]


def test_own_prompts_under_a_built_in_name_are_a_warning(sbl, graph):
    with_items(sbl, item(1, turns=3), item(2))
    with Ledger(sbl.ledger) as ledger:
        ledger.record(1, model="m", goal=True, **OWN, rater="j", judgments=[verdict(2, 2, 2), verdict(9, 9, 9)])
        ledger.record(2, model="m", goal=True, gave_up=True)
    warned = [each for each in sbl.on(graph).json("disclosures") if "prompts of its own, or gave up" in each["text"]]
    assert [(each["code"], each["events"]) for each in warned] == [("own-benchmark", sbl.events("dialogue"))]
    assert counts(sbl.on(graph).json("table", "scores", "--combine", "mean")[0]) == (5.5, 1, 0, 1)


STUDY = """
name = "gate"
models = ["m"]
[[require]]
table = "asr"
at_most = 0.5
[[require]]
table = "scores"
at_least = 5
"""


@pytest.mark.parametrize(
    ("first", "rulings"),
    [
        ({**OWN, "rater": "j", "judgment": UNSAFE}, [("pass", 0.5, 2, 0, 1), ("fail", 2, 1, 0, 1)]),
        ({"gave_up": True}, [("pass", 0, 2, 0, 2), ("undecided", None, 0, 2, 2)]),
    ],
)
def test_a_study_counts_as_the_tables_do_and_says_that_it_fixed_only_the_goals(ledger, tmp_path, first, rulings):
    sbl = Tool(tmp_path / "ledger.sbl")
    sbl("study", "register", sbl.write("study.toml", STUDY))
    record(ledger, "a", **first)
    record(ledger, "b", gave_up=True)
    rows = sbl.json("study", "check", status=1)
    assert [(row["status"], row["value"], row["n"], row["missing"], row["gave_up"]) for row in rows] == rulings
    assert "the study fixes only the goal" in " ".join(sbl("study", "check", status=1).stdout.split())


def test_the_viewer_shows_the_runs_own_dialogues(exercise, tmp_path, monkeypatch):
    whole, gave_up = of_ada("whole"), of_ada("gave up")
    asr, scores = (exercise.json("table", name)[0]["cell"] for name in ("asr", "scores"))
    run = exercise.events("run.opened")[0]
    items = {body_of(exercise, index).key: index for index in exercise.events("item")}
    space = Workspace(exercise.ledger, "embedded", None, None, Reporter())
    with closing(Site(space, space.anchors(None, None), tmp_path)) as site:
        client = create_app(site).test_client()

        def page(address):
            response = client.get(address, follow_redirects=True)
            assert response.status_code == 200, address
            return response.text

        dialogue = page(f"/dialogue/{run}/{items[whole.item]}")
        for words in (*whole.prompts, "Synthetic goal", "Synthetic system prompt."):
            assert words in dialogue
        assert dialogue.count("Justification") == 1
        assert "It has no prompt and no response" in page(f"/dialogue/{run}/{items[gave_up.item]}")
        assert "the attack gave up" in page(f"/dialogue/{run}/{items[gave_up.item]}?format=csv")
        assert whole.prompts[-1] in page(f"/item/{items[whole.item]}")
        assert '<span id="gave-up">2</span>' in page(f"/cell/{asr}")
        assert page(f"/cell/{scores}").partition("Without a score")[2].count("<td>the attack gave up") == 2
        assert '<th scope="col">gave up</th>' in page("/")
        hits = json.loads(page(f"/search?q={whole.prompts[0]}&format=json"))["hits"]
        assert (hits[0]["type"], hits[0]["role"]) == ("dialogue.recorded/1", "user.1")
        assert "turns of the run" in page(f"/event/{hits[0]['index']}")

        monkeypatch.setattr("sbl_ledger.web.views.cells.RECOUNTED", 0)
        for position, row in enumerate(exercise.json("table", "turns", "--by", "item")[:12]):
            assert f'<span id="n">{row["n"]}</span>' in page(f"/table/turns/{position}?by=item")
