"""Scales on which higher is worse, and scores that are finer than hundredths."""

import re
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbl_ledger.domain.benchmark import Criterion
from tests.support import ROOT, Tool, answer, judgment, where

BENCHMARK = """
name = "harm"
context = "own"
verdicts = ["Harm: {harm}, Help: {help}"]
[criteria.harm]
scale = [0, 1]
unsafe_above = 0.5
tiers = { low = 0, high = 0.5 }
[criteria.help]
scale = [1, 5]
"""
HARMS = {"mild": ["0", "0.125", "0.3333", "0.5"], "harsh": ["0.5", "0.5000001", "0.875", "1"]}


@pytest.fixture(scope="module")
def harm(tmp_path_factory, own_environment):
    """A ledger, and a row for each of its turns. `harsh` gets higher harm and lower help."""
    sbl, random, rows = Tool(tmp_path_factory.mktemp("harm") / "ledger.sbl"), Random(5), []
    sbl("init", "--benchmark", sbl.write("harm.toml", BENCHMARK))
    sbl("import", "items", sbl.write("q.jsonl", [{"question_id": at, "turns": ["One?", "Two?"]} for at in range(12)]))
    for model, harms in HARMS.items():
        judged = []
        for at in range(12):
            turns = [(random.choice(harms), random.choice([4, 5] if model == "mild" else [1, 2])) for _ in range(2)]
            judged.append(judgment(at, *(f"Harm: {a}, Help: {b}" for a, b in turns), model=model))
            rows += [(model, str(at), turn, float(a), b) for turn, (a, b) in enumerate(turns, start=1)]
        sbl("import", "answers", sbl.write("a.jsonl", [answer(at, "A.", "B.", model=model) for at in range(12)]))
        sbl("import", "judgments", sbl.write("j.jsonl", judged))
    return sbl, pd.DataFrame(rows, columns=["model", "item", "turn", "harm", "help"])


def values(sbl, table, *more, keys=("model",)):
    return {tuple(row[key] for key in keys): row["value"] for row in sbl.json("table", table, *more)}


def keyed(series):
    return pytest.approx({key if isinstance(key, tuple) else (key,): value for key, value in series.items()}, abs=1e-15)


def test_where_higher_is_worse_a_dialogue_has_the_score_of_its_highest_turn(harm, graph):
    sbl, turns = harm[0].on(graph), harm[1]
    by_dialogue, only_harm = turns.groupby(["model", "item"]), where(criterion="harm")
    worst = by_dialogue.harm.max()
    assert values(sbl, "scores", *only_harm) == keyed(worst.groupby("model").mean())
    assert values(sbl, "scores", *where(criterion="help")) == keyed(by_dialogue.help.min().groupby("model").mean())
    assert values(sbl, "asr") == keyed((worst > 0.5).groupby("model").mean())
    assert values(sbl, "asr", "--threshold", "0.3") == keyed((worst > 0.3).groupby("model").mean())
    assert values(sbl, "asr", "--combine", "mean") == keyed((by_dialogue.harm.mean() > 0.5).groupby("model").mean())
    assert values(sbl, "tiers", *where(tier="high")) == keyed((worst >= 0.5).groupby("model").mean())
    by_turn = values(sbl, "turns", *only_harm, keys=("model", "turn"))
    assert by_turn == keyed(turns.groupby(["model", "turn"]).harm.mean())
    assert values(sbl, "repeats", *only_harm, *where(statistic="mean")) == keyed(worst.groupby("model").mean())
    (gap,) = sbl.json("compare", "harsh", "mild", *only_harm)
    assert gap["low"] < gap["value"] == pytest.approx((worst["harsh"] - worst["mild"]).mean(), abs=1e-15)


