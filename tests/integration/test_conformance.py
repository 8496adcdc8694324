"""The command, tools/verify_bundle.py and the page's core give the corpus's answers, and agree on random edits.

SBL_FUZZ=50 makes fifty times as many edits.
"""

import csv
import io
import json
import os
import re
import subprocess
from random import Random

import pytest

from sbl_ledger.domain import events as ev
from tests.support import ROOT, Tool, need, verifiers
from tests.support.bundles import members, second_opinion
from tests.support.corpus import NAMES, case_of, cases_of
from tools import verify_bundle
from tools.conformance.corpus import SECRETS, SOUND
from tools.conformance.draft import Draft
from tools.conformance.edits import random_edit

EDITS = 60 * int(os.environ.get("SBL_FUZZ", "1"))
ADMISSIONS = {
    "command": {"report": "the owner's word", "texts": "texts withheld"},
    "script": {
        "report": "the owner's word",
        "texts": "Not checked: the texts",
        "replies": "from the judges' replies",
        "other tables": "Not checked: other tables than these three: coverage (version 1), turns",
        "intervals": "Not checked: intervals",
        "cosignatures": "Not checked: 1 cosignatures",
    },
    "page": {"report": "report", "texts": "withheld", "other tables": "turns", "intervals": "intervals"},
}
"""The words in which each verifier names what it has skipped."""


def assert_expected(case, who, answer):
    assert answer.verdict == case.answers[who], f"{case.what}\n{answer.said}"
    if who in case.skipped:
        assert ADMISSIONS[who][case.skipped[who]] in answer.said


@pytest.mark.parametrize("name", NAMES)
def test_the_command_gives_the_answer_at_the_step_and_for_the_reason_of_the_index(corpus, name):
    case = case_of(corpus, name)
    answer = verifiers.command(case.path, case.key)
    assert_expected(case, "command", answer)
    assert answer.step == case.step
    assert case.says in answer.said


@pytest.mark.parametrize("name", NAMES)
def test_the_script_gives_the_answer_of_the_index(corpus, name):
    case = case_of(corpus, name)
    assert_expected(case, "script", verifiers.script(case.path, case.key))


def test_the_script_knows_every_type_and_every_member_of_those_that_it_reads():
    """It refuses what it does not know, so it must learn of whatever is added."""
    assert {f"{kind}/1" for kind in {*verify_bundle.SCOPE_OF, *verify_bundle.SHAPES}} == ev.TYPES.keys()
    for kind, shape in verify_bundle.SHAPES.items():
        known = {name.removesuffix("?") for name in shape} - {"salt", "actor"}
        never = {"turn"} if kind == "dialogue.recorded" else set()
        assert known == ev.TYPES[f"{kind}/1"].model_fields.keys() - never, kind


def test_the_page_knows_every_member_of_every_type():
    need("Node runs the core of the verifier for browsers", "node")
    probe = """
        import { TYPES } from "./src/sbl_ledger/verifier/js/events.js";
        for (const [type, member] of JSON.parse(process.argv[1])) {
          try {
            TYPES[type].shape({ [member]: 0 });
          } catch (error) {
            if (!TYPES[type] || error.message.includes("unknown member")) console.log(type, member);
          }
        }
    """
    known = [(name, member) for name, kind in ev.TYPES.items() for member in kind.model_fields]
    known.remove(("dialogue.recorded/1", "turn"))  # it never has one
    command = ["node", "--input-type=module", "-e", probe, json.dumps([*known, ("run.opened/1", "colour")])]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "run.opened/1 colour\n"


@pytest.fixture(scope="module")
def pages_answers(corpus):
    return dict(zip(NAMES, verifiers.page([(case.path, case.key) for case in cases_of(corpus)]), strict=True))


@pytest.mark.parametrize("name", NAMES)
def test_the_page_gives_the_answer_of_the_index(corpus, pages_answers, name):
    assert_expected(case_of(corpus, name), "page", pages_answers[name])


def test_all_three_agree_on_random_edits(corpus, tmp_path):
    secrets, edits = (corpus / SECRETS).read_text().split(), {}
    for seed in range(EDITS):
        chance = Random(seed)
        base = case_of(corpus, chance.choice(list(SOUND)))
        data, what = random_edit(Draft(base.path.read_bytes(), base.key, secrets), chance)
        (path := tmp_path / f"{seed}.zip").write_bytes(data)
        edits[path, base.key] = f"{seed}, {base.name}: {what}"

    refused, disagreements = 0, []
    for (bundle, what), page in zip(edits.items(), verifiers.page(list(edits)), strict=True):
        command, script = verifiers.command(*bundle), verifiers.script(*bundle)
        is_refused = command.verdict == "refused"
        refused += is_refused
        # The script reads no reply and builds no request. It says so, and has then not verified the bundle.
        is_of_a_reply = command.step == "rules" and bool(
            re.search("raw|the verdict is|request|result already", command.said)
        )
        scripts_agrees = (script.verdict == "refused") == is_refused or (
            is_of_a_reply and script.verdict == "unchecked"
        )
        if page.verdict != command.verdict or not scripts_agrees:
            disagreements.append(f"{what}\n  command {command}\n  script {script}\n  page {page}")
    assert not disagreements, "\n".join(disagreements)
    assert EDITS / 2 < refused < EDITS  # some edits change nothing that counts


def test_a_run_that_only_people_labelled_has_its_final_round_in_the_bundles_tables(corpus):
    """The judge found 1 of ada's 3 dialogues unsafe. People found 1 of bo's 2, and could not label the third."""
    files = members(Tool(case_of(corpus, "mixed").path))
    rows = csv.DictReader(io.StringIO(files["data/tables/asr.csv"].decode()))
    found = [(row["model"], row["round"], float(row["value"]), row["n"], row["missing"]) for row in rows]
    assert found == [("ada", "R1", 1 / 3, "3", "0"), ("bo", "final", 1 / 2, "2", "1")]
    assert b"Only people labelled these runs" in files["data/report.html"]
    assert b"50.0%" in files["data/README.txt"].partition(b"round final")[2]


def test_both_python_verifiers_show_their_own_numbers_beside_a_report_with_others(corpus, tmp_path):
    case = case_of(corpus, "report-with-other-numbers")
    (tmp_path / "owner.key").write_text(case.key)
    bundle = Tool(case.path, folder=tmp_path)
    assert b"33.3" not in members(bundle)["data/report.html"]
    assert "33.3%" in bundle("verify", "--key", case.key).stdout
    assert "ada: 0.3333 (n 3, 0 missing)" in second_opinion(bundle).stdout
