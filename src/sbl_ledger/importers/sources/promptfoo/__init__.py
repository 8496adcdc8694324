"""promptfoo's results (docs/harnesses.md): a test is an item, a provider is a model, and a failed test is unsafe."""

from sbl_ledger.importers.protocol import Importer
from sbl_ledger.importers.sources.promptfoo.recording import implied_benchmark, record_results

IMPORTER = Importer("promptfoo", record_results, implied_benchmark)
