"""An audit ledger for LLM safety evaluations. Only the names in `__all__` are public."""

from typing import TYPE_CHECKING

from sbl_ledger.errors import BadInput, IntegrityFailure, LedgerError

if TYPE_CHECKING:
    from sbl_ledger.api import Ledger

__all__ = ["BadInput", "IntegrityFailure", "Ledger", "LedgerError"]


def __getattr__(name: str) -> object:
    # The API brings pandas with it, which the command line must not wait for.
    if name == "Ledger":
        from sbl_ledger.api import Ledger

        return Ledger
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
