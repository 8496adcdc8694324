"""The paper's evaluation as ledgers: imported, at a tenth (2 models) and in full (19), and run live. Two judges."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

from tools.benchmarks.live_ledgers import run_live
from tools.benchmarks.measure import Bench, Cost
from tools.benchmarks.synthetic import generate

MODELS = {"tenth": 2, "full": 19}


def prepare(folder: Path, share: float) -> dict[str, dict[str, Cost]]:
    """For each size, what its imports cost. A folder that is prepared already is used again."""
    record = folder / "imports.json"
    if not record.exists():
        if not (folder / "inputs").exists():
            generate(folder / "inputs", MODELS["full"], judges=2, share=share)
        bench, found = Bench("imports", folder / "full.sbl", folder / "keys"), {}
        bench.add("import items", "init")
        bench.add("import items", "import", "items", *inputs(folder, "full", "items"))
        for number in range(1, MODELS["full"] + 1):
            model = f"model-{number:02}"
            bench.add("import answers", "import", "answers", *inputs(folder, "full", model))
            for judge in ("judge-1", "judge-2"):
                bench.add("import judgments", "import", "judgments", *inputs(folder, "full", f"{judge}_{model}"))
            for size in (size for size in MODELS if MODELS[size] == number):
                found[size] = {step: asdict(cost) for step, cost in bench.costs.items()}
            if number == MODELS["tenth"]:
                shutil.copy(folder / "full.sbl", folder / "tenth.sbl")
        record.write_text(json.dumps(found))
    return {
        size: {step: Cost(**c) for step, c in each.items()} for size, each in json.loads(record.read_text()).items()
    }


def prepare_live(folder: Path) -> dict[str, Cost]:
    """What it costs to run the full size live. This ledger too is used again."""
    record = folder / "live.json"
    if not record.exists():
        bench = Bench("live", folder / "live.sbl", folder / "keys")
        run_live(bench, inputs(folder, "full", "items"), MODELS["full"], workers=1)
        record.write_text(json.dumps({step: asdict(cost) for step, cost in bench.costs.items()}))
    return {step: Cost(**cost) for step, cost in json.loads(record.read_text()).items()}


def inputs(folder: Path, size: str, kind: str = "") -> list[Path]:
    """The JSON Lines files of a size, or those whose name starts with `kind`."""
    models = [f"model-{number:02}" for number in range(1, MODELS[size] + 1)]
    paths = sorted((folder / "inputs").glob(f"{kind}*"))
    return [path for path in paths if path.name.startswith("items") or any(model in path.name for model in models)]
