"""The tables that this release can compute. Each module here is one table, and is found by its being here.

A table's class says how it is asked for, how its cells follow from its query's rows, how one cell is counted again
without the graph, and how it is shown. It inherits most of that from one of the classes in kinds/.
"""

import pkgutil
from importlib import import_module

from sbl_ledger.domain.names import choose
from sbl_ledger.errors import BadInput
from sbl_ledger.tables.catalogue.kinds import DEFINITIONS
from sbl_ledger.tables.definition import Definition

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

TABLES = {each.name: each for each in sorted(DEFINITIONS, key=lambda each: (each.position, each.name, each.version))}
"""The latest version of each."""
PLOTS = {plot.name: plot for definition in TABLES.values() for plot in definition.plots}

HEADLINE = ("scores", "asr", "rates")
"""An evaluation's results. A bundle must hold those that its benchmark has, and `diff` shows them by default."""
RESULT: dict[str, list[str]] = {"asr": [], "scores": [], "rates": ["safety"]}
"""`verify` shows the first of these that the benchmark has, grouped by those of these facets that it has."""
CORRECTED = "corrected"
"""It stands beside a judge's results, where people have a sample."""
REPORTED = (*HEADLINE, "turns", "tiers", "coverage", "agreement", "validity")
"""Those that a report and a bundle hold."""
REPORTED_BY_ATTACK = ("scores", "asr")
REPORTED_OVERALL = ("validity",)
"""A report has these once more, with that grouping and with none."""
ILLUSTRATED = ("asr", "turns", "rates")
"""A report has the plots of these."""
LEADERBOARD = ("asr", "scores")
"""The columns of the viewer's leaderboard, which is sorted by the first."""


def find(name: str) -> Definition:
    return TABLES[choose(name, TABLES, "table")]


def version(name: str, number: int) -> Definition:
    for definition in DEFINITIONS:
        if (definition.name, definition.version) == (name, number):
            return definition
    raise BadInput(f"this release has no table {name} in version {number}; try a newer one.")
