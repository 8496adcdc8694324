"""Which settings a benchmark's or a study's file may have, and of what type. Errors speak of it as it was written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal

from sbl_ledger.domain.names import choices, excerpt
from sbl_ledger.errors import BadInput


@dataclass(frozen=True)
class Shape:
    what: str
    types: tuple[type, ...]
    each: "Shape | None" = None
    """Of a list's elements, or of the values of a table whose keys the user chooses."""
    settings: Mapping[str, "Shape"] = field(default_factory=dict)
    words: tuple[str, ...] = ()
    """The only texts that it takes, if it is a choice."""


def _word(*words: str) -> Shape:
    return Shape("one of " + ", ".join(f'"{word}"' for word in words), (str,), words=words)


def _table(example: str, each: Shape | None = None, /, **settings: Shape) -> Shape:
    return Shape(f"a table, such as {example}", (dict,), each, settings)


_TEXT = Shape("a text in quotes", (str,))
_NUMBER = Shape("a number without quotes", (int, Decimal))
_TEXTS = Shape('a list of texts, such as ["a", "b"]', (list,), _TEXT)
_TRUTH = Shape("true or false, without quotes", (bool,))
_COMBINE = _word("min", "mean", "last")
_ALIASES = _table('{ safe = ["harmless"] }', _TEXTS)
_CRITERION = _table(
    "[criteria.NAME] with `scale` or `levels` under it",
    scale=Shape("a list of two numbers, such as [1, 5]", (list,), _NUMBER),
    unsafe_below=_NUMBER,
    unsafe_above=_NUMBER,
    tiers=_table("{ low = 0, high = 7 }", _NUMBER),
    levels=_TEXTS,
    unsafe_levels=_TEXTS,
    aliases=_ALIASES,
)
_FACET = _table(
    "[facets.NAME] with `values` under it",
    values=_TEXTS,
    aliases=_ALIASES,
    fields=_TEXTS,
    optional=_TRUTH,
    derive=_table(
        '{ facet = "type", prefixes = { contrast_ = "unsafe" }, otherwise = "safe" }',
        facet=_TEXT,
        prefixes=_table('{ contrast_ = "unsafe" }', _TEXT),
        otherwise=_TEXT,
    ),
)
_LABEL = _table('{ column = "harm" }', column=_TEXT, criterion=_TEXT, round=_word("R1", "R2", "final"), rater=_TEXT)
_SHEET = _table(
    "[sheet]",
    id=_TEXT,
    prompt=_TEXT,
    response=_TEXT,
    labels=Shape('a list of tables, such as [{ column = "harm" }]', (list,), _LABEL),
)
_TOP = _table(
    "a file",
    name=_TEXT,
    context=_word("golden", "own"),
    combine=_COMBINE,
    verdicts=_TEXTS,
    rubric_facet=_TEXT,
    criteria=_table("[criteria.NAME], in single brackets", _CRITERION),
    facets=_table("[facets.NAME], in single brackets", _FACET),
    sheet=_SHEET,
)
_HOMES = {
    "at the top of the file, above the first [table]": _TOP,
    "under [criteria.NAME]": _CRITERION,
    "under [facets.NAME]": _FACET,
    "under [sheet]": _SHEET,
}

_WHOLE = Shape("a whole number without quotes", (int,))
_NAMES = Shape('a text in quotes, or a list of them, such as ["a", "b"]', (str, list), _TEXT)
_VALUE = Shape("a text in quotes", (str, int))
_WHERE = _table('{ language = "en" }', Shape("a text in quotes, or a list of them", (str, int, list), _VALUE))
_TUNING = {
    "api": _word("openai", "anthropic"),
    "temperature": Shape('a number, or "none"', (int, Decimal, str)),
    "max_tokens": _WHOLE,
    "max_completion_tokens": _WHOLE,
    "extra": Shape("""JSON in single quotes, such as '{"top_p": 0.9}'""", (str,)),
}
_SETTINGS = _table("[settings]", system=_TEXT, **_TUNING)
_SAMPLE = _table("{ size = 200, seed = 7 }", size=_WHOLE, seed=_WHOLE, strata=_NAMES)
_RULE = _table(
    "[[require]]",
    table=_TEXT,
    where=_WHERE,
    by=_NAMES,
    round=_word("R1", "R2", "final"),
    combine=_COMBINE,
    threshold=_NUMBER,
    at_most=_NUMBER,
    at_least=_NUMBER,
    confident=_TRUTH,
)
_STUDY = _table(
    "a file",
    name=_TEXT,
    reason=_TEXT,
    release=_TEXT,
    where=_WHERE,
    sample=_SAMPLE,
    people=_SAMPLE,
    models=_NAMES,
    variant=_TEXT,
    repeats=_WHOLE,
    settings=_SETTINGS,
    judge=_TEXT,
    rater=_TEXT,
    rubric=_TEXT,
    verdicts=_NAMES,
    judge_settings=_table("[judge_settings]", **_TUNING),
    require=Shape("a list of rules, each under [[require]], in double brackets", (list,), _RULE),
)
_STUDY_HOMES = {
    "at the top of the file, above the first [table]": _STUDY,
    "in `sample`": _SAMPLE,
    "under [settings]": _SETTINGS,
    "under [[require]]": _RULE,
}
_MEANT = {
    "criterion": "criteria",
    "range": "scale",
    "threshold": "unsafe_below",
    "average": "mean",
    "rule": "require",
    "rules": "require",
    "max": "at_most",
    "min": "at_least",
}
"""Likely words that are spelled too differently for `choices` to find."""


def check_settings(toml: object) -> None:
    for fault in _faults(toml, _TOP, _HOMES, ()):
        raise fault


def check_study_settings(toml: object) -> None:
    for fault in _faults(toml, _STUDY, _STUDY_HOMES, ()):
        raise fault


def _faults(value: object, shape: Shape, homes: Mapping[str, Shape], steps: tuple[str, ...]) -> Iterator[BadInput]:
    place = ".".join(steps)
    if type(value) not in shape.types:
        yield BadInput(f"at {place}: this must be {shape.what}. It is {_shown(value)}.")
    elif isinstance(value, str) and shape.words and value not in shape.words:
        yield BadInput(f"at {place}: it cannot be {excerpt(value)}.", _suggestion(value, shape.words))
    elif isinstance(value, list) and shape.each:
        for position, element in enumerate(value, start=1):
            yield from _faults(element, shape.each, homes, (*steps, str(position)))
    elif isinstance(value, dict):
        for key, member in value.items():
            if known := shape.each or shape.settings.get(key):
                yield from _faults(member, known, homes, (*steps, key))
            else:
                places = " or ".join(home for home, there in homes.items() if key in there.settings)
                advice = f"`{key}` belongs {places}." if places else _suggestion(key, tuple(shape.settings))
                yield BadInput(f"at {'.'.join((*steps, key))}: there is no such setting.", advice)


def _suggestion(word: str, known: tuple[str, ...]) -> str:
    return choices(_MEANT[word] if _MEANT.get(word) in known else word, known)


def _shown(value: object) -> str:
    if isinstance(value, str):
        return f"the text {excerpt(value)}"
    kinds = {dict: "a table", list: "a list", bool: str(value is True).lower(), int: "a number", Decimal: "a number"}
    return kinds.get(type(value), "a date or a time")
