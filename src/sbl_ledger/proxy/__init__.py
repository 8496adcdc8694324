"""`proxy`: another program's calls, on the ledger before they are sent (docs/harnesses.md)."""
