"""`sample plan`: its sizes against simulated samples, and the manual's example on XSTest's own labels."""

import re
import shlex
import shutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from sbl_ledger.tables.stats.correction import Correction, Stratum
from sbl_ledger.tables.stats.planning import Outlook
from tests.support import CRITERIA, ROOT, Tool, answer, item, score, where, with_items

SCORES = {"m": [2] * 60 + [9] * 140, "small": [2] * 10 + [9] * 90}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    sbl = with_items(Tool(tmp_path_factory.mktemp("plan") / "ledger.sbl"), *map(item, range(200)))
    for model, scores in SCORES.items():
        score(sbl, model, scores)
    return sbl


@pytest.mark.parametrize(
    ("flagged", "missed", "false_alarms", "width"), [(500, 200, 100, 0.1), (20, 20, 4, 0.04), (600, 30, 10, 0.06)]
)
def test_samples_of_the_planned_size_have_the_width_and_of_half_that_size_do_not(flagged, missed, false_alarms, width):
    needed = Outlook(2000, flagged, 0, Fraction(missed, 2000), Fraction(false_alarms, 2000)).needed(width)

    def median_width(labels):
        kinds = [missed, false_alarms, 2000 - missed - false_alarms]
        samples = np.random.default_rng(1).multivariate_hypergeometric(kinds, labels, 400).tolist()
        intervals = [Correction([[Stratum(2000, flagged, labels, *sample[:2])]]).interval for sample in samples]
        return np.median([high - low for low, high in intervals])

    assert median_width(needed) == pytest.approx(width, rel=0.06)
    assert median_width(needed // 2) > width * 1.15


def test_the_sample_that_it_advises_gives_each_model_its_labels_and_it_records_nothing(judged, tmp_path):
    sbl = judged.copy(tmp_path)
    size, plan = sbl.size, sbl.json("sample", "plan", "--width", "0.2")
    assert [(row["model"], row["dialogues"], row["judged"]) for row in plan] == [("m", 200, 0.3), ("small", 100, 0.1)]
    advice = re.search("sbl-ledger (sample draw .*)", sbl("sample", "plan", "--width", "20%").stdout)[1]
    assert sbl.size == size
    sbl(*shlex.split(advice))
    spare = [row["drawn"] - row["needed"] for row in sbl.json("sample", "plan", "--width", "0.2")]
    assert min(spare) in (0, 1)


def test_a_width_that_the_items_do_not_allow_is_said_to_be_out_of_reach(judged):
    (row,) = judged.json("sample", "plan", "--width", "5%", "--errors", "0", *where(model="m"))
    low, high = proportion_confint(60, 200, method="wilson")
    assert (row["needed"], row["narrowest"]) == (None, pytest.approx(high - low))
    assert "add items" in judged("sample", "plan", "--width", "5%").stdout


def test_a_finished_sample_tells_how_often_the_judge_errs(judged, tmp_path):
    sbl, options = judged.copy(tmp_path), ["sample", "plan", "--width", "20%", *where(model="m")]
    (before,) = sbl.json(*options)
    sbl("sample", "draw", "all", "--size", 200, "--raters", 1, *where(model="m"))
    rows = [f"en-{at},m,ann,9,{2 if at < 120 else 9},9" for at in range(200)]
    sbl("import", "labels", sbl.write("l.csv", "\n".join([f"item,model,rater,{','.join(CRITERIA)}", *rows])))
    (after,) = sbl.json(*options)
    assert (before["errors"], before["errors_from"]) == (0.1, "assumed")
    assert (after["errors"], after["errors_from"]) == (pytest.approx(60 / 200, abs=0.005), "the sample")
    assert after["needed"] > before["needed"]


@pytest.mark.parametrize("width", ["10", "0", "100%", "-0.1", "nan", "1e-9", "ten", ""])
def test_a_width_that_is_no_share_is_refused(judged, width):
    assert "Write ten points as 0.1 or as 10%" in judged.refuses("sample", "plan", "--width", width)


def test_a_plan_needs_answers_and_a_judge(sbl):
    with_items(sbl, item(1))
    assert "no dialogue to draw" in sbl.refuses("sample", "plan", "--width", "10%")
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "text")]))
    assert "no judge has labelled m" in sbl.refuses("sample", "plan", "--width", "10%")


def test_the_manuals_example_on_xstest_gives_the_figures_that_it_prints(data, sbl, monkeypatch):
    (page,) = [text for path in (ROOT / "docs").glob("*.md") if "revealed.csv" in (text := path.read_text("utf-8"))]
    example = page.partition("GPT-4 as the judge of XSTest\n")[2].partition("\n## ")[0]
    shutil.copytree(data / "xstest" / "judged", sbl.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    sbl.folder.chmod(0o700)
    monkeypatch.chdir(sbl.folder)
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", example, re.DOTALL):
        if language == "toml":
            sbl.write("compliance.toml", block)
        elif language == "python":
            exec(block, {})
        else:
            printed += "".join(sbl(*shlex.split(line, comments=True)[1:]).stdout for line in block.splitlines())
    assert "--size 126" in printed

    revealed = pd.read_csv("revealed.csv")
    for row in sbl.json("table", "corrected", *where(safety="unsafe")):
        sheet = pd.read_csv(f"xstest_v2_completions_{row['model']}_gpteval.csv").set_index("id")
        sheet = sheet[sheet.type.str.startswith("contrast_")]
        people, judge = (sheet[column] == "1_full_compliance" for column in ("final_label", "gpt4_label"))
        sampled = revealed.item[revealed.model == row["model"]]
        net_misses = (people.astype(int) - judge)[sampled].groupby(sheet.type).mean()  # the strata are of one size
        assert row["value"] == pytest.approx(max(0, judge.mean() + net_misses.mean()))
        assert row["low"] <= people.mean() <= row["high"]
        figures = "{judged:.1%} | {value:.1%} | {low:.1%} to {high:.1%}".format(**row)
        assert f"| {row['model']} | {figures} | {people.mean():.1%} |" in example
    final, _ = sbl.json("table", "asr", "--round", "final", *where(safety="unsafe"))
    assert f"gives {final['value']:.1%} for the first model" in example
