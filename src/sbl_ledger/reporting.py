"""How long work speaks to whoever waits for it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


class Reporter:
    """Sends notes to the `sbl_ledger` logger and shows no progress. The command line overrides both."""

    def note(self, message: str) -> None:
        logging.getLogger("sbl_ledger").warning("%s", message)

    @contextmanager
    def task(self, description: str, total: int, detail: Callable[[], str] = str) -> Iterator[Advance]:
        yield lambda done: None
