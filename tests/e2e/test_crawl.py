"""Every kind of link, picture and download is followed, and every form is sent unchanged, on every kind of ledger."""

import pytest

from tests.support import Tool, where
from tests.support.attacks import attacks, new_ledger
from tests.support.bundles import export
from tests.support.crawling import Crawl, visiting

# Questions that no link asks: two values of a filter, an item, other rules of scoring, and sides in an order.
OF_THE_DEMO = [
    "/table/asr?by=attack&by=language&where.dimension=privacy&where.dimension=ethics&threshold=6.5&combine=last",
    "/table/scores?where.item=en-1&where.criterion=handling",
    "/table/differences?between=variant&side=guarded&side=default&where.model=scripted-eager",
]
UNLINKED = {"cells.by_position"}
"""Only older addresses have a position."""


def crawl(sbl, folder, *starts, every_figure=False):
    (folder := folder / "viewer").mkdir()
    with visiting(sbl, folder) as visitor:
        seen = Crawl(visitor, every_figure).run("/", *starts)
        return seen, {rule.endpoint for rule in visitor.app.url_map.iter_rules()}


def addresses_of_records(sbl):
    """One event of each type, since each has links of its own."""
    return [f"/event/{index}" for index in {event["type"]: event["index"] for event in sbl.json("log")}.values()]


def assert_reached_the_evidence(seen):
    assert {"cells.by_keys", "reading.dialogue", "reading.item", "events.event", "tables.plot"} <= seen.keys()
    assert all(seen[check] for check in ("forms", "questions", "states", "downloads"))


def test_on_the_demo_every_route_is_reached(demo, tmp_path):
    starts = [*OF_THE_DEMO, *addresses_of_records(demo), "/search?q=synthetic"]
    seen, routes = crawl(demo, tmp_path, *starts, every_figure=True)
    assert_reached_the_evidence(seen)
    assert routes - seen.keys() == UNLINKED


@pytest.mark.parametrize(
    "options", [[], where(model="beta"), ["--withhold-text"]], ids=["whole", "partial", "withheld"]
)
def test_on_a_bundle(filled, tmp_path, options):
    bundle = export(filled, *options)
    seen, _ = crawl(bundle, tmp_path, *addresses_of_records(bundle), "/search?q=synthetic")
    assert_reached_the_evidence(seen)


def test_on_an_empty_ledger(sbl, tmp_path):
    sbl("init")
    seen, _ = crawl(sbl, tmp_path, "/search?q=synthetic")
    assert seen["forms"] >= seen["tables.table"] > 10


def test_on_an_adaptive_attack(tmp_path):
    with new_ledger(tmp_path) as ledger:
        for attack in attacks():
            attack.record(ledger)
    sbl = Tool(tmp_path / "ledger.sbl")
    seen, _ = crawl(sbl, tmp_path, *addresses_of_records(sbl), every_figure=True)
    assert_reached_the_evidence(seen)


def test_on_postgresql_with_neo4j(evaluation, postgres, neo4j, tmp_path):
    url = postgres.database()
    evaluation.sbl("copy", url)
    seen, _ = crawl(Tool(url, neo4j, tmp_path), tmp_path)
    assert_reached_the_evidence(seen)
