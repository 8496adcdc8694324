"""A dialogue, and an item across runs."""

from flask import Blueprint, Response, request

from sbl_ledger.browse import dialogues
from sbl_ledger.browse.deeds import NO_LABEL
from sbl_ledger.browse.story import Step, story
from sbl_ledger.domain.benchmark import Benchmark
from sbl_ledger.tables.asking import scoring
from sbl_ledger.trace.evidence import GAVE_UP
from sbl_ledger.web.site import respond, site, size_asked, typed_options

views = Blueprint("reading", __name__)
_LABELS = ["turn", "user", "response", "event", "round", "rater", "scores", "text", "correction"]
_RUNS = ["title", "round", "rater", "scores", "unsafe", "version"]


@views.get("/dialogue/<int:run>/<int:item>")
def dialogue(run: int, item: int) -> Response | str:
    log, (size, benchmark) = site().space.log, _as_asked()
    found = dialogues.dialogue(log, benchmark, size, run, item)
    across, steps = dialogues.across_runs(log, benchmark, size, item), _story(size, item, run)
    rows: list[dict[str, object]] = []
    for turn in found["turns"]:
        response = turn["response"]
        row = {**turn, "response": response and response["text"]}
        row["response_absent"] = response and response.get("text_absent")
        rows += [{**row, **label} for label in turn["labels"]] or [row]
    if own := found["own"]:
        rows = rows or [{"event": own["event"], "text": GAVE_UP}]
    page = {
        "dialogue": found,
        "item": across,
        "story": steps,
        "steps": {step["index"]: step for step in steps},
        "lead": _lead(found["verdicts"]),
        "has_gaps": any(None in verdict["scores"].values() for verdict in found["verdicts"]),
        "no_label": NO_LABEL,
    }
    data = {**found, "story": steps}
    return respond("dialogue.html", lambda: data, _LABELS, lambda: rows, benchmark=benchmark, **page)


@views.get("/item/<int:item>")
def item(item: int) -> Response | str:
    size, benchmark = _as_asked()
    found = dialogues.across_runs(site().space.log, benchmark, size, item)
    rows: list[dict[str, object]] = []
    for run in found["runs"]:
        rows += [{**run, **verdict} for verdict in run["verdicts"]] or [{**run}]
    steps = _story(size, item, None)
    data = {**found, "story": steps}
    return respond("item.html", lambda: data, _RUNS, lambda: rows, item=found, story=steps, benchmark=benchmark)


def _story(size: int, item: int, run: int | None) -> list[Step]:
    return story(site().space.log, size, item, run, [person.key for person in site().anchors.people])


def _lead(verdicts: list[dialogues.Verdict]) -> dialogues.Verdict | None:
    """That of the cell from which the reader came. Without an adjudication, the round `final` is the raters'."""
    round_, rater = request.args.get("round", "R1"), request.args.get("rater", "")

    def fit(verdict: dialogues.Verdict) -> tuple[bool, bool, bool]:
        stands_in = round_ == "final" and verdict["round"] == "R2" and None not in verdict["scores"].values()
        return verdict["round"] == round_, stands_in, verdict.get("judge", verdict["rater"]) == rater

    return max(verdicts, key=fit, default=None)


def _as_asked() -> tuple[int, Benchmark]:
    log, options = site().space.log, typed_options()
    size = size_asked()
    return size, scoring(log.state(size).benchmark, options["combine"], options["threshold"])
