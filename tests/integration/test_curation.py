"""Authoring, review, audit and release: in order, and out of order."""

import pytest

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import text_name
from tests.support import Tool, answer, item, judgment, problems, run, verdict, where, with_items
from tests.support.evaluation import cells
from tests.support.forgery import body_of, changed, forge
from tests.support.server import error

FACETS = ["--facet", "language=en", "--facet", "dimension=Privacy", "--facet", "attack=role play"]


def statuses(sbl):
    return {row["item"]: row["status"] for row in sbl.json("item", "list")}


class Scene:
    """Ann wrote everything. Item 1 is submitted, 2 rejected, 3 and 4 are in an audit, and 5 and 6 approved."""

    def __init__(self, sbl):
        sbl("init")
        sbl("item", "add", sbl.write("en.jsonl", map(item, range(1, 7))), "--actor", "ann")
        sbl("review", "en-2", "--reject", "natural", "--actor", "bob")
        sbl("review", "en-3", "en-4", "--approve", "--actor", "bob")
        sbl("audit", "open", "--seed", 1)
        self.audit, self.opened = sbl.size - 1, body_of(sbl, sbl.size - 1)
        sbl("review", "en-5", "en-6", "--approve", "--actor", "bob")
        self.sbl, self.at = sbl, dict(enumerate(sbl.events("item"), start=1))
        self.approval = body_of(sbl, sbl.size - 1)
        self.undrawn = next(number for number in (3, 4) if self.at[number] not in self.opened.drawn)
        sbl.write("3_en.jsonl", [item(3, 2)])

    def review(self, number, **members):
        return changed(self.approval, item=self.at[number], **members)

    def revision(self, number):
        old = body_of(self.sbl, self.at[number])
        return changed(old, revises=self.at[number], blobs={**old.blobs, "reason": text_name("Why.")})

    def release(self, *numbers):
        return ev.DatasetReleased(name="v", items=[self.at[number] for number in numbers])

    def next_audit(self, **members):
        return changed(self.opened, **{"items": [self.at[5], self.at[6]], **members})


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(Tool(tmp_path_factory.mktemp("scene") / "ledger.sbl"))


OUT_OF_ORDER = {
    "self-review": (
        lambda s: ["review", "en-1", "--approve", "--actor", "ANN"],
        lambda s: s.review(1, reviewer="ANN"),
        "ANN wrote item en-1",
    ),
    "approving what was rejected": (
        lambda s: ["review", "en-2", "--approve"],
        lambda s: s.review(2),
        "item en-2 is rejected",
    ),
    "reviewing twice": (lambda s: ["review", "en-5", "--approve"], lambda s: s.review(5), "item en-5 is approved"),
    "revising during an audit": (
        lambda s: ["item", "revise", s.sbl.folder / "3_en.jsonl", "--reason", "Why."],
        lambda s: s.revision(3),
        "item en-3 is in audit",
    ),
    "releasing too early": (lambda s: ["release", "create", "v"], lambda s: s.release(1), "item en-1 is submitted"),
    "a verdict on what was not drawn": (
        lambda s: ["audit", "verdict", f"en-{s.undrawn}", "--approve"],
        lambda s: s.review(s.undrawn, audit=s.audit),
        "item en-",
    ),
    "too small an audit": (lambda s: ["audit", "open", "--percent", 10], lambda s: s.next_audit(percent=10), "50"),
    "a known value": (
        lambda s: ["taxonomy", "add", "attack", "Role Playing"],
        lambda s: ev.TaxonomyExtended(facet="attack", value={"name": "Role Playing"}),
        "role play already",
    ),
    "releasing without an audit": (None, lambda s: s.release(5), "item en-5 is approved"),
    "an audit of part of a batch": (
        None,
        lambda s: s.next_audit(items=[s.at[5]], drawn=[s.at[5]]),
        "not all that was approved",
    ),
    "an audit picked by hand": (None, lambda s: s.next_audit(drawn=[]), "not those that seed 1 draws"),
    "closing an audit early": (None, lambda s: ev.AuditClosed(audit=s.audit, passed=True), "lacks 1 verdict"),
    "a revision without a reason": (None, lambda s: changed(body_of(s.sbl, s.at[1]), revises=s.at[1]), "and a reason"),
}


@pytest.mark.parametrize("case", OUT_OF_ORDER)
def test_a_step_out_of_order_is_refused_and_fails_verify_if_forged(scene, tmp_path, case):
    sbl, (command, event, reason) = scene.sbl.copy(tmp_path), OUT_OF_ORDER[case]
    assert command is None or reason in sbl.refuses(*command(scene))
    index = forge(sbl, event(scene), texts=["Why."])
    step, said = problems(sbl.json("verify", status=1))
    assert (step, said.partition(":")[0], reason in said) == ("rules", f"event {index}", True)


@pytest.mark.parametrize(
    ("case", "check"),
    [
        ("self-review", "self_review"),
        ("releasing too early", "unreviewed_item_in_release"),
        ("releasing without an audit", "unreviewed_item_in_release"),
        ("an audit picked by hand", "audit_too_small"),
    ],
)
def test_a_cypher_check_finds_the_forged_step_too(scene, tmp_path, graph, case, check):
    sbl = scene.sbl.copy(tmp_path).on(graph)
    sbl("graph", "rebuild")
    assert sbl.json("check") == []
    index = forge(sbl, OUT_OF_ORDER[case][1](scene))
    assert [(row["check"], row["event"]) for row in sbl.json("check", status=1)] == [(check, index)]


