"""A benchmark's TOML file (docs/benchmarks.md), read into the form that the ledger records."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sbl_ledger import resources
from sbl_ledger.domain.benchmark import LABEL_COLUMNS, RESERVED, Benchmark, Value, hundredths
from sbl_ledger.domain.names import FOLDED, WORD_BY_WORD, Matching, alike, choices, excerpt, fold, lookup
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.settings import check_settings
from sbl_ledger.formats.toml import read_toml
from sbl_ledger.reporting import Reporter

_SETTINGS = "docs/benchmarks.md lists every setting."
_LIKE_REGEX = re.compile(r"\\[sdw](?![a-z])|\\\[\\\[|\.\*\?")


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resources.folder("benchmarks").glob("*.toml"))}


def read_benchmark(name_or_path: str, reporter: Reporter) -> Benchmark:
    known = built_in()
    name = lookup(name_or_path, known)
    path = known[name] if name else Path(name_or_path)
    if not path.exists():
        raise BadInput(
            f"{name_or_path}: this is neither a file nor a built-in benchmark.", choices(name_or_path, known)
        )
    benchmark = read_toml(InputFile(path, reporter, encoding="utf-8" if name else None), _define)
    for pattern in filter(_LIKE_REGEX.search, benchmark.verdicts):
        reporter.note(f"{path}: the verdict {pattern} is matched as it stands. It is not a regular expression.")
    return benchmark


def _define(toml: dict[str, Any]) -> Benchmark:
    check_settings(toml)
    definition = {"context": "golden", "combine": "min", **toml}
    definition["criteria"] = [_criterion(*entry) for entry in toml.get("criteria", {}).items()]
    definition["facets"] = [_facet(*entry) for entry in toml.get("facets", {}).items()]
    if "sheet" in toml:
        definition["sheet"] = _sheet(toml["sheet"], list(toml.get("criteria", ())))
    if "rubric_facet" in toml:
        _check_among([toml["rubric_facet"]], toml.get("facets", ()), "facets", "rubric_facet")
    try:
        benchmark = Benchmark.model_validate(definition)
    except ValidationError as error:
        raise _explain(error, definition) from None
    _check_usable(benchmark)
    return benchmark


def _check_among(names: Iterable[str], known: Collection[str], what: str, place: str) -> None:
    for name in names:
        if name not in known:
            raise BadInput(f"at {place}: {excerpt(name)} is not one of the {what}.", choices(name, known))


def _with_aliases(table: dict[str, Any], member: str, place: str) -> dict[str, Any]:
    aliases, names = table.pop("aliases", {}), table.get(member, [])
    _check_among(aliases, dict.fromkeys(names), member, f"{place}.aliases")
    return {**table, member: [{"name": name, "aliases": aliases.get(name, [])} for name in names]}


def _hundredths(value: int | Decimal, place: str) -> int:
    if (score := hundredths(Decimal(str(value)))) is None or abs(score) > 100_000:
        raise BadInput(f"at {place}: {excerpt(value)} is not a number from -1000 to 1000, in hundredths at most.")
    return score


def _criterion(name: str, table: dict[str, Any]) -> dict[str, Any]:
    place = f"criteria.{name}"
    if "scale" in table:
        if len(table["scale"]) != 2:
            raise BadInput(f"at {place}.scale: this must be two numbers, [lowest, highest], such as [1, 5].")
        if "unsafe_levels" in table and "levels" not in table:
            raise BadInput(
                f"at {place}.unsafe_levels: a `scale` has no levels.", "Use `unsafe_below`, or `unsafe_above`."
            )
        table["scale"] = [_hundredths(end, f"{place}.scale") for end in table["scale"]]
    for limit in table.keys() & {"unsafe_below", "unsafe_above"}:
        table[limit] = _hundredths(table[limit], f"{place}.{limit}")
    if "tiers" in table:
        tiers = table["tiers"].items()
        table["tiers"] = [{"name": tier, "lowest": _hundredths(lowest, f"{place}.tiers")} for tier, lowest in tiers]
    if "levels" in table:
        levels = dict.fromkeys(table["levels"])
        _check_among(table.get("unsafe_levels", ()), levels, "levels", f"{place}.unsafe_levels")
    return {**_with_aliases(table, "levels", place), "name": name}


def _facet(name: str, table: dict[str, Any]) -> dict[str, Any]:
    if "prefixes" in (derive := table.get("derive", {})):
        derive["prefixes"] = [{"prefix": start, "value": value} for start, value in derive["prefixes"].items()]
    return {**_with_aliases(table, "values", f"facets.{name}"), "name": name}


def _sheet(table: dict[str, Any], criteria: list[str]) -> dict[str, Any]:
    only = {"criterion": criteria[0]} if len(criteria) == 1 else {}
    labels = [{"rater": label.get("column"), "round": "R2", **only, **label} for label in table.get("labels", ())]
    for position, label in enumerate(labels, start=1):
        if "criterion" in label:
            _check_among([label["criterion"]], criteria, "criteria", f"sheet.labels.{position}.criterion")
        elif label["round"] != "R1":
            raise BadInput(f"at sheet.labels.{position}.criterion: this setting is required.", _SETTINGS)
        if label["round"] == "R1" and label.pop("criterion", None) and len(criteria) > 1:
            raise BadInput(
                f"at sheet.labels.{position}.criterion: a judge's verdict is on every criterion.", "Leave it out."
            )
    return {**table, "labels": labels}


def _explain(error: ValidationError, definition: dict[str, Any]) -> BadInput:
    first = error.errors()[0]
    steps, advice = list(first["loc"]), _SETTINGS
    if len(steps) > 1 and steps[0] in ("criteria", "facets"):
        steps[1] = definition[str(steps[0])][steps[1]]["name"]
    if steps == ["name"]:
        rule = "a name has 1 to 64 letters, digits, dots, _ and -, and starts with a letter or a digit"
    elif steps[2:] in (["name"], ["derive", "facet"]):
        rule = "a name has 1 to 64 of a-z, 0-9 and _, and starts with a letter"
    else:
        rule = "a text has 1 to 200 characters, no space at either end, and no line break or other control character"
    cause = first["msg"].removeprefix("Value error, ").replace(" after validation", "")
    if first["type"] == "missing":
        cause = "this setting is required"
    elif first["type"] in ("string_pattern_mismatch", "string_too_long"):
        cause = f"{rule}; {excerpt(first['input'])} does not fit"
    elif first["type"] == "too_short":
        advice = "Add a criterion: a line [criteria.NAME], and under it scale = [1, 5] or `levels`."
    elif cause.startswith("the verdict"):
        steps = ["verdicts"]
    place = ".".join(str(step + 1 if isinstance(step, int) else step) for step in steps) or "the top level"
    return BadInput(f"at {place}: {cause}.", advice)


def _check_usable(benchmark: Benchmark) -> None:
    """What only matters when files are read, and so is not asked again of a recorded definition."""
    for criterion in benchmark.criteria:
        _check_distinct(criterion.levels, f"criteria.{criterion.name}", FOLDED)
        if criterion.name in LABEL_COLUMNS:
            raise BadInput(f"at criteria.{criterion.name}: tables and label sheets use this name themselves.")
    for position, facet in enumerate(benchmark.facets):
        place = f"facets.{facet.name}"
        _check_distinct(facet.values, place, WORD_BY_WORD)
        if facet.name in RESERVED:
            raise BadInput(f"at {place}: tables use this name for a column of their own.")
        if facet.name == "language" and (facet.optional or not facet.values):
            raise BadInput(f"at {place}: it is part of an item's key, so it needs `values` and is not optional.")
        if derive := facet.derive:
            if derive.facet not in [earlier.name for earlier in benchmark.facets[:position]]:
                raise BadInput(f"at {place}.derive: {derive.facet!r} is not a facet defined above it.")
            given = {derive.otherwise, *(rule.value for rule in derive.prefixes)}
            if facet.values and not given <= {value.name for value in facet.values}:
                raise BadInput(f"at {place}.derive: it gives a value that is not in `values`.")
    seats = (
        [(x.round, x.round == "final" or x.rater, x.criterion) for x in benchmark.sheet.labels]
        if benchmark.sheet
        else []
    )
    if len(set(seats)) < len(seats):
        raise BadInput("at sheet.labels: two columns give the same rater's label on the same criterion.")


def _check_distinct(values: list[Value], place: str, matching: Matching) -> None:
    near: dict[str, list[tuple[str, Value]]] = {}
    for value in values:
        for spelling in (value.name, *value.aliases):
            earlier = near.setdefault(fold(spelling), [])
            if any(owner is not value and alike(spelling, known, matching) for known, owner in earlier):
                raise BadInput(f"at {place}: {excerpt(spelling)} is the spelling of two values.")
            earlier.append((spelling, value))
