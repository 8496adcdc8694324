"""Whether the ledger, as it is this moment, has been verified. A verdict on an earlier state is never shown as one."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from cryptography.hazmat.primitives.serialization import Encoding

from sbl_ledger.anchoring import Anchors
from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError
from sbl_ledger.proof.notes import Checkpoint
from sbl_ledger.workspace import Workspace

PATIENCE_SECONDS = 15
"""How long after a doubtful change pages wait for its verdict."""
_REST = 3
"""While a ledger grows, verification rests this many times as long as it ran."""


@dataclass(frozen=True)
class Status:
    state: Literal["verified", "unanchored", "checking", "unchecked", "failed"]
    problem: str | None = None
    report: dict[str, Any] | None = None
    """The last that `verify` gave."""
    time: str | None = None
    is_readable: bool = True

    @property
    def has_passed(self) -> bool:
        return self.state in ("verified", "unanchored")

    @property
    def codes(self) -> list[str]:
        """Those of the warnings in that report, worst first."""
        return list(self.report.get("unaccepted", ())) if self.report else []


def flags_of(anchors: Anchors, folder: Path) -> list[str]:
    """Those that give `verify` the same anchors. The checkpoint and the certificates are written into `folder`."""
    flags = [f"--key={anchors.key}"] if anchors.key else []
    flags += [f"--witness={witness}" for witness in anchors.witnesses]
    flags += [f"--person={person.given}" for person in anchors.people]
    flags += [f"--seed={seed}" for seed in anchors.seeds]
    flags += [f"--attestation={attestation.path}" for attestation in anchors.attestations]
    flags += [f"--signer={signer}" for signer in anchors.signers]
    if anchors.kept:
        (folder / "since").write_bytes(anchors.kept.note())
        flags.append(f"--since={folder / 'since'}")
    if anchors.authorities:
        (folder / "authorities").write_bytes(b"".join(each.public_bytes(Encoding.PEM) for each in anchors.authorities))
        flags.append(f"--authority-cert={folder / 'authorities'}")
    return flags


class Watch:
    """`verify` runs in a process of its own, on a graph of its own, so that it holds up nobody."""

    def __init__(self, space: Workspace, arguments: Sequence[str], folder: Path, on_change: Callable[[], None]) -> None:
        self._space, self._on_change = space, on_change
        self._command = [sys.executable, "-m", "sbl_ledger", "verify", "--format=json", *arguments]
        self._files = folder / "verify.json", folder / "verify.txt"
        self._process: subprocess.Popen[bytes] | None = None
        self._fingerprint: Hashable = None
        self._head: Checkpoint | None = None
        self._changes = self._checking = self._checked = 0
        self._started = self._not_before = self._wait_until = 0.0
        self._report: dict[str, Any] | None = None
        self._time: str | None = None
        self._problem: str | None = None
        """Found by reading, since the last change."""
        self._obstacle: str | None = None
        """Why the ledger could not be opened then, where that is no fault of it."""

    def start(self) -> None:
        self._look()
        self._advance()

    def status(self) -> Status:
        self.start()
        while self._process and not self._problem and time.monotonic() < self._wait_until:
            time.sleep(0.02)
            self.start()
        report = self._report
        failures = (f"{step['name']}: {each}" for step in (report or {}).get("steps", ()) for each in step["problems"])
        if problem := self._problem or next(failures, None):
            return Status("failed", problem, report, self._time)
        if self._obstacle:
            return Status("unchecked", self._obstacle, is_readable=False)
        if obstacle := self._could_not_check():
            return Status("unchecked", obstacle, report, self._time)
        if report is None or self._checked != self._changes:
            return Status("checking", None, report, self._time)
        return Status("verified" if report["anchored"] else "unanchored", None, report, self._time)

    def fail(self, problem: str) -> None:
        self._problem = problem

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()
            self._process = None

    def _could_not_check(self) -> str | None:
        """The cause and the remedy, if the last verification met an obstacle."""
        obstacle = self._report and self._report["could_not_check"]
        return f"{obstacle['cause']} {obstacle['remedy']}" if obstacle else None

    def _look(self) -> None:
        try:
            fingerprint = self._space.fingerprint()
        except LedgerError as error:
            fingerprint = error.message
        if fingerprint == self._fingerprint:
            return
        self._changes, self._problem, old = self._changes + 1, None, self._head
        self._obstacle = None
        self._space.close()
        self._on_change()
        try:
            _ = self._space.store  # opening and closing the file may touch it
            fingerprint, log = self._space.fingerprint(), self._space.log
            if old and not log.extends(old.size, old.root):
                self._problem = f"the ledger no longer starts with the {old.size:,} events that this viewer saw."
            else:
                self._head = log.head
        except (IntegrityFailure, BadInput) as error:
            self._problem = error.message
        except LedgerError as error:
            self._obstacle = f"{error.message} {error.advice}"
        self._fingerprint = fingerprint
        if old is None or self._head == old:  # a ledger that only grows is no reason to wait
            self.close()
            self._not_before, self._wait_until = 0, time.monotonic() + PATIENCE_SECONDS

    def _advance(self) -> None:
        now = time.monotonic()
        if self._process and self._process.poll() is not None:
            self._process, self._checked = None, self._checking
            self._report, ended = self._read_report(), self._files[0].stat().st_mtime
            self._time = f"{datetime.fromtimestamp(ended, UTC):%Y-%m-%d %H:%M:%S} UTC"
            self._not_before = now + _REST * (ended - self._started) - (time.time() - ended)
        is_due = self._checked != self._changes or self._could_not_check()
        if self._process is None and is_due and now >= self._not_before:
            with self._files[0].open("wb") as out, self._files[1].open("wb") as err:
                environment = self._space.environment()
                self._process = subprocess.Popen(self._command, stdout=out, stderr=err, env=environment)
            self._checking, self._started = self._changes, time.time()

    def _read_report(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._files[0].read_bytes()))
        except ValueError:
            said = " ".join(self._files[1].read_text(encoding="utf-8", errors="replace").splitlines()[-2:])
            obstacle = {"cause": "Verification did not finish.", "remedy": said}
            return {"anchored": False, "size": 0, "steps": [], "could_not_check": obstacle}
