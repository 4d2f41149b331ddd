from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import sparse

from pathkb import PathkbError
from pathkb.graph.demand import Demand
from pathkb.models.confidence import Calibration, features
from pathkb.models.device import choose_device


def test_auto_takes_a_gpu_if_there_is_one():
    assert choose_device("auto").type == ("cuda" if torch.cuda.is_available() else "cpu")
    with pytest.raises(PathkbError, match="no device 'cuda:99'"):
        choose_device("cuda:99")


def calibrated(shares, true, joined=False):
    trees, ones = np.zeros(len(true), int), np.ones(len(true))
    scores = SimpleNamespace(chance=shares, strength=0 * ones, joined=joined * ones)
    x = features(scores, np.arange(len(true)), trees, ones)
    return Calibration.fit(trees, x, true, ones, np.array([0.1]), np.zeros(1)), x


def test_confidence_is_the_odds_of_a_hidden_fact_times_m_over_h():
    shares = np.repeat([0.01, 0.5, 0.99], 6000)
    true = np.concatenate([np.arange(6000) % each == 0 for each in (21, 3, 3)])  # levels off
    calibration, x = calibrated(shares, true)
    assert calibration.confidence(0, x[::6000], 0.1) == pytest.approx([0.05, 0.5, 0.5], abs=0.05)
    assert calibration.confidence(0, x[::6000], 0.05)[2] == pytest.approx(0.25, abs=0.02)
    assert calibration.confidence(0, x, 100).max() < 1
    with_valid = replace(calibration, outside=np.ones(1))  # a real run proposes those facts too
    assert with_valid.confidence(0, x[-1:], 0.1) == pytest.approx([1 / 3], abs=0.02)


def test_a_pair_that_no_edge_joins_does_not_borrow_the_precision_of_those_that_are_joined():
    joined = np.arange(8000) < 4000
    true = np.arange(8000) % np.where(joined, 3, 40) == 0
    calibration, x = calibrated(np.full(8000, 0.9), true, joined)
    assert calibration.confidence(0, x[::4000], 0.1) == pytest.approx([0.5, 1 / 39], abs=0.03)
    edges, said, implied = np.sum(calibration.bands(0, 0.1), axis=0)
    assert (edges, implied) == pytest.approx((np.sum(~true), true.sum()), abs=0.1)
    assert said == pytest.approx(implied, rel=0.02)


@pytest.mark.parametrize(("found", "most"), [(0, 0), (1, 0.5), (3, 0.75)])
def test_few_hidden_facts_back_little_confidence(found, most):
    calibration, x = calibrated(np.repeat([0.99, 0.01], [found, 20]), np.arange(found + 20) < found)
    assert calibration.confidence(0, x, 1).max() <= most


@pytest.mark.parametrize(("holders", "shortfall"), [(80, 0.25), (100, 0), (40, 0)])
def test_a_relation_that_nearly_all_of_a_kind_have_shows_what_is_missing(holders, shortfall):
    degrees = np.zeros((150, 4), int)  # 100 people with step 2, and 50 films with step 3
    degrees[:holders, 0] = degrees[:100, 2] = degrees[100:, 3] = 1
    degrees = sparse.csr_array(degrees)
    demand = Demand.fit(np.array([0, 1]), [degrees])
    assert next(demand.plausible(np.array([0]), degrees)).tolist() == list(range(100))
    assert demand.shortfall([degrees])[0] == shortfall
