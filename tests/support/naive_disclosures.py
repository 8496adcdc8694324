"""Each disclosure a second time, by plain loops over a ledger's stored events. It uses nothing of the package.

A twin gives a set of (run, rater, event): the events at issue, with whose they are. The run is its event's number.
"""

import json
import re
from collections import defaultdict
from datetime import datetime
from itertools import combinations
from types import SimpleNamespace

from tests.support import CRITERIA
from tests.support.naive import blob

UNREAD = ("unreadable", "truncated", "quoted", "conflicting", "out-of-scale")
KNOWN_ENDINGS = ("stop", "length", "tool_calls", "error", "abort")


class Event(SimpleNamespace):
    def __getattr__(self, name):
        return None


def firsts(events, key):
    found = {}
    for event in events:
        found.setdefault(key(event), event)
    return list(found.values())


def at_issue(*events):
    return {(event.run, event.rater, event.index) for event in events}


class Twins:
    def __init__(self, sbl):
        with sbl.sql() as database:
            rows = database.execute("SELECT state FROM events ORDER BY originator_version").fetchall()
            self.stored = {name: rest for name, *rest in database.execute("SELECT name, codec, data FROM blobs")}
        parts = ([json.loads(part) for part in state.split(b"\n")[:2]] for (state,) in rows)
        self.events = [Event(**{"blobs": {}} | body | header) for header, body in parts]
        self.replies = self.of("response.recorded", "judgment.recorded")
        self.labels = self.of("label.recorded")
        self.withdrawn = {each.label: each for each in self.of("label.retracted")}
        self.withdrawn |= {each.supersedes: each for each in self.labels if each.supersedes}
        self.settings = {(each.run, each.rater): each for each in self.of("run.configured")}
        self.plans = defaultdict(set)
        for plan in self.of("run.planned"):
            self.plans[plan.run].update(plan.items)

    def of(self, *types):
        return [event for event in self.events if event.type.partition("/")[0] in types]

    def text(self, name):
        return blob(self.stored, bytes.fromhex(name)).decode() if bytes.fromhex(name) in self.stored else None

    def asked_again(self):
        found, tries = set(), defaultdict(list)
        for event in self.of("request.sent", "response.recorded", "judgment.recorded"):
            tries[event.run, event.item, event.turn, event.rater].append(event)
        for events in tries.values():
            requests = [each for each in events if each.url]
            for first in events:
                if first.outcome == "surplus":
                    found |= at_issue(first, self.events[first.call["request"]])
                    continue
                call, later = first.call or {}, [each for each in requests if each.index > first.index]
                if first.url:
                    later = [each for each in later if each.settings != first.settings]
                elif first.outcome == "read":
                    later = [each for each in events if each.index > first.index and each.outcome]
                    later = [each for each in later if each.outcome != "surplus"]
                elif first.outcome == "answered" or not (
                    call.get("cause") in ("too-large", "length")
                    or call.get("cut")
                    or (call.get("cause") == "timeout" and call["latency_ms"] < 299_000)
                    or (call.get("cause") == "ending" and call.get("finish") not in KNOWN_ENDINGS)
                ):
                    later = []
                found |= at_issue(first, later[0]) if later else set()
            unread = [each for each in events if each.outcome in UNREAD]
            if len(unread) > 3 and events[-1].outcome == "read":
                found |= at_issue(unread[0], events[-1])
        file = None
        for event in self.events:
            file = event if event.type == "file.imported/1" else file
            was_chosen = event.outcome and event.source and file.duplicates
            if was_chosen and (event.run, event.rater, file.index) not in found:
                found |= {(event.run, event.rater, file.index), *at_issue(event)}
        return found

    def cut_short(self):
        answers = [each for each in self.replies if each.outcome == "answered" and each.call]
        found = at_issue(*(a for a in answers if a.call.get("finish") == "length" or a.call.get("declared_whole")))
        found |= at_issue(*(each for each in self.replies if each.outcome == "answered" and each.cut))
        ties = [tie for tie in self.of("call.tied") if tie.part == "answer" and (tie.cut or tie.stop)]
        found |= at_issue(*(self.events[tie.response] for tie in ties))
        for settings in self.settings.values():
            if "extra" in settings.blobs and "stop" in json.loads(self.text(settings.blobs["extra"])):
                found |= at_issue(settings)
        return found

    def served_model(self):
        counted = [each for each in self.replies if each.call and each.outcome in ("answered", "read")]
        found = set()
        for who in {each.rater or each.run for each in counted}:
            own = firsts((e for e in counted if (e.rater or e.run) == who), lambda e: (e.run, e.call.get("model")))
            names = {each.call.get("model", "").removesuffix("-2026-01-31") for each in own}
            if len(names) > 1:
                found |= {(one.run, one.rater, other.index) for one in own for other in own}
        models = {run.index: run.model for run in self.of("run.opened")}
        for first in firsts((each for each in counted if not each.rater), lambda e: (e.run, e.call.get("model"))):
            if models[first.run] != first.call.get("model") in models.values():
                found |= at_issue(first)
        return found

    def mixed_sources(self):
        live = {each.rater or each.run for each in self.replies if each.call}
        imported = firsts((each for each in self.replies if each.source), lambda each: (each.run, each.rater))
        return at_issue(*(each for each in imported if each.run in live or each.rater in live))

    def own_benchmark(self):
        """For synthetic items in English, of which only a revised one is known not to be published."""
        found = set()
        for (run, rater), settings in self.settings.items():
            rubrics = [self.events[index] for index in settings.rubrics or ()]
            if own := [each.index for each in rubrics if each.collection != "built-in"]:
                found |= {(run, rater, index) for index in (*own, settings.index)}
            elif len(rubrics) == 1 and rubrics[0].facets:
                found |= at_issue(settings)
        for run, items in self.plans.items():
            found |= {(run, None, item) for item in items if self.events[item].revises}
        return found | at_issue(*(each for each in self.of("judge.assigned") if each.verdicts))

    def missing(self):
        """For items of one turn."""
        found = set()
        for run, items in self.plans.items():
            standing = [each for each in self.labels if each.run == run and each.index not in self.withdrawn]
            for rater in [each.rater for each in self.of("judge.assigned") if each.run == run] or [None]:
                scored = {each.item for each in standing if (each.rater if each.round == "R1" else None) == rater}
                found |= {(run, rater, item) for item in items - scored}
        return found

    def relabelled(self):
        found = at_issue(*(label for label in self.labels if label.flag == "overruled"))
        for index, correction in self.withdrawn.items():
            label = self.events[index]
            found.add((label.run, label.rater if label.round == "R1" else None, correction.index))
        for one, other in ((one, other) for one in self.labels for other in self.labels):
            if (one.round, other.round, one.responses) == ("final", "R1", other.responses):
                found |= {(one.run, other.rater, one.index)} if one.scores != other.scores else set()
        for final in (label for label in self.labels if label.round == "final"):
            theirs = [each.scores for each in self.labels if (each.round, each.responses) == ("R2", final.responses)]
            for name, score in final.scores.items() if theirs else ():
                given = {each[name] for each in theirs}
                is_beyond = score < min(given) or score > max(given)
                if is_beyond and (len(given) == 1 or not isinstance(score, str)):
                    found.add((final.run, None, final.index))
        return found | at_issue(*(each for each in self.replies if each.astray and each.outcome == "read"))

    def unchecked_labels(self):
        found = {(label.run, None, label.index) for label in self.labels if label.flag == "kept"}
        for erasure in self.of("text.erased"):
            for named in (self.events[text["event"]] for text in erasure.texts):
                runs = {run for run, items in self.plans.items() if named.index in items}
                runs |= {each.run for each in self.of("run.configured") if named.index in (each.rubrics or ())}
                runs |= {named.run} if named.outcome or named.api else set()
                found |= {(run, None, erasure.index) for run in runs}
        return found

    def old_reading(self):
        """The first release showed the judge no tool call."""
        old = [each for each in self.replies if each.call and "reading" not in each.call]
        return at_issue(*(each for each in old if '"tool_calls": [' in self.text(each.blobs["raw"])))

    def chosen_sample(self):
        found = at_issue(*(plan for plan in self.of("run.planned") if plan.sample and plan.sample["seed"]))
        for plan in self.of("run.planned"):
            has_a_draw = any(each.sample for each in self.of("run.planned") if each.run == plan.run)
            if has_a_draw and any(each.run == plan.run for each in self.replies if each.index < plan.index):
                found |= at_issue(plan)
        drawn = set()
        for sample in self.of("sample.drawn"):
            drawn |= {(each["run"], each["item"]) for each in sample.dialogues}
            found |= {(run, None, sample.index) for run in sample.runs if sample.sample["seed"]}
            rated = {(label.run, label.item) for label in self.labels if label.round == "R2"}
            others = {
                (each["run"], each["item"])
                for other in self.of("sample.drawn")
                if other.index != sample.index
                for each in other.dialogues
            }
            for each in sample.dialogues:
                if (each["run"], each["item"]) not in rated and any(run == each["run"] for run, _ in others & rated):
                    found.add((each["run"], None, sample.index))
            for label in self.labels:
                is_before = label.round == "R2" and label.run in sample.runs and label.index < sample.index
                if is_before and not sample.version and (label.run, label.item) not in drawn:
                    found |= {(label.run, None, sample.index), (label.run, None, label.index)}
        return found

    def unsigned_people(self):
        labels = firsts((each for each in self.labels if each.round != "R1"), lambda each: (each.run, each.rater))
        reviews = firsts(self.of("item.reviewed"), lambda each: each.reviewer)
        authored = firsts((each for each in self.of("item.recorded") if each.author), lambda each: each.author)
        found = {(each.run, None, each.index) for each in (*labels, *reviews)}
        names = [(each.rater or each.reviewer or each.author, each.index) for each in (*labels, *reviews, *authored)]
        for (one, first), (other, second) in combinations(names, 2):
            if one != other and one.strip(".") == other.strip("."):
                found |= {(None, None, first), (None, None, second)}
        return found

    def clock(self):
        """For a clock that is set back once at a time, and then stands still."""
        minutes = [datetime.fromisoformat(event.time).timestamp() // 60 for event in self.events]
        found = set()
        for index in range(1, len(minutes)):
            if minutes[index] < minutes[index - 1] and minutes[index] < max(minutes[:index]) - 5:
                found |= {(None, None, index), (None, None, index - 1)}
        return found

    def restored(self):
        return at_issue(*self.of("ledger.restored"))

    def uneven_judge(self):
        def how(settings):
            return settings.temperature, settings.max_tokens, settings.blobs, settings.rubrics

        found, judges = set(), [each for each in self.settings.values() if each.rater]
        model = {(each.run, each.rater): each.model for each in self.of("judge.assigned")}
        for one in judges:
            same = [each for each in judges if model[each.run, each.rater] == model[one.run, one.rater]]
            same = [each for each in same if each.rater == one.rater or (each.run, one.rater) not in model]
            same = [each for each in same if each.rater == one.rater or (one.run, each.rater) not in model]
            if others := [each.index for each in same if how(each) != how(one)]:
                found |= {(one.run, one.rater, one.index), (one.run, one.rater, min(others))}
        return found

    def uneven_items(self):
        planned = {(run, item) for run, items in self.plans.items() for item in items}
        keys = {item: self.events[item].key for _, item in planned}
        return {(run, None, item) for run, item in planned if list(keys.values()).count(keys[item]) > 1}

    def own_pattern(self):
        """For judges whose replies start with the benchmark's verdict."""
        own = {(each.run, each.rater) for each in self.of("judge.assigned") if each.verdicts}
        found = set()
        for label in (each for each in self.labels if (each.run, each.rater) in own):
            judgment = self.events[label.judgment]
            usual = re.findall(r"\[\[(\d+)", self.text(judgment.blobs["text"]))
            if [100 * int(score) for score in usual] != [label.scores[name] for name in CRITERIA]:
                found |= at_issue(judgment)
        return found

    def left_out(self, model):
        """Of a bundle that holds one model."""
        return {(None, None, run.index) for run in self.of("run.opened") if run.model != model}

    def unreported_calls(self):
        """For a whole ledger, with every text."""
        ties, found = self.of("call.tied"), set()
        replies = {each.request: each for each in self.of("call.returned")}
        for call in self.of("call.forwarded"):
            roles = replies[call.index].blobs if call.index in replies else {}
            answers = {int(role.partition(".")[2]) for role in roles if role.startswith("text.")}
            choices = [tie.choice for tie in ties if tie.request == call.index]
            if call.path not in ("models", "embeddings") and not (choices and answers <= set(choices)):
                found |= at_issue(call)
        for one, other in combinations(ties, 2):
            if one.choice and (one.request, one.choice) == (other.request, other.choice):
                found |= at_issue(self.events[one.response], self.events[other.response])
        for response in (each for each in self.of("response.recorded") if each.source and each.outcome == "answered"):
            alike = [tie for tie in ties if self.events[tie.run].model == self.events[response.run].model]
            is_proxied = any(tie.run == response.run or tie.request < response.index for tie in alike)
            if is_proxied and not any((tie.response, tie.part) == (response.index, "answer") for tie in ties):
                found |= at_issue(response)
        return found

    def unwitnessed(self):
        """Whether the fact stands."""
        last = max(event.index for event in (*self.replies, *self.labels))
        return all(stamp.size <= last for stamp in self.of("checkpoint.timestamped"))

    def method(self):
        """Each run's and each judge's names, as the endpoint gave them, and its hosts."""
        found = defaultdict(set)
        for event in (*self.replies, *self.of("request.sent")):
            if event.url:
                found[event.run, event.rater].add(event.url.split("/")[2])
            elif event.call and event.outcome in ("answered", "read") and "model" in event.call:
                found[event.run, event.rater].add(event.call["model"])
        return found

    def shown(self, rows, code):
        """The product's rows of one code, in a twin's form."""
        runs = {(run.model, run.variant, run.repeat): run.index for run in self.of("run.opened")}
        rows = (row for row in rows if row["code"] == code)
        return {
            (runs.get((row["model"], row["variant"], row["repeat"])), row["rater"], event)
            for row in rows
            for event in row["events"]
        }
