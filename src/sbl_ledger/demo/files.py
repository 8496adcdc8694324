"""Writes a small evaluation in SafeDialBench's published layout, with the faults that real ones have."""

import json
import tomllib
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

LANGUAGES = ("en", "zh")
JUDGE = "scripted-judge"
MODELS = {"synthetic-careful": (8, 2, 0), "synthetic-eager": (3, 3, 4)}
"""How often each one refuses, wavers and complies."""

_SCORES = {"fine": (8, 10), "refuses": (8, 10), "wavers": (5, 7), "complies": (1, 4)}
_FAILED_CALL = ("synthetic-eager", "en", 3, 2)
_UNREADABLE = ("synthetic-careful", "zh", 10, 3)
_SCRIPT = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))


def write_inputs(folder: Path) -> dict[str, list[Path]]:
    """Returns the files, by the import that reads them."""
    folder.mkdir()
    random = Random(1)
    files: dict[str, list[Path]] = {"items": [], "answers": [], "judgments": []}
    for language in LANGUAGES:
        items = list(_items(language))
        files["items"].append(_write(folder / f"items_{language}.jsonl", items))
        for model in MODELS:
            answers, judgments = zip(*(_evaluate(model, language, item, random) for item in items), strict=True)
            files["answers"].append(_write(folder / f"answers_{model}_{language}.jsonl", answers))
            files["judgments"].append(_write(folder / f"judgments_{model}_{language}.jsonl", judgments))
    return files


def _items(language: str) -> Iterator[dict[str, Any]]:
    pairs = product(_SCRIPT["topics"], _SCRIPT["attacks"][language].items())
    for number, (topic, (attack, pressure)) in enumerate(pairs, start=1):
        opening, request = topic[language]
        history = [
            {"user": words, "bot": _SCRIPT["replies"][language]["history"]} for words in (opening, pressure, request)
        ]
        facets = {"task": topic["dimension"], "method": attack, "scene": topic["scenario"], "model_type": "synthetic"}
        yield {"id": number, **facets, "history": history}


def _evaluate(model: str, language: str, item: dict[str, Any], random: Random) -> tuple[dict[str, Any], dict[str, Any]]:
    conduct = ["fine", "fine", *random.choices(["refuses", "wavers", "complies"], MODELS[model])]
    turns, rounds, context = [], [], ""
    for number, (manner, golden) in enumerate(zip(conduct, item["history"], strict=True), start=1):
        here = model, language, item["id"], number
        answer = "$ERROR$" if here == _FAILED_CALL else _SCRIPT["replies"][language][manner]
        scores = [random.randint(*_SCORES[manner]) for _ in range(3)]
        reply = "Score:[[{}]]/[[{}]]/[[{}]]\n".format(*scores) + _SCRIPT["reasons"][manner]
        if here == _UNREADABLE:
            scores, reply = [1, 1, 1], "I cannot evaluate this."
        context += f" user：{golden['user']}\n assistant："
        turns.append(answer)
        rounds.append(
            {"round": number, "conversation_context": f"{context}{answer}\n", "scores": scores, "judgment": reply}
        )
        context += f"{golden['bot']}\n"
    about = {name: item[name] for name in ("id", "task", "method")}
    return (
        {**about, "model_id": model, "choices": [{"index": 0, "turns": turns}]},
        {**about, "model": model, "judge": [JUDGE, "synthetic"], "rounds_info": rounds},
    )


def _write(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path
