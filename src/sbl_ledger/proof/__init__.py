"""Canonical bytes, the Merkle tree and signed notes. No I/O."""
