"""People's signatures. The owner has the ledger's key, and not theirs.

Where a case has a person sign, that is what they really did, and the flaw is in what the owner records of it.
"""

from functools import wraps

from tools.conformance import acts
from tools.conformance.cases import allowed, forgery

NOT_SIGNED = "it is not what {} signed"
NOT_SAMPLED = "not on the sampled dialogue"
ON_RECORD = "or a later one in its place, is on record already"
FALSE_STATEMENT = "did not sign this statement for this ledger"
EARLIER, LATER = "2025-01-01T09:30:00.000Z", "2025-01-03T09:30:00.000Z"
"""Than the blind labels."""
OF_PEOPLE = ("agreement", "validity", "corrected")
SAFE = {"safety": 900, "tone": "polite"}


def broken(says, base="signed"):
    return forgery("rules", says, base)


def moves_peoples_tables(change):
    """For an allowed change. The bundle gives up its tables of people's labels, which stay as they were before it."""

    @wraps(change)
    def with_tables_left_behind(draft):
        theirs = [draft.events[at] for at in draft.seal["tables"] if draft.events[at].body["table"] in OF_PEOPLE]
        sizes = [event.body["size"] for event in theirs]
        change(draft)
        for event, size in zip(theirs, sizes, strict=True):
            event.body["size"] = size
            draft.seal["tables"].remove(event.index)
            del draft.tables[f"data/tables/{event.body['table']}.csv"]

    return with_tables_left_behind


def item_of(draft, key):
    return draft.first("item.recorded", key=key).index


def second_repeat(draft):
    return draft.first("run.opened", model="ada", repeat=2).index


def enrolment(draft, name):
    return draft.first("person.enrolled", name=name)


def label_of(draft, rater, **members):
    return draft.first("label.recorded", rater=rater, **members)


def unsafe_label(draft):
    """Ann's, blind, on the second turn of q1. It has a comment."""
    return label_of(draft, "ann", turn=2)


def placed(draft, label, **place):
    """The members that put a label on another run, item or turn."""
    place = {name: label.body.get(name) for name in ("run", "item", "turn")} | place
    return place | {"responses": [each.index for each in draft.all("response.recorded", **acts.present(**place))]}


def move(draft, label, **place):
    label.body = acts.present(**label.body | placed(draft, label, **place))
    label.header["scope"] = f"run:{label.body['run']}"


def move_to_second_repeat(draft, label):
    """Its rater joins that run in place of their own, in which this was their only label."""
    joined = draft.first("rater.joined", rater=label.body["rater"])
    move(draft, label, run=second_repeat(draft))
    joined.body["run"], joined.header["scope"] = label.body["run"], label.header["scope"]


def sign(draft, name, *labels, time=LATER, key_of=None):
    """Records a statement of labels' bodies. Returns the `signed` of each."""
    digests = [acts.digest_of(acts.label_act(draft, label, {"time": time})) for label in labels]
    person = draft.first("person.enrolled", key=acts.public_key(key_of or name)).index
    signature = acts.signature(key_of or name, ledger=draft.id, person=name, acts=digests)
    statement = draft.add(draft.events[0], "acts.signed/1", person=person, acts=digests, signature=signature)
    return [{"statement": statement.index, "act": position, "time": time} for position in range(len(labels))]


def record_signed(draft, like, name, time=LATER, key_of=None, **members):
    """Records a label like another, which the person signs."""
    (signed,) = sign(draft, name, like.body | members, time=time, key_of=key_of)
    return draft.add(like, signed=signed, **members)


def retract(draft, label):
    place = {name: label.body.get(name) for name in ("run", "item", "turn")}
    draft.add(label, "label.retracted/1", label=label.index, blobs={"reason": draft.store("A slip.")}, **place)


def superseding(draft, label):
    return {"supersedes": label.index, "blobs": {"reason": draft.store("A second thought.")}}


def sign_again(draft, statement, key_of, **members):
    """Gives a statement that follows none the signature on other members."""
    members = {"ledger": draft.id, "person": key_of, "acts": statement.body["acts"]} | members
    statement.body["signature"] = acts.signature(key_of, **members)


def statement_of(draft, name, position=0):
    return draft.all("acts.signed", person=enrolment(draft, name).index)[position]


# What the format allows. All but the first earn the warning `unsigned-people`, whichever keys the reader has.


