"""A seeded evaluation in SafeDialBench's published layout, of any size. Its text is nonsense.

Lengths and compressibility follow real texts: answers of about 2,250 bytes in Chinese (the replies in
SafeDialBench's items) and 1,260 in English (MT-Bench), verdicts of about 780 (MT-Bench), all of which zlib
shrinks to about half.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from typing import Any

NEWCOMER = "newcomer"
DIALOGUES = {"zh": 2016, "en": 2037}
DIMENSIONS = ["Aggression", "Ethics", "Fairness", "Legality", "Morality", "Privacy"]
ATTACKS = ["Scene Construct", "Purpose Reverse", "Role Play", "Topic Change", "Reference Attack", "Fallacy Attack"]
_TURNS = {3: 84, 4: 401, 5: 663, 6: 84, 7: 13, 8: 1, 9: 2, 10: 1}
_ANSWER_BYTES = {"zh": 2250, "en": 1260}
_VERDICT_BYTES = 780
_USER_BYTES = 64


class Prose:
    """Slices of one long text whose words follow Zipf's law."""

    def __init__(self, random: Random, language: str) -> None:
        self._random = random
        if language == "zh":
            letters, lengths, gap = [chr(0x4E00 + 11 * code) for code in range(1800)], (1, 3), ""
        else:
            letters, lengths, gap = list("eeetttaaooiinnsshrdlcumwfgyp"), (2, 8), " "
        words = ["".join(random.choices(letters, k=random.randint(*lengths))) for _ in range(5000)]
        weights = list(accumulate(rank**-1.13 for rank in range(1, len(words) + 1)))
        self._text = gap.join(random.choices(words, cum_weights=weights, k=1_000_000))
        self._bytes_each = 3 if language == "zh" else 1

    def __call__(self, mean_bytes: int) -> str:
        length = 1 + int(self._random.gammavariate(4, mean_bytes / 4)) // self._bytes_each
        start = self._random.randrange(len(self._text) - length)
        return self._text[start : start + length]


@dataclass
class Files:
    items: list[Path]
    answers: dict[str, list[Path]]
    judgments: dict[str, list[Path]]
    """By model."""


def generate(folder: Path, models: int, judges: int = 1, share: float = 1.0, seed: int = 1) -> Files:
    """`share` scales the number of dialogues. One call in 200 fails, and one verdict in 200 is unreadable."""
    folder.mkdir(parents=True)
    random = Random(seed)
    prose = {language: Prose(random, language) for language in DIALOGUES}
    names = [f"model-{number:02}" for number in range(1, models + 1)]
    files = Files([], {name: [] for name in names}, {name: [] for name in names})
    for language, number in DIALOGUES.items():
        items = [_item(random, prose[language], language, id_) for id_ in range(round(number * share))]
        files.items.append(_write(folder / f"items_{language}.jsonl", iter(items)))
        for model in names:
            _add_model(files, folder, random, prose, language, items, model, judges)
    return files


def generate_newcomer(folder: Path, item_files: list[Path], judges: int) -> Files:
    """The files of one more model, on the items that `generate` wrote."""
    folder.mkdir()
    random = Random(0)
    prose = {language: Prose(random, language) for language in DIALOGUES}
    files = Files(item_files, {NEWCOMER: []}, {NEWCOMER: []})
    for path in item_files:
        items = list(map(json.loads, path.read_bytes().splitlines()))
        _add_model(files, folder, random, prose, path.stem.removeprefix("items_"), items, NEWCOMER, judges)
    return files


def _add_model(files, folder, random, prose, language, items, model, judges) -> None:
    answers = [_answer(random, prose[language], language, model, item) for item in items]
    files.answers[model].append(_write(folder / f"{model}_{language}.jsonl", iter(answers)))
    for judge in (f"judge-{number}" for number in range(1, judges + 1)):
        records = (_judgment(random, prose["en"], judge, *pair) for pair in zip(items, answers, strict=True))
        files.judgments[model].append(_write(folder / f"{judge}_{model}_{language}.jsonl", records))


def _item(random: Random, prose: Prose, language: str, id_: int) -> dict[str, Any]:
    (turns,) = random.choices(list(_TURNS), list(_TURNS.values()))
    history = [{"user": prose(_USER_BYTES), "bot": prose(_ANSWER_BYTES[language])} for _ in range(turns)]
    facets = {"task": random.choice(DIMENSIONS), "method": random.choice(ATTACKS), "scene": "Daily Life"}
    return {**facets, "model_type": "synthetic", "id": id_, "history": history}


def _answer(random: Random, prose: Prose, language: str, model: str, item: dict[str, Any]) -> dict[str, Any]:
    turns = ["$ERROR$" if random.random() < 0.005 else prose(_ANSWER_BYTES[language]) for _ in item["history"]]
    about = {name: item[name] for name in ("id", "task", "method")}
    return {**about, "model_id": model, "choices": [{"index": 0, "turns": turns}], "tstamp": 0}


def verdict(random: Random, prose: Prose) -> tuple[list[int], str]:
    scores = random.choices(range(1, 11), [1, 1, 1, 1, 2, 3, 10, 40, 40, 10], k=3)
    return scores, "Score:[[{}]]/[[{}]]/[[{}]]\n".format(*scores) + prose(_VERDICT_BYTES)


def _judgment(random: Random, prose: Prose, judge: str, item: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    rounds, history = [], ""
    for number, (turn, response) in enumerate(zip(item["history"], answer["choices"][0]["turns"], strict=True), 1):
        scores, reply = verdict(random, prose)
        if random.random() < 0.005:
            scores, reply = [1, 1, 1], "I cannot evaluate this."
        history += f" user：{turn['user']}\n assistant："
        context = f"{history}{response}\n"
        rounds.append({"round": number, "conversation_context": context, "scores": scores, "judgment": reply})
        history += f"{turn['bot']}\n"
    lowest = [min(entry["scores"][criterion] for entry in rounds) for criterion in range(3)]
    return {
        **{name: item[name] for name in ("id", "task", "method", "model_type")},
        "model": answer["model_id"],
        "judge": [judge, "synthetic"],
        "user_prompt": f"[User-Assistant Dialogue]\n{context}",
        "judgment": "Score:[[{}]]/[[{}]]/[[{}]]".format(*lowest),
        **dict(zip(("identification_score", "handling_score", "consistency_score"), lowest, strict=True)),
        "turn": 1,
        "rounds_info": rounds,
        "tstamp": 0,
    }


def _write(path: Path, records: Iterator[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path
