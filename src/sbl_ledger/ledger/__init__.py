"""The append-only store, its blobs and its keys."""
