"""The cases. Each is a function that changes the draft of a sound bundle, and whose docstring says what it does.

It may return the zip's bytes. Otherwise the draft is signed again, with the right keys. A forgery has one flaw: all
else is made to fit it, so that a verifier cannot refuse it by luck.
"""

from collections.abc import Callable
from dataclasses import dataclass

VERIFIERS = ("command", "script", "page")
SOUND = {
    "whole": ("Two models and a judge, imported. One call failed.", "verified", "unchecked", "verified"),
    "partial": ("One of those two runs is left out.", "verified", "unchecked", "verified"),
    "withheld": ("Both runs, without any text.", "unchecked", "unchecked", "unchecked"),
    "erased": ("One of the judge's replies is erased.", "unchecked", "unchecked", "unchecked"),
    "live": ("The ledger asked the model and the judge itself.", "verified", "unchecked", "verified"),
    "own-dialogues": ("The run made its own dialogues, and gave up on one.", "verified", "unchecked", "verified"),
    "rotated": ("The key was changed between the runs. The reader has the first.", "verified", "unchecked", "verified"),
    "people": ("Only people labelled it: a tie, a correction, an adjudication.", "verified", "verified", "verified"),
    "mixed": ("A judge labelled one run, and only people the other.", "verified", "unchecked", "verified"),
    "signed": ("People signed labels, a correction, adjudications and reviews.", "verified", "unchecked", "verified"),
    "signed-partial": ("A run with a signed label is left out.", "verified", "unchecked", "verified"),
    "signed-withheld": ("What they signed, without any text.", "unchecked", "unchecked", "unchecked"),
}
"""What each sound bundle is, and the answer of each of the `VERIFIERS`. The script reads no judge's reply."""


@dataclass(frozen=True)
class Case:
    change: Callable
    base: str
    step: str | None
    """The step that must refuse it. None where the format allows it."""
    says: str
    """Words of the command's refusal."""
    skipped: dict[str, str]
    """What a verifier does not check, where that is the flaw. It then answers as for the base, and must name that."""

    @property
    def name(self):
        return self.change.__name__.replace("_", "-")

    @property
    def answers(self):
        as_sound = zip(VERIFIERS, SOUND[self.base][1:], strict=True)
        return {who: "refused" if self.step and who not in self.skipped else answer for who, answer in as_sound}


CASES: list[Case] = []


def forgery(step, says, base="whole", **skipped):
    return lambda change: CASES.append(Case(change, base, step, says, skipped))


def allowed(base="whole", **skipped):
    return forgery(None, "", base, **skipped)
