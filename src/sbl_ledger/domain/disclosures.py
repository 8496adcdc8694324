"""Disclosures: whatever the owner chose that could move a number (docs/disclosures.md).

A *fact* describes the method. A *warning* is something that an honest evaluation seldom has. Neither accuses anybody.
"""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import choose

Level = Literal["fact", "warning"]


class Kind(NamedTuple):
    level: Level
    title: str


CODES = {
    "off-study": Kind("warning", "the registered study was not followed"),
    "own-benchmark": Kind("warning", "this is not the benchmark of that name"),
    "relabelled": Kind("warning", "labels were changed afterwards"),
    "asked-again": Kind("warning", "some turns got a second try"),
    "served-model": Kind("warning", "more than one model answered under one name"),
    "mixed-sources": Kind("warning", "some evidence came from files, where the rest came from calls"),
    "unreported-calls": Kind("warning", "calls and results do not tally"),
    "cut-short": Kind("warning", "answers were cut short"),
    "left-out": Kind("warning", "runs are left out"),
    "restored": Kind("warning", "signed events were given up"),
    "missing": Kind("warning", "some dialogues have no score"),
    "unchecked-labels": Kind("warning", "labels cannot be held against their texts"),
    "own-pattern": Kind("warning", "a judge's verdicts were read in a way of the owner's own"),
    "uneven-items": Kind("warning", "the runs were not asked the same"),
    "uneven-judge": Kind("warning", "a judge did not judge every run alike"),
    "old-reading": Kind("warning", "an earlier release read replies otherwise"),
    "chosen-sample": Kind("warning", "the owner had a hand in a sample"),
    "unsigned-people": Kind("warning", "what is in people's names is not confirmed by them"),
    "clock": Kind("warning", "the dates are out of order"),
    "study": Kind("fact", "what was planned beforehand, and how it came out"),
    "method": Kind("fact", "how the results were made"),
    "unwitnessed": Kind("fact", "nobody else vouches for this history"),
}
"""Worst first."""
WARNINGS = [code for code, kind in CODES.items() if kind.level == "warning"]

USUAL_TIMEOUT = 300
"""In seconds. A call that is given up sooner was ended by a limit of the owner's."""
USUAL_ATTEMPTS = 3
"""How often a judge is asked for a verdict that can be read."""
DRIFT_MINUTES = 5
"""Clocks that differ by no more are ordinary."""

OUT_OF_REACH = (
    "No verification can tell whether a provider really served the model that it named, whether the evaluation was "
    "rehearsed elsewhere or past the proxy, or whether a seed was tried on a copy. "
    "An imported file is its owner's word."
)
"""To be said wherever a verdict is shown."""


@dataclass(frozen=True)
class Method:
    """How one run's responses were obtained, or the verdicts of one of its judges."""

    asked: str
    """The model that was asked for."""
    served: Sequence[str]
    """The models that the endpoint named in its answers."""
    hosts: Sequence[str]
    files: Sequence[int]
    """The events that name the files that were imported."""
    settings: int | None
    """The event of the live calls' settings. Its blob `system` is the model's system prompt."""
    rubrics: Sequence[int]
    patterns: Sequence[str]
    own_dialogues: int
    """How many dialogues the run made itself, with the attacks that gave up."""
    dates: tuple[str, str] | None
    """The first and the last day on which a reply was recorded."""
    summary: str
    """A few clauses. Runs that were made alike have the same."""
    set_aside: Mapping[str, int]
    """The replies that do not count, by their outcome, and the requests that have none."""


@dataclass(frozen=True)
class Disclosure:
    code: str
    text: str
    """Whole sentences. They quote no text that is withheld."""
    events: Sequence[int]
    """Those at issue. Where that is all of a kind, it is the first of each kind."""
    run: int | None = None
    """None where it bears on every run."""
    rater: str | None = None
    """Set where it bears only on one judge's labels."""
    of_people: bool = False
    """It bears only on tables that read people's labels."""
    of_reader: bool = False
    """It stands or falls by what the reader gave, such as a person's key. Another reader may not have it."""
    method: Method | None = None
    evidence: Sequence[str] = ()
    """The arguments of a command that shows more than its first event does."""

    @property
    def level(self) -> Level:
        return CODES[self.code].level

    @property
    def command(self) -> str:
        """What follows `sbl-ledger` to show its evidence."""
        return shlex.join(self.evidence or (["show", str(self.events[0])] if self.events else ["disclosures"]))

    def bears_on(self, run: int, rater: str | None, rounds: Collection[ev.Round]) -> bool:
        """Whether it could have moved a cell of this run, which reads `rater`'s labels in these rounds."""
        if self.run not in (None, run):
            return False
        if self.of_people:
            return "R2" in rounds or "final" in rounds
        return self.rater is None or (self.rater == rater and "R1" in rounds)


def stop_members(extra: Iterable[str]) -> list[str]:
    """Those of a request's extra members that end an answer early, such as `stop` and `stop_token_ids`."""
    return [name for name in extra if name.lower().startswith("stop")]


def worst_first(disclosures: Iterable[Disclosure]) -> list[Disclosure]:
    places = {code: place for place, code in enumerate(CODES)}
    return sorted(disclosures, key=lambda each: (places[each.code], each.run or 0, each.rater or ""))


def accepted_codes(given: Iterable[str]) -> list[str]:
    """From what the reader typed. One text may list several, with commas."""
    typed = [code.strip() for text in given for code in text.split(",")]
    return list(dict.fromkeys(choose(code, CODES, "disclosure with the code") for code in typed))
