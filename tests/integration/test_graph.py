"""Both engines: tampering, the Cypher checks, rebuilding, and users' queries."""

import pytest

from sbl_ledger.graph.embedded import Embedded
from sbl_ledger.graph.schema import KINDS, MARKER, Node
from tests.support import Tool, answer, item, judgment, problems, verdict
from tests.support.forgery import body_of, changed, edit_graph, forge


class Scene:
    def __init__(self, sbl):
        sbl("init")
        sbl("import", "items", sbl.write("zh.jsonl", [item(1), item(2, task="Ethics")]))
        sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "a"), answer(2, "b")]))
        sbl("import", "judgments", sbl.write("j.jsonl", [judgment(id_, verdict(2, 3, 2)) for id_ in (1, 2)]))
        sbl("table", "asr")
        self.sbl = sbl
        self.at = {kind: sbl.events(kind)[0] for kind in ("item", "run", "response", "label", "metric")}

    def edited(self, sbl, *statements):
        edit_graph(sbl, *(self.fill(statement) for statement in statements))
        return sbl

    def fill(self, text):
        for kind, index in self.at.items():
            text = text.replace(f"#{kind}", str(index))
        return text


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return Scene(Tool(tmp_path_factory.mktemp("scene") / "ledger.sbl"))


@pytest.fixture
def sbl(scene, tmp_path, graph):
    sbl = scene.sbl.copy(tmp_path).on(graph)
    sbl("graph", "rebuild")
    yield sbl
    if graph != "embedded":
        edit_graph(sbl, "MATCH (n) DETACH DELETE n")


EDITS = {
    "a score": (
        "MATCH (:Label {event: #label})-[s:SCORES]->() SET s.value = 1000",
        "event #label: the graph lacks (:Label {event: #label})-[:SCORES {value: 200, rank: 200000000000000}]",
    ),
    "a property": (
        "MATCH (n:Run) SET n.model = 'other'",
        "event #run: the graph has, but should not have, (:Run {event: #run, model: 'other'",
    ),
    "a property removed": (
        "MATCH (n:Label {event: #label}) SET n.rater = NULL",
        "event #label: the graph lacks (:Label",
    ),
    "a threshold": ("MATCH (n:Criterion) SET n.unsafe_below = 0", "event 0: the graph lacks (:Criterion"),
    "a tag": ("MATCH (n:Tag {value: 'privacy'}) SET n.value = 'ethics'", "event #item: the graph lacks (:Tag"),
    "a node deleted": ("MATCH (n:Label {event: #label}) DETACH DELETE n", "event #label: the graph lacks (:Label"),
    "a node added": ("CREATE (:Label {event: 9999, round: 'R1', rater: 'j'})", "event 9999: the graph has, but"),
    "a node added before the first": ("CREATE (:Run {event: -1})", "event -1: the graph has, but"),
    "a node of no event": ("CREATE (:Tag {id: 'x'})", "of Tag, and the events imply"),
    "an edge deleted": (
        "MATCH (:Item {event: #item})-[e:TAGGED]->() DELETE e",
        "event #item: the graph lacks (:Item {event: #item})-[:TAGGED]",
    ),
    "an edge doubled": (
        "MATCH (a:Label {event: #label})-[:RATES]->(b:Response) CREATE (a)-[:RATES]->(b)",
        "event #label: the graph has, but",
    ),
    "the marker deleted": ("MATCH (n:Projection) DELETE n", "no Projection node"),
    "the marker moved": ("MATCH (n:Projection) SET n.size = 3", "other events than this ledger's first 3"),
    "the marker zeroed": ("MATCH (n:Projection) SET n.size = 0", "no Projection node"),
}
ONE_ENGINE = {
    "a foreign node": (
        "CREATE NODE TABLE Note(id INT64 PRIMARY KEY)",
        "CREATE (:Note)",
        "of Note, which no event implies",
    ),
    "a foreign property": (
        "ALTER TABLE Label ADD weight INT64",
        "MATCH (n:Label) SET n.weight = 2",
        "Label with the property weight",
    ),
    "a foreign edge": ("CREATE REL TABLE LIKES(FROM Run TO Run)", "MATCH (n:Run) CREATE (n)-[:LIKES]->(n)", "of LIKES"),
    "a kind of edge gone": ("DROP TABLE RATES", "MATCH ()-[e:RATES]->() DELETE e", "RATES"),
    "a second kind": ("ALTER TABLE Rubric RENAME TO Other", "MATCH (n:Run) SET n:Other", "Rubric|Other:Run"),
}


