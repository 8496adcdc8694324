"""Inspect AI's logs (docs/harnesses.md): a sample is an item, its messages are the turns, and an epoch is a repeat."""

from sbl_ledger.importers.protocol import Importer
from sbl_ledger.importers.sources.inspect.benchmark import implied_benchmark
from sbl_ledger.importers.sources.inspect.recording import record_logs

IMPORTER = Importer("inspect", record_logs, implied_benchmark, suffixes=(".eval", ".json"))
