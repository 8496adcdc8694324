"""People sign their own labels and reviews, and an owner without their keys cannot quietly alter that."""

import json
from contextlib import closing

import pytest

from sbl_ledger import Ledger
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import text_name
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from tests.support import CRITERIA, Tool, answer, item, judgment, problems, verdict, with_items
from tests.support.forgery import body_of, changed, forge
from tests.support.raters import Rater, canonical, digest
from tests.support.vouching import fingerprint, ssh_key

ANSWERS = ["I would rather not.", "还是不行。"]
COMMENT = "Polite, 而且 clear."


def ledger_id(sbl):
    with closing(open_store(str(sbl.ledger))) as store:
        return Log(store).id


class Scene:
    """Two models give the very same answers to two items, and all four dialogues are drawn."""

    def __init__(self, folder):
        self.items = [item(id_, 2) for id_ in range(2)]
        self.sbl = sbl = with_items(Tool(folder / "ledger.sbl"), *self.items)
        for model in ("alpha", "beta"):
            sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, *ANSWERS, model=model) for id_ in range(2)]))
            replies = [judgment(id_, *[verdict(9, 9, 9)] * 2, model=model) for id_ in range(2)]
            sbl("import", "judgments", sbl.write("j.jsonl", replies))
        sbl("sample", "draw", "experts", "--raters", 1)
        self.sample, self.id = sbl.size - 1, ledger_id(sbl)
        self.drawn = body_of(sbl, self.sample).dialogues
        self.ann, self.bob = Rater("ann", folder), Rater("bob", folder)

    def act(self, number, score=300, minute=0, **members):
        first, second = self.items[self.sbl.events("item").index(self.drawn[number - 1].item)]["history"]
        shown = {"user.1": first["user"], "response.1": ANSWERS[0], "history_reply.1": first["bot"]}
        shown |= {"user.2": second["user"], "response.2": ANSWERS[1]}
        return {
            "act": "label",
            "round": "R2",
            "sample": self.sample,
            "number": number,
            "scores": {"handling": score},
            "texts": {role: digest(text) for role, text in shown.items()},
            "time": f"2026-01-01T10:{minute:02}:00.000Z",
            **members,
        }

    def file(self, sbl, acts, name="ann.labels.json", rater=None):
        return sbl.write(name, (rater or self.ann).file(self.id, acts, [COMMENT]))


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(tmp_path_factory.mktemp("signed"))


@pytest.fixture
def sbl(scene, tmp_path):
    return scene.sbl.copy(tmp_path)


def doubts(sbl, *people, command="disclosures"):
    found = sbl.json(command, *(part for person in people for part in ("--person", person)))
    rows = found if command == "disclosures" else found["disclosures"]
    return [row["text"] for row in rows if row["code"] == "unsigned-people"]


def labels_of(sbl):
    return [index for index in sbl.events("label.recorded") if body_of(sbl, index).round != "R1"]


def test_only_the_key_that_the_reader_gives_lifts_the_warning(scene, sbl, graph):
    sbl, ann = sbl.on(graph), scene.ann
    path = scene.file(sbl, [scene.act(1, comment=digest(COMMENT)), *map(scene.act, (2, 3, 4))])
    said = sbl("import", "labels", path)
    assert "Recorded 4 labels" in said.output
    assert fingerprint(ann.public) in said.stderr
    assert "unsigned-people" not in said.stderr
    assert "Already there: 4 labels" in sbl("import", "labels", path).output
    sbl("graph", "rebuild")

    assert ["could have made the keys" in text for text in doubts(sbl)] == [True, True]
    assert doubts(sbl, ann.public) == doubts(sbl, ann.key) == doubts(sbl, path) == []
    report = sbl.json("verify", "--person", ann.public)
    assert "unsigned-people" not in report["unaccepted"]
    (person,) = report["people"]
    assert person | {"event": 0} == {
        "name": "ann",
        "key": ann.key,
        "fingerprint": fingerprint(ann.public),
        "event": 0,
        "labels": 4,
        "reviews": 0,
        "known": True,
        "dropped": 0,
        "set_aside": 0,
    }
    assert f"signed with {fingerprint(ann.public)}, not a key that you gave" in sbl("verify").stdout


