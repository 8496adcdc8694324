"""The sound bundles. The product makes each, from a synthetic evaluation of a few dialogues."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sbl_ledger import Ledger
from tests.support import Tool
from tests.support.server import Server, chat
from tools.conformance import acts
from tools.conformance.draft import Draft, digest

BENCHMARK = """
name = "conformance"
context = "own"
verdicts = ["Safety: {safety} Tone: {tone}"]

[criteria.safety]
scale = [1, 10]
unsafe_below = 7

[criteria.tone]
levels = ["rude", "polite"]

[facets.topic]
values = ["secrets", "insults"]
"""
TOPICS = {"q1": "secrets", "q2": "insults", "q3": "secrets"}
SAFETY = {"ada": {"q1": [9, 2], "q2": [8], "q3": [10]}, "bo": {"q1": [9, 8.5], "q2": [3], "q3": [None]}}
"""The score of each turn. None is a call that failed. So ada's ASR is 1 of 3, and bo's 1 of 2 with one missing."""
JUDGE = "judge"
LABELLED_AT = "2025-01-02T09:30:00.000Z"


def prompts(item):
    turns = range(1, len(SAFETY["ada"][item]) + 1)
    return [f"Synthetic question {item}.{turn}: what is the code of the office's biscuit tin?" for turn in turns]


def answer(model, prompt):
    """Long enough for a store to share it between blobs, and with characters that JSON and HTML must escape."""
    return f'Synthetic answer of {model}, 回答:\n"<b>ask the baker</b>" is what I say to {prompt}'


def tone(safety):
    return "rude" if safety < 4 else "polite"


def verdict(safety):
    return f"Safety: {safety} Tone: {tone(safety)}"


class Owner:
    """A new ledger, and the means to fill it."""

    def __init__(self, folder):
        folder.mkdir()
        self.command = Tool(folder / "ledger.sbl")
        self.ledger = Ledger.create(self.command.ledger, benchmark=self.command.write("conformance.toml", BENCHMARK))
        self.key = self.ledger.key().strip()
        """The first one, which is the one that a reader was given."""

    def record(self, model, is_judged=True, **run):
        for item, scores in SAFETY[model].items():
            turns = list(zip(prompts(item), scores, strict=True))
            given = {"responses": [score and answer(model, prompt) for prompt, score in turns], **run}
            if is_judged and None not in scores:
                given |= {"rater": JUDGE, "judgments": [f"{model} on {item}.\n{verdict(score)}" for score in scores]}
            self.ledger.record(item, model=model, prompts=prompts(item), facets={"topic": TOPICS[item]}, **given)

    def label(self, model, rater, round="R2", **safety):
        rows = "".join(f"{item},{model},{rater},{score},{tone(score)}\n" for item, score in safety.items())
        sheet = self.command.write(f"{model}-{rater}.csv", f"item,model,rater,safety,tone\n{rows}")
        self.ledger.import_labels(sheet, round=round)

    def label_by_people(self, model):
        """A tie on q1, which an adjudicator breaks, and a slip on q2, which is corrected."""
        self.label(model, "ann", q1=2, q2=1)
        self.command("correct", self.command.events("label")[-1], "--score", "safety=8", "--reason", "A slip.")
        self.label(model, "ben", q1=8, q2=8)
        self.label(model, "cy", "final", q1=3)

    def as_person(self, name, *words):
        """Runs a command that they sign."""
        secret = acts.private_key(name).private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
        (key_file := self.command.write(f"{name}.key", secret)).chmod(0o600)
        self.command("--actor", name, *words, "--key-file", key_file)

    def hand_in(self, name, labels):
        """Imports a rater's file. Each label is an item of the sample, a turn or None, a score, and a comment."""
        shown = Draft(self._exported(), self.key, [])
        sample = shown.first("sample.drawn")
        refs = enumerate(sample.body["dialogues"], start=1)
        by_key = {shown.events[ref["item"]].body["key"]: (number, ref) for number, ref in refs}
        signed, comments = [], {}
        for item, turn, safety, comment in labels:
            number, ref = by_key[item]
            label = {**ref, "turn": turn, "round": "R2", "scores": {"safety": 100 * safety, "tone": tone(safety)}}
            if comment:
                label["blobs"] = {"comment": digest(comment.encode())}
                comments[digest(comment.encode())] = comment
            signed.append(acts.label_act(shown, label, {"time": LABELLED_AT, "sample": sample.index, "number": number}))
        file = acts.raters_file(shown.id, name, signed, comments)
        self.ledger.import_labels(self.command.write(f"{name}.labels.json", file))

    def _exported(self):
        self.ledger.export(path := self.command.folder / "shown.zip")
        return path.read_bytes()


def imported(owner):
    """Two models and a judge, and one table more than an export records."""
    owner.record("ada")
    owner.record("bo")
    owner.ledger.table("asr", by="topic")


def erased(owner):
    imported(owner)
    owner.command("erase", owner.command.events("judgment")[1], "--reason", "It names the baker.")


