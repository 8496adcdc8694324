"""Bundles that are written in stretches and unpacked in pages, in several processes."""

import json

import pytest

from sbl_ledger.bundles import layout
from tests.support import where
from tests.support.bundles import export, members, verified, zipped


def share_out(monkeypatch):
    monkeypatch.setattr("sbl_ledger.ledger.parallel.WORTH_IT", 0)
    monkeypatch.setattr("sbl_ledger.bundles.copying._STRETCH", 50)
    monkeypatch.setattr("sbl_ledger.bundles.copying._PAGE", 7)
    monkeypatch.setattr("sbl_ledger.bundles.unpack._PAGE_BYTES", 20_000)
    monkeypatch.setenv("SBL_CORES", "2")


def works_in(files):
    return {name: each for name, each in json.loads(files[layout.LINEAGE])["entity"].items() if "events-from" in name}


@pytest.mark.parametrize("options", [[], where(model="beta")], ids=["whole", "partial"])
def test_stretches_give_the_bundle_of_one_pass(filled, monkeypatch, options):
    at_once = members(export(filled, *options, name="first.zip"))
    share_out(monkeypatch)
    bundle = export(filled, *options)
    files = members(bundle)
    assert files[layout.BLOBS] == at_once[layout.BLOBS]
    assert files[layout.EVENTS].startswith(at_once[layout.EVENTS])
    assert works_in(files) == works_in(at_once) != {}
    verified(bundle)


def test_texts_past_what_a_stretch_brings_along_are_read_as_they_are_written(filled, monkeypatch):
    at_once = members(export(filled, name="first.zip"))
    monkeypatch.setattr("sbl_ledger.bundles.copying._MOST_BYTES", 500)
    assert members(export(filled))[layout.BLOBS] == at_once[layout.BLOBS]


def test_a_body_that_another_process_refuses_is_named_by_its_event(filled, monkeypatch):
    files = members(bundle := export(filled))
    lines = files[layout.EVENTS].splitlines(keepends=True)
    lines[300] = lines[300].replace(b'"actor":"', b'"actor":"x')
    bundle = zipped(bundle, files | {layout.EVENTS: b"".join(lines)})
    share_out(monkeypatch)
    assert "event 300: its body does not match the hash in its header" in bundle("verify", status=1).stdout
