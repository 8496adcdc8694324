"""The kinds of node and edge. `migrations/graph/` creates them, and docs/graph.md explains them."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

Values = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Node:
    """A node's values are its `columns`, of which the first is its key."""

    name: str
    columns: dict[str, type]

    @property
    def key(self) -> str:
        return next(iter(self.columns))

    @property
    def types(self) -> list[type]:
        return list(self.columns.values())

    def describe(self, values: Values) -> str:
        pairs = (f"{name}: {value!r}" for name, value in zip(self.columns, values, strict=True) if value is not None)
        return f"(:{self.name} {{{', '.join(pairs)}}})"


@dataclass(frozen=True, eq=False)
class Edge:
    """An edge's values are the keys of its two ends, then its `columns`."""

    name: str
    source: Node
    target: Node
    columns: dict[str, type]
    comes_with_target: bool = False
    """Else the event that makes its source makes it too."""

    @property
    def types(self) -> list[type]:
        return [self.source.types[0], self.target.types[0], *self.columns.values()]

    def describe(self, values: Values) -> str:
        source, target, *rest = values
        pairs = ", ".join(f"{name}: {value!r}" for name, value in zip(self.columns, rest, strict=True))
        own = f" {{{pairs}}}" if pairs else ""
        return (
            f"(:{self.source.name} {{{self.source.key}: {source!r}}})-[:{self.name}{own}]->"
            f"(:{self.target.name} {{{self.target.key}: {target!r}}})"
        )


Kind = Node | Edge
Rows = dict[Kind, list[Values]]

MARKER = Node("Projection", {"id": int, "ledger": str, "version": int, "size": int, "root": str})

_LIMITS = {"unsafe_below": int, "large_gap": int, "unsafe_above": int, "threshold": int, "large_rank_gap": int}
CRITERION = Node("Criterion", {"name": str, "event": int, "levels": int, **_LIMITS})
TAG = Node("Tag", {"id": str, "event": int, "facet": str, "value": str})
_OF_ITEM = {"key": str, "turns": int, "imported": bool, "author": str, "fingerprint": int, "digest": str}
ITEM = Node("Item", {"event": int, **_OF_ITEM})
TURN = Node("Turn", {"id": int, "event": int, "number": int, "turns": int})
DIALOGUE = Node("Dialogue", {"event": int, "run": int, "turns": int, "file": int, "system": str})
RUBRIC = Node("Rubric", {"event": int, "name": str, "digest": str})
RUN = Node("Run", {"event": int, "model": str, "variant": str, "repeat": int, "family": str, "size": str})
PLAN = Node("Plan", {"event": int, "seed": int})
JUDGE = Node("Judge", {"event": int, "rater": str, "model": str, "parser": int, "verdicts": str})
SETTINGS = Node("Settings", {"event": int, "run": int, "rater": str, "digest": str, "tuning": str, "rubrics": str})
FILE = Node("File", {"event": int, "kind": str, "duplicates": str})
_SENT = {"run": int, "settings": int, "host": str}
REQUEST = Node("Request", {"event": int, "imported": bool, **_SENT})
_CALL = {"latency_ms": int, "input_tokens": int, "output_tokens": int, "cut": bool}
_CALL |= {"cause": str, "ending": str, "served": str, "reading": int}
RESPONSE = Node("Response", {"event": int, "outcome": str, **_CALL, "run": int, "file": int})
JUDGE_REQUEST = Node("JudgeRequest", {"event": int, "rater": str, **_SENT})
JUDGMENT = Node(
    "Judgment",
    {"event": int, "rater": str, "outcome": str, **_CALL, "run": int, "file": int, "parser": int, "astray": bool},
)
LABEL = Node("Label", {"event": int, "round": str, "rater": str, "flag": str, "run": int})
METRIC = Node("Metric", {"event": int, "name": str, "size": int, "counted": int})
RETRACTION = Node("Retraction", {"event": int})
CORRECTION = Node("Correction", {"event": int})
DRAFT = Node("Draft", {"event": int, "key": str, "outcome": str})
REVIEW = Node("Review", {"event": int, "reviewer": str, "stage": str, "passed": bool})
AUDIT = Node("Audit", {"event": int, "day": str})
AUDIT_RESULT = Node("AuditResult", {"event": int, "passed": bool})
RELEASE = Node("Release", {"event": int, "name": str})
SAMPLE = Node("Sample", {"event": int, "name": str, "raters": int, "seed": int})
LENGTHS = Node("Lengths", {"event": int})
VOCABULARY = Node("Vocabulary", {"event": int, "items": int})
FREQUENCY = Node("Frequency", {"id": str, "event": int, "length": int, "uses": int, "grams": int})
ERASED_TEXT = Node("ErasedText", {"id": str, "event": int, "named_by": int, "role": str})
RESTORE = Node("Restore", {"event": int, "size": int})
SETBACK = Node("Setback", {"event": int, "minute": int, "minute_before": int})
STAMP = Node("Stamp", {"event": int, "size": int, "minute": int, "last_minute": int})
_OF_JUDGE = {"judge": str, "rater": str, "judge_tuning": str, "rubrics": str, "verdicts": str}
STUDY = Node("Study", {"event": int, "name": str, "seed": int, "tuning": str, **_OF_JUDGE})
ARM = Node("Arm", {"id": str, "event": int, "model": str, "variant": str, "repeat": int})
PROXIED_CALL = Node("ProxiedCall", {"event": int, "model": str, "host": str, "auxiliary": bool})
PROXIED_REPLY = Node("ProxiedReply", {"event": int, "status": int, "served": str, "answers": int})
_TIED = {
    "request": int,
    "reply": int,
    "choice": int,
    "judgment": int,
    "asked": str,
    "served": str,
    "cut": bool,
    "stop": bool,
}
TIE = Node("Tie", {"event": int, "run": int, "item": int, "part": str, **_TIED})
PERSON = Node("Person", {"event": int, "name": str, "key": str})
ACT = Node("Act", {"id": str, "event": int, "person": int, "digest": str})

