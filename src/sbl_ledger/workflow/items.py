"""Importing items and rubrics."""

import re
from collections.abc import Mapping

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import LANGUAGE, Facet
from sbl_ledger.domain.names import clean_name, fold
from sbl_ledger.domain.texts import text_name
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.layouts import ItemDraft, RubricDraft, read_items, read_rubrics
from sbl_ledger.workflow.importing import Identity, Import
from sbl_ledger.workflow.matching import Languages, item_key


class ItemImport:
    def __init__(self, job: Import, language: str | None) -> None:
        self._job = job
        self._languages = Languages(job.state, language)
        self._open = {
            facet.name: {fold(value): value for value in job.state.facet_values(facet.name)}
            for facet in job.state.benchmark.facets
            if not facet.values
        }
        """An open facet's value keeps the spelling that it first had."""

    def identify(self, draft: ItemDraft) -> Identity:
        key, facets = self._resolve(draft)
        return Identity(key, f"item {key}", (facets, draft.texts))

    def add(self, draft: ItemDraft) -> int | None:
        """The item's index, or None if the ledger holds another item under its key and that is to stay."""
        job = self._job
        key, facets = self._resolve(draft)
        if (index := job.state.item_keys.get(key)) is None:
            blobs = {role: job.batch.put(text) for role, text in draft.texts.items()}
            source = job.source(draft.place)
            return job.add(
                "item", ev.ItemRecorded(key=key, facets=facets, turns=draft.turns, blobs=blobs, source=source)
            )
        known = job.state.items[index]
        if (known.facets, known.blobs) != (facets, _names(draft.texts)):
            job.differs(draft.place, f"item {key}", index, "Give it another id")
            return None
        job.tally.present["item"] += 1
        return index

    def _resolve(self, draft: ItemDraft) -> tuple[str, dict[str, str]]:
        given = dict(draft.ref.facets)
        if language := self._languages.of(draft.ref, draft.place):
            given[LANGUAGE] = language
        elif self._languages.facet:
            options = " or ".join(self._job.state.facet_values(LANGUAGE))
            raise BadInput(f"the language of item {draft.ref.id} cannot be told.", f"Pass --language {options}.")
        facets: dict[str, str] = {}
        for facet in self._job.state.benchmark.facets:
            if text := given.get(facet.name) or _derived(facet, facets):
                is_open = facet.name in self._open
                facets[facet.name] = (
                    self._open[facet.name].setdefault(fold(text), text) if is_open else facet.resolve(text)
                )
        return item_key(language, draft.ref.id), facets


def _derived(facet: Facet, facets: Mapping[str, str]) -> str | None:
    if not facet.derive or facet.derive.facet not in facets:
        return None
    base = _comparable(facets[facet.derive.facet])
    fitting = (rule.value for rule in facet.derive.prefixes if base.startswith(_comparable(rule.prefix)))
    return next(fitting, facet.derive.otherwise)


def _comparable(text: str) -> str:
    """Unlike `fold`, this keeps word breaks: `contrast_` is no prefix of `contrasting`."""
    return re.sub(r"[\s_-]+", " ", text.casefold())


def _names(texts: Mapping[str, str]) -> dict[str, str]:
    return {role: text_name(text) for role, text in texts.items()}


def import_items(job: Import, language: str | None) -> None:
    items = ItemImport(job, language)
    for draft in job.unique(lambda file: read_items(file, job.state.benchmark), items.identify, "item"):
        with draft.place:
            items.add(draft)


def import_rubrics(job: Import, name: str | None) -> None:
    collection = clean_name(name or ev.IMPORTED_RUBRICS, "--collection")

    def identify(draft: RubricDraft) -> Identity:
        return Identity(draft.name, f"rubric {draft.name}", (_facets(job, draft), draft.system, draft.template))

    for draft in job.unique(read_rubrics, identify, "rubric"):
        with draft.place:
            facets, texts = _facets(job, draft), {"system": draft.system, "template": draft.template}
            if (index := job.state.find_rubric((collection, draft.name))) is None:
                blobs = {role: job.batch.put(text) for role, text in texts.items()}
                source = job.source(draft.place)
                rubric = ev.RubricRecorded(
                    name=draft.name, collection=collection, facets=facets, blobs=blobs, source=source
                )
                job.add("rubric", rubric)
                continue
            known = job.state.rubrics[index]
            if (known.facets, known.blobs) == (facets, _names(texts)):
                job.tally.present["rubric"] += 1
            else:
                job.differs(draft.place, f"rubric {draft.name}", index, "Import it into another --collection")


def _facets(job: Import, draft: RubricDraft) -> dict[str, str]:
    benchmark = job.state.benchmark
    if not benchmark.rubric_facet or not draft.category:
        return {}
    facet = benchmark.facet[benchmark.rubric_facet]
    return {facet.name: facet.resolve(draft.category) if facet.values else draft.category}
