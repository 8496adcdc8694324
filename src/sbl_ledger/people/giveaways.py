"""Texts that would tell a blind rater whose dialogue they read, or who judged it."""

import re
from collections.abc import Iterable, Mapping

from sbl_ledger.domain import events as ev
from sbl_ledger.domain.names import counted, excerpt
from sbl_ledger.domain.state import State
from sbl_ledger.reporting import Reporter

_PLAIN_WORDS = frozenset(
    {"agent", "assistant", "base", "bot", "chat", "command", "demo", "final", "judge", "large", "llm", "local"}
    | {"model", "new", "old", "open", "our", "safe", "small", "test", "text", "the"}
)
"""A name may start with one of these, which are too common to give it away."""
_LISTED = 5


def _pattern(names: Iterable[str | None]) -> re.Pattern[str]:
    """Each name however it is spaced, and its first word: `Qwen` for `Qwen2.5-7B`, and `ChatGPT` for `gpt-4o`."""
    spellings = set()
    for name in filter(None, names):
        words = re.findall(r"[^\W\d_]+|\d+", name.rpartition("/")[2].lower())
        for spelling in (words, words[:1]):
            whole = "".join(spelling)
            if len(whole.encode()) >= 3 and not whole.isdigit() and whole not in _PLAIN_WORDS:
                spellings.add(r"[\W_]?".join(spelling))
    either = "|".join(sorted(spellings, key=len, reverse=True)) or "(?!)"
    return re.compile(rf"(?<![a-z])(?:chat)?(?:{either})(?![a-z])", re.IGNORECASE)


def note_own_names(
    state: State, sample: ev.SampleDrawn, texts: Mapping[int, Mapping[str, str]], reporter: Reporter
) -> None:
    """`texts` has each dialogue's by its number, and then by their roles. An item's are the same for every model."""
    patterns = {run: _pattern([state.runs[run].model, state.runs[run].family]) for run in sample.runs}
    found = []
    for number, by_role in texts.items():
        ref = sample.dialogues[number - 1]
        is_own = state.prompts(ref.run, ref.item).is_own
        of_run = [text for role, text in by_role.items() if is_own or role.startswith("response.")]
        if name := patterns[ref.run].search("\n".join(of_run)):
            found.append(f"#{number} has {excerpt(name[0])}")
    if found:
        more = ", ..." if len(found) > _LISTED else ""
        reporter.note(
            f"A rater may tell the model in {counted(len(found), 'dialogue')}, where it is named: "
            f"{', '.join(found[:_LISTED])}{more}. The texts are shown as they are."
        )


def note_any_names(state: State, texts: Iterable[tuple[str, str]], reporter: Reporter) -> None:
    """`texts` are the owner's, each after what to call it."""
    judges = [judge for run in state.runs for judge in state.judges(run).values()]
    models = [run.model for run in state.runs.values()]
    pattern = _pattern([*models, *(judge.model for judge in judges), *(judge.rater for judge in judges)])
    for what, text in texts:
        if name := pattern.search(text):
            reporter.note(f"Raters will see {excerpt(name[0])}, as in the name of a model or a judge, in {what}.")
