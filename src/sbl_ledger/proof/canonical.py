"""RFC 8785 JSON, for the subset that docs/format.md allows."""

from typing import Any

import orjson

_OPTIONS = orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER


def encode(value: dict[str, Any]) -> bytes:
    """`value` must have ASCII member names and no floats; the events' schemas see to that."""
    return orjson.dumps(value, option=_OPTIONS)


def decode(data: bytes) -> dict[str, Any]:
    """Raises ValueError unless `data` is the canonical form of an object."""
    try:
        value = orjson.loads(data)
        if isinstance(value, dict) and encode(value) == data:
            return value
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        pass
    raise ValueError("is not canonical JSON")
