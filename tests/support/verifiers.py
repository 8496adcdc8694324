"""The three verifiers, each giving its answer to a bundle in the terms of the conformance corpus."""

import json
import subprocess
from typing import NamedTuple

from tests.support import ROOT, Tool, need, problems
from tools import verify_bundle


class Answer(NamedTuple):
    verdict: str
    said: str
    step: str | None = None
    """The command's first that failed."""


def command(path, key):
    result = Tool(path)("verify", "--key", key, "--format", "json", status=None)
    if result.exit_code == 2 and not result.stdout:  # the zip cannot be opened
        return Answer("refused", result.stderr, "bundle")
    report = json.loads(result.stdout)
    if result.exit_code:
        step, said = problems(report)
        return Answer("refused", said, step)
    assert report["anchored"]
    notes = "\n".join(note for step in report["steps"] for note in step["notes"])
    return Answer("unchecked" if "unchecked-labels" in report["unaccepted"] else "verified", notes)


def script(path, key):
    try:
        lines = verify_bundle.verify(path, key)
    except verify_bundle.Refused as fault:
        return Answer("refused", str(fault))
    return Answer("unchecked" if "ONLY IN PART" in lines[0] else "verified", "\n".join(lines))


def page(bundles, people=()):
    """The answers of the page's core, under Node, to pairs of a path and a key."""
    need("Node runs the core of the verifier for browsers", "node")
    words = [f"--person={key}" for key in people] + [str(word) for bundle in bundles for word in bundle]
    done = subprocess.run(["node", ROOT / "tools" / "verify_page.js", *words], capture_output=True, text=True)
    lines = done.stdout.split("\n")[:-1]
    assert len(lines) == len(bundles), done.stderr
    return [Answer(json.loads(line)["verdict"], line) for line in lines]
