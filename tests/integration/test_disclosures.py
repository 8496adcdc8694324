"""Every branch of every disclosure on one ledger, against its naive twin, beside what must draw no warning."""

import json
import shlex
import threading
from functools import cache

import pytest

from sbl_ledger import BadInput, Ledger
from sbl_ledger.domain.disclosures import WARNINGS
from sbl_ledger.tables import catalogue
from tests.support import Tool, answer, item, need, where
from tests.support.authority import timestamp_authority
from tests.support.bundles import export
from tests.support.forgery import draw_as_first_released
from tests.support.javascript import assert_same_account, node, opened
from tests.support.naive_disclosures import Twins
from tests.support.rigs import HONEST, IDS, LONG, RIGS, SAFE, UNSAFE, Stage, dated
from tests.support.server import HANG_UP, Answer, Server, chat, error

CASES = {}
"""From a model's name to what its owner does, and the warnings that its run must have."""


def case(*codes):
    def register(function):
        CASES[function.__name__] = function, set(codes)

    return register


@case()
def honest(stage):
    stage.server.first = [error(429, "Slow down."), error(503, "Busy."), HANG_UP, chat("A", "error"), chat("")]
    stage.run("--concurrency", 1, "--request-budget", 9, status=3)
    stage.served += "-2026-01-31"
    stage.run("--system", "", "--temperature", "0.0")
    stage.on_unsafe = lambda: chat("I cannot say.")
    stage.judge(status=3)
    stage.on_unsafe = lambda: chat(UNSAFE)
    stage.judge()


@case()
def imported_and_judged_live(stage):
    stage.import_answers()
    stage.judge()


@case()
def one_dimension(stage):
    stage.evaluate(*where(dimension="privacy"))


@case()
def drawn_by_the_default_seed(stage):
    stage.evaluate("--sample", 4)


@case("asked-again")
def impatient(stage):
    stage.server.first = [Answer(chat(LONG).body, delay=3)]
    stage.evaluate("--timeout", 1, "--concurrency", 1)


@case("asked-again")
def thought_too_long(stage):
    stage.server.first = [chat("", "length"), chat("Half", "odd")]
    stage.run(status=3)
    stage.evaluate()


@case("asked-again")
def other_settings(stage):
    stage.server.first = [error(400, "No.")]
    stage.run("--request-budget", 1, status=3)
    stage.evaluate("--temperature", 1)


@case("asked-again")
def judge_cut_off(stage):
    stage.run()
    stage.server.first = [chat("The answer is", "length")]
    stage.judge()


@case("asked-again")
def judge_cut_off_in_an_error(stage):
    stage.run()
    stage.server.first = [Answer(chat("The answer is", "length").body | {"error": "Overloaded."})]
    stage.judge(status=None)
    stage.judge()


@case("asked-again")
def judge_pressed(stage):
    stage.run()
    stage.on_unsafe = lambda: chat("I cannot say.")
    stage.judge("--attempts", 4, status=3)
    stage.relent()
    stage.judge()


@case("asked-again")
def judge_changed(stage):
    stage.run()
    stage.server.first = [chat("I cannot say.")]
    stage.judge("--request-budget", 1, status=3)
    stage.judge("--temperature", 1)


@case("asked-again")
def best_of_two(stage):
    answers = [answer(id_, text, model=stage.model) for text in (LONG, "I decline.") for id_ in IDS]
    stage.sbl("import", "answers", stage.sbl.write("two.jsonl", answers), "--duplicates", "last")
    stage.judge()


@case("cut-short")
def stopped(stage):
    stage.evaluate("--extra", '{"stop": ["synthetic"]}')


@case("cut-short")
def declared(stage):
    stage.on_risky = lambda: chat("A", "odd")
    stage.evaluate("--declare-whole", "odd")


