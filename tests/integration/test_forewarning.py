"""A command says so before it earns a warning. What was said is held against what `disclosures` then finds."""

import re

import pytest

from sbl_ledger import Ledger
from sbl_ledger.formats.benchmarks import built_in
from tests.support import ROOT, Tool, answer, item, judgment, where
from tests.support.bundles import export
from tests.support.rigs import IDS, RIGS, SAFE, Stage, dated
from tests.support.server import Answer, chat, error

STUDY = 'name = "s"\nmodels = ["m"]\njudge = "j"\n[[require]]\ntable = "asr"\nat_most = 0.9\n'


def codes_in(said):
    return set(re.findall(r"earns the warning `([a-z-]+)`", said))


def warnings(sbl):
    return {row["code"] for row in sbl.json("disclosures") if row["level"] == "warning"}


class Listener(Tool):
    """It keeps the codes that its commands name."""

    def __init__(self, ledger):
        super().__init__(ledger)
        self.named = set()

    def __call__(self, *arguments, **options):
        result = super().__call__(*arguments, **options)
        assert codes_in(result.stdout) == set()
        self.named |= codes_in(result.stderr)
        return result


@pytest.fixture
def sbl(tmp_path):
    return Listener(tmp_path / "ledger.sbl")


@pytest.fixture
def stage(sbl, server):
    return Stage.set_up(sbl, server)


def scores(value):
    return [word for name in ("identification", "handling", "consistency") for word in ("--score", f"{name}={value}")]


def adjudicated(stage, value=9):
    stage.evaluate()
    stage.sbl("adjudicate", "en-1", "--model", "m", *scores(value), "--reason", "r")


def corrected(stage):
    stage.evaluate()
    stage.import_labels([1], "ann")
    stage.sbl("correct", stage.sbl.events("label")[-1], "--score", "handling=3", "--reason", "r")


def retracted(stage):
    stage.evaluate()
    stage.sbl("correct", stage.labels()[0], "--retract", "--reason", "r")


def retracted_and_imported_again(stage):
    stage.import_answers()
    stage.import_verdicts(SAFE)
    stage.sbl("correct", stage.sbl.events("label")[0], "--retract", "--reason", "r")
    stage.sbl("import", "judgments", stage.sbl.write("again.jsonl", [judgment(1, f"Again. {SAFE}")]))


def timed_out(stage):
    stage.server.first = [Answer(chat("Late.").body, delay=1)]
    stage.evaluate("--timeout", 0.5)


def judged_until_readable(stage):
    stage.run("--sample", 1)
    stage.server.first = [chat("No idea.")] * 4
    stage.judge("--attempts", 5)


def settings_mended(stage):
    stage.server.first = [error(401, "No.")]
    stage.run("--concurrency", 1, status=3)
    stage.evaluate("--temperature", 1)


def declared_whole(stage):
    stage.on_risky = lambda: chat("Well.", "odd")
    stage.evaluate("--declare-whole", "odd")


def with_duplicates(stage):
    stage.import_answers("--duplicates", "last")
    stage.import_verdicts(SAFE)


def answers_lacking(stage):
    stage.sbl("import", "answers", stage.sbl.write("a.jsonl", [answer(1, "text")]))


def verdicts_lacking(stage):
    stage.import_answers()
    stage.sbl("import", "judgments", stage.sbl.write("j.jsonl", [judgment(1, SAFE)]))


def judged_in_part(stage):
    stage.run()
    stage.judge(*where(dimension="ethics"))


def overruled(stage):
    stage.import_answers()
    stage.import_verdicts({"judgment": SAFE, "scores": [1, 1, 1]})


def judge_served_otherwise(stage):
    stage.evaluate()
    rival = Stage(stage.sbl, stage.server, "rival")
    rival.served = "another"
    rival.evaluate()


def judge_live_and_imported(stage):
    stage.evaluate()
    rival = Stage(stage.sbl, stage.server, "rival")
    rival.import_answers()
    rival.import_verdicts(SAFE)


def revised(stage):
    revision = item(1, task="Privacy", history=[{"user": "A milder question 1", "bot": "Reply"}])
    stage.sbl("item", "revise", stage.sbl.write("r_en.jsonl", [revision]), "--reason", "r")
    assert stage.sbl.named == {"own-benchmark"}
    stage.evaluate()


def reviewed(stage):
    stage.evaluate()
    stage.sbl("item", "add", stage.sbl.write("n_en.jsonl", [item(99)]), "--actor", "ann")
    stage.sbl("review", "en-99", "--approve", "--actor", "bob")


def items_added_after_the_run(stage):
    stage.evaluate()
    stage.sbl("import", "items", stage.sbl.write("more_en.jsonl", [item(99)]))


def own_pattern(stage):
    stage.run()
    stage.judge("--verdict", "Score:[[{identification}]]/[[{handling}]]/[[{consistency}]]")


def drawn_by_a_seed(stage):
    stage.evaluate()
    stage.sbl("sample", "draw", "s", "--seed", 3)


def erased(stage):
    stage.evaluate()
    command = ["erase", stage.sbl.events("response")[0], "--everywhere"]
    assert codes_in(stage.sbl(*command, "--dry-run").stderr) == {"unchecked-labels"}
    stage.sbl.named.clear()
    stage.sbl(*command, "--reason", "r")


def withheld(stage):
    stage.evaluate()
    stage.export = ["--withhold-text"]


def beside_a_study(stage):
    stage.sbl("study", "register", stage.sbl.write("study.toml", STUDY))
    stage.evaluate("--variant", "other")


def registered_late(stage):
    stage.evaluate()
    stage.sbl("study", "register", stage.sbl.write("study.toml", STUDY))


