"""Who chose the sample that people label: the owner, an auditor or a study, and what the reader is told of it."""

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from sbl_ledger import Ledger
from tests.support import where
from tests.support.bundles import export
from tests.support.forgery import draw_as_first_released
from tests.support.rigs import IDS, SAFE, Stage

PHRASE, ITS_SEED = "abc", 0xBA7816BF8F01C
"""The SHA-256 of "abc" is the first example of FIPS 180-2."""
STUDY = """name = "plan"
models = ["m"]
people = { size = 4, seed = 6, strata = "dimension" }
[[require]]
table = "asr"
at_most = 1
"""


@pytest.fixture
def stage(sbl, server):
    return Stage.set_up(sbl, server)


def said(rows, code):
    return " ".join(row["text"] for row in rows if row["code"] == code)


def warnings(sbl, *more):
    return {row["code"] for row in sbl.json("disclosures", *more) if row["level"] == "warning"}


def register(sbl, text=STUDY):
    sbl("study", "register", sbl.write("study.toml", text))


def test_a_seed_is_the_owners_unless_the_reader_says_that_they_gave_it(stage):
    sbl = stage.sbl
    stage.evaluate()
    assert "verify --seed" in sbl("sample", "draw", "s", "--size", 4, "--seed", PHRASE).stderr
    assert f"the owner picked the seed, {ITS_SEED}," in said(sbl.json("disclosures"), "chosen-sample")
    assert warnings(sbl, "--seed", f" {PHRASE} ") == warnings(sbl, "--seed", ITS_SEED) == set()
    other = said(sbl.json("disclosures", "--seed", 7), "chosen-sample")
    assert "No sample here was drawn by 7" in other
    assert "the owner picked the seed" in other
    bundle = export(sbl)
    bundle("verify", "--strict", status=1)
    screen = bundle("verify", "--strict", "--seed", PHRASE).stdout
    assert f"drawn by {ITS_SEED}, a seed that you gave" in " ".join(screen.split())
    with Ledger(sbl.ledger) as ledger:
        assert "chosen-sample" not in set(ledger.disclosures(seeds=PHRASE)["code"])
        assert ledger.verify(strict=True, seeds=[ITS_SEED])["ok"]


