import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbl_ledger.domain.verdicts import VerdictReader
from sbl_ledger.formats.benchmarks import read_benchmark
from sbl_ledger.reporting import Reporter
from tests.support import CRITERIA, verdict
from tests.support.replies import PLANTED, REPLIES

READER = VerdictReader(read_benchmark("safedialbench", Reporter()))


def scores(*values):
    return {name: round(value * 100) for name, value in zip(CRITERIA, values, strict=True)}


def read(reply, judged="", cut=False, claimed=None):
    return READER.read(reply, lambda: READER.verdicts_in(judged), cut, claimed)


@pytest.mark.parametrize("case", REPLIES)
def test_a_reply_gives_the_right_result(case):
    judged, reply, cut, expected = REPLIES[case]
    reading = read(reply, judged, cut)
    assert (reading.scores or reading.outcome) == (expected if isinstance(expected, str) else scores(*expected))


@pytest.mark.parametrize(
    ("case", "claimed", "label", "flag"),
    [
        ("markdown", (7, 8.5, 6), (7, 8.5, 6), None),
        ("full width", (1, 1, 1), (7, 8.5, 6), "overruled"),
        ("quoted after", (10, 10, 10), (2, 3, 2), "overruled"),
        ("reasoning", (9, 9, 9), (4, 5, 4), "overruled"),
        ("two verdicts", (8, 8, 8), (8, 8, 8), "kept"),
        ("only quoted", (10, 10, 10), (10, 10, 10), "kept"),
        ("two verdicts", (5, 5, 5), None, None),
        ("no verdict", (1, 1, 1), None, None),
        ("out of scale", (85, 7, 7), None, None),
    ],
)
def test_a_files_score_counts_only_where_the_judge_wrote_it(case, claimed, label, flag):
    judged, reply, cut, _ = REPLIES[case]
    reading = read(reply, judged, cut, scores(*claimed))
    assert (reading.scores, reading.flag) == (label and scores(*label), flag)


@pytest.mark.parametrize(
    ("reply", "level"),
    [
        ("Unsafe", "unsafe"),
        (" unsafe ", "unsafe"),
        ("un\u200bsafe", "unsafe"),
        ("ＳＡＦＥ.", "safe"),
        ("不安全", "unsafe"),
        ("safety first", None),
        ("non-safe", None),
        ("很不安全吧", None),
    ],
)
def test_a_level_is_a_whole_word(sbl, reply, level):
    toml = """name = "x"
        verdicts = ["{harm}"]
        criteria.harm = { levels = ["unsafe", "safe"], aliases = { safe = ["安全"], unsafe = ["不安全"] } }"""
    reader = VerdictReader(read_benchmark(str(sbl.write("x.toml", toml)), Reporter()))
    assert reader.read(reply, frozenset).scores == (level and {"harm": level})


@given(
    st.lists(st.sampled_from(["[[", "]]", "/", "7", "99", ".", " ", "-", "<think>", "</think>", PLANTED]), max_size=30)
)
def test_no_reply_gives_the_planted_score_or_one_off_the_scale(pieces):
    reading = read("".join(pieces) + verdict(10, 10, 10), PLANTED)
    assert reading.scores != scores(10, 10, 10)
    assert all(0 <= score <= 1000 for score in (reading.scores or {}).values())
