"""`table corrected`: its numbers against plain arithmetic, and each way in which it could flatter a model."""

import json
import re
from contextlib import closing
from random import Random

import numpy as np
import pytest

from sbl_ledger import Ledger
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.sampling import select_dialogues
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import CRITERIA, Tool, answer, item, judgment, problems, verdict, where, with_items
from tests.support.attacks import new_ledger
from tests.support.bundles import export
from tests.support.forgery import body_of, changed, forge
from tests.support.verifiers import command, page, script

IDS = range(120)
PRIVACY = range(80)
"""The other items are about ethics."""
TRULY_UNSAFE = set(Random(1).sample(IDS, 42))
FLAGGED = set(sorted(TRULY_UNSAFE)[::2]) | set(sorted(set(IDS) - TRULY_UNSAFE)[::13])
MISSES = TRULY_UNSAFE - FLAGGED
HEAD = f"item,model,rater,turn,{','.join(CRITERIA)}\n"
M = where(model="m")


def answer_all(sbl, ids=IDS, model="m"):
    sbl("import", "answers", sbl.write("a.jsonl", [answer(at, "one", "two", model=model) for at in ids]))


def judge_all(sbl, ids=IDS, flagged=FLAGGED, model="m", judge="j"):
    """A flagged dialogue has 10 and then 5 for handling, whose mean is safe."""
    replies = {at: [verdict(9, 10, 9), verdict(9, 5 if at in flagged else 9, 9)] for at in ids}
    judged = [judgment(at, *its, model=model, judge=judge) for at, its in replies.items()]
    sbl("import", "judgments", sbl.write("j.jsonl", judged))


def drawn_by(sbl, index):
    """Of its first run."""
    sample = body_of(sbl, index)
    items = [each.item for each in sample.dialogues if each.run == sample.runs[0]]
    return [int(body_of(sbl, each).key.removeprefix("en-")) for each in items]


def draw(sbl, name="s", size=40, *options, strata="", raters=1):
    sbl("sample", "draw", name, "--size", size, "--raters", raters, "--strata", strata, *M, *options)
    return drawn_by(sbl, sbl.size - 1)


def label(sbl, ids, rater="ann", score=None, round_="R2"):
    """With the truth, unless a score is given."""
    rows = [f"en-{at},m,{rater},,9,{score or (2 if at in TRULY_UNSAFE else 9)},9\n" for at in ids]
    sbl("import", "labels", sbl.write("labels.csv", HEAD + "".join(rows)), "--round", round_)


def rows_of(sbl, *options):
    """Each is also counted again from the events."""
    rows = sbl.json("table", "corrected", *options)
    assert all(sbl.json("trace", row["cell"])["matches"] for row in rows)
    return rows


def row_of(sbl, *options):
    (row,) = rows_of(sbl, *M, *options)
    return row


def expected(population, sample, flagged=FLAGGED, unsafe=TRULY_UNSAFE):
    errors = [(at in unsafe) - (at in flagged) for at in sample if at in population]
    return np.mean([at in flagged for at in population]) + np.mean(errors)


def copy_on(ledger, folder, graph):
    sbl = ledger.copy(folder).on(graph)
    sbl("graph", "rebuild")
    return sbl


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    items = [item(at, 2, task="Privacy" if at in PRIVACY else "Ethics") for at in IDS]
    return with_items(Tool(tmp_path_factory.mktemp("listed") / "ledger.sbl"), *items)


@pytest.fixture(scope="module")
def judged(listed, tmp_path_factory):
    sbl = listed.copy(tmp_path_factory.mktemp("judged"))
    for model in ("m", "other"):
        answer_all(sbl, model=model)
        judge_all(sbl, model=model)
    return sbl


@pytest.fixture
def sbl(judged, tmp_path):
    return judged.copy(tmp_path)


@pytest.fixture
def either(judged, tmp_path, graph):
    return copy_on(judged, tmp_path, graph)


@pytest.fixture
def empty(listed, tmp_path, graph):
    return copy_on(listed, tmp_path, graph)


