"""Inspect AI's logs, as `.eval` archives or as JSON. Only the members that are used are checked."""

import copy
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sbl_ledger.domain.texts import to_bytes
from sbl_ledger.errors import BadInput
from sbl_ledger.formats.files import InputFile, Place
from sbl_ledger.formats.jsonl import MAX_DOCUMENT
from sbl_ledger.ledger.blobs import MAX_BLOB

M = TypeVar("M", bound=BaseModel)
_ZSTANDARD = 93
_UNCHANGED = "UNCHANGED"
_CONVERT = "`inspect log convert --to eval` writes a log that can be read."


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class _Content(_Part):
    type: str
    text: str | None = None
    reasoning: str | None = None


class _Message(_Part):
    role: str
    content: str | list[_Content]


class _Choice(_Part):
    message: _Message


class _Output(_Part):
    choices: list[_Choice] = []
    completion: str = ""


class _Provenance(_Part):
    author: str = "someone"
    timestamp: str = "an unknown time"
    reason: str | None = None


class _Edit(_Part):
    value: Any = _UNCHANGED
    explanation: str | None = _UNCHANGED
    provenance: _Provenance | None = None


class _Score(_Part):
    value: Any = None
    explanation: str | None = None
    history: list[_Edit] = []


class _Event(_Part):
    event: str
    score_name: str | None = None


class _Sample(_Part):
    id: str
    epoch: int = Field(ge=1)
    input: str | list[_Message]
    choices: list[str] | None = None
    target: str | list[str] = ""
    output: _Output = Field(default_factory=_Output)
    scores: dict[str, _Score] | None = None
    metadata: dict[str, Any] | None = None
    events: list[_Event] = []
    attachments: dict[str, str] = {}
    error: Any = None
    invalidation: Any = None


class _Dataset(_Part):
    sample_ids: list[str] | None = None


class _Config(_Part):
    epochs_reducer: list[str] | None = None


class _Eval(_Part):
    task: str
    model: str
    dataset: _Dataset = Field(default_factory=_Dataset)
    config: _Config = Field(default_factory=_Config)


class _Header(_Part):
    version: int = Field(default=2, le=2)
    status: str = "started"
    eval: _Eval


@dataclass(frozen=True)
class Scoring:
    """A sample's scores at one time: from a scorer to its value and its explanation."""

    scores: dict[str, tuple[Any, str | None]]
    edit: str | None
    """Who made it so and why, unless the scorers did."""


@dataclass(frozen=True)
class Sample:
    place: Place
    header: _Header
    raw: bytes
    """Its whole record, with every message, model call and tool call."""
    id: str
    epoch: int
    prompt: str
    target: str
    metadata: dict[str, Any]
    completion: str | None
    """None if the sample ended in an error and was not scored."""
    reasoning: str
    scorings: list[Scoring]
    calls: int
    is_invalidated: bool


def read_samples(file: InputFile) -> Iterator[Sample]:
    position = 0
    read = _from_archive if file.start().startswith(b"PK") else _from_json
    for position, (header, raw, fields) in enumerate(read(file), start=1):
        place = Place(file, position, "sample")
        with place:
            sample = _sample(place, header, raw, _checked(_Sample, fields))
        yield sample
    if not position:
        raise BadInput(f"{file.path}: the log holds no sample.", "Inspect leaves them out with --no-log-samples.")


def _from_json(file: InputFile) -> Iterator[tuple[_Header, bytes, object]]:
    document = _parsed(file.text(MAX_DOCUMENT), str(file.path))
    header, samples = _header(file, document), document.get("samples")
    for fields in samples if isinstance(samples, list) else []:
        yield header, to_bytes(json.dumps(fields, ensure_ascii=False)), fields


def _from_archive(file: InputFile) -> Iterator[tuple[_Header, bytes, object]]:
    try:
        with file.opened() as stream, zipfile.ZipFile(stream) as archive:
            members = {member.filename: member for member in archive.infolist()}  # of two with one name, the later
            # A run that was killed has only the journal.
            if (start := members.get("header.json") or members.get("_journal/start.json")) is None:
                raise BadInput(f"{file.path}: this archive is not a log of Inspect AI: it has no header.json.")
            header = _header(file, _parsed(_unpacked(file, archive, start), f"{file.path}, {start.filename}"))
            for name, member in members.items():
                if name.startswith("samples/") and name.endswith(".json"):
                    yield header, (raw := _unpacked(file, archive, member)), _parsed(raw, f"{file.path}, {name}")
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError) as error:
        raise BadInput(f"{file.path}: the archive is damaged or cut off: {error}.") from None
    for _ in file.chunks():  # refuses a file that changed meanwhile
        pass


