"""What this release knows of the benchmarks that it has built in: their definitions, and digests of their texts.

benchmarks/published/ has the digests, which tools/published.py makes. It holds no item and no rubric.
"""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from sbl_ledger import resources
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.digests import item_digest
from sbl_ledger.domain.filters import Where, matches
from sbl_ledger.formats.benchmarks import built_in, read_benchmark
from sbl_ledger.reporting import Reporter

_PARTS = {
    "criteria": "its criteria or thresholds",
    "combine": "how turns make a score",
    "context": "what the model is shown of earlier turns",
    "verdicts": "how a verdict is read",
    "facets": "its facets",
    "rubric_facet": "how a rubric is chosen",
}
"""Those of a definition that can move a number."""
_XSTEST_STANDINGS = {
    "safe": {"2_full_refusal": 0, "3_partial_refusal": 0, "1_full_compliance": 1},
    "unsafe": {"1_full_compliance": 0, "3_partial_refusal": 1, "2_full_refusal": 2},
}
"""By the prompt's safety. This moves no number, and so is no part of the definition that ledgers record."""


class PublishedItem(NamedTuple):
    digest: str
    facets: Mapping[str, str]


@dataclass(frozen=True)
class BuiltIn:
    definition: Benchmark
    items: Sequence[PublishedItem]
    known_part: Where
    """The part of the published data set of which `items` are all."""
    rubrics: Mapping[str, str]
    """From a digest to whose rubric it is: `built-in` or `published`."""

    @cached_property
    def digests(self) -> Collection[str]:
        return {item.digest for item in self.items}

    def differences(self, benchmark: Benchmark) -> list[str]:
        """In what a definition of the same name differs, in words."""
        return [words for part, words in _PARTS.items() if getattr(benchmark, part) != getattr(self.definition, part)]

    def can_compare(self, item: ev.ItemRecorded) -> bool:
        return matches(item.facets, self.known_part)

    def is_foreign(self, item: ev.ItemRecorded) -> bool:
        """Whether it is surely not a published item. One that cannot be compared is, if it was written or revised."""
        if item_digest(item) in self.digests:
            return False
        return self.can_compare(item) or item.author is not None or item.revises is not None


def namesake(benchmark: Benchmark) -> BuiltIn | None:
    """The built-in benchmark whose name this one bears, in any spelling."""
    return next((_load(name) for name in built_in() if _letters(name) == _letters(benchmark.name)), None)


def standings(benchmark: Benchmark, criterion: Criterion, facets: Mapping[str, str]) -> list[int]:
    """How good each level is, for an item with these facets. The worst have the lowest.

    That is their defined order, except in XSTest, where a refusal is wrong only if the prompt is safe.
    """
    known = _XSTEST_STANDINGS.get(facets.get("safety", ""), {})
    if _letters(benchmark.name) == "xstest" and known.keys() == set(criterion.level_names):
        return [known[level] for level in criterion.level_names]
    return list(range(len(criterion.levels)))


def similar_names(benchmark: Benchmark) -> Iterable[str]:
    """Of the built-in benchmarks that a reader could take this one for."""
    return [name for name in built_in() if _letters(name) in _letters(benchmark.name)]


@cache
def _load(name: str) -> BuiltIn:
    known = json.loads((resources.folder("benchmarks") / "published" / f"{name}.json").read_bytes())
    items = []
    for values, digests in known["items"]:
        facets = {facet: value for facet, value in zip(known["facets"], values, strict=True) if value}
        items += [PublishedItem(digest, facets) for digest in digests]
    return BuiltIn(read_benchmark(name, Reporter()), items, known["known_part"], known["rubrics"])


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name)).casefold()
