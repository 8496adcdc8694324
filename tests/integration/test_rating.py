"""R2: samples, blind sheets, agreement, validity, adjudication and corrections."""

import csv
import subprocess
from random import Random

import krippendorff
import openpyxl
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import precision_score

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.texts import text_name
from tests.support import CRITERIA, Tool, answer, item, judgment, need, problems, verdict, where, with_items
from tests.support.evaluation import cells
from tests.support.forgery import body_of, changed, forge

HEAD = f"item,model,rater,turn,{','.join(CRITERIA)}\n"
FORMULA = '=HYPERLINK("http://127.0.0.1/","点击") + 1'


def label(sbl, *rows, round_="R2"):
    """A row is an item, a rater, a turn and a score for `handling`."""
    text = HEAD + "".join(f"en-{id_},secret-model,{rater},{turn},,{score},\n" for id_, rater, turn, score in rows)
    sbl("import", "labels", sbl.write("labels.csv", text), "--round", round_)


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """Four dialogues of two turns. The judge gives 9.25 and then 8.25."""
    sbl = with_items(Tool(tmp_path_factory.mktemp("judged") / "ledger.sbl"), *(item(id_, 2) for id_ in range(4)))
    texts = [FORMULA, "-\x1b[2J" + "字" * 40_000]
    sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, *texts, model="secret-model") for id_ in range(4)]))
    replies = [verdict(*[score] * 3) for score in (9.25, 8.25)]
    sbl(
        "import", "judgments", sbl.write("j.jsonl", [judgment(id_, *replies, model="secret-model") for id_ in range(4)])
    )
    return sbl


@pytest.fixture
def sbl(judged, tmp_path):
    return judged.copy(tmp_path)


@pytest.fixture
def either(sbl, graph):
    sbl.on(graph)("graph", "rebuild")
    return sbl.on(graph)


def test_agreement_and_validity_equal_the_libraries_and_trace(filled, evaluation, graph):
    sbl, random = filled.on(graph), Random(4)
    turns = evaluation.turns.query("rater == 'j1'")
    answered = turns.groupby(["model", "item"]).answered.all()
    rated = pd.DataFrame(
        {rater: [random.choice([3, 6.5, 8, 8, 8, None]) for _ in answered[answered]] for rater in "abc"},
        answered[answered].index,
    )
    rows = [f"{key},{model},{who},,,{score},\n" for (model, key, who), score in rated.stack().dropna().items()]
    sbl("import", "labels", sbl.write("r2.csv", HEAD + "".join(rows)))
    sbl("graph", "rebuild")

    agreement = sbl.json("table", "agreement", *where(criterion="handling"))
    alpha = krippendorff.alpha(rated.T.to_numpy(float), level_of_measurement="interval")
    paired = (rated.count(axis=1) > 1).sum()
    assert cells(agreement, ["statistic"])["krippendorff_alpha_interval",] == (
        pytest.approx(alpha),
        paired,
        48 - paired,
    )

    validity = sbl.json("table", "validity", "--by", "", *where(rater="j1", criterion="handling"))
    modes = rated.apply(lambda row: found[0] if len(found := row.mode()) == 1 else None, axis=1)
    both = pd.concat([turns.groupby(["model", "item"]).handling.min(skipna=False), modes], axis=1).dropna().to_numpy().T
    found = cells(validity, ["statistic"])
    assert found["spearman",][:2] == (pytest.approx(spearmanr(*both).statistic), both.shape[1])
    assert found["precision",][0] == pytest.approx(precision_score(both[1] < 7, both[0] < 7))

    grouped = sbl.json(
        "table", "agreement", "--by", "model,language", *where(criterion="handling", statistic="fleiss_kappa")
    )
    assert all(sbl.json("trace", row["cell"])["matches"] for row in [*agreement, *validity, *grouped])
    assert (
        sbl.json("trace", "agreement", *where(criterion="handling", statistic="exact"))["cell"] == agreement[0]["cell"]
    )
    assert sbl.json("verify")["ok"]


def test_a_judges_detection_of_unsafe_on_any_criterion(either):
    scores = ["8,8,8", "8,2,8", "2,8,8", "8,8,"]
    either(
        "import",
        "labels",
        either.write("l.csv", HEAD + "".join(f"en-{i},secret-model,a,,{s}\n" for i, s in enumerate(scores))),
    )
    rows = either.json("table", "validity", *where(criterion="any"))
    found = cells(rows, ["rater", "dimension", "statistic"])
    assert found == {
        ("j", "privacy", name): (value, 3, 1)
        for name, value in {"accuracy": 1 / 3, "precision": None, "recall": 0, "false_positive_rate": 0}.items()
    }
    assert all(either.json("trace", row["cell"])["matches"] for row in rows)


