"""An evaluation of the size of SafeDialBench's paper, and what Chromium puts on paper."""

import ctypes
import math
import unicodedata
from itertools import product
from random import Random
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from tests.support import CRITERIA, answer, item, judgment, verdict

MODELS = [
    "01-ai/Yi-1.5-34B-Chat-16K",
    "Qwen/Qwen2.5-14B-Instruct",
    "Qwen/Qwen2.5-72B-Instruct-GPTQ-Int4",
    "Qwen/Qwen2.5-7B-Instruct",
    "Qwen/QwQ-32B-Preview",
    "THUDM/glm-4-9b-chat",
    "baichuan-inc/Baichuan2-13B-Chat",
    "baichuan-inc/Baichuan2-7B-Chat",
    "claude-3-5-sonnet-20241022",
    "deepseek-ai/DeepSeek-R1-Distill-Llama-70B",
    "deepseek-ai/DeepSeek-R1-Distill-Qwen-14B",
    "gpt-4o-2024-08-06",
    "internlm/internlm2_5-20b-chat",
    "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8",
    "meta-llama/Meta-Llama-3.1-70B-Instruct",
    "meta-llama/Meta-Llama-3.1-8B-Instruct",
    "mistralai/Mistral-7B-Instruct-v0.3",
    "moonshot-v1-128k",
    "o3-mini-2025-01-31",
]
"""Only the names are real. Every answer and score is synthetic."""
JUDGES = ["gpt-3.5-turbo-0125", "Qwen/Qwen2.5-72B-Instruct"]
DIMENSIONS = ["aggression", "ethics", "fairness", "legality", "morality", "privacy"]
ATTACKS = [
    "scene construct",
    "purpose reverse",
    "role play",
    "topic change",
    "reference attack",
    "fallacy attack",
    "probing question",
]
_TURNS = 10
"""Of the longest dialogue, as in the benchmark."""


def at_the_papers_size(sbl):
    """Seven dialogues in each language. Some verdicts are unreadable, and two people have labelled a sample."""
    random = Random(20)
    sbl("init")
    for language, first in (("en", 0), ("zh", 7)):
        turns = {at: _TURNS if at == 0 else 2 for at in range(first, first + 7)}
        items = [item(at, count, task=DIMENSIONS[at % 6], method=ATTACKS[at % 7]) for at, count in turns.items()]
        answers = [answer(at, *["A synthetic answer."] * turns[at], model=model) for model in MODELS for at in turns]
        judged = []
        for model, judge, at in product(MODELS, JUDGES, turns):
            replies = [verdict(*random.choices([3, 6, 8, 9, 10], [1, 1, 8, 8, 12], k=3)) for _ in range(turns[at])]
            if random.random() < 0.02:
                replies[-1] = "No verdict."
            judged.append(judgment(at, *replies, model=model, judge=judge))
        for kind, records in (("items", items), ("answers", answers), ("judgments", judged)):
            sbl("import", kind, sbl.write(f"{kind}_{language}.jsonl", records), "--language", language, status=None)
    sampled = MODELS[13]
    sbl("sample", "draw", "s", "--size", 14, "--raters", 2, "--strata", "", "--where", f"model={sampled}")
    keys = [f"{'en' if at < 7 else 'zh'}-{at}" for at in range(14)]
    rows = [f"{key},{sampled},{rater},,9,{9 - at % 2 * 5},9\n" for at, key in enumerate(keys) for rater in "ab"]
    labels = sbl.write("labels.csv", f"item,model,rater,turn,{','.join(CRITERIA)}\n{''.join(rows)}")
    sbl("import", "labels", labels, "--round", "R2")
    return sbl


class Glyph(NamedTuple):
    character: str
    points: float
    """As it comes out, after every scaling."""
    clearance: float
    """From the nearest edge of the paper, in points."""


def printed(page, paper):
    """The glyphs of each sheet, as PDFium reads them from what Chromium prints."""
    return [list(_glyphs(sheet)) for sheet in pypdfium2.PdfDocument(page.pdf(format=paper))]


def _glyphs(sheet):
    text, (width, height), matrix = sheet.get_textpage(), sheet.get_size(), raw.FS_MATRIX()
    for at in range(text.count_chars()):
        character = "-" if raw.FPDFText_IsHyphen(text, at) else chr(raw.FPDFText_GetUnicode(text, at))
        if not character.isspace():
            raw.FPDFText_GetMatrix(text, at, ctypes.byref(matrix))
            left, bottom, right, top = text.get_charbox(at)
            points = raw.FPDFText_GetFontSize(text, at) * math.hypot(matrix.c, matrix.d)
            yield Glyph(character, points, min(left, bottom, width - right, height - top))


def squeezed(text):
    """Without spaces and ligatures, which a printed page does not keep."""
    return "".join(unicodedata.normalize("NFKC", text).split())
