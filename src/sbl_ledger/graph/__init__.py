"""The projection of a ledger into a graph, on either engine."""
