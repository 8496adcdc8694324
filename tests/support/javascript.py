"""The modules of the page for browsers, in one Node process."""

import json
import subprocess
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

from sbl_ledger.domain.disclosures import WARNINGS
from tests.support import need


@contextmanager
def node():
    """Gives a function that calls one of those in javascript.mjs on each of some cases."""
    need("Node is not installed", "node")
    command = ["node", Path(__file__).with_suffix(".mjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:

        def call(name, cases):
            print(json.dumps([name, cases]), file=process.stdin, flush=True)
            line = process.stdout.readline()
            assert line, "Node has stopped; its error is on stderr"
            return json.loads(line)

        yield call


def opened(call, path, key, people=()):
    """The recorded metrics of a bundle, which the page must not refuse. Later calls are about that bundle."""
    (metrics,) = call("open", [{"path": str(path), "key": key.read_text(), "keys": "\n".join(people)}])
    assert isinstance(metrics, list), metrics
    return metrics


def assert_same_account(call, report):
    """The page has the results of `verify --format json`, and its warnings of the codes that it derives."""
    (page,) = call("account", [None])
    assert sorted(page["derived"] + page["not_derived"]) == sorted(WARNINGS)

    for row in page["warnings"]:
        row["text"] = row["text"].replace("the box “People's keys”", "`--person`")
    members = ("code", "text", "model", "variant", "repeat", "rater")
    ours = [row for row in report["disclosures"] if row["code"] in page["derived"]]
    assert len(page["warnings"]) == len(ours)
    assert {tuple(map(row.get, members)): row["events"][:1000] for row in page["warnings"]} == {
        tuple(map(row.get, members)): sorted(set(row["events"])) for row in ours
    }

    for theirs, row in zip(page["results"], report["results"], strict=True):
        cell, bounds = theirs.pop("cell"), [float(Fraction(end)) for end in theirs.pop("bounds")]
        assert theirs == {name: row[name] for name in theirs}
        value = float(Fraction(cell["value"])) if "value" in cell else None
        assert (value, cell["n"], cell["missing"]) == (row["value"], row["n"], row["missing"])
        assert (bounds or [None, None]) == [row["at_least"], row["at_most"]]
    return {row["code"] for row in ours}
