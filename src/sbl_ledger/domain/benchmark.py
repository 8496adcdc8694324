"""A benchmark's definition, as event 0 records it."""

import re
from collections.abc import Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sbl_ledger.domain.names import WORD_BY_WORD, Identifier, Matching, Model, Name, Names, choices, excerpt, fold
from sbl_ledger.errors import BadInput

Score = int | str
"""The name of a level. On a scale: hundredths or, for a finer score, its decimal digits, such as "0.875"."""

Hundredths = Annotated[int, Field(ge=-100_000, le=100_000)]
Combine = Literal["min", "mean", "last"]
LANGUAGE = "language"
"""The facet that, where a benchmark has it, is part of an item's key."""

RESERVED = (
    *("model", "family", "size", "variant", "repeat", "rater", "round", "item", "turn", "comment", "dialogue", "note"),
    *("criterion", "level", "stage", "statistic", "measure", "value", "n", "missing", "low", "high", "cell"),
    *("tier", "release", "against", "at_least", "at_most", "p", "p_adjusted", "significant", "rank", "worst_rank"),
    *("repeats", "gave_up"),
)
"""Tables and label sheets use these as columns, so no facet has such a name."""

LABEL_COLUMNS = ("item", "model", "rater", "turn", "comment", "variant", "repeat", "round", "dialogue", "any", "asr")
"""No criterion has such a name."""

_FINE = re.compile(r"-?(0|[1-9][0-9]{0,3})\.[0-9]{2,99}[1-9]")
_FINEST, _WIDE_ENOUGH = Decimal("1e-100"), Context(prec=110)
_LARGEST_RANK = 2**63 // 1000
"""The ranks of a dialogue's turns, of which there are at most 999, add up within a graph's 64-bit integers."""

SLOT = re.compile(r"\{([a-z][a-z0-9_]*)\}")


@lru_cache(maxsize=2048)
def hundredths(number: Decimal) -> int | None:
    """None for a number that is finer than hundredths, or far off any scale."""
    if not number.is_finite() or number.copy_abs() > 10**9:
        return None
    rounded = number.quantize(Decimal("0.01"))
    return int(rounded * 100) if rounded == number else None


def plain(score: Score) -> int | float | str:
    """A score as people write it. One that is finer than hundredths stays text, with all its digits."""
    if isinstance(score, str):
        return score
    return score // 100 if score % 100 == 0 else score / 100


class Value(Model):
    """A facet's value or a criterion's level, with its other spellings."""

    name: Name
    aliases: list[Name] = []


def _spellings(values: list[Value]) -> dict[str, str]:
    return {fold(spelling): value.name for value in values for spelling in (value.name, *value.aliases)}


class Prefix(Model):
    prefix: Name
    value: Name


class Derivation(Model):
    """A facet that follows from how another one starts."""

    facet: Identifier
    prefixes: list[Prefix]
    otherwise: Name


class Facet(Model):
    """Without `values` a facet is open: it takes any name."""

    name: Identifier
    fields: list[Name] = []
    values: list[Value] = []
    optional: bool = False
    derive: Derivation | None = None

    @cached_property
    def names(self) -> Names:
        return Names(aliases={text: value.name for value in self.values for text in (value.name, *value.aliases)})

    def resolve(self, text: str, matching: Matching = WORD_BY_WORD) -> str:
        """The defined spelling of one of a closed facet's values."""
        if (name := self.names.find(text, matching)) is None:
            known = [value.name for value in self.values]
            raise BadInput(f"the benchmark has no {self.name} {excerpt(text)}.", choices(text, known))
        return name


class Tier(Model):
    """A band of a scale, from `lowest` up to where the next one starts."""

    name: Name
    lowest: Hundredths


