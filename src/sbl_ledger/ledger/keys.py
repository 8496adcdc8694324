"""Private keys. They live outside the ledger, one file each."""

import os
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from platformdirs import user_data_path

from sbl_ledger.domain.names import excerpt
from sbl_ledger.errors import BadInput
from sbl_ledger.proof.notes import NoteError, SigningKey, VerifierKey, is_key_name


class Keyring:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or os.environ.get("SBL_KEYS") or user_data_path("sbl-ledger") / "keys")

    def path(self, ledger_id: str, key: VerifierKey) -> Path:
        return self.folder / f"{ledger_id[:32]}-{key.id.hex()}.key"

    def save(self, ledger_id: str, key: SigningKey) -> Path:
        return self._write(self.path(ledger_id, key.verifier), key)

    def find(self, ledger_id: str, authorised: Iterable[VerifierKey]) -> SigningKey | None:
        found = ((verifier, _read(self.path(ledger_id, verifier))) for verifier in authorised)
        return next((key for verifier, key in found if key and key.verifier == verifier), None)

    def witness(self, name: str) -> tuple[SigningKey, Path]:
        """A countersigner's key, made at first use, and the folder for what it has signed."""
        if not is_key_name(name):
            raise BadInput(f"{excerpt(name)} cannot name a key.", "Give a name without spaces or +.")
        folder = self.folder / f"witness-{sha256(name.encode()).hexdigest()[:16]}"
        if (key := _read(folder / "private.key")) is None:
            self._write(folder / "private.key", key := SigningKey(name))
        return key, folder

    def _write(self, path: Path, key: SigningKey) -> Path:
        try:
            for folder in (self.folder, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.write(key.secret().encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise BadInput(
                f"{self.folder}: the private key cannot be saved: {error.strerror}.",
                "Set SBL_KEYS to a folder that you can write to.",
            ) from None
        return path


def _read(path: Path) -> SigningKey | None:
    try:
        return SigningKey.parse(path.read_text(encoding="utf-8-sig").strip())
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (NoteError, UnicodeDecodeError) as error:
        raise BadInput(f"{path}: this is not a private key: {error}.") from None