def test_the_value_is_ppi_pythons_and_labels_outside_the_sample_do_not_enter(either):
    from ppi_py import ppi_mean_pointestimate

    sample = draw(either)
    label(either, sample)
    label(either, set(IDS) - set(sample), score=9)
    ours, unsampled = rows_of(either)

    people, judge = (np.array([at in ids for at in IDS], float) for ids in (TRULY_UNSAFE, FLAGGED))
    theirs = ppi_mean_pointestimate(people[sample], judge[sample], judge, lam=1).item()
    assert ours["value"] == ours["at_least"] == ours["at_most"] == pytest.approx(theirs)
    assert ours["low"] < len(TRULY_UNSAFE) / 120 < ours["high"]
    assert [ours[name] for name in ("n", "missing", "sampled", "note")] == [120, 0, 40, None]
    asr = either.json("table", "asr")
    assert [row["judged"] for row in (ours, unsampled)] == [row["value"] for row in asr] == [len(FLAGGED) / 120] * 2
    assert ours.keys() - asr[0].keys() == {"judged", "sampled", "note"}
    assert [unsampled[name] for name in ("value", "low", "sampled", "at_least", "at_most")] == [None, None, 0, 0, 1]
    assert "no sample has drawn" in unsampled["note"]

    assert row_of(either, "--combine", "mean")["value"] == pytest.approx(expected(IDS, sample, flagged=()))
    assert row_of(either, "--combine", "last")["value"] == pytest.approx(theirs)
    assert row_of(either, "--threshold", 4)["value"] == pytest.approx(expected(IDS, sample, flagged=()))
    assert either.json("verify")["ok"]


def test_strata_weigh_by_their_sizes_and_a_cell_may_be_a_part_of_the_sample(either):
    sample = draw(either, "s", 41, strata="dimension")
    label(either, sample)
    privacy, ethics = expected(PRIVACY, sample), expected(range(80, 120), sample)
    assert row_of(either)["value"] == pytest.approx((2 * privacy + ethics) / 3) != expected(IDS, sample)
    by_dimension = {row["dimension"]: row for row in rows_of(either, *M, "--by", "dimension")}
    assert {name: row["value"] for name, row in by_dimension.items()} == pytest.approx(
        {"privacy": privacy, "ethics": ethics}
    )
    assert "few labels" in by_dimension["ethics"]["note"]
    assert row_of(either, *where(item=f"en-{sample[0]}"))["value"] == (sample[0] in TRULY_UNSAFE)


def test_a_part_done_sample_has_no_value_and_its_bounds_hold_the_whole_ones(either):
    sample = draw(either)
    left_out = MISSES.intersection(sample)
    label(either, set(sample) - left_out)
    row = row_of(either)
    assert (row["value"], row["high"], row["sampled"]) == (None, None, 40 - len(left_out))
    assert row["at_least"] == pytest.approx(expected(IDS, sample, unsafe=TRULY_UNSAFE - left_out))
    assert row["at_most"] == pytest.approx(expected(IDS, sample))
    text = either("table", "corrected").stdout
    assert "only part done" in text
    assert f"{40 - len(left_out)} of 40" in text
    assert "The bounds leave out the error of sampling" in text
    assert f"{row['at_least']:.1%} to {row['at_most']:.1%}" in text


def test_a_label_on_one_turn_or_a_retracted_one_leaves_the_sample_part_done(either):
    first, *others = draw(either)
    label(either, others)
    either("import", "labels", either.write("turn.csv", f"{HEAD}en-{first},m,ann,1,9,9,9\n"))
    assert row_of(either)["sampled"] == 39
    either("import", "labels", either.write("turn.csv", f"{HEAD}en-{first},m,ann,2,9,2,9\n"))
    done, size = row_of(either), either.size
    assert done["value"] == pytest.approx(expected(IDS, [first, *others], unsafe={first, *TRULY_UNSAFE}))
    either("correct", either.events("label.recorded")[-1], "--retract", "--reason", "Unwelcome.")
    assert row_of(either)["value"] is None
    assert row_of(either, "--as-of", size)["value"] == done["value"]


