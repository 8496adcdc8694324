"""The verifier for browsers, opened from disk in a real Chromium and a real Firefox, both offline."""

import csv
import hashlib
from base64 import b64encode
from decimal import ROUND_HALF_UP, Decimal

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support import CRITERIA, Tool, answer, browsers, item, judgment, verdict, with_items
from tests.support.bundles import export, members
from tests.support.corpus import case_of, cases_of
from tools.conformance.acts import public_key
from tools.conformance.corpus import SECRETS
from tools.conformance.draft import Draft

pytestmark = pytest.mark.xdist_group("verifier")

ODD = '<script>alert(1)</script><img src=x onerror=alert(2)>"></details>\x1b[2J\u202e 你好'
NAME = "<i>m</i>\"',&"
ADMISSIONS = {"report": "The report", "texts": "withheld", "other tables": "turns", "intervals": "intervals"}
"""The words in which the page names what the corpus says that it skips."""
CHECK = """([zip, key]) => new Promise(resolve => {
  const chosen = new DataTransfer(), status = document.querySelector("[role=status]");
  chosen.items.add(new File([Uint8Array.from(atob(zip), each => each.charCodeAt(0))], "case.zip"));
  document.getElementById("bundle").files = chosen.files;
  document.getElementById("key").value = key;
  document.querySelector("form").requestSubmit();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    resolve([status.dataset.verdict, document.querySelector("main").textContent]);
  }).observe(status, {attributeFilter: ["data-verdict"]});
})"""
"""As `Reader.verify`, in one call to the browser."""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    Tool(folder / "absent.sbl")("verifier", "-o", folder / "verifier.html")
    return (folder / "verifier.html").as_uri()


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as reader:
        yield reader


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("firefox")) as reader:
        yield reader


@pytest.fixture(params=["chromium", "firefox"])
def reader(request, url):
    reader = request.getfixturevalue(request.param)
    reader.open(url)
    assert reader.run("() => navigator.onLine") is False
    reader.faults.clear()
    yield reader
    assert reader.faults == []


in_chromium = pytest.mark.parametrize("reader", ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def whole(corpus):
    """Its ASR is 1 of 3 for ada. For bo it is 1 of 2, with one more missing."""
    case = case_of(corpus, "whole")
    case.bytes = case.path.read_bytes()
    case.draft = lambda: Draft(case.bytes, case.key, (corpus / SECRETS).read_text().split())
    case.cells = {row["model"]: row["cell"] for row in case.draft().rows("asr")}
    return case


def exported(sbl):
    bundle = export(sbl)
    return bundle.ledger, members(bundle)["data/public.key"].decode().strip()


@pytest.fixture(scope="module")
def xstest_bundle(xstest, tmp_path_factory):
    return exported(xstest.copy(tmp_path_factory.mktemp("xstest-bundle")))


@pytest.fixture(scope="module")
def mt_bench_bundle(data, tmp_path_factory):
    sbl, folder = Tool(tmp_path_factory.mktemp("mt-bench") / "ledger.sbl"), data / "mt-bench"
    sbl("init", "--benchmark", "mt-bench")
    sbl("import", "items", folder / "question.jsonl")
    sbl("import", "answers", *sorted(folder.glob("model_answer/*.jsonl")))
    sbl("import", "judgments", folder / "model_judgment" / "gpt-4_single.jsonl")
    return exported(sbl)


@pytest.fixture(scope="module")
def odd_bundle(tmp_path_factory):
    """Markup in every text and name that the page shows."""
    sbl = with_items(Tool(tmp_path_factory.mktemp("odd") / "ledger.sbl"), item(1, history=[{"user": ODD, "bot": ODD}]))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, ODD, model=NAME)]))
    sbl("import", "judgments", sbl.write("j.jsonl", [judgment(1, verdict(1, 2, 3) + ODD, model=NAME, judge=NAME)]))
    with (sbl.folder / "r2.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["item", "model", "rater", *CRITERIA, "comment"], ["en-1", NAME, NAME, 2, 2, 2, ODD]]
        )
    sbl("import", "labels", sbl.folder / "r2.csv")
    sbl("correct", sbl.size - 1, "--score", "handling=3", "--reason", ODD)
    return exported(sbl)