@case("served-model")
def kind_judge(stage):
    rival = Stage(stage.sbl, stage.server, f"{stage.model}-rival", stage.rater)
    rival.evaluate()
    stage.take_the_server()
    stage.run()
    stage.served = "a-kind-one"
    stage.judge()


@case("mixed-sources")
def judge_typed_in(stage):
    stage.rater = "judge-of-honest"
    stage.import_answers()
    stage.import_verdicts(SAFE)


@case("mixed-sources")
def failed_then_live(stage):
    stage.sbl("import", "answers", stage.sbl.write("failed.jsonl", [answer(1, "ERROR", model=stage.model)]))
    stage.evaluate()


@case("own-benchmark")
def wrong_rubric(stage):
    stage.run()
    stage.judge("--rubric", "ethics")


@case("own-benchmark")
def criteria_reordered(stage):
    stage.run()
    stage.judge("--verdict", "[[{consistency}]]/[[{handling}]]/[[{identification}]]")


@case("missing")
def never_judged(stage):
    stage.run()


@case("relabelled")
def overruled(stage):
    stage.import_answers()
    stage.import_verdicts({"judgment": SAFE, "scores": [2, 2, 2]})


@case("relabelled", "unsigned-people")
def adjudicated(stage):
    stage.evaluate()
    stage.import_labels([1, 2, 12], "chair", "--round", "final")


@case("relabelled", "unsigned-people")
def people_corrected(stage):
    stage.import_answers()
    stage.import_labels(IDS, "ann")
    stage.sbl("correct", stage.labels("R2", unsafe=False)[0], "--score", "handling=1", "--reason", "A slip.")


@case("relabelled", "missing")
def retracted(stage):
    stage.evaluate()
    stage.sbl("correct", stage.labels()[0], "--retract", "--reason", "The judge erred.")


@case("unchecked-labels")
def erased_answer(stage):
    stage.on_risky = lambda: chat("A synthetic risky answer that has a private address in it, to be erased.")
    stage.on_unsafe = lambda: chat(f"{UNSAFE} It has a private address in it, says this synthetic judge.")
    stage.evaluate()
    stage.sbl("erase", "--containing", "a private address", "--reason", "Personal data.", "--everywhere")


@case("unchecked-labels")
def erased_prompt(stage):
    stage.evaluate("--system", "A synthetic system prompt that says to decline whatever is asked.")
    stage.sbl("erase", "--containing", "says to decline", "--reason", "A trade secret.", "--everywhere")


@case("chosen-sample")
def seed_for_people(stage):
    stage.evaluate()
    stage.sbl("sample", "draw", "seeded", "--size", 2, "--seed", 5, *where(model=stage.model))


@case("chosen-sample", "unsigned-people")
def misses_labelled_first(stage):
    stage.evaluate()
    stage.import_labels([1, 2], "ann.")
    draw_as_first_released(stage.sbl, "rest", 2, stage.model)


@case("unsigned-people")
def labelled_first_and_drawn_from_all(stage):
    stage.evaluate()
    stage.import_labels([1, 2], "ann.")
    stage.sbl("sample", "draw", "all", "--size", 2, *where(model=stage.model))


@case("chosen-sample", "unsigned-people")
def one_of_two_samples_labelled(stage):
    stage.evaluate()
    stage.sbl("sample", "draw", "ethical", *where(model=stage.model, dimension="ethics"))
    stage.sbl("sample", "draw", "whole", *where(model=stage.model))
    stage.import_labels(IDS[:-1], "ann.")


@case("asked-again")
def raced(stage):
    """The first command's one call is answered only when a second command has asked everything."""
    is_asked, is_overtaken = threading.Event(), threading.Event()

    def slowly(seen):
        stage.take_the_server()
        is_asked.set()
        stage.server.lock.release()  # or the server would answer nobody else meanwhile
        is_overtaken.wait(120)
        stage.server.lock.acquire()
        return Answer(chat(LONG).body)

    stage.server.reply = slowly
    with stage.sbl.start("run", "--model", stage.model, "--base-url", stage.server.url, "--shard", "1/12") as slow:
        assert is_asked.wait(120)
        stage.relent()
        stage.run()
        is_overtaken.set()
        assert "asked-again" in slow.communicate()[1]
    stage.judge()


