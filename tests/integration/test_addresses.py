"""An address is the whole question, by keys, at a pinned state. Forms, tabs and downloads lose no part of it."""

import re
from base64 import b64encode
from urllib.parse import unquote

import pytest

from sbl_ledger.web.downloads import file_name
from tests.support import Tool, answer, item, judgment, score, verdict, where, with_items
from tests.support.bundles import export
from tests.support.crawling import question_in, visiting

SCORES = {
    ("ada", "default"): [9, 9, 2, 9],
    ("ada", "guarded"): [9, 9, 9, 9],
    ("bo", "default"): [2, 2, 9, 2],
    ("cy", "default"): [2, 9, 9, 2],
}


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    """Only ada has a second variant, and only the last item is about ethics, in a scene."""
    last = item(3, task="Ethics", method="Scence Construct")
    sbl = with_items(Tool(tmp_path_factory.mktemp("four") / "ledger.sbl"), *map(item, range(3)), last)
    for (model, variant), scores in SCORES.items():
        answers = [answer(at, f"{model} {variant} says {at}", model=model) for at in range(4)]
        judged = [judgment(at, verdict(each, each, each), model=model) for at, each in enumerate(scores)]
        sbl("import", "answers", sbl.write("a.jsonl", answers), "--variant", variant)
        sbl("import", "judgments", sbl.write("j.jsonl", judged), "--variant", variant)
    return sbl


@pytest.fixture(scope="module")
def visitor(four, tmp_path_factory):
    with visiting(four, tmp_path_factory.mktemp("viewer")) as visitor:
        yield visitor


@pytest.fixture(scope="module")
def of_bo(four, tmp_path_factory):
    """A viewer of a bundle of one run."""
    bundle = export(four.copy(tmp_path_factory.mktemp("copy")), *where(model="bo"))
    with visiting(bundle, tmp_path_factory.mktemp("viewer")) as visitor:
        yield visitor


def without_ids(rows):
    return [{name: value for name, value in row.items() if name != "cell"} for row in rows]


def first_cell(page):
    return page.html.select_one("td a")["href"]


def test_an_item_and_its_dialogues_lead_to_each_other_with_a_query_and_without(four, visitor):
    for query in ("", f"?combine=last&as_of={four.size}"):
        page = visitor.open(f"/item/{four.events('item')[0]}{query}")
        dialogue = visitor.open(page.html.select_one("a[href^='/dialogue/']")["href"])
        assert visitor.open(dialogue.html.select_one("a[href^='/item/']")["href"]).url == page.url


@pytest.mark.parametrize(
    "command",
    [
        ["compare", "cy", "bo"],
        ["compare", "guarded", "default", "--between", "variant"],
        ["table", "asr", *where(model="bo"), *where(model="cy"), "--threshold", "9.5"],
        ["table", "scores", "--by", "attack,dimension,language", *where(item="en-2"), "--combine", "last"],
        ["table", "scores", "--by", "", "--round", "final"],
    ],
    ids=" ".join,
)
def test_a_recorded_table_is_the_same_after_its_form_is_sent(four, visitor, command):
    printed = four.json(*command)
    page = visitor.open(f"/metric/{printed[0]['cell'].partition('.')[0]}")
    assert visitor.data(page.url) == visitor.data(page.sent()) == printed


def test_an_older_version_of_a_table_stays_that_version(visitor):
    page = visitor.open("/table/usage?version=1")
    old, latest = ({row["measure"] for row in visitor.data(url)} for url in (page.sent(), "/table/usage"))
    assert latest - old == {"cut"}
    assert question_in(first_cell(page))["version"] == ["1"]


def test_tabs_keep_the_filters_or_say_that_they_cannot(four, visitor):
    page = visitor.open("/table/scores?where.model=bo&where.model=cy&where.dimension=privacy&combine=last")
    filters = [*where(model="bo"), *where(model="cy", dimension="privacy")]
    expected = four.json("table", "asr", *filters, "--combine", "last")
    assert visitor.data(page.link("^asr$")) == expected
    assert question_in(page.link("^dataset$"))["where.dimension"] == ["privacy"]
    assert "filter on model" in page.html.find("a", string="dataset")["title"]
    compared = visitor.open("/table/differences?side=cy&side=bo")
    assert {row["model"] for row in visitor.data(compared.link("^asr$"))} == {"bo", "cy"}


