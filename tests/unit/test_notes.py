from dataclasses import replace

import pytest

from sbl_ledger.proof.authority import Authority
from sbl_ledger.proof.notes import Checkpoint, NoteError, Signature, SigningKey, VerifierKey

KEY, OTHER = SigningKey("example.org/log"), SigningKey("example.org/log")
HEAD = Checkpoint("example.org/log", 12, bytes(32))
NOTE = HEAD.signed_by(KEY).note()


def test_a_key_id_is_the_one_that_go_computes():
    published = "sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8"
    assert str(VerifierKey.parse(published)) == published
    with pytest.raises(NoteError, match="id does not match"):
        VerifierKey.parse(published.replace("sum.", "sun."))


def test_a_private_key_survives_its_file_form():
    assert Checkpoint.parse(HEAD.signed_by(SigningKey.parse(KEY.secret())).note()).signers([KEY.verifier])


def test_lines_of_unknown_keys_are_ignored_whatever_their_length():
    signed = Checkpoint.parse(NOTE)
    witnessed = replace(signed, signatures=(Signature("witness", b"1234", bytes(72)), *signed.signatures))
    assert Checkpoint.parse(witnessed.note()).signers([KEY.verifier, OTHER.verifier]) == {KEY.verifier}


def test_a_signature_does_not_fit_another_size():
    with pytest.raises(NoteError, match="is wrong"):
        Checkpoint.parse(NOTE.replace(b"\n12\n", b"\n13\n")).signers([KEY.verifier])


@pytest.mark.parametrize(
    "note",
    [
        b"",
        b"\xff" + NOTE,
        NOTE[:-1],
        NOTE + b"\n",
        NOTE.replace(b"\n12\n", b"\n012\n"),
        NOTE.replace(b"\n\n", b"\nextension\n\n"),
        NOTE.replace(b"AAA=\n\n", b"AAB=\n\n"),
        NOTE.replace("—".encode(), b"-"),
        NOTE.replace(b"\n", b"\r\n"),
        HEAD.note(),
        HEAD.signed_by(*[KEY] * 101).note(),
    ],
    ids=range(11),
)
def test_a_malformed_note_is_refused(note):
    with pytest.raises(NoteError):
        Checkpoint.parse(note)


def test_a_writer_may_sign_batches_but_not_a_change_of_keys():
    authority = Authority(HEAD.origin, (KEY.verifier,), writers=(OTHER.verifier,))
    assert authority.check(HEAD.signed_by(OTHER)) == {OTHER.verifier}
    with pytest.raises(NoteError, match="no key"):
        authority.check(HEAD.signed_by(OTHER), successor=Authority(HEAD.origin, (OTHER.verifier,)))


def test_a_ledger_cannot_adopt_a_witness_key():
    with pytest.raises(NoteError, match="origin"):
        Authority.parse(HEAD.origin, [str(SigningKey("witness").verifier)])
