"""Ledgers that released versions wrote. Every later release must open, verify and trace them.

format-1.sbl.xz is the demo, with an event of every other type added. It is synthetic, its private key is gone,
and it is never made again.
"""

import lzma

from tests.support import ROOT, Tool

FIXTURES = ROOT / "tests" / "fixtures"


def test_a_ledger_of_format_1_verifies_and_traces(tmp_path, graph):
    sbl = Tool(tmp_path / "ledger.sbl", graph)
    sbl.ledger.write_bytes(lzma.decompress((FIXTURES / "format-1.sbl.xz").read_bytes()))
    report = sbl.json("verify", "--key", FIXTURES / "format-1.vkey", "--since", FIXTURES / "format-1.checkpoint")
    assert (report["ok"], report["anchored"]) == (True, True)
    events = sbl.json("log")
    assert len({event["type"] for event in events}) == 25
    for metric in (event["index"] for event in events if event["type"] == "metric.computed/1"):
        assert sbl.json("trace", f"{metric}.0")["matches"]
