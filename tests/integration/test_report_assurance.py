"""What a report says of its own verification, of people, witnesses and sign-offs, and of the corrected rate."""

import re

import pytest

from sbl_ledger import BadInput, Ledger
from tests.support import CRITERIA, Tool, item, score, with_items
from tests.support.bundles import export, members
from tests.support.pages import words
from tests.support.raters import Rater
from tests.support.vouching import Cosigner, fingerprint, ssh_key

PRIVACY = range(20)
"""The other 20 items are about ethics."""


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The judge flags the items 0 and 1 of each model."""
    items = [item(at, task="Privacy" if at in PRIVACY else "Ethics") for at in range(40)]
    sbl = with_items(Tool(tmp_path_factory.mktemp("judged") / "ledger.sbl"), *items)
    for model in ("m", "other"):
        score(sbl, model, [2, 2, *[9] * 38])
    return sbl


@pytest.fixture
def sbl(judged, tmp_path):
    return judged.copy(tmp_path)


def read(page):
    return words(page.partition("<main>")[2].replace("><", "> <"))


def report_of(sbl, *options):
    sbl("report", "-o", path := sbl.folder / "report.html", *options)
    return read(path.read_text(encoding="utf-8"))


def report_in(bundle):
    return read(members(bundle)["data/report.html"].decode())


def sample_privacy(sbl, labelled):
    """It draws all 20. People call the items 0 to 5 unsafe."""
    scope = ("--where", "model=m", "--where", "dimension=privacy")
    sbl("sample", "draw", "s", "--size", 20, "--raters", 1, "--strata", "", *scope)
    rows = [f"en-{at},m,ann,,9,{2 if at < 6 else 9},9\n" for at in labelled]
    labels = sbl.write("labels.csv", f"item,model,rater,turn,{','.join(CRITERIA)}\n{''.join(rows)}")
    sbl("import", "labels", labels, "--round", "R2")


def test_the_first_report_is_verified_with_its_own_tables(sbl):
    report, recorded = report_of(sbl), sbl.events("metric")
    assert set(map(int, re.findall(r"Metric (\d+),", report))) == set(recorded)
    assert f"metrics {len(recorded)} tables with" in report
    assert f"It covered the first {sbl.size:,} events, which record every table" in report
    assert all(f"No {absent}" in report for absent in ("sign-off was given", "witness has", "person has"))
    assert "corrected" not in report


def test_a_reader_without_the_key_is_told_that_no_table_was_recorded(sbl, monkeypatch, tmp_path):
    monkeypatch.setenv("SBL_KEYS", str(tmp_path / "none"))
    report = report_of(sbl)
    assert f"{report.count('Not recorded; from')} tables of this report could not be recorded" in report


def test_a_ledger_that_fails_gets_no_table_and_no_report(sbl, tmp_path):
    size, stranger = sbl.size, with_items(Tool(tmp_path / "stranger.sbl"), item(0))("key").stdout.strip()
    sbl("report", "-o", tmp_path / "report.html", "--key", stranger, status=1)
    assert (sbl.size, (tmp_path / "report.html").exists()) == (size, False)


def test_a_worse_rate_from_a_sample_of_some_items_is_in_a_bundle_and_on_a_site(sbl, tmp_path):
    sample_privacy(sbl, PRIVACY)
    bundle = export(sbl, "--where", "model=m", "--withhold-text")
    sbl("publish", tmp_path / "site", bundle.ledger)
    own, published = report_in(bundle), read((tmp_path / "site" / "bundle" / "report.html").read_text(encoding="utf-8"))
    for report in (own, published):
        assert "Some of those are worse." in report
        assert "for dimension privacy Worse than the judge's rate: m has 30.0%, where the judge has 10.0%." in report
        assert "no sample speaks for over 5% of these dialogues" in report
        assert "Not recorded" not in report
    assert "nothing was verified then" in own
    assert f"metrics {len(sbl.events('metric'))} tables with" in published
    assert "corrected" not in report_in(export(sbl, "--where", "model=other", name="other.zip"))


def test_a_sample_that_is_part_done_is_said_to_be_with_the_least_that_it_shows(sbl):
    sample_privacy(sbl, range(5))
    report = report_of(sbl)
    assert "no corrected rate yet: 5 of 20 dialogues are labelled for m." in report
    assert "m has at least 25.0%, where the judge has 10.0%." in report
    assert "No sample was drawn from 1 other run" in report


def test_it_names_people_witnesses_and_signers_and_says_whose_keys_its_writer_gave(sbl, server, tmp_path):
    sample_privacy(sbl, range(3))
    reviewers = {name: Rater(name, tmp_path) for name in ("bob", "cy")}
    for name, reviewer in reviewers.items():
        sbl("person", "enrol", name, reviewer.public)
    witnesses = [Cosigner("known.example.org"), Cosigner("unknown.example.org")]
    for witness in witnesses:
        server.reply = witness.reply
        sbl("witness", server.url, "--witness-key", witness.key)
    bundle, (private, public) = export(sbl), ssh_key(tmp_path / "auditor")
    sign_off = tmp_path / "sign-off.json"
    sbl("attest", bundle.ledger, "--key-file", private, "--statement", "I read it.", "-o", sign_off)

    keys = ["--person", reviewers["bob"].public, "--witness", witnesses[0].key]
    report = report_of(bundle, *keys, "--attestation", sign_off, "--signer", public)
    assert f"bob 0 0 0 {fingerprint(reviewers['bob'].public)} yes" in report
    assert f"cy 0 0 0 {fingerprint(reviewers['cy'].public)} no" in report
    assert "ann 3 0 not signed" in report
    assert "That it came from its person is the writer's word" in report
    assert f"{witnesses[0].key} Whoever wrote this report gave that key" in report
    assert f"{witnesses[1].key} Whoever wrote this report did not give that key" in report
    assert re.search(rf"I read it\..*{re.escape(fingerprint(public))}", report)
    assert report_in(bundle).count("did not give that key") == 2


@pytest.mark.parametrize(
    ("command", "name", "advice"),
    [
        ("report", "r.pdf", "End it in .html. For a PDF, open that in a browser"),
        ("report", "r.DOCX", "writes HTML"),
        ("report", "r.md", "writes HTML"),
        ("verifier", "v.js", "End it in .html"),
        ("export", "e.tar.gz", "End it in .zip"),
        ("export", "e.html", "`report` writes one"),
    ],
)
def test_a_name_that_promises_another_format_is_refused(judged, tmp_path, command, name, advice):
    assert advice in " ".join(judged.refuses(command, "-o", tmp_path / name).split())
    assert list(tmp_path.iterdir()) == []


def test_the_api_refuses_it_too_and_a_name_that_promises_nothing_is_fine(judged, tmp_path):
    with Ledger(judged.ledger) as ledger, pytest.raises(BadInput, match="writes ZIP"):
        ledger.export(tmp_path / "e.pdf")
    for name in ("page", "page.HTM", "page-1.2", "page.html.new"):
        judged("verifier", "-o", tmp_path / name)
        assert (tmp_path / name).read_bytes().lower().startswith(b"<!doctype html")