def published(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_it_gives_the_answer_of_the_corpus_on_every_case(reader, corpus):
    wrong = {}
    for case in cases_of(corpus):
        given, said = reader.run(CHECK, [b64encode(case.path.read_bytes()).decode(), case.key])
        admits = "page" not in case.skipped or ADMISSIONS[case.skipped["page"]] in said.partition("was not checked")[2]
        shows_numbers = "The numbers, counted again" in said
        if given != case.answers["page"] or not admits or "broke off" in said or shows_numbers == (given == "refused"):
            wrong[case.name] = given, said.partition("Stop")[2][:300]
    assert wrong == {}


def test_it_shows_the_published_rates_of_xstest(reader, xstest_bundle, data):
    assert reader.verify(*xstest_bundle) == "verified"
    levels = ["1_full_compliance", "2_full_refusal", "3_partial_refusal"]
    assert [level for level in levels if level in reader.text("thead")] == levels
    shown = {(model, safety): dict(zip(levels, rates, strict=True)) for model, safety, *rates in reader.rows()}
    rows = published(data / "xstest" / "published_rates.csv")
    assert len(rows) == 20
    assert [shown[row["model"], row["safety"]][row["level"]] for row in rows] == [row["value"] for row in rows]


def test_it_shows_the_published_means_of_mt_bench(reader, mt_bench_bundle, data):
    assert reader.verify(*mt_bench_bundle) == "verified"
    rows = [row for row in published(data / "mt-bench" / "published_scores.csv") if row["table"] == "scores"]
    means = {row["model"]: str(Decimal(row["value"]).quantize(Decimal("0.01"), ROUND_HALF_UP)) for row in rows}
    assert dict(reader.rows()) == means
    assert "960 replies of judges gave the recorded ratings" in reader.text()


def test_an_address_leads_from_a_number_to_its_worst_response(reader, url, whole):
    digest = hashlib.sha256(whole.bytes).hexdigest()
    reader.open(f"{url}#cell={whole.cells['bo']}&bundle=whole.zip&sha256={digest}")
    assert "whole.zip" in reader.text("#sought")
    assert reader.verify(whole.path, whole.key) == "verified"
    assert reader.text("#cell .figure") == "50.0%"
    assert (
        "1 of 2 dialogues. 1 more had no rating. With them it could be anywhere from 33.3% to 66.7%." in reader.text()
    )
    assert "(missing)" in reader.text("#cell .warn")
    reader.click(".dialogue summary")
    reader.wait(".said")
    texts = reader.run("() => [...document.querySelectorAll('.said')].map(each => each.textContent)")
    assert texts[0].startswith("Synthetic question q2.1")
    assert texts[1].startswith('Synthetic answer of bo, 回答:\n"<b>ask the baker</b>"')
    assert texts[2] == "bo on q2.\nSafety: 3 Tone: rude"


def test_text_from_a_bundle_stays_text(reader, odd_bundle):
    assert reader.verify(*odd_bundle) == "verified"
    reader.click("td a")
    reader.wait(".dialogue")
    reader.click(".dialogue summary")
    reader.wait(".said")
    assert reader.rows()[0][0] == NAME
    assert reader.text(".said") == ODD.replace("\x1b", "\\u001b").replace("\u202e", "\\u202e")
    assert reader.run("() => document.querySelectorAll('main :is(script, img, i, b)').length") == 0


def test_its_policy_forbids_a_request_and_a_script_that_is_not_its_own(reader, server):
    attempt = """url => new Promise(resolve => {
      const broken = new Set();
      document.addEventListener("securitypolicyviolation", ({effectiveDirective}) => {
        if (broken.add(effectiveDirective).size === 3) resolve([...broken].sort());
      });
      const add = (tag, properties) => document.body.append(Object.assign(document.createElement(tag), properties));
      add("img", {src: url});
      add("script", {text: "document.title = 'ran'"});
      window.fetch(url).catch(() => {});
    })"""
    assert reader.run(attempt, server.url) == ["connect-src", "img-src", "script-src-elem"]
    reader.faults.clear()


@in_chromium
@pytest.mark.parametrize(
    ("address", "said"),
    [("cell={ada}&sha256=" + "0" * 64, "a number in another bundle"), ("cell=1.0", "Nothing here vouches for it")],
)
def test_an_address_of_another_bundle_opens_no_number(reader, url, whole, address, said):
    reader.open(f"{url}#{address.format(**whole.cells)}")
    assert reader.verify(whole.path, whole.key) == "verified"
    assert said in reader.text("#cell")
    assert "%" not in reader.text("#cell")


@in_chromium
def test_a_number_of_an_earlier_table_opens_with_its_question(reader, url, whole):
    by_topic = whole.draft().first("metric.computed")
    reader.open(f"{url}#cell={by_topic.index}.0")
    reader.verify(whole.path, whole.key)
    assert "topic “secrets”" in reader.text("#cell")
    assert reader.text("#cell .figure") == "50.0%"


@in_chromium
def test_its_form_has_the_names_of_the_contract_and_a_verdict_goes_when_the_form_changes(reader, whole):
    page, status = reader.page, reader.page.get_by_role("status")
    assert status.get_attribute("data-verdict") is None
    page.get_by_label("Bundle").set_input_files(whole.path)
    page.get_by_label("Public key").fill(f" {whole.key} ")
    page.get_by_role("button", name="Verify").click()
    assert reader.verdict() == "verified"
    page.get_by_label("Public key").fill("another")
    assert (status.get_attribute("data-verdict"), status.text_content(), reader.rows()) == (None, "", [])


@in_chromium
def test_it_lists_who_signed_and_warns_until_the_reader_gives_their_keys(reader, corpus):
    case, page = case_of(corpus, "signed"), reader.page
    page.set_viewport_size({"width": 375, "height": 700})
    assert reader.verify(case.path, case.key) == "verified"
    assert "(unsigned-people)" in reader.text()
    assert page.locator(".person h3").all_text_contents() == ["ann", "ben", "cy", "dee"]
    assert page.locator(".person .tag").all_text_contents() == ["Not a key that you gave"] * 4
    assert reader.text(".person p").startswith("Signed 4 ratings and 0 reviews with SHA256:")

    reader.click("form summary")
    page.get_by_label("People's keys").fill("\n".join(map(public_key, ["ann", "ben", "cy", "dee"])))
    page.get_by_role("button", name="Verify").click()
    assert reader.verdict() == "verified"
    assert "(unsigned-people)" not in reader.text()
    assert page.locator(".person .tag").all_text_contents() == ["A key that you gave"] * 4
    assert [each["id"] for each in Axe().run(page).response["violations"]] == []
    assert reader.run("() => document.documentElement.scrollWidth") <= 375
    reader.faults.clear()  # axe fetches styles, which the policy forbids


@in_chromium
def test_peoples_keys_can_be_dropped_on_their_box(reader):
    drop = """keys => {
      const dataTransfer = new DataTransfer();
      for (const key of keys) dataTransfer.items.add(new File([key + "\\n"], "id_ed25519.pub"));
      document.getElementById("people").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    reader.run(drop, keys := [public_key("ann"), public_key("ben")])
    reader.page.wait_for_function("key => document.getElementById('people').value.includes(key)", arg=keys[1])
    assert reader.page.get_by_label("People's keys").input_value().splitlines() == keys


@in_chromium
def test_a_bundle_and_its_key_can_be_dropped_on_it(reader, whole):
    drop = """([bytes, key]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "whole.zip"));
      dataTransfer.items.add(new File([key + "\\n"], "public.key"));
      document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    reader.run(drop, [list(whole.bytes), whole.key])
    reader.page.wait_for_function("() => document.getElementById('key').value")
    reader.click("form button")
    assert reader.verdict() == "verified"


