"""Someone who has the key signs what the rules would refuse."""

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import text_name
from tests.support import Tool, answer, item, judgment, problems, verdict, where
from tests.support.forgery import body_of, changed, forge

REPLY = verdict(2, 3, 2)


class Scene:
    """Item 1 is answered and labelled, item 2 only answered, item 3 only planned, and item 4 not even that."""

    def __init__(self, sbl):
        sbl("init")
        sbl("import", "items", sbl.write("zh.jsonl", map(item, (1, 2, 3))))
        sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "a"), answer(2, "b")]))
        sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, REPLY)]))
        sbl("import", "items", sbl.write("zh.jsonl", [item(4)]))
        sbl("table", "asr")
        self.sbl, self.items, self.next = sbl, sbl.events("item"), sbl.size
        for kind in ("item", "run.opened", "run.planned", "judge", "response", "judgment", "label", "metric"):
            setattr(self, kind.replace("run.", ""), body_of(sbl, sbl.events(kind)[0]))
        second = sbl.events("response")[1]
        self.second_judgment = changed(self.judgment, item=self.items[1], response=second)
        self.second_label = changed(self.label, item=self.items[1], responses=[second], judgment=self.next)


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(Tool(tmp_path_factory.mktemp("scene") / "ledger.sbl"))


class OtherScope(ev.ResponseRecorded):
    def scope(self, index):
        return "cross"


def as_person(label, **members):
    return changed(label, **{"round": "R2", "judgment": None, "parser": None, **members})


FORGERIES = {
    "a label that contradicts its reply": (
        lambda s: [s.second_judgment, changed(s.second_label, scores=dict.fromkeys(s.label.scores, 1000))],
        "the label says consistency 10, handling 10, identification 10, but the judge's raw reply",
    ),
    "a label with a false flag": (lambda s: [s.second_judgment, changed(s.second_label, flag="kept")], "flag"),
    "a label moved to another response": (
        lambda s: [s.second_judgment, changed(s.label, judgment=s.next, rater="k")],
        "same response",
    ),
    "a label without a judgment": (lambda s: [s.second_label], "does not directly follow"),
    "a bad verdict called unreadable": (lambda s: [changed(s.second_judgment, outcome="unreadable")], "but is read"),
    "a bad verdict left without its label": (lambda s: [s.second_judgment], "its label does not follow"),
    "a second verdict": (lambda s: [s.judgment], "has labelled response"),
    "a verdict by no judge": (lambda s: [changed(s.second_judgment, rater="k")], "is not a judge"),
    "a bad answer called a failed call": (
        lambda s: [changed(s.response, item=s.items[2], outcome="failed")],
        "its text says otherwise",
    ),
    "a second answer": (lambda s: [s.response], "has a response already"),
    "an answer outside the plan": (lambda s: [changed(s.response, item=s.items[3])], "not an item in the plan"),
    "an answer to no turn": (lambda s: [changed(s.response, turn=2)], "has no turn 2"),
    "an answer in another scope": (
        lambda s: [OtherScope(**dict(changed(s.response, item=s.items[2])))],
        "its scope is cross",
    ),
    "an answer from no file": (
        lambda s: [changed(s.response, source=ev.Source(file="0" * 64, line=1))],
        "never recorded",
    ),
    "a score off the scale": (lambda s: [as_person(s.label, scores={"handling": 1100})], "11 is not a possible score"),
    "a label on no response": (lambda s: [as_person(s.label, responses=[1])], "does not name the answered responses"),
    "two adjudications": (
        lambda s: [as_person(s.label, round="final", rater=name) for name in "ab"],
        "has such a label",
    ),
    "a label by no rater": (lambda s: [as_person(s.label)], "is not a rater"),
    "an item again": (lambda s: [s.item], "in the ledger already"),
    "an undefined facet value": (
        lambda s: [changed(s.item, key="x", facets={**s.item.facets, "attack": "x"})],
        "no attack",
    ),
    "a run again": (lambda s: [s.opened], "open already"),
    "a plan again": (lambda s: [s.planned], "planned already"),
    "a judge with an unknown parser": (lambda s: [changed(s.judge, rater="k", parser=99)], "no verdict parser 99"),
    "a metric from the future": (lambda s: [changed(s.metric, size=10**6)], "claims to have seen"),
    "a retraction of a label": (
        lambda s: [ev.MetricRetracted(metric=1, blobs={"reason": text_name(REPLY)})],
        "not a metric",
    ),
}


def test_what_the_rules_allow_verifies_however_it_was_appended(scene, tmp_path):
    sbl = scene.sbl.copy(tmp_path)
    forge(sbl, scene.second_judgment, scene.second_label)
    assert sbl.json("verify")["ok"]


@pytest.mark.parametrize("case", FORGERIES)
def test_a_signed_event_that_breaks_a_rule_is_named(scene, tmp_path, case):
    sbl, (make, cause) = scene.sbl.copy(tmp_path), FORGERIES[case]
    forge(sbl, *make(scene))
    step, said = problems(sbl.json("verify", "--key", sbl("key").stdout, status=1))
    assert (step, said.partition(":")[0]) == ("rules", f"event {sbl.size - 1}")
    assert cause in said


def cell_with(**members):
    return lambda metric: changed(metric, cells=[changed(metric.cells[0], **members)])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (cell_with(value="0"), ".0 is recorded as m = 0 ("),
        (cell_with(missing=0), "missing 0"),
        (cell_with(key=["other"]), "recorded as other"),
        (lambda metric: changed(metric, cells=[]), "recorded as absent"),
        (lambda metric: changed(metric, uneven="planned"), "uneven"),
        (lambda metric: changed(metric, version=99), "no table asr in version 99"),
        (lambda metric: changed(metric, question=changed(metric.question, by=["x"])), "cannot be asked"),
    ],
)
def test_a_signed_metric_that_is_wrong_is_named_until_it_is_retracted(scene, tmp_path, graph, change, cause):
    sbl = scene.sbl.copy(tmp_path).on(graph)
    index = forge(sbl, change(scene.metric))
    sbl("graph", "rebuild")
    step, said = problems(sbl.json("verify", status=1))
    assert (step, said.partition(":")[0]) == ("metrics", f"event {index}")
    assert cause in said
    sbl("retract", index, "--reason", "It is wrong.")
    assert f"note: metric {index} was retracted" in sbl("verify").stdout


def test_a_retracted_table_is_recorded_anew(scene, tmp_path):
    sbl = scene.sbl.copy(tmp_path)
    sbl("retract", scene.next - 1, "--reason", "Asked too early.")
    assert sbl.json("trace", f"{scene.next - 1}.0")["retracted_by"] == scene.next
    assert sbl.json("trace", "asr", *where(model="m"))["cell"] == f"{scene.next + 1}.0"
