"""JSON Lines, or the same records as one JSON array or spread over several lines each."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.records import Record

MAX_DOCUMENT = 512 << 20
"""A file that is not one record a line has to be held whole."""

_BLANK = " \t\r\n\ufeff\x1a"
_SPACE = re.compile(f"[{_BLANK}]*")


def _members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if members[name] != value:
                raise ValueError(f"the field {excerpt(name)} stands twice, with different values")
    return members


_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal, object_pairs_hook=_members)


def read_json(file: InputFile) -> Iterator[tuple[Place, Record]]:
    empty = True
    for place, value in _values(file):
        empty = False
        with place:
            record = Record(value)
        yield place, record
    if empty:
        raise BadInput(f"{file.path}: the file holds no record.")


def _values(file: InputFile) -> Iterator[tuple[Place, object]]:
    if file.start().startswith((b"PK\x03\x04", b"\x1f\x8b")):
        raise BadInput(f"{file.path}: this is an archive or a workbook, not JSON Lines.")
    lines = file.lines()
    filled = ((number, line) for number, line in enumerate(lines, start=1) if line.strip(_BLANK))
    if (first := next(filled, None)) is None:
        return
    number, line = first
    if line.lstrip(_BLANK).startswith("[") or line.strip(_BLANK) == "{":
        file.refuse_past(MAX_DOCUMENT)
        yield from _document(file, number, "".join([line, *lines]))
    else:
        for number, line in chain([first], filled):
            yield from _document(file, number, line)


def _document(file: InputFile, line: int, text: str) -> Iterator[tuple[Place, object]]:
    """The values in `text`, which starts on `line`. A list's elements count as values."""
    position = counted = 0
    in_list = False

    def upcoming() -> str:
        nonlocal position, counted, line
        position = match.end() if (match := _SPACE.match(text, position)) else position
        if position < len(text):
            line += text.count("\n", counted, position)
            counted = position
        return text[position : position + 1]

    while mark := upcoming():
        if mark == ("]" if in_list else "["):
            in_list, position = not in_list, position + 1
            continue
        place = Place(file, line)
        value, position = _decode(place, text, position)
        yield place, value
        if upcoming() == ",":
            position += 1
    if in_list:
        raise Place(file, line).error("the list is never closed.", "The file may be cut off.")


def _decode(place: Place, text: str, position: int) -> tuple[object, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        end = len(text.rstrip(_BLANK))
        at = Place(place.file, place.line + text.count("\n", position, min(error.pos, end)))
        if error.pos >= end or error.msg.startswith("Unterminated"):
            raise at.error("the record is cut off.", "Complete it, or remove it.") from None
        raise at.error(f"this is not JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}.") from None
    except RecursionError:
        raise place.error("the record is nested too deeply.") from None
    except (ValueError, ArithmeticError) as error:
        cause = str(error) if "stands twice" in str(error) else "it holds a number that is too long"
        raise place.error(f"{cause}.") from None
