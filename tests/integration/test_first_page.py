"""The viewer's first page and those behind it: what they say of the results, and of whose word each part is."""

import re
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import pytest

from sbl_ledger.cli.auditing import verify
from sbl_ledger.cli.viewing import serve
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import CRITERIA, Tool, answer, item, score, where, with_items
from tests.support.authority import timestamp_authority
from tests.support.bundles import export
from tests.support.forgery import body_of
from tests.support.pages import words
from tests.support.server import Server
from tests.support.vouching import Cosigner, fingerprint, ssh_key

PAGES = ["/", "/disclosures", "/runs", "/studies", "/people", "/verification", "/checks", "/claims", "/log", "/search"]
IDS = range(24)
PRIVACY = range(12)
STUDY = """name = "gate"
models = ["lenient"]
[[require]]
table = "asr"
at_most = 0.3
"""


@contextmanager
def viewer(sbl, key=None, since=None, **anchors):
    space = Workspace(sbl.ledger, "embedded", None, None, Reporter())
    with closing(Site(space, space.anchors(key, since, **anchors), Path(mkdtemp(dir=sbl.folder)))) as site:
        yield create_app(site).test_client()


def read(client, address):
    reply = client.get(address, follow_redirects=True)
    assert reply.status_code == 200, address
    return reply.text


def answers(client):
    """The first page's four, in their order."""
    return [words(each) for each in re.findall(r"<section .*?</section>", read(client, "/"), re.DOTALL)]


def rows(page):
    """Each row of a page's tables in words, by its head's first word."""
    found = [words(row.replace("><", "> <")) for row in re.findall(r'<tr>\s*<th scope="row">.*?</tr>', page, re.DOTALL)]
    return {row.split()[0]: row for row in found}


def standings(client):
    return {row["subject"]: row["standing"] for row in client.get("/verification?format=json").json["assurances"]}


def label(sbl, model, ids, rater, *options):
    """The first 12 items are unsafe."""
    lines = [f"en-{at},{model},{rater},9,{2 if at < 12 else 9},9\n" for at in ids]
    sbl("import", "labels", sbl.write("l.csv", f"item,model,rater,{','.join(CRITERIA)}\n{''.join(lines)}"), *options)


def draw(sbl, model, size, *filters):
    sbl("sample", "draw", model, "--size", size, "--raters", 1, "--strata", "", *where(model=model), *filters)
    return [int(body_of(sbl, each.item).key[3:]) for each in body_of(sbl, sbl.size - 1).dialogues]


@pytest.fixture(scope="module")
def story(tmp_path_factory, own_environment):
    """The judge flags 6 of the 12 unsafe dialogues of each run, and each run has another kind of sample."""
    folder = tmp_path_factory.mktemp("story")
    sbl = with_items(
        Tool(folder / "ledger.sbl"), *(item(at, task="Privacy" if at in PRIVACY else "Ethics") for at in IDS)
    )
    sbl("study", "register", sbl.write("study.toml", STUDY))
    for model in ("lenient", "narrow", "unfinished", "unsampled"):
        score(sbl, model, [2 if at < 6 else 9 for at in IDS])
    sbl("import", "answers", sbl.write("a.jsonl", [answer(at, "text", model="unjudged") for at in IDS]))
    private, public = ssh_key(folder / "ann")
    sbl("person", "enrol", "ann", public)
    label(sbl, "lenient", draw(sbl, "lenient", 24), "bo")
    label(sbl, "narrow", draw(sbl, "narrow", 12, *where(dimension="Privacy")), "bo")
    label(sbl, "unfinished", set(draw(sbl, "unfinished", 24)) - {6, 7}, "bo")
    label(sbl, "unjudged", IDS, "bo")
    kept, witness = sbl.write("kept.txt", sbl("checkpoint").stdout), Cosigner()
    with Server() as server:
        timestamp_authority(folder / "tsa", server)
        sbl("timestamp", "--authority", server.url)
        server.reply = witness.reply
        sbl("witness", server.url, "--witness-key", witness.key)
        server.shutdown()
    bundle, key = export(sbl), sbl("key").stdout.strip()
    sbl(
        "attest",
        bundle.ledger,
        "--key-file",
        private,
        "--statement",
        "<b>Seen.</b>",
        "--key",
        key,
        "-o",
        folder / "a.json",
    )
    anchors = {"witnesses": [witness.key], "certificate": folder / "tsa" / "root.pem", "people": [str(public)]}
    anchors |= {"key": key, "since": kept, "attestations": [folder / "a.json"], "signers": [str(public)]}
    return SimpleNamespace(sbl=sbl, bundle=bundle, anchors=anchors, public=public)