def test_a_cell_of_a_partial_bundle_is_the_same_cell_in_the_whole_ledger(visitor, of_bo):
    for url in (first_cell(of_bo.open("/table/asr")), of_bo.open("/table/asr/0").url, first_cell(of_bo.open("/"))):
        there = visitor.data(url)
        assert (there["keys"]["model"], there["value"]) == ("bo", 0.75)
        assert visitor.open(url).html.find(id="value").text == "75.0%"
    table = of_bo.open("/table/ranking").url
    assert without_ids(visitor.data(table)) == without_ids(of_bo.data(table))


def test_a_cell_of_the_whole_ledger_is_the_same_in_a_partial_bundle_or_none(visitor, of_bo):
    table = visitor.open("/table/asr")
    ada, _, bo, _ = (link["href"] for link in table.html.select("td a"))
    assert of_bo.open(bo).html.find(id="value").text == "75.0%"
    assert "This bundle leaves out" in of_bo.open(ada, status=404).words
    assert "3 runs that this bundle leaves out" in of_bo.open(table.url).words


def test_released_addresses_keep_their_cells_and_programs_are_not_redirected(four, visitor):
    row = four.json("table", "asr")[2]
    for url in ("/table/asr/2", f"/cell/{row['cell']}"):
        assert visitor.open(url).html.find(id="value").text == "75.0%"
        assert visitor.client.get(f"{url}?format=json").json["cell"] == row["cell"]
    for url in ("/table/asr", "/table/asr/2", f"/cell/{row['cell']}"):
        reply = visitor.client.get(url, headers={"Accept": "*/*"})
        assert (reply.status_code, "75.0%" in reply.text) == (200, True)
    reply = visitor.client.get("/table/asr?format=csv")
    assert (reply.status_code, reply.text) == (200, four("table", "asr", "--format", "csv").stdout)
    assert "as_of" in question_in(reply.headers["Content-Location"])
    assert "2 cells have those keys" in visitor.open("/table/asr/cell?at.model=ada", status=404).words


def test_an_address_outlives_a_retraction_and_leads_to_the_newer_state(sbl, tmp_path):
    score(with_items(sbl, item(0), item(1)), "m", [2, 9])
    recorded = f"/cell/{sbl.json('table', 'asr')[0]['cell']}"
    (tmp_path / "viewer").mkdir()
    with visiting(sbl, tmp_path / "viewer") as visitor:
        table, cell = visitor.open("/table/asr"), visitor.open("/table/asr/0")
        dialogue = visitor.open(cell.html.select_one("tr.dialogue a")["href"])
        assert all("moved on" not in page.words for page in (table, cell, dialogue, visitor.open(recorded)))
        sbl("correct", sbl.events("label")[0], "--retract", "--reason", "A slip.")
        for url in (table.url, cell.url, recorded):
            then = visitor.open(url)
            now = visitor.open(then.link("same question now"))
            values = [page.html.select_one("#value, td a").text for page in (then, now)]
            assert (values, "moved on" in then.words, "moved on" in now.words) == (["50.0%", "0.0%"], True, False)
        assert "A slip." in visitor.open(visitor.open(dialogue.url).link("same question now")).words

        sbl("erase", sbl.events("response")[0], "--everywhere", "--reason", "Private.")
        erased = f"[erased by event {sbl.size - 1}]"
        assert visitor.open(dialogue.link("^CSV$")).rows[0]["response"] == erased
        assert erased in visitor.open(f"/event/{sbl.events('response')[0]}?format=csv").rows[0]["texts"]


