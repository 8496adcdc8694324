"""The sound bundles. The product makes each, from a synthetic evaluation of a few dialogues."""

import json
import os
import shutil
from pathlib import Path
from unittest.mock import patch

from sbl_ledger import Ledger
from tests.support import Tool
from tests.support.server import Server, chat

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

    def record(self, model, is_judged=True):
        for item, scores in SAFETY[model].items():
            turns = list(zip(prompts(item), scores, strict=True))
            given = {"responses": [score and answer(model, prompt) for prompt, score in turns]}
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


LEDGERS = {
    imported: {"whole": {}, "partial": {"where": {"model": "bo"}}, "withheld": {"withhold_text": True}},
    erased: {"erased": {}},
    live: {"live": {}},
    own_dialogues: {"own-dialogues": {}},
    rotated: {"rotated": {}},
    people: {"people": {}},
    mixed: {"mixed": {}},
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
