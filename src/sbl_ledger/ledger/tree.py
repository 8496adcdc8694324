"""The Merkle tree as rows store it, and the check that rows belong to a signed root."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from contextlib import suppress

from sbl_ledger.errors import IntegrityFailure
from sbl_ledger.ledger.rows import BLOCK, Row, stored_node
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof import merkle
from sbl_ledger.proof.notes import Checkpoint

_REMEMBERED = 20_000
Span = tuple[int, int]
"""The leaves under a node: the first, and the one past the last."""


class StoredTree:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._nodes: dict[Span, bytes] = {}
        self._proven: dict[int, list[bytes]] = {}
        """From a block's number to its leaves, once they have led to a signed root."""
        self._proven_nodes: dict[Span, bytes] = {}
        """The hashes on the way there. What leads to one of these leads to that root too."""

    def subtree(self, start: int, stop: int) -> bytes:
        """What the rows say. Only a proof against a signed root makes it true."""
        if (node := self._nodes.get((start, stop))) is None:
            if stop - start >= BLOCK:
                node = stored_node(self._rows(stop - 1, stop)[0], (stop - start).bit_length() - 1)
            else:
                node = _root([merkle.leaf_hash(row.header) for row in self._rows(start, stop)])
            self._nodes[start, stop] = node
        return node

    def frontier(self, size: int) -> merkle.Frontier:
        """What the stored hashes claim of the first `size` events."""
        return merkle.Frontier(size, [self.subtree(*span) for span in merkle.perfect_ranges(0, size)])

    def authenticate(self, rows: Sequence[Row], head: Checkpoint) -> None:
        """Raises IntegrityFailure unless each row's header is the leaf at its position under `head`."""
        if len(self._nodes) + len(self._proven) + len(self._proven_nodes) > _REMEMBERED:
            self._nodes.clear()
            self._proven.clear()
            self._proven_nodes.clear()
        leaves = {row.position: merkle.leaf_hash(row.header) for row in rows}
        unproven = {at // BLOCK for at in leaves if at % BLOCK >= len(self._proven.get(at // BLOCK, ()))}
        if unproven:
            blocks = {number: self._block(number, head.size, leaves) for number in sorted(unproven)}
            first, last = min(unproven) * BLOCK, min((max(unproven) + 1) * BLOCK, head.size) - 1
            span, proven_hash = self._proven_above(first, last, head)
            on_the_way: dict[Span, bytes] = {}
            if self._root_with(*span, list(blocks), blocks, on_the_way) != proven_hash:
                raise self._failure(f"events {first} to {last} do not lead to the signed root")
            self._proven.update(blocks)
            self._proven_nodes.update(on_the_way)
        for row in rows:
            if self._proven[row.position // BLOCK][row.position % BLOCK] != leaves[row.position]:
                raise self._failure(f"event {row.position} is not the one that was signed")

    def _proven_above(self, first: int, last: int, head: Checkpoint) -> tuple[Span, bytes]:
        """The lowest node over both leaves whose hash is proven, or else the root."""
        for level in range((first ^ last).bit_length(), head.size.bit_length()):
            start = first >> level << level
            span = start, start + (1 << level)
            if span[1] <= head.size and span in self._proven_nodes:
                return span, self._proven_nodes[span]
        return (0, head.size), head.root

    def _block(self, number: int, size: int, known: Mapping[int, bytes]) -> list[bytes]:
        span = range(number * BLOCK, min((number + 1) * BLOCK, size))
        with suppress(KeyError):
            return [known[position] for position in span]
        return [merkle.leaf_hash(row.header) for row in self._rows(span.start, span.stop)]

    def _root_with(
        self, start: int, stop: int, numbers: list[int], blocks: Mapping[int, list[bytes]], used: dict[Span, bytes]
    ) -> bytes:
        """A node's hash, from the given blocks under it and from stored hashes for the rest, which go into `used`."""
        if not numbers:
            used[start, stop] = merkle.range_root(start, stop, self.subtree)
            return used[start, stop]
        if stop - start <= BLOCK:
            return _root(blocks[numbers[0]])
        middle = merkle.split(start, stop)
        cut = bisect_left(numbers, middle // BLOCK)
        left = self._root_with(start, middle, numbers[:cut], blocks, used)
        return merkle.node_hash(left, self._root_with(middle, stop, numbers[cut:], blocks, used))

    def _rows(self, start: int, stop: int) -> list[Row]:
        rows = self._store.rows(start, stop)
        if len(rows) != stop - start:
            absent = min(set(range(start, stop)) - {row.position for row in rows}, default=start)
            raise self._failure(f"event {absent} is missing")
        return rows

    def _failure(self, what: str) -> IntegrityFailure:
        return IntegrityFailure(f"{self._store.name}: {what}.")


def _root(leaves: Sequence[bytes]) -> bytes:
    level = list(leaves)
    while len(level) > 1:
        odd_one = level[-1:] if len(level) % 2 else []
        level = [*map(merkle.node_hash, level[::2], level[1::2]), *odd_one]
    return level[0]