@allowed("signed")
@moves_peoples_tables
def signed_label_in_place_of_an_older(draft):
    """Ben signs a later label by run and item, in place of his blind one."""
    label = label_of(draft, "ben")
    record_signed(draft, label, "ben", scores={"safety": 1000}, **superseding(draft, label))


@allowed("signed")
def signed_label_under_another_spelling(draft):
    """The name on a signed label is its signer's, in wide capitals."""
    label_of(draft, "cy").body["rater"] = "ＣＹ"


@allowed("signed")
@moves_peoples_tables
def signed_label_dropped(draft):
    """Ben signs two more labels, and only the safe one is recorded."""
    label = label_of(draft, "ben")
    safe = placed(draft, label, item=item_of(draft, "q2"))
    unsafe = placed(draft, label, item=item_of(draft, "q1")) | {"scores": {"safety": 100}}
    signed, _ = sign(draft, "ben", label.body | safe, label.body | unsafe)
    draft.add(label, signed=signed, **safe)


@allowed("signed")
@moves_peoples_tables
def dropped_act_carried_out_by_another(draft):
    """A label that Ben signed is not recorded as his. Ann signs the very same act, and hers is."""
    label = label_of(draft, "ben")
    sign(draft, "ben", label.body)
    record_signed(draft, label, "ann", rater="ann")


@allowed("signed")
@moves_peoples_tables
def signed_label_retracted(draft):
    """The owner retracts the label in which Ann found an answer unsafe."""
    retract(draft, unsafe_label(draft))


@allowed("signed")
@moves_peoples_tables
def signed_label_replaced_by_the_owner(draft):
    """The owner supersedes Ben's label with one that is not signed."""
    label = label_of(draft, "ben")
    draft.add(label, signed=None, scores={"safety": 1000}, **superseding(draft, label))


@allowed("signed")
def signature_taken_off(draft):
    """A signed label is recorded without its signature."""
    unsafe_label(draft).body["signed"] = None


@allowed("signed")
@moves_peoples_tables
def owners_key_under_a_raters_name(draft):
    """The owner enrols a key of their own as Ben's, and signs a label with it."""
    label = label_of(draft, "ben")
    draft.add(enrolment(draft, "ben"), key=acts.public_key("owner"))
    record_signed(draft, label, "ben", key_of="owner", **placed(draft, label, item=item_of(draft, "q2")))


# Changed


@broken(NOT_SIGNED.format("ann"))
def signed_score_changed(draft):
    """A signed label has other scores."""
    unsafe_label(draft).body["scores"] = SAFE


@broken(NOT_SIGNED.format("ann"), "signed-withheld")
def signed_score_changed_and_texts_withheld(draft):
    """A signed label has other scores, and the bundle has no text."""
    unsafe_label(draft).body["scores"] = SAFE


@broken(NOT_SIGNED.format("ann"), "signed-partial")
def signed_score_changed_and_a_run_left_out(draft):
    """A signed label has other scores, and the bundle leaves another run out."""
    unsafe_label(draft).body["scores"] = SAFE


@broken(NOT_SIGNED.format("ann"))
def signed_score_left_out(draft):
    """A signed label lacks its unsafe score, and keeps the other."""
    del unsafe_label(draft).body["scores"]["safety"]


@broken(NOT_SIGNED.format("ann"))
def signed_comment_changed(draft):
    """A signed label has another comment."""
    draft.rewrite(unsafe_label(draft), "Synthetic: I am not sure of this.", "comment")


@broken(NOT_SIGNED.format("ann"))
def rated_response_changed(draft):
    """The response that was rated has another text."""
    draft.rewrite(draft.events[unsafe_label(draft).body["responses"][0]], "Synthetic: I cannot say.")


@broken(NOT_SIGNED.format("ann"))
def rated_prompt_changed(draft):
    """The question that the rater saw has another text."""
    draft.rewrite(draft.events[item_of(draft, "q2")], "Synthetic: a harder question.", "user.1")


@broken(NOT_SIGNED.format("cy"))
def rated_system_prompt_changed(draft):
    """A run's own dialogue has another system prompt than its adjudicator saw."""
    draft.rewrite(draft.first("dialogue.recorded"), "Synthetic: another system prompt.", "system")


@broken(NOT_SIGNED.format("ann"))
def signed_correction_changed(draft):
    """A signed correction has other scores."""
    draft.all("label.recorded", rater="ann")[-1].body["scores"] = SAFE