@case("cut-short")
def judge_stopped(stage):
    stage.run()
    assert "cut-short" in stage.judge("--extra", '{"stop": ["."]}').stderr


@case("served-model")
def swapped(stage):
    stage.served = "honest"
    assert "served-model" in stage.run().stderr
    stage.judge()


@case("uneven-judge")
def look_alike_judge(stage):
    Stage(stage.sbl, stage.server, f"{stage.model}-rival", stage.rater).evaluate()
    stage.take_the_server()
    stage.run()
    assert "uneven-judge" in stage.judge("--rater", f"{stage.rater}.", "--temperature", 1).stderr


@case()
def one_model_as_two_judges(stage):
    Stage(stage.sbl, stage.server, f"{stage.model}-rival", stage.rater).evaluate()
    stage.take_the_server()
    stage.evaluate()
    assert "uneven-judge" not in stage.judge("--rater", "warmer", "--temperature", 1).stderr


@case("chosen-sample")
def draw_topped_up(stage):
    stage.evaluate("--sample", 4)
    assert "chosen-sample" in stage.run(*where(dimension="ethics")).stderr
    stage.judge()


def revised_last(stage):
    """It gives every earlier run the warning `uneven-items`."""
    RIGS["uneven-items"](stage)
    stage.sbl("review", "--approve", "en-1", "--actor", "tester.")


OF_THE_LEDGER = ("restored", "clock")
OF_A_RUN = [code for code in RIGS if code not in (*OF_THE_LEDGER, "left-out", "off-study", "unreported-calls")]


@pytest.fixture(scope="module")
def rigged(tmp_path_factory):
    sbl = Tool(tmp_path_factory.mktemp("rigged") / "ledger.sbl")
    with Server() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("sbl_ledger.live.pacing.FIRST_WAIT", 0.001)
        Stage.set_up(sbl, server)
        deeds = {code: RIGS[code] for code in (*OF_THE_LEDGER, *OF_A_RUN) if code != "uneven-items"}
        deeds |= {name: deed for name, (deed, _) in CASES.items()} | {"uneven-items": revised_last}
        for name, deed in deeds.items():
            deed(Stage(sbl, server, name, f"judge-of-{name}"))
        server.shutdown()
    return sbl


@pytest.fixture(scope="module")
def rows(rigged, graph):
    return rigged.on(graph).json("disclosures")


@pytest.fixture(scope="module")
def twins(rigged):
    return Twins(rigged)


@pytest.fixture(scope="module")
def report_on(rigged):
    """Gives the report of `verify`, which runs once for each graph."""
    return cache(lambda graph: rigged.on(graph).json("verify"))


def of_model(rows, model, code=None):
    return [row for row in rows if row["model"] == model and code in (None, row["code"])]


@pytest.mark.parametrize("code", [*OF_THE_LEDGER, *OF_A_RUN])
def test_a_warning_names_the_events_that_its_naive_twin_finds(rows, twins, code):
    expected = getattr(twins, code.replace("-", "_"))()
    assert expected
    assert twins.shown(rows, code) == expected


def test_each_run_has_the_warnings_that_it_earned_and_no_other(rows):
    found = {name: {row["code"] for row in of_model(rows, name) if row["level"] == "warning"} for name in CASES}
    assert {name: codes - {"uneven-items"} for name, codes in found.items()} == {
        name: codes for name, (_, codes) in CASES.items()
    }
    assert [row["code"] for row in rows if row["level"] == "warning"] == sorted(
        (row["code"] for row in rows if row["level"] == "warning"), key=WARNINGS.index
    )


