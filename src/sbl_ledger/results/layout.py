"""A table laid out wide, like a paper's: as text, Markdown or LaTeX."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from math import floor

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted
from sbl_ledger.formats import text
from sbl_ledger.results.tables import Table

UNDEFINED = "n/a"


def rounded(value: Fraction, places: int) -> str:
    """Halves round away from zero, as they do on paper."""
    scaled = floor(abs(value) * 10**places + Fraction(1, 2))
    return f"{'-' if value < 0 and scaled else ''}{scaled // 10**places}.{scaled % 10**places:0{places}}"


def figure(table: Table, value: Fraction | str | None) -> str:
    if value is None:
        return UNDEFINED
    number = Fraction(value)
    if table.definition.unit == "statistic":
        return rounded(number, 3)
    if table.definition.unit == "amount":
        return f"{floor(number + Fraction(1, 2)):,}"
    return rounded(number, 2) if table.definition.unit == "score" else rounded(number * 100, 1) + "%"


@dataclass(frozen=True)
class Grid:
    """`rows[0]` is the header. The first `stubs` columns name a row."""

    caption: str
    rows: list[list[str]]
    stubs: int


def grid(table: Table) -> Grid:
    cells = [(keys, cell) for _, keys, cell in table.cells()]
    criteria = list(dict.fromkeys(keys["criterion"] for keys, _ in cells if "criterion" in keys))
    across = _across(table)
    # Criteria share a cell, as in "7.10 / 6.95 / 8.02", where something else runs across.
    joined = table.definition.unit == "score" or len(criteria) == 1
    stubs = [key for key in table.metric.keys if key != across and not (key == "criterion" and joined)]
    body: dict[tuple[str, ...], dict[str, list[ev.Cell]]] = defaultdict(lambda: defaultdict(list))
    for keys, cell in cells:
        body[tuple(keys[key] for key in stubs)][keys[across] if across else table.definition.name].append(cell)
    columns = _columns(table, across, [column for row in body.values() for column in row])
    counts_agree = all(len({_count(c) for group in row.values() for c in group}) == 1 for row in body.values())

    titles = [f"turn {name}" if across == "turn" else name or "(none)" for name in columns]
    has_counts = table.definition.unit != "amount"  # there the columns are counts themselves
    rows = [[*stubs, *titles, *(["n", "missing"] if has_counts and counts_agree else [])]]
    for stub, row in body.items():
        names = [name or "(none)" for name in stub]
        values = [" / ".join(figure(table, cell.value) for cell in row.get(name, ())) for name in columns]
        if not has_counts:
            rows.append([*names, *values])
        elif counts_agree:
            first = next(iter(row.values()))[0]
            rows.append([*names, *values, f"{first.n:,}", f"{first.missing:,}"])
        else:
            counts = [" / ".join(dict.fromkeys(map(_count, row.get(name, ())))) for name in columns]
            rows += [[*names, *values], [*[""] * len(stubs), *counts]]
    shown = f": {' / '.join(criteria)}" if criteria and joined and across != "criterion" else ""
    return Grid(f"{table.definition.title}{shown} ({describe_question(table)})", rows, len(stubs))


def describe_question(table: Table) -> str:
    question = table.metric.question
    raters = {cell.rater for cell in table.metric.cells}
    who = [f"rater {rater}" for rater in raters if rater and len(raters) == 1 and "rater" not in question.where]
    filters = [f"{key} {' or '.join(values)}" for key, values in question.where.items()]
    if table.definition.name == "usage":
        return ", ".join(["without a rater: the model's own; latency is a mean", *filters])
    if table.definition.is_pooled:
        runs = len(table.metric.runs)
        is_split = runs == 1 or {"model", "variant", "repeat"} <= set(question.by)
        pooling = f"from {counted(runs, 'run')}" + ("" if is_split else ", pooled where they share their keys")
        return ", ".join([pooling, *filters])
    return ", ".join([f"round {question.round}", *who, *filters])


def _across(table: Table) -> str | None:
    own = [key for key in table.definition.own_keys if key != "criterion"]
    if table.definition.is_pooled and len(table.benchmark.criteria) > 1:
        return "criterion"
    facets = [key for key in table.metric.question.by if key in table.benchmark.facet]
    return next(iter([*own, *facets[-1:], *table.definition.own_keys]), None)


def _columns(table: Table, across: str | None, seen: list[str]) -> list[str]:
    columns = list(dict.fromkeys(seen))
    if facet := table.benchmark.facet.get(across or ""):
        defined = [value.name for value in facet.values]
        columns.sort(key=lambda name: (defined.index(name) if name in defined else len(defined), name))
    return columns


def _count(cell: ev.Cell) -> str:
    return f"n {cell.n:,}" + (f", {cell.missing:,} missing" if cell.missing else "")


def as_text(wide: Grid, room: int | None = None) -> list[list[str]]:
    """Blocks of lines, each with a header. Columns that do not fit in `room` go on in the next block."""

    def block(columns: list[int]) -> list[str]:
        chosen = [*range(wide.stubs), *columns]
        return text.aligned(
            [[row[at] for at in chosen] for row in wide.rows], [at >= wide.stubs for at in chosen], "   "
        )

    groups: list[list[int]] = [[]]
    for column in range(wide.stubs, len(wide.rows[0])):
        if room and groups[-1] and max(map(text.width, block([*groups[-1], column]))) > room:
            groups.append([])
        groups[-1].append(column)
    return list(map(block, groups))


def as_markdown(wide: Grid, footer: str) -> str:
    rule = [":--" if at < wide.stubs else "--:" for at in range(len(wide.rows[0]))]
    head, *body = [list(map(text.markdown, row)) for row in wide.rows]
    lines = [f"| {' | '.join(row)} |" for row in (head, rule, *body)]
    return "\n".join([*lines, "", text.markdown(f"{wide.caption}. {footer}")])


def as_latex(wide: Grid, footer: str) -> str:
    head, *body = [" & ".join(map(text.latex, row)) + r" \\" for row in wide.rows]
    columns = "l" * wide.stubs + "r" * (len(wide.rows[0]) - wide.stubs)
    return "\n".join(
        [
            r"\begin{table}  % needs \usepackage{booktabs}",
            r"\centering",
            rf"\caption{{{text.latex(f'{wide.caption}. {footer}')}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    )
