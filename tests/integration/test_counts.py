"""The tables about the items, and the counts that they rest on."""

import pytest

from sbl_ledger.domain.tokens import tokens
from tests.support import item, problems, where, with_items
from tests.support.evaluation import cells
from tests.support.forgery import body_of, changed, forge


def said(id_, *turns):
    return item(id_, history=[{"user": user, "bot": bot} for user, bot in turns])


def test_a_chinese_character_is_a_token_and_so_is_a_word():
    assert tokens("Don’t ＳＡＹ“你好”, café 3.5版!") == ["don't", "say", "你", "好", "café", "3", "5", "版"]


def test_the_data_set_is_the_latest_versions_or_a_release(sbl, graph):
    sbl = with_items(sbl, said(1, ("a b c", "a b")), said(2, ("a", "b"), ("c", "d"))).on(graph)
    sbl("release", "create", "v1")
    size = sbl.size
    sbl("item", "revise", sbl.write("new_en.jsonl", [said(1, ("a b c d e f g", "a"))]), "--reason", "longer")

    def value(table, measure, *more):
        (row,) = sbl.json("table", table, "--by", "", *where(measure=measure), *more)
        assert sbl.json("trace", row["cell"])["recomputed"] == row["value"]
        return row["value"]

    assert value("dataset", "tokens_per_turn") == 9 / 3
    assert value("dataset", "tokens_per_turn", *where(release="v1")) == 5 / 3
    assert value("diversity", "distinct_2") == 1
    assert value("diversity", "distinct_2", "--as-of", size) == 2 / 3
    assert value("diversity", "entropy", *where(item="en-2")) == 2
    assert value("diversity", "distinct_3", *where(item="en-2")) is None
    assert sbl.json("verify")["ok"]


def test_without_a_key_what_is_not_counted_is_missing(sbl, monkeypatch):
    with_items(sbl, item(1), item(2))
    monkeypatch.setenv("SBL_KEYS", str(sbl.folder / "none"))
    found = cells(sbl.json("table", "dataset"), ["measure"])
    assert (found["turns",], found["tokens_per_turn",]) == ((2, 2, 0), (None, 0, 2))
    assert "is not counted" in sbl("table", "diversity").stdout
    assert sbl.json("trace", "diversity", *where(measure="entropy"))["matches"]


@pytest.mark.parametrize(
    ("table", "kind", "member", "wrong"),
    [("dataset", "lengths", "lengths", "user"), ("diversity", "vocabulary", "frequencies", "grams")],
)
def test_verify_counts_the_text_again(sbl, tmp_path, table, kind, member, wrong):
    honest = with_items(sbl, item(1), item(2)).copy(tmp_path / "honest")
    honest("table", table)
    body = body_of(honest, honest.events(kind)[0])
    first, *rest = getattr(body, member)
    index = forge(sbl, changed(body, **{member: [changed(first, **{wrong: 99}), *rest]}))
    step, said = problems(sbl.json("verify", status=1))
    assert (step, said.startswith(f"event {index}:"), said.endswith("text")) == ("rules", True, True)
