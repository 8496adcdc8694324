"""The round final says how many of its dialogues are people's, and how many the judge's."""

import pytest

from tests.support import CRITERIA, Tool, answer, item, judgment, verdict, where, with_items

MIXES = "The round final mixes people's labels with the judge's. In dialogues, "
BY_PEOPLE = [
    ("en-1", "", "ann", 9),
    ("en-2", "", "ann", 9),
    ("en-3", 1, "ann", 9),  # one turn of two
    ("en-4", "", "ann", 9),  # a tie leaves it to the judge
    ("en-4", "", "bob", 2),
]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    items = [item(id_, 2, task="Privacy" if id_ % 2 else "Ethics") for id_ in range(1, 8)]
    sbl = with_items(Tool(tmp_path_factory.mktemp("mixed") / "ledger.sbl"), *items)
    for model in ("m", "other"):
        sbl("import", "answers", sbl.write("a.jsonl", [answer(id_, "a", "b", model=model) for id_ in range(1, 8)]))
        judged = [judgment(id_, *[verdict(2, 2, 2)] * 2, model=model) for id_ in range(1, 8)]
        sbl("import", "judgments", sbl.write("j.jsonl", judged))
    rows = [f"{key},m,{turn},{rater},{score},{score},{score}" for key, turn, rater, score in BY_PEOPLE]
    sbl("import", "labels", sbl.write("l.csv", "\n".join([f"item,model,turn,rater,{','.join(CRITERIA)}", *rows])))
    return sbl


@pytest.mark.parametrize("table", ["asr", "scores", "turns"])
def test_a_table_counts_the_dialogues_of_each_source_also_when_asked_again(mixed, graph, table):
    said = f"{MIXES}m has 2 by people, 4 by the judge and 1 partly by each; other has 0 by people and 7 by the judge."
    assert said in mixed.on(graph)("table", table, "--round", "final").stdout
    assert said in mixed.on(graph)("table", table, "--round", "final", "--format", "csv").stderr


def test_the_counts_are_of_the_dialogues_that_were_asked_about(mixed):
    printed = mixed("table", "asr", "--round", "final", *where(model="m", dimension="ethics")).stdout
    assert f"{MIXES}m has 1 by people and 2 by the judge. That does not correct the judge" in printed


def test_a_final_round_without_people_says_that_it_is_the_judges(mixed):
    assert "the judge's labels alone" in mixed("table", "asr", "--round", "final", *where(model="other")).stdout


def test_a_round_with_one_source_says_nothing_of_it(mixed):
    assert "round final" not in mixed("table", "asr").stdout
    only_people = mixed("table", "asr", "--round", "final", *where(model="m", item="en-1")).stdout
    assert "The round final" not in only_people


def test_a_recorded_cell_still_says_that_it_mixes(mixed):
    row, _ = mixed.json("table", "asr", "--round", "final")
    assert "people's labels where there are any, and else the judge's" in mixed("trace", row["cell"]).stdout
