"""The files that ship with the package: queries, migrations and built-in benchmarks."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def folder(name: str) -> Path:
    """A wheel has `cypher/` and `migrations/` inside the package; a checkout has them at its root."""
    inside = _PACKAGE / name
    return inside if inside.is_dir() else _PACKAGE.parents[1] / name


def migrations(store: str, suffix: str) -> list[str]:
    """The scripts for `ledger` or `graph`, in order. Script N is element N - 1."""
    paths = sorted((folder("migrations") / store).glob(f"[0-9]*{suffix}"))
    return [path.read_text(encoding="utf-8") for path in paths]