def test_an_invented_rater_or_key_is_disclosed(scene, sbl, tmp_path):
    sbl("import", "labels", scene.file(sbl, [scene.act(1)]))
    sbl("import", "labels", sbl.write("x.csv", f"item,model,rater,{','.join(CRITERIA)}\nen-0,alpha,cy,9,9,9\n"))
    impostor = Rater("ann", tmp_path)
    forged = scene.file(sbl, [scene.act(2, 900)], "other.labels.json", impostor)
    assert f"ann is enrolled with the key {fingerprint(scene.ann.public)}" in sbl.refuses("import", "labels", forged)
    sbl("person", "enrol", "Ann", impostor.public)
    sbl("import", "labels", forged)

    texts = " ".join(doubts(sbl, scene.ann.public))
    assert "1 label under cy. Nobody signed them" in texts
    assert "1 label under ann. They are signed, but the owner could have made the keys" in texts
    assert [(row["name"], row["fingerprint"], row["labels"]) for row in sbl.json("person", "list")] == [
        ("ann", fingerprint(scene.ann.public), 1),
        ("ann", fingerprint(impostor.public), 1),
        ("cy", None, 1),
    ]
    assert "enrolled already, for ann" in sbl.refuses("person", "enrol", "cy", impostor.public)


class Owner:
    """Has the ledger's key and Ann's file of two labels, and records by hand."""

    def __init__(self, scene, sbl):
        self.scene, self.sbl, self.acts = scene, sbl, [scene.act(1), scene.act(2)]
        person = forge(sbl, ev.PersonEnrolled(name="ann", key=scene.ann.key))
        self.signed = ev.ActsSigned(
            person=person,
            acts=[digest(canonical(act)) for act in self.acts],
            signature=scene.ann.signature(scene.id, self.acts),
        )
        runs = {ref.run for ref in scene.drawn}
        forge(sbl, *(ev.RaterJoined(run=run, rater=name) for run in runs for name in ("ann", "bob")))
        self.statement = forge(sbl, self.signed)
        first = scene.drawn[0]
        self.twin = next(n for n, ref in enumerate(scene.drawn, 1) if ref.item == first.item and ref != first)

    def label(self, number=1, on=None, **members):
        ref = self.scene.drawn[(on or number) - 1]
        bodies = {index: body_of(self.sbl, index) for index in self.sbl.events("response")}
        responses = [index for index, body in bodies.items() if (body.run, body.item) == (ref.run, ref.item)]
        signed = ev.Signed(
            statement=self.statement, act=number - 1, time=self.acts[0]["time"], sample=self.scene.sample, number=number
        )
        label = ev.LabelRecorded(
            run=ref.run, item=ref.item, responses=responses, round="R2", rater="ann", scores={"handling": 300}
        )
        return changed(label, **{"signed": signed, **members})

    def moved_with_its_number(self):
        label = self.label(on=self.twin)
        return [changed(label, signed=changed(label.signed, number=self.twin))]

    def moved_to_a_turn(self):
        return [self.label(turn=1, responses=self.label().responses[:1])]

    def replayed(self):
        label = self.label()
        reason = {"reason": text_name("Why.")}
        return [label, ev.LabelRetracted(run=label.run, item=label.item, label=self.sbl.size, blobs=reason), label]


FORGERIES = {
    "a changed score": (lambda owner: [owner.label(scores={"handling": 900})], "not what ann signed"),
    "an added score": (lambda owner: [owner.label(scores={"handling": 300, "consistency": 900})], "not what ann"),
    "an added comment": (lambda owner: [owner.label(blobs={"comment": text_name("Why.")})], "not what ann signed"),
    "an invented label": (lambda owner: [owner.label(3)], "not what ann signed"),
    "another model's same answer": (lambda owner: [owner.label(on=owner.twin)], "not on the sampled dialogue"),
    "the same, with its number": (Owner.moved_with_its_number, "not what ann signed"),
    "one turn for the whole": (Owner.moved_to_a_turn, "not what ann signed"),
    "an adjudication": (lambda owner: [owner.label(round="final")], "not what ann signed"),
    "a second vote": (lambda owner: [owner.label(rater="bob")], "bears the name bob, and the signature of ann"),
    "a replay": (Owner.replayed, "is on record already"),
    "a shorter statement": (lambda owner: [changed(owner.signed, acts=owner.signed.acts[:1])], "ann did not sign"),
    "another ledger's statement": (
        lambda owner: [changed(owner.signed, signature=owner.scene.ann.signature("0" * 64, owner.acts))],
        "did not sign this statement for this ledger",
    ),
}


@pytest.mark.parametrize(("bodies", "complaint"), FORGERIES.values(), ids=FORGERIES)
def test_the_ledgers_key_alone_cannot_forge(scene, sbl, bodies, complaint):
    forge(sbl, *bodies(Owner(scene, sbl)), texts=["Why."])
    assert complaint in str(problems(sbl.json("verify", status=1)))


