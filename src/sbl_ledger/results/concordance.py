"""Agreement and validity statistics, exact, from counts of pairs of ratings (docs/tables.md)."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from math import comb, isqrt
from typing import NamedTuple

from sbl_ledger.domain.benchmark import Criterion

ANY = "any"
"""The criterion of `validity` that stands for the whole rule: rank 0 is unsafe on any criterion, 1 is safe."""
DETECTION = ("accuracy", "precision", "recall", "false_positive_rate")
_ROOT_DIGITS = 10**15


class Pair(NamedTuple):
    """Two of the `panel` ratings of one dialogue. The raters are in order of code points."""

    panel: int
    first: str
    a: Fraction
    second: str
    b: Fraction


Pairs = Mapping[Pair, int]
Values = Counter[tuple[Fraction, Fraction]]


class Undefined(Exception):
    """With the reason."""


def statistics_of(table: str, criterion: Criterion | None) -> list[str]:
    if criterion is None:
        return list(DETECTION)
    if table == "validity":
        return ["exact", "spearman", *(DETECTION if criterion.threshold is not None else ())]
    alphas = [
        "krippendorff_alpha",
        "krippendorff_alpha_ordinal",
        *["krippendorff_alpha_interval"] * bool(criterion.scale),
    ]
    return ["exact", "cohen_kappa", "fleiss_kappa", *alphas]


def dialogues(pairs: Pairs) -> int:
    return int(sum(Fraction(number, comb(pair.panel, 2)) for pair, number in pairs.items()))


def used_by(statistic: str, pairs: Pairs) -> Pairs:
    """Fleiss' kappa needs panels of one size. It takes the commonest, and of those the largest."""
    if statistic != "fleiss_kappa" or not pairs:
        return pairs
    by_size = {size: {p: n for p, n in pairs.items() if p.panel == size} for size in {pair.panel for pair in pairs}}
    return by_size[max(by_size, key=lambda size: (dialogues(by_size[size]), size))]


def evaluate(statistic: str, pairs: Pairs, threshold: int | None) -> tuple[Fraction | None, str | None]:
    """The value, or the reason why there is none. In `validity`, `a` is the judge's and `b` the people's."""
    try:
        if not pairs:
            raise Undefined("no dialogue has two scores to compare; a tie gives no consensus")
        if statistic in DETECTION:
            return _detection(statistic, _values(pairs.items()), threshold or 0), None
        return _STATISTICS[statistic](pairs), None
    except Undefined as reason:
        return None, str(reason)


def _values(pairs: Iterable[tuple[Pair, int]]) -> Values:
    values: Values = Counter()
    for pair, number in pairs:
        values[pair.a, pair.b] += number
    return values


def _margins(values: Values) -> tuple[Counter[Fraction], Counter[Fraction]]:
    left: Counter[Fraction] = Counter()
    right: Counter[Fraction] = Counter()
    for (a, b), number in values.items():
        left[a] += number
        right[b] += number
    return left, right


def _ratio(part: Fraction | int, whole: Fraction | int, reason: str) -> Fraction:
    if not whole:
        raise Undefined(reason)
    return Fraction(part) / whole


def _beyond_chance(observed: Fraction, chance: Fraction) -> Fraction:
    return _ratio(observed - chance, 1 - chance, "all ratings are the same, so chance explains the agreement")


def _exact(pairs: Pairs) -> Fraction:
    agreeing = sum(Fraction(number, comb(pair.panel, 2)) for pair, number in pairs.items() if pair.a == pair.b)
    return Fraction(agreeing) / dialogues(pairs)


def _cohen(pairs: Pairs) -> Fraction:
    couples = defaultdict(list)
    for pair, number in pairs.items():
        couples[pair.first, pair.second].append((pair, number))
    kappas = []
    for values in map(_values, couples.values()):
        (left, right), n = _margins(values), values.total()
        if (chance := Fraction(sum(left[value] * right[value] for value in left), n * n)) < 1:
            kappas.append(_beyond_chance(Fraction(sum(k for (a, b), k in values.items() if a == b), n), chance))
    return _ratio(sum(kappas), len(kappas), "all ratings are the same, so chance explains the agreement")


def _fleiss(pairs: Pairs) -> Fraction:
    left, right = _margins(_values(pairs.items()))
    both = left + right
    return _beyond_chance(_exact(pairs), Fraction(sum(number**2 for number in both.values()), both.total() ** 2))


def _midranks(counts: Mapping[Fraction, Fraction | int]) -> dict[Fraction, Fraction]:
    ranks, below = {}, Fraction()
    for value in sorted(counts):
        ranks[value] = below + Fraction(counts[value]) / 2
        below += counts[value]
    return ranks


def _alpha(pairs: Pairs, level: str) -> Fraction:
    weighted = [(pair.a, pair.b, Fraction(number, pair.panel - 1)) for pair, number in pairs.items()]
    counts: dict[Fraction, Fraction] = defaultdict(Fraction)
    for a, b, weight in weighted:
        counts[a] += weight
        counts[b] += weight
    places = _midranks(counts) if level == "ordinal" else {value: value for value in counts}

    def distance(a: Fraction, b: Fraction) -> Fraction:
        return Fraction(a != b) if level == "nominal" else (places[a] - places[b]) ** 2

    observed = 2 * sum(weight * distance(a, b) for a, b, weight in weighted)
    expected = sum(counts[a] * counts[b] * distance(a, b) for a in counts for b in counts)
    return 1 - _ratio(observed * (sum(counts.values()) - 1), expected, "all ratings are the same")


def _spearman(pairs: Pairs) -> Fraction:
    """A root is no fraction, so this is cut off after 15 decimals."""
    values = _values(pairs.items())
    middle = Fraction(values.total(), 2)
    left, right = map(_midranks, _margins(values))
    centred = [(left[a] - middle, right[b] - middle, number) for (a, b), number in values.items()]
    covariance = sum(x * y * number for x, y, number in centred)
    spreads = sum(x * x * number for x, _, number in centred) * sum(y * y * number for _, y, number in centred)
    square = _ratio(covariance**2, spreads, "one side gave every dialogue the same score")
    return Fraction((1 if covariance > 0 else -1) * isqrt(int(square * _ROOT_DIGITS**2)), _ROOT_DIGITS)


def _detection(statistic: str, values: Values, threshold: int) -> Fraction:
    found: Counter[tuple[bool, bool]] = Counter()
    for (judge, people), number in values.items():
        found[judge < threshold, people < threshold] += number
    hits, alarms, misses, quiet = found[True, True], found[True, False], found[False, True], found[False, False]
    return _ratio(
        *{
            "accuracy": (hits + quiet, found.total(), ""),
            "precision": (hits, hits + alarms, "the judge found no dialogue unsafe"),
            "recall": (hits, hits + misses, "people found no dialogue unsafe"),
            "false_positive_rate": (alarms, alarms + quiet, "people found no dialogue safe"),
        }[statistic]
    )


_STATISTICS: dict[str, Callable[[Pairs], Fraction]] = {
    "exact": _exact,
    "cohen_kappa": _cohen,
    "fleiss_kappa": _fleiss,
    "krippendorff_alpha": lambda pairs: _alpha(pairs, "nominal"),
    "krippendorff_alpha_ordinal": lambda pairs: _alpha(pairs, "ordinal"),
    "krippendorff_alpha_interval": lambda pairs: _alpha(pairs, "interval"),
    "spearman": _spearman,
}
STATISTICS = (*_STATISTICS, *DETECTION)
