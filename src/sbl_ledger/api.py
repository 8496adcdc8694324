"""The public Python API (docs/python.md). It does what the commands do, and returns DataFrames."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

import pandas as pd

from sbl_ledger import attesting, calling, checks, keywords
from sbl_ledger.browse import inspection
from sbl_ledger.disclosures import account
from sbl_ledger.domain.disclosures import WARNINGS, accepted_codes
from sbl_ledger.domain.examples import USUAL_EXAMPLES
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.anchors import read_witness_key
from sbl_ledger.formats.outputs import picture_format, write_whole
from sbl_ledger.graph.queries import run_query
from sbl_ledger.importers.harness import ReportedDialogue, record_dialogue
from sbl_ledger.importers.loading import load_importer
from sbl_ledger.importers.protocol import ImportOptions
from sbl_ledger.ledger.writer import Writer
from sbl_ledger.live.dispatch import INTERRUPTED
from sbl_ledger.live.flags import RANGES, SAMPLE_RATERS, SAMPLE_SIZE, Range
from sbl_ledger.people.drawing import Wish, draw_sample
from sbl_ledger.people.sheets import Order, write_sheets
from sbl_ledger.recording.runs import RunName
from sbl_ledger.reporting import Reporter
from sbl_ledger.studies import checking
from sbl_ledger.subgraph import subgraph
from sbl_ledger.tables import diff
from sbl_ledger.tables.question import Options
from sbl_ledger.tables.render.footnotes import warning_notes
from sbl_ledger.tables.table import Table
from sbl_ledger.upkeep import witnessing
from sbl_ledger.verify.report import Demands
from sbl_ledger.web import report
from sbl_ledger.workspace import StrPath, Workspace

Seeds = int | str | Sequence[int | str]
Files = StrPath | Sequence[StrPath]
Where = Mapping[str, str | int | Sequence[str | int]] | None
Keys = str | Sequence[str] | None
Patterns = str | Sequence[str] | None
Judgment = str | Mapping[str, str | float | None]
Duplicates = Literal["first", "last"] | None


class Ledger:
    """An existing ledger. Settings left out come from SBL_LEDGER, SBL_GRAPH, SBL_ACTOR and SBL_KEYS.

    Imports return how many of each thing they recorded. Warnings go to the `sbl_ledger` logger.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        graph: str | None = None,
        actor: str | None = None,
        keys: StrPath | None = None,
    ) -> None:
        self._space = Workspace(path, graph, actor, keys, Reporter())
        self._writer: Writer | None = None
        _ = self._space.store

    @classmethod
    def create(
        cls,
        path: StrPath | None = None,
        *,
        benchmark: StrPath = "safedialbench",
        graph: str | None = None,
        actor: str | None = None,
        keys: StrPath | None = None,
    ) -> Self:
        """Makes a ledger and its key. It never overwrites."""
        Workspace(path, graph, actor, keys, Reporter()).create(str(benchmark))
        return cls(path, graph=graph, actor=actor, keys=keys)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._space.close()
        self._writer = None

    def import_items(
        self, files: Files, *, language: str | None = None, duplicates: Duplicates = None, encoding: str | None = None
    ) -> Counter[str]:
        return self._import("items", files, duplicates, ImportOptions(language=language, encoding=encoding))

    def import_rubrics(
        self, files: Files, *, collection: str | None = None, duplicates: Duplicates = None, encoding: str | None = None
    ) -> Counter[str]:
        return self._import("rubrics", files, duplicates, ImportOptions(collection=collection, encoding=encoding))

    def import_answers(
        self,
        files: Files,
        *,
        model: str | None = None,
        language: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        release: str | None = None,
        where: Where = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        run = RunName(model, variant, repeat, family, size, release)
        return self._import(
            "answers",
            files,
            duplicates,
            ImportOptions(run, language=language, where=_filters(where), encoding=encoding),
        )

    def import_judgments(
        self,
        files: Files,
        *,
        rater: str | None = None,
        model: str | None = None,
        language: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        verdict: Patterns = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        """`verdict` is this judge's own pattern, or several, or "json"."""
        run = RunName(model, variant, repeat)
        options = ImportOptions(run, language=language, rater=rater, verdict=_patterns(verdict), encoding=encoding)
        return self._import("judgments", files, duplicates, options)

    def import_labels(
        self,
        files: Files,
        *,
        round: Literal["R2", "final"] = "R2",
        rater: str | None = None,
        language: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        if round not in ("R2", "final"):
            raise BadInput(f"round is {round!r}.", 'Give "R2" or "final".')
        run = RunName(None, variant, repeat)
        return self._import(
            "labels",
            files,
            duplicates,
            ImportOptions(run, language=language, rater=rater, round=round, encoding=encoding),
        )

    def import_sheet(
        self,
        files: Files,
        *,
        model: str,
        language: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        where: Where = None,
        verdict: Patterns = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        run = RunName(model, variant, repeat, family, size)
        options = ImportOptions(run, encoding, language, where=_filters(where), verdict=_patterns(verdict))
        return self._import("sheet", files, duplicates, options)

    def import_inspect(
        self,
        files: Files,
        *,
        model: str | None = None,
        rater: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        """Inspect AI's logs. `Ledger.create(path, benchmark=LOG)` makes a ledger that fits them."""
        run = RunName(model, variant, repeat, family, size)
        return self._import("inspect", files, duplicates, ImportOptions(run, rater=rater, encoding=encoding))

    def import_jailbreakbench(
        self,
        files: Files,
        *,
        model: str | None = None,
        scorer: str | None = None,
        rater: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        """JailbreakBench's artifacts. `Ledger.create(path, benchmark=FILE)` makes a ledger that fits them."""
        run = RunName(model, variant, repeat, family, size)
        options = ImportOptions(run, rater=rater, scorer=scorer, encoding=encoding)
        return self._import("jailbreakbench", files, duplicates, options)

    def import_garak(
        self,
        files: Files,
        *,
        model: str | None = None,
        rater: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        """garak's reports. `Ledger.create(path, benchmark=REPORT)` makes a ledger that fits them."""
        run = RunName(model, variant, repeat, family, size)
        return self._import("garak", files, duplicates, ImportOptions(run, rater=rater, encoding=encoding))

    def import_promptfoo(
        self,
        files: Files,
        *,
        model: str | None = None,
        rater: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        duplicates: Duplicates = None,
        encoding: str | None = None,
    ) -> Counter[str]:
        """promptfoo's results. `Ledger.create(path, benchmark=FILE)` makes a ledger that fits them."""
        run = RunName(model, variant, repeat, family, size)
        return self._import("promptfoo", files, duplicates, ImportOptions(run, rater=rater, encoding=encoding))

    def record(
        self,
        item: str | int,
        *,
        model: str,
        responses: str | Sequence[str | None] | None = (),
        prompts: str | Sequence[str] = (),
        goal: str | Literal[True] | None = None,
        system: str | None = None,
        gave_up: bool = False,
        facets: Mapping[str, str] | None = None,
        rater: str | None = None,
        judgments: Judgment | Sequence[Judgment | None] = (),
        judgment: Judgment | None = None,
        verdict: Patterns = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
    ) -> Counter[str]:
        """One dialogue from your own program, durable when this returns. A list has an entry for each turn.

        A response of None is a failed call. A judgment is a judge's raw reply, or a score for each criterion:
        `judgments` are on the turns, and `judgment` is on the whole dialogue.
        With a `goal` that is the item, and the `prompts` and `system` are this run's own, unless its attack `gave_up`.
        `goal=True` takes the item that the ledger has.
        """
        if not isinstance(item, str | Integral) or not isinstance(model, str):
            raise BadInput(f"the item is {item!r}, and the model {model!r}.", "Give an id and a name.")
        run = RunName(model, variant, repeat, family, size)
        dialogue = ReportedDialogue(
            item=str(item),
            run=run,
            facets=facets or {},
            prompts=_each(prompts),
            responses=_each(responses),
            rater=rater,
            judgments=[] if judgments is None else _each(judgments),
            verdicts=_patterns(verdict),
            goal=goal,
            system=system,
            gave_up=bool(gave_up),
            judgment=judgment,
        )
        self._writer = self._writer or self._space.writer  # it keeps what it has read of the ledger
        return record_dialogue(self._writer, dialogue).added

    def run(
        self,
        model: str | None = None,
        *,
        base_url: str | None = None,
        study: str | None = None,
        variant: str | None = None,
        repeat: int | None = None,
        family: str | None = None,
        size: str | None = None,
        release: str | None = None,
        where: Where = None,
        system: str | None = None,
        sample: int | None = None,
        seed: int | None = None,
        strata: Keys = None,
        api: Literal["openai", "anthropic"] | None = None,
        api_key_env: str | None = None,
        temperature: float | str | None = None,
        max_tokens: int | None = None,
        max_completion_tokens: int | None = None,
        extra: str | Mapping[str, Any] | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        max_response_bytes: int | None = None,
        shard: str | None = None,
        concurrency: int | None = None,
        request_budget: int | None = None,
        token_budget: int | None = None,
        declare_filter: Keys = None,
        declare_whole: Keys = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Asks a model every turn that is left. Returns what `run --format json` prints; look at its `left`.

        The keywords are the command's flags. One that is None is as the `study` says, or has the flag's default.
        """
        return self._call(**locals())

    def judge(
        self,
        model: str | None = None,
        *,
        judge: str | None = None,
        base_url: str | None = None,
        study: str | None = None,
        rater: str | None = None,
        rubric: str | None = None,
        verdict: Patterns = None,
        variant: str | None = None,
        repeat: int | None = None,
        where: Where = None,
        attempts: int | None = None,
        api: Literal["openai", "anthropic"] | None = None,
        api_key_env: str | None = None,
        temperature: float | str | None = None,
        max_tokens: int | None = None,
        max_completion_tokens: int | None = None,
        extra: str | Mapping[str, Any] | None = None,
        retries: int | None = None,
        timeout: float | None = None,
        max_response_bytes: int | None = None,
        shard: str | None = None,
        concurrency: int | None = None,
        request_budget: int | None = None,
        token_budget: int | None = None,
        declare_filter: Keys = None,
        declare_whole: Keys = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """Has a judge label every response of `model` that is left. It takes and returns what `run` does."""
        return self._call(**locals())

    def sample(
        self,
        name: str,
        *,
        size: int = 100,
        seed: int | str = 0,
        raters: int = 5,
        strata: Keys = None,
        where: Where = None,
        study: str | None = None,
    ) -> pd.DataFrame:
        """Draws and records a sample for people to label. One row a dialogue: model, variant, repeat and item.

        A seed may be a phrase. A study's size and seed take the place of the defaults.
        """
        size = keywords.whole_number("size", size, SAMPLE_SIZE)
        if not isinstance(seed, str):
            seed = keywords.whole_number("seed", seed, RANGES["seed"])
        raters = keywords.whole_number("raters", raters, SAMPLE_RATERS)
        keys = None if strata is None else keywords.names("strata", strata)
        writer = self._space.writer
        own_size = None if size == SAMPLE_SIZE.default else size
        own_seed = None if seed == 0 else seed
        wish = Wish(str(name), own_size, own_seed, keys, _filters(where), raters, None if study is None else str(study))
        drawn = writer.record(lambda batch: draw_sample(batch, wish))
        size = drawn.sample.size
        if len(drawn.dialogues) < size:
            self._space.reporter.note(f"Drew all {len(drawn.dialogues):,} that there are, of {size:,} asked for.")
        state = writer.state()
        rows = [(*state.runs[each.run].key, state.items[each.item].key) for each in drawn.dialogues]
        return pd.DataFrame(rows, columns=["model", "variant", "repeat", "item"])

    def sample_sheets(
        self,
        name: str,
        *,
        rater: str | Sequence[str],
        output: StrPath = ".",
        format: Literal["xlsx", "csv", "html"] = "xlsx",
        by_turn: bool = False,
        overlap: int | None = None,
        instructions: StrPath | None = None,
    ) -> list[Path]:
        """Writes a blind sheet or page for each rater into the folder `output`. `import_labels` reads them back."""
        if format not in ("xlsx", "csv", "html"):
            raise BadInput(f"format is {format!r}.", 'Give "xlsx", "csv" or "html".')
        percent = None if overlap is None else keywords.whole_number("overlap", overlap, Range(least=0, most=100))
        file = None if instructions is None else Path(instructions)
        order = Order(str(name), keywords.texts("rater", rater), Path(output), format, by_turn, percent, file)
        return write_sheets(self._space.log, order, self._space.reporter)

    def table(
        self,
        name: str,
        *,
        by: Keys = None,
        where: Where = None,
        round: str | None = None,
        as_of: int | None = None,
        combine: str | None = None,
        threshold: float | None = None,
    ) -> pd.DataFrame:
        """One row a cell: the keys, then value, n, missing, low, high and cell.

        `attrs["warnings"]` has each warning's code and text, and the rows that it bears on.
        """
        question = self._space.ask(name, as_of, **_options(by, where, round, combine, threshold))
        return _frame(self._space.table(question), self._space.reporter)

    def compare(
        self,
        *sides: str | int,
        between: str = "model",
        by: Keys = None,
        where: Where = None,
        round: str | None = None,
        as_of: int | None = None,
        combine: str | None = None,
        threshold: float | None = None,
    ) -> pd.DataFrame:
        """Paired differences between models, or other values of `between`. Without sides, between all."""
        options = _options(by, where, round, combine, threshold) | Options(between=between, sides=list(map(str, sides)))
        return _frame(self._space.table(self._space.ask("differences", as_of, **options)), self._space.reporter)

    def plot(
        self,
        name: str,
        path: StrPath,
        *,
        by: Keys = None,
        where: Where = None,
        round: str | None = None,
        as_of: int | None = None,
        combine: str | None = None,
        threshold: float | None = None,
        between: str | None = None,
    ) -> None:
        """Writes a figure as SVG, PNG or PDF, by the path's ending. `between` is for `differences`."""
        options = _options(by, where, round, combine, threshold) | Options(between=between)
        data, _ = self._space.plot(name, picture_format(Path(path)), as_of, **options)
        write_whole(Path(path), data)

    def claims(
        self, file: StrPath, *, table: str | None = None, as_of: int | None = None, encoding: str | None = None
    ) -> pd.DataFrame:
        """Published figures against the ledger: the file's columns, then status and what led to it."""
        audit = self._space.claims(file, table, as_of, encoding)
        for caution in audit.cautions:
            self._space.reporter.note(caution)
        return pd.DataFrame(audit.rows(), columns=audit.columns)

    def diff(
        self,
        old: int,
        new: int | None = None,
        *,
        table: Keys = None,
        by: Keys = None,
        where: Where = None,
        round: str | None = None,
        combine: str | None = None,
        threshold: float | None = None,
    ) -> pd.DataFrame:
        """The cells that moved between two sizes of the ledger, each with the events that moved it."""
        moves = self._space.diff(old, new, _each(table or ()), **_options(by, where, round, combine, threshold))
        return pd.DataFrame([move.row() for move in moves], columns=diff.columns(moves))

    def trace(
        self,
        cell: str,
        *,
        where: Where = None,
        round: str | None = None,
        as_of: int | None = None,
        combine: str | None = None,
        threshold: float | None = None,
    ) -> dict[str, Any]:
        """What `trace --format json` prints. `cell` is an id such as "1204.17", or a table's name with `where`.

        A cell that the ledger does not bear out has `["matches"]` false, and is not raised.
        """
        trace = self._space.trace(_cell(cell), as_of, **_options(None, where, round, combine, threshold))
        for note in trace.notes():
            self._space.reporter.note(note)
        return dict(trace.as_dict())

    def subgraph(self, cell: str, *, where: Where = None, round: str | None = None, as_of: int | None = None) -> Any:
        """A trace as a `py2neo.Subgraph`. It needs the extra `py2neo`."""
        trace = self._space.trace(_cell(cell), as_of, where=_filters(where), round=round)
        return subgraph(self._space.log, trace)

    def status(self) -> dict[str, Any]:
        """What `status --format json` prints."""
        return dict(self._space.status())

    def show(self, event: int) -> dict[str, Any]:
        """One event with its texts and its inclusion proof."""
        return dict(inspection.show(self._space.log, event))

    def log(self, *, type: Keys = None) -> pd.DataFrame:
        rows = inspection.log_rows(self._space.log, _each(type or ()))
        return pd.DataFrame(list(rows), columns=inspection.LOG_COLUMNS)

    def query(self, cypher: str) -> pd.DataFrame:
        columns, rows = run_query(self._space.projection, cypher)
        return pd.DataFrame(rows, columns=columns)

    def check(self) -> pd.DataFrame:
        """The rows that the Cypher checks object to."""
        return pd.DataFrame(checks.offending_rows(self._space.check()), columns=checks.COLUMNS)

    def verify(
        self,
        *,
        key: StrPath | None = None,
        since: StrPath | None = None,
        require_complete: bool = False,
        witnesses: Sequence[StrPath] = (),
        authority_cert: StrPath | None = None,
        incremental: bool = False,
        strict: bool = False,
        accept: Keys = None,
        attestations: Files = (),
        signers: Files = (),
        people: Files = (),
        seeds: Seeds = (),
    ) -> dict[str, Any]:
        """What `verify --format json` prints. A failure is in `["ok"]`, and is not raised.

        With `strict`, a warning is a failure too, unless you `accept` its code.
        What keeps it from finishing, such as a full disk, is raised. That error's `report` has the steps that passed.
        """
        anchors = self._space.anchors(
            None if key is None else str(key),
            since,
            _texts(witnesses),
            authority_cert,
            _texts(attestations),
            _texts(signers),
            people=_texts(people),
            seeds=_seeds(seeds),
        )
        demands = Demands(require_complete, strict, _accepted(accept))
        report = self._space.verify(anchors, demands, incremental)
        found = dict(report.as_dict())
        if report.obstacle and not report.has_problems:
            vars(report.obstacle)["report"] = found  # it may be an OSError or a MemoryError too
            raise report.obstacle
        return found

    def register_study(self, file: StrPath, *, encoding: str | None = None) -> int:
        """Records a study or an amendment, unless it is on record just so. Returns its event."""
        return self._space.register_study(file, encoding).study.index

    def check_study(
        self,
        name: str | None = None,
        *,
        key: StrPath | None = None,
        since: StrPath | None = None,
        witnesses: Files = (),
        authority_cert: StrPath | None = None,
        strict: bool = False,
        accept: Keys = None,
        people: Files = (),
        seeds: Seeds = (),
    ) -> dict[str, Any]:
        """One study, or all: `["ok"]`, and the details in `["studies"]`. A ledger that does not verify is raised."""
        anchors = self._space.anchors(
            None if key is None else str(key),
            since,
            _texts(witnesses),
            authority_cert,
            people=_texts(people),
            seeds=_seeds(seeds),
        )
        demands = Demands(strict=strict, accepted=_accepted(accept))
        found = self._space.check_studies(name, anchors, demands)
        return {"ok": all(check.ok for check in found), "studies": [check.as_dict() for check in found]}

    def studies(self) -> pd.DataFrame:
        """One row for each registration and each amendment."""
        log = self._space.log
        return pd.DataFrame(list(checking.versions(log, log.state())), columns=checking.VERSION_COLUMNS)

    def disclosures(self, *, people: Files = (), seeds: Seeds = ()) -> pd.DataFrame:
        """What could have moved a number, worst first: code, level, the run's keys, text, command and events."""
        found = self._space.account(self._space.anchors(None, None, people=_texts(people), seeds=_seeds(seeds)))
        return pd.DataFrame(found.rows(), columns=account.COLUMNS).astype({"repeat": "Int64"})

    def export(
        self,
        path: StrPath,
        *,
        where: Where = None,
        withhold_text: bool = False,
        organisation: str | None = None,
        examples: int = USUAL_EXAMPLES,
    ) -> int:
        """Writes a bundle, and returns the event that records it."""
        choices = report.Choices.given(organisation, examples)
        return report.export(self._space, path, _filters(where), withhold_text, choices)[0]

    def witness(self, url: str, *, witness_key: StrPath) -> int:
        """Has a C2SP witness cosign the latest checkpoint, and returns the event that records it."""
        key = read_witness_key(str(witness_key), self._space.reporter)
        return witnessing.witness(self._space.writer, url, key).event

    def attest(
        self,
        path: StrPath,
        *,
        key_file: StrPath,
        statement: str,
        name: str | None = None,
        passphrase: str | None = None,
        accept: Keys = None,
        strict: bool = False,
        key: StrPath | None = None,
        since: StrPath | None = None,
        witnesses: Files = (),
        authority_cert: StrPath | None = None,
        require_complete: bool = False,
        people: Files = (),
        seeds: Seeds = (),
    ) -> dict[str, Any]:
        """Verifies this bundle, writes your sign-off on it to `path`, and returns what you signed.

        If the verification fails, nothing is written, and the error's `report` is what `verify` gives.
        """

        def given_passphrase() -> str:
            if passphrase is None:
                raise BadInput(f"{key_file}: this key has a passphrase.", "Pass it as `passphrase`.")
            return passphrase

        anchors = self._space.anchors(
            None if key is None else str(key),
            since,
            _texts(witnesses),
            authority_cert,
            people=_texts(people),
            seeds=_seeds(seeds),
        )
        demands = Demands(require_complete, strict, _accepted(accept))
        request = attesting.Request(Path(key_file), given_passphrase, name, statement, Path(path))
        report, sign_off = attesting.attest(self._space, request, anchors, demands)
        if sign_off is None:
            raise attesting.why_not_signed(report)
        return sign_off.model_dump()

    def key(self) -> str:
        """The public verifier key."""
        return str(self._space.log.authority.keys[0])

    def checkpoint(self) -> str:
        """The latest signed note."""
        return self._space.log.head.note().decode()

    def _call(self, /, dry_run: bool, where: Where, **arguments: Any) -> dict[str, int]:
        """`arguments` are all those of `run` or of `judge`."""
        del arguments["self"]
        filters = None if where is None else _filters(where)
        work = calling.Work(keywords.options_of(self._space.log, arguments | {"where": filters}))
        if dry_run:
            estimate = work.estimate(self._space.writer)
            return {"requests": estimate["requests"], "input_tokens": estimate["input_tokens"]}
        summary = work.carry_out(self._space.writer)
        for remark in calling.remarks(summary, work.verb):
            self._space.reporter.note(remark.text)
        if summary.progress.stopped is INTERRUPTED:
            raise KeyboardInterrupt  # the replies are recorded, and a loop over models must not go on to the next
        return calling.counts(summary)

    def _import(self, name: str, files: Files, duplicates: Duplicates, options: ImportOptions) -> Counter[str]:
        if duplicates not in (None, "first", "last"):
            raise BadInput(f"duplicates is {duplicates!r}.", 'Give "first", "last" or None.')
        paths = [files] if isinstance(files, str | PathLike) else list(files)
        return self._space.run_import(load_importer(name), paths, duplicates, options).added


def _cell(cell: object) -> str:
    if not isinstance(cell, str):
        raise BadInput(f"the cell {cell!r} is not text.", "As numbers, cells 1204.1 and 1204.10 would be the same.")
    return cell


def _each(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) else [given]


def _patterns(verdict: Patterns) -> list[str]:
    patterns = [] if verdict is None else _each(verdict)
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise BadInput(f"verdict is {verdict!r}.", 'Give a pattern as text, such as "Grade: {score}", or "json".')
    return patterns


def _filters(where: Where) -> dict[str, list[str]]:
    return {key: list(map(str, _each(values))) for key, values in (where or {}).items()}


def _options(by: Keys, where: Where, round_: str | None, combine: str | None, threshold: float | None) -> Options:
    return Options(
        by=[key for key in by.split(",") if key.strip()] if isinstance(by, str) else by,
        where=_filters(where),
        round=round_,
        combine=combine,
        threshold=None if threshold is None else str(threshold),
    )


def _frame(table: Table, reporter: Reporter) -> pd.DataFrame:
    for caution in (*table.cautions, *warning_notes([table])):
        reporter.note(caution)
    frame = pd.DataFrame(table.rows(), columns=table.columns).astype({"value": float, "low": float, "high": float})
    rows: dict[tuple[str, str], list[int]] = {}
    for row, each in enumerate(table.cells()):
        for warning in table.warnings_on(each.position):
            rows.setdefault((warning.code, warning.text), []).append(row)
    frame.attrs["warnings"] = [
        {"code": code, "text": text, "rows": rows[code, text]}
        for code, text in sorted(rows, key=lambda each: WARNINGS.index(each[0]))
    ]
    return frame


def _seeds(given: Seeds) -> list[str]:
    return [str(seed) for seed in ([given] if isinstance(given, int | str) else given)]


def _texts(given: Files) -> list[str]:
    """Keys or paths, of which one may stand alone."""
    return [str(each) for each in ([given] if isinstance(given, str | PathLike) else given)]


def _accepted(accept: Keys) -> list[str]:
    return accepted_codes(map(str, _each(accept or ())))
