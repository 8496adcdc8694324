"""The account of an evaluation: its results, how they were made, and every reason to doubt them.

Each disclosure is the module of its name here, and the query of its name in cypher/disclosures/. The query says what
is at issue, and the module puts that into words. domain/disclosures.py has the codes.
"""

from collections.abc import Callable, Iterable, Sequence

from sbl_ledger.disclosures import (
    asked_again,
    chosen_sample,
    clock,
    cut_short,
    left_out,
    method,
    missing,
    mixed_sources,
    off_study,
    old_reading,
    own_benchmark,
    own_pattern,
    people,
    relabelled,
    restored,
    samples,
    served_model,
    study,
    unchecked_labels,
    uneven_items,
    uneven_judge,
    unreported_calls,
    unsigned_people,
    unwitnessed,
)
from sbl_ledger.disclosures.account import Account
from sbl_ledger.disclosures.inquiry import Inquiry
from sbl_ledger.disclosures.signers import people_of, work_of_people
from sbl_ledger.domain.disclosures import Disclosure, worst_first
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.people import Known
from sbl_ledger.domain.rules.context import OldReading
from sbl_ledger.graph.engine import Engine
from sbl_ledger.ledger.log import Log

__all__ = ["Account", "disclose", "warnings_of"]

Finder = Callable[[Inquiry], Iterable[Disclosure]]

_BESIDE_A_TABLE: list[Finder] = [
    off_study.find,
    own_benchmark.find,
    relabelled.find,
    asked_again.find,
    served_model.find,
    mixed_sources.find,
    unreported_calls.find,
    cut_short.find,
    left_out.find,
    restored.find,
    unchecked_labels.find,
    own_pattern.find,
    uneven_items.find,
    uneven_judge.find,
    old_reading.find,
    chosen_sample.find,
    unsigned_people.find,
    clock.find,
]
_ALL: list[Finder] = [
    *_BESIDE_A_TABLE,
    missing.find,
    study.find,
    method.find,
    people.find,
    samples.find,
    unwitnessed.find,
]


def disclose(
    engine: Engine,
    log: Log,
    extent: Extent | None = None,
    *,
    size: int | None = None,
    witnessed: int = 0,
    old_readings: Sequence[OldReading] | None = None,
    known: Sequence[Known] = (),
    seeds: Sequence[int] = (),
    kept: int = 0,
) -> Account:
    """The graph must have the log's events. With `extent`, it is the account that such a bundle will give.

    The rest is what a verification knows: the events that it covered, how many of them a witness countersigned, and
    the old readings that its replay met. `known` are the people whose keys the reader gave, `seeds` those that the
    reader chose for samples, and `kept` is the size of a checkpoint that the reader kept.
    """
    inquiry = Inquiry(
        engine, log, extent, size, witnessed=witnessed, old_readings=old_readings, known=known, seeds=seeds, kept=kept
    )
    found = worst_first(disclosure for find in _ALL for disclosure in find(inquiry))
    return Account(inquiry.state, inquiry.results, found, inquiry.outcomes, people_of(inquiry, work_of_people(inquiry)))


def warnings_of(engine: Engine, log: Log, runs: Sequence[int], extent: Extent | None = None) -> list[Disclosure]:
    """Those that bear on some runs, for marking a table. It computes no results, so `missing` is not among them."""
    inquiry = Inquiry(engine, log, extent, is_brief=True)
    found = (disclosure for find in _BESIDE_A_TABLE for disclosure in find(inquiry))
    return worst_first(each for each in found if each.level == "warning" and each.run in (None, *runs))
