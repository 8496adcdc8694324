"""What the three verifiers say of people's signatures, besides the verdicts of the conformance corpus."""

import json
import subprocess
from itertools import product

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sbl_ledger.domain.names import alike
from tests.support import CRITERIA, Tool, answer, item, judgment, need, verdict, verifiers, with_items
from tests.support.bundles import export
from tests.support.corpus import case_of
from tests.support.javascript import assert_same_account, node, opened
from tools import verify_bundle
from tools.conformance.acts import private_key, public_key
from tools.conformance.cases import CASES, people

EVERYONE = ["ann", "ben", "cy", "dee"]
FORGERIES = [case for case in CASES if case.change.__module__ == people.__name__ and case.step]


@pytest.fixture(scope="module")
def call():
    with node() as call:
        yield call


def pages_report(case, keys=()):
    return json.loads(verifiers.page([(case.path, case.key)], keys)[0].said)


def test_the_page_and_the_script_refuse_each_forgery_for_its_own_flaw(corpus):
    cases = [case_of(corpus, case.name) for case in FORGERIES]
    assert len(cases) > 30
    for case, page in zip(cases, verifiers.page([(case.path, case.key) for case in cases]), strict=True):
        event, _, reason = json.loads(page.said)["reason"].partition(": ")
        assert case.says in reason, case.name
        assert verifiers.script(case.path, case.key).said.startswith(f"{event}: "), case.name


@pytest.mark.parametrize(
    ("name", "given", "warnings"),
    [
        ("signed", EVERYONE, []),
        ("signed-withheld", EVERYONE, []),
        ("signed", [], ["6 labels under ann, ben and cy. They are signed", "bo: 1 label under cy", "3 reviews"]),
        ("signed", ["ann", "cy", "dee"], ["ada: 1 label under ben. They are signed"]),
        ("signed", [*EVERYONE, "eve"], ["Nothing here is signed with SHA256:"]),
        ("signed-partial", EVERYONE, ["cy signed 1 act that no label or review here carries out. Whether"]),
        ("signed-label-dropped", EVERYONE, ["ben signed 1 act that no label"]),
        ("dropped-act-carried-out-by-another", EVERYONE, ["ben signed 1 act that no label"]),
        ("signed-label-retracted", EVERYONE, ["ann signed 1 label that the owner retracted or replaced"]),
        ("signed-label-replaced-by-the-owner", EVERYONE, ["ben signed 1 label that the owner", "Nobody signed them"]),
        ("signature-taken-off", EVERYONE, ["ann signed 1 act that no", "1 label under ann. Nobody signed them"]),
        ("owners-key-under-a-raters-name", EVERYONE, ["1 label under ben. They are signed"]),
        ("signed-label-under-another-spelling", EVERYONE, ["'cy' and 'ＣＹ' are nearly the same"]),
    ],
)
def test_the_page_warns_of_people_as_the_command_does(corpus, call, tmp_path, name, given, warnings):
    case, keys = case_of(corpus, name), [public_key(each) for each in given]
    report = Tool(case.path).json("verify", *(f"--person={key}" for key in keys))
    texts = [row["text"] for row in report["disclosures"] if row["code"] == "unsigned-people"]
    assert len(texts) == len(warnings), texts
    assert [words for words in warnings if not any(words in text for text in texts)] == []

    (tmp_path / "owner.key").write_text(case.key)
    opened(call, case.path, tmp_path / "owner.key", keys)
    assert_same_account(call, report)


def test_the_page_and_the_script_list_each_signer_with_the_fingerprint_that_openssh_gives(corpus):
    need("OpenSSH gives the fingerprint", "ssh-keygen")
    case = case_of(corpus, "signed-label-dropped")
    fingerprint = subprocess.check_output(["ssh-keygen", "-lf", "-"], input=public_key("ben"), text=True).split()[1]

    listed = pages_report(case, [public_key("ben")])["people"]
    counts = [[each[name] for name in ("name", "labels", "reviews", "dropped", "isKnown")] for each in listed]
    assert counts == [["ann", 4, 0, 0, False], ["ben", 2, 0, 1, True], ["cy", 2, 0, 0, False], ["dee", 0, 3, 0, False]]
    assert listed[1]["fingerprint"] == fingerprint

    said = verifiers.script(case.path, case.key).said
    assert f"SIGNED by 'ben', {fingerprint}: 2 labels and reviews\nDROPPED: 1 more that 'ben' signed\n" in said


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("signed", []),
        ("signed-partial", ["DROPPED, or in a run that is left out: 1 more that 'cy' signed"]),
        ("dropped-act-carried-out-by-another", ["DROPPED: 1 more that 'ben' signed"]),
        ("signed-label-retracted", ["SET ASIDE without their key: 1 labels that 'ann' signed"]),
        ("people", ["UNSIGNED: 6 labels and reviews that bear people's names"]),
    ],
)
def test_the_script_counts_what_is_dropped_or_unsigned(corpus, name, lines):
    case = case_of(corpus, name)
    said = verifiers.script(case.path, case.key).said.splitlines()
    assert [line for line in said if line.startswith(("DROPPED", "SET ASIDE", "UNSIGNED"))] == lines


