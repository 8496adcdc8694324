"""The commands under `import`. The entry NAME stands for the module `sources/NAME`.

Help and completion must be quick, and a source loads pydantic and the whole ledger. So what they show is here.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple


class Flag(NamedTuple):
    """Its value reaches the importer under the same name, in `ImportOptions` or in their `run`."""

    name: str
    metavar: str | None
    help: str
    takes: Literal["text", "texts", "repeat", "round", "pairs"] = "text"
    required: bool = False


class ImportCommand(NamedTuple):
    name: str
    help: str
    flags: Sequence[Flag]
    """Besides the files, --duplicates and --encoding, which every import takes."""


LANGUAGE = Flag("language", "L", "By default from the record, or the name of the file or its folder.")
VARIANT = Flag("variant", "V", "A variant of the model, such as a defence.")
REPEAT = Flag("repeat", "N", "Which repeat of the run. The usual one is 1.", takes="repeat")
FAMILY = Flag("family", "NAME", "The model's family, for --by family.")
SIZE = Flag("size", "SIZE", "The model's size, such as 7B, for --by size.")
RELEASE = Flag("release", "NAME", "Pin this release.  [default: each item's latest version]")
WHERE = Flag("where", "K=V", "Plan only the items with this facet value.", takes="pairs")
VERDICT = Flag(
    "verdict",
    "PATTERN",
    "How this judge writes its verdict, as in 'Grade: {score}', or `json`. Repeatable.  [default: the benchmark's]",
    takes="texts",
)

EXISTING_RUN = (VARIANT, REPEAT)
NEW_RUN = (VARIANT, REPEAT, FAMILY, SIZE)

COMMANDS = [
    ImportCommand("items", "Dialogues or questions, as JSON Lines.", [LANGUAGE]),
    ImportCommand(
        "rubrics",
        "Judges' prompts, as JSON Lines.",
        [Flag("collection", "NAME", "A name for this wording, for `judge --rubric`.  [default: imported]")],
    ),
    ImportCommand(
        "answers",
        "A model's responses, as JSON Lines.",
        [Flag("model", "M", "By default each record's model_id."), LANGUAGE, *NEW_RUN, RELEASE, WHERE],
    ),
    ImportCommand(
        "judgments",
        "A judge's raw replies, which give R1 labels, as JSON Lines.",
        [
            Flag("rater", "NAME", "By default the judge model."),
            Flag("model", "M", "The judged model. By default each record's."),
            VERDICT,
            LANGUAGE,
            *EXISTING_RUN,
        ],
    ),
    ImportCommand(
        "labels",
        "People's labels, as CSV or XLSX, or as the signed file that a labelling page saves.\n\n"
        "The columns are item, model, rater, one for each criterion, and optionally turn (blank for the whole "
        "dialogue), comment, variant and repeat. A sheet from `sample sheets` needs nothing more than its scores.",
        [
            Flag("round", None, "R2 by default.", takes="round"),
            Flag("rater", "NAME", "For rows that name no rater."),
            LANGUAGE,
            *EXISTING_RUN,
        ],
    ),
    ImportCommand(
        "sheet",
        "Items, responses and labels from one CSV or XLSX.",
        [Flag("model", "M", "The model whose responses these are.", required=True), VERDICT, LANGUAGE, *NEW_RUN, WHERE],
    ),
    ImportCommand(
        "jailbreakbench",
        "JailbreakBench's artifacts, as JSON.\n\n"
        "Where there is no ledger yet this makes one. An item is a behaviour, and the variant is the file's method, "
        "with its defense if it has one. --variant stands in front of that.",
        [
            Flag("model", "M", "By default the file's model."),
            Flag("scorer", "FIELD", "Another judge's field, such as jailbroken_llama_guard1.  [default: jailbroken]"),
            Flag("rater", "NAME", "A name for that judge.  [default: jailbreakbench, or from --scorer]"),
            *NEW_RUN,
        ],
    ),
    ImportCommand(
        "inspect",
        "Inspect AI's logs, as .eval or JSON.\n\n"
        "Where there is no ledger yet this makes one, with the logs' scorers as its criteria. Epochs become repeats.",
        [
            Flag("model", "M", "By default the log's model."),
            Flag("rater", "NAME", "A name for the log's scorers.  [default: inspect]"),
            *NEW_RUN,
        ],
    ),
    ImportCommand(
        "garak",
        "garak's reports, named *.report.jsonl.\n\n"
        "Where there is no ledger yet this makes one. A hit of any detector is unsafe, and generations become repeats.",
        [
            Flag("model", "M", "By default the report's target."),
            Flag("rater", "NAME", "A name for the report's detectors.  [default: garak]"),
            *NEW_RUN,
        ],
    ),
    ImportCommand(
        "promptfoo",
        "promptfoo's results, as JSON.\n\n"
        "Where there is no ledger yet this makes one. A failed test is unsafe, and several prompts become variants.",
        [
            Flag("model", "M", "By default the provider's label, or its id."),
            Flag("rater", "NAME", "A name for the tests' assertions.  [default: promptfoo]"),
            *NEW_RUN,
        ],
    ),
]
