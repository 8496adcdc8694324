"""An error about a question, in the words of the viewer. It has fields where the command line has flags."""

import re

from sbl_ledger.errors import BadInput

_FOR_FLAGS = {
    "all of --where": "all of these filters",
    "use for --combine": "use for a way to combine turns",
    "use for --threshold": "use for a threshold",
    r"add --round (\w+)": r"choose the round \1",
    r"Leave out --where (\w+)": r"Set the filter on \1 to all",
    r"Add --where (\w+)=.*": r"Choose one \1.",
    r"pass --where (\w+)=NAME twice": r"choose two values of \1",
    r"--where (\w+)=\.\.\. works": r"It can be filtered by \1",
    "with --where": "with a filter",
}
_COMMAND = re.compile(r"`|(?:^|\s)--[a-z]")


def in_viewers_words(error: BadInput) -> tuple[str, str]:
    """Its message and its advice. Advice that only a command can follow is left out."""
    message, advice = error.message, error.advice
    for flag, words in _FOR_FLAGS.items():
        message, advice = re.sub(flag, words, message), re.sub(flag, words, advice)
    sentences = [each for each in re.split(r"(?<=\.) ", advice) if not _COMMAND.search(each)]
    return message[:1].upper() + message[1:], " ".join(sentences)