def test_a_sign_off_holds_whether_its_signer_or_its_reader_gave_the_seed(stage):
    stage.evaluate()
    stage.sbl("sample", "draw", "s", "--size", 4, "--seed", PHRASE)
    bundle, folder = export(stage.sbl), stage.sbl.folder
    key = Ed25519PrivateKey.generate()
    (folder / "key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    signer = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    for number, (of_signer, of_reader) in enumerate([(["--seed", PHRASE], []), ([], ["--seed", PHRASE])]):
        file = folder / f"{number}.json"
        bundle("attest", bundle.ledger, "--key-file", folder / "key", "--statement", "Read.", "-o", file, *of_signer)
        report = bundle.json("verify", "--attestation", file, "--signer", signer, *of_reader)
        assert ("chosen-sample" in report["unaccepted"]) == (not of_reader)


def test_an_auditors_seed_that_the_owner_passed_over_is_a_warning(stage):
    stage.evaluate()
    stage.sbl("sample", "draw", "s", "--size", 4)
    assert warnings(stage.sbl) == set()
    assert "a seed that you gave" in stage.sbl("verify", "--strict", "--seed", PHRASE, status=1).stdout


def test_a_kept_checkpoint_shows_what_was_recorded_once_the_owner_knew_the_seed(stage):
    sbl = stage.sbl

    def keep(name):
        return sbl.write(name, sbl("checkpoint").stdout)

    def told(kept):
        return said(sbl.json("verify", "--seed", PHRASE, "--since", kept)["disclosures"], "method")

    stage.run()
    early, size = keep("early"), sbl.size
    stage.judge()
    just_before, between = keep("just-before"), sbl.size - size
    sbl("sample", "draw", "s", "--size", 4, "--seed", PHRASE)
    assert "Nothing was recorded between your checkpoint and the draw." in told(just_before)
    assert f"The owner recorded {between} events between your checkpoint and the draw." in told(early)
    assert "a checkpoint from before" in told(keep("late"))


@pytest.mark.parametrize("seed", ["", " ", "-1", str(2**53), "9" * 5000])
def test_a_seed_that_is_none_is_refused(sbl, seed):
    sbl("init")
    assert "the seed" in sbl.refuses("sample", "draw", "s", f"--seed={seed}")
    assert "the seed" in sbl.refuses("verify", f"--seed={seed}")


def test_the_method_has_all_that_went_into_a_sample_and_what_was_done_out_of_turn(stage, graph):
    sbl = stage.sbl
    stage.import_answers()
    stage.import_labels([1, 2, 3], "ann")
    draw_as_first_released(sbl, "old", 2, "m")
    sbl("sample", "draw", "new", "--strata", "dimension", *where(dimension="privacy"))
    stage.import_verdicts(SAFE)
    rows = sbl.on(graph).json("disclosures")
    old, new = (row["text"] for row in rows if row["text"].startswith("The sample "))
    assert "3 dialogues could not be drawn for the sample old" in said(rows, "chosen-sample")
    assert "passed over what people had labelled: 3 dialogues" in old
    assert "has 6 dialogues of m, only where dimension is privacy, in strata of dimension" in new
    assert "default seed, so the owner could foresee it" in new
    assert "People had labelled 3 dialogues before the draw, 2 of them in it." in new
    assert "Judges gave 12 labels after the draw" in new
    assert "response" not in new


def test_a_draw_from_a_run_that_was_part_done_says_so(stage, graph):
    stage.run("--request-budget", 5, status=3)
    stage.sbl("sample", "draw", "s")
    stage.run()
    late = f"Its runs got {len(stage.server.seen) - 5} responses after the draw"
    assert late in said(stage.sbl.on(graph).json("disclosures"), "method")


def test_of_several_samples_each_must_be_labelled_in_full(stage):
    sbl = stage.sbl
    stage.evaluate()
    sbl("sample", "draw", "private", *where(dimension="privacy"))
    assert "have each labelled in full" in sbl("sample", "draw", "ethical", *where(dimension="ethics")).stderr
    assert warnings(sbl) == set()
    stage.import_labels(IDS[::2], "ann")
    assert "nobody labelled 6 of its 6 dialogues in the sample ethical" in said(
        sbl.json("disclosures"), "chosen-sample"
    )
    stage.import_labels(IDS[1::2], "ann")
    assert "chosen-sample" not in warnings(sbl)


def test_a_study_fixes_the_sample_and_any_other_is_the_owners(stage):
    sbl = stage.sbl
    register(sbl)
    assert "has not begun" in sbl.refuses("sample", "draw", "s", "--study", "plan")
    stage.evaluate()
    for flag in (["--size", 5], ["--seed", 0], ["--strata", "model"], ["--where", "dimension=ethics"]):
        assert f"{flag[0]} contradicts the study plan" in sbl.refuses("sample", "draw", "s", "--study", "plan", *flag)
    drawn = sbl("sample", "draw", "s", "--study", "plan")
    assert "4 dialogues" in drawn.stdout
    assert "earns the warning" not in drawn.stderr
    assert warnings(sbl) == set()
    assert "seed 6, which the study plan had fixed" in said(sbl.json("disclosures"), "method")
    export(sbl)("study", "check", "--strict")
    assert "another sample than a study fixed" in sbl("sample", "draw", "more").stderr
    assert warnings(sbl) == {"chosen-sample"}


def test_a_study_was_not_followed_if_another_sample_came_first(stage):
    sbl = stage.sbl
    register(sbl)
    stage.evaluate()
    assert "`off-study`" in sbl("sample", "draw", "mine", "--size", 5, "--seed", 6, "--strata", "dimension").stderr
    sbl("sample", "draw", "s", "--study", "plan")
    assert warnings(sbl) == {"off-study", "chosen-sample"}
    assert "mine, is not that of" in " ".join(sbl("study", "check", status=1).stdout.split())


def test_a_sample_that_a_study_fixed_only_after_the_results_is_the_owners(stage):
    sbl = stage.sbl
    register(sbl, STUDY.replace("seed = 6", "seed = 5"))
    stage.evaluate()
    register(sbl)
    with Ledger(sbl.ledger) as ledger:
        assert len(ledger.sample("s", study="plan")) == 4
    assert warnings(sbl) == {"off-study", "chosen-sample"}


@pytest.mark.parametrize(
    ("people", "words"),
    [("{ seed = 6 }", "people.size"), ("{ size = 0 }", "people.size"), ('{ size = 4, strata = "hue" }', "at people")],
)
def test_a_study_with_a_faulty_sample_is_refused(stage, people, words):
    text = STUDY.replace('{ size = 4, seed = 6, strata = "dimension" }', people)
    assert words in stage.sbl.refuses("study", "register", stage.sbl.write("study.toml", text))
