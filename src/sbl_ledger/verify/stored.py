"""Steps 1 to 4 in one pass over the stored rows. They trust no row, and go on past a fault.

The events are cut into ranges, which are read side by side (reading/ranges.py). A range starts from what the rows
before it claim: a tree and a set of keys. Step 2 holds each such claim against the end of the range before, so
nothing that is claimed goes unchecked.

If an obstacle ends the reading, the faults that were found before it stand, and a step that lacks a part does not pass.
"""

from dataclasses import dataclass
from functools import partial

from sbl_ledger.anchoring import Anchors
from sbl_ledger.ledger.log import Log
from sbl_ledger.ledger.store import Store
from sbl_ledger.proof.notes import Checkpoint, VerifierKey, base64
from sbl_ledger.reporting import Reporter
from sbl_ledger.verify import blobs, bodies, signatures, tree
from sbl_ledger.verify.reading.groups import Groups
from sbl_ledger.verify.reading.ranges import Range, cut_into_ranges
from sbl_ledger.verify.reading.side_by_side import read_side_by_side
from sbl_ledger.verify.report import Report


@dataclass
class _CheckedRange:
    """What each step found in one range, and where the range has the events of each run."""

    signatures: signatures.SignatureCheck
    tree: tree.TreeCheck
    bodies: bodies.BodyCheck
    blobs: blobs.NamedBlobs
    groups: Groups


def check_stored_bytes(report: Report, store: Store, anchors: Anchors, start: int, reporter: Reporter) -> Groups:
    """Checks from event `start`, which is 0 or the size of the kept checkpoint. Returns where each run's events are."""
    steps = report.steps
    last_row = store.last_row()
    size = last_row.position + 1 if last_row else 0

    # An incremental verification first shows that it starts where the auditor's last one ended. A whole one, whose
    # `start` is 0, skips each `if start` below.
    signed_up_to: dict[VerifierKey, int] = {}
    if start:
        log = Log(store)
        kept = tree.require_kept_events(log, start, anchors.kept)
        signed_up_to = dict.fromkeys(log.signers, start)
    ranges = cut_into_ranges(store, start, size)
    if start:
        tree.require_kept_root(ranges[0], kept)
        signers_of_kept = signatures.signers_of_kept(kept, ranges[0].authority)
        signed_up_to |= dict.fromkeys(signers_of_kept, start)

    range_tasks = [partial(_check_range, each, start, anchors.kept) for each in ranges]
    reading = read_side_by_side(store, range_tasks, whole_file=not start, events=size - start, reporter=reporter)
    checked = reading.ranges

    for number, found in enumerate(checked):
        for step in (found.signatures.step, found.tree.step, found.bodies.step):
            steps[step.name].add_problems_of(step)
        if number + 1 < len(ranges):
            following = ranges[number + 1]
            tree.check_seam(steps["tree"], found.tree, found.signatures.authority, following, report.has_problems)
        signed_up_to |= found.signatures.signed_up_to
    if reading.obstacle and len(checked) < len(ranges):
        raise reading.obstacle

    # Step 1
    signature_checks = [found.signatures for found in checked]
    if start and not report.has_problems:
        signatures.check_old_keys(steps["signatures"], log, signature_checks, signers_of_kept, start, reporter)
    signatures.conclude(steps["signatures"], signature_checks, signed_up_to, anchors, size)
    report.anchored = anchors.key is not None and not steps["signatures"].problems

    # Step 2
    end = checked[-1].tree
    tree.conclude(steps["tree"], end, start, anchors.kept, reading.file_faults or [])
    if reading.obstacle and reading.file_faults is None:
        steps["tree"].summary = ""
    report.size = end.next_position
    report.root = base64(end.frontier.root())

    # Step 3
    bodies.conclude(steps["bodies"], [found.bodies for found in checked])

    # Step 4
    if reading.obstacle:
        blobs.report_damage(steps["blobs"], reading.blobs)
        raise reading.obstacle
    named = [found.blobs for found in checked]
    if start:
        blobs.check_new_blobs(steps["blobs"], store, named)
    else:
        blobs.check_all_blobs(steps["blobs"], store, named, reading.blobs)

    return Groups.joined(found.groups for found in checked)


def _check_range(events: Range, start: int, kept: Checkpoint | None, store: Store) -> _CheckedRange:
    """Shows each row of a range to each step."""
    covered_already = start if events.first == start else 0  # by the kept checkpoint
    signature_check = signatures.SignatureCheck(events.authority, covered_already)
    tree_check = tree.TreeCheck(events, kept)
    body_check = bodies.BodyCheck()
    named = blobs.NamedBlobs()
    groups = Groups()
    extent = store.extent  # which bodies and texts a bundle holds. None for a ledger, which holds all
    for page in store.scan(events.first, events.stop):
        headers = []
        for row in page:
            header = tree_check.check_header(row)
            body = None
            is_left_out = extent is not None and not row.body  # step 0 has shown that it may be
            if header is not None and not is_left_out:
                body = body_check.check(row, header)

            covered_before = signature_check.covered
            checkpoint = signature_check.check(row, body)
            if checkpoint is not None:
                tree_check.check_root(row, checkpoint, since=covered_before)

            if header is not None and body is not None:
                named.add(header.position, body, is_withheld=extent is not None and not extent.holds_text_of(body))
            if header is not None:
                headers.append(header)
        groups.add(headers)
    return _CheckedRange(signature_check, tree_check, body_check, named, groups)
