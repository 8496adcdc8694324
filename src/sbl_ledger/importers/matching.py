"""Matching a record with the item that it speaks of."""

import re
from collections.abc import Mapping, MutableMapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sbl_ledger.domain.benchmark import LANGUAGE
from sbl_ledger.domain.names import Names, choices, fold
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import Place
from sbl_ledger.importers.drafts import ItemRef
from sbl_ledger.importers.job import Import
from sbl_ledger.recording.items import item_key


class ModelAndLanguage(NamedTuple):
    model: str
    language: str | None


class Languages:
    """A record's language: from the flag, the record, or the name of its file or folder."""

    def __init__(self, state: State, flag: str | None) -> None:
        self.facet = state.benchmark.facet.get(LANGUAGE)
        if flag and not self.facet:
            raise BadInput(f"--language: the benchmark {state.benchmark.name} has no languages.")
        self._flag = self.facet.resolve(flag) if self.facet and flag else None
        self._names = self.facet.names if self.facet else Names()
        self._of_path: dict[Path, str | None] = {}

    def of(self, ref: ItemRef, place: Place) -> str | None:
        if not self.facet:
            return None
        stated = self.facet.resolve(ref.facets[LANGUAGE]) if LANGUAGE in ref.facets else None
        if self._flag and stated and stated != self._flag:
            raise BadInput(f"the record's language is {stated}, but --language says {self._flag}.")
        path = place.file.path
        if path not in self._of_path:
            self._of_path[path] = self._named_in(path.stem) or self._named_in(path.absolute().parent.name)
        return self._flag or stated or self._of_path[path]

    def split(self, name: str) -> ModelAndLanguage:
        """`MODEL_zh` as the model and its language. Any other name is all model."""
        model, _, suffix = name.rpartition("_")
        if model and (language := self._names.find(suffix)):
            return ModelAndLanguage(model, language)
        return ModelAndLanguage(name, None)

    def _named_in(self, name: str) -> str | None:
        """A closing word decides, as in `Chinese-Alpaca_en`; else there must be only one."""
        by_word = [self._names.find(word) for word in re.split(r"[\W_]+", name)]
        if closing := by_word[-1]:
            return closing
        named = {language for language in by_word if language}
        return named.pop() if len(named) == 1 else None


class ItemFinder:
    def __init__(self, job: Import, language: str | None) -> None:
        self._job = job
        self._state = job.state
        self.languages = Languages(job.state, language)
        self._without_clash: tuple[ItemRef, int] | None = None
        """The last that was looked at. A record may give several drafts."""

    def find(self, ref: ItemRef, place: Place, model: str | None = None) -> int:
        """The item whose key the record gives, or whose id it gives in a language that can be told."""
        if (index := self._with_key(ref.id)) is not None:
            return index
        if not self._state.items:
            raise BadInput(f"item {ref.id} is not in this ledger, which has no items.", "Import its items first.")

        language = self.languages.of(ref, place) or self.languages.split(model or "").language
        is_guessed = language is None and self.languages.facet is not None
        if is_guessed and not self._starts_with_language(ref.id):
            language = self._only_language(ref)

        key = item_key(language, ref.id)
        index = self._with_key(key)
        if index is None:
            others = " or ".join(name for name in self._all_languages() if name != language)
            hint = f", or pass --language {others} if that is their language" if language and others else ""
            advice = f"Import its items first{hint}."
            if near := [known for known in self._state.item_keys if fold(known) == fold(key)]:
                advice += f" {choices(key, near)}"
            raise BadInput(f"item {key} is not in this ledger.", advice)
        if is_guessed and (clash := self._clash(ref, index)):
            raise BadInput(f"{clash}.", f"The language was taken to be {language}. Pass --language to be sure.")
        return index

    def remark_on_clash(self, ref: ItemRef, index: int, place: Place, noun: str) -> None:
        if (ref, index) != self._without_clash and self._clash(ref, index):
            self._job.tally.remark(place, noun, "with other facets than the item's: is the language right?")
        else:
            self._without_clash = ref, index

    def _clash(self, ref: ItemRef, index: int) -> str | None:
        """A facet on which a record disagrees with its item: a sign of the wrong language or release."""
        item = self._state.items[index]
        for name, text in ref.facets.items():
            value = self._state.benchmark.facet[name].names.find(text)
            if value and name in item.facets and item.facets[name] != value:
                return f"the record's {name} is {value}, but that of item {item.key} is {item.facets[name]}"
        return None

    def _starts_with_language(self, item_id: str) -> bool:
        return any(item_id.casefold().startswith(f"{language}-") for language in self._all_languages())

    def _only_language(self, ref: ItemRef) -> str:
        if len(self._languages_in_use) > 1:
            raise BadInput(f"the language of item {ref.id} cannot be told.", "Pass --language.")
        (language,) = self._languages_in_use
        return language

    def _all_languages(self) -> list[str]:
        return self._state.facet_values(LANGUAGE) if self.languages.facet else []

    @cached_property
    def _languages_in_use(self) -> list[str]:
        return self._state.values_in_use(LANGUAGE)

    def _with_key(self, key: str) -> int | None:
        """The key as it is spelled, else the only one that differs from it in case."""
        if key in self._state.item_keys:
            return self._state.item_keys[key]
        folded = key.casefold()
        fitting = list(self._keys_with_capitals.get(folded, ()))
        if folded != key and folded in self._state.item_keys:
            fitting.append(folded)
        return self._state.item_keys[fitting[0]] if len(fitting) == 1 else None

    @cached_property
    def _keys_with_capitals(self) -> Mapping[str, tuple[str, ...]]:
        """By what they are without regard to case."""
        keys: MutableMapping[str, tuple[str, ...]] = self._job.new_table()
        for key in self._state.item_keys:
            if (folded := key.casefold()) != key:
                keys[folded] = (*keys.get(folded, ()), key)
        return keys


def is_outside_plan(job: Import, run: int, item: int, place: Place, noun: str) -> bool:
    """What `--where` kept out of a run is passed over. Anything else outside its plan is a mistake."""
    plan = job.state.plan(run)
    if item in plan.items:
        return False
    if not plan.narrowed:
        raise BadInput(
            f"{job.state.runs[run].title} has no answer to item {job.state.items[item].key}.",
            "Import its answers first, or check --language.",
        )
    job.tally.remark(place, noun, "passed over, being outside the run's plan")
    return True