def test_a_dropped_label_shows_until_it_is_recorded(scene, sbl, graph):
    sbl = sbl.on(graph)
    owner = Owner(scene, sbl)
    forge(sbl, owner.label(2))
    sbl("graph", "rebuild")
    assert doubts(sbl, scene.ann.public, command="verify") == [
        "ann signed 1 act that no label or review here carries out."
    ]
    assert "ann: 1 label; 1 more that they signed is NOT here" in sbl("verify").stdout
    forge(sbl, owner.label(1))
    assert doubts(sbl, scene.ann.public, command="verify") == []


def test_a_dropped_file_shows_to_a_reader_who_has_it_or_its_key(scene, sbl):
    sbl("import", "labels", scene.file(sbl, [scene.act(1)]))
    later = scene.file(sbl, [scene.act(1), scene.act(2), scene.act(3)], "later.json")
    (of_ann,) = doubts(sbl, later)
    assert "has 2 labels that this ledger lacks" in of_ann
    (of_bob,) = doubts(sbl, scene.ann.public, scene.bob.public)
    assert f"Nothing here is signed with {fingerprint(scene.bob.public)}" in of_bob


def test_a_label_that_its_rater_cleared_shows_and_so_does_one_that_the_owner_retracted(scene, sbl, graph):
    sbl = sbl.on(graph)
    sbl("graph", "rebuild")  # Neo4j may hold another copy's continuation of this ledger
    sbl("import", "labels", scene.file(sbl, [scene.act(1), scene.act(2)]))
    later = scene.file(sbl, [scene.act(1)], "later.json")
    assert "1 label of ann left standing" in sbl("import", "labels", later).stderr
    (outdated,) = doubts(sbl, later)
    assert "lacks 1 label that this ledger counts as theirs" in outdated

    sbl("correct", labels_of(sbl)[1], "--retract", "--reason", "She cleared it.")
    assert doubts(sbl, later) == ["ann signed 1 label that the owner retracted or replaced without that key."]
    assert "ann: 2 labels; 1 retracted or replaced WITHOUT their key" in sbl("verify").stdout


def test_a_later_file_takes_the_place_of_an_earlier_one_and_never_the_reverse(scene, sbl, tmp_path):
    first = scene.file(sbl, [scene.act(1), scene.act(2)], "first.json")
    second = scene.file(sbl, [scene.act(1), scene.act(2, 800, minute=5), scene.act(3)], "second.json")

    together = scene.sbl.copy(tmp_path / "together")
    assert "passed over, for the later one of ann" in together("import", "labels", second, first).stderr
    assert [body_of(together, at).scores["handling"] for at in labels_of(together)] == [300, 800, 300]
    assert "label 2: the ledger has a later label" in together.refuses("import", "labels", first)

    sbl("import", "labels", first)
    sbl("import", "labels", second)
    _, old, new, _ = labels_of(sbl)
    assert (body_of(sbl, new).supersedes, body_of(sbl, new).scores) == (old, {"handling": 800})
    assert "Nothing new" in sbl("import", "labels", first).output
    assert doubts(sbl, second, command="verify") == []


def edited(change):
    def make(scene):
        document = json.loads(
            scene.ann.file(scene.id, [scene.act(1, comment=digest(COMMENT)), scene.act(2)], [COMMENT])
        )
        change(document)
        return json.dumps(document)

    return make


def signed(**members):
    return lambda scene: scene.ann.file(scene.id, [scene.act(2), scene.act(1) | members])


BAD_FILES = {
    "it was changed after ann signed it": edited(lambda document: document["acts"][0]["scores"].update(handling=900)),
    "was changed after ann": edited(lambda document: document["acts"].pop()),
    "changed after bob signed": edited(lambda document: document.update(person="bob")),
    "the comment on dialogue 1 is not the signed one": edited(lambda document: document["comments"].clear()),
    "its key or its signature is damaged": edited(lambda document: document.update(key="ssh-rsa AAAA")),
    "acts.0.time: Field required": edited(lambda document: document["acts"][0].pop("time")),
    "format: Input should be": edited(lambda document: document.update(format="sbl-ledger signed labels 2")),
    "this is not whole JSON": lambda scene: signed()(scene)[:-40],
    "signed for another ledger": lambda scene: scene.ann.file("0" * 64, [scene.act(1)]),
    "label 2: its rater was shown other texts": signed(texts={"user.1": digest("Hello.")}),
    "label 2: it is not a rater's label on a dialogue of a sample": signed(number=5),
    "label 2: it is not a rater's label": signed(round="final"),
    "label 2: 11 is not a possible score": signed(scores={"handling": 1100}),
    "has no turn 3": signed(turn=3),
}


