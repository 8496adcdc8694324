from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from sbl_ledger.domain.sampling import draw


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1),
    st.integers(1, 40),
    st.integers(0, 99),
)
def test_each_stratum_and_each_first_facet_is_within_one_of_its_share(members, size, seed):
    strata = {str(number): stratum for number, stratum in enumerate(members)}
    drawn = draw(strata, size, seed)
    assert len(set(drawn)) == len(drawn) == min(size, len(strata))
    for width in (1, 2):
        found = Counter(strata[key][:width] for key in drawn)
        for group, number in Counter(stratum[:width] for stratum in members).items():
            assert abs(found[group] - number * len(drawn) / len(strata)) < 1


def test_every_key_has_the_same_chance():
    strata = {str(number): ("rare" if number == 0 else "common",) for number in range(10)}
    chances = Counter(key for seed in range(2000) for key in draw(strata, 3, seed))
    assert all(520 < chances[key] < 680 for key in strata)
