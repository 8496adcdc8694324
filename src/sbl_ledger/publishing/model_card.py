"""Markdown to paste into a model card: each number with its n, its missing count, its warnings and a link."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from sbl_ledger.domain.disclosures import CODES
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.text import markdown
from sbl_ledger.publishing.evidence import Evidence
from sbl_ledger.publishing.numbers import Number
from sbl_ledger.publishing.pages import INDEX

_SITE = re.compile(r"https?://[^\s/?#@]+(/[^\s?#]*)?")
_STILL_ACTIVE = re.compile(r"[#{}@:]|(?<=www)\.", re.IGNORECASE)
"""What sites that show model cards take for a link, a mention, an emoji or a template, beyond Markdown itself."""


def link_prefix(base_url: str | None) -> str:
    if base_url is None:
        return ""
    if not _SITE.fullmatch(base_url):
        raise BadInput(
            "--base-url: this is not the address of a site's folder.",
            "Give one such as https://example.org/release-7/, with no password, `?` or `#`.",
        )
    return quote(base_url.removesuffix(f"/{INDEX}").rstrip("/"), safe=":/%~+,;=@", errors="surrogateescape") + "/"


def model_card(title: str, release: Sequence[Evidence], prefix: str) -> str:
    """`prefix` goes before each address on the site."""
    blocks = [f"## {_text(title)}"]
    for evidence in release:
        blocks += _blocks(evidence, prefix)
    blocks.append(
        "*n* counts the dialogues behind a number, and *missing* those that were planned and have no score. "
        f"Each number links to its evidence, which you can [check in a browser]({prefix}{INDEX}#check). "
        "Get the publisher's public key and the verifier by another route than that site."
    )
    return "\n\n".join(blocks) + "\n"


def _blocks(evidence: Evidence, prefix: str) -> Iterator[str]:
    yield f"### {_text(evidence.benchmark)}"
    yield _table(evidence, prefix) if evidence.numbers else "This bundle has no results."
    report = prefix + evidence.report_address
    notes = [f"Warning [`{code}`]({report}#{code}): {CODES[code].title}." for code in evidence.codes]
    notes += [f"Note: {_text(caution)}" for caution in evidence.cautions]
    notes += [f"The study {_text(name)} {outcome}." for name, outcome in evidence.studies]
    notes += [f"Method: {_text(words)}" for words in evidence.method]
    if evidence.is_withheld:
        notes.append("The texts are withheld, so no number can be followed to a response.")
    for signed in evidence.sign_offs:
        name = _text(signed.attestation.sign_off.signer.name)
        notes.append(f"[A sign-off]({prefix}{INDEX}#vouchers-{evidence.slug}) bears the name {name}.")
    notes.append(f"[The report]({report}) has the method in full. The bundle's SHA-256 is `{evidence.sha256}`.")
    yield "\n".join(f"- {note}" for note in notes)


def _table(evidence: Evidence, prefix: str) -> str:
    first = evidence.numbers[0]
    names = ["model", "labels by", *map(_text, first.keys)]
    figures = [first.measure.lower(), "95% interval", "n", "missing"]
    has_corrected = any(number.corrected for number in evidence.numbers)
    if has_corrected:
        figures.append("corrected")
    lines = [_row([*names, *figures, "warnings"]), _row(["---"] * len(names) + ["---:"] * len(figures) + ["---"])]
    for number in evidence.numbers:
        lines.append(_row(_cells(number, f"{prefix}{evidence.slug}/{number.page}", has_corrected)))
    return "\n".join(lines)


def _cells(number: Number, address: str, has_corrected: bool) -> list[str]:
    names = [number.run, number.labelled_by, *number.keys.values()]
    return [
        *map(_text, names),
        f"[{number.value}]({address})",
        number.interval,
        f"{number.n:,}" + (f" ({number.gave_up:,} gave up)" if number.gave_up else ""),
        f"{number.missing:,}" + (f" (with them, {number.bounds})" if number.bounds else ""),
        *([number.corrected] if has_corrected else []),
        ", ".join(f"`{code}`" for code in number.codes) or "none",
    ]


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _text(words: str) -> str:
    return _STILL_ACTIVE.sub(r"\\\g<0>", markdown(" ".join(words.split())))
