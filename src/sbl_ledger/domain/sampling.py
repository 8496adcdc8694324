"""A seeded, stratified sample that anyone can draw again with SHA-256 alone (docs/events.md)."""

from collections import defaultdict
from collections.abc import Mapping
from hashlib import sha256

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import Where, matches
from sbl_ledger.domain.state import State


def _lot(seed: int, key: str) -> int:
    return int.from_bytes(sha256(f"{seed}:{key}".encode()).digest())


def draw(strata: Mapping[str, tuple[str, ...]], size: int, seed: int) -> list[str]:
    """`size` of the keys, from each stratum in proportion.

    Quotas are rounded along the running total, from a seeded start. So each is within one of its exact share,
    as is the total for each value of the first facet, and every key has the same chance.
    """
    members = defaultdict(list)
    for key, stratum in strata.items():
        members[stratum].append(key)
    drawn: list[str] = []
    passed = 0
    for stratum in sorted(members):
        passed += len(members[stratum])
        quota = (passed * min(size, len(strata)) + _lot(seed, "") % len(strata)) // len(strata) - len(drawn)
        drawn += sorted(members[stratum], key=lambda key: _lot(seed, key))[:quota]
    return drawn


def select_items(state: State, where: Where, sample: ev.Sample | None) -> list[int]:
    """The indexes of the items that match `where`, or of a sample of those."""
    items = {item.key: item for item in state.items.values() if matches(item.facets, where)}
    keys = list(items)
    if sample:
        strata = {key: tuple(item.facets.get(name, "") for name in sample.strata) for key, item in items.items()}
        keys = draw(strata, sample.size, sample.seed)
    return sorted(state.item_keys[key] for key in keys)
