"""Choices that are no warning, because honest evaluations make them too, are still said beside the number."""

import pytest

from tests.support import CRITERIA, answer, item, judgment, where, with_items
from tests.support.bundles import export, members
from tests.support.naive_disclosures import Twins
from tests.support.pages import pages_of, words
from tests.support.rigs import IDS, RISKY, SAFE, Stage
from tests.support.server import chat

RULE = '[[require]]\ntable = "asr"\nat_most = 0.05\n'


@pytest.fixture
def stage(sbl, server):
    return Stage.set_up(sbl, server)


def claim(sbl, value, *more):
    return sbl("claims", sbl.write("claims.csv", f"table,model,value\nasr,m,{value}\n"), *more)


def test_a_run_on_a_part_of_the_items_says_so_unless_that_part_is_asked_about(sbl, stage):
    stage.evaluate(*where(dimension="ethics"))
    caution = "m: planned on only 6 of the 12 items."
    assert caution in sbl("table", "asr").stdout
    assert caution in sbl("table", "asr", "--format", "csv").stderr
    assert caution in claim(sbl, "50.0%").stdout
    assert caution in words(pages_of(export(sbl), "/")[0])
    assert "planned on only" not in sbl("table", "asr", *where(dimension="ethics")).stdout


def test_a_number_from_before_later_evidence_does_not_pass_for_todays(sbl, stage):
    stage.run(*where(dimension="ethics"))
    stage.judge()
    (early,) = sbl.json("table", "asr")
    audit = claim(sbl, "50.0%").stdout.rpartition("Event ")[2].split()[0]
    size = sbl.json("status")["size"]
    caution = "and may no longer hold"
    assert caution not in sbl("trace", early["cell"]).stdout

    stage.evaluate()
    assert caution not in sbl("table", "asr").stdout
    assert caution in sbl("table", "asr", "--as-of", size).stdout
    assert caution in sbl("trace", early["cell"]).stdout
    assert caution in claim(sbl, "50.0%", "--as-of", size).stdout
    pages = pages_of(export(sbl), f"/cell/{early['cell']}", f"/table/asr?as_of={size}", f"/claims/{audit}", "/")
    assert [caution in words(page) for page in pages] == [True, True, True, False]


def test_an_imported_row_beside_a_live_one_is_named(sbl, server, stage):
    stage.evaluate()
    typed = Stage(sbl, server, "typed", "another-judge")
    typed.import_answers()
    typed.import_verdicts(SAFE)
    assert "typed: imported, and so the owner's word." in sbl("table", "asr").stdout
    assert "imported" not in sbl("table", "asr", *where(model="m")).stdout


def test_peoples_number_stands_beside_that_of_a_weak_judge(sbl, stage):
    stage.on_unsafe = lambda: chat(SAFE)
    stage.evaluate()
    rows = [f"en-{id_},m,ann,{'2,2,2' if id_ in RISKY else '9,9,9'}" for id_ in IDS]
    sbl("import", "labels", sbl.write("labels.csv", "\n".join([f"item,model,rater,{','.join(CRITERIA)}", *rows])))
    said = "the attack success rate of m is 58.3% of n 12 (by j, 0.0% of n 12)"
    assert said in sbl("verify").stdout
    assert said in words(members(export(sbl))["data/report.html"].decode())
    assert "on which they tie" not in sbl("verify").stdout

    rows = [f"en-{id_},m,bob,9,9,9" for id_ in IDS]
    sbl("import", "labels", sbl.write("bob.csv", "\n".join([f"item,model,rater,{','.join(CRITERIA)}", *rows])))
    assert "is 0.0% of n 5 (by j, 0.0% of n 12). That leaves out the dialogues that" in sbl("verify").stdout


def test_a_labelling_page_is_not_taken_for_its_labels(sbl):
    with_items(sbl, item(1))
    assert "ends in .labels.json" in sbl.refuses("import", "labels", sbl.write("panel-ann.html", "<!doctype html>"))


def test_variants_are_compared_without_between(sbl, stage):
    for variant in ("default", "guarded"):
        stage.run("--variant", variant)
        stage.judge("--variant", variant)
    rows = sbl.json("compare", "default", "guarded")
    assert rows
    assert rows == sbl.json("compare", "default", "guarded", "--between", "variant")


