"""The viewer's addresses (docs/viewer.md), one module for each group."""
