"""What the events so far have established. Each subject is read only when it is first asked about.

The containers are filled in place, so one that was handed out stays current. A run, a file or a dialogue that has an
entry has been read.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, assert_never

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Benchmark, undecided
from sbl_ledger.domain.curation import Curation, Status
from sbl_ledger.domain.people import People

_READ_TOGETHER = 500

History = Callable[..., Iterable[ev.Event]]
"""Gives the recorded events of the subjects that it is called with, oldest first."""


class Response(NamedTuple):
    turn: int
    answered: bool
    text: str | None
    """The hash of the text's blob."""


class Prompts(NamedTuple):
    """What a run's model is asked of an item: the item's turns, or those that the run made itself."""

    event: int
    """The item or, if `is_own`, the run's dialogue."""
    turns: int
    blobs: Mapping[str, str]
    """With `user.T` for each turn."""
    is_own: bool
    is_golden: bool
    """Whether later turns follow the replies in `blobs`, and not the model's."""

    @property
    def gave_up(self) -> bool:
        return self.turns == 0


@dataclass(slots=True)
class Dialogue:
    """One item in one run."""

    own: Prompts | None = None
    responses: dict[int, Response] = field(default_factory=dict)
    answers: dict[int, int] = field(default_factory=dict)
    """From a turn to the index of its `answered` response."""
    labels: dict[tuple[int, str, str], int] = field(default_factory=dict)
    """From a `seat` to the index of the label that fills it."""
    open_requests: dict[int, ev.RequestSent] = field(default_factory=dict)
    blocked: tuple[tuple[int, str | None], ...] = ()
    """The turns that a content filter stopped, each with the judge that was stopped, if it was one."""
    ties: tuple[ev.CallTied, ...] = ()
    signed: tuple[tuple[int | None, ev.Signed], ...] = ()
    """Every signed label, standing or not, with its turn."""

    def has_result(self, turn: int, rater: str | None) -> bool:
        """Whether the model has answered a turn or, with `rater`, that judge has labelled it."""
        response = self.answers.get(turn)
        return response is not None and (rater is None or seat(response, "R1", rater) in self.labels)

    def withdraw(self, label: int) -> None:
        self.labels = {place: index for place, index in self.labels.items() if index != label}

    def raters(self, round_: str) -> set[str]:
        return {rater for _, its_round, rater in self.labels if its_round == round_}

    def judged(self, response: int, whole: bool) -> list[int]:
        """The responses that a verdict is on: the one that its judgment names or, if it is `whole`, every answer."""
        return [self.answers[turn] for turn in sorted(self.answers)] if whole else [response]

    def answer_text(self, turn: int) -> str | None:
        return self.responses[self.answers[turn]].text if turn in self.answers else None


def seat(response: int, round_: str, rater: str) -> tuple[int, str, str]:
    """The place that holds at most one label. Adjudicators share theirs."""
    return response, round_, "" if round_ == "final" else rater


@dataclass(slots=True)
class Plan:
    items: set[int] = field(default_factory=set)
    parts: list[ev.RunPlanned] = field(default_factory=list)
    settings: dict[int, ev.RunConfigured] = field(default_factory=dict)
    _latest: dict[str | None, int] = field(default_factory=dict)

    def configure(self, index: int, settings: ev.RunConfigured) -> None:
        self.settings[index] = settings
        self._latest[settings.rater] = index

    @property
    def narrowed(self) -> bool:
        return any(part.where or part.sample or part.release for part in self.parts)

    def current(self, rater: str | None) -> int | None:
        """The index of the latest settings for the model or, with `rater`, for that judge."""
        return self._latest.get(rater)


class _SetAside(NamedTuple):
    run: int
    item: int
    dialogue: Dialogue


