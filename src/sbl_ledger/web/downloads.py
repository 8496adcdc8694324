"""A view as a file: named for its question and, where that is asked for, with its source in every row."""

import re
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from io import BytesIO
from itertools import groupby
from typing import Any

from flask import Response, send_file

from sbl_ledger.formats import text

Row = Mapping[str, Any]
SOURCE = "from."
"""It starts the columns that a traced download adds. No facet has a dot in its name."""
_LONGEST_NAME = 160
"""In bytes. File systems take 255."""


def file_name(title: str, parameters: Sequence[tuple[str, str]], size: int) -> str:
    """As `asr_by-attack_language-zh_round-R1_as-of-812`. A name that has to be cut ends in a hash of the whole."""
    parts = [title]
    for name, alike in groupby(parameters, key=lambda parameter: parameter[0]):
        if name != "as_of" and (values := [value for _, value in alike if value]):
            parts.append(" ".join([name.rpartition(".")[2], *values]))
    name = "_".join(re.sub(r"[^\w.]+", "-", part).strip("-.") for part in parts).encode()
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + b"_" + sha256(name).hexdigest()[:8].encode()
    return f"{name.decode(errors='ignore')}_as-of-{size}"


def as_file(data: bytes, mimetype: str, name: str, is_saved: bool = False) -> Response:
    """Unless it `is_saved` at once, a browser shows it, and keeps the name for when it is."""
    return send_file(BytesIO(data), mimetype, as_attachment=is_saved, download_name=name, conditional=False)


def as_json(data: object, source: Row, name: str) -> Response:
    if isinstance(data, list):
        data = [_with(source, row) for row in data]
    elif isinstance(data, Mapping):
        data = _with(source, data)
    return as_file((text.to_json(data, indent=1) + "\n").encode(), "application/json", f"{name}.json")


def as_csv(columns: Sequence[str], rows: Iterable[Row], source: Row, name: str) -> Response:
    table = text.to_csv([*columns, *source], (_with(source, _marked(row)) for row in rows))
    return as_file(table.encode(), "text/csv", f"{name}.csv", is_saved=True)


def _with(source: Row, row: Row) -> Row:
    """A row may know its own source better, as a table's row knows its cell."""
    return {**row, **{name: value for name, value in source.items() if name not in row}}


def _marked(row: Row) -> Row:
    """A blank would read as a text that is empty. JSON has the members that end in `_absent`."""
    absent = {name: f"[{why}]" for name, value in row.items() if value is None and (why := row.get(f"{name}_absent"))}
    return {**row, **absent}