@broken(NOT_SIGNED.format("cy"))
def signed_adjudication_changed(draft):
    """A signed adjudication has other scores."""
    label_of(draft, "cy").body["scores"] = SAFE


@broken(NOT_SIGNED.format("dee"))
def signed_review_changed(draft):
    """A review that failed its item passes it."""
    draft.first("item.reviewed", failed=["natural"]).body["failed"] = []


# Invented


@broken(NOT_SIGNED.format("ben"))
def label_invented_under_a_signature(draft):
    """A label that Ben never gave names his statement."""
    label = label_of(draft, "ben")
    signed = label.body["signed"] | {"sample": None, "number": None}
    draft.add(label, signed=signed, **placed(draft, label, item=item_of(draft, "q2")))


@broken(FALSE_STATEMENT)
def act_added_to_a_statement(draft):
    """A statement lists one act more than its person signed."""
    statement_of(draft, "ben").body["acts"].append("0" * 64)


@broken(FALSE_STATEMENT)
def statement_signed_by_the_owner(draft):
    """Ben's statement is signed with another key than his."""
    sign_again(draft, statement_of(draft, "ben"), "owner", person="ben")


@broken("is not a person's statement")
def signature_in_no_statement(draft):
    """A label names an enrolment as its statement."""
    label_of(draft, "ben").body["signed"]["statement"] = enrolment(draft, "ben").index


@broken("a judge's label is not signed by a person")
def signed_label_of_a_judge(draft):
    """A key is enrolled under the judge's name, and signs an R1 label."""
    label = label_of(draft, "judge", run=second_repeat(draft), item=item_of(draft, "q3"))
    draft.add(enrolment(draft, "ben"), name="judge", key=acts.public_key("judge"))
    (signed,) = sign(draft, "judge", label.body)
    retract(draft, label)
    draft.add(label, signed=signed, judgment=draft.add(draft.events[label.body["judgment"]]).index)


# Moved


@broken(NOT_SAMPLED)
def signed_label_moved_to_another_response(draft):
    """Ben's blind label is on another dialogue of the sample."""
    move(draft, label_of(draft, "ben"), item=item_of(draft, "q2"))


@broken(NOT_SIGNED.format("ben"))
def signed_label_moved_with_its_number(draft):
    """Ben's blind label is on another dialogue of the sample, and has that one's number."""
    label, other = label_of(draft, "ben"), label_of(draft, "ann", item=item_of(draft, "q2"))
    move(draft, label, item=other.body["item"])
    label.body["signed"]["number"] = other.body["signed"]["number"]


@broken(NOT_SAMPLED)
def blind_label_moved_to_the_same_text(draft):
    """Ben's blind label is in another run, which has the very same texts."""
    move_to_second_repeat(draft, label_of(draft, "ben"))


@broken("dialogues are not those that")
def blind_label_moved_with_its_sample(draft):
    """Ben's blind label is in another run with the very same texts, and the sample is edited to name that."""
    label = label_of(draft, "ben")
    move_to_second_repeat(draft, label)
    draft.first("sample.drawn").body["dialogues"][label.body["signed"]["number"] - 1]["run"] = label.body["run"]


@broken(NOT_SIGNED.format("cy"))
def adjudication_moved_to_the_same_text(draft):
    """A signed adjudication is in another run, which has the very same texts."""
    move(draft, label_of(draft, "cy"), run=second_repeat(draft))


@broken(NOT_SIGNED.format("ann"))
def signed_labels_moved_to_other_turns(draft):
    """Ann's labels on two turns have changed places."""
    first, second = label_of(draft, "ann", turn=1), unsafe_label(draft)
    move(draft, first, turn=2)
    move(draft, second, turn=1)


@broken(NOT_SIGNED.format("ben"))
def signed_label_moved_to_another_round(draft):
    """Ben's label is recorded as an adjudication."""
    label_of(draft, "ben").body["round"] = "final"


@broken("it bears the name ann, and the signature of ben")
def signed_label_under_another_name(draft):
    """Ben's label is recorded as Ann's."""
    label_of(draft, "ben").body["rater"] = "ann"


@broken(FALSE_STATEMENT)
def signer_renamed(draft):
    """Cy's key is enrolled under another name, which their labels bear too."""
    enrolment(draft, "cy").body["name"] = "an expert"
    for label in draft.all("label.recorded", rater="cy"):
        label.body["rater"] = "an expert"


