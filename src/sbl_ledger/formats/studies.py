"""A study's TOML file (docs/studies.md), as it was written. Its names are not yet held against a ledger."""

from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, get_args

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Combine
from sbl_ledger.domain.events.studies import MAX_MODELS, MAX_REPEATS, MAX_REQUIREMENTS
from sbl_ledger.domain.names import excerpt, lookup
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.settings import check_study_settings
from sbl_ledger.formats.toml import read_toml

_LARGEST = 10**15
_MOST_DECIMALS = 20


@dataclass(frozen=True)
class WrittenRule:
    table: ev.BoundedTable
    where: dict[str, list[str]]
    by: list[str]
    round: ev.Round | None
    combine: Combine | None
    threshold: Decimal | None
    at_most: str | None
    at_least: str | None
    confident: bool


@dataclass(frozen=True)
class WrittenSample:
    size: int
    seed: int
    strata: list[str] | None


@dataclass(frozen=True)
class WrittenStudy:
    path: Path
    sha256: str
    name: str
    reason: str | None
    release: str | None
    where: dict[str, list[str]]
    sample: WrittenSample | None
    people: WrittenSample | None
    models: list[str]
    variant: str
    repeats: int
    settings: dict[str, Any] | None
    """By the names of the flags, and with their values."""
    judge: str | None
    rater: str | None
    rubric: str | None
    verdicts: list[str]
    judge_settings: dict[str, Any] | None
    require: list[WrittenRule]


def read_study(file: InputFile) -> WrittenStudy:
    return read_toml(file, partial(_define, file))


def _define(file: InputFile, toml: dict[str, Any]) -> WrittenStudy:
    check_study_settings(toml)
    _need(toml, "name", "name", 'Add name = "my-study" at the top of the file.')
    _need(toml, "models", "models", 'Add models = ["my-model"] at the top of the file.')
    _need(toml, "require", "require", 'Add a rule: a line [[require]], and under it table = "asr" and at_most = 0.05.')
    for setting in ("rater", "rubric", "verdicts", "judge_settings"):
        if setting in toml and "judge" not in toml:
            raise BadInput(f"at {setting}: this is about the judge, and the study names none.", 'Add judge = "NAME".')
    for setting, most in (("models", MAX_MODELS), ("require", MAX_REQUIREMENTS), ("verdicts", 20)):
        if len(_each(toml.get(setting, []))) > most:
            raise BadInput(f"at {setting}: there may be at most {most}.")
    return WrittenStudy(
        path=file.path,
        sha256=file.sha256,
        name=toml["name"],
        reason=toml.get("reason", "").strip() or None,
        release=toml.get("release"),
        where=_filters(toml.get("where", {}), "where"),
        sample=_sample(toml, "sample", "items"),
        people=_sample(toml, "people", "dialogues"),
        models=_each(toml["models"]),
        variant=toml.get("variant", ev.DEFAULT_VARIANT),
        repeats=_count(toml.get("repeats", 1), "repeats", most=MAX_REPEATS),
        settings=_settings(toml, "settings"),
        judge=toml.get("judge"),
        rater=toml.get("rater"),
        rubric=toml.get("rubric"),
        verdicts=_each(toml.get("verdicts", [])),
        judge_settings=_settings(toml, "judge_settings"),
        require=[_rule(rule, f"require.{number}") for number, rule in enumerate(toml["require"], start=1)],
    )


def _need(table: dict[str, Any], setting: str, place: str, advice: str) -> None:
    if table.get(setting, []) == []:
        raise BadInput(f"at {place}: this setting is required.", advice)


def _each(value: Any) -> list[str]:
    return [str(each) for each in value] if isinstance(value, list) else [str(value)]


def _filters(where: dict[str, Any], place: str) -> dict[str, list[str]]:
    for key, values in where.items():
        if values == []:
            raise BadInput(f"at {place}.{key}: the list is empty, so nothing could match.")
    return {key: _each(values) for key, values in where.items()}


def _count(number: int, place: str, least: int = 1, most: int = _LARGEST) -> int:
    if not least <= number <= most:
        raise BadInput(f"at {place}: {excerpt(number)} is not from {least} to {most:,}.")
    return number


def _sample(toml: dict[str, Any], place: str, what: str) -> WrittenSample | None:
    if place not in toml:
        return None
    sample = toml[place]
    _need(sample, "size", f"{place}.size", f"Say how many {what} are drawn, as in size = 200.")
    return WrittenSample(
        size=_count(sample["size"], f"{place}.size"),
        seed=_count(sample.get("seed", 0), f"{place}.seed", least=0),
        strata=_each(sample["strata"]) if "strata" in sample else None,
    )


def _settings(toml: dict[str, Any], place: str) -> dict[str, Any] | None:
    if place not in toml:
        return None
    settings = dict(toml[place])
    for limit in settings.keys() & {"max_tokens", "max_completion_tokens"}:
        _count(settings[limit], f"{place}.{limit}")
    if "temperature" in settings:
        settings["temperature"] = str(settings["temperature"])
    return settings


def _rule(rule: dict[str, Any], place: str) -> WrittenRule:
    tables = get_args(ev.BoundedTable)
    _need(rule, "table", f"{place}.table", f"Choose from: {', '.join(tables)}.")
    table: Any = lookup(rule["table"], tables)
    if table is None:
        raise BadInput(
            f"at {place}.table: a rule cannot be about {excerpt(rule['table'])}.",
            f"Choose from: {', '.join(tables)}. Only for these is it known what missing dialogues could change.",
        )
    return WrittenRule(
        table=table,
        where=_filters(rule.get("where", {}), f"{place}.where"),
        by=_each(rule.get("by", [])),
        round=rule.get("round"),
        combine=rule.get("combine"),
        threshold=Decimal(rule["threshold"]) if "threshold" in rule else None,
        at_most=_limit(rule.get("at_most"), f"{place}.at_most"),
        at_least=_limit(rule.get("at_least"), f"{place}.at_least"),
        confident=rule.get("confident", False),
    )


def _limit(written: int | Decimal | None, place: str) -> str | None:
    """Its digits, with no zero to spare."""
    if written is None:
        return None
    number = Decimal(written)
    if not number.is_finite() or abs(number) > 1000 or number != round(number, _MOST_DECIMALS):
        raise BadInput(
            f"at {place}: {excerpt(number)} is not a number from -1000 to 1000, with at most {_MOST_DECIMALS} decimals."
        )
    return f"{number.normalize():f}" if number else "0"
