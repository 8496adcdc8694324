"""JSON as reading 2 takes it in and writes it out. Nothing here depends on a language's numbers, or on its stack."""

import json
import re
from dataclasses import dataclass
from typing import Any

_DEEPEST = 100
_ESCAPE = re.compile(
    r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u(?![dD][89a-fA-F])[0-9a-fA-F]{4}"
)
"""An escaped backslash, so that it starts nothing; a surrogate pair; or any other `\\u` but half a pair."""


@dataclass(frozen=True, slots=True)
class Number:
    """As the reply spells it."""

    text: str

    def __bool__(self) -> bool:
        return self.text != "0"


_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, parse_constant=Number)


def parse(text: str) -> object:
    """None if it is no JSON, or is nested too deeply."""
    try:
        value: object = _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None
    if text.count("{") + text.count("[") < _DEEPEST:  # as in most replies
        return value
    level = [value]
    for _ in range(_DEEPEST):
        level = [child for parent in level for child in _children(parent) if isinstance(child, dict | list)]
        if not level:
            return value
    return None


def written(value: object, omitted_prefix: str | None = None) -> str:
    """Without white space, and with only what JSON must escape escaped."""
    if isinstance(value, Number):
        return value.text
    if isinstance(value, list):
        return "[" + ",".join(written(element, omitted_prefix) for element in value) + "]"
    if isinstance(value, dict):
        names = [name for name in value if not (omitted_prefix and name.startswith(omitted_prefix))]
        return "{" + ",".join(f"{written(name)}:{written(value[name], omitted_prefix)}" for name in names) + "}"
    return json.dumps(value, ensure_ascii=False)


def unescaped(source: str) -> str:
    """JSON's source with its needless `\\u` escapes spelt out. It is not parsed, which would lose a repeated member."""
    return _ESCAPE.sub(lambda escape: written(json.loads(f'"{escape[0]}"'))[1:-1], source)


def members(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def elements(value: object) -> list[Any]:
    """A lone value stands for a list of one."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _children(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return value if isinstance(value, list) else []
