from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lofar_curator.builder import Recipe, build, preview
from lofar_curator.builder.splitting import assign
from lofar_curator.model.datasets import SPLITS, Member
from lofar_curator.model.labels import Label
from lofar_curator.model.names import SheetName
from lofar_curator.model.records import Sheet
from tests.support import fill, simulate

SHARES = (0.7, 0.1, 0.2)
OBSERVATIONS = st.lists(
    st.lists(st.sets(st.sampled_from("abc"), max_size=2), min_size=1, max_size=6), min_size=1, max_size=25
)


def members(observations):
    return [
        Member(0, "", Sheet(0, SheetName(f"L{number}"), "", None, True), "", None, Label.of(classes), "")
        for number, samples in enumerate(observations)
        for classes in samples
    ]


@given(OBSERVATIONS, OBSERVATIONS, st.integers(0, 5))
def test_splits_are_seeded_fill_up_and_stay_as_data_grow(first, more, seed):
    before = assign(members(first), SHARES, seed, settled={})
    assert before == assign(members(first)[::-1], SHARES, seed, settled={})
    assert len(set(before.values())) == min(3, len(first))
    after = assign(members(first + more), SHARES, seed + 1, settled=before)
    assert len(after) == len(first + more)
    assert before.items() <= after.items()


@pytest.mark.parametrize("seed", range(5))
def test_rare_classes_reach_each_split_and_the_shares_hold(seed):
    observations = [[set()] * 10 for _ in range(50)]
    for name, holders in {
        "a": (0, 1, 2),
        "b": (2, 3, 4),
        "c": (0, 4, 5),
        "pair": (7, 8),
        "single": (9,),
    }.items():
        for number in holders:
            observations[number] = [*observations[number][1:], {name}]
    splits = assign(members(observations), SHARES, seed, settled={})

    def reached(name):
        return {splits[each.observation] for each in members(observations) if name in each.label.classes}

    assert reached("a") == reached("b") == reached("c") == set(SPLITS)
    assert (reached("pair"), reached("single")) == ({"train", "test"}, {"train"})
    assert Counter(splits.values()) == {"train": 35, "val": 5, "test": 10}


def test_an_observation_keeps_its_split_until_a_fresh_one_is_asked_for(labelled):
    small = Recipe(size=4)
    first = build(labelled, small).version.manifest.splits
    away = next(name for name, split in first.items() if split == "test")
    labelled.exclude(away, "for one version")
    build(labelled, small)
    labelled.lift_exclusion(away)
    fill(labelled, [simulate(seed) for seed in range(40, 46)], labelled=True)

    reseeded = Recipe(size=4, seed=9, splits=(20, 20, 60))
    assert first.items() <= preview(labelled, reseeded).manifest.splits.items()
    assert first.items() <= preview(labelled, Recipe(name="other", layout="road")).manifest.splits.items()
    assert not first.items() <= preview(labelled, reseeded, fresh_split=True).manifest.splits.items()


def test_a_class_from_one_observation_is_said_to_be_unsplittable(labelled):
    labelled.label(labelled.samples()[:2], "unknown")
    assert any("unknown cannot be split" in warning for warning in preview(labelled).manifest.warnings)
