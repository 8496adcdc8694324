"""RFC 8785 JSON, for the subset that docs/format.md allows."""

from typing import Any

import orjson

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER
_NOT_CANONICAL = "is not canonical JSON"


def encode(value: dict[str, Any]) -> bytes:
    """`value` must have ASCII member names and no floats; the events' schemas see to that."""
    return orjson.dumps(value, option=_OPTIONS)


def decode(data: bytes) -> dict[str, Any]:
    """Raises ValueError unless `data` is the canonical form of an object. A member that is null is left out."""
    try:
        value = orjson.loads(data)
        if isinstance(value, dict) and encode(value) == data:
            return _without_nulls(value) if may_hold_null(data) else value
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        pass
    raise ValueError(_NOT_CANONICAL)


def may_hold_null(data: bytes) -> bool:
    return data.rfind(b":null") >= 0  # `in` takes twice as long


def _without_nulls(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_nulls(element) for element in value]
    if not isinstance(value, dict):
        return value
    if not all(map(str.isascii, value)):  # no schema will see the names that are left out
        raise ValueError(_NOT_CANONICAL)
    return {name: _without_nulls(member) for name, member in value.items() if member is not None}
