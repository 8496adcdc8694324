"""The Merkle tree of RFC 6962: roots, inclusion proofs and consistency proofs."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

Subtree = Callable[[int, int], bytes]
"""Gives the root of the leaves [start, stop). It is asked only for complete, aligned subtrees."""

HASH_SIZE = 32


class ProofError(ValueError):
    """A proof does not show what it claims."""


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\x00" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def split(start: int, stop: int) -> int:
    """Where a range of two or more leaves divides: after the largest power of two below its length."""
    return start + (1 << ((stop - start - 1).bit_length() - 1))


def perfect_ranges(start: int, stop: int) -> Iterator[tuple[int, int]]:
    """The complete subtrees that make up a node of the tree, from left to right."""
    while start < stop:
        end = start + (1 << ((stop - start).bit_length() - 1))
        yield start, end
        start = end


def _fold(peaks: Sequence[bytes]) -> bytes:
    if not peaks:
        return sha256().digest()
    root = peaks[-1]
    for peak in reversed(peaks[:-1]):
        root = node_hash(peak, root)
    return root


def range_root(start: int, stop: int, subtree: Subtree) -> bytes:
    """[start, stop) must be a node of some tree, as [0, n) always is."""
    return _fold([subtree(*span) for span in perfect_ranges(start, stop)])


class Frontier:
    """The right edge of a growing tree: all that is needed to append to it."""

    def __init__(self, size: int = 0, peaks: Sequence[bytes] = ()) -> None:
        self.size = size
        self._peaks = list(peaks)

    def append(self, leaf: bytes) -> list[bytes]:
        """Returns the roots of the subtrees that end at this leaf: of 1, 2, 4, ... leaves."""
        completed = [leaf]
        carry = self.size
        while carry & 1:
            completed.append(node_hash(self._peaks.pop(), completed[-1]))
            carry >>= 1
        self._peaks.append(completed[-1])
        self.size += 1
        return completed

    def root(self) -> bytes:
        return _fold(self._peaks)


def _descent(index: int, size: int, until: int | None = None) -> tuple[int, list[tuple[int, int]]]:
    """Walks from the root to leaf `index`, or to the first node that ends at `until`.

    Returns where that node starts, and the ranges of the siblings on the way, lowest first.
    """
    start, stop, siblings = 0, size, []
    while stop - start > 1 and stop != until:
        middle = split(start, stop)
        if index < middle:
            siblings.append((middle, stop))
            stop = middle
        else:
            siblings.append((start, middle))
            start = middle
    return start, siblings[::-1]


def inclusion_proof(index: int, size: int, subtree: Subtree) -> list[bytes]:
    """Needs 0 <= index < size."""
    return [range_root(*sibling, subtree) for sibling in _descent(index, size)[1]]


def consistency_proof(old_size: int, size: int, subtree: Subtree) -> list[bytes]:
    """Needs 0 < old_size <= size."""
    start, siblings = _descent(old_size - 1, size, until=old_size)
    spans = [(start, old_size), *siblings] if start else siblings
    return [range_root(*span, subtree) for span in spans]


def _expect(what: str, got: bytes, want: bytes) -> None:
    if got != want:
        raise ProofError(f"{what}: got {got.hex()}, want {want.hex()}")


def _expect_length(proof: Sequence[bytes], want: int) -> None:
    if len(proof) != want:
        raise ProofError(f"proof length: got {len(proof)}, want {want}")
    if any(len(node) != HASH_SIZE for node in proof):
        raise ProofError(f"the proof holds a hash that is not {HASH_SIZE} bytes long")


def verify_inclusion(index: int, size: int, leaf: bytes, proof: Sequence[bytes], root: bytes) -> None:
    """Raises ProofError unless `leaf` is at `index` in the tree with this size and root."""
    if not 0 <= index < size:
        raise ProofError(f"index {index} is outside a tree of size {size}")
    if len(leaf) != HASH_SIZE:
        raise ProofError(f"leaf hash length: got {len(leaf)}, want {HASH_SIZE}")
    _, siblings = _descent(index, size)
    _expect_length(proof, len(siblings))
    node = leaf
    for (start, _), sibling in zip(siblings, proof, strict=True):
        node = node_hash(sibling, node) if start < index else node_hash(node, sibling)
    _expect("root", node, root)


def verify_consistency(old_size: int, size: int, proof: Sequence[bytes], old_root: bytes, root: bytes) -> None:
    """Raises ProofError unless the old tree is a prefix of the new one. An empty tree proves nothing."""
    if not 0 < old_size <= size:
        raise ProofError(f"a tree of size {old_size} cannot be shown to be a prefix of one of size {size}")
    first, siblings = _descent(old_size - 1, size, until=old_size)
    _expect_length(proof, len(siblings) + bool(first))
    seed, *path = proof if first else [old_root, *proof]
    old = new = seed
    for (start, _), sibling in zip(siblings, path, strict=True):
        if start < old_size:
            old, new = node_hash(sibling, old), node_hash(sibling, new)
        else:
            new = node_hash(new, sibling)
    _expect("old root", old, old_root)
    _expect("root", new, root)