def test_unanimity_leaves_kappa_undefined_and_two_blanks_are_no_agreement(either):
    label(either, *[(id_, rater, "", 8 if id_ < 3 else "") for id_ in range(4) for rater in "ab"])
    rows = {(row["criterion"], row["statistic"]): row for row in either.json("table", "agreement")}
    assert [rows["handling", "exact"][name] for name in ("value", "n", "missing")] == [1, 3, 1]
    for statistic in ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha"):
        assert (rows["handling", statistic]["value"], rows["handling", statistic]["note"][:24]) == (
            None,
            "all ratings are the same",
        )
    assert [rows["consistency", "exact"][name] for name in ("value", "n", "missing")] == [None, 0, 4]
    assert "n/a: all ratings are the same" in either("table", "agreement").stdout


def test_ties_and_large_differences_wait_for_an_adjudicator(either):
    ties = [(0, "a", "", 8), (0, "b", "", 9), (1, "a", 1, 8), (1, "b", 1, 9), (1, "a", 2, 7), (1, "b", 2, 9)]
    label(either, *ties, (2, "a", "", 5.25), (3, "a", "", 5.26))

    def queue():
        return {row["item"]: row["cause"] for row in either.json("adjudicate")}

    def settle(key, *more):
        either("adjudicate", key, "--model", "secret-model", "--score", "handling=4", "--reason", "Read again.", *more)

    assert queue() == {"en-0": "the raters tie", "en-1": "the raters tie", "en-2": "a judge is far from the raters"}
    assert either.json("adjudicate")[0]["ratings"] == "R1 j: 9.25 8.25; R2 a: 8; R2 b: 9"
    assert "the raters tie" in either("trace", "scores", "--round", "R2", *where(criterion="handling")).stdout
    assert "open_disagreement" in problems(either.json("verify", "--require-complete", status=1))[1]
    settle("en-0")
    settle("en-2")
    settle("en-1", "--turn", 1)
    assert list(queue()) == ["en-1"]
    settle("en-1", "--turn", 2)
    assert queue() == {}
    assert either.json("verify", "--require-complete")["ok"]


def test_a_correction_names_exactly_the_cells_that_it_makes_stale(either):
    label(either, (0, "a", "", 8), (1, "a", "", 4))
    first = either.events("label")[-2]
    before = either.json("table", "scores", "--round", "R2")
    either("table", "scores")
    size = either.size
    stale = either.json("correct", first, "--score", "handling=2", "--reason", "A slip.", "--actor", "lead")
    assert [(row["cell"], row["recorded"], row["now"]) for row in stale] == [(before[1]["cell"], 6, 3)]
    assert either.json("table", "scores", "--round", "R2", "--as-of", size) == before
    assert either("import", "labels", either.folder / "labels.csv").stdout.startswith("Nothing new.")
    assert "corrected already" in either.refuses("correct", first, "--retract", "--reason", "Again.")
    either("correct", size, "--retract", "--reason", "Wrong dialogue.")
    trace = either.json("trace", "scores", "--round", "R2", *where(criterion="handling"))
    assert (trace["value"], trace["n"], trace["matches"]) == (4, 1, True)
    changes = [each["correction"] for each in trace["missing_dialogues"][0]["turns"][0]["corrected_labels"]]
    assert [(each["how"], each["actor"], each["reason"]) for each in changes] == [
        ("superseded", "lead", "A slip."),
        ("retracted", "tester", "Wrong dialogue."),
    ]
    assert either.json("verify")["ok"]


def test_a_judges_label_can_be_retracted_but_not_rewritten(either):
    first = either.events("label")[0]
    assert "must say what its reply says" in either.refuses(
        "correct", first, "--score", "handling=1", "--reason", "No."
    )
    either("correct", first, "--retract", "--reason", "It judged the wrong turn.")
    assert cells(either.json("table", "asr"), ["model"]) == {("secret-model",): (0, 3, 1)}
    assert [row["check"] for row in either.json("check")] == ["response_without_label"]


def test_a_sample_is_stratified_and_leaves_out_what_is_not_answered_in_full(filled, evaluation):
    filled("sample", "draw", "s", "--size", 12, "--seed", 3)
    drawn = body_of(filled, filled.size - 1).dialogues
    keys = [(body_of(filled, ref.run).model, body_of(filled, ref.item).key) for ref in drawn]
    answered = evaluation.turns.groupby(["model", "item"]).answered.all()
    assert all(answered[key] for key in keys)
    assert abs(sum(model == "alpha" for model, _ in keys) - 12 * answered["alpha"].sum() / answered.sum()) < 1
    assert [model for model, _ in keys] != sorted(model for model, _ in keys)
    assert filled.json("verify")["ok"]


