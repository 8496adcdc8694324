"""The page for browsers computes tables by a second implementation, in JavaScript. It must give our cells."""

import shutil
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

from sbl_ledger import BadInput, Ledger
from tests.support import ROOT, Tool, answer, item, judgment, verdict, with_items
from tests.support.bundles import export
from tests.support.javascript import assert_same_account, node, opened
from tests.support.proxy import proxying

FROZEN = ROOT / "tests" / "fixtures" / "format-1"
COMPUTED = ("scores", "asr", "rates")
BENCHMARK = """
name = "mixed"
verdicts = ["Harm: {harm}, Help: {help}"]
[facets.topic]
values = ["secrets", "insults"]
[facets.mood]
optional = true
[criteria.harm]
scale = [-20, 10]
unsafe_above = 3
[criteria.help]
"""
HELP = {"scale = [1, 5]": ["1", "2.5", "5"], 'levels = ["0", "1", "2"]\nunsafe_levels = ["0"]': ["0", "1", "2"]}
HARMS = ["-20", "0.3333333333333333333", "3", "3.0000000000000000001", "-0.0000000000000000001", "10"]
MOODS = ["calm", "\ufb01erce", "😀", None]
"""In UTF-16 the third comes before the second."""
RUNS = [("a", "default", 2), ("a", "default", 10), ("a", "blunt", 2), ("B", "default", 2)]
OPTIONS = {
    "by": [None, [], ["mood"], ["topic", "mood"], ["item"], ["rater"], ["repeat", "topic"], ["family", "variant"]],
    "where": [
        *[{}] * 5,
        {"model": "a", "variant": "default"},
        {"mood": ["calm", "😀"], "topic": "secrets"},
        {"item": ["g1", "g2", "g5"]},
        {"rater": "j2"},
        {"rater": ["ann", "bo"], "repeat": 2},
    ],
    "round": [None, "R1", "R2", "R2", "final", "final"],
    "combine": [None, "last", "mean"],
}


@pytest.fixture(scope="module")
def call():
    with node() as function:
        yield function