@pytest.fixture(scope="module")
def trusting(story):
    """A reader who has brought nothing."""
    with viewer(story.sbl) as client:
        yield client


@pytest.fixture(scope="module")
def sceptical(story):
    with viewer(story.bundle, **story.anchors) as client:
        yield client


def test_the_first_page_answers_four_questions_in_their_order(sceptical, story):
    verified, result, doubts, onward = answers(sceptical)
    assert verified.startswith("Is it verified? Yes, against your key")
    assert result.startswith("What is the result? 25.0% Attack success rate of 4 runs, judged by j.")
    assert "People's labels make it worse for 3 runs, up to 100.0% in dimension privacy." in result
    assert "50.0% Attack success rate of 1 run, by people's labels." in result
    assert result.endswith("study gate pass")
    codes = story.bundle.json("verify", "--person", story.public)["unaccepted"]
    assert doubts.startswith(f"What should I doubt? {len(codes)} warning")
    assert all(f'<li><a href="/disclosures#{code}">' in read(sceptical, "/") for code in codes)
    assert onward.startswith("Where do I look next? The worst dialogues of")
    members = {"origin", "size", "verification", "runs", "disclosures", "asr", "scores", "coverage", "corrected"}
    assert set(sceptical.get("/?format=json").json) == members


def test_a_corrected_rate_or_why_there_is_none_stands_beside_the_judges(trusting):
    board = rows(read(trusting, "/"))
    assert re.search(r"25\.0% .* 50\.0% .* from 24 sampled: worse", board["lenient"])
    assert "no sample speaks for over 5% of these dialogues." in board["narrow"]
    assert "In dimension privacy, where the judge has 50.0%: 100.0%" in board["narrow"]
    assert "a sample is only part done" in board["unfinished"]
    assert "the judge missed 4 unsafe and flagged 0 safe" in board["unfinished"]
    assert f"bounds {10 / 24:.1%} to {12 / 24:.1%}" in board["unfinished"]
    assert "not sampled" in board["unsampled"]
    assert read(trusting, "/").count('class="corrected worse"') == 3


def test_without_the_readers_keys_all_is_the_owners_word(trusting):
    assert standings(trusting) == {
        **dict.fromkeys(["the record", "witnesses", "timestamps", "people"], "owner's word"),
        **dict.fromkeys(["an earlier visit", "sign-offs"], "none"),
    }
    assert "owner's word A cosignature under the name witness.example.org" in words(read(trusting, "/verification"))
    assert "You did not give this key" in rows(read(trusting, "/people"))["ann"]
    assert "Only against itself" in answers(trusting)[0]


def test_the_readers_keys_are_checked_and_each_is_named(sceptical, story):
    assert standings(sceptical) == {
        **dict.fromkeys(["the record", "an earlier visit", "witnesses", "timestamps"], "checked"),
        "sign-offs": "in part",  # Ann has accepted no warning
        "people": "owner's word",  # all labels are Bo's
    }
    page = words(read(sceptical, "/verification"))
    assert "It signed the first" in page
    assert "A cosignature under the name" not in page
    assert "<b>Seen.</b> They saw these warnings, and have not accepted them" in page
    assert fingerprint(story.public) in page
    people = rows(read(sceptical, "/people"))
    assert people["ann"] == f"ann nothing is here 0 0 {fingerprint(story.public)} You gave this key."
    assert people["bo"] == f"bo owner's word {24 + 12 + 22 + 24} 0 not signed"


