"""Agreement where each dialogue has many raters."""

from itertools import combinations
from random import Random

import krippendorff
import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from sbl_ledger.graph.engine import Engine
from sbl_ledger.graph.server import Server
from tests.support import CRITERIA, Tool, answer, item, where, with_items

DIALOGUES, RATERS = 12, 40


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """Dialogues of two turns, each labelled by everyone. The scores are by dialogue, rater and turn."""
    random = Random(3)
    truths = [random.randint(2, 9) for _ in range(DIALOGUES)]
    scores = np.array([[[truth + random.randint(-1, 1) for _ in range(2)] for _ in range(RATERS)] for truth in truths])
    sbl = with_items(Tool(tmp_path_factory.mktemp("crowd") / "ledger.sbl"), *(item(at, 2) for at in range(DIALOGUES)))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(at, "one", "two") for at in range(DIALOGUES)]))
    rows = [f"en-{at},m,p{rater},{turn + 1},,{score},\n" for (at, rater, turn), score in np.ndenumerate(scores)]
    sbl("import", "labels", sbl.write("labels.csv", f"item,model,rater,turn,{','.join(CRITERIA)}\n" + "".join(rows)))
    return sbl, scores


def test_a_crowds_agreement_is_the_libraries_and_the_graph_gives_one_row_a_dialogue(crowd, graph, monkeypatch):
    sbl, scores = crowd[0].on(graph), crowd[1].sum(axis=2)  # twice the mean, which changes no statistic
    sbl("graph", "rebuild")
    run, sizes = Engine.run, []

    def counting(*arguments):
        result = run(*arguments)
        sizes.append(len(result.rows))
        return result

    with monkeypatch.context() as watched:
        watched.setattr(Engine, "run", counting)
        watched.setattr(Server, "run_for_each", Engine.run_for_each)  # which goes through `run`
        rows = sbl.json("table", "agreement", "--combine", "mean", *where(criterion="handling"))
    assert DIALOGUES in sizes
    assert max(sizes) < DIALOGUES * RATERS

    found = {row["statistic"]: row["value"] for row in rows}
    del found["cohen_kappa"]
    assert found == pytest.approx(
        {
            "exact": np.mean([a == b for row in scores for a, b in combinations(row, 2)]),
            "fleiss_kappa": fleiss_kappa(aggregate_raters(scores)[0]),
            "krippendorff_alpha": krippendorff.alpha(scores.T, level_of_measurement="nominal"),
            "krippendorff_alpha_ordinal": krippendorff.alpha(scores.T, level_of_measurement="ordinal"),
            "krippendorff_alpha_interval": krippendorff.alpha(scores.T, level_of_measurement="interval"),
        }
    )
    assert all(row["low"] < row["value"] < row["high"] and row["n"] == DIALOGUES for row in rows)


def test_cohens_kappa_of_some_of_a_crowd_is_scikit_learns_and_traces(crowd):
    sbl, scores = crowd[0], crowd[1].min(axis=2)
    chosen = [0, 7, 10, 21, 39]
    filters = [word for rater in chosen for word in where(rater=f"p{rater}")]
    trace = sbl.json("trace", "agreement", *filters, *where(criterion="handling", statistic="cohen_kappa"))
    kappas = [cohen_kappa_score(scores[:, one], scores[:, other]) for one, other in combinations(chosen, 2)]
    assert (trace["matches"], trace["recomputed"]) == (True, pytest.approx(np.mean(kappas)))
