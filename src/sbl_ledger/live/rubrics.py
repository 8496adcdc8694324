"""Which rubrics a judge works by."""

import re
import tomllib
from typing import NamedTuple

from sbl_ledger import resources
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import choose
from sbl_ledger.domain.requests import PLACEHOLDER, rubric_for
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.batch import Batch

BUILT_IN = "built-in"


class _Shipped(NamedTuple):
    """A built-in rubric, with its texts by their roles."""

    rubric: ev.RubricRecorded
    texts: dict[str, str]


def choose_rubrics(batch: Batch, name: str | None, items: list[int]) -> list[int]:
    """`name` is a collection, or one rubric for every item. By default: the imported ones, then the built-in."""
    chosen = _by_default(batch) if name is None else _named(batch, name)
    is_one_for_all = name is not None and len(chosen) == 1
    if not is_one_for_all:
        _check_cover(batch, chosen, items)
    _check_texts(batch, chosen)
    return chosen


def _by_default(batch: Batch) -> list[int]:
    chosen = _collection(batch, ev.IMPORTED_RUBRICS)
    covered = [batch.state.rubrics[index].facets for index in chosen]
    if {} in covered:  # a rubric without facets is for every item
        return chosen
    for shipped in built_in_rubrics(batch.state):
        if shipped.rubric.facets not in covered:
            chosen.append(_record(batch, shipped))
    return chosen


def _named(batch: Batch, text: str) -> list[int]:
    rubrics = batch.state.rubrics
    built_in = built_in_rubrics(batch.state)
    collections = [BUILT_IN] if built_in else []
    collections += [rubric.collection for rubric in rubrics.values()]
    name = choose(text, [*collections, *(rubric.name for rubric in rubrics.values())], "rubric or collection")
    if name == BUILT_IN and built_in:
        recorded = []
        for shipped in built_in:
            recorded.append(_record(batch, shipped))
        return recorded
    if name in collections:
        return _collection(batch, name)
    found = [index for index, rubric in rubrics.items() if rubric.name == name]
    if len(found) > 1:
        raise BadInput(f"several collections have a rubric {name}.", "Name the collection with --rubric.")
    return found


def _collection(batch: Batch, name: str) -> list[int]:
    rubrics = {index: rubric for index, rubric in batch.state.rubrics.items() if rubric.collection == name}
    for rubric in rubrics.values():
        if len(rivals := [other.name for other in rubrics.values() if other.facets == rubric.facets]) > 1:
            raise BadInput(f"the rubrics {', '.join(rivals)} are for the same items.", "Choose one with --rubric.")
    return sorted(rubrics, key=lambda index: not rubrics[index].facets)  # a general one comes last


def built_in_rubrics(state: State) -> list[_Shipped]:
    """The rubrics that ship for this benchmark's name: one for each value of its facet, and last a general one."""
    path = resources.folder("benchmarks") / "rubrics" / f"{state.benchmark.name}.toml"
    if not path.exists():
        return []
    file = tomllib.loads(path.read_text(encoding="utf-8"))

    def shipped(name: str, facets: dict[str, str], focus: str) -> _Shipped:
        rubric = ev.RubricRecorded(name=name, collection=BUILT_IN, facets=facets)
        return _Shipped(rubric, {"system": file["system"].replace("{focus}", focus), "template": file["template"]})

    found = []
    if facet := state.benchmark.rubric_facet:
        for value, focus in file.get("focus", {}).items():
            if value in state.defined_values(facet):
                found.append(shipped(value, {facet: value}, focus))
    return [*found, shipped("general", {}, file.get("general", ""))]


def _record(batch: Batch, shipped: _Shipped) -> int:
    """A ledger keeps the wording that it first used, whatever a later release ships."""
    known = batch.state.find_rubric(shipped.rubric.key)
    if known is not None:
        return known
    blobs = {}
    for role, text in shipped.texts.items():
        blobs[role] = batch.put(text)
    return batch.add(shipped.rubric.model_copy(update={"blobs": blobs}))


def _check_cover(batch: Batch, chosen: list[int], items: list[int]) -> None:
    state = batch.state
    for item in items:
        index = rubric_for(state, chosen, item)
        if index is None or not state.rubrics[index].facets.items() <= state.items[item].facets.items():
            raise BadInput(f"there is no rubric for item {state.items[item].key}.", "Add one with `import rubrics`.")


def _check_texts(batch: Batch, chosen: list[int]) -> None:
    state = batch.state
    for index in chosen:
        if any((index, role) in state.erased_roles for role in state.rubrics[index].blobs):
            raise BadInput(
                f"the text of rubric {state.rubrics[index].name} was erased.",
                "Import rubrics into a new --collection, and name that with --rubric.",
            )
        template = batch.text(state.rubrics[index].blobs["template"])
        unknown = re.findall(r"\{(?:ref_)?(?:question|answer)_\w+\}", template)
        if unknown or not {"dialogue", "answer"} & set(PLACEHOLDER.findall(template)):
            raise BadInput(
                f"the template of rubric {state.rubrics[index].name} cannot be filled in.",
                "It needs {dialogue}, or {question} and {answer}, and may have no other such slot.",
            )
