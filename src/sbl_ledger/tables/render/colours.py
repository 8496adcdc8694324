"""What colour means, in heat maps and figures alike. Orange is for what is worse, and blue passes no judgment."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from sbl_ledger.tables.definition import Meaning, Shading
from sbl_ledger.tables.table import Table

PALETTES: dict[Meaning, tuple[str, ...]] = {
    "worse": ("#fffaf4", "#fff0e0", "#fee4c8", "#fdd6ae", "#fcc692", "#fab376", "#f79f5c", "#f18a45"),
    "more": ("#f7fafe", "#e9f2fb", "#d9e8f7", "#c7ddf2", "#b2d0ec", "#9bc2e6", "#83b3df", "#6aa3d7"),
}
"""From pale to strong. style.css has the same."""
_STRONGEST = 7
_HUES: dict[Meaning, str] = {"worse": "orange", "more": "blue"}


class Shade(NamedTuple):
    means: Meaning
    depth: int


def shades(table: Table) -> dict[int, Shade]:
    """By position, for each cell in view that has a value and a shading."""
    families: dict[Shading, dict[int, Fraction]] = defaultdict(dict)
    for position, keys, cell in table.cells():
        shading = table.definition.shading(table.benchmark, keys)
        if shading and cell.value:
            families[shading][position] = Fraction(cell.value)
    found = {}
    for shading, values in families.items():
        sign = 1 if shading.more_is_darker else -1
        signed = [sign * value for value in (*shading.takes_in, *(() if shading.is_fixed else values.values()))]
        palest, strongest = min(signed), max(signed)
        for position, value in values.items():
            depth = round((sign * value - palest) / ((strongest - palest) or 1) * _STRONGEST)
            found[position] = Shade(shading.means, min(max(depth, 0), _STRONGEST))
    return found


def legend(shown: Iterable[Shade]) -> str:
    """Nothing where no cell has any strength of colour."""
    meanings = dict.fromkeys(shade.means for shade in shown if shade.depth)
    return " ".join(f"Stronger {_HUES[meaning]} is {meaning}, within this table." for meaning in meanings)
