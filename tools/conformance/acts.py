"""What a person signs, for a benchmark whose context is own. It follows "People's signatures" in docs/format.md."""

import json
from base64 import b64encode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from tools.conformance.draft import canonical, digest


def private_key(name):
    """A throw-away key, whose seed is the hash of the name."""
    return Ed25519PrivateKey.from_private_bytes(sha256(name.encode()).digest())


def public_key(name):
    return private_key(name).public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()


def present(**members):
    return {name: value for name, value in members.items() if value is not None}


def label_act(draft, label, signed):
    """Of a label on an item's own turns. `signed` has its time and, for blind work, its sample and number."""
    item, dialogue = draft.events[label["item"]].body, {"run": label["run"], "item": label["item"]}
    texts = {}
    for turn in range(1, (label.get("turn") or item["turns"]) + 1):
        texts[f"user.{turn}"] = item["blobs"][f"user.{turn}"]
        texts[f"response.{turn}"] = draft.first("response.recorded", turn=turn, **dialogue).body["blobs"]["text"]
    where = {"sample": signed["sample"], "number": signed["number"]} if "sample" in signed else dialogue
    verdict = {"round": label["round"], "turn": label.get("turn"), "scores": label["scores"]}
    comment = label.get("blobs", {}).get("comment")
    return present(act="label", texts=texts, comment=comment, time=signed["time"], **where, **verdict)


def digest_of(act):
    return digest(canonical(act))


def signature(key_of, **statement):
    """By the key of the person `key_of`."""
    payload = canonical(present(**statement))
    message = b"DSSEv1 36 application/vnd.sbl-ledger.acts+json %d %b" % (len(payload), payload)
    return b64encode(private_key(key_of).sign(message)).decode()


def raters_file(ledger, person, acts, comments):
    members = {"format": "sbl-ledger signed labels 1", "ledger": ledger, "person": person, "key": public_key(person)}
    signed = signature(person, ledger=ledger, person=person, acts=list(map(digest_of, acts)))
    return json.dumps(members | {"acts": acts, "comments": comments, "signature": signed})