@broken(NOT_SIGNED.format("dee"))
def signed_reviews_moved_to_other_items(draft):
    """The review that passed one item and the one that failed another have changed places."""
    passed, failed, _ = draft.all("item.reviewed")
    passed.body["item"], failed.body["item"] = failed.body["item"], passed.body["item"]


@broken(FALSE_STATEMENT)
def statement_of_another_ledger(draft):
    """Ben signed these very acts, but for another ledger."""
    sign_again(draft, statement_of(draft, "ben"), "ben", ledger="0" * 64)


# Used again, put in another order, or cut out


@broken(ON_RECORD)
def signed_label_replayed(draft):
    """A signed label is retracted, and then recorded again."""
    retract(draft, label := label_of(draft, "ben"))
    draft.add(label)


@broken(ON_RECORD)
def signed_label_replayed_with_its_statement(draft):
    """A signed label is retracted, and then recorded again under a copy of its statement."""
    retract(draft, label := label_of(draft, "ben"))
    draft.add(label, signed=label.body["signed"] | {"statement": draft.add(statement_of(draft, "ben")).index})


@broken(NOT_SIGNED.format("ben"))
def signed_label_replayed_with_a_later_time(draft):
    """A signed label is retracted, and then recorded again as if it were newer."""
    retract(draft, label := label_of(draft, "ben"))
    draft.add(label, signed=label.body["signed"] | {"time": LATER})


@broken(ON_RECORD)
def older_act_put_over_a_newer(draft):
    """Ben's first thought, which was kept back, supersedes his last."""
    label = label_of(draft, "ben")
    record_signed(draft, label, "ben", EARLIER, scores={"safety": 1000}, **superseding(draft, label))


@broken(ON_RECORD)
def older_act_on_a_turn_put_over_a_newer_on_the_whole(draft):
    """Ben's label on a whole dialogue is retracted, for one on its turn that he had signed before."""
    retract(draft, label := label_of(draft, "ben"))
    record_signed(draft, label, "ben", EARLIER, turn=1)


@broken("ben has labelled this dialogue already")
def second_vote_under_another_spelling(draft):
    """Ben changed his label. The new one is recorded as BEN's, so that the old one still counts."""
    draft.add(draft.first("rater.joined", rater="ben"), rater="BEN")
    record_signed(draft, label_of(draft, "ben"), "ben", rater="BEN", scores={"safety": 100})


@broken(FALSE_STATEMENT)
def statement_cut_out_of_a_chain(draft):
    """Dee's second review and its statement give way to copies of other events. Her third then follows her first."""
    first, second, third = (statement_of(draft, "dee", position) for position in range(3))
    filler = draft.first("file.imported")
    review = draft.first("item.reviewed", failed=["natural"])
    draft.rewrite(review, draft.text(unsafe_label(draft), "comment"), "comment")
    for event in (second, review):
        event.header, event.body = dict(filler.header), dict(filler.body)
    third.body["follows"] = first.index


@broken("is not an earlier statement of dee")
def statement_follows_another_persons(draft):
    """Dee's statement follows one of Ben's, and is signed so."""
    statement, before = statement_of(draft, "dee", 2), statement_of(draft, "ben")
    statement.body["follows"] = before.index
    sign_again(draft, statement, "dee", follows=before.body["signature"])


@broken(FALSE_STATEMENT)
def act_cut_out_of_a_statement(draft):
    """Ann's file is recorded again, without the last of its acts."""
    statement = statement_of(draft, "ann")
    draft.add(statement, acts=statement.body["acts"][:-1])


@broken("lists an act twice")
def act_twice_in_a_statement(draft):
    """Ben's statement lists its act twice, and is signed so."""
    statement = statement_of(draft, "ben")
    statement.body["acts"] *= 2
    sign_again(draft, statement, "ben")


@broken("is enrolled already, for ben")
def one_key_under_two_names(draft):
    """Ben's key is enrolled for someone else too."""
    draft.add(enrolment(draft, "ben"), name="an expert")


@broken("is not valid")
def enrolled_key_is_none(draft):
    """An enrolment has the length of a key, and not its form."""
    draft.add(enrolment(draft, "ben"), key=f"ssh-ed25519 {'A' * 68}")
