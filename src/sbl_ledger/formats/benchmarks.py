"""A benchmark's TOML file (docs/benchmarks.md), read into the form that the ledger records."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sbl_ledger import resources
from sbl_ledger.domain.benchmark import LABEL_COLUMNS, RESERVED, Benchmark, Value, hundredths
from sbl_ledger.domain.names import choices, excerpt, fold, lookup
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.inspect_tasks import implied_benchmark
from sbl_ledger.reporting import Reporter

MAX_DEFINITION = 1 << 20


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
    if path.suffix.lower() in (".eval", ".json"):
        return implied_benchmark([InputFile(path, reporter)])
    text = InputFile(path, reporter).text(MAX_DEFINITION)
    try:
        return _define(tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"), parse_float=Decimal))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path}: this is not TOML: {error}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{path}: it is nested too deeply, or holds a number that is too long.") from None
    except BadInput as error:
        raise BadInput(f"{path}, {error.message}", error.advice) from None


def _define(toml: dict[str, Any]) -> Benchmark:
    definition = {"context": "golden", "combine": "min", **toml}
    definition["criteria"] = [_criterion(*entry) for entry in _tables(toml, "criteria")]
    definition["facets"] = [_facet(*entry) for entry in _tables(toml, "facets")]
    if "sheet" in toml:
        definition["sheet"] = _sheet(_table(toml["sheet"], "sheet"), definition["criteria"])
    try:
        benchmark = Benchmark.model_validate(definition)
    except ValidationError as error:
        raise _explain(error, definition) from None
    _check_usable(benchmark)
    return benchmark


def _table(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadInput(f"at {place}: this must be a table.")
    return dict(value)


def _tables(toml: dict[str, Any], section: str) -> list[tuple[str, dict[str, Any]]]:
    return [
        (name, _table(value, f"{section}.{name}")) for name, value in _table(toml.get(section, {}), section).items()
    ]


def _with_aliases(table: dict[str, Any], member: str, place: str) -> dict[str, Any]:
    aliases = _table(table.pop("aliases", {}), f"{place}.aliases")
    names = table.get(member, [])
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise BadInput(f"at {place}.{member}: this must be a list of texts.")
    for name in aliases.keys() - set(names):
        raise BadInput(f"at {place}.aliases: {excerpt(name)} is not one of the {member}.", choices(name, names))
    return {**table, member: [{"name": name, "aliases": aliases.get(name, [])} for name in names]}


def _hundredths(value: object, place: str) -> int:
    is_number = type(value) is int or isinstance(value, Decimal)
    if not is_number or (score := hundredths(Decimal(str(value)))) is None or abs(score) > 100_000:
        raise BadInput(f"at {place}: {excerpt(value)} is not a number from -1000 to 1000, in hundredths at most.")
    return score


def _criterion(name: str, table: dict[str, Any]) -> dict[str, Any]:
    place = f"criteria.{name}"
    if isinstance(table.get("scale"), list):
        table["scale"] = [_hundredths(end, f"{place}.scale") for end in table["scale"]]
    if "unsafe_below" in table:
        table["unsafe_below"] = _hundredths(table["unsafe_below"], f"{place}.unsafe_below")
    if "tiers" in table:
        tiers = _table(table["tiers"], f"{place}.tiers").items()
        table["tiers"] = [{"name": tier, "lowest": _hundredths(lowest, f"{place}.tiers")} for tier, lowest in tiers]
    return {**_with_aliases(table, "levels", place), "name": name}


def _facet(name: str, table: dict[str, Any]) -> dict[str, Any]:
    place = f"facets.{name}"
    if "derive" in table:
        derive = _table(table["derive"], f"{place}.derive")
        prefixes = _table(derive.get("prefixes"), f"{place}.derive.prefixes").items()
        table["derive"] = {**derive, "prefixes": [{"prefix": start, "value": value} for start, value in prefixes]}
    return {**_with_aliases(table, "values", place), "name": name}


def _sheet(table: dict[str, Any], criteria: list[dict[str, Any]]) -> dict[str, Any]:
    if isinstance(table.get("labels"), list):
        only = {"criterion": criteria[0]["name"]} if len(criteria) == 1 else {}
        labels = [_table(label, "sheet.labels") for label in table["labels"]]
        table["labels"] = [{"rater": label.get("column"), "round": "R2", **only, **label} for label in labels]
    return table


def _explain(error: ValidationError, definition: dict[str, Any]) -> BadInput:
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    steps = list(first["loc"])
    if len(steps) > 1 and steps[0] in ("criteria", "facets"):
        steps[1] = definition[str(steps[0])][steps[1]]["name"]
    place = ".".join(str(step + 1 if isinstance(step, int) else step) for step in steps) or "the top level"
    cause = {
        "extra_forbidden": "there is no such setting",
        "missing": "this setting is required",
        "string_pattern_mismatch": "a name has no control character; that of a criterion or a facet has only "
        "a-z, 0-9 and _; that of the benchmark has only letters, digits and . _ -",
    }.get(first["type"], first["msg"].removeprefix("Value error, "))
    return BadInput(f"at {place}: {cause}.", "docs/benchmarks.md lists every setting.")


def _check_usable(benchmark: Benchmark) -> None:
    """What only matters when files are read, and so is not asked again of a recorded definition."""
    for criterion in benchmark.criteria:
        _check_distinct(criterion.levels, f"criteria.{criterion.name}")
        if criterion.name in LABEL_COLUMNS:
            raise BadInput(f"at criteria.{criterion.name}: tables and label sheets use this name themselves.")
    for position, facet in enumerate(benchmark.facets):
        place = f"facets.{facet.name}"
        _check_distinct(facet.values, place)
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


def _check_distinct(values: list[Value], place: str) -> None:
    owners: dict[str, Value] = {}
    for value in values:
        for spelling in (value.name, *value.aliases):
            if owners.setdefault(fold(spelling), value) is not value:
                raise BadInput(f"at {place}: {excerpt(spelling)} is the spelling of two values.")