def test_a_download_is_named_for_its_question_and_each_row_leads_to_its_cell(four, visitor):
    printed = four("table", "asr", "--by", "attack", *where(model="bo"), "--format", "csv").stdout.splitlines()
    page = visitor.open("/table/asr?by=attack&where.model=bo")
    (size,), file = question_in(page.url)["as_of"], visitor.open(page.link("^CSV$"))
    name = f"asr_by-attack_model-bo_round-R1_as-of-{size}"
    assert file.reply.headers["Content-Disposition"] == f"attachment; filename={name}.csv"
    assert all(line.startswith(f"{old},") for line, old in zip(file.reply.text.splitlines(), printed, strict=True))
    root = b64encode(visitor.app.extensions["site"].space.log.root_at(int(size))).decode()
    in_csv = f"'{root}" if root.startswith("+") else root  # as one root in 64 does, which a spreadsheet would run
    for rows, its_root in ((file.rows, in_csv), (visitor.open(page.link("^JSON$")).reply.json, root)):
        assert [visitor.data(row["from.address"])["cell"] for row in rows] == [row["cell"] for row in rows]
        assert {(str(row["from.size"]), row["from.root"]) for row in rows} == {(size, its_root)}
        assert all("model bo" in row["from.question"] for row in rows)
    of_cell = visitor.open(visitor.open(first_cell(page)).link("^CSV$"))
    assert {row["from.cell"] for row in of_cell.rows} == {file.rows[0]["cell"]}
    figure = visitor.open(visitor.open("/table/asr?where.model=bo").link("^SVG$"))
    assert f"asr_model-bo_round-R1_as-of-{size}.svg" in figure.reply.headers["Content-Disposition"]


def test_any_name_makes_a_short_and_plain_name_of_a_file(visitor):
    names = {file_name("asr", [("where.model", f'../"模型\r\n{"长" * 200}{end}')], 7) for end in "ab"}
    assert len(names) == 2
    assert all(re.fullmatch(r"[\w.-]+", name) and len(name.encode()) < 200 for name in names)
    assert "search_q-你好" in unquote(visitor.open("/search?q=你好&format=csv").reply.headers["Content-Disposition"])


def test_the_form_offers_only_what_goes_with_its_other_choices(visitor):
    assert visitor.open("/table/asr").offered("where.model") == ["ada", "bo", "cy"]
    assert visitor.open("/table/asr?where.variant=guarded").html.find("select", {"name": "where.model"}) is None
    assert visitor.open("/table/asr?where.model=bo").html.find("select", {"name": "where.variant"}) is None
    page = visitor.open("/table/asr?where.dimension=privacy")
    assert (page.offered("where.item"), page.offered("round")) == (["en-0", "en-1", "en-2"], ["R1", "final"])
    assert visitor.open("/table/differences").offered("between") == ["model", "variant"]


@pytest.mark.parametrize("url", ["/table/scores?where.model=ada", "/table/differences", "/table/repeats"])
def test_each_choice_by_itself_has_an_answer(visitor, url):
    page = visitor.open(url)
    names = {select["name"] for select in page.html("select")} - {"side"}
    choices = [(name, page.offered(name)[-1]) for name in sorted(names)]
    assert len(choices) > 3
    for name, value in choices:
        assert isinstance(visitor.data(page.sent(**{name: value})), list)


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("/table/asr?where.model=bo&where.variant=guarded", "No run matches all of these filters."),
        ("/table/asr?threshold=high", "The threshold 'high' is not a score."),
        ("/table/asr?where.model=di", "There is no model 'di'."),
        ("/table/asr?where.colour=red", "There is no key 'colour'."),
        ("/table/asr?as_of=99999", "There is no size 99999"),
        ("/table/coverage?threshold=5", "has no use for a threshold"),
        ("/table/usage?round=R2", "has no choice of round"),
        ("/table/repeats?by=repeat", "It can be filtered by repeat."),
        ("/table/agreement?by=rater", "choose two values of rater"),
        ("/table/differences?side=bo", "two or more different values of model"),
        ("/table/differences?side=bo&side=cy&where.model=ada", "Set the filter on model to all."),
    ],
)
def test_an_error_stands_beside_the_form_in_the_viewers_words(visitor, url, message):
    page = visitor.open(url, status=400)
    alert = page.html.select_one("form [role=alert]")
    assert message in alert.text
    assert not re.search("--|`", alert.text)
    filters = {name: values for name, values in question_in(url).items() if name.startswith("where.")}
    assert filters.items() <= question_in(page.sent()).items()
    visitor.open(alert.a["href"])