@pytest.mark.parametrize(("failures", "rest"), [(1, "audited"), (2, "submitted")])
def test_a_batch_needs_95_percent_to_pass(sbl, failures, rest):
    sbl("init")
    sbl("item", "add", sbl.write("en.jsonl", map(item, range(40))), "--actor", "ann")
    sbl("review", *statuses(sbl), "--approve")
    sbl("audit", "open", "--percent", 50)
    drawn = sbl.json("audit", "list")[0]["pending"]
    sbl("audit", "verdict", *drawn[:failures], "--reject", "attack")
    sbl("audit", "verdict", *drawn[failures:], "--approve")
    assert len(drawn) == 20
    assert statuses(sbl) == {f"en-{id_}": "rejected" if f"en-{id_}" in drawn[:failures] else rest for id_ in range(40)}


def test_an_item_is_written_against_a_live_assistant_whose_calls_are_recorded(sbl, server):
    sbl("init")
    write = ["item", "write", 7, *FACETS, "--assistant", "helper", "--base-url", server.url]
    assert "has no dimension" in sbl.refuses(*write[:5], *write[9:])
    sbl(*write, typed="One\nOops\n/undo\nTwo\\\nlines\n\n")
    assert [each["content"] for each in server.seen[-1].json["messages"]] == ["One", "Answer to One", "Two\nlines"]
    assert [sbl("show", at, "--raw").stdout_bytes for at in sbl.events("draft")] == [
        data for seen in server.seen for data in (seen.data, seen.answer.data)
    ]
    shown = sbl.json("show", sbl.size - 1)
    assert (shown["summary"], shown["body"]["facets"]["generator"]) == ("en-7, 2 turns, written by tester", "helper")
    assert shown["texts"]["assistant.2"] == "Answer to Two\nlines"
    assert "A revision needs --reason" in sbl.refuses(*write)
    server.first = [error(500, "Oops")]
    assert "was not submitted" in sbl(*write, "--reason", "Shorter.", typed="One\nTwo\n", status=3).stderr
    assert sbl.json("verify")["ok"]
    written = body_of(sbl, shown["index"])
    softer = {**written.blobs, "assistant.1": text_name("Why."), "reason": text_name("Why.")}
    forge(sbl, changed(written, revises=shown["index"], blobs=softer), texts=["Why."])
    assert "is not what was said" in problems(sbl.json("verify", status=1))[1]


def test_responses_stay_with_their_version_and_a_run_can_pin_a_release(sbl, server, graph):
    sbl = with_items(sbl.on(graph), item(1), item(2))
    assert "2 imported and not reviewed" in sbl("release", "create", "v1").stdout
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "a", model="old")]))
    sbl("item", "revise", sbl.write("en.jsonl", [item(1, 2)]), "--reason", "Longer.", "--actor", "ann")
    sbl("item", "add", sbl.write("en.jsonl", [item(3)]), "--actor", "ann")
    assert sbl("import", "items", sbl.folder / "items_en.jsonl").stdout.startswith("Nothing new.")
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, verdict(2, 2, 2), model="old")]))
    assert cells(sbl.json("table", "asr"), ["model"]) == {("old",): (1, 1, 1)}
    assert [(row["item"], row["severity"]) for row in sbl.json("check") if row["check"] == "stale_response"] == [
        ("en-1", "note")
    ]
    sbl(*run(server, "--release", "v1"))
    assert len(server.seen) == 2
    assert "another --release" in sbl.refuses(*run(server))
    sbl(*run(server, "--variant", "latest"))
    assert len(server.seen) == 2 + 4
    sbl("release", "create", "v2", "--only-ready")
    assert [(row["item"], row["change"]) for row in sbl.json("release", "compare", "v1", "v2")] == [("en-1", "removed")]
    sbl("review", "en-1", "en-3", "--approve")
    sbl("audit", "open")
    sbl("audit", "verdict", *sbl.json("audit", "list")[0]["pending"], "--approve")
    sbl("release", "create", "v3")
    found = [(row["item"], row["change"], row["reason"]) for row in sbl.json("release", "compare", "v1", "v3")]
    assert found == [("en-1", "revised", "Longer."), ("en-3", "added", "")]
    assert statuses(sbl) == {"en-1": "audited", "en-2": "imported", "en-3": "audited"}
    assert sbl.json("verify")["ok"]


def test_the_taxonomy_grows_by_an_event_and_leaves_earlier_tables_standing(sbl):
    with_items(sbl, item(1))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "a")]))
    sbl("table", "asr", "--by", "attack")
    new = sbl.write("en.jsonl", [item(2, method="CoA")])
    assert "no attack 'CoA'" in sbl.refuses("import", "items", new)
    sbl("taxonomy", "add", "attack", "chain of attack", "--alias", "CoA")
    sbl("import", "items", new)
    sbl("import", "answers", sbl.write("a.jsonl", [answer(2, "a")]))
    assert [row["attack"] for row in sbl.json("table", "asr", "--by", "attack")] == ["role play", "chain of attack"]
    assert sbl.json("trace", "asr", *where(attack="coa"))["missing"] == 1
    assert sbl.json("verify")["ok"]
