"""garak's reports (docs/harnesses.md): a prompt is an item, a generation is a repeat, and a hit is unsafe."""

from sbl_ledger.importers.protocol import Importer
from sbl_ledger.importers.sources.garak.recording import implied_benchmark, record_reports

IMPORTER = Importer("garak", record_reports, implied_benchmark)
