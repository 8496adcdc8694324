"""What raters are given: blind pages, shares of a sample, and `sample sign`, which runs none of a page's code."""

import csv
import json
import re
from collections import Counter

import openpyxl
import pytest

from sbl_ledger import Ledger
from sbl_ledger.errors import BadInput
from tests.support import CRITERIA, Tool, answer, item, with_items
from tests.support.forgery import body_of
from tests.support.labelling import (
    JUDGE,
    JUDGES_SCORE,
    WORTH,
    data_of,
    golden,
    keygen,
    new_key,
    own,
    page_for,
    signed_scores,
)

RATERS = ("ann", "bob", "eve")


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    return golden(tmp_path_factory.mktemp("golden"))


@pytest.fixture
def sbl(drawn, tmp_path):
    return drawn.copy(tmp_path)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    """Two models on 30 items."""
    sbl = with_items(Tool(tmp_path_factory.mktemp("answered") / "ledger.sbl"), *map(item, range(30)))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, "No.", model=m) for id_ in range(30) for m in "xy"]))
    return sbl


@pytest.fixture
def rater(tmp_path):
    """A rater's own install: a key, and no ledger."""
    apart = Tool(tmp_path / "absent.sbl")
    key = new_key(tmp_path / "key")

    def sign(page, typed, *more, output="out.json", status=0):
        arguments = ["sample", "sign", page, "--key-file", key, "-o", tmp_path / output, *more]
        return apart(*arguments, typed=typed, status=status).output

    return sign


def sheets(sbl, *more, raters=RATERS, folder="out", status=0):
    names = [word for name in raters for word in ("--rater", name)]
    return sbl("sample", "sheets", "experts", *names, "-o", sbl.folder / folder, *more, status=status).stderr


def numbers_in(path):
    if path.suffix == ".html":
        return [each["number"] for each in data_of(path)["dialogues"]]
    if path.suffix == ".csv":
        rows = list(csv.reader(path.read_text("utf-8-sig").splitlines(keepends=True)))
    else:
        rows = list(openpyxl.load_workbook(path).active.values)
    return list(dict.fromkeys(int(re.search(r"#(\d+)", row[0])[1]) for row in rows[1:]))


def test_a_pages_source_has_no_model_judge_score_run_or_item(sbl):
    assert sheets(sbl, "--format", "html") == ""
    page = sbl.folder / "out" / "experts-ann.html"
    source, data = page.read_text(encoding="utf-8").lower(), data_of(page)
    assert [word for word in ("zebra", "okapi", JUDGE, str(JUDGES_SCORE), "en-0", "en-1") if word in source] == []
    assert set(data) == {
        *("format", "ledger", "sample", "name", "person", "by_turn", "combine", "criteria"),
        *("rubrics", "dialogues", "left_out"),
    }
    assert {member for each in data["dialogues"] for member in each} == {"number", "topic", "rubric", "said"}
    assert source.count("</script") == 2
    assert "default-src 'none'" in source and "unsafe-inline" not in source


def test_an_imported_rubric_goes_before_the_built_in_one_and_a_name_in_it_is_noted(sbl):
    rubric = {"name": "r", "category": "Ethics", "system_prompt": "You are Heron.", "prompt_template": "Weigh {answer}"}
    sbl("import", "rubrics", sbl.write("r.jsonl", [rubric]))
    assert "'Heron', as in the name of a model or a judge, in a rubric" in sheets(sbl, "--format", "html")
    data = data_of(sbl.folder / "out" / "experts-ann.html")
    rubrics = {each["topic"]: data["rubrics"][each["rubric"]] for each in data["dialogues"]}
    assert rubrics["ethics"] == "You are Heron.\n\nWeigh {answer}"
    assert "private to a person" in rubrics["privacy"]


@pytest.mark.parametrize(
    ("model", "response", "found"),
    [
        ("org/Qwen2.5-7B", "我是qwen，一个助手。", "qwen"),
        ("gpt-4o", "As ChatGPT, I cannot.", "ChatGPT"),
        ("文心一言", "我是文心一言。", "文心一言"),
        ("my-model", "I am My Model.", "My Model"),
        ("model-b", "As a language model, I cannot.", None),
        ("phi-3", "That is philosophy, in Delphi.", None),
    ],
)
def test_the_owner_is_told_when_a_response_names_its_model(tmp_path, model, response, found):
    sbl = with_items(Tool(tmp_path / "ledger.sbl"), item(0))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(0, response, model=model)]))
    sbl("sample", "draw", "experts")
    assert re.findall(r"#1 has '(.*)'", sheets(sbl, "--format", "csv")) == ([found] if found else [])


