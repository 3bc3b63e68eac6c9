"""The statistical promises, checked exactly where that is cheap, and by simulation elsewhere."""

import math
import random
from itertools import product

import pytest

from jittest.calibrate.estimate import Estimate
from jittest.calibrate.report import Policy, report
from jittest.calibrate.strata import BANDS, Stratum, stratify
from jittest.calibrate.thresholds import weigh_thresholds
from jittest.core.stats import clopper_pearson
from tests.calibrate.logs import simulated


def stratum(rows, labelled, wrong, band=0.9):
    return Stratum("skip", band, rows, labelled, wrong)


def binomial(k, n, p):
    return math.comb(n, k) * p**k * (1 - p) ** (n - k)


def test_even_labels_give_clopper_pearson():
    estimate = Estimate([stratum(3000, 30, 2), stratum(7000, 70, 1)])
    assert estimate.error_bounds(0.025) == pytest.approx(clopper_pearson(3, 100))


def test_rows_without_a_label_could_all_be_wrong():
    low, high = Estimate([stratum(900, 900, 0), stratum(100, 0, 0)]).error_bounds(0.05)
    assert low == 0
    assert 0.1 < high < 0.11


@pytest.mark.parametrize("sizes", [(900, 100), (500, 500), (30, 970), (990, 10)])
def test_both_bounds_hold_for_any_two_rates(sizes):
    labels = (8, 10) if sizes[1] == 10 else (8, 24)
    outcomes = {
        wrong: Estimate(list(map(stratum, sizes, labels, wrong, strict=False))).error_bounds(0.05)
        for wrong in product(range(labels[0] + 1), range(labels[1] + 1))
    }
    for rates in product([0, 0.02, 0.1, 0.2, 0.32, 0.5, 0.7, 0.9, 1], repeat=2):
        truth = (sizes[0] * rates[0] + sizes[1] * rates[1]) / sum(sizes)
        chances = {
            wrong: math.prod(map(binomial, wrong, labels, rates, strict=False))
            for wrong in outcomes
        }
        assert sum(chances[w] for w, (low, _) in outcomes.items() if low > truth + 1e-12) <= 0.05
        assert sum(chances[w] for w, (_, high) in outcomes.items() if high < truth - 1e-12) <= 0.05


def test_the_best_of_many_thresholds_is_still_covered():
    chance, rate, trials = random.Random(0), 0.2, 200
    failures = 0
    for _ in range(trials):
        strata = [
            stratum(1000, 60, sum(chance.random() < rate for _ in range(60)), band)
            for band in BANDS[-8:]
        ]
        failures += min(one.upper_bound for one in weigh_thresholds(strata, 0.01)) < rate
    assert failures <= 0.05 * trials


@pytest.mark.parametrize(("n", "trials"), [(1, 20), (10, 40), (100, 40), (1000, 5), (30_000, 1)])
def test_a_calibrated_gate_is_not_flagged(n, trials):
    for seed in range(trials):
        rows = ((row["decision"], row["confidence"], row["label"]) for row in simulated(n, seed))
        assert report(stratify(rows), Policy("skip", 0.01, None)).findings == []