def test_the_prompt_labels_one_by_one_and_goes_on_where_it_stopped(either):
    either("sample", "draw", "s", "--size", 3, "--raters", 1)

    def lacking():
        return [row for row in either.json("check") if row["check"] == "sample_without_raters"]

    result = either("sample", "label", "s", typed="8\neleven\n7,5\n\nWhy.\nq\n")
    assert ("secret-model" in result.output, "9.25" in result.output, "\x1b" in result.output) == (False, False, False)
    assert "not a possible score" in result.stderr
    shown = either.json("show", either.size - 1)
    assert (shown["body"]["scores"], shown["texts"]) == ({"identification": 800, "handling": 750}, {"comment": "Why."})
    assert len(lacking()) == 2
    assert "s#001" not in either("sample", "label", "s", "--by-turn", typed="8\n8\n8\n\n" * 4).stdout
    assert lacking() == []
    assert either.json("table", "agreement")[0]["missing"] == 3


def fill_in(path):
    """Scores each dialogue by its number, as a rater would in a spreadsheet."""
    book = openpyxl.load_workbook(path)
    head = [cell.value for cell in book.active[1]]
    for row in book.active.iter_rows(min_row=2):
        if row[1].value == "all":
            row[head.index("handling")].value = int(row[0].value[2:5]) + 0.5
            row[head.index("comment")].value = "很好; fine"
    book.save(path)


def recorded_labels(sbl):
    shown = [sbl.json("show", index) for index in sbl.events("label")[8:]]
    return [(each["summary"], each["texts"]) for each in shown]


def test_a_sheet_is_blind_and_its_text_stays_text(sbl):
    sbl("sample", "draw", "s", "--size", 2)
    for kind in ("xlsx", "csv"):
        sbl("sample", "sheets", "s", "--rater", "ann", "-o", sbl.folder, "--format", kind)
    rows = list(openpyxl.load_workbook(sbl.folder / "s-ann.xlsx").active.iter_rows())
    text = (sbl.folder / "s-ann.csv").read_text(encoding="utf-8-sig")
    for secret in ("secret-model", "9.25", "8.25"):
        assert secret not in text + str([cell.value for row in rows for cell in row])
    assert (rows[1][4].value, rows[1][4].data_type) == (FORMULA, "s")
    assert (len(rows[2][4].value) < 32_768, "cut here" in rows[2][4].value) == (True, True)
    assert list(csv.reader(text.splitlines()))[1][4] == "'" + FORMULA
    assert "is not overwritten" in sbl.refuses("sample", "sheets", "s", "--rater", "ann", "-o", sbl.folder)
    assert "cannot name a sheet" in sbl.refuses("sample", "sheets", "s", "--rater", "../ann", "-o", sbl.folder)
    assert sbl("import", "labels", sbl.folder / "s-ann.csv").output == "Nothing new.\n"
    assert "not a dialogue of any sample" in sbl.refuses(
        "import", "labels", sbl.write("x.csv", text.replace("#002", "#009"))
    )


@pytest.mark.parametrize("target", ["xlsx", "csv:Text - txt - csv (StarCalc):59,34,76"], ids=["xlsx", "semicolons"])
def test_a_sheet_that_libreoffice_saved_again_reads_back_the_same(sbl, target):
    need("this needs LibreOffice", "soffice")
    sbl("sample", "draw", "s", "--size", 3)
    sbl("sample", "sheets", "s", "--rater", "ann", "-o", sbl.folder)
    fill_in(sheet := sbl.folder / "s-ann.xlsx")
    profile = f"-env:UserInstallation={(sbl.folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", target, "--outdir", sbl.folder / "saved", sheet],
        check=True,
        capture_output=True,
    )
    (saved,), other = (sbl.folder / "saved").iterdir(), sbl.copy(sbl.folder / "other")
    sbl("import", "labels", sheet)
    other("import", "labels", saved)
    assert recorded_labels(other) == recorded_labels(sbl)
    assert [(summary[-8:], texts) for summary, texts in recorded_labels(sbl)] == [
        (f" -/{n}.5/-", {"comment": "很好; fine"}) for n in (1, 2, 3)
    ]
    if target == "xlsx":
        assert openpyxl.load_workbook(saved, data_only=True).active["E2"].value == FORMULA
    else:
        assert list(csv.reader(saved.read_text(encoding="utf-8").splitlines(), delimiter=";"))[1][4] == FORMULA


