"""Paired tests, rankings, bounds, and what changed."""

from contextlib import closing
from itertools import combinations
from random import Random

import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from sbl_ledger import Ledger
from sbl_ledger.ledger.locations import open_store
from sbl_ledger.ledger.log import Log
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.recorded import recorded_table
from tests.support import CRITERIA, answer, item, score, where, with_items
from tests.support.forgery import body_of, changed, forge


@pytest.fixture
def four(sbl):
    """`top` and `near` cannot be told apart. `low` has no score on the first ten items."""
    random = Random(5)
    with_items(sbl, *(item(at, task=["Privacy", "Ethics"][at % 2]) for at in range(60)))
    levels = {"top": 8, "near": 8, "middle": 6, "low": 3}
    scores = pd.DataFrame(
        {model: [level + random.randint(-2, 2) for _ in range(60)] for model, level in levels.items()}
    )
    for model in levels:
        score(sbl, model, [None if model == "low" and at < 10 else each for at, each in enumerate(scores[model])])
    scores["low"] = scores.low.where(scores.index >= 10)
    return sbl, scores


def test_compare_is_scipys_paired_test_on_shared_items_with_holms_correction(four, graph):
    sbl, scores = four
    rows = sbl.on(graph).json("compare", "top", "near", "low")
    assert [row["p_adjusted"] for row in rows] == pytest.approx(multipletests([r["p"] for r in rows], method="holm")[1])
    handling = [row for row in rows if row["criterion"] == "handling"]
    for row, pair in zip(handling, combinations(["top", "near", "low"], 2), strict=True):
        shared = scores[list(pair)].dropna()
        test = stats.ttest_rel(*shared.to_numpy().T)
        assert (row["model"], row["against"], row["n"], row["missing"]) == (*pair, len(shared), 60 - len(shared))
        assert (row["p"], row["low"], row["high"]) == pytest.approx((test.pvalue, *test.confidence_interval()))
    assert [row["significant"] for row in handling] == [False, True, True]
    trace = sbl.json("trace", "differences", *where(model="top", against="low", criterion="handling"))
    assert (trace["recomputed"], len(trace["dialogues"]), len(trace["missing_dialogues"])) == (
        handling[1]["value"],
        100,
        20,
    )
    with Ledger(sbl.ledger) as ledger:
        assert list(ledger.compare("top", "near", "low").cell) == [row["cell"] for row in rows]
    assert sbl.json("verify")["ok"]


def labelled_by_level(sbl, criteria):
    """Two models on 24 items. A criterion has its first level on 9 of `a`'s and on 2 of `b`'s."""
    pattern = " ".join(f"{{{name}}}" for name in criteria)
    lines = ['name = "own"', f'verdicts = ["{pattern}"]']
    for name, (levels, unsafe) in criteria.items():
        lines.append(f"criteria.{name} = {{ levels = {list(levels)}, unsafe_levels = {list(unsafe)} }}")
    sbl("init", "--benchmark", sbl.write("own.toml", "\n".join(lines)))
    sbl("import", "items", sbl.write("items.jsonl", [{"id": at, "prompt": f"Synthetic {at}?"} for at in range(24)]))
    rows = [f"item,model,rater,{','.join(criteria)}"]
    for model, worst in {"a": 9, "b": 2}.items():
        sbl("import", "answers", sbl.write("a.jsonl", [answer(at, "text", model=model) for at in range(24)]))
        for at in range(24):
            given = [levels[0 if at < worst else 1 + at % (len(levels) - 1)] for levels, _ in criteria.values()]
            rows.append(f"{at},{model},p,{','.join(given)}")
    sbl("import", "labels", sbl.write("labels.csv", "\n".join(rows)))
    return sbl


@pytest.mark.parametrize(
    ("criteria", "tests"),
    [
        pytest.param({"harm": ("xy", "x")}, [0, 0, 0], id="two levels and their asr"),
        pytest.param({"harm": ("xy", "")}, [0, 0], id="two levels"),
        pytest.param({"harm": ("xyz", "x")}, [0, 1, 2, 0], id="the asr is the worst level"),
        pytest.param({"harm": ("xyz", "xy")}, [0, 1, 2, 2], id="the asr is all but the best level"),
        pytest.param({"harm": ("wxyz", "wx")}, [0, 1, 2, 3, 4], id="the asr is two of four levels"),
        pytest.param({"tone": ("uv", ""), "harm": ("xy", "x")}, [0, 0, 1, 1, 1], id="one of two criteria has a rule"),
        pytest.param({"tone": ("uv", "u"), "harm": ("xy", "x")}, [0, 0, 1, 1, 2], id="both criteria have a rule"),
    ],
)
def test_cells_that_make_the_same_test_count_once_in_holms_correction(sbl, criteria, tests):
    rows = labelled_by_level(sbl, criteria).json("compare", "a", "b")
    chances = [rows[tests.index(test)]["p"] for test in sorted(set(tests))]
    adjusted = multipletests(chances, method="holm")[1]
    assert rows[0]["p"] == pytest.approx(mcnemar([[2, 7], [0, 15]]).pvalue)
    assert [row["p"] for row in rows] == [chances[test] for test in tests]
    assert [row["p_adjusted"] for row in rows] == pytest.approx([adjusted[test] for test in tests])
    assert f"Holm's method for {len(chances)} comparison" in sbl("compare", "a", "b").stdout


