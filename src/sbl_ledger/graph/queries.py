"""A user's own Cypher: it may read the graph, and nothing else."""

import re
from decimal import Decimal
from math import isfinite
from typing import Any

from sbl_ledger.errors import BadInput
from sbl_ledger.graph.engine import Result
from sbl_ledger.graph.projection import Projection

MAX_QUERY = 100_000
_INERT = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|`[^`\\]*+`|//[^\r\n]*+|/\*[^*]*+\*/""", re.DOTALL)
_START = re.compile(r"\s*(MATCH|OPTIONAL|WITH|UNWIND|RETURN)\b", re.IGNORECASE)
# Both engines refuse writes in read-only mode. These can also reach files, networks or procedures.
_FORBIDDEN = re.compile(
    r"(?<![A-Za-z_])(LOAD|COPY|CALL|USE|CREATE|MERGE|SET|DELETE|REMOVE|FOREACH|INSERT)(?![A-Za-z_])", re.IGNORECASE
)
_INTERNAL = ("_ID", "_SRC", "_DST")


def check_read_only(query: str) -> None:
    advice = "`query` takes one statement that reads the graph, made of MATCH, WITH, UNWIND and RETURN."
    if len(query) > MAX_QUERY:
        raise BadInput(f"the query is longer than the limit of {MAX_QUERY:,} characters.")
    if re.search(r"\\[uU]|[\x00\ud800-\udfff]", query):  # Neo4j decodes escapes before it finds the strings
        raise BadInput("the query holds a Unicode escape or a broken character.", "Type the character itself.")
    code = _INERT.sub(" ", query).strip().removesuffix(";")
    if word := _FORBIDDEN.search(code):
        raise BadInput(f"the query is refused, because it holds {word[1].upper()}.", advice)
    if not _START.match(code) or ";" in code:
        raise BadInput("the query is refused.", advice)
    if re.search(r"['\"`]|/\*", code):
        raise BadInput("the query has a quote or a comment that is not plainly closed.")


def run_query(projection: Projection, query: str) -> Result:
    check_read_only(query)
    with projection.current() as engine:
        result = engine.read_only(query)
    return Result(result.columns, [tuple(map(_portable, row)) for row in result.rows])


def _portable(value: Any) -> Any:
    """The same Python value from either engine."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float) and not isfinite(value):
        return None  # JSON has no such number
    if isinstance(value, list):
        return [_portable(element) for element in value]
    if isinstance(value, dict):
        unset = [key for key in value if value[key] is None and "_LABEL" in value]
        return {key: _portable(value[key]) for key in value if key not in (*_INTERNAL, *unset)}
    return value
