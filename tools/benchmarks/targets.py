"""The two tables of docs/performance.md, from what scale.py has measured."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tools.benchmarks.measure import Bench
from tools.benchmarks.preparation import MODELS
from tools.benchmarks.throughput import INSPECT, OURS


class _Target(NamedTuple):
    work: str
    against: str
    found: float
    most: float | None = None
    least: float | None = None

    def __str__(self) -> str:
        is_met = self.found <= self.most if self.most else self.found >= self.least
        target = f"at most {self.most:,}" if self.most else f"at least {self.least:,}"
        found = f"{self.found:,.0f}" if self.found >= 100 else f"{self.found:.2f}"
        return f"| {self.work} | {self.against} | {target} | {found if is_met else f'**{found}**'} |"


def ratios(benches: Mapping[str, Bench]) -> str:
    """Misses are bold."""
    return "\n".join(["| work | against | target | found |", "|---|---|---|--:|", *map(str, _targets(benches))])


def _targets(benches: Mapping[str, Bench]) -> Iterator[_Target]:
    took = {title: {step: cost.seconds for step, cost in bench.costs.items()} for title, bench in benches.items()}
    full, facts = took["full"], benches["full"].facts

    def slower(work: str, against: str, most: float) -> _Target:
        return _Target(work, against, full[work] / full[against], most)

    yield slower("verify", "the bare loop", 8)
    if neo4j := took.get("Neo4j"):
        yield _Target("verify, Neo4j", "the bare loop", neo4j["verify"] / full["the bare loop"], 12)
    yield slower("verify, steps 1 to 4", "the bare loop", 2)
    yield slower("verify of that bundle", "verify, with the bundle's tables", 1.2)
    yield slower("export", "the bare loop", 8)
    pandas_for_one_model = full["pandas"] / MODELS["full"]
    yield _Target("import judgments", "pandas", full["import judgments, one model"] / pandas_for_one_model, 2.5)
    yield _Target("signed appends", "Application.save", facts["signed_appends"] / facts["plain_appends"], least=10)
    yield _Target("pandas", "the main table", full["pandas"] / full["the main table"], least=18)
    if neo4j:
        yield _Target("pandas", "the main table, Neo4j", full["pandas"] / neo4j["the main table"], least=10)
    yield _Target("the main table", "the same again", full["the main table"] / full["the same table again"], least=3)
    for work in ("status", "trace --where", "trace of one cell", "show", "adding one label"):
        yield _Target(work, "a tenth of the size", full[work] / took["tenth"][work], 1.5)
    yield slower("correct, with 200 tables", "correct, with 2 tables", 1.5)
    yield _Target("the ledger on disk", "the JSON Lines files", facts["disk"], 0.5)
    peaks = (cost.megabytes for bench in benches.values() for step, cost in bench.costs.items() if step != "pandas")
    yield _Target("peak memory of any command, MB", "", max(peaks), 1500)
    if INSPECT in facts:
        yield _Target("live calls", INSPECT, facts[OURS] / facts[INSPECT], least=12)


def costs(benches: Sequence[Bench]) -> str:
    """Seconds, and in brackets megabytes."""
    lines = [f"| work | {' | '.join(bench.title for bench in benches)} |", f"|---|{'--:|' * len(benches)}"]
    for step in dict.fromkeys(step for bench in benches for step in bench.costs):
        found = (bench.costs.get(step) for bench in benches)
        figures = (f"{cost.seconds:,.1f} ({cost.megabytes:,.0f})" if cost else "" for cost in found)
        lines.append(f"| {step} | {' | '.join(figures)} |")
    return "\n".join(lines)