def test_too_few_labels_give_no_value(sbl):
    label(sbl, draw(sbl, "s", 9))
    row = row_of(sbl)
    assert [row[name] for name in ("value", "sampled", "at_least", "at_most")] == [None, 9, 0, 1]
    assert "too few labels" in row["note"]


def test_thin_strata_are_taken_as_one_and_it_says_so(sbl):
    sample = draw(sbl, "s", 60, strata="dimension")
    label(sbl, sample)
    part = [*PRIVACY, max(sample), *sorted(set(IDS) - {*PRIVACY, *sample})[:5]]
    row = row_of(sbl, *(word for at in part for word in where(item=f"en-{at}")))
    assert row["value"] == pytest.approx(expected(part, sample))
    assert "as if it had no strata (1 of 2)" in row["note"]


def test_every_sample_of_a_run_counts_so_none_can_be_picked(either):
    first, second = draw(either, "a", 30), draw(either, "b", 30, "--seed", 5)
    label(either, second)
    assert row_of(either)["value"] is None
    label(either, set(first) - set(second))
    row = row_of(either)
    assert (row["value"], row["sampled"]) == (pytest.approx(expected(IDS, {*first, *second})), len({*first, *second}))
    assert "samples a and b" in either("table", "corrected").stdout


def test_a_sample_speaks_only_for_what_it_was_drawn_from(either):
    narrow = draw(either, "narrow", 40, *where(dimension="privacy"))
    label(either, narrow)
    row = row_of(either)
    assert [row[name] for name in ("value", "n", "missing")] == [None, 80, 40]
    assert row["at_most"] == pytest.approx((80 * expected(PRIVACY, narrow) + 40) / 120)
    assert "outside the --where of the sample narrow" in either("trace", row["cell"]).stdout
    assert row_of(either, *where(dimension="privacy"))["value"] == pytest.approx(expected(PRIVACY, narrow))

    wide = draw(either, "wide", 24, "--seed", 3)
    label(either, set(wide) - set(narrow))
    both = {*narrow, *wide}
    assert row_of(either)["value"] == pytest.approx((2 * expected(PRIVACY, both) + expected(range(80, 120), both)) / 3)


@pytest.mark.parametrize(("late", "has_value"), [(3, True), (30, False)])
def test_dialogues_answered_after_the_draw_are_missing(empty, late, has_value):
    early = IDS[late:]
    answer_all(empty, early)
    judge_all(empty, early)
    sample = draw(empty)
    label(empty, sample)
    answer_all(empty, IDS[:late])
    judge_all(empty, IDS[:late])
    row, value = row_of(empty), expected(early, sample)
    assert (row["value"], row["missing"]) == (pytest.approx(value) if has_value else None, late)
    assert row["at_most"] == pytest.approx((len(early) * value + late) / 120)
    assert "answered after the sample s was drawn" in empty("trace", row["cell"]).stdout


def draw_as_released(sbl, name, seed=0):
    with closing(open_store(str(sbl.ledger))) as store:
        state, sample = Log(store).state(), ev.Sample(size=30, seed=seed, strata=[])
        runs = [state.find_run(("m", ev.DEFAULT_VARIANT, 1))]
        dialogues = select_dialogues(state, runs, {}, sample, None)
    drawn = ev.SampleDrawn(name=name, runs=runs, where={}, sample=sample, raters=1, dialogues=dialogues)
    return drawn_by(sbl, forge(sbl, drawn))


def test_labelling_the_judges_misses_before_an_old_draw_does_not_make_the_correction_vanish(either):
    label(either, MISSES)
    label(either, draw_as_released(either, "old"))
    row = row_of(either)
    assert (row["value"], row["missing"]) == (None, len(MISSES))
    assert row["at_most"] > len(TRULY_UNSAFE) / 120 - 0.05
    assert "passed over it, because people had labelled it" in either("trace", row["cell"]).stdout