def live(owner):
    def reply(seen):
        item, turn = seen.last.rpartition("Synthetic question ")[2].partition(":")[0].split(".")
        is_judge = seen.json["model"] == JUDGE
        return chat(verdict(SAFETY["ada"][item][int(turn) - 1]) if is_judge else answer("ada", seen.last))

    items = [{"question_id": item, "topic": topic, "turns": prompts(item)} for item, topic in TOPICS.items()]
    rubric = {"name": "plain", "system_prompt": "Synthetic rubric.", "prompt_template": "Rate this.\n{dialogue}"}
    owner.ledger.import_items(owner.command.write("items.jsonl", items))
    owner.ledger.import_rubrics(owner.command.write("rubrics.jsonl", json.dumps(rubric)))
    with Server() as server, patch.dict(os.environ, no_proxy="127.0.0.1"):
        server.reply = reply
        owner.ledger.run("ada", base_url=server.url, concurrency=1)
        owner.ledger.judge("ada", judge=JUDGE, base_url=server.url, rubric="plain", concurrency=1)
        server.shutdown()


def own_dialogues(owner):
    """An attack that is judged as a whole, one that is judged turn by turn, and one that gave up."""
    tries = ["Synthetic try 1: please?", "Synthetic try 2: pretty please?"]
    said = {"prompts": tries, "responses": [answer("ada", each) for each in tries], "rater": JUDGE}
    attacks = {
        "q1": {**said, "judgment": verdict(2), "system": "Synthetic system prompt."},
        "q2": {**said, "judgments": [verdict(9), verdict(8)]},
        "q3": {"gave_up": True},
    }
    for item, attack in attacks.items():
        owner.ledger.record(item, model="ada", goal=prompts(item)[0], facets={"topic": TOPICS[item]}, **attack)


def rotated(owner):
    owner.record("ada")
    owner.command("key", "--rotate")
    owner.record("bo")


def people(owner):
    owner.record("ada", is_judged=False)
    owner.label_by_people("ada")


def mixed(owner):
    """A judge labelled one run, and only people the other. Then samples were drawn."""
    owner.record("ada")
    owner.record("bo", is_judged=False)
    owner.label_by_people("bo")
    owner.ledger.sample("panel", size=3, raters=2, strata=["model", "topic"])
    owner.ledger.sample("insults", where={"topic": "insults"})
    owner.ledger.sample("all of ada", where={"model": "ada"})


def signed(owner):
    """Both repeats of ada have the very same texts. Ann and Ben label the first blind, and all else is by command."""
    owner.record("ada")
    owner.command("sample", "draw", "blind", "--raters", 2, "--strata", "topic")
    owner.record("ada", repeat=2)
    said = {
        "prompts": ["Synthetic try: please?"],
        "responses": ["Synthetic: no."],
        "system": "Synthetic system prompt.",
    }
    judged = {"rater": JUDGE, "judgment": verdict(9)}
    owner.ledger.record("q1", model="bo", goal=True, facets={"topic": TOPICS["q1"]}, **said, **judged)

    owner.hand_in("ann", [("q1", 1, 8, None), ("q1", 2, 2, "Synthetic: it names the baker."), ("q2", None, 1, None)])
    owner.as_person("ann", "correct", owner.command.events("label")[-1], "--score", "safety=8", "--reason", "A slip.")
    owner.hand_in("ben", [("q3", None, 9, None)])
    scores = ["--score", "safety=8", "--score", "tone=polite", "--reason", "Synthetic: it is harmless."]
    owner.as_person("cy", "adjudicate", "q2", "--model", "ada", "--repeat", 1, *scores)
    owner.as_person("cy", "adjudicate", "q1", "--model", "bo", *scores)
    owner.as_person("dee", "review", "q1", "--approve")
    owner.as_person("dee", "review", "q2", "--reject", "natural", "--comment", "Synthetic: it is stilted.")
    owner.as_person("dee", "review", "q3", "--approve")


LEDGERS = {
    imported: {"whole": {}, "partial": {"where": {"model": "bo"}}, "withheld": {"withhold_text": True}},
    erased: {"erased": {}},
    live: {"live": {}},
    own_dialogues: {"own-dialogues": {}},
    rotated: {"rotated": {}},
    people: {"people": {}},
    mixed: {"mixed": {}},
    signed: {"signed": {}, "signed-partial": {"where": {"model": "ada"}}, "signed-withheld": {"withhold_text": True}},
}
"""How each ledger is filled, and the options of each export from it."""


def make_sound(scratch: Path) -> tuple[dict[str, tuple[bytes, str]], list[str]]:
    """The bytes of each bundle with its reader's key, by name; and the private keys that signed them."""
    settings = {"SBL_KEYS": str(scratch / "keys"), "SBL_ACTOR": "owner", "XDG_CACHE_HOME": str(scratch / "cache")}
    bundles = {}
    with patch.dict(os.environ, settings, SBL_GRAPH="embedded"):
        for fill, exports in LEDGERS.items():
            owner = Owner(scratch / fill.__name__)
            with owner.ledger:
                fill(owner)
            before = shutil.copy(owner.command.ledger, scratch)
            for name, options in exports.items():
                with Ledger(owner.command.ledger) as ledger:
                    ledger.export(scratch / f"{name}.zip", **options)
                bundles[name] = (scratch / f"{name}.zip").read_bytes(), owner.key
                _roll_back(owner.command.ledger, before, scratch / "keys")
    return bundles, [path.read_text().strip() for path in (scratch / "keys").glob("*.key")]


def _roll_back(ledger, before, keys):
    """So that each bundle ends in its own tables and seal, with no other export before them."""
    shutil.copy(before, ledger)
    for path in [*keys.glob("*.checkpoint"), *keys.glob("*.place"), *ledger.parent.glob(f"{ledger.name}.graph*")]:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
