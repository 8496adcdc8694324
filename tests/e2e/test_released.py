"""What released versions wrote, by tests/fixtures/freeze.py. Every later release must open it whole.

These files are never made again. They are synthetic, and the one private key among them guards nothing.
"""

import lzma
import shutil
from pathlib import Path

from sbl_ledger.domain import events as ev
from tests.support import ROOT, Tool
from tests.support.bundles import verified

FROZEN = ROOT / "tests" / "fixtures" / "format-1"


def thawed(name, folder, graph="embedded"):
    (folder / name).write_bytes(lzma.decompress((FROZEN / f"{name}.xz").read_bytes()))
    return Tool(folder / name, graph)


def test_a_ledger_with_every_type_of_event_verifies_and_traces(tmp_path, graph):
    sbl = thawed("demo.sbl", tmp_path, graph)
    anchors = {"key": "demo.vkey", "since": "demo.checkpoint", "authority-cert": "demo.tsa.pem"}
    assert sbl.json("verify", *(f"--{flag}={FROZEN / name}" for flag, name in anchors.items()))["anchored"]
    events = sbl.json("log")
    assert {event["type"] for event in events} == set(ev.TYPES), "a new type needs a frozen ledger of its own"
    tables = {event["summary"].split()[0]: event["index"] for event in events if event["type"] == "metric.computed/1"}
    assert [sbl.json("trace", f"{metric}.0")["matches"] for metric in tables.values()] == [True] * len(tables)


def test_a_bundle_verifies_here_and_in_the_second_verifier(tmp_path):
    bundle = Tool(Path(shutil.copy(FROZEN / "demo.zip", tmp_path)))
    shutil.copy(FROZEN / "demo.vkey", tmp_path / "owner.key")
    assert bundle.json("verify", "--key", FROZEN / "demo.vkey")["anchored"]
    verified(bundle)


def test_a_ledger_goes_on_with_its_old_private_key(tmp_path, monkeypatch):
    monkeypatch.setenv("SBL_KEYS", str(FROZEN / "inspect-keys"))
    sbl = thawed("inspect.sbl", tmp_path)
    sbl("import", "inspect", FROZEN.parent / "inspect" / "beta-failing.eval")
    assert sbl("import", "inspect", FROZEN.parent / "inspect" / "alpha-edited.eval").stdout.startswith("Nothing new")
    assert sbl.json("verify", "--key", FROZEN / "inspect.vkey")["anchored"]