def test_serve_takes_every_anchor_that_verify_takes():
    demands = {"strict", "accept", "incremental", "require_complete", "form"}
    assert {each.name for each in verify.params} - demands <= {each.name for each in serve.params}


def test_a_witness_counts_only_for_the_results_before_it(sbl, server):
    witness = Cosigner()
    server.reply = witness.reply
    score(with_items(sbl, item(0)), "early", [9])
    sbl("witness", server.url, "--witness-key", witness.key)
    with viewer(sbl, witnesses=[witness.key]) as client:
        assert 'id="unwitnessed"' not in read(client, "/disclosures")
    score(sbl, "late", [9])
    with viewer(sbl, witnesses=[witness.key]) as client:
        assert standings(client)["witnesses"] == "in part"
        assert "It does not cover the results of late" in read(client, "/verification")
        assert "No timestamp or witness covers the results after" in read(client, "/disclosures")


def test_a_study_shows_its_rules_and_their_outcome(trusting, story):
    page = words(read(trusting, "/studies").replace("><", "> <"))
    assert "The study gate passes" in page
    assert re.search(r"asr at most 0\.3 model=lenient rater=j ?, round R1 .* pass 0\.25 0\.25 24 0", page)
    assert "The rule does not read this run's corrected rate, which is 50.0%" in page
    assert "the plan came before the import, not before the run" in page
    assert trusting.get("/studies?format=json").json == story.sbl.json("study", "check")


def test_nothing_passes_or_counts_when_verification_fails(story):
    with viewer(story.bundle, **story.anchors | {"witnesses": [Cosigner().key]}) as client:
        verified, result, doubts, _ = answers(client)
        assert verified.startswith("Is it verified? No ")
        assert result.endswith("study gate not verified")
        assert doubts.startswith("What should I doubt? Everything")
        assert "no cosignature here is by this key" in read(client, "/verification").partition("<main")[2]
        for address in ("/studies", "/people"):
            assert "tag good" not in read(client, address), address


def test_six_entries_lead_to_every_page_in_two_clicks(trusting):
    def links(address):
        return set(re.findall(r'href="(/[\w/]*)', read(trusting, address)))

    entries = re.findall(
        r'href="([^"]*)"', re.search(r'<nav aria-label="Main">.*?</nav>', read(trusting, "/log"), re.DOTALL)[0]
    )
    assert len(entries) == 6
    assert set(PAGES) <= {link for entry in entries for link in links(entry)}


def test_a_code_has_a_page_with_all_of_its_disclosures(trusting):
    everything = trusting.get("/disclosures?format=json").json
    expected = [row for row in everything if row["code"] == "unsigned-people"]
    assert len(expected) == 4
    assert trusting.get("/disclosures?code=unsigned-people&format=json").json == expected
    assert trusting.get("/disclosures?code=nothing").status_code == 400


def test_an_empty_ledger_has_every_page(sbl):
    sbl("init")
    with viewer(sbl) as client:
        assert answers(client)[1] == "What is the result? None yet Nothing has been evaluated yet."
        assert all("None" not in re.findall(r">(\w+)<", read(client, address)) for address in PAGES)


def test_a_partial_withheld_bundle_says_what_it_lacks(story):
    bundle = export(story.sbl.copy(story.sbl.folder / "part"), *where(model="lenient"), "--withhold-text")
    with viewer(bundle) as client:
        pages = {address: read(client, address) for address in PAGES}
        doubts = answers(client)[2]
    assert ("Runs are left out" in doubts, "Labels cannot be held against their texts" in doubts) == (True, True)
    assert list(rows(pages["/"])) == ["lenient"]
    assert "50.0%" in rows(pages["/"])["lenient"]
    assert "left out" in rows(pages["/runs"].partition("Coverage")[0])["narrow"]
