"""Reading and remaking bundles, as a recipient or a dishonest sender would."""

import subprocess
import sys
import zipfile
import zlib
from hashlib import sha256

from tests.support import ROOT, Tool
from tests.support.naive import blob


def export(sbl, *options, name="bundle.zip"):
    """The command, aimed at a new bundle in a folder of its own."""
    (folder := sbl.folder / "outbox").mkdir(exist_ok=True)
    sbl("export", "-o", folder / name, *options)
    (folder / "owner.key").write_text(sbl("key").stdout)
    return Tool(folder / name, sbl.graph)


def members(bundle):
    with zipfile.ZipFile(bundle.ledger) as archive:
        return {name.removeprefix("evidence/"): archive.read(name) for name in archive.namelist()}


def remade(bundle, files):
    """With new BagIt manifests."""
    files = dict(files)
    for manifest, is_payload in (("manifest-sha256.txt", True), ("tagmanifest-sha256.txt", False)):
        names = sorted(name for name in files if name.startswith("data/") == is_payload and "tagmanifest" not in name)
        files[manifest] = "".join(f"{sha256(files[name]).hexdigest()}  {name}\n" for name in names).encode()
    return zipped(bundle, files)


def zipped(bundle, files):
    with zipfile.ZipFile(path := bundle.folder / "remade.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(f"evidence/{name}", data)
    return Tool(path)


def all_bytes(bundle):
    """Every member, and every blob decompressed and joined from its parts."""
    files, stored = members(bundle), {}
    data = files["data/ledger/blobs.bin"]
    while data:
        end = 37 + int.from_bytes(data[33:37])
        stored[data[:32]], data = ("parts" if data[32:33] == b"P" else "zlib", data[37:end]), data[end:]
    return b"\n".join([*files.values(), *(blob(stored, name) for name in stored)])


def streams_in(data):
    """Whatever can be inflated at any offset of a file, so that free pages and journals count too."""
    at, found = -1, [data]
    while (at := data.find(b"\x78\x9c", at + 1)) >= 0:
        try:
            found.append(zlib.decompressobj().decompress(data[at : at + 4096]))
        except zlib.error:
            continue
    return b"\n".join(found)


def second_opinion(bundle):
    """Runs tools/verify_bundle.py where this package cannot be imported."""
    start = "import sys, runpy; sys.modules['sbl_ledger'] = None; runpy.run_path(sys.argv.pop(1), run_name='__main__')"
    command = [sys.executable, "-c", start, ROOT / "tools" / "verify_bundle.py", bundle.ledger, "owner.key"]
    return subprocess.run(command, cwd=bundle.folder, capture_output=True, text=True)


def refusals(bundle):
    """What each verifier says. Both must refuse."""
    other = second_opinion(bundle)
    assert (other.returncode, other.stderr[:13]) == (1, "NOT VERIFIED:"), other
    return bundle("verify", "--key", bundle.folder / "owner.key", status=1).stdout, other.stderr


def verified(bundle):
    """Both verifiers accept it. Returns the notes of ours."""
    other, report = second_opinion(bundle), bundle.json("verify", "--key", bundle.folder / "owner.key")
    assert (other.returncode, report["ok"], report["anchored"]) == (0, True, True), other.stderr
    return "\n".join(note for step in report["steps"] for note in step["notes"])