@pytest.mark.parametrize("between", ["\n", "\r\n\r\n", " ", " ann@laptop\n", "\tHer own key\n  "])
def test_the_page_takes_keys_as_they_are_pasted(corpus, between):
    pasted = f"\ufeff{public_key('ann')}{between}{public_key('cy')}{between}"
    listed = pages_report(case_of(corpus, "signed"), [pasted])["people"]
    assert [each["name"] for each in listed if each["isKnown"]] == ["ann", "cy"]


@pytest.mark.parametrize(
    ("pasted", "said"),
    [
        (public_key("ann")[:-4], "is not a person's whole key"),
        (f"{public_key('ann')} ssh-rsa AAAA", "“ssh-rsa AAAA” is not"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl", "a private one"),
    ],
)
def test_the_page_says_which_of_the_keys_is_none(corpus, pasted, said):
    report = pages_report(case_of(corpus, "signed"), [pasted])
    assert (report["verdict"], report["isFault"]) == ("refused", False)
    assert said in report["reason"]


def test_all_three_accept_signed_work_on_a_golden_context_an_audit_and_an_erased_text(sbl):
    secret = private_key("ann").private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    (key_file := sbl.write("ann.key", secret)).chmod(0o600)
    with_items(sbl, item(1, turns=3), item(2))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "One", "Two", "Three"), answer(2, "One")]))
    sbl(
        "import",
        "judgments",
        sbl.write("j.jsonl", [judgment(1, *[verdict(9, 9, 9)] * 3), judgment(2, verdict(9, 9, 9))]),
    )
    scores = [f"--score={name}=8.125" for name in CRITERIA]
    for where in (["en-1", "--turn", 2], ["en-2"]):
        sbl(
            "--actor",
            "Zoë 李",
            "adjudicate",
            *where,
            "--model",
            "m",
            *scores,
            "--reason",
            "Why",
            "--key-file",
            key_file,
        )
    sbl("--actor", "Zoë 李", "review", "en-1", "--approve", "--key-file", key_file)
    sbl("audit", "open")
    sbl("--actor", "Zoë 李", "audit", "verdict", "en-1", "--approve", "--key-file", key_file)
    sbl("erase", sbl.events("response")[1], "--reason", "It names a person.")

    bundle = export(sbl).ledger, sbl("key").stdout.strip()
    (page,) = verifiers.page([bundle])
    answers = [verifiers.command(*bundle), verifiers.script(*bundle), page]
    assert [each.verdict for each in answers] == ["unchecked"] * 3, answers
    assert [(each["labels"], each["reviews"]) for each in json.loads(page.said)["people"]] == [(2, 2)]


def test_all_three_agree_on_which_spellings_are_one_name(call):
    names = [
        "ann lee",
        "Ann_Lee",
        "ANNLEE",
        "an nlee",
        "ann-lee",
        "ann-lee-",
        "-ann lee",
        "ａｎｎ\u3000lee",
        "a\u200bnn lee",
    ]
    names += [
        "rater 1 2",
        "rater12",
        "rater 12",
        "rater1-2",
        "x²",
        "x2",
        "Straße",
        "STRASSE",
        "Zoë",
        "Zoe\u0308",
        "ı",
        "I",
    ]
    names += ["ΟΔΟΣ", "οδος", "李 四", "李四", "ﬁn", "fin", "a--b", "a - b", "a b", "_a b", "ann."]
    pairs = list(product(names, repeat=2))
    expected = [alike(*pair) for pair in pairs]
    assert len(names) < sum(expected) < len(pairs) / 4
    assert call("alike", pairs) == expected
    assert [verify_bundle.are_alike(*pair) for pair in pairs] == expected