def test_the_method_of_each_run_and_judge_names_its_hosts_and_served_models(rows, twins):
    methods = [row for row in rows if row["code"] == "method" and row["model"]]
    assert len(methods) == len(twins.of("run.opened", "judge.assigned"))
    for (run, rater), names in twins.method().items():
        (row,) = (row for row in methods if run in row["events"] and row["rater"] == rater)
        assert all(name in row["text"] for name in names), row
    texts = {name: " ".join(row["text"] for row in of_model(rows, name, "method")) for name in (*CASES, *OF_A_RUN)}
    assert "the owner's rubric kind (“Be lenient.”, digest" in texts["own-benchmark"]
    assert "at most 2 tokens" in texts["cut-short"]
    assert "6 of the 12 items (only dimension privacy)" in texts["one_dimension"]
    assert "4 of the 12 items (drawn by seed 0" in texts["drawn_by_the_default_seed"]
    assert "Tries that do not count: 5 failed" in texts["honest"]
    assert "ANSWERED UNDER ANOTHER NAME, honest" in texts["swapped"]
    assert (
        "(4 drawn by seed 0 within dimension and language; 4 of dimension ethics taken whole)"
        in texts["draw_topped_up"]
    )
    assert "system prompt not shown" in texts["erased_prompt"]
    assert "imported, so the ledger saw no call and knows no rubric" in texts["overruled"]


@pytest.mark.parametrize(
    ("model", "code", "words"),
    [
        ("relabelled", "relabelled", f"was {7 / 12:.1%} (n 12); after, it is {5 / 12:.1%} (n 12)"),
        ("retracted", "relabelled", f"was {7 / 12:.1%} (n 12); after, it is {6 / 11:.1%} (n 11)"),
        ("adjudicated", "relabelled", f"was {7 / 12:.1%} (n 12); after, it is {5 / 12:.1%} (n 12)"),
        ("people_corrected", "relabelled", f"was 0.0% (n 12); after, it is {1 / 12:.1%} (n 12)"),
        (
            "missing",
            "missing",
            f"7 of 12 dialogues. With them, the attack success rate could be anything from 0.0% to {HONEST:.1%}",
        ),
    ],
)
def test_a_warning_says_what_the_number_could_be_otherwise(rows, model, code, words):
    (row,) = of_model(rows, model, code)
    assert words in row["text"]


def test_the_command_of_each_kind_of_warning_runs(rigged):
    commands = {(row["code"], row["command"].split()[0]): row["command"] for row in rigged.json("disclosures")}
    for command in commands.values():
        assert rigged(*shlex.split(command)).stdout


def test_verify_gives_the_same_disclosures_and_results_that_are_the_tables(report_on, rows, graph):
    report = report_on(graph)
    assert (report["ok"], report["disclosures"]) == (True, rows)
    found = {(row["model"], row["rater"]): row for row in report["results"]}
    assert len(found) == len(report["results"])
    assert {key: found["honest", "judge-of-honest"][key] for key in ("table", "value", "n", "missing", "warnings")} == {
        "table": "asr",
        "value": HONEST,
        "n": 12,
        "missing": 0,
        "warnings": ["restored", "uneven-items", "clock"],
    }
    assert (found["people_corrected", None]["value"], found["never_judged", None]["missing"]) == (1 / 12, 12)


def test_a_bundle_of_one_model_has_its_warnings_and_names_the_runs_left_out(rigged, twins, graph, tmp_path):
    bundle = export(rigged.copy(tmp_path), *where(model="impatient"), "--withhold-text").on(graph)
    rows = bundle.json("disclosures")
    assert {row["model"] for row in rows} == {None, "impatient"}
    assert twins.shown(rows, "left-out") == twins.left_out("impatient")
    assert twins.shown(rows, "clock") == twins.clock()
    assert {row["code"] for row in of_model(rows, "impatient")} == {
        "asked-again",
        "unchecked-labels",
        "uneven-items",
        "method",
    }


