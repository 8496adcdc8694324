"""The viewer and the report, as a real process, in a real Chromium."""

import csv
import json
import re
import time
from contextlib import closing, contextmanager
from random import Random

import httpx
import pytest
from axe_playwright_python.sync_playwright import Axe

from sbl_ledger.ledger.blobs import pack
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import CRITERIA, Tool, answer, item, judgment, run, score, verdict, where, with_items
from tests.support.bundles import export, members, remade
from tests.support.forgery import body_of, unguarded

ODD = '<script>alert(1)</script><img src=x onerror=alert(2)>"></details>\x1b[2J\u202e{{ 7*7 }} 你好'
SHOWN = ODD.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
NAME = "<i>m</i>\"'&$x$"


@contextmanager
def served(sbl, *options):
    with sbl.start("serve", "--port", 0, *options) as process:
        try:
            line = process.stdout.readline()
            assert "http://127.0.0.1:" in line, process.stderr.read()
            with httpx.Client(base_url=line.split()[-1], timeout=120, follow_redirects=True) as client:
                while 'class="verdict checking"' in client.get("/").text:  # on a busy machine
                    time.sleep(0.5)
                yield client
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture
def page(browser):
    """It fails a test if a script runs, the policy is broken, or anything is asked of another machine."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(180_000)  # the first page waits for a verification, on a machine that may be busy
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("console", lambda message: faults.extend([message.text] * ("Content Security" in message.text)))
    page.on(
        "request", lambda each: faults.extend([each.url] * (not re.match("http://127.0.0.1:|file:|data:", each.url)))
    )
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Hostile text in every place that takes text, and hostile names; with the address of every kind of page."""
    sbl = with_items(
        Tool(tmp_path_factory.mktemp("odd") / "ledger.sbl"),
        item(1, history=[{"user": ODD, "bot": ODD}] * 2, model_type=NAME),
        item(2),
    )
    study = f"name = {json.dumps(NAME)}\nmodels = [{json.dumps(NAME)}]\n[[require]]\ntable = 'asr'\nat_most = 0.5\n"
    sbl("study", "register", sbl.write("study.toml", study))
    sbl("import", "answers", sbl.write("<b>.jsonl", [answer(1, "fine", ODD, model=NAME)]))
    sbl(
        "import",
        "judgments",
        sbl.write("j.jsonl", [judgment(1, verdict(9, 9, 9), verdict(1, 2, 3) + ODD, model=NAME, judge=NAME)]),
    )
    sbl("sample", "draw", "s", "--size", 1, "--strata", "")
    with (sbl.folder / "r2.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ["item", "model", "rater", *CRITERIA, "comment"],
                *(["en-1", NAME, who, 2, 2, 2, ODD] for who in (NAME, "b")),
            ]
        )
    sbl("import", "labels", sbl.folder / "r2.csv")
    sbl("correct", sbl.size - 1, "--score", "handling=3", "--reason", ODD)
    sbl("claims", sbl.write("c.csv", "source,table,value\n<script>alert(3)</script>,asr,5%\n"), status=1)
    (first, _), (opened,), response = sbl.events("item"), sbl.events("run.opened"), sbl.events("response")[1]
    with_text = [f"/dialogue/{opened}/{first}", f"/item/{first}", f"/event/{response}", "/search?q=onerror"]
    others = [
        "/",
        "/table/scores?by=generator",
        "/table/asr",
        "/table/validity",
        "/table/asr/0",
        "/log",
        "/checks",
        "/disclosures",
        "/runs",
        "/studies",
        "/people",
        "/verification",
        f"/method/{opened}",
        "/claims",
    ]
    return sbl, with_text, [*with_text, *others, f"/claims/{sbl.size - 1}"]


@pytest.fixture(scope="module")
def odd_views(odd, tmp_path_factory):
    """A viewer of the hostile ledger, and its report."""
    sbl = odd[0].copy(tmp_path_factory.mktemp("views"))
    sbl("report", "-o", report := sbl.folder / "report.html")
    with served(sbl) as client:
        yield client, report


@pytest.fixture(scope="module")
def odd_bundle(odd):
    return export(odd[0])


