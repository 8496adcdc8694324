"""Where each version of an item stands on its way to a release."""

from dataclasses import dataclass, field
from typing import Literal, assert_never

from sbl_ledger.domain import events as ev

Status = Literal["imported", "submitted", "rejected", "approved", "in audit", "audited"]
AUDIT_PERCENTS = range(20, 51)
PASS_PERCENT = 95


@dataclass
class Audit:
    opened: ev.AuditOpened
    verdicts: dict[int, bool] = field(default_factory=dict)
    """From a drawn item to whether it passed."""
    is_closed: bool = False

    @property
    def pending(self) -> list[int]:
        return [item for item in self.opened.drawn if item not in self.verdicts]

    @property
    def passes(self) -> bool:
        return 100 * sum(self.verdicts.values()) >= PASS_PERCENT * len(self.opened.drawn)


@dataclass
class Curation:
    statuses: dict[int, Status] = field(default_factory=dict)
    approved_on: dict[int, str] = field(default_factory=dict)
    audits: dict[int, Audit] = field(default_factory=dict)
    releases: dict[int, ev.DatasetReleased] = field(default_factory=dict)
    signed: dict[int, list[ev.Signed]] = field(default_factory=dict)
    """The signed reviews of each version."""

    def fold(self, index: int, body: ev.ItemReviewed | ev.AuditOpened | ev.AuditClosed | ev.DatasetReleased) -> None:
        match body:
            case ev.ItemReviewed():
                self._take_review(body)
            case ev.AuditOpened():
                self.audits[index] = Audit(body)
                self.statuses.update(dict.fromkeys(body.items, "in audit"))
            case ev.AuditClosed():
                self._close_audit(body)
            case ev.DatasetReleased():
                self.releases[index] = body
            case _:
                assert_never(body)

    def _take_review(self, review: ev.ItemReviewed) -> None:
        if review.signed:
            self.signed.setdefault(review.item, []).append(review.signed)
        if review.audit is None:
            self.statuses[review.item] = "rejected" if review.failed else "approved"
            self.approved_on[review.item] = review.day
        else:
            self.audits[review.audit].verdicts[review.item] = not review.failed

    def _close_audit(self, result: ev.AuditClosed) -> None:
        """An item that failed is rejected. The rest of the batch passes, or goes back to review, as a whole."""
        audit = self.audits[result.audit]
        audit.is_closed = True
        for item in audit.opened.items:
            if audit.verdicts.get(item) is False:
                self.statuses[item] = "rejected"
            elif result.passed:
                self.statuses[item] = "audited"
            else:
                self.statuses[item] = "submitted"