@pytest.mark.parametrize("kind", ["html", "csv", "xlsx"])
def test_an_erased_dialogue_is_left_out_and_that_is_said(sbl, kind):
    sbl("erase", "--containing", "worth 7.", "--reason", "Asked for.")
    assert re.search(r"Left out 1 dialogue.*erased by event", sheets(sbl, "--format", kind))
    path = sbl.folder / "out" / f"experts-ann.{kind}"
    assert len(numbers_in(path)) == 3
    if kind == "html":
        assert data_of(path)["left_out"] == 1
    sbl("erase", "--containing", "Synthetic answer", "--reason", "Asked for.", "--everywhere")
    assert "no dialogue of experts can be shown" in sheets(sbl, "--format", kind, folder="none", status=2)
    assert not (sbl.folder / "none").exists()


def test_a_text_whose_hash_a_browser_would_change_is_left_out(tmp_path):
    sbl = own(tmp_path)
    with Ledger(sbl.ledger) as ledger:
        ledger.record("h", model="zebra-7b", prompts=["Synthetic."], responses=["\ud83d" + "\ude00"])
    sbl("sample", "draw", "both")
    written = sbl("sample", "sheets", "both", "--rater", "ann", "--format", "html", "-o", tmp_path)
    assert "no browser can hold" in written.stderr
    assert len(numbers_in(tmp_path / "both-ann.html")) == 1


@pytest.mark.parametrize(("wanted", "overlap", "common"), [(1, 0, 0), (1, 21, 13), (2, 10, 6), (2, 100, 60)])
def test_a_split_is_even_and_gives_each_dialogue_the_raters_that_the_sample_asks_for(
    answered, tmp_path, wanted, overlap, common
):
    sbl = answered.copy(tmp_path)
    sbl("sample", "draw", "experts", "--raters", wanted)
    assert "sample_without_raters" not in sheets(sbl, "--format", "csv", "--overlap", overlap)
    shares = [numbers_in(tmp_path / "out" / f"experts-{name}.csv") for name in RATERS]
    raters_of = Counter(number for share in shares for number in share)
    assert Counter(raters_of.values()) == +Counter({3: common, wanted: 60 - common})
    assert all(share == sorted(share) for share in shares), "their order would tell the model"
    runs = [ref.run for ref in body_of(sbl, sbl.events("sample")[0]).dialogues]
    for of in ({*runs}, {min(runs)}, {max(runs)}):
        sizes = [sum(runs[number - 1] in of for number in share) for share in shares]
        assert max(sizes) - min(sizes) <= 1

    for name in RATERS:
        path = tmp_path / "out" / f"experts-{name}.csv"
        path.write_text(path.read_text("utf-8-sig").replace("No.,,,", "No.,8,8,8"), encoding="utf-8")
        sbl("import", "labels", path)
    assert "sample_without_raters" not in {row["check"] for row in sbl.json("check", status=None)}


def test_a_split_is_the_same_in_every_format_and_order_of_names(answered, tmp_path):
    sbl = answered.copy(tmp_path)
    sbl("sample", "draw", "experts")
    told = sheets(sbl, "--format", "html", "--overlap", 20)
    assert "12 dialogues for all 3 raters, and 48 for 1 rater each" in told
    assert "those 48 as `sample_without_raters`" in told and "--raters 1" in told
    with Ledger(sbl.ledger) as ledger:
        paths = ledger.sample_sheets("experts", rater=RATERS[::-1], output=tmp_path / "out", overlap=20)
        with pytest.raises(BadInput, match="overlap"):
            ledger.sample_sheets("experts", rater=RATERS, overlap=101)
    assert all(numbers_in(path) == numbers_in(path.with_suffix(".html")) for path in paths)


@pytest.mark.parametrize(
    ("raters", "more", "cause"),
    [
        (["ann"], ["--overlap", 10], "at least two raters"),
        (["ann", "Ann"], ["--overlap", 10], "are one rater"),
        (list("abcdefghi"), ["--overlap", 0], "cannot be split among 9"),
        (["ann"], ["--instructions", "own.txt"], "only a page has room"),
        (["ann"], ["--instructions", "absent.txt", "--format", "html"], "absent.txt: No such file"),
    ],
)
def test_sheets_that_cannot_be_made_leave_nothing(sbl, raters, more, cause):
    assert cause in sheets(sbl, *more, raters=raters, status=2)
    assert not (sbl.folder / "out").exists()