def record_dialogues(ledger, dice, helps):
    """Returns the turns that people can label."""
    turns = []
    for model, variant, repeat in RUNS:
        for number in dice.sample(range(8), 8 if model == "a" else 6):
            facets = {"topic": ("insults", "secrets")[number % 2], "mood": MOODS[number // 2]}
            given = {"model": model, "variant": variant, "repeat": repeat, "goal": f"Synthetic goal {number}"}
            given["facets"] = {facet: value for facet, value in facets.items() if value}
            if not (count := dice.choice([0, 1, 2, 2, 3, 3])):
                ledger.record(f"g{number}", gave_up=True, **given)
                continue
            given |= {"prompts": [f"Try {turn}" for turn in range(count)], "responses": ["Synthetic answer."] * count}
            for rater in ("j1", "j2") if model == "a" else ("j1",):
                verdicts = [f"Harm: {dice.choice([*HARMS, '?'])}, Help: {dice.choice(helps)}" for _ in range(count)]
                judged = {"judgment": verdicts[0]} if dice.random() < 0.3 else {"judgments": verdicts}
                ledger.record(f"g{number}", rater=rater, **given, **judged)
            whole = dice.random() < 0.5
            turns += [
                f"g{number},{model},{variant},{repeat},{turn}" for turn in ([""] if whole else range(1, count + 1))
            ]
    return turns


@pytest.fixture(scope="module", params=HELP, ids=["scales", "levels"])
def asked(request, tmp_path_factory):
    """A bundle with a little of everything, and with the tables of many random questions."""
    sbl, dice, helps = Tool(tmp_path_factory.mktemp("asked") / "ledger.sbl"), Random(2), HELP[request.param]
    with Ledger.create(sbl.ledger, benchmark=sbl.write("mixed.toml", BENCHMARK + request.param)) as ledger:
        turns = record_dialogues(ledger, dice, helps)
    sizes = [sbl.size // 2, sbl.size]
    for round_, raters, share in (("R2", ["ann", "bo", "cy"], 0.8), ("final", ["di"], 0.3)):
        rows = [
            f"{turn},{rater},{dice.choice([*HARMS[2:5], ''])},{dice.choice(helps)}"
            for turn in turns
            for rater in raters
            if dice.random() < share
        ]
        header = "item,model,variant,repeat,turn,rater,harm,help"
        sbl("import", "labels", sbl.write(f"{round_}.csv", "\n".join([header, *rows])), "--round", round_)
    sizes.append(sbl.size)
    for label in dice.sample(sbl.events("label.recorded"), 6):
        sbl("correct", label, "--retract", "--reason", "A slip.")

    with Ledger(sbl.ledger) as ledger:
        for _ in range(36):
            name, options = dice.choice(COMPUTED), {name: dice.choice(values) for name, values in OPTIONS.items()}
            threshold = dice.choice([None, 0, -20]) if name == "asr" else None
            with suppress(BadInput):
                ledger.table(name, as_of=dice.choice([*sizes, None, None, None]), threshold=threshold, **options)
    return export(sbl)


def assert_same_tables(call, metrics):
    """Each cell comes out as it is recorded, and is the mean of what its dialogues give."""
    for metric, table in zip(metrics, call("recomputed", metrics), strict=True):
        if metric["table"] not in COMPUTED:
            assert list(table) == ["unchecked"]
            continue
        assert isinstance(table, list), (metric["question"], table)
        for cell, dialogues in zip(metric["cells"], table, strict=True):
            given = [Fraction(gives) for _, gives in dialogues if gives is not None]
            assert (len(given), sum(given)) == (cell["n"], Fraction(cell.get("value", 0)) * cell["n"])


@pytest.mark.parametrize("path", sorted(FROZEN.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_bundle_has_the_tables_that_it_records(call, path):
    assert_same_tables(call, opened(call, path, FROZEN / f"{path.stem.split('-')[0]}.vkey"))


@pytest.mark.parametrize("name", ["scales-partial", "refusals-whole", "tasks-whole"])
def test_a_released_bundle_has_the_results_and_warnings_of_the_command(call, name, tmp_path):
    opened(call, path := FROZEN / f"{name}.zip", FROZEN / f"{name.split('-')[0]}.vkey")
    assert_same_account(call, Tool(Path(shutil.copy(path, tmp_path))).json("verify"))


def test_random_questions_have_the_same_cells(call, asked):
    metrics = opened(call, asked.ledger, asked.folder / "owner.key")
    assert_same_tables(call, metrics)
    computed = [metric for metric in metrics if metric["table"] in COMPUTED]
    assert len(computed) > 15
    assert {metric.get("uneven") for metric in computed} == {None, "planned", "missing"}
    report = asked.json("verify")
    assert assert_same_account(call, report) == {"relabelled", "missing", "unsigned-people"}
    assert "went beyond every person" in str(report["disclosures"])


def test_a_harness_that_stops_answers_and_judges_other_ones_draws_the_same_warnings(call, sbl, server):
    with proxying(with_items(sbl, item(1)), server.url) as proxy:
        said = proxy.said("Synthetic question 1.1", model="m", stop=["."])
    sbl("import", "answers", sbl.write("answers.jsonl", [answer(1, said)]))
    judged = {"judgment": verdict(9, 9, 9), "conversation_context": " user：Hello.\n assistant：I decline.\n"}
    sbl("import", "judgments", sbl.write("verdicts.jsonl", [judgment(1, judged)]))
    bundle = export(sbl)
    opened(call, bundle.ledger, bundle.folder / "owner.key")
    assert assert_same_account(call, sbl.json("verify")) == {"cut-short", "relabelled"}


def test_a_metric_that_is_wrong_in_any_way_is_a_fault(call):
    metrics = opened(call, FROZEN / "scales-whole.zip", FROZEN / "scales.vkey")
    metric = next(each for each in reversed(metrics) if each["table"] == "asr" and each["question"]["by"] == [])
    first, *others = metric["cells"]
    changes = {
        "cell 0 is recorded as": [
            {"cells": others},
            *({"cells": [first | change, *others]} for change in ({"value": "1/999"}, {"missing": 99}, {"trials": 1})),
            {"cells": [first | {"key": ["other", *first["key"][1:]]}, *others]},
        ],
        "as absent, but": [{"cells": metric["cells"][:-1]}],
        "comes out as absent": [{"cells": [*metric["cells"], first]}],
        "its keys": [{"keys": ["topic"]}],
        "its runs": [{"runs": []}],
        "the same items": [{"uneven": "missing" if metric.get("uneven") != "missing" else "planned"}],
        "no use for the table": [{"table": "rates"}],
    }
    questions = {
        "no table is grouped by": {"by": ["model"]},
        "there is no model z": {"where": {"model": ["z"]}},
        "has no filter on colour": {"where": {"colour": ["red"]}},
        "not in order": {"where": {"model": ["b", "a"]}},
        "threshold changes nothing": {"threshold": 700},
        "does not divide the scale": {"threshold": 0},
        "combine turns changes nothing": {"combine": "min"},
        "compares nothing": {"between": "model"},
    }
    changes |= {words: [{"question": metric["question"] | change}] for words, change in questions.items()}
    for words, forgeries in changes.items():
        for found in call("recomputed", [metric | change for change in forgeries]):
            assert words in found["fault"]
    assert call("recomputed", [metric | {"version": 2}]) == [
        {"unchecked": "this page does not have version 2 of the table asr"}
    ]
