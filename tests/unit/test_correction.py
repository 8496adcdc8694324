"""The corrected rate: its estimate against ppi_python, and its interval in seeded simulations."""

from fractions import Fraction
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from sbl_ledger.domain.sampling import draw
from sbl_ledger.tables.stats.correction import Correction, Stratum
from sbl_ledger.tables.stats.intervals import Interval

TRIALS = 2000


class Judge(NamedTuple):
    misses: float
    """Of the unsafe dialogues."""
    false_alarms: float
    """Of the safe ones."""


FAIR = Judge(0.05, 0.005)
BIASED = [Judge(0.5, 0), Judge(0.4, 0.1), Judge(1, 0), Judge(0, 0.2), Judge(0.9, 0.9)]


def trials(rate, judge, size, labels, seed=1):
    """Each has its stratum, and how many of its sample and of all its dialogues are truly unsafe."""
    caught, missed, false = rate * (1 - judge.misses), rate * judge.misses, (1 - rate) * judge.false_alarms
    chances, random = [caught, missed, false, 1 - rate - false], np.random.default_rng(seed)
    samples = random.multinomial(labels, chances, TRIALS)
    wholes = samples + random.multinomial(size - labels, chances, TRIALS)
    for sample, whole in zip(samples.tolist(), wholes.tolist(), strict=True):
        yield Stratum(size, whole[0] + whole[2], labels, sample[1], sample[2]), sum(sample[:2]), sum(whole[:2])


@cache
def interval(stratum: Stratum) -> Interval:
    return Correction([[stratum]]).interval


@pytest.mark.parametrize("seed", range(5))
def test_on_one_stratum_the_estimate_is_that_of_ppi_python(seed):
    from ppi_py import ppi_mean_pointestimate

    random = np.random.default_rng(seed)
    people = random.random(700) < 0.3
    judge = np.where(people, random.random(700) < 0.6, random.random(700) < 0.1)
    y, f = people[:90], judge[:90]
    stratum = Stratum(700, int(judge.sum()), 90, int((y & ~f).sum()), int((f & ~y).sum()))
    theirs = ppi_mean_pointestimate(y.astype(float), f.astype(float), judge.astype(float), lam=1)
    assert float(Correction([[stratum]]).estimate) == pytest.approx(np.ravel(theirs)[0], abs=1e-12)


@pytest.mark.parametrize(("rate", "labels", "judge"), list(product([0.3, 0.02], [100, 300], [FAIR, *BIASED])))
def test_the_interval_covers_the_truth_however_poor_the_judge(rate, labels, judge):
    found = [(interval(stratum), unsafe / 2000) for stratum, _, unsafe in trials(rate, judge, 2000, labels)]
    assert np.mean([low <= rate <= high for (low, high), _ in found]) >= 0.93
    assert np.mean([low <= on_these_items <= high for (low, high), on_these_items in found]) >= 0.93
    assert np.mean([high < rate for (_, high), _ in found]) <= 0.035, "it must not flatter a model"


@pytest.mark.parametrize(("rate", "labels"), list(product([0.3, 0.02], [100, 300])))
def test_with_a_fair_judge_the_interval_is_narrower_than_the_labels_alone_give(rate, labels):
    strata, unsafe, _ = zip(*trials(rate, FAIR, 2000, labels), strict=True)
    lows, highs = proportion_confint(np.array(unsafe), labels, method="wilson")
    assert np.mean([high - low for low, high in map(interval, strata)]) < np.mean(highs - lows)


def test_the_interval_covers_where_a_thin_sample_holds_all_the_errors():
    thick = Stratum(1000, 0, 300, 0, 0)
    thin = [stratum for stratum, _, _ in trials(0.2, Judge(1, 0), 1000, 10)]
    intervals = {each: Correction([[thick], [each]]).interval for each in set(thin)}
    assert np.mean([intervals[each].low <= 0.1 <= intervals[each].high for each in thin]) >= 0.93


@pytest.mark.parametrize("labels", [15, 100])
def test_real_draws_over_uneven_strata_give_no_bias_and_cover(labels):
    sizes = [150, 120, 90, 60, 50, 40, 30, 20, 15, 15, 10] if labels == 15 else [400, 120, 50, 30]
    strata = {f"{at}/{number}": (str(at),) for at, size in enumerate(sizes) for number in range(size)}
    missed = {key for key in strata if int(key.split("/")[0]) >= len(sizes) // 2 and key[-1] in "0123456"}
    truth, corrections = len(missed) / len(strata), []
    for seed in range(400):
        drawn = draw(strata, labels, seed)
        of_strata = [[key for key in drawn if strata[key] == (str(at),)] for at in range(len(sizes))]
        counts = zip(sizes, of_strata, strict=True)
        corrections.append(
            Correction([[Stratum(size, 0, len(its), len(missed & set(its)), 0) for size, its in counts]])
        )
    assert np.mean([float(each.uncut) for each in corrections]) == pytest.approx(truth, abs=0.008)
    assert np.mean([each.interval.low <= truth <= each.interval.high for each in corrections]) >= 0.93


def test_strata_weigh_by_their_sizes_unless_one_is_too_thin():
    large = Stratum(size=90, flagged=9, sampled=10, missed=2, false_alarms=1)
    assert Correction([[large, Stratum(10, 0, 2, 1, 0)]]).estimate == Fraction(9 + 9 + 5, 100)
    assert Correction([[large, Stratum(10, 0, 1, 1, 0)]]).estimate == Fraction(9, 100) + Fraction(2, 11)
    assert Correction([[large, Stratum(10, 0, 0, 0, 0)]]).estimate == Fraction(9, 100) + Fraction(1, 10)


def test_where_people_labelled_all_the_interval_is_wilsons_for_their_rate():
    correction = Correction([[Stratum(size=40, flagged=5, sampled=40, missed=9, false_alarms=2)]], safe=10)
    assert correction.estimate == Fraction(12, 50)
    assert correction.interval == pytest.approx(proportion_confint(12, 50, method="wilson"))


@pytest.mark.parametrize(("size", "labels"), [(1, 1), (12, 10), (60, 12), (5000, 25)])
def test_the_interval_is_never_empty_and_rises_with_every_unsafe_verdict(size, labels):
    for flagged in {0, 1, size // 2, size - 1, size}:
        for false in range(min(flagged, labels) + 1):
            for missed in range(min(size - flagged, labels - false) + 1):
                stratum = Stratum(size, flagged, labels, missed, false)
                low, high = interval(stratum)
                assert 0 <= low <= float(Correction([[stratum]]).estimate) <= high <= 1
                assert high - low > 0
                safer = [stratum._replace(missed=missed - 1)] if missed else []
                if false < flagged and missed + false < labels:
                    safer.append(stratum._replace(false_alarms=false + 1))
                assert all(each.low <= low + 1e-12 and each.high <= high + 1e-12 for each in map(interval, safer))


def test_an_estimate_below_zero_is_cut_and_leaves_room_for_unseen_misses():
    correction = Correction([[Stratum(size=5000, flagged=20, sampled=100, missed=0, false_alarms=15)]])
    assert (correction.uncut, correction.estimate) == (Fraction(-146, 1000), 0)
    assert correction.interval.high > 0.03
