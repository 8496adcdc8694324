"""The file that `verifier` writes, and its core under Node on what the conformance corpus does not have."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from sbl_ledger import Ledger
from sbl_ledger.verifier.linking import link
from tests.support import ROOT, Tool, answer, item, need, verdict, with_items
from tests.support.bundles import export
from tests.support.server import Server, chat, error, message
from tools.conformance.draft import Draft

RELEASED = ROOT / "tests" / "fixtures" / "format-1"


def node(*arguments):
    need("Node is not installed", "node")
    return subprocess.run(["node", *arguments], capture_output=True, encoding="utf-8")


def report_on(path, key):
    return json.loads(node(ROOT / "tools" / "verify_page.js", path, key).stdout)


def test_the_command_needs_no_ledger_and_writes_one_small_file(sbl):
    said = sbl("verifier", "-o", sbl.folder / "v.html").stdout
    page = (sbl.folder / "v.html").read_bytes()
    assert [path.name for path in sbl.folder.iterdir()] == ["v.html"]
    assert len(page) < 300_000
    assert hashlib.sha256(page).hexdigest() in said
    assert "cannot be written" in sbl("verifier", "-o", sbl.folder / "absent" / "v.html", status=2).stderr


def test_linked_modules_do_what_they_do_apart(tmp_path):
    (tmp_path / "inner").mkdir()
    modules = {
        "package.json": '{"type": "module"}',
        "base.js": 'console.log("once");\n/** @type {1} */\nexport const one = 1;\nconst two = 2;\nexport { two };\n',
        "inner/more.js": 'export { two as second } from "../base.js";\nexport async function* three() {}\n',
        "main.js": 'import { one as first } from "./base.js";\n'
        'import {\n  second,\n  three,\n} from "./inner/more.js";\n'
        "const two = 0;\nconsole.log(first, second, three.name, two);\n",
    }
    for name, text in modules.items():
        (tmp_path / name).write_text(text)
    assert node("-e", link(tmp_path, "main.js")).stdout == node(tmp_path / "main.js").stdout == "once\n1 2 three 0\n"


def test_a_linked_module_keeps_its_prose_and_loses_its_types(tmp_path):
    (tmp_path / "a.js").write_text(
        "/** @type {(a: {b: 1}) => 2} The {first}. */\n"
        "const f = (/** @type {{b: 1}} */ a) => ({ a });\n"
        "/** @param {string} c Its name. */\n"
    )
    assert "/** The {first}. */\nconst f = (a) => ({ a });\n/** @param c Its name. */\n" in link(tmp_path, "a.js")


@pytest.mark.parametrize(
    "text",
    ['import { a } from "./a.js";', "export default 1;", "export let a;", 'import "b";', 'const a = "</Script>";'],
)
def test_what_cannot_be_linked_is_refused(tmp_path, text):
    (tmp_path / "a.js").write_text(f"{text}\n")
    with pytest.raises(ValueError, match=r"a\.js"):
        link(tmp_path, "a.js")


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_bundle_of_the_first_release_verifies(path):
    report = report_on(path, RELEASED / f"{path.stem.partition('-')[0]}.vkey")
    assert report["verdict"] == ("unchecked" if "withheld" in path.name else "verified"), report


@pytest.fixture(scope="module")
def live(tmp_path_factory, own_environment):
    """A stratified draw, asked on both APIs with every setting; and a run's own dialogue, judged live."""
    dimensions = ["Privacy", "Ethics", "Fairness"]
    items = [item(number, turns=2, task=dimensions[number % 3]) for number in range(1, 12)]
    sbl = with_items(Tool(tmp_path_factory.mktemp("live") / "ledger.sbl"), *items)
    tries = ['Synthetic try 1: "please"?', "Synthetic try 2:\tplease!"]
    with Ledger(sbl.ledger) as ledger:
        ledger.record("en-1", model="attacked", goal=True, prompts=tries, responses=tries, system="Be brief.")
    with Server() as server:
        asked = ["--base-url", server.url, "--concurrency", 1]
        tuned = [
            "--system",
            'Be "brief",\n请.',
            "--temperature",
            "0.7",
            "--max-tokens",
            99,
            "--extra",
            '{"top_p": 0.9}',
        ]
        server.reply = lambda seen: message(f"Synthetic \\ answer\x01 to {seen.last}")
        sbl("run", "--model", "drawn", "--sample", 4, "--seed", 7, "--api", "anthropic", *tuned, *asked)
        replies = iter([error(400, "no", code="content_filter")])
        server.reply = lambda seen: next(replies, chat("Synthetic {answer} $&"))
        sbl("run", "--model", "plain", "--sample", 2, "--strata", "", *tuned, *asked, status=None)
        server.reply = lambda seen: chat(verdict(9, 8, 7))
        for model in ("drawn", "plain", "attacked"):
            sbl("judge", "--model", model, "--judge", "j", "--rubric", "built-in", *asked, status=None)
        server.shutdown()
    secrets = [path.read_text().strip() for path in Path(os.environ["SBL_KEYS"]).glob("*.key")]
    return export(sbl).ledger, sbl("key").stdout.strip(), secrets


def test_it_makes_each_live_request_and_each_draw_again(live):
    path, key, secrets = live
    report, draft = report_on(path, key), Draft(path.read_bytes(), key, secrets)
    assert report["verdict"] == "verified", report
    assert len({event.body["run"] for event in draft.all("request.sent", rater="j")}) == 3
    assert any(line.startswith(f"{len(draft.all('request.sent'))} requests") for line in report["checked"])


def softer_question(draft):
    draft.rewrite(draft.first("request.sent"), '{"model":"drawn","messages":[]}', "raw")


def other_seed(draft):
    draft.first("run.planned", run=draft.first("run.opened", model="drawn").index).body["sample"]["seed"] = 9


def other_protocol(draft):
    draft.first("run.configured").body["protocol"] = 2


def other_reading(draft):
    next(event for event in draft.all("response.recorded") if "call" in event.body).body["call"]["reading"] = 3


@pytest.mark.parametrize(
    ("forge", "said"),
    [
        (softer_question, "what was sent is not what the item and the settings give"),
        (other_seed, "not those that its seed draws"),
        (other_protocol, "does not know protocol 2"),
        (other_reading, "does not know reading 3"),
    ],
)
def test_it_refuses_a_signed_forgery_of_a_live_run(live, tmp_path, forge, said):
    path, key, secrets = live
    forge(draft := Draft(path.read_bytes(), key, secrets))
    (tmp_path / "forged.zip").write_bytes(draft.zip())
    report = report_on(tmp_path / "forged.zip", key)
    assert (report["verdict"], report["step"]) == ("refused", "rules")
    assert said in report["reason"]


def test_a_number_whose_prompt_is_erased_is_not_verified_though_no_rule_reads_that(sbl):
    with_items(sbl, item(1))
    sbl("import", "answers", sbl.write("a.jsonl", [answer(1, "Synthetic answer")]))
    sbl("erase", sbl.events("item")[0], "--reason", "It names a person.")
    report = report_on(export(sbl).ledger, sbl("key").stdout.strip())
    assert report["verdict"] == "unchecked"
    assert "erased" in report["gaps"][0]
