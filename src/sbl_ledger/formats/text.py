"""Users' text stays text: in a terminal, in JSON, in a spreadsheet, in Markdown and in LaTeX."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

_UNSAFE = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_FOR_TERMINAL = re.compile(f"[\x00-\x08\x0b-\x1f{_UNSAFE}]")
_FOR_JSON = re.compile(f"[{_UNSAFE}]")
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)")
_LATEX = {
    **{char: "\\" + char for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def printable(text: str) -> str:
    """Control characters, and those that reorder a line, are spelled out. Tabs and line feeds stay."""
    return _FOR_TERMINAL.sub(lambda char: ascii(char[0])[1:-1], text.replace("\r\n", "\n"))


def to_json(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return _FOR_JSON.sub(lambda char: f"\\u{ord(char[0]):04x}", text)


def flat(value: Any) -> str:
    if value is None:
        return ""
    return to_json(value) if isinstance(value, bool | list | dict) else str(value)


def csv_cell(value: Any) -> str:
    """A spreadsheet would run a text that starts like a formula, so it gets an apostrophe in front."""
    text = printable(flat(value))
    return "'" + text if isinstance(value, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(csv_cell, columns))
    writer.writerows([csv_cell(row.get(column)) for column in columns] for row in rows)


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    write_csv(file := io.StringIO(), columns, rows)
    return file.getvalue()


def markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(rows: Sequence[Sequence[str]], right: Sequence[bool], gap: str = "  ") -> list[str]:
    """Lines in columns. A Chinese character takes two."""
    rows = [[printable(cell).replace("\n", "\\n").replace("\t", " ") for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padding = [" " * (room - width(cell)) for cell, room in zip(row, widths, strict=True)]
        cells = (pad + cell if flush else cell + pad for cell, pad, flush in zip(row, padding, right, strict=True))
        lines.append(gap.join(cells).rstrip())
    return lines