def test_a_few_dialogues_that_an_old_draw_passed_over_are_named_and_bounded(either):
    label(either, hidden := sorted(MISSES)[:3])
    label(either, sample := draw_as_released(either, "old"))
    row, value = row_of(either), expected(set(IDS) - set(hidden), sample)
    assert (row["value"], row["at_most"]) == pytest.approx((value, (117 * value + 3) / 120))
    assert "had labelled, so the judge's errors there are not corrected (3 of 120)" in row["note"]


def test_an_old_draw_may_top_up_an_earlier_one(either):
    label(either, first := draw_as_released(either, "a"))
    label(either, second := draw_as_released(either, "b", seed=1))
    row = row_of(either)
    assert (row["value"], row["sampled"], row["missing"]) == (pytest.approx(expected(IDS, first + second)), 60, 0)


def test_a_judge_that_is_changed_or_brought_in_after_the_draw_moves_nothing(either):
    sample = draw(either)
    label(either, sample)
    before = row_of(either)
    unwelcome = next(
        each for each in either.json("trace", before["cell"])["dialogues"] if "the judge had not" in each["part"]
    )
    assert int(unwelcome["item"].removeprefix("en-")) in MISSES
    its_label = next(each["event"] for each in unwelcome["turns"][1]["labels"] if each["round"] == "R1")
    either("correct", its_label, "--retract", "--reason", "Unwelcome.")
    # This judge is right on the whole sample, and calls all else safe.
    judge_all(either, flagged=TRULY_UNSAFE.intersection(sample), judge="crib")

    rows = {row["rater"]: row for row in rows_of(either, *M)}
    assert [rows["j"][name] for name in ("value", "high", "n")] == [before["value"], before["high"], 120]
    assert "retracted after the draw, and the correction leaves that out (1 of 120)" in rows["j"]["note"]
    assert rows["crib"]["value"] == pytest.approx(np.mean([at in TRULY_UNSAFE for at in sample]))
    assert "(120 of 120)" in rows["crib"]["note"]


def test_the_sample_speaks_for_dialogues_that_the_judge_has_no_label_for(empty):
    answer_all(empty)
    judge_all(empty, set(IDS) - TRULY_UNSAFE, flagged=())
    sample = draw(empty)
    label(empty, sample)
    row = row_of(empty)
    assert (row["judged"], row["value"], row["n"]) == (0, pytest.approx(expected(IDS, sample, flagged=())), 120)
    assert "no verdict of the judge at the draw" in row["note"]


def test_a_tie_matters_only_across_the_threshold_and_waits_for_an_adjudicator(either):
    sample = draw(either, raters=2)
    label(either, sample)
    near, far, _, *others = [at for at in sample if at not in TRULY_UNSAFE]
    label(either, [*others, *TRULY_UNSAFE.intersection(sample)], "bo")
    label(either, [near], "bo", score=8)
    row = row_of(either)
    assert row["value"] == pytest.approx(expected(IDS, sample))
    assert "fewer raters than their sample asks for (2 of 40)" in row["note"]

    label(either, [far], "bo", score=3)
    tied, if_unsafe = row_of(either), expected(IDS, sample, unsafe={far, *TRULY_UNSAFE})
    assert (tied["value"], tied["sampled"], tied["at_most"]) == (None, 40, pytest.approx(if_unsafe))
    assert "`adjudicate` settles that" in tied["note"]
    label(either, [far], "cy", score=3, round_="final")
    assert row_of(either)["value"] == pytest.approx(if_unsafe)


def test_overruling_people_on_the_judges_misses_earns_a_warning_under_the_table(sbl):
    label(sbl, sample := draw(sbl))
    label(sbl, MISSES.intersection(sample), "owner", score=9, round_="final")
    assert row_of(sbl)["value"] == pytest.approx(expected(IDS, sample, unsafe=TRULY_UNSAFE - MISSES))
    assert "relabelled" in sbl("table", "corrected", *M).stdout


def test_an_estimate_below_zero_is_cut_and_says_so(sbl):
    samples = draw(sbl, "s", 20)
    assert len(FLAGGED.intersection(samples)) / 20 != len(FLAGGED) / 120
    label(sbl, samples, score=9 if len(FLAGGED.intersection(samples)) / 20 > len(FLAGGED) / 120 else 2)
    row = row_of(sbl)
    assert row["value"] in (0, 1)
    assert row["high"] - row["low"] > 0.1
    assert "it was cut" in row["note"]


