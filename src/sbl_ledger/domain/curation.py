"""Where each version of an item stands on its way to a release."""

from dataclasses import dataclass, field
from typing import Literal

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

    def fold(self, index: int, body: ev.Curating) -> None:
        match body:
            case ev.ItemReviewed(audit=None):
                self.statuses[body.item] = "rejected" if body.failed else "approved"
                self.approved_on[body.item] = body.day
            case ev.ItemReviewed(audit=int(audit)):
                self.audits[audit].verdicts[body.item] = not body.failed
            case ev.AuditOpened():
                self.audits[index] = Audit(body)
                self.statuses.update(dict.fromkeys(body.items, "in audit"))
            case ev.AuditClosed():
                closed = self.audits[body.audit]
                closed.is_closed = True
                for item in closed.opened.items:
                    has_failed = closed.verdicts.get(item) is False
                    self.statuses[item] = "rejected" if has_failed else "audited" if body.passed else "submitted"
            case ev.DatasetReleased():
                self.releases[index] = body