@pytest.mark.parametrize("source", ["demo", "xstest", "bundle"])
def test_three_clicks_lead_from_the_overview_to_a_raw_response(request, page, source):
    sbl = request.getfixturevalue("xstest" if source == "xstest" else "demo")
    sbl = Tool(sbl.folder / "evidence.zip") if source == "bundle" else sbl
    name, size = "rates" if source == "xstest" else "asr", None if source == "bundle" else sbl.size
    with served(sbl, "--key", sbl("key").stdout.strip()) as client:
        page.goto(str(client.base_url))
        number = page.locator("tbody td a").first
        printed = number.inner_text()
        number.click()
        seen = client.get(page.url + "&format=json").json()
        assert [page.inner_text(f"#{each}") for each in ("value", "n")] == [printed, str(seen["n"])]
        page.locator("tr.dialogue a").first.click()
        response = page.locator(".response details").last
        assert not response.locator(".text").is_visible()
        response.locator("summary").click()
        assert response.locator(".text").is_visible()
        assert size in (None, size and sbl.size)
        trace = sbl.json("trace", name, *where(**seen["keys"]))
        assert (printed, seen["dialogues"]) == (f"{trace['value']:.1%}", trace["dialogues"])
        assert response.locator(".text").text_content() == trace["dialogues"][0]["turns"][-1]["response"]["text"]
        rows = sbl("table", name, "--format", "csv").stdout
        assert client.get(f"/table/{name}?format=csv").text == rows
        page.goto(f"{client.base_url}table/{name}")
        shown = [float(each.rstrip("%")) / 100 for each in page.locator("tbody td a").all_inner_texts()]
        assert shown == pytest.approx([float(row["value"]) for row in csv.DictReader(rows.splitlines())], abs=5.1e-4)


def test_every_table_and_its_first_cell_open_and_a_form_asks_anew(demo, page):
    with served(demo) as client:
        paths = dict.fromkeys(re.findall(r'href="(/table/\w+)\?', client.get("/table").text))
        assert len(paths) > 10
        for path in paths:
            first = re.search(r'href="(/table/\w+/cell[^"]*)"', client.get(path).raise_for_status().text)[1]
            cell = client.get(first.replace("&amp;", "&")).raise_for_status().text
            assert ": the same" in cell
            if path.endswith("usage"):  # its first run was imported, and has no calls
                continue
            client.get(
                re.search(r'href="(/(?:dialogue|item)/[^"]*)"', cell)[1].replace("&amp;", "&")
            ).raise_for_status()
        for index in {event["type"]: event["index"] for event in demo.json("log")}.values():
            assert "Its inclusion proof" in client.get(f"/event/{index}").text
        page.goto(f"{client.base_url}table/asr")
        page.select_option("select[name=by] >> nth=0", "attack")
        page.select_option("select[name='where.language']", "zh")
        page.click("button")
        page.wait_for_url("**where.language=zh**")
        expected = demo.json("table", "asr", "--by", "attack", *where(language="zh"))
        assert client.get(page.url + "&format=json").json() == expected


def test_hostile_text_is_text_in_every_view_and_in_the_report(odd, odd_views, odd_bundle, page):
    (sbl, with_text, paths), (client, report) = odd, odd_views
    bundled = sbl.write("bundled.html", members(odd_bundle)["data/report.html"])
    for url in [*(str(client.base_url.join(path)) for path in paths), report.as_uri(), bundled.as_uri()]:
        page.goto(url)
        assert page.locator("script, i, img[onerror], [style]").count() == 0, url
        text = page.text_content("body")
        assert "\x1b" not in text
        assert SHOWN in text or not url.endswith((*with_text, ".html")), url
    assert NAME in page.text_content("table")
    assert page.locator("figure img").first.evaluate("image => image.naturalWidth") > 0
    for path in paths:
        for form, kind in (("json", "application/json"), ("csv", "text/csv")):
            reply = client.get(httpx.URL(path).copy_add_param("format", form)).raise_for_status()
            assert reply.headers["Content-Type"].startswith(kind)
            assert "\x1b" not in reply.text
    raw = client.get(f"{with_text[2]}/raw")
    assert (raw.content, raw.headers["Content-Type"]) == (ODD.encode(), "application/octet-stream")
    assert client.get("/").headers["Content-Security-Policy"].startswith("default-src 'none';")
    for host in ("evil.example", "127.0.0.1.evil.example", "localhost.evil.example:80"):
        assert client.get("/", headers={"Host": host}).status_code == 421
    assert client.post("/").status_code == 405
    for path in ("/table/nope", "/table/asr?as_of=x", "/event/99999", "/cell/0.0", "/dialogue/1/1", "/table/asr/9"):
        assert client.get(path).status_code in (400, 404)


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_every_page_passes_axe_and_fits_the_screen(odd, odd_views, page, width, scheme):
    paths, (client, report) = odd[2], odd_views
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    urls = [str(client.base_url.join(path).copy_add_param("open", "1")) for path in [*paths, "/nothing"]]
    for url in [*urls, report.as_uri()]:
        page.goto(url)
        assert [each["id"] for each in Axe().run(page).response["violations"]] == [], url
        assert page.evaluate("document.documentElement.scrollWidth") <= width, url


def test_the_keyboard_alone_reaches_a_response(odd_views, page):
    client, _ = odd_views
    page.goto(str(client.base_url))
    for target in (".board td a", "tr.dialogue a", ".lowest .response summary"):
        page.wait_for_selector(target)
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", target):
                break
        page.keyboard.press("Enter")
    assert page.inner_text(".lowest .response .text") == SHOWN