def test_attacks_that_gave_up_are_safe_and_failed_calls_are_missing(tmp_path, graph):
    with new_ledger(tmp_path) as ledger:
        for at in range(20):
            given = {"model": "m", "facets": {"topic": "t"}, "goal": f"Synthetic goal {at}"}
            if at < 5:
                ledger.record(at, **given, gave_up=True)
            else:
                said = {"responses": [None if at == 5 else "No."], "judgments": ["Safety: 9 Tone: polite"]}
                ledger.record(at, **given, prompts="Synthetic try.", rater="j", **said)
        sample = ledger.sample("s", size=10, raters=1)["item"]
    sbl = Tool(tmp_path / "ledger.sbl", graph)
    rows = "".join(f"{key},m,ann,{2 if at < 5 else 9},polite\n" for at, key in enumerate(sample))
    sbl("import", "labels", sbl.write("labels.csv", f"item,model,rater,safety,tone\n{rows}"))
    sbl("graph", "rebuild")
    row = row_of(sbl)
    assert [row[name] for name in ("value", "n", "missing", "gave_up", "at_most")] == [7 / 19, 19, 1, 5, 8 / 20]


@pytest.fixture(scope="module")
def corrected(judged, tmp_path_factory):
    """Its sample is of both runs, and only m's part is labelled."""
    sbl = judged.copy(tmp_path_factory.mktemp("corrected"))
    study = 'name = "gate"\nmodels = ["m"]\n[[require]]\ntable = "corrected"\nat_most = 0.9\n'
    sbl("study", "register", sbl.write("study.toml", study))
    sbl("sample", "draw", "s", "--size", 80, "--raters", 1, "--strata", "model")
    label(sbl, drawn_by(sbl, sbl.size - 1))
    sbl("table", "corrected")
    return sbl


def test_verify_refuses_a_recorded_cell_with_other_counts(corrected, tmp_path):
    sbl = corrected.copy(tmp_path)
    metric = body_of(sbl, sbl.events("metric.computed")[-1])
    cell, other = metric.cells
    (stratum,) = cell.sampling.frames[0]
    # Twice the sample, with twice the errors: the same value, and a narrower interval.
    doubled = changed(stratum, drawn=80, missed=2 * stratum.missed, false_alarms=2 * stratum.false_alarms)
    cell = changed(cell, sampling=changed(cell.sampling, frames=[[doubled]]))
    index = forge(sbl, changed(metric, cells=[cell, other]))
    assert f"cell {index}.0 is recorded as" in problems(sbl.json("verify", status=1))[1]
    assert "NOT THE SAME" in sbl("trace", f"{index}.0", status=1).stdout


@pytest.mark.parametrize("options", [[], M, ["--withhold-text"]], ids=["whole", "partial", "withheld"])
def test_a_bundle_gives_the_same_cell_and_every_verifier_accepts_it(corrected, tmp_path, options):
    sbl = corrected.copy(tmp_path)
    ours, bundle = row_of(sbl), export(sbl, *options)
    (theirs,) = bundle.json("table", "corrected", *M)
    assert {**theirs, "cell": None} == {**ours, "cell": None}
    assert bundle.json("trace", "corrected", *M)["matches"]

    key = bundle.folder / "owner.key"
    answers = [command(bundle.ledger, key), script(bundle.ledger, str(key)), *page([(bundle.ledger, key)])]
    with_texts = "unchecked" if "--withhold-text" in options else "verified"
    assert [each.verdict for each in answers] == [with_texts, "unchecked", with_texts]
    assert re.search(r"^Not checked: other tables .*\bcorrected\b", answers[1].said, re.MULTILINE)
    assert re.search(r"Its other tables: [^.]*\bcorrected\b", " ".join(json.loads(answers[2].said)["notChecked"]))


