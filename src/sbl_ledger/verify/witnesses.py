"""The end of step 1: what witnesses vouch for.

A witness signs a checkpoint only if it extends the last one of that ledger which it signed. So it vouches for one
history, up to the size of that checkpoint, and for nothing after it.

1. Each recorded cosignature is that of the key recorded with it, on this ledger's own root at its size.
2. Each witness that the auditor names has cosigned: in the ledger, or on the checkpoint that the auditor kept.
3. Any other cosignature counts for nothing, since the owner could have made its key.
4. A witness covers a run's results if no event after its latest checkpoint has the scope of that run, or `data`.
   No other event can change them (docs/format.md).
"""

from collections.abc import Iterator
from datetime import datetime

from sbl_ledger.anchoring import Anchors
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.events.base import run_scope
from sbl_ledger.ledger.log import Log
from sbl_ledger.proof.cosignatures import WitnessKey
from sbl_ledger.proof.notes import Checkpoint, NoteError, VerifierKey, unbase64
from sbl_ledger.verify.report import Step, Witnessed

_Cosigned = tuple[WitnessKey, int, datetime]
"""Who, how many events, and when."""


def check_witnesses(step: Step, log: Log, size: int, anchors: Anchors) -> list[Witnessed]:
    """What each witness that the auditor names has vouched for, of the first `size` events."""
    cosigned = list(_recorded(step, log, size))
    if others := sorted({key.name for key, _, _ in cosigned if key not in anchors.witnesses}):
        step.notes.append(f"cosignatures that count only with their witness's key as --witness: {', '.join(others)}")

    witnessed = []
    for witness in dict.fromkeys(anchors.witnesses):
        if isinstance(witness, VerifierKey):
            assert anchors.kept  # and signatures.py has found its countersignature there
            witnessed.append(_covered(log, size, witness, anchors.kept.size, None))
            continue
        its_own = [(events, time) for key, events, time in cosigned if key == witness]
        its_own += _on_kept(step, witness, anchors.kept)
        if not its_own:
            step.fail(_never_cosigned(witness, is_name_taken=witness.name in others))
            continue
        events, time = max(its_own)
        step.notes.append(f"{witness.name} cosigned the first {events:,} events at {time:%Y-%m-%d %H:%M:%S} UTC")
        witnessed.append(_covered(log, size, witness, events, time))
    return witnessed


def every_witness(log: Log, size: int) -> list[Witnessed]:
    """What stands on record under each key. The owner could have made any of those keys."""
    latest: dict[WitnessKey, tuple[int, datetime]] = {}
    for key, events, time in _recorded(Step("signatures"), log, size):
        latest[key] = max(latest.get(key, (events, time)), (events, time))
    return [_covered(log, size, key, events, time) for key, (events, time) in latest.items()]


def _recorded(step: Step, log: Log, size: int) -> Iterator[_Cosigned]:
    """Point 1."""
    for event in log.about(ev.CheckpointCosigned.SUBJECT, size=size):
        body = event.body
        if not isinstance(body, ev.CheckpointCosigned):
            continue
        try:
            key = WitnessKey.parse(body.key)
            checkpoint = Checkpoint(log.head.origin, body.size, log.root_at(body.size))
            yield key, body.size, key.check(unbase64(body.signature), checkpoint)
        except NoteError as error:
            step.fail(f"event {event.index}: its witness's key or cosignature is invalid: {error}")


def _on_kept(step: Step, witness: WitnessKey, kept: Checkpoint | None) -> list[tuple[int, datetime]]:
    """Step 2 has shown that the kept checkpoint is one of this ledger."""
    if kept is None:
        return []
    try:
        return [(kept.size, witness.check(cosignature, kept)) for cosignature in witness.cosignatures(kept)]
    except NoteError as error:
        step.fail(f"the checkpoint that you kept, of size {kept.size}: {error}")
        return []


def _never_cosigned(witness: WitnessKey, is_name_taken: bool) -> str:
    problem = f"--witness {witness.name}+{witness.id.hex()}: no cosignature here is by this key"
    return f"{problem}; those under its name are by another" if is_name_taken else problem


def _covered(log: Log, size: int, key: WitnessKey | VerifierKey, events: int, time: datetime | None) -> Witnessed:
    """Point 4. A bundle has every header, and so every scope."""
    later = {header.scope for _, header in log.rows(events, size)}
    state = log.state(size)
    held = {index: run for index, run in state.runs.items() if index not in log.left_out}
    changed = {index for index in held if "data" in later or run_scope(index) in later}
    covered = [run for index, run in held.items() if index not in changed]
    not_covered = [run for index, run in held.items() if index in changed]
    return Witnessed(key, events, time, covered, not_covered)
