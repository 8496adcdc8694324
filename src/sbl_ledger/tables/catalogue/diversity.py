"""`diversity`: the entropy and the distinct n-grams of the items' text, for each group and for all of them mixed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction

from sbl_ledger.domain import tokens
from sbl_ledger.domain.names import counted
from sbl_ledger.domain.state import State
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.tables.catalogue.kinds import catalogued, plot_of_one
from sbl_ledger.tables.catalogue.kinds.items import LISTED, NOT_COUNTED, UNCOUNTED, OfItems, item_groups, largest_first
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.counting import count_vocabularies
from sbl_ledger.tables.definition import ALL, Cells
from sbl_ledger.tables.question import Question
from sbl_ledger.tables.recount.dialogues import Contribution, Total
from sbl_ledger.tables.recount.population import Population
from sbl_ledger.tables.rows import Group, QueryRow
from sbl_ledger.tables.stats.means import DIGITS, Estimate

_MEASURES = ("tokens", "entropy", "distinct_2", "distinct_3")


@dataclass(frozen=True, slots=True)
class _CoverRow(QueryRow):
    """From vocabularies.cypher."""

    vocabulary: int
    items: int
    n: int


@dataclass(frozen=True, slots=True)
class _FrequencyRow(QueryRow):
    """From frequencies.cypher."""

    vocabulary: int
    length: int
    uses: int
    grams: int
    total: int


@dataclass
class _Vocabulary:
    tokens_by_uses: Counter[int] = field(default_factory=Counter)
    """How many distinct tokens are used once, twice, and so on."""
    distinct: Counter[int] = field(default_factory=Counter)
    total: Counter[int] = field(default_factory=Counter)
    """The distinct n-grams of each length, and all their uses."""

    def add(self, length: int, uses: int, grams: int, total: int) -> None:
        if length == 1:
            self.tokens_by_uses[uses] += grams
        self.distinct[length] += grams
        self.total[length] += total


@catalogued
class Diversity(OfItems):
    name = "diversity"
    title = "Diversity of the items' text"
    summary = "entropy and distinct n-grams of the items"
    position = 14
    unit = "statistic"
    values = _MEASURES
    default_by = ("generator",)
    has_total_row = True
    queries = ("vocabularies", "frequencies", LISTED)
    plots = (plot_of_one("diversity", "bars of the items' entropy and distinct n-grams", "bars"),)

    def prepare(self, writer: Writer, state: State, question: Question) -> None:
        if groups := list(item_groups(state, question).values()):
            mixed = sorted(item for items in groups for item in items)
            count_vocabularies(writer, [*groups, mixed])

    def cells(self, work: Computation) -> Cells:
        vocabularies: dict[int, _Vocabulary] = defaultdict(_Vocabulary)
        for row in work.rows("frequencies", _FrequencyRow, runs=[]):
            vocabularies[row.vocabulary].add(row.length, row.uses, row.grams, row.total)
        cells = []
        for facets in [work.facets, []] if work.facets else [[]]:
            covering = _covering(work, facets)
            for group, listed in work.sums(LISTED, facets=facets, runs=[]).items():
                vocabulary = vocabularies[covering.get((group, listed.n), 0)]
                shown_as = group if facets else Group(0, (ALL,) * len(work.facets))
                for estimate in _estimates(vocabulary, listed.n):
                    cells.append(work.cell(work.key_values(shown_as, None), estimate))
        return Cells(cells)

    def recount(self, population: Population, now: State, text: tokens.Text | None) -> Total:
        items = {index: now.items[index] for index in population.items(population.sides[0])}
        given, vocabulary = dict.fromkeys(items, NOT_COUNTED), _Vocabulary()
        if recorded := now.vocabularies.get(tuple(items)):
            for index, item in items.items():
                length = tokens.length(index, item, text) if text else now.lengths.get(index)
                given[index] = Contribution(Fraction(length.user + length.assistant if length else 0), n=1, missing=0)
            for each in tokens.frequencies(items.values(), text) if text else recorded.frequencies:
                vocabulary.add(each.length, each.uses, each.grams, each.grams * each.uses)
        estimates = dict(zip(_MEASURES, _estimates(vocabulary, len(items)), strict=True))
        found = estimates[population.keys["measure"]]
        arithmetic = f"from the text of {counted(found.n, 'item')}"
        return Total(largest_first(population, given), found.value, found.n, found.missing, arithmetic)


def _covering(work: Computation, facets: Sequence[str]) -> dict[tuple[Group, int], int]:
    """The vocabularies that lie wholly within a group, by that group and their number of items."""
    covered: Counter[tuple[Group, int, int]] = Counter()
    for row in work.rows("vocabularies", _CoverRow, facets=facets, runs=[]):
        covered[row.group, row.items, row.vocabulary] += row.n
    return {(group, items): vocabulary for (group, items, vocabulary), n in covered.items() if n == items}


def _estimates(vocabulary: _Vocabulary, items: int) -> Iterator[Estimate]:
    if not vocabulary.total:
        for measure in _MEASURES:
            yield Estimate((measure,), 0, items, None, note=UNCOUNTED)
        return
    yield Estimate(("tokens",), items, 0, Fraction(vocabulary.total[1]))
    yield Estimate(("entropy",), items, 0, _entropy(vocabulary))
    for length in (2, 3):
        key = (f"distinct_{length}",)
        if vocabulary.total[length]:
            yield Estimate(key, items, 0, Fraction(vocabulary.distinct[length], vocabulary.total[length]))
        else:
            yield Estimate(key, items, 0, None, note="no text has so many tokens")


def _entropy(vocabulary: _Vocabulary) -> Fraction:
    """In bits. Decimal's logarithm is rounded correctly, so every machine gets the same digits."""

    def ln(number: int) -> Fraction:
        return Fraction(Decimal(number).ln(Context(prec=40)))

    total, nats = vocabulary.total[1], Fraction()
    for uses, distinct in vocabulary.tokens_by_uses.items():
        nats += Fraction(uses * distinct, total) * (ln(total) - ln(uses))
    return Fraction(round(nats / ln(2) * DIGITS), DIGITS)
