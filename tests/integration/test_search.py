"""The search finds what a person would type, and says what it could not look in."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbl_ledger.browse.phrases import Phrase
from tests.support import where
from tests.support.bundles import export
from tests.support.pages import words
from tests.support.stories import viewing


def found(typed, text):
    span = Phrase(typed).span_in(text)
    return span and text[span[0] : span[1]]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("can't", "can\u2019t"),
        ("can\u2019t", "CAN'T"),
        ("can't", "can\u00b4t"),
        ("dont", "don\u2019t"),
        ('say "no" now', "say \u201cno\u201d now"),
        ('"in quotes"', "in quotes"),
        ("cafe", "café"),
        ("café", "cafe\u0301"),
        ("STRASSE", "Straße"),
        ("lodz", "Łódź"),
        ("istanbul", "İstanbul"),
        ("file", "ﬁle"),
        ("gpt 4", "ＧＰＴ－４"),
        ("gpt 4", "gpt4"),
        ("two  words", "two\n\u00a0words"),
        ("role-play", "role play"),
        ("role play", "role\u2011play"),
        ("wait...", "wait…"),
        ("secret", "sec\u200bret"),
        ("i will not", "I **will** not"),
        ("a - b", "a\u2014b"),
        ("不能 帮助", "不能帮助"),
        ("不能帮助", "不能\n帮助"),
        ("抱歉, 我不能.", "抱歉，我不能。"),
        ("用gpt写", "用 GPT 写"),
        ("ｶﾞｽ", "ガス"),
        ("(a+)+$[", "(a+)+$["),
        ("***", "***"),
    ],
)
def test_a_phrase_is_found_however_it_is_spelled(typed, written):
    assert found(typed, f"ﬃ ß… [{written}] é") == written


@pytest.mark.parametrize(
    ("typed", "written"), [("I am", "Miami"), ("no", "in order"), ("1 2", "12"), ("a.c", "abc"), ("不能", "不可能")]
)
def test_other_words_are_not_found(typed, written):
    assert found(typed, written) is None


@given(*[st.text("aAé\u0301ß …ﬁ'\u2019`-_*1不，\n\u200b한", min_size=least, max_size=8) for least in (0, 1, 0)])
def test_a_piece_of_a_text_is_found_in_it_and_the_mark_holds_it(before, piece, after):
    if piece := piece.strip():
        assert found(piece, found(piece, before + piece + after))


@pytest.fixture(scope="module")
def get(eventful):
    with viewing(eventful) as get:
        yield get


@pytest.mark.parametrize(
    ("typed", "kind", "role", "match"),
    [
        ("i can't open the cafe's tin", "response", "text", "I **can\u2019t** open the café\u2019s\n  tin"),
        ("不能打开,gpt", "response", "text", "不能 打开，ＧＰＴ"),
        ("remark of cy", "label", "comment", "remark of cy"),
        ("slip of the pen", "label", "reason", "slip of the pen"),
        ("names a home", "text", "reason", "names a home"),
        ("reads naturally", "item", "comment", "Reads naturally"),
        ("open_tin", "response", "text", "open_tin"),
        ("overload", "response", "raw", "overload"),
        ("reports: 饼干", "call", "raw", "reports: 饼干"),
        ("wendy ecrit", "item", "name", "Wendy Écrit"),
        ("EVE", "item", "name", "eve"),
        ("olga", "label", "name", "olga"),
        ("zebra.jsonl", "file", "name", "zebra.jsonl"),
    ],
)
def test_texts_comments_reasons_and_names_are_found(get, typed, kind, role, match):
    hit = get("/search", q=typed, format="json").json["hits"][0]
    assert (hit["type"].partition(".")[0], hit["role"], hit["match"]) == (kind, role, match)
    assert f"<mark>{match}</mark>" in html.unescape(get("/search", q=typed).text)


def first_place(get, typed):
    """The words of the page that the search offers first."""
    link = re.search(r'class="place">.*?href="([^"]+)"', get("/search", q=typed).text)[1]
    return words(get(html.unescape(link)).text.partition("<main")[2])


def test_a_name_a_code_or_a_number_leads_to_its_page(eventful, get):
    assert "en-2 across models" in first_place(get, "EN-2")
    assert "Zebra-7B" in first_place(get, "zebra 7b")
    assert "heron" in first_place(get, "Heron")
    assert "R2 cy, 2/2/2" in first_place(get, "cy")
    assert "sample experts" in first_place(get, "experts")
    assert "release spring" in first_place(get, "spring")
    for typed in ("okapi en-1", "en-1 of okapi"):
        assert "en-1 okapi" in first_place(get, typed)
    for typed in ("22", "event 22", "#22", "２２"):
        assert "Event 22 response.recorded" in first_place(get, typed)
    (metric,) = eventful.events("metric")
    cell = get(f"/cell/{metric}.2", format="json").json
    assert cell["keys"]["model"] in first_place(get, cell["cell"])
    code = re.search(r"experts#\d+-\w+", first_place(get, "tapir en-2"))[0]
    for typed in (code, code.upper(), code.partition("-")[0]):
        assert "en-2 tapir" in first_place(get, typed)
    for typed in (code[:-5] + "zzzzz", "experts#999", "99999", f"{metric}.99", "3.1", "9" * 400):
        assert get("/search", q=typed, format="json").json["places"] == []


def test_an_erased_text_is_not_found_and_the_search_says_so(eventful, get):
    page = words(get("/search", q="Nowhere Lane").text)
    assert f"1 text was erased, by event {eventful.events('text.erased')[0]}." in page
    assert "No text holds that" not in page


def test_only_a_search_that_looked_everywhere_says_that_no_text_holds_a_phrase(evaluation):
    with viewing(evaluation.sbl) as get:
        page = get("/search", q="a phrase of nobody's").text
    assert ("No text holds that" in page, "could not look" in page) == (True, False)


def test_a_withheld_bundle_says_that_its_texts_were_not_searched(eventful, tmp_path):
    with viewing(export(eventful.copy(tmp_path), "--withhold-text")) as get:
        page = words(get("/search", q="Synthetic").text)
        assert re.search(r"texts are withheld, so \d\d texts could not be read", page)
        assert "No text holds that" not in page
        assert "en-2 across models" in first_place(get, "en-2")


def test_a_partial_bundle_names_the_runs_that_it_leaves_out(eventful, tmp_path):
    with viewing(export(eventful.copy(tmp_path), *where(model="okapi"))) as get:
        assert "leaves out 4 runs: Zebra-7B; elder; tapir; red." in words(get("/search", q="can't open").text)
        for typed in ("zebra", "22", "zebra en-1"):
            (place,) = get("/search", q=typed, format="json").json["places"]
            assert (place["page"], place["about"]) == (None, "left out of this bundle")
        for number in range(1, 10):
            assert "dialogue" in words(get("/search", q=f"experts#{number}").text.partition("By name")[2][:900])


@pytest.mark.parametrize(("limit", "value"), [("_MOST_EVENTS", 30), ("_ENOUGH_HITS", 2)])
def test_a_limit_is_stated_and_going_on_finds_the_rest(get, monkeypatch, limit, value):
    def events(page):
        return re.findall(r'class="bubble wide hit">.*?href="/event/(\d+)', page, re.DOTALL)

    expected = events(get("/search", q="question").text)
    monkeypatch.setattr(f"sbl_ledger.browse.search.{limit}", value)
    pages = [get("/search", q="question").text]
    while link := re.search(r'stopped at its limit.*?href="([^"]+)"', pages[-1]):
        pages.append(get(html.unescape(link[1])).text)
    assert len(pages) > 2
    assert [index for page in pages for index in events(page)] == expected
    assert "It began at event" in pages[-1]


def test_a_phrase_that_unfolds_past_the_limit_is_refused(get):
    assert "past the limit of 1,500" in get("/search", status=400, q="\ufdfa" * 100).text


def test_a_long_list_of_names_says_how_many_it_lacks(get, monkeypatch):
    monkeypatch.setattr("sbl_ledger.browse.places.MOST_OF_A_KIND", 1)
    assert "stops short of 2 more items" in get("/search", q="en-").text
