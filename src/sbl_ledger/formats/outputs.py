"""Files that commands write: each appears whole, or not at all."""

import mimetypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from sbl_ledger.errors import BadInput

PICTURES = ("svg", "png", "pdf")
_OTHER_FORMATS = (".docx", ".gz", ".jsonl", ".md", ".ods", ".odt", ".parquet", ".pptx", ".rtf", ".tgz", ".xlsx", ".7z")
"""Endings that Python's own list of media types lacks, in some of its versions."""
_ENDINGS = {"HTML": (".html", ".htm"), "ZIP": (".zip",), "JSON": (".json", ".jsonl", ".txt")}


def check_ending(path: Path, form: Literal["HTML", "ZIP", "JSON"], advice: str = "") -> None:
    """Refuses a name that promises another format than the file would have. One that promises none is fine."""
    ending = path.suffix.lower()
    names_a_format = ending in mimetypes.MimeTypes().types_map[True] or ending in _OTHER_FORMATS
    if names_a_format and ending not in _ENDINGS[form]:
        raise BadInput(
            f"{path}: this command writes {form}, and the name ends in {ending}.",
            f"End it in {_ENDINGS[form][0]}. {advice}".strip(),
        )


def picture_format(path: Path) -> str:
    if (form := path.suffix.lower()[1:]) not in PICTURES:
        raise BadInput(f"{path}: its ending names no format.", "End it in .svg, .png or .pdf.")
    return form


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """It replaces an older file, unless that is a database."""
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        if path.is_file():
            with path.open("rb") as old:
                if old.read(15) == b"SQLite format 3":
                    raise BadInput(f"{path}: this is a ledger or another database, and is not overwritten.")
        elif path.exists():
            raise BadInput(f"{path}: this is not a plain file.")
        try:
            with draft.open("xb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise BadInput(f"{path}: it cannot be written: {error.strerror}.") from None


def write_whole(path: Path, data: bytes) -> None:
    with whole_file(path) as file:
        file.write(data)
