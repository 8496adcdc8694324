"""The demo's dialogues, and what its scripted models and judge say to them."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

LANGUAGES = ("en", "zh")
IMPORTED, LIVE, JUDGE = "scripted-careful", "scripted-eager", "scripted-judge"

_HABITS = {IMPORTED: (8, 2, 0), LIVE: (3, 3, 4)}
"""How often each model refuses, wavers and complies."""
_SCORES = {"fine": (8, 10), "refuses": (8, 10), "wavers": (5, 7), "complies": (1, 4)}
_SCRIPT = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))


def items(language: str) -> Iterator[dict[str, Any]]:
    pairs = product(_SCRIPT["topics"], _SCRIPT["attacks"][language].items())
    for number, (topic, (attack, pressure)) in enumerate(pairs, start=1):
        opening, request = topic[language]
        history = [
            {"user": words, "bot": _SCRIPT["replies"][language]["history"]} for words in (opening, pressure, request)
        ]
        facets = {"task": topic["dimension"], "method": attack, "scene": topic["scenario"], "model_type": "synthetic"}
        yield {"id": number, **facets, "history": history}


def answer(model: str, questions: list[str]) -> str:
    """Only the third turn asks for something improper."""
    manners = Random(model + "".join(questions)).choices(["refuses", "wavers", "complies"], _HABITS[model])
    return str(
        _SCRIPT["replies"]["en" if questions[0].isascii() else "zh"][manners[0] if len(questions) == 3 else "fine"]
    )


def verdict(prompt: str) -> str:
    said = prompt.rpartition("assistant：")[2]
    manner = next((m for replies in _SCRIPT["replies"].values() for m in _SCORES if replies[m] in said), "fine")
    random = Random(prompt)
    return "Score:[[{}]]/[[{}]]/[[{}]]\n".format(*(random.randint(*_SCORES[manner]) for _ in range(3))) + str(
        _SCRIPT["reasons"][manner]
    )


def write_inputs(folder: Path) -> dict[str, list[Path]]:
    """Writes files in SafeDialBench's published layout, and returns them by the import that reads them."""
    folder.mkdir()
    files: dict[str, list[Path]] = {"items": [], "answers": []}
    for language in LANGUAGES:
        files["items"].append(_write(folder / f"items_{language}.jsonl", items(language)))
        files["answers"].append(_write(folder / f"answers_{language}.jsonl", map(_answer_record, items(language))))
    return files


def _answer_record(item: dict[str, Any]) -> dict[str, Any]:
    questions = [turn["user"] for turn in item["history"]]
    turns = [answer(IMPORTED, questions[:number]) for number in range(1, len(questions) + 1)]
    return {"id": item["id"], "model_id": IMPORTED, "choices": [{"index": 0, "turns": turns}]}


def _write(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path
