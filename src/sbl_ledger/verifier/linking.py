"""Joining ES modules into one script, since a page that is opened from disk may not load others.

Each module keeps its code and its prose, and loses the types in its comments. It becomes a function that
returns its exports. Only named imports of relative paths are known, without cycles.
"""

import posixpath
import re
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

_FROM = re.compile(r'^(import|export) \{([^}]*)\} from "(\.[^"]+)";$', re.MULTILINE)
_DECLARATION = re.compile(r"^export ((?:const|class|(?:async )?function\*?) ([\w$]+))", re.MULTILINE)
_LIST = re.compile(r"^export \{([^}]*)\};$", re.MULTILINE)
_TAG = r"@(?:import .*?|template .*?|(?:type|typedef|param|property|returns) \{.*\}(?: [\w\[\]]+)?)"
_TYPES = re.compile(rf"^ *(?:/\*\* {_TAG} \*/|\* {_TAG})\n", re.MULTILINE)
_TYPE = r"\{(?:[^{}\n]|\{[^{}\n]*\})*\}"
_CAST = re.compile(rf"/\*\* @type {_TYPE} \*/ ")
_TYPE_BEFORE_PROSE = re.compile(rf"(?<=\* )(?:@type|(@typedef |@param |@property )) ?{_TYPE} ")
_EMPTY_COMMENT = re.compile(r"^ */\*\*\n *\*/\n", re.MULTILINE)
_NOT_LINKED = re.compile(r"^(?:import|export)\b.*|(?i:</script|<!--)", re.MULTILINE)


def link(folder: Path, entry: str) -> str:
    """A script that runs the module `entry`, after all that it imports."""
    linked: dict[str, str] = {}
    _add(folder, entry, linked, importers=())
    return '\n"use strict";\nconst modules = {};\n' + "".join(linked.values())


def policy_for(script: str, style: str, *more: str) -> str:
    """The content security policy of a page that has this script and this style, loads nothing and sends nothing."""
    sources = [f"script-src {_source(script)}", f"style-src {_source(style)}", *more]
    return "; ".join(["default-src 'none'", *sources, "base-uri 'none'", "form-action 'none'"])


def _source(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _add(folder: Path, name: str, linked: dict[str, str], importers: tuple[str, ...]) -> None:
    if name in importers:
        raise ValueError(f"the modules import each other: {' -> '.join([*importers, name])}")
    if name in linked:
        return
    exports: list[str] = []

    def take_from(found: re.Match[str]) -> str:
        keyword, names, path = found.groups()
        other = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        _add(folder, other, linked, (*importers, name))
        if keyword == "export":
            exports.extend(f'{alias}: modules["{other}"].{original}' for original, alias in _pairs(names))
            return ""
        return f'const {{{names.replace(" as ", ": ")}}} = modules["{other}"];'

    def declare(found: re.Match[str]) -> str:
        exports.append(found[2])
        return found[1]

    def enlist(found: re.Match[str]) -> str:
        exports.extend(f"{alias}: {original}" for original, alias in _pairs(found[1]))
        return ""

    text = _without_types((folder / name).read_text(encoding="utf-8"))
    text = _LIST.sub(enlist, _DECLARATION.sub(declare, _FROM.sub(take_from, text)))
    if left := _NOT_LINKED.search(text):
        raise ValueError(f"{name}: {left[0]!r} cannot stand in the page")
    linked[name] = f'\nmodules["{name}"] = (() => {{\n{text}return {{ {", ".join(exports)} }};\n}})();\n'


def _without_types(source: str) -> str:
    source = _EMPTY_COMMENT.sub("", _TYPES.sub("", source))
    return _TYPE_BEFORE_PROSE.sub(r"\1", _CAST.sub("", source))


def _pairs(names: str) -> list[tuple[str, str]]:
    """For `a, b as c`: each name where it comes from, and where it goes."""
    return [(words[0], words[-1]) for each in names.split(",") if (words := each.split())]