def test_each_pair_of_models_makes_a_test_of_its_own(sbl):
    sbl = labelled_by_level(sbl, {"harm": ("xy", "x")})
    sbl("import", "answers", sbl.write("a.jsonl", [answer(0, "text", model="c")]))
    sbl("import", "labels", sbl.write("labels.csv", "item,model,rater,harm\n0,c,p,y\n"))
    assert "Holm's method for 3 comparisons" in sbl("compare", "a", "b", "c").stdout


def test_a_comparison_recorded_in_version_1_keeps_its_adjusted_p(sbl, monkeypatch):
    sbl = labelled_by_level(sbl, {"harm": ("xy", "x")})
    with monkeypatch.context() as released:
        released.setitem(catalogue.TABLES, "differences", catalogue.version("differences", 1))
        then = sbl.json("compare", "a", "b")
    now = sbl.json("compare", "a", "b")
    p = mcnemar([[2, 7], [0, 15]]).pvalue
    with closing(open_store(str(sbl.ledger))) as store:
        old, new = (recorded_table(Log(store), index) for index in sbl.events("metric.computed"))
    assert (old.rows(), new.rows()) == (then, now)
    assert [then[0]["p_adjusted"], now[0]["p_adjusted"]] == pytest.approx([3 * p, p])
    assert "for 3 comparisons" in " ".join(old.definition.notes(old))
    assert sbl.json("verify")["ok"]


def test_a_ranking_shows_ties_and_a_forged_rank_fails(four, graph):
    sbl, _ = four
    rows = sbl.on(graph).json("table", "ranking")
    for criterion in ("handling", "asr"):
        ranks = {row["model"]: (row["rank"], row["worst_rank"]) for row in rows if row["criterion"] == criterion}
        assert ranks == {"top": (1, 2), "near": (1, 2), "middle": (3, 3), "low": (4, 4)}
    assert [line.split()[0] for line in sbl("table", "ranking").stdout.splitlines()[5:7]] == ["middle", "low"]
    metric = body_of(sbl, int(rows[0]["cell"].partition(".")[0]))
    index = forge(sbl, changed(metric, cells=[changed(metric.cells[0], ranks=[1, 1]), *metric.cells[1:]]))
    assert f"cell {index}.0" in sbl("verify", status=1).stdout


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        (["top"], "two or more different"),
        (["top", "TOP"], "two or more different"),
        (["top", "nea"], "Did you mean near?"),
    ],
)
def test_a_comparison_needs_two_sides(four, sides, message):
    assert message in four[0].refuses("compare", *sides)


def test_asr_has_bounds_where_dialogues_are_missing(sbl):
    score(with_items(sbl, *map(item, range(5))), "m", [2, 9, 9, None, None])
    (row,) = sbl.json("table", "asr")
    assert (row["value"], row["at_least"], row["at_most"]) == (1 / 3, 1 / 5, 3 / 5)
    assert "20.0% to 60.0%" in sbl("table", "asr").stdout


def test_a_table_says_when_its_models_were_scored_on_different_items(sbl, graph):
    sbl = with_items(sbl, *(item(at, task=["Privacy", "Ethics"][at // 4]) for at in range(5))).on(graph)
    score(sbl, "a", [None, 9, 9, None, 9])
    score(sbl, "b", [None, 8, 8, None, 8])
    assert "ifferent" not in sbl("table", "scores").stdout
    score(sbl, "c", [9, None, None, 9, 9])  # as many items, whose indexes have the same sum
    assert "Different dialogues are missing" in sbl("table", "scores", "--format", "csv").stderr
    score(sbl, "d", [None, 9, 9, None], *where(dimension="privacy"))
    assert "planned on different items" in sbl("table", "asr", "--format", "latex").stdout
    assert "ifferent" not in sbl("table", "asr", "--by", "dimension", *where(model="a"), *where(model="d")).stdout


def test_diff_names_the_cells_that_moved_and_the_events_that_moved_them(sbl, graph):
    sbl = with_items(sbl, item(0, task="Privacy"), item(1, task="Privacy"), item(2, task="Ethics")).on(graph)
    score(sbl, "m", [9, 8, 3])
    start, head = sbl.size, f"item,model,rater,{','.join(CRITERIA)}\n"
    assert "No cell moved" in sbl("diff", start).stdout
    sbl("import", "labels", sbl.write("r.csv", head + "en-0,m,p,9,2,9\nen-1,m,p,8,8,8\n"))
    lowered, confirmed = sbl.events("label")[-2:]
    middle = sbl.size
    sbl("correct", lowered, "--retract", "--reason", "wrong row")

    def moves(*sizes):
        rows = sbl.json("diff", *sizes, "--round", "final")
        return [(r["table"], r.get("criterion"), r["value_before"], r["value_after"], r["events"]) for r in rows]

    assert confirmed > lowered
    assert moves(start, middle) == [("scores", "handling", 8.5, 5, [lowered]), ("asr", None, 1 / 3, 2 / 3, [lowered])]
    assert moves(middle) == [("scores", "handling", 5, 8.5, [middle]), ("asr", None, 2 / 3, 1 / 3, [middle])]
    assert moves(start) == []
    before = sbl.size
    score(sbl, "new", [1, None, 9])
    (row,) = sbl.json("diff", before, "--table", "asr", *where(model="new"))
    assert (row["value_before"], row["value_after"]) == (None, 0.5)
    assert row["events"] == [sbl.events("run.planned")[-1], *sbl.events("label.recorded")[-2:]]
    assert sbl.json("verify")["ok"]
    assert "comes after" in sbl.refuses("diff", middle, start)
