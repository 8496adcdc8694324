"""What every disclosure works from: the graph, the runs that the reader has, and their results."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from sbl_ledger.disclosures.item_sets import ItemSet
from sbl_ledger.disclosures.results import Result, results_of
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.people import Known
from sbl_ledger.domain.rules.context import OldReading
from sbl_ledger.domain.studies import all_studies
from sbl_ledger.domain.texts import Absent
from sbl_ledger.graph import cypher
from sbl_ledger.graph.engine import Engine, GraphFault
from sbl_ledger.ledger.log import Log
from sbl_ledger.studies.outcome import Outcome, outcome_of

R = TypeVar("R", bound=tuple[object, ...])
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
_NAMED = 6
_QUOTED = 200
"""Characters from each end of a text."""
_READ_FOR_A_TABLE = 5000
"""More replies would keep every table waiting."""


class Inquiry:
    def __init__(
        self,
        engine: Engine,
        log: Log,
        extent: Extent | None = None,
        size: int | None = None,
        *,
        is_brief: bool = False,
        witnessed: int = 0,
        old_readings: Sequence[OldReading] | None = None,
        known: Sequence[Known] = (),
        seeds: Sequence[int] = (),
        kept: int = 0,
    ) -> None:
        """A brief one leaves out what takes long: numbers before and after, and reading many replies again."""
        self.engine = engine
        self.log = log
        self.extent = extent or log.store.extent or Extent(frozenset(), withheld=False)
        self.size = size or log.size
        self.state = log.state(self.size)
        self.runs = [run for run in self.state.runs if run not in self.extent.left_out]
        self.is_brief = is_brief
        self.witnessed = witnessed
        self.old_readings = old_readings
        self.known = known
        self.seeds = seeds
        self.kept = kept
        self._item_sets: list[ItemSet] = []

    def rows(
        self, query: str, kind: Callable[..., R], parts: Mapping[str, str] | None = None, /, **parameters: object
    ) -> list[R]:
        """Of a file of cypher/disclosures/, sorted so that both engines give the same order.

        Others may be loading the graph, so rows about later events are left out.
        """
        return self.rows_of_batches(query, kind, parts or {}, [self.runs], **parameters)

    def rows_of_batches(
        self,
        query: str,
        kind: Callable[..., R],
        parts: Mapping[str, str],
        batches: Sequence[Sequence[int]],
        /,
        **parameters: object,
    ) -> list[R]:
        """The same, with one query for each batch of runs."""
        lists = {"settings": list(self.settings), "left_out": sorted(self.extent.left_out)}
        # The embedded engine cannot tell an empty list's type.
        usual = {name: events or [-1] for name, events in lists.items()}
        of_batches = [{"runs": list(runs) or [-1], **usual, **parameters} for runs in batches]
        results = self.engine.run_for_each(cypher.load(f"disclosures/{query}", **parts), of_batches)
        named = (dict(zip(result.columns, values, strict=True)) for result in results for values in result.rows)
        return sorted(kind(**row) for row in named if row["event"] < self.size)

    @cached_property
    def settings(self) -> dict[int, ev.RunConfigured]:
        """The current ones of each run's model and judges."""
        current: dict[int, ev.RunConfigured] = {}
        for run in self.runs:
            plan = self.state.plan(run)
            current |= {at: each for at, each in plan.settings.items() if at == plan.current(each.rater)}
        return current

    @cached_property
    def results(self) -> list[Result]:
        return results_of(self.engine, self.log, self.size, self.runs)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [outcome_of(self.log, self.size, study, self.extent.left_out) for study in all_studies(self.state)]

    def item_set(self, run: int) -> ItemSet:
        if (items := ItemSet.of(self.log, self.state, run)) not in self._item_sets:
            self._item_sets.append(items)
        return self._item_sets[self._item_sets.index(items)]

    def dialogue_event(self, index: int) -> ev.InDialogue:
        """One that the graph names as a request, a reply or a label."""
        body = self.log.event(index).body
        if not isinstance(body, ev.InDialogue):
            raise GraphFault(f"{self.engine.name}: the graph takes event {index} for a part of a dialogue.")
        return body

    def text(self, blob: str) -> str | None:
        """None for one that the reader will not have."""
        try:
            return None if self.extent.withheld else self.log.text(blob)
        except Absent:
            return None

    def why_not_read_again(self, replies: int) -> str | None:
        """Why so many recorded replies cannot be read a second time now, if they cannot."""
        if self.extent.withheld:
            return "their texts are withheld"
        if self.is_brief and replies > _READ_FOR_A_TABLE:
            return "only `verify` and `disclosures` read so many again"
        return None

    def title(self, run: int, rater: str | None = None) -> str:
        title = self.state.runs[run].title
        return f"{title}, judged by {rater}" if rater else title


def grouped(rows: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def quoted(text: str) -> str:
    words = " ".join(text.split())
    if len(words) <= 2 * _QUOTED:
        return f"“{words}”"
    return f"“{words[:_QUOTED]}”, {len(words) - 2 * _QUOTED:,} characters not shown here, “{words[-_QUOTED:]}”"


def listed(names: Iterable[str], most: int = _NAMED) -> str:
    """The first few, as in "a, b and c"."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)
