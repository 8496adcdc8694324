"""Sheets of people's labels: those that name each dialogue, and the blind ones of `sample sheets`.

A file that a rater signed is no sheet, and has a recorder of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from sbl_ledger.domain.benchmark import Benchmark, Score
from sbl_ledger.domain.events import Round
from sbl_ledger.domain.names import clean_name, excerpt, fold
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.blind import CODE, WHOLE
from sbl_ledger.formats.files import InputFile
from sbl_ledger.formats.records import Record
from sbl_ledger.formats.scores import person_score
from sbl_ledger.formats.sheets import Sheet, read_sheet
from sbl_ledger.formats.signed_labels import is_signed_labels
from sbl_ledger.importers.drafts import ItemRef, LabelDraft, item_ref
from sbl_ledger.importers.duplicates import Identity, unique
from sbl_ledger.importers.job import Import
from sbl_ledger.importers.matching import ItemFinder, is_outside_plan
from sbl_ledger.importers.protocol import Importer, ImportOptions
from sbl_ledger.importers.recorders.labels import add_label, label_title, voter
from sbl_ledger.importers.recorders.responses import RunAndItem
from sbl_ledger.importers.recorders.signed_labels import record_signed_files
from sbl_ledger.importers.unread import watched
from sbl_ledger.recording.runs import Spellings, find_run
from sbl_ledger.recording.samples import find_sampled

_SHOWN = ("user", "response", "history_reply")
"""The columns of a blind sheet that are there for its rater to read."""


def record_labels(job: Import, options: ImportOptions) -> None:
    signed = [file for file in job.files if is_signed_labels(file)]
    if signed and (options.round != "R2" or options.rater):
        raise BadInput(f"{signed[0].path}: its rater and its round are signed.", "Leave out --rater and --round.")
    record_signed_files(job, signed)

    items = ItemFinder(job, options.language)
    spelling = Spellings.of_raters(job.state)
    rater = None if options.rater is None else clean_name(options.rater, "--rater")

    def read(file: InputFile) -> Iterator[LabelDraft]:
        for draft in () if file in signed else _read(job, file, options.round, rater):
            yield replace(draft, rater=spelling(draft.rater))

    def locate(draft: LabelDraft) -> RunAndItem:
        if draft.model is None:
            sampled = find_sampled(job.state, draft.ref.id)
            return RunAndItem(sampled.run, sampled.item)
        repeat = options.run.repeat if draft.repeat is None else draft.repeat
        run = find_run(job.state, draft.model, draft.variant or options.run.variant, repeat)
        return RunAndItem(run, job.state.version_in(run, items.find(draft.ref, draft.place)))

    def identify(draft: LabelDraft) -> Identity:
        dialogue = locate(draft)
        title = label_title(job, draft, dialogue.run, dialogue.item)
        if not draft.scores:
            # A row without a score duplicates no other.
            return Identity(job.bookmark(draft.place), title, draft.comment)
        # The whole of a dialogue of one turn is that turn.
        turn = draft.turn
        if turn is None and job.state.prompts(dialogue.run, dialogue.item).turns == 1:
            turn = 1
        return Identity((dialogue, turn, voter(draft)), title, (draft.scores, draft.comment))

    for draft in unique(job, read, identify, "label"):
        with draft.place:
            dialogue = locate(draft)
            if not draft.scores:
                if draft.model or draft.comment:  # a blind sheet has rows that are only there to be read
                    job.tally.remark(draft.place, "row", "passed over, having no score")
            elif not is_outside_plan(job, dialogue.run, dialogue.item, draft.place, "label"):
                add_label(job, draft, dialogue.run, dialogue.item)


IMPORTER = Importer("labels", record_labels)


def _read(job: Import, file: InputFile, round_: Round, rater: str | None) -> Iterator[LabelDraft]:
    """`rater` stands in for the column, or for a blank cell of it."""
    benchmark = job.state.benchmark
    if file.path.suffix.lower() == ".html":
        raise BadInput(
            f"{file.path}: a labelling page holds no labels.",
            "Import the file that its rater saves from it, whose name ends in .labels.json.",
        )
    sheet = read_sheet(file, list(benchmark.criterion))
    is_blind = sheet.has(CODE) and not sheet.has("model")
    if not is_blind and (absent := [f"`{name}`" for name in ("item", "model") if not sheet.has(name)]):
        raise sheet.header.error(f"the header lacks {', '.join(absent)}.")
    if not rater and not sheet.has("rater"):
        raise sheet.header.error("the header lacks `rater`.", "Add that column, or pass --rater.")
    known = _note_misspelt(sheet, benchmark)
    if sheet.has("round") and not sheet.has("turn"):
        file.reporter.note(f"{file.path}: the column `round` is not read. If it holds turns, call it `turn`.")
        known.append("round")
    if is_blind:
        known += [*_SHOWN, *benchmark.facet]

    for place, row in watched(job, sheet.rows, "column", known):
        with place:
            ref = ItemRef(row.required_name(CODE), {}) if is_blind else item_ref(row, benchmark, ["item"])
            model = None if is_blind else row.required_name("model")
            is_whole = fold(row.text("turn") or "") == WHOLE
            scores = _scores(row, benchmark)
            who = row.name("rater") or rater
            if scores and not who:
                who = row.required_name("rater")  # raises: only a row without scores may lack one
            comment = row.text("comment") or ""
            draft = LabelDraft(
                place,
                ref,
                model,
                round=round_,
                rater=who or "",
                scores=scores,
                turn=None if is_whole else row.whole_number("turn", least=1),
                comment=comment if comment.strip() else None,
                variant=row.name("variant"),
                repeat=row.whole_number("repeat", least=0),
            )
        yield draft


def _scores(row: Record, benchmark: Benchmark) -> dict[str, Score]:
    scores = {}
    for name, criterion in benchmark.criterion.items():
        score = person_score(criterion, row, name)
        if score is not None:
            scores[name] = score
    return scores


def _note_misspelt(sheet: Sheet, benchmark: Benchmark) -> list[str]:
    """Returns the columns that it named.

    Without one of those below a label is still taken, but for another turn or run, or from another rater.
    """
    named = []
    known = {fold(name) for name in (*benchmark.criterion, *benchmark.facet)}
    others = {fold(column): column for column in sheet.columns if fold(column) not in known}
    for name in ("turn", "rater", "variant", "repeat", "comment"):
        if not sheet.has(name) and (near := get_close_matches(name, others, n=1, cutoff=0.75)):
            column = excerpt(others[near[0]])
            sheet.header.file.reporter.note(f"{sheet.header}: the column {column} is not read. Did you mean `{name}`?")
            named.append(others[near[0]])
    return named
