"""Which items a run was asked, held against the published ones and against the ledger's own."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.digests import item_digest
from sbl_ledger.domain.filters import Where
from sbl_ledger.domain.picking import Choice, choice
from sbl_ledger.domain.sampling import select_items
from sbl_ledger.domain.state import State
from sbl_ledger.formats.built_in import BuiltIn, namesake
from sbl_ledger.ledger.log import Log


@dataclass(frozen=True)
class ItemSet:
    """It is equal for runs that were asked the same items, so that they can share the work on it."""

    state: State
    eligible: tuple[int, ...]
    """The planned items and, for a recorded draw, all that it could have drawn."""
    filters: list[Where]
    built_in: BuiltIn | None

    @classmethod
    def of(cls, log: Log, state: State, run: int) -> "ItemSet":
        """`state` may be from before the log's end, or that of a batch which is to follow it."""
        parts, items = plans_of(log, state, run), set(state.plan(run).items)
        for index, part in parts.items():
            if part.sample:
                then = log.state(part.study or min(index, log.size))
                items.update(select_items(then, part.where or {}, None, part.release))
        filters: list[Where] = [part.where or {} for part in parts.values()]
        return cls(state, tuple(sorted(items)), filters, namesake(log.benchmark))

    @cached_property
    def among_published(self) -> Choice | None:
        """None if none of its items is one."""
        if self.built_in is None:
            return None
        every = (item_digest(self.state.items[item]) for item in self.eligible)
        digests = [digest for digest in every if digest in self.built_in.digests]
        return choice(self.built_in.items, digests, self.filters, self._facets) if digests else None

    @cached_property
    def among_recorded(self) -> Choice:
        """Against the ledger's items as they are now, so also those that were recorded after the plan."""
        items = self.state.items
        recorded = [(key, items[index].facets) for key, index in self.state.item_keys.items()]
        return choice(recorded, {items[item].key for item in self.eligible}, self.filters, self._facets)

    @property
    def _facets(self) -> list[str]:
        """The optional facets split the items so finely that a pick by hand could pass for whole values of them."""
        named = {facet for where in self.filters for facet in where}
        return [each.name for each in self.state.benchmark.facets if not each.optional or each.name in named]


def plans_of(log: Log, state: State, run: int) -> dict[int, ev.RunPlanned]:
    """By their events. Those of a batch are numbered from the log's end."""
    recorded = (event.index for event in log.about(ev.plan_subject(run)) if isinstance(event.body, ev.RunPlanned))
    return dict(zip(chain(recorded, count(log.size)), state.plan(run).parts, strict=False))