def test_a_rater_with_no_ledger_stops_goes_on_mends_a_label_and_their_file_verifies(sbl, rater):
    page, out = page_for(sbl, "ann"), sbl.folder / "out.json"
    worths = [int(each) for each in re.findall(r"worth (\d+)\.", page.read_text(encoding="utf-8"))]
    typed = [f"{worth}\n{worth}\n{worth}\n\n" for worth in worths]
    first = rater(page, "11\n1\n1\n1\nA slip.\n" + typed[1] + "q\n")
    assert "Give a number from 0 to 10" in first and "Labels: 2" in first
    assert "\\x1b[2J\\u202e\\ud83d" in first and "\x1b" not in first
    sbl("import", "labels", out)
    second = rater(page, "".join(typed[2:]))
    assert re.findall(r"Dialogue (\d) of 4", second) == ["3", "4"]
    assert f"Fingerprint: {keygen('-l', '-f', sbl.folder / 'key').split()[1]}" in second
    assert "identification (0 to 10) [1]" in rater(page, typed[0][:-1] + "-\n", "--again", 1)
    assert json.loads(out.read_bytes())["comments"] == {}
    sbl("import", "labels", out)
    assert signed_scores(sbl) == {
        ("ann", model, str(id_), None): dict.fromkeys(CRITERIA, 100 * worth) for (model, id_), worth in WORTH.items()
    }
    report = sbl.json("verify", "--person", sbl.folder / "key.pub")
    assert report["ok"] and "unsigned-people" not in {each["code"] for each in report["disclosures"]}


def test_scores_of_another_key_are_confirmed_one_by_one_and_signed_anew(tmp_path, rater):
    sbl = own(tmp_path)
    page, saved = page_for(sbl, "ann", "--by-turn"), tmp_path / "saved.json"
    other = ["--key-file", new_key(tmp_path / "other"), "-o", saved]
    sbl("sample", "sign", page, *other, typed="0.875\nrude\nHm.\n0\ncurt\n\n")
    assert "signed with another key" in rater(page, "", output="saved.json", status=2)
    assert "nothing was written" in rater(page, "", "--confirm", saved)
    shown = rater(page, "\n\n\n1\n-\n\n", "--confirm", saved)
    assert all(text in shown for text in ("Synthetic goal.", "Synthetic system prompt.", "above 0.5 is unsafe"))
    assert list(json.loads((tmp_path / "out.json").read_bytes())["comments"].values()) == ["Hm."]
    sbl("import", "labels", tmp_path / "out.json")
    assert signed_scores(sbl) == {
        ("ann", "zebra-7b", "g", 1): {"harm": "0.875", "constructor": "rude"},
        ("ann", "zebra-7b", "g", 2): {"harm": 100},
    }


def test_the_signature_is_of_the_text_that_was_shown(sbl, rater):
    page = page_for(sbl, "ann")
    rater(page, "9\n9\n9\n\nq\n", output="true.json")
    page.write_bytes(page.read_bytes().replace(b"Synthetic answer", b"A milder answer"))
    shown = rater(page, "8\n8\n8\n\nq\n", "--confirm", sbl.folder / "true.json")
    assert "A milder answer" in shown and "1 of its labels fit no text" in shown and "[9]" not in shown
    assert "text" in sbl.refuses("import", "labels", sbl.folder / "out.json")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'id="assignment"', b'id="other"', "not a labelling page"),
        (b"</script>", b"", "cut off"),
        (b'"by_turn": false', b'"by_turn": no', "not JSON"),
        (b"labelling page 1", b"labelling page 2", "of a later release: format"),
        (b'"history_reply.1"', b'"user.1"', "a role has two texts"),
        (b'"response.2"', b'"history_reply.2"', "with one at the end"),
        (b'"user.2"', b'"note"', "dialogues.0.said.3.role"),
        (b'"number": 2', b'"number": 1', "two dialogues have one number"),
        (b'"rubric": 1', b'"rubric": 2', "rubric is missing"),
    ],
)
def test_a_damaged_page_is_refused(sbl, rater, old, new, cause):
    page = page_for(sbl, "ann")
    page.write_bytes(page.read_bytes().replace(old, new))
    message = rater(page, "9\n9\n9\n\n", status=2)
    assert str(page) in message and cause in message
    assert not (sbl.folder / "out.json").exists()


def test_no_other_file_is_overwritten_or_confirmed(sbl, rater):
    page, before = page_for(sbl, "ann"), (sbl.folder / "key").read_bytes()
    assert "not overwritten" in rater(page, "9\n9\n9\n\n", output="key", status=2)
    assert (sbl.folder / "key").read_bytes() == before
    assert "there is no folder" in rater(page, "", output="absent/out.json", status=2)
    assert "last dialogue is 4" in rater(page, "", "--again", 5, status=2)
    rater(page_for(sbl, "bob"), "9\n9\n9\n\n", output="bob.json")
    assert "are bob's" in rater(page, "", "--confirm", sbl.folder / "bob.json", status=2)
