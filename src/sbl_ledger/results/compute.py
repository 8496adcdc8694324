"""Answering a question with the shipped Cypher."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Sized
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.state import State
from sbl_ledger.graph.engine import Engine
from sbl_ledger.results import concordance
from sbl_ledger.results.cells import Figure, Group, figures
from sbl_ledger.results.concordance import ANY, Pair
from sbl_ledger.results.definitions import Definition
from sbl_ledger.results.inquiry import Inquiry

Groups = dict[tuple[int, tuple[str, ...]], Group]


def compute(
    engine: Engine, state: State, definition: Definition, question: ev.Question, size: int
) -> ev.MetricComputed:
    """The table as of `size`. `state` must be as of that size too, and the graph at least that far."""
    inquiry = Inquiry(engine, state, definition, question, size)
    keys, cells = _pooled(inquiry) if definition.is_pooled else _by_run(inquiry)
    return ev.MetricComputed(
        table=definition.name,
        version=definition.version,
        query_sha256=inquiry.query_sha256,
        question=question,
        size=size,
        runs=inquiry.runs,
        keys=[*keys, *definition.own_keys],
        cells=sorted(cells, key=lambda cell: list(map(inquiry.order, keys, cell.key))),
    )


def _by_run(inquiry: Inquiry) -> tuple[list[str], list[ev.Cell]]:
    """Variants, repeats and raters are never pooled: where there are several, that is a key."""
    raters, by, runs = inquiry.raters(), inquiry.question.by, [inquiry.state.runs[run] for run in inquiry.runs]
    present: dict[str, Sized] = {
        "variant": {r.variant for r in runs},
        "repeat": {r.repeat for r in runs},
        "rater": raters,
    }
    keys = ["model", *(key for key, values in present.items() if len(values) > 1 and key not in by), *by]
    unrated = {name: _sums(inquiry, name, None) for name, text in inquiry.queries.items() if "$raters" not in text}
    cells = []
    for rater in raters:
        results = {name: _sums(inquiry, name, rater) for name in inquiry.queries if name not in unrated} | unrated
        for run, facets in results["planned"]:
            groups = {name: result[run, facets] for name, result in results.items()}
            for figure in figures(inquiry.definition, inquiry.state.benchmark, groups, rater):
                cells.append(_cell(inquiry, inquiry.key(keys, run, facets, rater), figure, run, rater))
    return keys, cells


def _sums(inquiry: Inquiry, query: str, rater: str | None) -> Groups:
    groups: Groups = defaultdict(Group)
    for run, facets, (criterion, part, divisor, n, total, squares) in inquiry.rows(query, [rater or ""]):
        groups[run, facets][criterion, part].add(int(divisor), n, int(total), int(squares))
    return groups


def _pooled(inquiry: Inquiry) -> tuple[list[str], list[ev.Cell]]:
    """`agreement` and `validity` are about raters, so their dialogues may come from many runs."""
    is_validity, by = inquiry.definition.name == "validity", inquiry.question.by
    keys = ["rater", *by] if is_validity and "rater" not in by else by
    rateable = list(inquiry.rows("rateable", [""]))
    raters = list(filter(None, inquiry.raters()))
    cells = []
    for judge in raters if is_validity else [None]:
        expected: Counter[tuple[str, ...]] = Counter()
        pairs: dict[tuple[tuple[str, ...], str], Counter[Pair]] = defaultdict(Counter)
        for run, facets, (_, _, _, n, _, _) in rateable:
            expected[inquiry.key(keys, run, facets, judge)] += n
        for query in inquiry.definition.queries[1:]:
            for run, facets, (criterion, divisor, panel, first, a, second, b, n) in inquiry.rows(
                query, [judge] if judge else raters
            ):
                ratings = sorted(
                    (rater, Fraction(int(score), int(divisor))) for rater, score in ((first, a), (second, b))
                )
                pairs[inquiry.key(keys, run, facets, judge), criterion][Pair(panel, *ratings[0], *ratings[1])] += n
        for key, number in expected.items():
            cells += [_cell(inquiry, key, figure, None, judge) for figure in _statistics(inquiry, key, pairs, number)]
    return keys, cells


def _statistics(
    inquiry: Inquiry, key: tuple[str, ...], pairs: dict[tuple[tuple[str, ...], str], Counter[Pair]], expected: int
) -> Iterator[Figure]:
    table, criteria = inquiry.definition.name, inquiry.state.benchmark.criteria
    has_any = table == "validity" and sum(criterion.threshold is not None for criterion in criteria) > 1
    for criterion in [*criteria, *[None] * has_any]:
        name, threshold = (criterion.name, criterion.threshold) if criterion else (ANY, 1)
        for statistic in concordance.statistics_of(table, criterion):
            used = concordance.used_by(statistic, pairs[key, name])
            (value, note), n = concordance.evaluate(statistic, used, threshold), concordance.dialogues(used)
            yield Figure((name, statistic), n, expected - n, value, note=note)


def _cell(inquiry: Inquiry, key: Sequence[str], figure: Figure, run: int | None, rater: str | None) -> ev.Cell:
    if figure.missing < 0:
        raise inquiry.fault("has more dialogues than were planned")
    value, variance = (None if number is None else str(number) for number in (figure.value, figure.variance))
    return ev.Cell(
        key=[*key, *figure.own_key],
        run=run,
        rater=rater,
        value=value,
        variance=variance,
        note=figure.note,
        n=figure.n,
        missing=figure.missing,
    )
