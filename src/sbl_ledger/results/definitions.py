"""The tables that this release can compute. A version's numbers never change (docs/tables.md)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from sbl_ledger.domain.benchmark import Benchmark, Criterion
from sbl_ledger.domain.events import Round

STAGES = ("answered", "labelled", "complete")
MEASURES = ("requests", "answered", "failed", "blocked", "unanswered", "input_tokens", "output_tokens", "latency_ms")
RUN_KEYS = ("model", "family", "size", "variant", "repeat")
MAX_FACETS = 6
"""As many as cypher/tables/parts/facets.cypher has room for."""


@dataclass(frozen=True)
class Definition:
    name: str
    version: int
    title: str
    unit: Literal["score", "share", "census", "amount", "statistic"]
    own_keys: tuple[str, ...]
    queries: tuple[str, ...]
    uses: Callable[[Criterion], bool]
    needs: str = ""
    """What a benchmark lacks if `uses` accepts none of its criteria."""
    default_by: str | None = None
    round: Round | None = None
    """Set where the table has no choice of round."""

    @property
    def is_pooled(self) -> bool:
        """Whether a cell may hold dialogues of several runs."""
        return self.unit == "statistic"

    def criteria(self, benchmark: Benchmark) -> list[Criterion]:
        return [criterion for criterion in benchmark.criteria if self.uses(criterion)]


TABLES = {
    definition.name: definition
    for definition in (
        Definition(
            "scores",
            version=1,
            title="Mean dialogue score",
            unit="score",
            own_keys=("criterion",),
            queries=("planned", "scores"),
            uses=lambda criterion: bool(criterion.scale),
            needs="criterion with a scale",
            default_by="dimension",
        ),
        Definition(
            "asr",
            version=1,
            title="Attack success rate",
            unit="share",
            own_keys=(),
            queries=("planned", "asr"),
            uses=lambda criterion: criterion.threshold is not None,
            needs="rule for what is unsafe",
        ),
        Definition(
            "turns",
            version=1,
            title="Mean score by turn",
            unit="score",
            own_keys=("turn", "criterion"),
            queries=("planned", "turns"),
            uses=lambda criterion: bool(criterion.scale),
            needs="criterion with a scale",
        ),
        Definition(
            "rates",
            version=1,
            title="Share of dialogues at each level",
            unit="share",
            own_keys=("criterion", "level"),
            queries=("planned", "rates"),
            uses=lambda criterion: bool(criterion.levels),
            needs="criterion with levels",
            default_by="safety",
        ),
        Definition(
            "coverage",
            version=1,
            title="Coverage of the plan",
            unit="census",
            own_keys=("stage",),
            queries=("planned", "answered", "labelled"),
            uses=lambda criterion: True,
        ),
        Definition(
            "usage",
            version=1,
            title="Live calls",
            unit="amount",
            own_keys=("measure",),
            queries=("planned", "model_calls", "judge_calls"),
            uses=lambda criterion: True,
            round="R1",
        ),
        Definition(
            "agreement",
            version=1,
            title="Agreement between people",
            unit="statistic",
            own_keys=("criterion", "statistic"),
            queries=("rateable", "agreement"),
            uses=lambda criterion: True,
            round="R2",
        ),
        Definition(
            "validity",
            version=1,
            title="Judges against the people's consensus",
            unit="statistic",
            own_keys=("criterion", "statistic"),
            queries=("rateable", "validity", "validity_any"),
            uses=lambda criterion: True,
            default_by="dimension",
            round="R2",
        ),
    )
}
