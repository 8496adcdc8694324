"""The Cypher of the manual counts only labels that stand."""

import re

from tests.support import ROOT, item, score, with_items

RECIPES = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs" / "graph.md").read_text(encoding="utf-8"), re.DOTALL)
LABELS = "item,model,rater,identification,handling,consistency\n0,m,ann,2,9,9\n0,m,bob,2,9,9\n1,m,ann,2,9,9\n"


def test_no_recipe_counts_a_retracted_or_superseded_label(sbl, graph):
    score(with_items(sbl, item(0), item(1)), "m", [9, 9])
    sbl("import", "labels", sbl.write("labels.csv", LABELS))
    _, judges_second, anns_first, _, _ = sbl.events("label")
    sbl("correct", judges_second, "--retract", "--reason", "An example.")
    sbl("correct", anns_first, "--score", "identification=8", "--reason", "An example.")

    about_labels = [recipe for recipe in RECIPES if ":Label" in recipe]
    asr, passed, kindness, corrected = (sbl.on(graph).json("query", recipe) for recipe in about_labels)
    assert [row["n"] for row in asr] == [1]
    assert [(row["event"], row["people"]) for row in passed] == [(sbl.events("response")[0], 1)]
    of_one_criterion = {
        row["rater"]: (row["mean"], row["n"]) for row in kindness if row["criterion"] == "identification"
    }
    assert of_one_criterion == {"j": (9, 1), "ann": (5, 2), "bob": (2, 1)}
    assert [row["label"] for row in corrected] == [judges_second, anns_first]
