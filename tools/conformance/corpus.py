"""Writing the corpus: a zip for each case, index.json, and the throw-away keys that signed them."""

import json
import logging
import tempfile
from pathlib import Path
from unittest.mock import patch

from tools.conformance.cases import (  # noqa: F401
    CASES,
    SOUND,
    VERIFIERS,
    container,
    cosignatures,
    evidence,
    people,
    samples,
    signed_bytes,
    tables,
)
from tools.conformance.draft import Draft
from tools.conformance.sound import make_sound

INDEX, SECRETS = "index.json", "private-keys.txt"


def write_corpus(folder):
    """Returns the index."""
    with tempfile.TemporaryDirectory() as scratch, patch.object(logging.getLogger("sbl_ledger"), "disabled", True):
        bundles, secrets = make_sound(Path(scratch))
    return write_cases(folder, bundles, secrets)


def write_cases(folder, bundles, secrets):
    folder.mkdir(parents=True, exist_ok=True)
    index = []

    def write(name, data, **entry):
        (folder / f"{name}.zip").write_bytes(data)
        index.append({"name": name, "file": f"{name}.zip", **entry})

    for name, (what, *answers) in SOUND.items():
        data, key = bundles[name]
        answers = dict(zip(VERIFIERS, answers, strict=True))
        write(name, data, key=key, what=what, base=name, step=None, says="", answers=answers, skipped={})
    for case in CASES:
        draft = Draft(*bundles[case.base], secrets)
        data = case.change(draft) or draft.zip()
        expected = {"step": case.step, "says": case.says, "answers": case.answers, "skipped": case.skipped}
        write(case.name, data, key=draft.key, what=case.change.__doc__, base=case.base, **expected)
    (folder / SECRETS).write_text("".join(f"{secret}\n" for secret in secrets))
    (folder / INDEX).write_text(json.dumps(index, indent=1) + "\n")
    return index
