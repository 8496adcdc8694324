"""The paper's evaluation as ledgers: imported, at a tenth (2 models) and in full (19), and run live. Two judges.

A ledger gets its name when it is complete, and is then used again by every run of the benchmark.
"""

import shutil
from pathlib import Path

from tools.benchmarks.live_ledgers import run_live
from tools.benchmarks.measure import Bench
from tools.benchmarks.synthetic import generate

MODELS = {"tenth": 2, "full": 19}


def prepare(folder: Path, share: float) -> None:
    if (folder / "full.sbl").exists():
        return
    files = generate(folder / "inputs", MODELS["full"], judges=2, share=share)
    bench = Bench("preparing", folder / "importing.sbl", folder / "keys")
    bench.do("init")
    bench.do("import", "items", *files.items)
    models = list(files.answers)
    for size, its_models in {"tenth": models[: MODELS["tenth"]], "full": models[MODELS["tenth"] :]}.items():
        for model in its_models:
            bench.do("import", "answers", *files.answers[model])
            bench.do("import", "judgments", *files.judgments[model][0::2], *files.judgments[model][1::2])
        shutil.copy(bench.ledger, folder / f"{size}.sbl")
    bench.ledger.unlink()


def prepare_live(folder: Path) -> None:
    if not (folder / "live.sbl").exists():
        bench = Bench("preparing", folder / "running.sbl", folder / "keys")
        run_live(bench, inputs(folder, "full", "items"), MODELS["full"], workers=1)
        bench.ledger.rename(folder / "live.sbl")


def inputs(folder: Path, size: str, kind: str = "") -> list[Path]:
    """The JSON Lines files of a size, or those whose name starts with `kind`."""
    models = [f"model-{number:02}" for number in range(1, MODELS[size] + 1)]
    paths = sorted((folder / "inputs").glob(f"{kind}*"))
    return [path for path in paths if path.name.startswith("items") or any(model in path.name for model in models)]
