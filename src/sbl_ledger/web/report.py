"""The report: one HTML file that needs nothing else. Its only dialogues are its examples."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sbl_ledger.anchoring import Anchors
from sbl_ledger.browse.inspection import log_row
from sbl_ledger.bundles.layout import REPORT
from sbl_ledger.disclosures import Account
from sbl_ledger.domain import events as ev
from sbl_ledger.domain.benchmark import plain
from sbl_ledger.domain.examples import MAX_EXAMPLES, USUAL_EXAMPLES
from sbl_ledger.domain.extent import Extent
from sbl_ledger.domain.filters import Where
from sbl_ledger.domain.names import clean_name
from sbl_ledger.domain.studies import rule_in_words
from sbl_ledger.errors import BadInput
from sbl_ledger.graph import cypher
from sbl_ledger.ledger.rows import now
from sbl_ledger.studies.outcome import limits_of
from sbl_ledger.tables import catalogue
from sbl_ledger.tables.overview import main_tables
from sbl_ledger.tables.render import plots
from sbl_ledger.tables.table import Table
from sbl_ledger.verify.report import Report, Witnessed
from sbl_ledger.verify.witnesses import every_witness
from sbl_ledger.web import examples, pages
from sbl_ledger.web.corrections import corrections
from sbl_ledger.web.method import makers, rubrics_of
from sbl_ledger.web.paper import FIGURE_INCHES, in_page_widths
from sbl_ledger.workspace import StrPath, Workspace

_LISTED = 200


@dataclass(frozen=True)
class Choices:
    """What the writer of a report decides."""

    organisation: str | None = None
    examples: int = USUAL_EXAMPLES

    @classmethod
    def given(cls, organisation: str | None, examples: int) -> "Choices":
        if not 0 <= examples <= MAX_EXAMPLES:
            raise BadInput(f"the number of examples must be from 0 to {MAX_EXAMPLES}.")
        return cls(None if organisation is None else clean_name(organisation, "the organisation"), examples)


def export(
    space: Workspace, path: StrPath, where: Where, withheld: bool, choices: Choices
) -> tuple[int, ev.BundleExported]:
    """A bundle, with its report."""

    def members(extent: Extent, account: Account, tables: Mapping[str, Table]) -> dict[str, bytes]:
        return {REPORT: render(space, extent, account, tables, choices)}

    return space.export(Path(path), where, withheld, members, choices.organisation)


def verify_with_tables(space: Workspace, anchors: Anchors) -> tuple[Report, dict[str, Table]]:
    """A report's tables, and a verification that covers them. Nothing is recorded in a ledger that fails."""
    verified = space.verify(anchors)
    if not verified.ok:
        return verified, {}
    tables = main_tables(space.projection, space.writer, {})
    if space.log.size > verified.size:
        verified = space.verify(anchors)
    return verified, tables


def after_verifying(space: Workspace, verified: Report, tables: Mapping[str, Table], choices: Choices) -> bytes:
    """The report of a ledger or a bundle that has passed."""
    account = verified.account
    assert account is not None
    tables = {name: table.with_warnings(account.state, account.warnings) for name, table in tables.items()}
    extent = space.store.extent or Extent(frozenset(), False)
    if space.store.extent and choices.organisation is None:
        choices = replace(choices, organisation=space.bundle.organisation)
    return render(space, extent, account, tables, choices, verified)


def render(
    space: Workspace,
    extent: Extent,
    account: Account,
    tables: Mapping[str, Table],
    choices: Choices,
    verified: Report | None = None,
) -> bytes:
    """The tables have the account's warnings."""
    log = space.log
    state = log.state()
    held = [run for run in state.runs if run not in extent.left_out]
    scopes = {f"run:{run}" for run in extent.left_out}
    acts = [event for event in log.about(ev.TextErased.SUBJECT) if event.scope not in scopes]
    with space.projection.current() as engine:
        corrected = engine.run(cypher.load("lookups/corrections"), {"runs": [*held, -1]}).rows
    acts += [log.event(index) for index, _ in sorted(corrected)[:_LISTED]]
    acts += log.about(ev.LedgerRestored.SUBJECT)
    if not extent.left_out:
        acts += log.about(ev.MetricRetracted.SUBJECT)
    changes = [
        log_row(state, event) | {"reason": "withheld" if extent.withheld else log.shown(event.body.blobs["reason"])}
        for event in sorted(acts, key=lambda event: event.index)
    ]
    made_by = {run: makers(log, account, run, extent.withheld) for run in held}
    all_makers = [maker for run in held for maker in made_by[run]]
    confirmed = {each.key: each for each in verified.witnessed} if verified else {}
    witnesses = list(confirmed)
    on_record = {each.key: _of_runs(each, [state.runs[run] for run in held]) for each in every_witness(log, log.size)}
    days = [day for maker in all_makers for day in maker.method.dates or ()]
    page: dict[str, Any] = {
        "organisation": choices.organisation,
        "dates": (min(days), max(days)) if days else None,
        "limits": {each.study.name: limits_of(log, account.state, each, (), witnesses) for each in account.outcomes},
        "rule_in_words": rule_in_words,
        "draw": examples.draw(log, held, choices.examples),
        "without_rubric": sorted({maker.rater for maker in all_makers if maker.rater and maker.method.files}),
        "has_raters": any(state.raters(run) for run in held),
        "account": account,
        "made_by": made_by,
        "has_own_dialogues": any(each.method and each.method.own_dialogues for each in account.disclosures),
        "rubrics": rubrics_of(all_makers),
        "log": log,
        "state": state,
        "held": held,
        "extent": extent,
        "tables": tables,
        "corrections": corrections(state, tables),
        "unrecorded": sum(table.event is None for table in tables.values()),
        "in_page_widths": in_page_widths,
        "figures": _figures(log.authority.origin, tables),
        "changes": changes,
        "unlisted": max(0, len(corrected) - _LISTED),
        "verified": verified and verified.as_dict(),
        "witnessed": list((on_record | confirmed).values()),
        "known_witnesses": witnesses,
        "attestations": verified.attestations if verified else (),
        "plain": plain,
        "time": now()[:16].replace("T", " "),
        **pages.inline_style("style.css", "print.css"),
    }
    return pages.standalone().get_template("report.html").render(page).encode()


def _of_runs(witnessed: Witnessed, runs: Sequence[ev.RunOpened]) -> Witnessed:
    """A bundle's report is written from the whole ledger, and speaks only of its own runs."""
    covered = [run for run in witnessed.covered if run in runs]
    return replace(witnessed, covered=covered, not_covered=[run for run in witnessed.not_covered if run in runs])


def _figures(origin: str, tables: Mapping[str, Table]) -> dict[str, list[str]]:
    """Data URLs of their parts, by their table's name. As an image, an SVG can do nothing but be seen."""
    found = {}
    for name in catalogue.ILLUSTRATED:
        if name in tables and tables[name].has_values:
            try:
                parts = plots.render_parts(plots.find(name), [tables[name]], origin, *FIGURE_INCHES)
            except BadInput:  # too many runs for a figure; the table has them
                continue
            found[name] = [f"data:image/svg+xml;base64,{b64encode(part).decode()}" for part in parts]
    return found
