from base64 import b64decode
from hashlib import sha256

import pytest

from sbl_ledger.proof import merkle
from tests.support import read_jsonl

ENTRIES = [str(number).encode() for number in range(70)]


def naive_root(entries):
    if len(entries) == 1:
        return sha256(b"\0" + entries[0]).digest()
    k = max(2**power for power in range(10) if 2**power < len(entries))
    return sha256(b"\1" + naive_root(entries[:k]) + naive_root(entries[k:])).digest()


ROOTS = {(start, stop): naive_root(ENTRIES[start:stop]) for stop in range(71) for start in range(stop)}


def subtree(start, stop):
    return ROOTS[start, stop]


def is_refused(check, *arguments):
    try:
        check(*arguments)
    except merkle.ProofError:
        return True
    return False


def test_a_frontier_has_the_root_of_the_definition_at_every_size():
    frontier = merkle.Frontier()
    for size, entry in enumerate(ENTRIES, start=1):
        frontier.append(merkle.leaf_hash(entry))
        assert frontier.root() == ROOTS[0, size]


def test_every_leaf_has_a_proof_that_fits_no_other_leaf():
    for size in range(1, 71):
        for index in range(size):
            proof = merkle.inclusion_proof(index, size, subtree)
            merkle.verify_inclusion(index, size, ROOTS[index, index + 1], proof, ROOTS[0, size])
            assert is_refused(merkle.verify_inclusion, index, size, merkle.leaf_hash(b"x"), proof, ROOTS[0, size])


def test_every_prefix_has_a_proof_that_fits_no_other_root():
    for size in range(1, 71):
        for old in range(1, size + 1):
            proof = merkle.consistency_proof(old, size, subtree)
            merkle.verify_consistency(old, size, proof, ROOTS[0, old], ROOTS[0, size])
            assert is_refused(merkle.verify_consistency, old, size, proof, merkle.leaf_hash(b"x"), ROOTS[0, size])


@pytest.mark.parametrize(
    ("name", "check", "fields"),
    [
        ("inclusion", merkle.verify_inclusion, ["leafIdx", "treeSize", "leafHash", "proof", "root"]),
        ("consistency", merkle.verify_consistency, ["size1", "size2", "proof", "root1", "root2"]),
    ],
)
def test_the_published_cases_get_the_published_answers(data, name, check, fields):
    def decoded(case, field):
        if field == "proof":
            return [b64decode(node or "") for node in case[field] or []]
        return case[field] if isinstance(case[field], int) else b64decode(case[field] or "")

    cases = read_jsonl(data / "merkle" / f"{name}.jsonl")
    assert len(cases) == 98
    wrong = [case for case in cases if is_refused(check, *(decoded(case, f) for f in fields)) != case["wantErr"]]
    assert wrong == []
