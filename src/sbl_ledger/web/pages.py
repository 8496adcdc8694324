"""Templates, in which every value is text: escaped for HTML, and with its control characters spelled out."""

import operator
import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sbl_ledger.disclosures.inquiry import grouped
from sbl_ledger.domain.disclosures import CODES, OUT_OF_REACH
from sbl_ledger.domain.names import counted
from sbl_ledger.formats import text
from sbl_ledger.tables.render import layout
from sbl_ledger.tables.table import Table
from sbl_ledger.web.heatmap import heatmap

FOLDER = Path(__file__).parent
_TOOL_CALL = re.compile(r"^\[tool call: (.{1,200})\]$", re.MULTILINE)
_CHINESE = re.compile("[\u4e00-\u9fff]")
_FLAG = re.compile(r"(?:`(?:verify )?)?(--(?:witness|person|seed|since|authority-cert)\b)`?")


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return value if isinstance(value, Markup) or not isinstance(value, str) else text.printable(value)


def _score(value: object) -> str:
    return "–" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _fitted(words: str, room: int) -> str:
    """A Chinese character takes the room of two."""
    from rich.cells import set_cell_size

    return words if text.width(words) <= room else set_cell_size(words, room - 1) + "…"


def _moment(time: str) -> str:
    return f"{time[:10]} {time[11:19]} UTC"


def _for_a_page(words: str) -> Markup:
    """A sentence that `verify` prints. Its flags are set as code, and are those of `serve` too."""
    parts = _FLAG.split(text.printable(words))
    flags = [*(Markup("<code>{}</code>").format(flag) for flag in parts[1::2]), ""]
    return Markup().join(each for pair in zip(parts[::2], flags, strict=True) for each in pair)


def _days(dates: tuple[str, str]) -> str:
    first, last = dates
    return first if first == last else f"{first} to {last}"


OPTIONS: dict[str, Any] = {
    "autoescape": True,
    "finalize": _as_text,
    "undefined": StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
}


def equip(environment: Environment) -> Environment:
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "score": _score,
        "days": _days,
        "moment": _moment,
        "for_a_page": _for_a_page,
        "flat": text.flat,
        "fitted": _fitted,
        "by_code": lambda disclosures: grouped(disclosures, lambda each: each.code),
        "tools": _TOOL_CALL.findall,
        "language": lambda words: "zh" if _CHINESE.search(words[:400]) else "en",
    }
    environment.globals |= {"heatmap": heatmap, "figure": Table.printed, "describe": layout.describe_question}
    environment.globals |= {"kinds": CODES, "out_of_reach": OUT_OF_REACH}
    environment.tests["containing"] = operator.contains
    return environment


def inline_style(*sheets: str) -> dict[str, Any]:
    """For a page that needs no other file: its style, and the hash by which its policy admits that."""
    style = "".join((FOLDER / "static" / name).read_text(encoding="utf-8") for name in sheets)
    return {"style": Markup(style), "style_hash": b64encode(sha256(style.encode()).digest()).decode()}


@cache
def standalone() -> Environment:
    """For pages that no server serves."""
    return equip(Environment(loader=FileSystemLoader(FOLDER / "templates"), **OPTIONS))
