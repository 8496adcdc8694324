"""The errors that users see. Each says what, where and what to do."""


class LedgerError(Exception):
    """The base of every error of this package. `advice` is the next step, where there is one."""

    def __init__(self, message: str, advice: str = "") -> None:
        super().__init__(message, advice)
        self.message = message
        self.advice = advice

    def __str__(self) -> str:
        return f"{self.message}\n{self.advice}" if self.advice else self.message


class BadInput(LedgerError):
    """A file, a flag or a setting cannot be used. Nothing was written."""


class IntegrityFailure(LedgerError):
    """The ledger, or its graph, is not what was signed."""

    def __init__(self, message: str, advice: str = "Run `sbl-ledger verify` for the full picture.") -> None:
        super().__init__(message, advice)