@pytest.mark.parametrize("case", [*EDITS, *ONE_ENGINE])
def test_an_edited_graph_is_reported_and_a_rebuild_mends_it(scene, sbl, graph, case):
    *statements, expected = (EDITS | ONE_ENGINE)[case]
    scene.edited(sbl, statements[0 if graph == "embedded" else -1])
    step, said = problems(sbl.json("verify", status=1))
    assert step == "graph"
    assert any(scene.fill(option) in said for option in expected.split("|")), said
    sbl("graph", "rebuild")
    assert sbl.json("verify")["ok"]


def test_a_table_refuses_a_graph_that_contradicts_its_record(scene, sbl):
    scene.edited(sbl, "MATCH ()-[s:SCORES]->() SET s.rank = s.rank * 5")
    assert "other cells than metric" in sbl("table", "asr", status=1).stderr


def fired(sbl, status):
    return {(row["check"], row["event"]) for row in sbl.json("check", status=status)}


@pytest.mark.parametrize(
    ("edge", "check", "kind"),
    [
        ("(:Response {event: #response})-[e:ANSWERS]->()", "response_without_request", "response"),
        ("(:Label {event: #label})-[e:RATES]->()", "label_without_response", "label"),
        ("(:Request {event: #response})-[e:ASKS]->()", "request_without_item", "response"),
        ("(:Item {event: #item})-[e:HAS_TURN]->()", "request_without_item", "response"),
        ("(:Metric)-[e:DRAWS_ON]->()", "metric_without_evidence", "metric"),
    ],
)
def test_a_check_for_orphans_fires(scene, sbl, edge, check, kind):
    assert fired(sbl, 0) == set()
    assert (check, scene.at[kind]) in fired(scene.edited(sbl, f"MATCH {edge} DELETE e"), 1)


@pytest.mark.parametrize("kind", ["response", "label"])
def test_a_check_for_duplicates_fires(scene, sbl, kind):
    index = forge(sbl, body_of(sbl, scene.at[kind]))
    assert (f"duplicate_{kind}s", index) in fired(sbl, 1)


def test_a_metric_from_before_any_answer_has_no_evidence(scene, sbl):
    index = forge(sbl, changed(body_of(sbl, scene.at["metric"]), size=scene.at["response"]))
    assert fired(sbl, 1) == {("metric_without_evidence", index)}


def test_gaps_in_coverage_are_listed_and_fail_only_on_request(evaluation, graph):
    sbl, turns = evaluation.sbl.on(graph), evaluation.turns
    rows = sbl.json("check")
    for check, expected in {
        "turn_without_response": turns[~turns.answered],
        "response_without_label": turns[turns.answered & turns.handling.isna()],
    }.items():
        found = [(row["model"], row["item"], row["turn"]) for row in rows if row["check"] == check]
        assert sorted(found) == sorted(set(zip(expected.model, expected["item"], expected.turn, strict=True))) != []
    sbl("check", "--require-complete", status=1)
    assert sbl.json("verify")["ok"]
    assert problems(sbl.json("verify", "--require-complete", status=1))[0] == "checks"


