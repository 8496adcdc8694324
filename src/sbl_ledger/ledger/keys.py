"""Private keys. They live outside the ledger, one file each."""

import os
from collections.abc import Iterable
from pathlib import Path

from platformdirs import user_data_path

from sbl_ledger.errors import BadInput
from sbl_ledger.proof.notes import NoteError, SigningKey, VerifierKey


class Keyring:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(folder or os.environ.get("SBL_KEYS") or user_data_path("sbl-ledger") / "keys")

    def path(self, ledger_id: str, key: VerifierKey) -> Path:
        return self.folder / f"{ledger_id[:32]}-{key.id.hex()}.key"

    def save(self, ledger_id: str, key: SigningKey) -> Path:
        path = self.path(ledger_id, key.verifier)
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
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

    def find(self, ledger_id: str, authorised: Iterable[VerifierKey]) -> SigningKey | None:
        for verifier in authorised:
            path = self.path(ledger_id, verifier)
            try:
                key = SigningKey.parse(path.read_text(encoding="utf-8-sig").strip())
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            except (NoteError, UnicodeDecodeError) as error:
                raise BadInput(f"{path}: this is not a private key: {error}.") from None
            if key.verifier == verifier:
                return key
        return None