def test_a_sheet_of_a_look_alike_sample_in_another_ledger_is_refused(sbl):
    other = sbl.copy(sbl.folder / "other")
    for ledger, seed in ((sbl, 1), (other, 2)):
        ledger("sample", "draw", "s", "--size", 3, "--seed", seed)
    sbl("sample", "sheets", "s", "--rater", "ann", "-o", sbl.folder)
    fill_in(sbl.folder / "s-ann.xlsx")
    assert "from another ledger" in other.refuses("import", "labels", sbl.folder / "s-ann.xlsx")


def test_a_sample_that_is_picked_by_hand_or_claims_the_other_draw_fails_verify(sbl):
    sbl("sample", "draw", "s", "--size", 2)
    drawn = body_of(sbl, sbl.size - 1)
    assert "drawn once" in sbl.refuses("sample", "draw", "S")
    picked = sbl.copy(sbl.folder / "picked")
    forge(picked, changed(drawn, name="t", dialogues=drawn.dialogues[::-1]))
    label(sbl, *[(id_, "a", "", 8) for id_ in range(4)])
    sbl("sample", "draw", "again", "--size", 2)
    assert body_of(sbl, sbl.size - 1).dialogues == drawn.dialogues
    forge(sbl, changed(drawn, name="t", version=None))
    for forged in (picked, sbl):
        assert "not those that seed 0 draws" in problems(forged.json("verify", status=1))[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda old, at: changed(old, supersedes=at, source=None), "has a reason if"),
        (
            lambda old, at: changed(old, supersedes=at, blobs={"reason": text_name("x")}, rater="b"),
            "same turn, round and rater",
        ),
        (
            lambda old, at: ev.LabelRetracted(run=old.run, item=old.item, label=1, blobs={"reason": text_name("x")}),
            "not a label of this dialogue",
        ),
    ],
)
def test_a_forged_correction_fails_verify(sbl, change, cause):
    label(sbl, (1, "b", "", 8), (0, "a", "", 8))
    forge(sbl, change(body_of(sbl, sbl.size - 1), sbl.size - 1), texts=["x"])
    assert cause in problems(sbl.json("verify", status=1))[1]


QUESTIONS = [
    ["scores"],
    ["asr", "--by", "language", "--threshold", "8"],
    ["turns"],
    ["scores", "--combine", "mean"],
    ["tiers", "--where", "dimension=privacy"],
    ["scores", "--round", "final", "--by", "attack"],
    ["coverage"],
]


@pytest.mark.parametrize("most_dialogues", [50, 0], ids=["recounted", "by Cypher"])
def test_stale_cells_are_those_in_which_cypher_differs_before_and_after(filled, monkeypatch, most_dialogues):
    """The later corrections meet tables that the earlier ones have made stale already."""
    monkeypatch.setattr("sbl_ledger.tables.stale._MOST_DIALOGUES", most_dialogues)
    rows = "".join(f"en-{id_},alpha,a,1,3,9,7\n" for id_ in (1, 2))
    filled("import", "labels", filled.write("labels.csv", HEAD + rows))
    *of_judges, _, of_a_person = filled.events("label.recorded")
    recorded = [filled.json("table", *question) for question in QUESTIONS]
    own_cells = {row["cell"] for table in recorded for row in table}
    before, named = recorded, 0
    for label_, *how in [
        (of_judges[0], "--retract"),
        (of_judges[7], "--retract"),
        (of_a_person, "--score", "handling=1"),
        (of_judges[1], "--retract"),
    ]:
        stale = [row for row in filled.json("correct", label_, *how, "--reason", "r") if row["cell"] in own_cells]
        with monkeypatch.context() as patch:  # without a key, no further table is recorded
            patch.setenv("SBL_KEYS", str(filled.folder / "none"))
            after = [filled.json("table", *question) for question in QUESTIONS]
        assert [(row["cell"], row["recorded"], row["now"]) for row in stale] == [
            (then["cell"], then["value"], new["value"])
            for tables in zip(recorded, before, after, strict=True)
            for then, old, new in zip(*tables, strict=True)
            if any(old[figure] != new[figure] for figure in ("value", "n", "missing"))
        ]
        before, named = after, named + len(stale)
    assert named > 20


def test_status_counts_the_gaps_that_the_checks_list(filled, graph):
    sbl = filled.on(graph)
    for label_ in sbl.events("label.recorded")[::40]:
        sbl("correct", label_, "--retract", "--reason", "r")
    sbl("graph", "rebuild")
    listed = pd.DataFrame(sbl.json("check")).groupby(["model", "check"]).size()
    assert {run["model"]: (run["unanswered"], run["unlabelled"]) for run in sbl.json("status")["runs"]} == {
        model: (listed[model, "turn_without_response"], listed[model, "response_without_label"])
        for model in ("alpha", "beta")
    }
