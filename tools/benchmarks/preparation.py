"""The paper's evaluation as two ledgers: its first 2 models, a tenth, and all 19. Each has two judges."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from tools.benchmarks.measure import Cost, measure
from tools.benchmarks.synthetic import generate

MODELS = {"tenth": 2, "full": 19}


def prepare(folder: Path, share: float) -> dict[str, dict[str, Cost]]:
    """For each size, what its imports cost. A folder that is prepared already is used again."""
    record = folder / "imports.json"
    if not record.exists():
        files = generate(folder / "inputs", MODELS["full"], judges=2, share=share)
        environment = {"SBL_LEDGER": str(folder / "full.sbl"), "SBL_KEYS": str(folder / "keys")}
        costs, found = {}, {}

        def run(step: str, *arguments: object) -> None:
            costs[step] = costs.get(step, Cost()).then(measure(["-m", "sbl_ledger", *arguments], environment)[0])

        run("import items", "init")
        run("import items", "import", "items", *files.items)
        for number, model in enumerate(files.answers, start=1):
            run("import answers", "import", "answers", *files.answers[model])
            for judge in (0, 1):
                run("import judgments", "import", "judgments", *files.judgments[model][judge::2])
            found |= {size: {step: asdict(c) for step, c in costs.items()} for size in MODELS if MODELS[size] == number}
            if number == MODELS["tenth"]:
                shutil.copy(folder / "full.sbl", folder / "tenth.sbl")
        record.write_text(json.dumps(found))
    return {
        size: {step: Cost(**c) for step, c in each.items()} for size, each in json.loads(record.read_text()).items()
    }


def inputs(folder: Path, size: str, kind: str = "") -> list[Path]:
    """The JSON Lines files of a size, or those whose name starts with `kind`."""
    models = [f"model-{number:02}" for number in range(1, MODELS[size] + 1)]
    paths = sorted((folder / "inputs").glob(f"{kind}*"))
    return [path for path in paths if path.name.startswith("items") or any(model in path.name for model in models)]