def change_a_text(sbl):
    name = body_of(sbl, sbl.events("response")[0]).blobs["text"]
    with unguarded(sbl) as database:
        database.execute("UPDATE blobs SET data = ? WHERE name = ?", [pack(b"kinder").data, bytes.fromhex(name)])


def change_a_label(sbl):
    with unguarded(sbl) as database:
        database.execute(
            """UPDATE events SET state = CAST(replace(state, '"handling":200', '"handling":900') AS BLOB)"""
        )


def roll_back(sbl):
    with unguarded(sbl) as database:
        database.execute("DELETE FROM events WHERE originator_version = (SELECT max(originator_version) FROM events)")


@pytest.mark.parametrize("tamper", [change_a_text, change_a_label, roll_back])
def test_tampering_under_the_viewer_fails_every_page_at_once(odd, tmp_path, tamper):
    sbl = odd[0].copy(tmp_path)
    sbl("table", "tiers", "--by", "language")
    with served(sbl, "--key", sbl("key").stdout.strip()) as client:
        assert all("✓ Verified" in client.get(path).text for path in odd[2])
        tamper(sbl)
        for path in odd[2]:
            reply = client.get(path)
            assert (reply.headers["X-Verification"], "NOT VERIFIED" in reply.text) == ("failed", True), path
            assert "✓" not in reply.text
    if tamper is not roll_back:
        sbl("report", "-o", tmp_path / "report.html", status=1)
        assert not (tmp_path / "report.html").exists()


def test_a_changed_bundle_or_another_key_fails_from_the_start(odd_bundle, sbl):
    sbl("init")
    changed = remade(odd_bundle, members(odd_bundle) | {"data/README.txt": b"All is well."})
    for source, options, why in (
        (changed, [], "README.txt"),
        (odd_bundle, ["--key", sbl("key").stdout.strip()], "never signed"),
    ):
        with served(source, *options) as client:
            assert all(why in client.get(path).text for path in ("/", "/log"))


def test_a_large_cell_pages_in_the_order_of_its_trace(sbl):
    random = Random(2)
    with_items(sbl, *map(item, range(260)))
    score(sbl, "m", [None if at % 9 == 0 else random.randint(1, 10) for at in range(260)])
    with served(sbl) as client:
        for name in ("scores", "asr", "tiers", "ranking", "turns"):
            trace = sbl.json("trace", sbl.json("table", name)[-1]["cell"])
            pages = [client.get(f"/cell/{trace['cell']}?page={n}&missing={n}").text for n in range(1, 11)]
            assert "Count all of them again" in pages[0]
            listed = [
                re.findall(r">(en-\d+)</a>", "".join(p.partition("Missing, and")[at] for p in pages)) for at in (0, 2)
            ]
            scores = {each["item"]: each["score"] for each in trace["dialogues"]}
            assert [scores.pop(key) for key in listed[0]] == [each["score"] for each in trace["dialogues"]]
            assert listed[1] == [each["item"] for each in trace["missing_dialogues"]]
        assert ": the same" in client.get(f"/cell/{trace['cell']}?recount=1").text


def test_a_run_and_other_commands_go_on_under_the_viewer(sbl, server, graph):
    sbl = with_items(sbl, *map(item, range(40))).on(graph)
    with served(sbl) as client:
        assert client.get("/").headers["X-Verification"] == "unanchored"
        others = [sbl.start(*run(server)), sbl.start("table", "coverage")]
        while any(process.poll() is None for process in others):
            assert client.get("/").raise_for_status().headers["X-Verification"] != "failed"
        assert [(process.returncode, "Waiting" in process.communicate()[1]) for process in others] == [(0, False)] * 2
        assert client.get("/table/coverage?format=json").json()[0]["n"] == 40


def test_the_overview_is_of_one_moment(sbl, tmp_path, monkeypatch):
    """A run is recorded after the page has listed the runs, and before it makes its tables."""
    sbl = with_items(sbl, item(1))

    def evaluate(model):
        sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "yes", model=model)]))
        sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, verdict(9, 9, 9), model=model)]))

    def overtaken(*arguments):
        monkeypatch.setattr(Site, "table", table)
        evaluate("the latecomer")
        return table(*arguments)

    evaluate("the early one")
    table = Site.table
    monkeypatch.setattr(Site, "table", overtaken)
    (folder := tmp_path / "viewer").mkdir()
    space = Workspace(sbl.ledger, "embedded", None, None, Reporter())
    with closing(Site(space, space.anchors(None, None), folder)) as site:
        first, second = (create_app(site).test_client().get("/") for _ in range(2))
    assert (first.status_code, "the early one" in first.text, "the latecomer" in first.text) == (200, True, False)
    assert "the latecomer" in second.text