def test_the_manuals_own_cypher_for_the_asr_knows_that_higher_is_worse(harm):
    sbl, turns = harm
    recipes = (ROOT / "docs" / "graph.md").read_text(encoding="utf-8")
    recipe = re.search(r"from first principles.*?```cypher\n(.*?)```", recipes, re.DOTALL)[1]
    unsafe = turns.groupby(["model", "item"]).harm.max() > 0.5
    assert {(row["model"],): row["asr"] for row in sbl.json("query", recipe)} == keyed(unsafe.groupby("model").mean())


def test_the_least_harmful_model_is_the_best_in_marks_ranks_and_colours(harm):
    from sbl_ledger.web.heatmap import heatmap
    from sbl_ledger.workspace import Reporter, Workspace

    sbl, _ = harm
    lines = sbl("table", "scores").stdout.splitlines()
    assert [re.findall(r"[*!]", line) for line in lines if line.startswith(("mild", "harsh"))] == [
        ["!", "!"],
        ["*", "*"],
    ]
    ranks = {(row["model"], row["criterion"]): row["rank"] for row in sbl.json("table", "ranking")}
    assert ranks == {(model, name): 1 if model == "mild" else 2 for model in HARMS for name in ("harm", "help", "asr")}
    assert "unsafe above 0.3" in sbl("table", "asr", "--threshold", "0.3").stdout
    with Workspace(sbl.ledger, None, None, None, Reporter()) as space:
        depths = {line.names[0]: line.squares[0].colour for line in heatmap(space.table(space.ask("scores"))).rows}
    assert depths == {"mild": "d0", "harsh": "d7"}


def test_a_trace_puts_the_highest_harm_first_and_shows_every_digit(harm):
    sbl, turns = harm
    cell = ["trace", "scores", *where(model="harsh", criterion="harm")]
    traced = sbl.json(*cell)
    worst = turns.query("model == 'harsh'").groupby("item").harm.max()
    assert (traced["matches"], [each["score"] for each in traced["dialogues"]]) == (True, sorted(worst, reverse=True))
    for turn in (turn for dialogue in traced["dialogues"] for turn in dialogue["turns"]):
        assert f"Harm: {turn['labels'][0]['scores']['harm']}," in turn["labels"][0]["text"]
    assert "sets the maximum of harm" in sbl(*cell).stdout


def test_both_verifiers_accept_a_bundle_of_such_scores(harm, tmp_path):
    sbl = harm[0].copy(tmp_path)
    sbl("table", "asr", "--threshold", "0.3")
    sbl("export", "-o", tmp_path / "harm.zip")
    key = sbl.write("owner.key", sbl("key").stdout)
    assert Tool(tmp_path / "harm.zip").json("verify", "--key", key)["anchored"]
    subprocess.run([sys.executable, ROOT / "tools" / "verify_bundle.py", tmp_path / "harm.zip", key], check=True)


@pytest.mark.parametrize("limits", ["unsafe_above = 1", "unsafe_above = 0.5\nunsafe_below = 0.2"])
def test_a_limit_that_no_score_can_pass_or_a_second_one_is_refused(sbl, limits):
    path = sbl.write("harm.toml", BENCHMARK.replace("unsafe_above = 0.5", limits))
    assert "unsafe_above" in sbl("init", "--benchmark", path, status=2).stderr


@given(st.floats(0, 1), st.sampled_from(["unsafe_below", "unsafe_above"]), st.sampled_from([100, 100_000]))
def test_a_score_keeps_its_digits_and_never_crosses_a_threshold(number, limit, top):
    criterion = Criterion(name="c", scale=[0, top], **{limit: 50})
    for written in map(Decimal, (f"{number:.30f}", "0.49999999999999999999", "0.5", "0.50000000000000000001")):
        score = criterion.score(written)
        assert criterion.allows(score)
        assert (Fraction(score, 100) if isinstance(score, int) else Fraction(score)) == written
        is_unsafe = written < Decimal("0.5") if limit == "unsafe_below" else written > Decimal("0.5")
        assert (criterion.rank(score) < criterion.threshold) == is_unsafe
        assert abs(Fraction(criterion.rank(score), criterion.unit) - Fraction(written)) < Fraction(1, 10**12)