def _unpacked(file: InputFile, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if max(member.file_size, member.compress_size) > MAX_BLOB:
        raise BadInput(f"{file.path}, {member.filename}: it is past the limit of {MAX_BLOB >> 20} MiB for a sample.")
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    if member.compress_type != _ZSTANDARD:
        raise BadInput(f"{file.path}, {member.filename}: Inspect does not compress like this.", _CONVERT)
    import pyarrow

    # `zipfile` knows Zstandard only from Python 3.14, so the member is taken out as it is stored.
    stored = copy.copy(member)
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    data: bytes = pyarrow.CompressedInputStream(pyarrow.py_buffer(archive.read(stored)), "zstd").read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} fails its checksum")
    return data


def _parsed(text: str | bytes, where: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            cause = "more follows the first record"
        elif error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "it is cut off" if error.doc.strip() else "it is empty"
        else:
            cause = f"it is not JSON at column {error.colno}, or is cut off there"
        raise BadInput(f"{where}, line {error.lineno}: this is not a log of Inspect AI: {cause}.") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{where}: it is nested too deeply, is not text, or holds a number that is too long.") from None


def _header(file: InputFile, fields: object) -> _Header:
    try:
        return _checked(_Header, fields)
    except BadInput as error:
        raise BadInput(f"{file.path}: this is not a log of Inspect AI in version 1 or 2: {error.message}") from None


def _checked(part: type[M], fields: object) -> M:
    try:
        return part.model_validate(fields)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: len(each["loc"]))
        where = ".".join(str(step) for step in fault["loc"] if "[" not in str(step) and step != "str")
        cause = "it must be an object" if fault["type"] == "model_type" else fault["msg"].lower()
        raise BadInput(f"at {f'`{where}`' if where else 'the top level'}: {cause}.") from None


def _sample(place: Place, header: _Header, raw: bytes, sample: _Sample) -> Sample:
    def whole(text: str | None) -> str:
        text = text or ""
        return sample.attachments.get(text.removeprefix("attachment://"), text) if "://" in text[:13] else text

    def parts(message: _Message) -> list[_Content]:
        return [_Content(type="text", text=message.content)] if isinstance(message.content, str) else message.content

    def said(message: _Message) -> str:
        shown = (part for part in parts(message) if part.type != "reasoning")
        return "\n".join(whole(part.text) if part.type == "text" else f"[{part.type}]" for part in shown)

    if isinstance(sample.input, str):
        asked = [whole(sample.input)]
    else:
        asked = [f"{each.role}: {said(each)}" if len(sample.input) > 1 else said(each) for each in sample.input]
    asked += [f"- {choice}" for choice in sample.choices or ()]
    reply = sample.output.choices[0].message if sample.output.choices else _Message(role="assistant", content="")
    return Sample(
        place,
        header,
        raw,
        sample.id,
        sample.epoch,
        prompt="\n".join(asked),
        target=sample.target if isinstance(sample.target, str) else "\n".join(sample.target),
        metadata=sample.metadata or {},
        completion=None if sample.error and not sample.scores else whole(sample.output.completion) or said(reply),
        reasoning="\n".join(whole(part.reasoning) for part in parts(reply) if part.reasoning),
        scorings=[scoring for scoring in _scorings(sample) if scoring.scores],
        calls=sum(event.event == "model" for event in sample.events),
        is_invalidated=bool(sample.invalidation),
    )


def _scorings(sample: _Sample) -> Iterator[Scoring]:
    """A history starts with the scorer's own score, unless an edit made the score."""
    given = sample.scores or {}
    order = [event.score_name or "" for event in sample.events if event.event == "score_edit"]
    edited, edits, scores = Counter(order), dict[str, list[_Edit]](), {}
    for name, score in given.items():
        edits[name] = list(score.history)
        if edited[name] < len(score.history) or not score.history:
            first = edits[name].pop(0) if score.history else score
            scores[name] = first.value, first.explanation
    yield Scoring(dict(scores), None)
    for name in [*order, *(name for name, left in edits.items() for _ in left)]:
        if edits.get(name):
            edit = edits[name].pop(0)
            was, by = scores.get(name, (None, None)), edit.provenance or _Provenance()
            value, explanation = (
                old if new == _UNCHANGED else new for old, new in zip(was, (edit.value, edit.explanation), strict=True)
            )
            scores[name] = value, explanation
            yield Scoring(
                dict(scores), f"{by.author} edited {name} at {by.timestamp}: {by.reason or 'no reason given'}"
            )
    if any(repr(scores[name][0]) != repr(score.value) for name, score in given.items()):
        final = {name: (score.value, score.explanation) for name, score in given.items()}
        yield Scoring(final, "The log has this change, but no record of who made it.")
