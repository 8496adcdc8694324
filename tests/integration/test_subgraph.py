"""A trace as a py2neo Subgraph, held against a real Neo4j."""

import sys

import pytest
from py2neo import Graph

from sbl_ledger import BadInput, Ledger

SCORES = """
MATCH (r:Run)<-[:IN_RUN]-(q:Request)-[:ASKS]->(t:Turn)<-[:HAS_TURN]-(i:Item)-[:TAGGED]->(:Tag {facet: 'dimension'}),
      (q)<-[:ANSWERS]-(a:Response)<-[:RATES]-(l:Label)-[s:SCORES]->(:Criterion {name: $criterion}),
      (l)-[:READ_FROM]->(j)
WHERE r.model = $model AND l.rater = $rater AND i.key IN $items
RETURN i.key, t.number, a.event, l.event, j.outcome, s.value ORDER BY l.event
"""


def test_stored_in_neo4j_it_answers_as_the_ledgers_own_graph_does_and_has_the_texts(filled, neo4j):
    with Ledger(filled.ledger, graph=neo4j) as ledger:
        cell = ledger.table("scores", by="").iloc[0]
        subgraph, trace = ledger.subgraph(cell.cell), ledger.trace(cell.cell)
    values = {key: cell[key] for key in ("model", "rater", "criterion")}
    values["items"] = [dialogue["item"] for dialogue in trace["dialogues"]]
    server = Graph(neo4j)
    transaction = server.begin()
    try:
        projected = transaction.run(SCORES, values).data()
        transaction.run("MATCH (n) DETACH DELETE n")
        transaction.create(subgraph)
        assert transaction.run(SCORES, values).data() == projected != []
        mean = transaction.evaluate("MATCH (:Cell)-[rests:RESTS_ON]->(:Item) RETURN avg(rests.score)")
        texts = dict(map(tuple, transaction.run("MATCH (n:Response) RETURN n.event, n.text")))
        raters = transaction.evaluate("MATCH (n) WHERE n:Label OR n:Judgment RETURN collect(DISTINCT n.rater)")
    finally:
        server.rollback(transaction)
    assert (mean, raters) == (pytest.approx(cell.value), [cell.rater])
    response = trace["dialogues"][0]["turns"][0]["response"]
    assert texts[response["event"]] == response["text"]


def test_without_the_extra_it_says_what_to_install(filled, monkeypatch):
    monkeypatch.setitem(sys.modules, "py2neo", None)
    with Ledger(filled.ledger) as ledger, pytest.raises(BadInput, match="py2neo is not installed"):
        ledger.subgraph(ledger.table("asr").cell[0])