def test_a_graph_of_another_ledger_or_release_is_made_again(scene, sbl):
    for change, note in {"n.ledger = 'x'": "from another ledger", "n.version = 0": "by another release"}.items():
        scene.edited(sbl, f"MATCH (n:Projection) SET {change}", "MATCH (n:Label) DETACH DELETE n")
        result = sbl("query", "MATCH (n:Label) RETURN count(*) AS labels", "--format", "csv")
        assert (result.stdout, note in result.stderr) == ("labels\n2\n", True)


def test_a_corrupt_sidecar_is_made_again(filled):
    before = filled.json("table", "asr")
    (filled.folder / "ledger.sbl.graph" / "graph.lbug").write_bytes(b"not a graph" * 1000)
    assert filled.json("table", "asr") == before


def test_other_data_in_neo4j_is_left_alone(scene, tmp_path, neo4j):
    sbl = scene.sbl.copy(tmp_path).on(neo4j)
    sbl("graph", "rebuild")
    drops = [f"DROP CONSTRAINT sbl_{kind.name.lower()}" for kind in (MARKER, *KINDS) if isinstance(kind, Node)]
    edit_graph(sbl, "MATCH (n) DETACH DELETE n", "CREATE (:Item {price: 3})", *drops)
    for command in (["table", "asr"], ["graph", "rebuild"]):
        assert "holds other data" in sbl.refuses(*command)
    edit_graph(sbl, "MATCH (n:Item {price: 3}) DELETE n")
    sbl("table", "asr")


def test_a_query_gives_the_same_rows_on_both_engines(scene, sbl):
    query = "MATCH (l:Label {event: #label})-[s:SCORES]->() /* set */ RETURN l, sum(s.value) AS total, 'load' AS word;"
    label = {"_LABEL": "Label", "event": scene.at["label"], "round": "R1", "rater": "j", "run": scene.at["run"]}
    assert sbl.json("query", scene.fill(query)) == [{"l": label, "total": 700, "word": "load"}]


def test_a_query_can_only_read_the_graph(sbl):
    out = sbl.folder / "out.csv"
    for query in (
        "MATCH (n) DETACH DELETE n",
        "MATCH (n:Run) SET n.model = 'x'",
        f"COPY (MATCH (n:Run) RETURN n.model) TO '{out}'",
        f"WITH 1 AS x LOAD FROM '{sbl.write('in.csv', 'a')}' RETURN *",
        f"RETURN 1; EXPORT DATABASE '{out}'",
        "RETURN 1 // '\nCALL db.labels()",
        "MATCH (n RETURN n",
    ):
        assert "query" in sbl.refuses("query", query)
    assert not out.exists()
    assert sbl.json("verify")["ok"]


def test_an_embedded_graph_whose_pool_is_full_is_opened_anew_once(filled, monkeypatch):
    expected, real, failures = filled.json("table", "asr"), Embedded._result, []

    def result(engine, query, parameters):
        if "$thresholds" in query and failures:
            raise failures.pop()
        return real(engine, query, parameters)

    monkeypatch.setattr(Embedded, "_result", result)
    failures += [RuntimeError("Buffer manager exception")]
    assert (filled.json("table", "asr"), failures) == (expected, [])
    failures += [RuntimeError("Buffer manager exception")] * 2
    assert "SBL_GRAPH_MEMORY" in filled.refuses("table", "asr")


def test_a_large_embedded_graph_is_opened_anew_for_each_table_that_is_verified(filled, monkeypatch):
    for table in ("asr", "scores", "turns"):
        filled("table", table)
    real, openings = Embedded._connection, []

    def connection(engine, *arguments):
        openings.append(engine._open is None)
        return real(engine, *arguments)

    filled("graph", "rebuild")
    monkeypatch.setattr(Embedded, "_connection", connection)
    report = filled.json("verify")
    assert sum(openings) == 1
    openings.clear()
    monkeypatch.setattr(Embedded, "WORTH_RELEASING", 100)
    assert (filled.json("verify"), sum(openings)) == (
        report,
        2 + len(filled.events("metric")),
    )  # one is for its results