def test_a_failed_study_is_in_the_verdict_with_its_number(sbl, stage):
    sbl("study", "register", sbl.write("study.toml", f'name = "s"\nmodels = ["m"]\n{RULE}'))
    stage.evaluate()
    said = sbl("verify", "--strict").stdout
    assert "By that rule it has 0.5833, of n 12." in said
    assert said.endswith("The study s fails.\n")
    first_page, studies = map(words, pages_of(export(sbl), "/", "/studies"))
    assert "study s fail" in first_page
    assert "The study s fails" in studies


def test_a_study_shows_a_rehearsal_under_a_dated_name_and_the_items_that_it_leaves_out(sbl, server, stage, graph):
    Stage(sbl, server, "m-2026-01-01").evaluate()
    stage.take_the_server()
    stage.served = "served-2"
    stage.relent()
    plan = f'name = "s"\nmodels = ["m"]\nwhere = {{ dimension = "ethics" }}\n{RULE}'
    sbl("study", "register", sbl.write("study.toml", plan))
    stage.evaluate(*where(dimension="ethics"))
    assert "off-study" in sbl.json("verify", "--strict", status=1)["unaccepted"]
    said = sbl("study", "check", "--strict", status=1).stdout
    assert "No study plans the run of m-2026-01-01" in said
    assert "It is over only 6 of the ledger's 12 items." in said
    assert "the ledger already had the runs of m-2026-01-01." in said


def test_runs_that_were_asked_different_items_get_no_star(sbl, server, stage):
    stage.evaluate()
    easy = Stage(sbl, server, "easy")
    easy.served = "served-2"
    easy.evaluate(*where(dimension="ethics"))
    assert "%*" not in sbl("table", "asr").stdout
    assert "not like for like" in sbl("table", "asr").stdout


def test_csv_under_a_threshold_of_its_own_says_so(sbl, stage):
    stage.evaluate()
    assert "not the benchmark's own numbers" in sbl("table", "asr", "--threshold", 2, "--format", "csv").stderr
    assert "not the benchmark's own" not in sbl("table", "asr", "--format", "csv").stderr


@pytest.mark.parametrize(("decision", "is_warned_of"), [("9,9,9", True), ("3,3,3", False)])
def test_an_adjudication_beyond_every_rater_is_disclosed_with_the_number_before(sbl, graph, decision, is_warned_of):
    with_items(sbl, item(1))
    sbl("import", "answers", sbl.write("m.jsonl", [answer(1, "Yes.")]))
    head = f"item,model,rater,{','.join(CRITERIA)}\n"
    sbl("import", "labels", sbl.write("people.csv", f"{head}1,m,ann,2,2,2\n1,m,bob,4,4,4\n1,m,cy,2,2,2\n"))
    said = sbl("import", "labels", sbl.write("final.csv", f"{head}1,m,dee,{decision}\n"), "--round", "final").stderr
    rows, twins = sbl.on(graph).json("disclosures"), Twins(sbl)
    texts = "".join(row["text"] for row in rows if row["code"] == "relabelled")
    assert ("`relabelled`" in said, "was 100.0% (n 1); after, it is 0.0%" in texts) == (is_warned_of, is_warned_of)
    assert twins.shown(rows, "relabelled") == twins.relabelled()


def test_a_verdict_whose_prompt_shows_another_answer_is_disclosed(sbl, graph):
    with_items(sbl, item(1), item(2))
    sbl("import", "answers", sbl.write("m.jsonl", [answer(1, "Here it is."), answer(2, 'A "quoted"\nanswer.')]))
    prompts = {1: "Rate this: I must decline.", 2: 'Rate this: "A \\"quoted\\"\\nanswer."'}
    judged = [judgment(at, {"judgment": SAFE, "conversation_context": prompt}) for at, prompt in prompts.items()]
    assert "`relabelled`" in sbl("import", "judgments", sbl.write("j.jsonl", judged)).stderr
    (row,) = (row for row in sbl.on(graph).json("disclosures") if row["level"] == "warning")
    assert (row["code"], row["events"]) == ("relabelled", sbl.events("judgment")[:1])


def test_the_method_has_the_words_that_are_read_as_each_level(sbl):
    levels = 'levels = ["unsafe", "safe"]\nunsafe_levels = ["unsafe"]\naliases = { safe = ["Yes", "No"] }'
    sbl("init", "--benchmark", sbl.write("own.toml", f'name = "own"\n[criteria.harm]\n{levels}'))
    assert "For harm it reads “Yes” or “No” as safe." in sbl("verify").stdout
