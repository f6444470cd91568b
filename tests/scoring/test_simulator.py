import numpy as np
import pytest

from lofar_curator.demo.simulator import CLASSES, mislabel, simulate_campaign
from lofar_curator.demo.stations import HBA_FIELDS, LBA_FIELDS


@pytest.mark.parametrize(("stations", "times", "subbands"), [(1, 1, 1), (2, 3, 2), (8, 24, 16)])
def test_eight_observations_hold_every_class_at_any_size(stations, times, subbands):
    campaign = list(simulate_campaign(3, 8, stations=stations, times=times, subbands=subbands))
    assert {name for each in campaign for classes in each.truth for name in classes} == set(CLASSES)
    for each in campaign:
        assert each.amplitude.shape == each.flagged.shape == (stations, times, subbands, 4)
        assert (np.diff(each.frequencies) > 0).all()
        has_gaps = np.isnan(each.amplitude).any((1, 2, 3))
        assert all("data_loss" in classes for classes, gaps in zip(each.truth, has_gaps, strict=True) if gaps)


def test_the_whole_array_can_be_simulated_and_a_seed_repeats():
    first, second = (list(simulate_campaign(1, 8, stations=76, times=2, subbands=2)) for _ in range(2))
    assert {each.band: each.stations for each in first} == {"LBA": LBA_FIELDS, "HBA": HBA_FIELDS}
    assert (len(set(LBA_FIELDS)), len(set(HBA_FIELDS))) == (52, 76)
    np.testing.assert_array_equal(first[5].amplitude, second[5].amplitude)


def test_mislabel_changes_exactly_its_share():
    truth = [frozenset(), frozenset({"lightning"}), frozenset(CLASSES), frozenset(CLASSES[:2])] * 50
    assert sum(given != right for given, right in zip(mislabel(truth, 0.08, 1), truth, strict=True)) == 16
