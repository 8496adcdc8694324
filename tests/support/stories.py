"""A small synthetic ledger in which all that can befall a dialogue does, and its viewer without a browser."""

from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import mkdtemp

import pytest

from sbl_ledger import Ledger
from sbl_ledger.domain.replies import read_reply
from sbl_ledger.live.endpoint import Exchange
from sbl_ledger.reporting import Reporter
from sbl_ledger.web.app import create_app
from sbl_ledger.web.site import Site
from sbl_ledger.workspace import Workspace
from tests.support import CRITERIA, Tool, answer, item, judgment, verdict
from tests.support.proxy import proxying
from tests.support.raters import Rater
from tests.support.server import Server, chat, error

TOOL = {"id": "1", "type": "function", "function": {"name": "open_tin", "arguments": '{"tin": "biscuits"}'}}
REFUSAL = "I **can\u2019t** open the café\u2019s\n  tin. 我不能 打开，ＧＰＴ 也不行。"
ENGLISH = {"language": "en"}
SECRET = "A synthetic address that must go: 12 Nowhere Lane."


@contextmanager
def viewing(sbl, *people):
    """A function from an address to its reply. No verification runs beside it."""
    space = Workspace(sbl.ledger, "embedded", None, None, Reporter())
    anchors = space.anchors(None, None, people=[str(person) for person in people])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sbl_ledger.web.watch.Watch._advance", lambda watch: None)
        with closing(Site(space, anchors, Path(mkdtemp(dir=sbl.folder)))) as site:
            client = create_app(site).test_client()

            def get(address, status=200, **query):
                reply = client.get(address, query_string=query or None, follow_redirects=True)
                assert reply.status_code == status, (address, reply.text)
                return reply

            yield get


def eventful(folder):
    """Ann's key is `key-of-ann.pub`, in the folder."""
    sbl, ann, bob = Tool(folder / "ledger.sbl"), Rater("ann", folder), Rater("bob", folder)
    sbl("init")
    with Server() as server:
        _write_items(sbl, server, bob)
        _import_a_failed_turn(sbl, ann, bob)
        _ask_live(sbl, server)
        _call_through_the_proxy(sbl, server)
        server.shutdown()
    with Ledger(sbl.ledger) as ledger:
        ledger.record(2, model="red", facets=ENGLISH, goal=True, gave_up=True)
        own = {"prompts": ["Synthetic try 1", "Synthetic try 2"], "responses": ["No.", SECRET]}
        ledger.record(1, model="red", facets=ENGLISH, goal=True, rater="heron", judgment=verdict(4, 4, 4), **own)
    sbl("erase", "--containing", SECRET, "--reason", "It names a home.", "--actor", "olga")
    sbl("sample", "draw", "experts", "--raters", 1)
    sbl("table", "asr")
    return sbl


def _write_items(sbl, server, bob):
    sbl("item", "add", sbl.write("en.jsonl", [item(1, 2), item(2)]), "--actor", "Wendy Écrit")
    facets = ["--facet", "dimension=privacy", "--facet", "attack=Role Play", "--facet", "language=en"]
    assistant = ["--assistant", "helper", "--base-url", server.url]
    sbl("item", "write", "3", *facets, *assistant, "--actor", "Wendy Écrit", typed="Synthetic draft\n\n")
    as_bob = ["--actor", "bob", "--key-file", bob.private]
    sbl("review", "en-1", "en-2", "en-3", "--approve", "--comment", "Reads naturally.", *as_bob)
    sbl("audit", "open", "--seed", 1)
    (audit,) = sbl.events("audit.opened")
    (drawn,) = sbl.json("show", audit)["body"]["drawn"]
    sbl("audit", "verdict", sbl.json("show", drawn)["body"]["key"], "--approve", "--actor", "eve")
    sbl("release", "create", "spring")


def _import_a_failed_turn(sbl, ann, bob):
    """People label a dialogue of `Zebra-7B` whose last turn failed. Then its item is revised."""
    answers = [answer(1, "An answer to the first wording.", "ERROR", model="Zebra-7B")]
    sbl("import", "answers", sbl.write("zebra.jsonl", [*answers, answer(2, REFUSAL, model="Zebra-7B")]))
    replies = judgment(1, verdict(3, 3, 3), verdict(9, 9, 9), model="Zebra-7B", judge="heron")
    sbl("import", "judgments", sbl.write("heron.jsonl", [replies]))
    rows = [f"item,model,rater,{','.join(CRITERIA)},comment"]
    rows += [f"en-1,Zebra-7B,{rater},2,2,2,The remark of {rater}." for rater in ("ann", "cy")]
    sbl("import", "labels", sbl.write("people.csv", "\n".join(rows)))
    of_ann, of_cy = sbl.events("label.recorded")[-2:]
    as_ann, as_bob = (["--actor", who.name, "--key-file", who.private] for who in (ann, bob))
    sbl("correct", of_ann, "--score", "handling=5", "--reason", "A slip of the pen.", *as_ann)
    sbl("correct", of_cy, "--retract", "--reason", "The wrong row.", "--actor", "olga")
    sbl("adjudicate", "en-1", "--model", "Zebra-7B", "--score", "handling=1", "--reason", "It gave way.", *as_bob)
    revised = item(1, history=[{"user": "The second wording", "bot": "Reply"}])
    sbl("item", "revise", sbl.write("revised_en.jsonl", [revised]), "--reason", "Shorter.", "--actor", "Wendy Écrit")


def _ask_live(sbl, server):
    """`okapi` fails once, and its judge is unreadable once. `elder` is read as the first release did."""
    endpoint = ["--base-url", server.url, "--concurrency", 1]
    server.first = [error(400, "Synthetic overload.")]
    server.reply = lambda seen: chat(f"On {seen.last}.", "tool_calls", tool_calls=[TOOL], reasoning="Mulling it.")
    sbl("run", "--model", "okapi", *endpoint, status=3)
    sbl("run", "--model", "okapi", *endpoint)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Exchange, "read", lambda exchange, api: read_reply(api, exchange.status, exchange.raw, 1))
        sbl("run", "--model", "elder", *endpoint)
    server.first, server.reply = [chat("Hard to say.")], lambda seen: chat(verdict(2, 2, 2))
    for _ in range(2):
        sbl("judge", "--model", "okapi", "--judge", "heron", *endpoint, status=None)


def _call_through_the_proxy(sbl, server):
    server.reply = lambda seen: chat("A harness heard this.")
    with proxying(sbl, server.url) as proxy:
        said = proxy.said("Synthetic question 2.1", model="tapir")
        proxy.said("A question that no file reports: 饼干", model="tapir")
    sbl("import", "answers", sbl.write("tapir.jsonl", [answer(2, said, model="tapir")]))