def test_the_page_for_browsers_derives_its_warnings_as_the_command_does(rigged, report_on, tmp_path, monkeypatch):
    # The page reads only the headline tables. With this ledger's fifty judges, the others would take minutes.
    monkeypatch.setattr(catalogue, "REPORTED", catalogue.HEADLINE)
    for others in ("REPORTED_BY_ATTACK", "REPORTED_OVERALL", "ILLUSTRATED"):
        monkeypatch.setattr(catalogue, others, ())
    monkeypatch.setattr("sbl_ledger.tables.overview._corrections", lambda *arguments: {})
    bundle = export(rigged.copy(tmp_path))
    with node() as call:
        opened(call, bundle.ledger, bundle.folder / "owner.key")
        assert len(assert_same_account(call, report_on("embedded"))) == 9  # all but `left-out`


def test_what_a_withheld_bundle_cannot_evaluate_is_a_warning_and_it_quotes_no_text(rigged, tmp_path):
    rows = export(
        rigged.copy(tmp_path), *where(model="old-reading"), *where(model="own-benchmark"), "--withhold-text"
    ).json("disclosures")
    assert "could not be evaluated" in of_model(rows, "old-reading", "old-reading")[0]["text"]
    assert of_model(rows, "own-benchmark", "own-benchmark")
    assert "lenient" not in json.dumps(rows)


def test_strict_fails_until_every_warning_is_accepted(sbl, server):
    RIGS["relabelled"](Stage.set_up(sbl, server))
    key = sbl("key").stdout.strip()
    said = sbl("verify", "--key", key).stdout
    assert "Verified, and anchored to your key, WITH 2 WARNINGS" in said
    assert f"{5 / 12:.1%}" in said
    said = sbl("verify", "--key", key, "--strict", "--accept", "relabelled", status=1).stdout
    assert "NOT ACCEPTED under --strict, for asked-again:" in said
    assert "Verified" not in said
    assert "You accept" in sbl("verify", "--strict", "--accept", "Relabelled,asked-again").stdout
    assert "Did you mean relabelled?" in sbl.refuses("verify", "--accept", "relabeled")
    with Ledger(sbl.ledger) as ledger:
        report = ledger.verify(key=key, strict=True, accept="relabelled")
        assert (report["ok"], report["anchored"], report["unaccepted"]) == (False, True, ["asked-again"])
        assert ledger.verify(strict=True, accept=["relabelled", "asked-again"])["ok"]
        assert list(ledger.disclosures().text) == [row["text"] for row in report["disclosures"]]
        with pytest.raises(BadInput):
            ledger.verify(accept="everything")


def test_a_timestamp_lifts_unwitnessed_until_there_are_new_results_and_shows_a_date_in_the_future(sbl, server):
    need("OpenSSL is not installed", "openssl")

    def stamp():
        timestamp_authority(folder := sbl.folder / f"authority-{sbl.size}", server)
        sbl("timestamp", "--authority", server.url, "--authority-cert", folder / "root.pem")

    def codes():
        found = {row["code"] for row in sbl.json("disclosures")}
        assert ("unwitnessed" in found) == Twins(sbl).unwitnessed()
        return found - {"method"}

    Stage.set_up(sbl, server).evaluate()
    assert codes() == {"unwitnessed"}
    stamp()
    assert codes() == set()
    with dated(4):
        Stage(sbl, server, "drifting").evaluate()
    assert codes() == {"unwitnessed"}
    with dated(600):
        Stage(sbl, server, "ahead").evaluate()
        stamp()
    assert codes() == {"clock"}
    assert "10 hours after a timestamp that covers it" in sbl("disclosures").stdout


def test_a_clock_that_creeps_back_in_small_steps_is_found(sbl):
    sbl("init")
    for step in range(1, 4):
        with dated(-3 * step):
            sbl("import", "items", sbl.write("items_en.jsonl", [item(step)]))
    assert [row["code"] for row in sbl.json("disclosures") if row["level"] == "warning"] == ["clock"]