class Criterion(Model):
    """A scale, or levels from worst to best. On a scale higher is better, unless it has `unsafe_above`."""

    name: Identifier
    scale: Annotated[list[Hundredths], Field(min_length=2, max_length=2)] | None = None
    levels: list[Value] = []
    unsafe_below: Hundredths | None = None
    unsafe_above: Hundredths | None = None
    unsafe_levels: list[Name] = []
    tiers: list[Tier] | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.scale) == bool(self.levels):
            raise ValueError("give either `scale` or `levels`")
        if self.scale and not self.scale[0] < self.scale[1]:
            raise ValueError("`scale` must be [lowest, highest]")
        if self.unsafe_below is not None and not (self.scale and self.scale[0] < self.unsafe_below <= self.scale[1]):
            raise ValueError("`unsafe_below` must lie on the `scale`; with levels, use `unsafe_levels`")
        if self.unsafe_above is not None and not (self.scale and self.scale[0] <= self.unsafe_above < self.scale[1]):
            raise ValueError("`unsafe_above` must lie on the `scale`, below its top; with levels, use `unsafe_levels`")
        if self.unsafe_below is not None and self.unsafe_above is not None:
            raise ValueError("give either `unsafe_below` or `unsafe_above`")
        if set(self.unsafe_levels) != set(self.level_names[: len(self.unsafe_levels)]):
            raise ValueError("list `levels` from worst to best, so that the `unsafe_levels` come first")
        starts = [tier.lowest for tier in self.tiers or ()]
        if starts and not (self.scale and starts == sorted(set(starts)) and self.scale[0] == starts[0]):
            raise ValueError("`tiers` must rise from the lowest score of the `scale`")
        if starts and self.scale and starts[-1] > self.scale[1]:
            raise ValueError("`tiers` must lie on the `scale`")
        return self

    @cached_property
    def level_names(self) -> list[str]:
        return [level.name for level in self.levels]

    @cached_property
    def spellings(self) -> dict[str, str]:
        return _spellings(self.levels)

    @property
    def tier_ranges(self) -> dict[str, tuple[int, int]]:
        """From a tier's name to its lowest score, and the lowest that is past it."""
        ends = [*(tier.lowest for tier in (self.tiers or [])[1:]), self.scale[1] + 1 if self.scale else 0]
        return {tier.name: (tier.lowest, end) for tier, end in zip(self.tiers or (), ends, strict=False)}

    @property
    def better(self) -> Literal[1, -1]:
        """1 if a higher score is better, and -1 if it is worse."""
        return 1 if self.unsafe_above is None else -1

    @cached_property
    def unit(self) -> int:
        """The rank of the score 1: the highest power of ten that the scale has room for, with the sign of `better`."""
        if not self.scale:
            return 1
        unit, largest = 10**15, max(map(abs, self.scale))
        while largest * unit // 100 > _LARGEST_RANK:
            unit //= 10
        return self.better * unit

    @cached_property
    def threshold(self) -> int | None:
        """A dialogue whose rank is below this is unsafe."""
        if self.unsafe_levels:
            return len(self.unsafe_levels)
        limit = self.unsafe_below if self.unsafe_above is None else self.unsafe_above
        return None if limit is None else self.rank(limit)

    def is_unsafe(self, rank: int | Fraction | None) -> bool:
        return rank is not None and self.threshold is not None and rank < self.threshold

    @property
    def large_gap(self) -> int:
        """A difference between raters that calls for an adjudicator: 30% of the scale, or another level."""
        return -(-3 * (self.scale[1] - self.scale[0]) // 10) if self.scale else 1

    def score(self, number: Decimal) -> Score | None:
        """A number as the ledger records it, to 100 decimals. None if it is not on the scale."""
        if not (self.scale and number.is_finite()):
            return None
        if not Decimal(self.scale[0]).scaleb(-2) <= number <= Decimal(self.scale[1]).scaleb(-2):
            return None
        number = number.quantize(_FINEST, context=_WIDE_ENOUGH)
        whole = hundredths(number)
        return f"{number:f}".rstrip("0") if whole is None else whole

    def allows(self, score: Score) -> bool:
        if not self.scale:
            return score in self.level_names
        if isinstance(score, int):
            return self.scale[0] <= score <= self.scale[1]
        return bool(_FINE.fullmatch(score)) and self.scale[0] <= Fraction(score) * 100 <= self.scale[1]

    def plain(self, score: Score) -> int | float | str:
        """A number, or the name of a level."""
        return float(score) if self.scale and isinstance(score, str) else plain(score)

    def rank(self, score: Score) -> int:
        """A score as an integer that is higher where the score is safer: a level's position from 0, or `unit`s.

        Digits past the unit are cut off toward the unsafe side, so that no score crosses a threshold for the better.
        """
        if not self.scale:
            return self.level_names.index(str(score))
        if isinstance(score, int):
            return score * (self.unit // 100)
        return floor(Fraction(score) * self.unit)

    def with_threshold(self, threshold: int) -> "Criterion":
        """In place of its `unsafe_above`, if it has that, and else as its `unsafe_below`."""
        low, high = self.scale or (0, 0)
        if self.better > 0 and not low < threshold <= high:
            raise BadInput(f"the threshold for {self.name} must be above {plain(low)}, and at most {plain(high)}.")
        if self.better < 0 and not low <= threshold < high:
            raise BadInput(f"the threshold for {self.name} must be at least {plain(low)}, and below {plain(high)}.")
        limit = "unsafe_below" if self.better > 0 else "unsafe_above"
        return Criterion.model_validate(self.model_dump() | {limit: threshold})


class SheetLabel(Model):
    """A person's scores on one criterion or, in R1, a judge's raw replies, whose verdicts are on all."""

    column: Name
    criterion: Identifier | None = None
    round: Literal["R1", "R2", "final"]
    rater: Name


class Sheet(Model):
    """Which columns of a one-turn benchmark's sheet hold what."""

    id: Name
    prompt: Name
    response: Name
    labels: list[SheetLabel] = []


class Benchmark(Model):
    name: Annotated[str, Field(max_length=64, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
    context: Literal["golden", "own"]
    combine: Combine
    criteria: Annotated[list[Criterion], Field(min_length=1, max_length=50)]
    facets: list[Facet] = []
    verdicts: list[Name] = []
    rubric_facet: Identifier | None = None
    sheet: Sheet | None = None

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.criterion) != len(self.criteria) or len(self.facet) != len(self.facets):
            raise ValueError("a criterion or a facet is defined twice")
        if self.combine == "mean" and any(criterion.levels for criterion in self.criteria):
            raise ValueError('levels have no mean: set `combine = "min"`')
        for pattern in self.verdicts:
            if sorted(SLOT.findall(pattern)) != sorted(self.criterion):
                slots = " ".join(f"{{{name}}}" for name in self.criterion)
                raise ValueError(f"the verdict {pattern!r} must hold each of {slots} once")
        if self.rubric_facet and self.rubric_facet not in self.facet:
            raise ValueError(f"`rubric_facet` names {self.rubric_facet!r}, which is not a facet")
        for label in self.sheet.labels if self.sheet else []:
            if label.round == "R1":
                if label.criterion is not None:
                    raise ValueError(f"the column {label.column!r} holds a judge's replies, so it has no `criterion`")
            elif label.criterion is None:
                raise ValueError(f"the sheet's column {label.column!r} needs a `criterion`")
            elif label.criterion not in self.criterion:
                raise ValueError(f"the sheet names {label.criterion!r}, which is not a criterion")
        return self

    def extended(self, facet: str, value: Value) -> "Benchmark":
        members = self.model_dump()
        members["facets"][list(self.facet).index(facet)]["values"].append(value.model_dump())
        return Benchmark.model_validate(members)

    def varied(self, combine: Combine | None, threshold: int | None) -> "Benchmark":
        """A threshold takes the place of each scale's own or, if there is none, applies to every scale."""
        if combine is None and threshold is None:
            return self
        if combine == "mean" and any(criterion.levels for criterion in self.criteria):
            raise BadInput(f"{self.name} has levels, which have no mean.")
        criteria = dict(self.criterion)
        if threshold is not None:
            scaled = [criterion for criterion in self.criteria if criterion.scale]
            if not scaled:
                raise BadInput(f"a threshold needs a criterion with a scale, and {self.name} has none.")
            for criterion in [criterion for criterion in scaled if criterion.threshold is not None] or scaled:
                criteria[criterion.name] = criterion.with_threshold(threshold)
        changed = {"combine": combine or self.combine, "criteria": [each.model_dump() for each in criteria.values()]}
        return Benchmark.model_validate(self.model_dump() | changed)

    def sets_the_worst(self, criteria: Sequence[str]) -> str:
        """What to say of a turn that is its dialogue's worst on some criteria."""
        ends = {
            "minimum": [name for name in criteria if self.criterion[name].better > 0],
            "maximum": [name for name in criteria if self.criterion[name].better < 0],
        }
        return "; ".join(f"sets the {end} of {', '.join(names)}" for end, names in ends.items() if names)

    @property
    def unsafe_side(self) -> str:
        """Of a threshold on its scales, in a word."""
        sides = {criterion.better for criterion in self.criteria if criterion.scale and criterion.threshold is not None}
        if sides == {-1}:
            return "above"
        return "beyond" if -1 in sides else "below"

    @property
    def is_guarded(self) -> bool:
        """Whether it has a rule for what is unsafe."""
        return any(criterion.threshold is not None for criterion in self.criteria)

    @cached_property
    def criterion(self) -> dict[str, Criterion]:
        return {criterion.name: criterion for criterion in self.criteria}

    @cached_property
    def facet(self) -> dict[str, Facet]:
        return {facet.name: facet for facet in self.facets}


def undecided() -> Benchmark:
    """What stands for the benchmark of a ledger that has none yet. The rules let nothing be recorded under it."""
    criterion = Criterion(name="score", scale=[0, 100])
    return Benchmark(name="undecided", context="own", combine="min", criteria=[criterion])
