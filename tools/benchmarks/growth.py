"""How time and memory grow: one model's run at the paper's size, against ten such runs.

usage: python -m tools.benchmarks.growth [--runs 10] [--share 1.0] [--graph URL]
"""

import argparse
import json
import tempfile
from pathlib import Path

from tools.benchmarks.measure import Cost, measure
from tools.benchmarks.synthetic import Files, generate


def evaluate(folder: Path, files: Files, models: list[str], graph: str) -> tuple[dict[str, Cost], str]:
    ledger = folder / f"{len(models)}.sbl"
    environment = {"SBL_LEDGER": str(ledger), "SBL_KEYS": str(folder / "keys"), "SBL_GRAPH": graph}
    costs: dict[str, Cost] = {}

    def run(step: str, *arguments: object) -> str:
        cost, output = measure(["-m", "sbl_ledger", *arguments], environment)
        costs[step] = costs.get(step, Cost()).then(cost)
        return output

    run("init, import items", "init")
    run("init, import items", "import", "items", *files.items)
    for model in models:
        run("import answers, a command for each run", "import", "answers", *files.answers[model])
        run("import judgments, a command for each run", "import", "judgments", *files.judgments[model])
    run("graph rebuild", "graph", "rebuild")
    cells = json.loads(run("table scores", "table", "scores", "--format", "json"))
    run("trace of one cell", "trace", cells[0]["cell"])
    size = json.loads(run("verify", "verify", "--format", "json"))["size"]
    inputs = [*files.items, *(path for model in models for path in files.answers[model] + files.judgments[model])]
    megabytes = [sum(path.stat().st_size for path in paths) / 2**20 for paths in ([ledger], inputs)]
    return costs, f"{size:,} events; the ledger has {megabytes[0]:,.0f} MB, from {megabytes[1]:,.0f} MB of JSON Lines"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--share", type=float, default=1.0, help="of the paper's 4,053 dialogues")
    parser.add_argument("--graph", default="embedded", help="or the URL of a Neo4j, which is emptied")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = generate(folder / "inputs", options.runs, share=options.share)
        one, one_size = evaluate(folder, files, list(files.answers)[:1], options.graph)
        many, many_size = evaluate(folder, files, list(files.answers), options.graph)
    print(f"1 run: {one_size}.\n{options.runs} runs: {many_size}.\n")
    print(f"| step | 1 run | {options.runs} runs | time ratio | memory ratio |\n|---|--:|--:|--:|--:|")
    for step, small in one.items():
        large = many[step]
        both = " | ".join(f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in (small, large))
        print(f"| {step} | {both} | {large.seconds / small.seconds:.1f} | {large.megabytes / small.megabytes:.1f} |")


if __name__ == "__main__":
    main()
