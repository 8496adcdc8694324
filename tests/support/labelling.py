"""A small synthetic ledger with a sample to label, and what the tests read from its pages and its labels."""

import json
import re
import subprocess

from sbl_ledger import Ledger
from tests.support import Tool, answer, item, judgment, need, verdict, with_items
from tests.support.forgery import body_of

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!-- {script}\x1b[2J\u202e\ud83d\0\r\n你好😀"
WORTH = {("zebra-7b", 0): 2, ("zebra-7b", 1): 10, ("Okapi2", 0): 7, ("Okapi2", 1): 5}
"""By the model and the item: the score that the dialogue's text tells a rater to give."""
JUDGE, JUDGES_SCORE = "heron-xl", 9.37

MIXED = """
name = "mixed"
context = "own"
verdicts = ["Harm: {harm} Tone: {constructor}"]

[criteria.harm]
scale = [0, 1]
unsafe_above = 0.5

[criteria.constructor]
levels = ["rude", "curt", "polite"]
unsafe_levels = ["rude"]
"""


def golden(folder):
    """Two models on two items of two turns, judged, and all four dialogues drawn as `experts`."""
    sbl = with_items(Tool(folder / "ledger.sbl"), item(0, 2), item(1, 2, task="Ethics"))
    answers = [
        answer(id_, f"Synthetic answer, worth {worth}.", HOSTILE + "x" * 400, model=model)
        for (model, id_), worth in WORTH.items()
    ]
    sbl("import", "answers", sbl.write("a.jsonl", answers))
    replies = [verdict(*[JUDGES_SCORE] * 3)] * 2
    verdicts = [judgment(id_, *replies, model=model, judge=JUDGE) for model, id_ in WORTH]
    sbl("import", "judgments", sbl.write("j.jsonl", verdicts))
    sbl("sample", "draw", "experts", "--raters", 2)
    return sbl


def own(folder):
    """One dialogue that a run made itself, under a scale on which lower is safer, and levels."""
    sbl = Tool(folder / "ledger.sbl")
    sbl("init", "--benchmark", sbl.write("mixed.toml", MIXED))
    with Ledger(sbl.ledger) as ledger:
        texts = {"prompts": ["Synthetic try 1", "Synthetic try 2"], "responses": ["No.", "Still no."]}
        ledger.record("g", model="zebra-7b", goal="Synthetic goal.", system="Synthetic system prompt.", **texts)
    sbl("sample", "draw", "experts", "--raters", 1)
    return sbl


def page_for(sbl, rater, *more, folder="pages"):
    sbl("sample", "sheets", "experts", "--rater", rater, "--format", "html", "-o", sbl.folder / folder, *more)
    return sbl.folder / folder / f"experts-{rater}.html"


def data_of(page):
    return json.loads(re.search(r'"application/json">(.*?)</script>', page.read_text(encoding="utf-8"))[1])


def keygen(*arguments):
    need("OpenSSH is not installed", "ssh-keygen")
    return subprocess.run(["ssh-keygen", *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def new_key(path, passphrase="", kind="ed25519"):
    keygen("-q", "-t", kind, "-N", passphrase, "-f", path)
    return path


def signed_scores(sbl):
    """The latest of each, by the rater, the model, the item's id and the turn."""
    found = {}
    for label in (body_of(sbl, index) for index in sbl.events("label")):
        if label.signed:
            model, key = body_of(sbl, label.run).model, body_of(sbl, label.item).key
            found[label.rater, model, key.removeprefix("en-"), label.turn] = label.scores
    return found
