import json
import zlib

import pytest
import rfc8785
from hypothesis import given
from hypothesis import strategies as st

from sbl_ledger.domain import events as ev
from sbl_ledger.domain import requests
from sbl_ledger.domain.texts import name_of, text_name
from sbl_ledger.ledger import blobs
from sbl_ledger.proof import canonical

names = st.text(st.characters(codec="ascii"), max_size=5)
values = st.recursive(
    st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(names, values, max_size=4))
def test_canonical_bytes_are_those_of_rfc_8785_and_of_the_recipe_in_the_manual(value):
    encoded = canonical.encode(value)
    assert encoded == rfc8785.dumps(value)
    assert encoded == json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    assert canonical.decode(encoded) == value


@pytest.mark.parametrize("data", [b'{"b":1,"a":2}', b'{"a": 1}', b'{"a":1,"a":1}', b'{"a":"\\u0041"}', b"[]", b"\xff"])
def test_other_spellings_of_json_are_refused(data):
    with pytest.raises(ValueError, match="not canonical"):
        canonical.decode(data)


@given(st.lists(st.tuples(st.text(), st.text(min_size=64)), min_size=1, max_size=3), st.booleans())
def test_a_blob_in_parts_comes_back_byte_for_byte(pieces, in_json):
    whole = "".join(glue + shared for glue, shared in pieces)
    data = (json.dumps(whole, ensure_ascii=False) if in_json else whole).encode()
    shared = [(text_name(text), text.encode()) for _, text in pieces]
    packed = blobs.pack(data, shared, in_json)
    stored = {name: blobs.pack(text) for name, text in shared}
    assert packed.codec == "parts"
    assert blobs.BlobReader(stored.get).unpack(name_of(data), packed) == data


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (blobs.Packed("zlib", zlib.compress(b"other")), "does not match"),
        (blobs.Packed("zlib", zlib.compress(b"text") + b"hidden"), "padded"),
        (blobs.Packed("zlib", zlib.compress(bytes(blobs.MAX_BLOB + 1), 1)), "size limit"),
        (blobs.Packed("parts", zlib.compress(b"B" + bytes(32))), "is missing"),
        (blobs.Packed("parts", zlib.compress(b"?")), "malformed"),
        (blobs.Packed("rot13", b""), "unknown codec"),
    ],
    ids=range(6),
)
def test_a_bad_blob_is_never_returned(packed, cause):
    with pytest.raises(blobs.BadBlob, match=cause):
        blobs.BlobReader(lambda name: None).unpack(name_of(b"text"), packed)


@pytest.mark.parametrize("repeats", [1, 100])
def test_blobs_that_are_expected_come_in_two_queries_and_are_still_checked(repeats):
    """A list too long to be kept is read again."""
    part, queries = b"p" * 64, []
    whole = b"-".join([part] * repeats)
    stored = {name_of(part): blobs.pack(part), name_of(b"text"): blobs.pack(b"other")}
    stored[name_of(whole + b".")] = blobs.pack(whole + b".", [(name_of(part), part)] * repeats)
    reader = blobs.BlobReader(pytest.fail, lambda names: queries.append(names) or {n: stored[n] for n in names})
    reader.expect([name_of(whole + b"."), name_of(b"text")])
    assert (reader.get(name_of(whole + b".")), len(queries)) == (whole + b".", 2)
    with pytest.raises(blobs.BadBlob, match="does not match"):
        reader.get(name_of(b"text"))


@given(st.text(st.characters() | st.sampled_from('"\\\x00\x1f\x7f\u2028\ud800')), st.sampled_from([None, "0.5"]))
def test_a_request_has_the_bytes_that_the_standard_library_writes(said, temperature):
    settings = {"api": "openai", "protocol": 1, "temperature": temperature, "url": "http://localhost"}
    draft = ev.DraftAsked(key="k", turn=1, model="m", blobs={"user.1": "0" * 64}, **settings)
    members = {"model": "m", "messages": [{"role": "user", "content": said}]}
    members |= {"temperature": 0.5} if temperature else {}
    expected = json.dumps(members, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")
    assert requests.build_draft(lambda name: said, draft).data == expected
