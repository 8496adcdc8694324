"""A text as bytes, and the name of the blob that holds them."""

from hashlib import sha256

from sbl_ledger.errors import BadInput

LEFT_OUT = "left out of this bundle"
WITHHELD = "withheld from this bundle"


class Absent(BadInput):
    """A text, or an event's body, that this copy of the ledger rightly lacks. `why` completes "it is"."""

    def __init__(self, what: str, why: str) -> None:
        super().__init__(f"{what} is {why}.")
        self.why = why


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def to_text(data: bytes) -> str:
    try:
        return data.decode("utf-8", "surrogatepass")
    except UnicodeDecodeError:
        return data.decode("utf-8", "replace")


def name_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def text_name(text: str) -> str:
    return name_of(to_bytes(text))
