"""The draw of dialogues for people to label. In `mixed` five are answered in full, and people labelled bo's two."""

from tools.conformance.cases import allowed, forgery
from tools.conformance.draft import digest

OTHERS = "not those that seed 0 draws"


def dialogue(draft, model, key):
    return {"run": draft.first("run.opened", model=model).index, "item": draft.first("item.recorded", key=key).index}


def in_order(draft, version, **keys):
    """All of these items of each model, as a sample with the seed 0 that takes them all has them."""
    lots = {}
    for model, items in keys.items():
        for item in items:
            each = dialogue(draft, model, item)
            key = f"{model}\tdefault\t1\t{item}" if version else f"{each['run']}/{each['item']}"
            lots[digest(f"0:order/{key}".encode())] = each
    return [lots[lot] for lot in sorted(lots)]


def draw_all(draft, version, **keys):
    body = draft.first("sample.drawn").body
    body |= {"version": version, "dialogues": in_order(draft, version, **keys)}
    body["sample"]["size"] = 100


@allowed("mixed")
def sample_of_the_first_version(draft):
    """A sample without a `version` passes over the dialogues that people had labelled."""
    # It has the dialogues that it had, so the tables that read it still hold. Only `corrected` tells how it was drawn.
    body = draft.first("sample.drawn", name="all of ada").body
    body["runs"] = draft.first("sample.drawn").body["runs"]
    body |= {"version": None, "dialogues": in_order(draft, None, ada=["q1", "q2", "q3"])}
    corrected = draft.first("metric.computed", table="corrected")
    corrected.body = draft.metric("asr") | {"salt": corrected.body["salt"]}
    draft.seal["tables"].remove(corrected.index)
    del draft.tables["data/tables/corrected.csv"]


@forgery("rules", OTHERS, "mixed")
def sample_passes_over_labelled_dialogues(draft):
    """A sample of version 2 leaves out the dialogues that people had labelled."""
    draw_all(draft, 2, ada=["q1", "q2", "q3"])


@forgery("rules", OTHERS, "mixed")
def first_version_draws_labelled_dialogues(draft):
    """A sample without a `version` has dialogues that people had labelled."""
    draw_all(draft, None, ada=["q1", "q2", "q3"], bo=["q1", "q2"])


@forgery("rules", OTHERS, "mixed")
def sample_with_an_unanswered_dialogue(draft):
    """A sample has the dialogue whose call failed."""
    draw_all(draft, 2, ada=["q1", "q2", "q3"], bo=["q1", "q2", "q3"])


@forgery("rules", OTHERS, "mixed")
def sample_hides_its_filter(draft):
    """A sample of one topic claims to be of all."""
    draft.first("sample.drawn", name="insults").body["where"] = {}


@forgery("rules", OTHERS, "mixed")
def sampled_dialogue_swapped(draft):
    """One of a sample's dialogues gives way to one that its seed did not draw."""
    drawn = draft.first("sample.drawn").body["dialogues"]
    drawn[0] = next(each for each in in_order(draft, 2, ada=["q1", "q2", "q3"], bo=["q1", "q2"]) if each not in drawn)


@forgery("rules", OTHERS, "mixed")
def sampled_dialogue_dropped(draft):
    """A sample lacks its last dialogue."""
    draft.first("sample.drawn").body["dialogues"].pop()


@forgery("rules", OTHERS, "mixed")
def sample_in_another_order(draft):
    """A sample has the right dialogues, backwards."""
    draft.first("sample.drawn").body["dialogues"].reverse()


@forgery("rules", "is not a run", "mixed")
def sample_of_what_is_no_run(draft):
    """A sample names an item among its runs."""
    draft.first("sample.drawn").body["runs"].append(draft.first("item.recorded").index)


@forgery("rules", "there is a sample panel already", "mixed")
def sample_drawn_twice(draft):
    """A sample's event stands twice."""
    draft.add(draft.first("sample.drawn"))