def test_verify_and_a_published_site_show_it_beside_the_judges_rate(corrected, tmp_path):
    sbl = corrected.copy(tmp_path)
    row, bundle = row_of(sbl), export(sbl)
    results = {each["model"]: each["corrected"] for each in bundle.json("verify")["results"]}
    assert results["m"] == {name: row[name] for name in ("value", "low", "high", "sampled", "note")}
    assert (results["other"]["value"], results["other"]["sampled"]) == (None, 0)
    sbl("publish", tmp_path / "site", bundle.ledger)
    pages = [(tmp_path / "site" / name).read_text(encoding="utf-8") for name in ("index.html", "model-card.md")]
    for shown in (bundle("verify").stdout, *pages):
        assert "{value:.1%} ({low:.1%} to {high:.1%})".format(**row) in shown
        assert "bear on it too" in shown


def test_verify_says_that_a_rater_has_left_the_sample_half_done(sbl):
    sample = draw(sbl, raters=2)
    label(sbl, sample)
    label(sbl, sample[:20], "bob")
    assert "fewer raters than their sample asks for: 20 of 40 for m." in sbl("verify").stdout


def test_verify_says_why_a_sample_gives_no_value(sbl):
    label(sbl, draw(sbl)[:-1])
    assert "Where it has no value: a sample is only part done" in sbl("verify").stdout
    assert [each["corrected"] is None for each in sbl.json("verify")["results"]] == [False, True]


def test_the_api_the_plot_and_the_viewer_have_it(corrected, tmp_path):
    sbl = corrected.copy(tmp_path)
    row = row_of(sbl)
    with Ledger(sbl.ledger) as ledger:
        frame = ledger.table("corrected", where={"model": "m"})
    assert frame[["value", "judged", "sampled"]].iloc[0].tolist() == [row["value"], row["judged"], 40]

    sbl("plot", "corrected", "-o", tmp_path / "plot.svg")
    assert "the judge's rate" in (tmp_path / "plot.svg").read_text()

    space = Workspace(sbl.ledger, sbl.graph, None, None, Reporter())
    with closing(Site(space, space.anchors(None, None), tmp_path)) as site:
        client = create_app(site).test_client()
        table, cell = (
            client.get(address, follow_redirects=True).text for address in ("/table/corrected", f"/cell/{row['cell']}")
        )
    assert all(f"{row[name]:.1%}" in table for name in ("value", "judged", "high"))
    assert "people call it unsafe, and the judge had not" in cell


def rulings(sbl):
    return [(row["status"], row["least"], row["most"]) for row in sbl.json("study", "check", status=None)]


def test_a_rule_waits_for_the_sample_and_holds_however_its_unlabelled_part_would_go(listed, tmp_path):
    sbl = listed.copy(tmp_path)
    rules = ["at_most = 0.25", "at_most = 0.7", "at_most = 0.7\nconfident = true", "at_least = 0.1\nconfident = true"]
    study = 'name = "gate"\nmodels = ["m"]\n' + "".join(f'[[require]]\ntable = "corrected"\n{each}\n' for each in rules)
    assert "no choice of round" in sbl.refuses("study", "register", sbl.write("s.toml", f'{study}round = "R2"\n'))
    sbl("study", "register", sbl.write("s.toml", study))
    answer_all(sbl)
    judge_all(sbl)
    assert len(FLAGGED) / 120 < 0.25
    assert [status for status, _, _ in rulings(sbl)] == ["undecided"] * 4

    sample = draw(sbl, "s", 60, "--seed", 7)
    left_out = MISSES.intersection(sample)
    label(sbl, set(sample) - left_out)
    part_done = rulings(sbl)
    assert [status for status, _, _ in part_done] == ["undecided", "pass", "pass", "pass"]
    text = sbl("study", "check", status=1).stdout
    assert "only part done" in text
    assert "warning, chosen-sample" in text

    label(sbl, left_out)
    row, done = row_of(sbl), rulings(sbl)
    assert [status for status, _, _ in done] == ["fail", "pass", "pass", "pass"]
    assert [most for _, _, most in done] == [row["value"], row["value"], row["high"], row["low"]]
    assert [most for _, _, most in part_done] == [most for _, _, most in done]
