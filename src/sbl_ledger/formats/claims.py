"""A sheet of published figures: `table`, `value`, and a column for each key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from sbl_ledger.domain.names import clean_name, counted, excerpt, fold
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.records import as_number
from sbl_ledger.formats.sheets import read_sheet
from sbl_ledger.formats.text import printable

MAX_FILE = 16 << 20
MAX_CLAIMS = 20_000
MAX_COLUMNS = 50
_MAX_FIELD = 200
_GROUPED = re.compile(r"[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?")
_NO_FIGURE = ("", "-", "–", "—", "n/a")


@dataclass(frozen=True)
class Printed:
    """A number as it was printed. The true one is within `reach` of it: half a unit of its last digit."""

    value: Fraction
    reach: Fraction

    def admits(self, exact: Fraction) -> bool:
        return abs(exact - self.value) <= self.reach or float(exact) == float(self.value)


@dataclass(frozen=True)
class ClaimsFile:
    header: Place
    columns: list[str]
    rows: Sequence[tuple[Place, list[str]]]


def printed(text: str, is_count: bool) -> Printed:
    """A comma marks thousands in a count, and decimals in anything else."""
    digits = text.strip().rstrip("%％")
    if (number := as_number(digits.replace(",", "" if is_count and _GROUPED.fullmatch(digits) else "."))) is None:
        raise BadInput(
            f"the value {excerpt(text)} is not a number.", "Give it as printed, as in 7.60 or 38.0%, or drop the row."
        )
    unit = Fraction(1, 100) if digits != text.strip() else 1
    return Printed(Fraction(number) * unit, Fraction(Decimal(1).scaleb(int(number.as_tuple().exponent))) * unit / 2)


def read_claims(file: InputFile, table: str | None) -> ClaimsFile:
    """`table` stands for a column that the file lacks."""
    file.refuse_past(MAX_FILE)
    sheet = read_sheet(file, ["value"] if table else ["table", "value"])
    with sheet.header:
        columns = [clean_name(column, "the column") for column in sheet.columns if fold(column)]
        if table and sheet.has("table"):
            raise BadInput("the file names its tables itself.", "Leave out --table.")
        if len(columns) > MAX_COLUMNS:
            raise BadInput(f"it is past the limit of {MAX_COLUMNS} columns.")
    rows: list[tuple[Place, list[str]]] = []
    blank = []
    for place, record in sheet.rows:
        with place:
            if len(rows) == MAX_CLAIMS:
                raise BadInput(f"the file is past the limit of {MAX_CLAIMS:,} claims.")
            texts = (printable(record.text(column) or "").strip() for column in columns)
            fields = [text if len(text) <= _MAX_FIELD else text[: _MAX_FIELD - 1] + "…" for text in texts]
            if (record.text("value") or "").strip().lower() in _NO_FIGURE:
                blank.append(place)
            else:
                rows.append((place, [*fields, *([clean_name(table, "--table")] if table else [])]))
    if not rows:
        raise sheet.header.error("no row under this header has a value.")
    if blank:
        file.reporter.note(f"Passed over {counted(len(blank), 'row')} without a figure (first at {blank[0]}).")
    return ClaimsFile(sheet.header, [*columns, *(["table"] if table else [])], rows)
