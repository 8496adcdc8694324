"""Tracing and verification. This package reads the ledger and the graph, and owns no data."""