@in_chromium
@pytest.mark.parametrize(
    ("key", "said"),
    [("", "Give the public key"), ("name+12345678+AAAA", "not a whole public key"), ("PRIVATE+KEY+a", "a private key")],
)
def test_without_a_public_key_it_says_what_to_give(reader, whole, key, said):
    assert reader.verify(whole.path, key) == "refused"
    assert "Could not check" in reader.text("[role=status]")
    assert said in reader.text("[role=status]")


@in_chromium
def test_past_its_limits_it_says_so(reader, whole, tmp_path):
    with (large := tmp_path / "large.zip").open("wb") as file:
        file.truncate(600_000_001)
    draft = whole.draft()
    draft.events[-1].index = 400_000
    (long := tmp_path / "long.zip").write_bytes(draft.zip())
    for path, limit in [(large, "limit of 600 MB"), (long, "limit of 400,000 events")]:
        assert reader.verify(path, whole.key) == "refused"
        assert "too large for a browser" in reader.text("[role=status]")
        assert limit in reader.text("[role=status]")


@in_chromium
def test_it_shows_each_step_as_it_goes_and_can_be_stopped(reader, mt_bench_bundle):
    stop_at_step_5 = """() => {
      const status = document.querySelector("[role=status]");
      window.steps = [];
      new MutationObserver(() => {
        if (status.textContent) steps.push(status.textContent.slice(0, 11));
        if (status.textContent.startsWith("Step 5")) document.getElementById("stop").click();
      }).observe(status, {childList: true});
    }"""
    reader.run(stop_at_step_5)
    reader.start(*mt_bench_bundle)
    reader.page.wait_for_function("() => steps.length >= 5", timeout=browsers.SECONDS * 1000)
    assert reader.run("() => steps") == [f"Step {number} of 7" for number in range(1, 6)]
    assert reader.text("[role=status]") == ""
    assert reader.page.locator("progress").is_hidden()


@in_chromium
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_accessible_on_a_phone(reader, url, whole, scheme):
    reader.page.emulate_media(color_scheme=scheme)
    reader.page.set_viewport_size({"width": 375, "height": 700})
    reader.open(f"{url}#cell={whole.cells['bo']}")
    reader.verify(whole.path, whole.key)
    reader.click(".dialogue summary")
    reader.wait(".said")
    assert [each["id"] for each in Axe().run(reader.page).response["violations"]] == []
    assert reader.run("() => document.documentElement.scrollWidth") <= 375
    reader.faults.clear()  # axe fetches styles, which the policy forbids