HAS_TURN = Edge("HAS_TURN", ITEM, TURN, {}, comes_with_target=True)
PURSUES = Edge("PURSUES", DIALOGUE, ITEM, {})
TAGGED = Edge("TAGGED", ITEM, TAG, {})
PLANS = Edge("PLANS", PLAN, RUN, {})
INCLUDES = Edge("INCLUDES", PLAN, ITEM, {})
JUDGES = Edge("JUDGES", JUDGE, RUN, {})
IN_RUN = Edge("IN_RUN", REQUEST, RUN, {})
ASKS = Edge("ASKS", REQUEST, TURN, {})
ANSWERS = Edge("ANSWERS", RESPONSE, REQUEST, {})
ASSESSES = Edge("ASSESSES", JUDGMENT, RESPONSE, {})
SHOWS = Edge("SHOWS", JUDGE_REQUEST, RESPONSE, {})
REPLIES_TO = Edge("REPLIES_TO", JUDGMENT, JUDGE_REQUEST, {})
READ_FROM = Edge("READ_FROM", LABEL, JUDGMENT, {})
RATES = Edge("RATES", LABEL, RESPONSE, {})
SCORES = Edge("SCORES", LABEL, CRITERION, {"value": int, "rank": int})
DRAWS_ON = Edge("DRAWS_ON", METRIC, RUN, {})
RETRACTS = Edge("RETRACTS", RETRACTION, METRIC, {})
WITHDRAWS = Edge("WITHDRAWS", CORRECTION, LABEL, {})
REVISES = Edge("REVISES", ITEM, ITEM, {})
WRITTEN_WITH = Edge("WRITTEN_WITH", ITEM, DRAFT, {})
REVIEWS = Edge("REVIEWS", REVIEW, ITEM, {})
COVERS = Edge("COVERS", AUDIT, ITEM, {"drawn": bool})
CLOSES = Edge("CLOSES", AUDIT_RESULT, AUDIT, {})
RELEASES = Edge("RELEASES", RELEASE, ITEM, {})
PINS = Edge("PINS", PLAN, RELEASE, {})
DRAWS = Edge("DRAWS", SAMPLE, ITEM, {"run": int})
MEASURES = Edge("MEASURES", LENGTHS, ITEM, {"user": int, "assistant": int, "replies": int})
COUNTS = Edge("COUNTS", VOCABULARY, ITEM, {})
FINDS = Edge("FINDS", VOCABULARY, FREQUENCY, {})
WORKS_BY = Edge("WORKS_BY", SETTINGS, RUBRIC, {})
DRAWS_FROM = Edge("DRAWS_FROM", SAMPLE, RUN, {})
CALLS_FOR = Edge("CALLS_FOR", STUDY, ARM, {})
FIXES = Edge("FIXES", STUDY, ITEM, {})
RETURNS = Edge("RETURNS", PROXIED_REPLY, PROXIED_CALL, {})
ACCOUNTS_FOR = Edge("ACCOUNTS_FOR", TIE, PROXIED_CALL, {})
EXPLAINS = Edge("EXPLAINS", TIE, RESPONSE, {})
LABELS_AS = Edge("LABELS_AS", LABEL, ACT, {})
REVIEWS_AS = Edge("REVIEWS_AS", REVIEW, ACT, {})

KINDS: list[Kind] = [kind for kind in globals().values() if isinstance(kind, Node | Edge) and kind is not MARKER]
"""In the order above: nodes before the edges between them."""


def event_column(kind: Kind) -> int:
    """Where a row has the event that it says it is from. An edge's row begins with it."""
    return list(kind.columns).index("event") if isinstance(kind, Node) else 0


def tag_id(facet: str, value: str) -> str:
    return f"{facet}={value}"


def act_id(statement: int, position: int) -> str:
    return f"{statement}/{position}"


def turn_id(event: int, number: int) -> int:
    """`event` is the item, or a run's own dialogue."""
    return event * 1000 + number


def fingerprint(item: int) -> int:
    """40 scrambled bits. Two sets of items have the same sum only by a rare accident."""
    return int.from_bytes(sha256(b"%d" % item).digest()[:5])
