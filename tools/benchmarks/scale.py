"""The paper's size, and a tenth of it: each command's time and memory, and each target as a ratio.

usage: python -m tools.benchmarks.scale FOLDER [--quick] [--live] [--inspect PYTHON] [--graph URL [--team URL]]

FOLDER needs 25 GB. It keeps the inputs and the ledgers, for the next run. Every step works on a copy.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tools.benchmarks import steps, targets
from tools.benchmarks.live_ledgers import run_live
from tools.benchmarks.measure import Bench
from tools.benchmarks.preparation import MODELS, inputs, prepare, prepare_live

_QUICK_SHARE = 0.025
_WORKERS = 4


@contextmanager
def _copy_of(folder: Path, name: str, title: str, graph: str = "embedded") -> Iterator[Bench]:
    """With keys of its own that remember no checkpoint, so that it can be recorded into."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        keys = shutil.copytree(folder / "keys", Path(scratch, "keys"), ignore=shutil.ignore_patterns("*.checkpoint"))
        yield Bench(title, shutil.copy(folder / f"{name}.sbl", Path(scratch, "ledger.sbl")), keys, graph)


def _imported(folder: Path, size: str) -> Bench:
    with _copy_of(folder, size, size) as bench:
        bench.facts["disk"] = bench.ledger.stat().st_size / sum(path.stat().st_size for path in inputs(folder, size))
        bench.time_baseline("pandas", "pandas_table", *inputs(folder, size, "judge"))
        steps.reading(bench)
        steps.looking_up(bench)
        steps.verifying_bytes(bench)
        steps.verifying(bench)
        steps.verifying_what_is_new(bench)
        if size == "tenth":
            steps.viewing(bench)
        else:
            steps.handing_over(bench)
    return bench


def _recording(folder: Path, bench: Bench) -> None:
    with _copy_of(folder, "full", "full") as without_tables:
        steps.correcting(without_tables)
        steps.importing(without_tables, inputs(folder, "full", "items"))
        steps.appending(without_tables)
    bench.costs |= without_tables.costs
    bench.facts |= without_tables.facts


def _on_neo4j(folder: Path, graph: str) -> Bench:
    with _copy_of(folder, "full", "Neo4j", graph) as bench:
        steps.reading(bench)
        steps.verifying(bench)
    return bench


def _live(folder: Path) -> Bench:
    prepare_live(folder)
    with _copy_of(folder, "live", "live") as bench:
        steps.reading(bench)
        bench.time_baseline("the bare loop", "bare_loop", bench.ledger)
        steps.verifying(bench)
    return bench


def _team(folder: Path, ledger: str, graph: str) -> Bench:
    """One model, run and judged live."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        bench = Bench("team", ledger, Path(scratch, "keys"), graph)
        run_live(bench, inputs(folder, "full", "items"), models=1, workers=_WORKERS)
        steps.reading(bench)
        steps.verifying(bench)
    return bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="a fortieth of the dialogues, in a FOLDER of its own")
    parser.add_argument("--live", action="store_true", help="also a ledger of the full size that is run live")
    parser.add_argument("--inspect", metavar="PYTHON", help="also live calls, against the Inspect AI of this Python")
    parser.add_argument("--graph", metavar="URL", help="also on this Neo4j, which is emptied")
    parser.add_argument("--team", metavar="URL", help="also four workers, on this empty PostgreSQL database")
    options = parser.parse_args()
    if options.team and not options.graph:
        parser.error("--team needs --graph")

    folder = options.folder.resolve()
    prepare(folder, _QUICK_SHARE if options.quick else 1)
    benches = [_imported(folder, size) for size in MODELS]
    _recording(folder, benches[-1])
    if options.inspect:
        steps.calling(benches[-1], options.inspect)
    if options.live:
        benches.append(_live(folder))
    if options.team:  # first, because emptying a full Neo4j takes minutes
        benches.append(_team(folder, options.team, options.graph))
    if options.graph:
        benches.append(_on_neo4j(folder, options.graph))

    print(targets.ratios({bench.title: bench for bench in benches}), targets.costs(benches), sep="\n\n", end="\n\n")
    for bench in benches:
        print(f"{bench.title}: {json.dumps(bench.facts)}")


if __name__ == "__main__":
    main()