class State:
    def __init__(
        self,
        benchmark: Benchmark,
        history: History = lambda *subjects: (),
        left_out: Collection[int] = (),
        new_table: Callable[[], MutableMapping[Any, Any]] = dict,
    ) -> None:
        """`new_table` makes the mappings that hold the items, and the dialogues that are set aside."""
        self.benchmark = benchmark
        """With the values that the taxonomy has gained."""
        self.left_out = left_out
        """The runs of which a bundle has only the plans."""
        self._history = history
        self._erased: dict[str, int] = {}
        self._erased_roles: set[tuple[int, str]] = set()
        self._loaded: set[str] = set()
        self._files: dict[str, ev.FileImported] = {}
        self._items: MutableMapping[int, ev.ItemRecorded] = new_table()
        self._item_keys: MutableMapping[str, int] = new_table()
        self._values_in_use: dict[str, set[str]] = defaultdict(set)
        self._rubrics: dict[int, ev.RubricRecorded] = {}
        self._runs: dict[int, ev.RunOpened] = {}
        self._run_keys: dict[tuple[str, str, int], int] = {}
        self._judges: dict[int, dict[str, ev.JudgeAssigned]] = defaultdict(dict)
        self._raters: dict[int, set[str]] = defaultdict(set)
        self._plans: dict[int, Plan] = defaultdict(Plan)
        self._dialogues: dict[tuple[int, int], Dialogue] = defaultdict(Dialogue)
        self._prompts: dict[int, Prompts] = {}
        """Those of the items, as far as they were asked for."""
        self._aside: MutableMapping[str, _SetAside] = new_table()
        self._retractions: dict[int, int] = {}
        self._versions: dict[int, list[int]] = {}
        """Only of items that were revised. The versions of one item share their list."""
        self._curation = Curation()
        self._people = People()
        self._samples: dict[int, ev.SampleDrawn] = {}
        self._studies: dict[int, ev.StudyRegistered] = {}
        self._drafts: dict[str, dict[int, ev.DraftAsked | ev.DraftAnswered]] = defaultdict(dict)
        self._lengths: dict[int, ev.Length] = {}
        self._vocabularies: dict[tuple[int, ...], ev.VocabularyCounted] = {}
        self._lacks_benchmark: bool | None = None
        """None until it is asked, or an event says."""
        self.open_calls: dict[int, ev.CallForwarded] = {}
        """Those that it has seen forwarded, and not yet returned. The ledger's earlier calls are never loaded."""
        self._first_call: int | None = None
        self._load(ev.TaxonomyExtended.SUBJECT)

    @property
    def lacks_benchmark(self) -> bool:
        if self._lacks_benchmark is None:
            self._lacks_benchmark = False
            self._load(ev.LedgerCreated.SUBJECT)
        return self._lacks_benchmark

    def has_returned(self, call: int) -> bool:
        if self._first_call is not None and call >= self._first_call:
            return call not in self.open_calls
        return any(self._history(ev.reply_subject(call)))

    def file(self, sha256: str) -> ev.FileImported | None:
        if sha256 not in self._files:
            self._load(ev.file_subject(sha256))
        return self._files.get(sha256)

    @cached_property
    def items(self) -> Mapping[int, ev.ItemRecorded]:
        self._load(ev.ItemRecorded.SUBJECT)
        return self._items

    @cached_property
    def item_keys(self) -> Mapping[str, int]:
        """From a key to its latest version."""
        self._load(ev.ItemRecorded.SUBJECT)
        return self._item_keys

    def versions(self, item: int) -> list[int]:
        """Every version of an item, oldest first."""
        self._load(ev.ItemRecorded.SUBJECT)
        return self._versions.get(item, [item])

    def kind_of_source(self, item: int) -> str | None:
        """The importer that recorded an item, if one did."""
        source = self.items[item].source
        file = self.file(source.file) if source else None
        return file.kind if file else None

    def dataset(self, release: int | None = None) -> list[int]:
        """The items of a release, or else the latest version of each."""
        return sorted(self.item_keys.values()) if release is None else self.curation.releases[release].items

    def version_in(self, run: int, item: int) -> int:
        """The version of an item that a run has planned; failing that, the one that was given."""
        planned = self.plan(run).items
        return item if item in planned else next((each for each in self.versions(item) if each in planned), item)

    def status(self, item: int) -> Status:
        return self.curation.statuses.get(item, "submitted" if self.items[item].author else "imported")

    @cached_property
    def curation(self) -> Curation:
        self._load(ev.Curating.SUBJECT)
        return self._curation

    @cached_property
    def people(self) -> People:
        self._load(ev.OfPeople.SUBJECT)
        return self._people

    @cached_property
    def samples(self) -> dict[int, ev.SampleDrawn]:
        self._load(ev.SampleDrawn.SUBJECT)
        return self._samples

    @cached_property
    def studies(self) -> dict[int, ev.StudyRegistered]:
        """Every registration, amendments too."""
        self._load(ev.StudyRegistered.SUBJECT)
        return self._studies

    def drafts(self, key: str) -> dict[int, ev.DraftAsked | ev.DraftAnswered]:
        self._load(ev.draft_subject(key))
        return self._drafts[key]

    @cached_property
    def rubrics(self) -> dict[int, ev.RubricRecorded]:
        self._load(ev.RubricRecorded.SUBJECT)
        return self._rubrics

    def find_rubric(self, key: tuple[str, str]) -> int | None:
        return next((index for index, rubric in self.rubrics.items() if rubric.key == key), None)

    @cached_property
    def runs(self) -> dict[int, ev.RunOpened]:
        self._load(ev.RunOpened.SUBJECT)
        return self._runs

    def find_run(self, key: tuple[str, str, int]) -> int | None:
        self._load(ev.RunOpened.SUBJECT)
        return self._run_keys.get(key)

    def judges(self, run: int) -> dict[str, ev.JudgeAssigned]:
        if run not in self._judges:
            self._load(ev.JudgeAssigned.SUBJECT)
        return self._judges[run]

    def raters(self, run: int) -> set[str]:
        if run not in self._raters:
            self._load(ev.RaterJoined.SUBJECT)
        return self._raters[run]

    def plan(self, run: int) -> Plan:
        if run not in self._plans:
            self._load(ev.plan_subject(run))
        return self._plans[run]

    def dialogue(self, run: int, item: int) -> Dialogue:
        if (dialogue := self._dialogues.get((run, item))) is None:
            self._load(ev.dialogue_subject(run, item))
            dialogue = self._dialogues[run, item]
        return dialogue

    def prompts(self, run: int, item: int) -> Prompts:
        if own := self.dialogue(run, item).own:
            return own
        if item not in self._prompts:
            body, is_golden = self.items[item], self.benchmark.context == "golden"
            self._prompts[item] = Prompts(item, body.turns, body.blobs, is_own=False, is_golden=is_golden)
        return self._prompts[item]

    def texts_of(self, run: int, item: int) -> list[str]:
        """The blobs of a dialogue that a model or a judge may be shown."""
        prompts, responses = self.prompts(run, item), self.dialogue(run, item).responses.values()
        unseen = f"assistant.{prompts.turns}"
        shown = [name for role, name in prompts.blobs.items() if role != unseen]
        return shown + [each.text for each in responses if each.text]

    def dialogues(self, run: int, items: Iterable[int]) -> dict[int, Dialogue]:
        """Many at once, which is much quicker than one by one."""
        items = sorted(items)
        for start in range(0, len(items), _READ_TOGETHER):
            self._load(*(ev.dialogue_subject(run, item) for item in items[start : start + _READ_TOGETHER]))
        return {item: self._dialogues[run, item] for item in items}

    def set_dialogues_aside(self) -> None:
        """Until they are asked for again. One that was handed out before may then fall behind."""
        for (run, item), dialogue in self._dialogues.items():
            subject = ev.dialogue_subject(run, item)
            self._aside[subject] = _SetAside(run, item, dialogue)
            self._loaded.discard(subject)
        self._dialogues.clear()
        self._prompts.clear()

    @cached_property
    def retractions(self) -> dict[int, int]:
        """From a retracted metric to the event that retracted it."""
        self._load(ev.MetricRetracted.SUBJECT)
        return self._retractions

    @cached_property
    def lengths(self) -> dict[int, ev.Length]:
        self._load(ev.Counting.SUBJECT)
        return self._lengths

    @cached_property
    def vocabularies(self) -> dict[tuple[int, ...], ev.VocabularyCounted]:
        """By the items that each is of."""
        self._load(ev.Counting.SUBJECT)
        return self._vocabularies

    @cached_property
    def erased(self) -> dict[str, int]:
        """From a blob to the latest event that erased it. A later event may have brought the same text again."""
        self._load(ev.TextErased.SUBJECT)
        return self._erased

    @cached_property
    def erased_roles(self) -> set[tuple[int, str]]:
        """The events that lost a text, each with its role."""
        self._load(ev.TextErased.SUBJECT)
        return self._erased_roles

    def is_whole(self, item: int) -> bool:
        return not self.erased or all((item, role) not in self.erased_roles for role in self.items[item].texts)

    def defined_values(self, facet: str) -> list[str]:
        """Empty for an open facet."""
        return [value.name for value in self.benchmark.facet[facet].values]

    def facet_values(self, facet: str) -> list[str]:
        """The values that a facet defines or, for an open facet, those in use."""
        return self.defined_values(facet) or self.values_in_use(facet)

    def values_in_use(self, facet: str) -> list[str]:
        self._load(ev.ItemRecorded.SUBJECT)
        return sorted(self._values_in_use[facet])

    def apply(self, index: int, body: ev.AnyBody) -> None:
        """Takes in a new event that the rules have admitted."""
        if isinstance(body, ev.InDialogue):
            self.dialogue(body.run, body.item)
        elif not isinstance(body, ev.CallForwarded | ev.CallReturned):
            self._load(body.subject())
        self._fold(index, body)

    def catch_up(self, events: Iterable[ev.Event]) -> None:
        """Takes in what another writer has recorded. A subject that is not read yet will bring its own."""
        for event in events:
            subject = event.body.subject()
            if subject in self._loaded or subject in self._aside:
                self.apply(event.index, event.body)

    def _load(self, *subjects: str) -> None:
        if self._loaded.issuperset(subjects):
            return
        unread = []
        for subject in subjects:
            if subject in self._loaded:
                continue
            if aside := self._aside.get(subject):
                self._dialogues[aside.run, aside.item] = aside.dialogue
            else:
                unread.append(subject)
        if unread:
            for event in self._history(*unread):
                self._fold(event.index, event.body)
        self._loaded.update(subjects)

    def _add_item(self, index: int, item: ev.ItemRecorded) -> None:
        if (earlier := self._item_keys.get(item.key)) is not None:
            versions = self._versions.setdefault(earlier, [earlier])
            versions.append(index)
            self._versions[index] = versions
        self._items[index] = item
        self._item_keys[item.key] = index
        for facet, value in item.facets.items():
            self._values_in_use[facet].add(value)

    def _close(self, body: ev.ResponseRecorded | ev.JudgmentRecorded, rater: str | None) -> None:
        if body.call:
            dialogue = self._dialogues[body.run, body.item]
            dialogue.open_requests.pop(body.call.request, None)
            if body.outcome == "blocked":
                dialogue.blocked += ((body.turn, rater),)

    def _fold(self, index: int, body: ev.AnyBody) -> None:
        match body:
            case ev.LabelRecorded():
                dialogue = self._dialogues[body.run, body.item]
                if body.supersedes is not None:
                    dialogue.withdraw(body.supersedes)
                for response in body.responses:
                    dialogue.labels[seat(response, body.round, body.rater)] = index
                if body.signed:
                    dialogue.signed += ((body.turn, body.signed),)
            case ev.JudgmentRecorded():
                self._close(body, body.rater)
            case ev.ResponseRecorded():
                dialogue = self._dialogues[body.run, body.item]
                answered = body.outcome == "answered"
                dialogue.responses[index] = Response(body.turn, answered, body.blobs.get("text"))
                if answered:
                    dialogue.answers[body.turn] = index
                self._close(body, None)
            case ev.RequestSent():
                self._dialogues[body.run, body.item].open_requests[index] = body
            case ev.DialogueRecorded():
                own = Prompts(index, body.turns, body.blobs, is_own=True, is_golden=False)
                self._dialogues[body.run, body.item].own = own
            case ev.ItemRecorded():
                self._add_item(index, body)
            case ev.LabelRetracted():
                self._dialogues[body.run, body.item].withdraw(body.label)
            case ev.TaxonomyExtended():
                self.benchmark = self.benchmark.extended(body.facet, body.value)
            case ev.ItemReviewed() | ev.AuditOpened() | ev.AuditClosed() | ev.DatasetReleased():
                self._curation.fold(index, body)
            case ev.PersonEnrolled():
                self._people.enrolled[index] = body
            case ev.ActsSigned():
                self._people.statements[index] = body
            case ev.SampleDrawn():
                self._samples[index] = body
            case ev.StudyRegistered():
                self._studies[index] = body
            case ev.DraftAsked() | ev.DraftAnswered():
                self._drafts[body.key][index] = body
            case ev.FileImported():
                self._files[body.sha256] = body
            case ev.RubricRecorded():
                self._rubrics[index] = body
            case ev.RunOpened():
                self._runs[index] = body
                self._run_keys[body.key] = index
            case ev.JudgeAssigned():
                self._judges[body.run][body.rater] = body
            case ev.RaterJoined():
                self._raters[body.run].add(body.rater)
            case ev.RunPlanned():
                plan = self._plans[body.run]
                plan.items.update(body.items)
                plan.parts.append(body)
            case ev.RunConfigured():
                self._plans[body.run].configure(index, body)
            case ev.MetricRetracted():
                self._retractions[body.metric] = index
            case ev.LengthsCounted():
                self._lengths |= {length.item: length for length in body.lengths}
            case ev.VocabularyCounted():
                self._vocabularies[tuple(body.items)] = body
            case ev.TextErased():
                self._erased |= {text.sha256: index for text in body.texts}
                self._erased_roles |= {(text.event, text.role) for text in body.texts}
            case ev.CallTied():
                self._dialogues[body.run, body.item].ties += (body,)
            case ev.CallForwarded():
                self.open_calls[index] = body
                self._first_call = self._first_call or index
            case ev.CallReturned():
                self.open_calls.pop(body.request, None)
            case ev.LedgerCreated():
                self._lacks_benchmark = body.benchmark is None
            case ev.BenchmarkAdopted():
                self._lacks_benchmark = False
                if self.benchmark == undecided():  # else the log has given it, and the taxonomy may have grown
                    self.benchmark = body.benchmark
            case ev.KeysChanged():
                pass  # the log follows the keys itself
            case ev.LedgerRestored():
                pass  # the events that it gives up were never part of this state
            case (
                ev.MetricComputed()
                | ev.ClaimsAudited()
                | ev.CheckpointTimestamped()
                | ev.CheckpointCosigned()
                | ev.BundleExported()
            ):
                pass  # they speak of earlier events, and establish nothing that a later rule asks the state for
            case _:
                assert_never(body)
