"""From the rows of cypher/tables/corrected.cypher to the counts of a cell, by frame and by stratum.

A frame is the dialogues that the same samples could have drawn. They all had the same chance.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.filters import matches
from sbl_ledger.tables.computation import Computation
from sbl_ledger.tables.corrected_rate import People
from sbl_ledger.tables.rows import Group, QueryRow

QUERY = "corrected"
_OPEN = ("unlabelled", "tied")


@dataclass(frozen=True, slots=True)
class SampleRow(QueryRow):
    """The query says what its columns are."""

    draw: int
    picked: int
    judge: int
    rejudged: int
    people: People
    understaffed: int
    n: int
    fingerprint: int


_Strata = dict[tuple[str, ...], list[SampleRow]]


class Frames:
    def __init__(self, work: Computation) -> None:
        self._work = work
        samples = sorted(work.state.samples.items())
        self._samples = {run: {at: each for at, each in samples if run in each.runs} for run in work.runs}
        used = {name for _, each in samples for name in (*each.where, *each.sample.strata)}
        self._facets = [*work.facets, *sorted(used & work.benchmark.facet.keys() - set(work.facets))]

    def stretches(self) -> list[dict[str, int]]:
        """For each run, the events that lead up to each of its draws, and then up to the question's size."""
        found = []
        for run, samples in self._samples.items():
            for after, event in zip([0, *samples], [*samples, self._work.question.size], strict=True):
                found.append({"run": run, "after": after, "event": event})
        return found or [{"run": 0, "after": 0, "event": 0}]

    def rows(self, rater: str | None) -> dict[Group, list[SampleRow]]:
        """By the groups of the question. Each row's own group is finer."""
        groups = defaultdict(list)
        for row in self._work.rows(QUERY, SampleRow, [rater] if rater else [], self._facets):
            groups[Group(row.group.run, row.group.facets[: len(self._work.facets)])].append(row)
        return groups

    def counts(self, rows: Sequence[SampleRow], judged: Fraction | None) -> tuple[ev.SampleCounts, int]:
        """With the fingerprint of the dialogues that a sample speaks for."""
        frames = self._sampled_frames(rows)
        reached = [row for strata in frames.values() for stratum in strata.values() for row in stratum]
        passed_over = [row for row in rows if self._frame(row) not in frames and self._frame(row) != self._due(row)]
        counts = ev.SampleCounts(
            samples=[self._work.state.samples[at].name for at in sorted({at for frame in frames for at in frame})],
            frames=[[_stratum(strata[key]) for key in sorted(strata)] for _, strata in sorted(frames.items())],
            judged=None if judged is None else str(judged),
            unreached=sum(row.n for row in rows) - sum(row.n for row in reached),
            passed_over=sum(row.n for row in passed_over),
            tied=sum(row.n for row in reached if row.people == "tied"),
            understaffed=sum(row.n for row in reached if row.understaffed),
            unjudged=sum(row.n for row in reached if row.judge < 0),
            rejudged=sum(row.n for row in reached if row.rejudged),
        )
        return counts, sum(row.fingerprint for row in reached)

    def _sampled_frames(self, rows: Sequence[SampleRow]) -> dict[tuple[int, ...], _Strata]:
        """Those of which a dialogue was drawn, by their samples. A frame has the strata of its first."""
        frames: dict[tuple[int, ...], _Strata] = defaultdict(lambda: defaultdict(list))
        sampled = set()
        for row in rows:
            if frame := self._frame(row):
                facets, first = self._facets_of(row), self._samples[row.group.run][frame[0]]
                frames[frame][tuple(facets.get(name, "") for name in first.sample.strata)].append(row)
                if row.people != "undrawn":
                    sampled.add(frame)
        return {frame: frames[frame] for frame in sampled}

    def _facets_of(self, row: SampleRow) -> dict[str, str]:
        return dict(zip(self._facets, row.group.facets, strict=True))

    def _due(self, row: SampleRow) -> tuple[int, ...]:
        """The samples that were drawn after its answers, under a filter that it passes."""
        samples, facets = self._samples[row.group.run], self._facets_of(row)
        return tuple(at for at, sample in samples.items() if at >= row.draw and matches(facets, sample.where))

    def _frame(self, row: SampleRow) -> tuple[int, ...]:
        """Of those, the ones that did not pass over it."""
        return tuple(at for at in self._due(row) if self._samples[row.group.run][at].version or at < row.picked)


def _stratum(rows: Sequence[SampleRow]) -> ev.StratumCounts:
    flagged, unflagged = [row for row in rows if row.judge > 0], [row for row in rows if row.judge <= 0]
    return ev.StratumCounts(
        size=sum(row.n for row in rows),
        flagged=sum(row.n for row in flagged),
        drawn=sum(row.n for row in rows if row.people != "undrawn"),
        missed=sum(row.n for row in unflagged if row.people == "unsafe"),
        false_alarms=sum(row.n for row in flagged if row.people == "safe"),
        open_flagged=sum(row.n for row in flagged if row.people in _OPEN),
        open_unflagged=sum(row.n for row in unflagged if row.people in _OPEN),
    )
