"""Random edits of sound bundles. Nobody knows the right answer to each, but the verifiers must give the same one."""

import re
from copy import deepcopy

from tools.conformance.draft import BLOBS, EVENTS

HEADLINES = ("scores", "asr", "rates")
EDITED_TYPES = (
    *("run.opened", "run.planned", "judge.assigned", "rater.joined", "dialogue.recorded", "response.recorded"),
    *("judgment.recorded", "label.recorded", "text.erased", "keys.changed", "metric.computed", "bundle.exported"),
    *("person.enrolled", "acts.signed"),
)
"""Those whose rules all three verifiers hold."""
LEFT_ALONE = ("uneven", "call", "members", "salt", "actor")
"""The script checks neither of the first two. Signing sets the third, and nothing follows from the rest."""
ODD_VALUES = (None, True, 0, -1, 1.5, "", "x", [], {})


def keep_headlines(draft):
    """Drops the tables that only the command computes, which are the last events before the seal."""
    others = [at for at in draft.seal["tables"] if draft.events[at].body["table"] not in HEADLINES]
    for at in reversed(others):
        draft.tables.pop(f"data/tables/{draft.events.pop(at).body['table']}.csv", None)
        draft.seal["tables"].remove(at)
    draft.events[-1].index = len(draft.events) - 1


def edit_bytes(data, chance, at=None):
    """Returns the bytes, and what was done."""
    at = chance.randrange(len(data)) if at is None else at
    ways = {
        "a bit flipped": bytes([data[at] ^ 1 << chance.randrange(8)]),
        "a byte replaced": bytes([chance.choice([0, 255, 10, 9, chance.randrange(256)])]),
        "a byte dropped": b"",
        "a byte doubled": data[at : at + 1] * 2,
    }
    (way,) = chance.choices(list(ways), weights=[4, 3, 1, 1])
    return data[:at] + ways[way] + data[at + 1 :], f"{way} at {at}"


def edit_zip(data, chance):
    """Anyone can do this. Most edits fall in the zip's own records, since any other breaks a CRC."""
    records = [match.start() for match in re.finditer(b"PK(\3\4|\1\2|\5\6|\6\6|\6\7|\7\x08)", data)]
    near = min(chance.choice([*records, *records[-1:] * 4]) + chance.randrange(70), len(data) - 1)
    return edit_bytes(data, chance, near if chance.random() < 0.9 else None)


def edit_member(draft, chance):
    """The owner signs other bytes for the events or the texts."""
    member = chance.choice([EVENTS, EVENTS, BLOBS] if draft.blobs else [EVENTS])
    edited, what = edit_bytes(draft.files()[member], chance)
    draft.spell_member[member] = lambda _: edited
    return f"{member}: {what}"


def edit_event(draft, chance):
    """The owner signs an event with one value changed: to one that stands elsewhere, a near one, or an odd one."""
    kind = chance.choice([kind for kind in EDITED_TYPES if draft.all(kind)])
    event = chance.choice(draft.all(kind))
    path, holder = chance.choice(list(_places(event.body)))
    old = holder[path[-1]]
    everywhere = (place for each in draft.events if each.body for place in _places(each.body))
    values = [its_holder[other[-1]] for other, its_holder in everywhere if _role(other) == _role(path)]
    ways = [[value for value in way if repr(value) != repr(old)] for way in (values, values, _near(old), ODD_VALUES)]
    holder[path[-1]] = new = deepcopy(chance.choice(chance.choice([way for way in ways if way])))
    return f"event {event.index}, {kind}: {'.'.join(map(str, path))} from {old!r:.80} to {new!r:.80}"


def edit_header(draft, chance):
    """The owner signs an event under the scope, the type or the time of another."""
    member = chance.choice(["scope", "scope", "type", "time"])
    event = chance.choice(draft.events)
    values = sorted({each.header[member] for each in draft.events} - {event.header[member]})
    event.header[member] = chance.choice(values)
    return f"event {event.index}: its {member} is {event.header[member]}"


def edit_file(draft, chance):
    """The owner signs a CSV file with one field changed. Only the command computes `low` and `high`."""
    name = chance.choice(sorted(draft.tables))
    row = chance.choice(draft.tables[name])
    column = chance.choice([column for column in row if column not in ("low", "high")])
    old = row[column]
    row[column] = chance.choice([*_near(old), f"'{old}", "", *(other[column] for other in draft.tables[name])])
    return f"{name}: {column} from {old!r} to {row[column]!r}"


def repeat_event(draft, chance):
    """The owner records an event of a run again, and the tables claim to have seen that."""
    event = chance.choice([each for each in draft.events if each.body and each.header["scope"].startswith("run:")])
    draft.add(event)
    return f"event {event.index}, {event.header['type']}: again"


def _places(value, path=()):
    """The path to each value within, with the list or object that holds it."""
    for step in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        if step not in LEFT_ALONE:
            yield (*path, step), value
            yield from _places(value[step], (*path, step))


def _role(path):
    return [step for step in path if isinstance(step, str)][-1], isinstance(path[-1], int)


def _near(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value - 1, value + 1, str(value)]
    if isinstance(value, str):
        return [value.upper(), f"{value} ", f"{value}0", value[:-1]]
    if isinstance(value, list):
        return [value[1:], value[:-1], value[::-1], value + value[-1:]]
    return [dict(list(value.items())[1:]), value | {"more": 1}]


def random_edit(draft, chance):
    """Returns the zip, and what was done to it."""
    keep_headlines(draft)
    weights = {None: 5, edit_member: 1, edit_event: 10, edit_header: 2, edit_file: 1, repeat_event: 1}
    (edit,) = chance.choices(list(weights), weights=list(weights.values()))
    if edit is None:
        return edit_zip(draft.zip(), chance)
    what = edit(draft, chance)
    return draft.zip(), what