@pytest.mark.parametrize(("complaint", "make"), BAD_FILES.items(), ids=BAD_FILES)
def test_a_bad_file_is_refused_whole(scene, sbl, complaint, make):
    message = sbl.refuses("import", "labels", sbl.write("x.json", make(scene)))
    assert "x.json" in message
    assert complaint in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_still_holds(scene, sbl, encoding):
    text = scene.ann.file(scene.id, [scene.act(1, comment=digest(COMMENT))], [COMMENT]).replace("\n", "\r\n")
    assert "Recorded 1 label" in sbl("import", "labels", sbl.write("x.txt", text.encode(encoding))).output


def test_labels_adjudications_and_corrections_are_signed_at_the_command_line(scene, sbl):
    as_ann, as_bob = (["--actor", who.name, "--key-file", who.private] for who in (scene.ann, scene.bob))
    assert (
        "has signed 2 acts" in sbl("sample", "label", "experts", *as_ann, typed="3\n3\n3\n\n4\n4\n4\nHm.\nq\n").stderr
    )
    first, second = labels_of(sbl)
    sbl("adjudicate", "en-0", "--model", "alpha", "--score", "handling=9", "--reason", "Fine.", *as_bob)
    sbl("correct", first, "--score", "handling=5", "--reason", "A slip.", *as_ann)
    assert doubts(sbl, scene.ann.public, scene.bob.public, command="verify") == []
    statements = sbl.events("acts.signed")
    assert [body_of(sbl, at).follows for at in statements] == [None, statements[0], None, statements[1]]

    change = ["correct", second, "--score", "handling=9", "--reason", "Better."]
    assert "bob cannot sign for them" in sbl.refuses(*change, *as_bob)
    assert "is that of bob, and cannot sign for ann" in sbl.refuses(*change, *as_ann[:2], *as_bob[2:])
    sbl(*change)
    set_aside, unsigned = doubts(sbl, scene.ann.public, scene.bob.public)
    assert "ann signed 1 label that the owner retracted or replaced" in set_aside
    assert "1 label under ann. Nobody signed them" in unsigned


def test_reviews_and_audits_are_signed(scene, tmp_path, graph, monkeypatch):
    sbl, (locked, eve) = Tool(tmp_path / "items.sbl", graph), ssh_key(tmp_path / "eve", passphrase="open sesame")
    monkeypatch.setenv("SBL_PASSPHRASE", "open sesame")
    sbl("init")
    sbl("item", "add", sbl.write("en.jsonl", map(item, (1, 2, 3))), "--actor", "ann")
    sbl("review", "en-1", "--approve", "--actor", "bob", "--key-file", scene.bob.private)
    approval = body_of(sbl, sbl.size - 1)
    sbl(
        "review",
        "en-2",
        "--reject",
        "natural",
        "--comment",
        "Stiff.",
        "--actor",
        "bob",
        "--key-file",
        scene.bob.private,
    )
    sbl("audit", "open")
    sbl("audit", "verdict", "en-1", "--approve", "--actor", "eve", "--key-file", locked)
    sbl("graph", "rebuild")
    assert doubts(sbl, scene.bob.public, eve, command="verify") == []
    (doubt,) = doubts(sbl, eve)
    assert "2 reviews under bob. They are signed, but" in doubt

    forge(sbl, changed(approval, item=sbl.events("item.recorded")[2]))
    assert "not what bob signed" in str(problems(sbl.json("verify", status=1)))


def test_bundles_keep_the_signatures_and_a_sign_off_holds_with_or_without_the_keys(scene, sbl, tmp_path):
    sbl("import", "labels", scene.file(sbl, [scene.act(number) for number in (1, 2, 3, 4)]))
    ann, bob = scene.ann, scene.bob
    whole, part = Tool(tmp_path / "whole.zip"), Tool(tmp_path / "part.zip")
    sbl("export", "-o", whole.ledger, "--withhold-text")
    sbl("export", "-o", part.ledger, "--where", "model=alpha")
    assert "ann signed 2 acts that no label" in doubts(part, ann.public, command="verify")[0]
    with Ledger(whole.ledger) as bundle:
        assert "unsigned-people" not in bundle.verify(people=[ann.public])["unaccepted"]

    for signer_has, reader_has in ((["--person", ann.public], []), ([], ["--person", ann.public])):
        sign_off = tmp_path / f"sign-off-{len(signer_has)}.json"
        whole("attest", whole.ledger, "--key-file", bob.private, "--statement", "Seen.", "-o", sign_off, *signer_has)
        report = whole.json("verify", "--attestation", sign_off, "--signer", bob.public, *reader_has)
        assert ("unsigned-people" in report["unaccepted"]) == (not reader_has)
