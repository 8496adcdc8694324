"""Reviewing, auditing and releasing items, and growing the taxonomy."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal, TypedDict

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import Value
from sbl_ledger.domain.curation import Status
from sbl_ledger.domain.names import choices, choose, clean_name, counted, excerpt
from sbl_ledger.domain.rules.curation import days_batch, is_ready
from sbl_ledger.domain.sampling import select_for_audit
from sbl_ledger.domain.state import State
from sbl_ledger.errors import BadInput
from sbl_ledger.ledger.batch import Batch
from sbl_ledger.ledger.log import Log
from sbl_ledger.recording.runs import find_release
from sbl_ledger.recording.signatures import add_act


class ItemRow(TypedDict):
    item: str
    version: int
    status: Status
    author: str | None
    event: int


class ChangeRow(TypedDict):
    """How an item differs between two releases. `before` and `after` are the events of its versions."""

    item: str
    change: Literal["added", "removed", "revised"]
    before: int | None
    after: int | None
    reason: str


ITEM_COLUMNS = list(ItemRow.__annotations__)
CHANGE_COLUMNS = list(ChangeRow.__annotations__)


def find_item(state: State, key: str) -> int:
    """The latest version. The key is taken as it is spelled, else for the only one that differs from it in case."""
    if key in state.item_keys:
        return state.item_keys[key]
    fitting = [index for known, index in state.item_keys.items() if known.casefold() == key.strip().casefold()]
    if len(fitting) == 1:
        return fitting[0]
    raise BadInput(f"there is no item {excerpt(key)}.", choices(key, state.item_keys))


def item_rows(state: State) -> Iterator[ItemRow]:
    for index in state.item_keys.values():
        item = state.items[index]
        version = len(state.versions(index))
        yield ItemRow(item=item.key, version=version, status=state.status(index), author=item.author, event=index)


def review(
    batch: Batch,
    key: str,
    failed: Sequence[ev.Quality],
    comment: str | None,
    signer: Ed25519PrivateKey | None = None,
    audit: int | None = None,
) -> int:
    body = ev.ItemReviewed(
        item=find_item(batch.state, key),
        reviewer=batch.actor,
        day=datetime.now(UTC).date().isoformat(),
        failed=sorted(set(failed)),
        audit=audit,
        blobs={"comment": batch.put(comment)} if comment else {},
    )
    return add_act(batch, body, signer)


def open_audit(batch: Batch, day: str | None, percent: int, seed: int | None) -> int:
    """By default for the earliest day that waits, with a seed that nobody chose: the ledger's root."""
    state = batch.state
    waiting = sorted({state.curation.approved_on[item] for item in state.dataset() if state.status(item) == "approved"})
    items = days_batch(state, day or min(waiting, default=""))
    if not items:
        of_day = f" of {day}" if day else ""
        advice = f"These days have some: {', '.join(waiting)}." if waiting else "Peer review comes first."
        raise BadInput(f"no approved item{of_day} waits for an audit.", advice)
    seed = int.from_bytes(batch.log.head.root[:6]) if seed is None else seed
    drawn = select_for_audit(state, items, percent, seed)
    return batch.add(ev.AuditOpened(day=day or waiting[0], items=items, percent=percent, seed=seed, drawn=drawn))


def audit_item(
    batch: Batch, key: str, failed: Sequence[ev.Quality], comment: str | None, signer: Ed25519PrivateKey | None = None
) -> int:
    """Records an expert's verdict, and with the last one the audit's result. Returns the audit."""
    item = find_item(batch.state, key)
    audits = batch.state.curation.audits
    index = next((index for index, audit in audits.items() if item in audit.pending), None)
    if index is None:
        raise BadInput(f"no audit waits for a verdict on item {key}.", "`sbl-ledger audit list` shows what does.")
    review(batch, key, failed, comment, signer, index)
    if not audits[index].pending:
        batch.add(ev.AuditClosed(audit=index, passed=audits[index].passes))
    return index


def release(batch: Batch, name: str, only_ready: bool) -> str:
    state = batch.state
    items = [item for item in state.dataset() if not only_ready or is_ready(state, item)]
    if not items:
        raise BadInput("no item is ready for a release.", "`sbl-ledger item list` shows where each stands.")
    try:
        batch.add(ev.DatasetReleased(name=clean_name(name, "the release"), items=items))
    except BadInput as error:
        advice = error.advice
        if not all(is_ready(state, item) for item in items):
            advice += " Or leave such items out with --only-ready."
        raise BadInput(error.message, advice) from None
    imported = sum(state.status(item) == "imported" for item in items)
    parts = f"{len(items) - imported:,} reviewed and audited, {imported:,} imported and not reviewed"
    return f"Released {name}: {counted(len(items), 'item')} ({parts}); {len(state.item_keys) - len(items):,} left out."


def changes(log: Log, old_name: str, new_name: str) -> list[ChangeRow]:
    state = log.state()
    old = _released_versions(state, old_name)
    new = _released_versions(state, new_name)
    rows = []
    for key in old | new:
        if key not in old:
            rows.append(ChangeRow(item=key, change="added", before=None, after=new[key], reason=""))
        elif key not in new:
            rows.append(ChangeRow(item=key, change="removed", before=old[key], after=None, reason=""))
        elif old[key] != new[key]:
            reason = _reasons_between(log, state, old[key], new[key])
            rows.append(ChangeRow(item=key, change="revised", before=old[key], after=new[key], reason=reason))
    return rows


def _released_versions(state: State, name: str) -> dict[str, int]:
    """By the items' keys."""
    return {state.items[item].key: item for item in state.dataset(find_release(state, name))}


def _reasons_between(log: Log, state: State, one: int, other: int) -> str:
    """Those of every revision from the older of two versions to the newer."""
    revisions = [version for version in state.versions(one) if min(one, other) < version <= max(one, other)]
    return "; ".join(log.shown(state.items[version].blobs["reason"]) for version in revisions)


def extend_taxonomy(batch: Batch, facet: str, value: str, aliases: Sequence[str]) -> None:
    spelled = Value(name=clean_name(value, "the value"), aliases=[clean_name(alias, "--alias") for alias in aliases])
    batch.add(ev.TaxonomyExtended(facet=choose(facet, batch.state.benchmark.facet, "facet"), value=spelled))