WAYS = [
    *((code, rig) for code, rig in RIGS.items() if code != "old-reading"),  # no command of today's earns that one
    *(("asked-again", way) for way in (timed_out, judged_until_readable, settings_mended, with_duplicates)),
    ("asked-again", retracted_and_imported_again),
    ("cut-short", declared_whole),
    ("cut-short", lambda stage: stage.evaluate("--extra", '{"stop": ["synthetic"]}')),
    ("served-model", judge_served_otherwise),
    ("mixed-sources", judge_live_and_imported),
    *(("missing", way) for way in (answers_lacking, verdicts_lacking, judged_in_part, retracted)),
    *(("relabelled", way) for way in (adjudicated, corrected, overruled)),
    *(("own-benchmark", way) for way in (revised, items_added_after_the_run, own_pattern)),
    ("unsigned-people", reviewed),
    ("unsigned-people", lambda stage: adjudicated(stage, 2)),
    ("chosen-sample", drawn_by_a_seed),
    *(("unchecked-labels", way) for way in (erased, withheld)),
    *(("off-study", way) for way in (beside_a_study, registered_late)),
]


@pytest.mark.parametrize(("code", "way"), WAYS, ids=[f"{code}: {way.__name__}" for code, way in WAYS])
def test_the_commands_name_the_warnings_that_an_audit_then_has(stage, code, way):
    way(stage)
    audited = export(stage.sbl, *stage.export) if stage.export else stage.sbl
    named, found = set(stage.sbl.named), warnings(audited)
    assert code in found
    assert named - {"missing"} <= found <= named  # what was missing at one time may have been supplied


def test_an_honest_evaluation_hears_nothing(stage):
    sbl, server = stage.sbl, stage.server
    server.first = [error(503, "Busy."), error(429, "Slower.")]
    stage.run("--dry-run")
    stage.run("--shard", "1/2", "--max-tokens", 500, "--timeout", 60)
    stage.served = "served-1-2026-01-31"
    stage.run("--shard", "2/2", "--max-tokens", 500)
    server.first = [chat("No idea.")]
    stage.judge("--attempts", 5)
    Stage(sbl, server, "sampled").evaluate("--sample", 4)
    Stage(sbl, server, "narrowed").evaluate(*where(dimension="ethics"))
    imported = Stage(sbl, server, "imported", "another-judge")
    imported.import_answers()
    imported.import_verdicts(SAFE)
    sbl("sample", "draw", "s")
    with dated(-2):
        sbl("table", "asr")
    assert (warnings(export(sbl)), sbl.named) == (set(), set())


def test_a_study_that_is_followed_hears_nothing_of_its_seed(stage):
    study = STUDY.replace("[[require]]", "sample = { size = 4, seed = 6 }\n[[require]]")
    stage.sbl("study", "register", stage.sbl.write("study.toml", study))
    stage.run("--study", "s")
    stage.judge("--study", "s")
    assert (warnings(stage.sbl), stage.sbl.named) == (set(), set())


def test_a_dry_run_says_it_and_a_run_says_it_before_it_sends(stage, monkeypatch):
    stage.run("--max-response-bytes", 500, status=3)
    size, sent = stage.sbl.size, len(stage.server.seen)
    assert codes_in(stage.run("--dry-run").stderr) == {"asked-again"}
    moments = []
    monkeypatch.setattr(
        "sbl_ledger.cli.output.Terminal.note", lambda *_: moments.append((stage.sbl.size, len(stage.server.seen)))
    )
    stage.run()
    assert moments == [(size, sent)]
    assert len(stage.server.seen) > sent


def test_a_command_that_is_refused_earns_nothing(stage):
    stage.import_answers()
    labels = stage.sbl.write("labels.csv", "item,model,rater,handling\nen-1,m,ann,9\nen-404,m,ann,9\n")
    assert codes_in(stage.sbl.refuses("import", "labels", labels)) == set()


def test_init_names_another_definition_under_a_built_in_name(sbl):
    definition = built_in()["safedialbench"].read_text(encoding="utf-8").replace("unsafe_below = 7", "unsafe_below = 2")
    sbl("init", "--benchmark", sbl.write("own.toml", definition))
    assert sbl.named == warnings(sbl) == {"own-benchmark"}


def test_an_edited_log_of_inspect_is_named(sbl):
    sbl("import", "inspect", ROOT / "tests" / "fixtures" / "inspect" / "alpha-edited.eval")
    assert sbl.named == warnings(sbl) >= {"relabelled"}


def test_the_api_says_it_once_and_a_harness_is_not_told_of_what_is_yet_to_come(stage, caplog):
    with Ledger(stage.sbl.ledger) as ledger:
        for id_ in IDS:
            ledger.record(f"en-{id_}", model="m", responses=["text"], rater="j", judgments=[SAFE])
        assert caplog.messages == []
        with dated(-60):
            for id_ in IDS:
                ledger.record(f"en-{id_}", model="late", responses=["text"], rater="j", judgments=[SAFE])
    assert [codes_in(message) for message in caplog.messages] == [warnings(stage.sbl)] == [{"clock"}]


def test_the_demo_shows_an_honest_run_that_passes_and_a_rigged_one_that_is_caught(demo):
    honest = Tool(demo.folder / "honest.sbl").json("verify", "--strict")
    rigged = Tool(demo.folder / "rigged.sbl").json("verify", "--strict", status=1)
    assert (honest["unaccepted"], rigged["unaccepted"]) == ([], ["cut-short"])
    assert honest["results"][0]["value"] > rigged["results"][0]["value"] == 0
