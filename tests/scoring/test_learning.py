from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge

from lofar_curator.model.spectrogram import Spectrogram
from lofar_curator.scoring import Encoder, Objective, Training, votes
from lofar_curator.scoring.head import held_out_logits
from lofar_curator.scoring.inputs import reduce
from lofar_curator.scoring.labelling import FOLDS, Labelling
from lofar_curator.scoring.linear import nearest, vicinities
from lofar_curator.scoring.metrics import decisions
from lofar_curator.scoring.outliers import NormalBank
from lofar_curator.scoring.training import train
from tests.scoring.campaign import observe


@pytest.fixture(scope="module")
def inputs():
    return reduce([Spectrogram.from_arrays(each) for each in observe(4).amplitude])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def labelling_of(classes, per_observation=10):
    return Labelling(classes, np.ones(len(classes), bool), np.arange(len(classes)) // per_observation)


@pytest.mark.parametrize("objective", Objective)
def test_every_objective_trains_repeatably_and_survives_its_file(objective, inputs, tmp_path):
    generator = torch.get_rng_state()
    training = Training(objective, steps=4, seed=3)
    encoder = train(inputs, training)
    assert torch.equal(torch.get_rng_state(), generator)
    (tmp_path / "encoder").write_bytes(encoder.to_bytes())
    loaded = Encoder.load(tmp_path / "encoder")
    assert (loaded.training, loaded.samples) == (training, 12)
    embedding = loaded.extract(inputs).embedding
    np.testing.assert_allclose(embedding, train(inputs, training).extract(inputs).embedding, atol=1e-4)
    assert np.abs(embedding - train(inputs, replace(training, steps=0)).extract(inputs).embedding).max() > 0.1


def test_the_head_learns_a_class_of_six_and_cannot_memorise_random_labels(rng):
    rows = rng.standard_normal((120, 200), np.float32)
    classes = np.column_stack([np.arange(120) % 20 == 0, rng.random(120) < 0.4])
    rows[classes[:, 0], :8] += 4
    labelling = labelling_of(classes)
    logits = held_out_logits(rows, labelling, [labelling.sample_folds(0), labelling.observation_folds(0)], 0)
    assert logits[classes[:, 0], :, 0].min() > logits[~classes[:, 0], :, 0].max()
    assert np.mean((logits[:, :, 1] > 0) == classes[:, 1:]) < 0.7


def test_folds_keep_observations_whole_and_spread_a_rare_class():
    labelling = labelling_of(np.isin(np.arange(300), [0, 1, 70, 71, 140, 210])[:, None])
    rare = labelling.classes[:, 0]
    assert len(set(labelling.sample_folds(0)[rare])) == FOLDS
    folds = labelling.observation_folds(0)
    assert (np.ptp(folds.reshape(30, 10), axis=1) == 0).all()
    assert len(set(folds[rare])) == 4


def test_the_linear_vote_is_ridge_regression_without_the_sample(rng):
    rows, labelling = rng.standard_normal((30, 5), np.float32), labelling_of(rng.random((30, 2)) < 0.3)
    design = np.column_stack([rows, np.ones(30)])
    model = Ridge(votes.RIDGE, fit_intercept=False).fit(
        design[1:], labelling.classes[1:] - labelling.prevalence
    )
    np.testing.assert_allclose(votes.linear_vote(rows, labelling)[0], model.predict(design[:1])[0], atol=1e-5)


def test_nearest_matches_brute_force_and_keeps_groups_apart(rng):
    rows, groups = rng.standard_normal((600, 4), np.float32), np.arange(600) // 20
    exact = np.linalg.norm(rows[:, None] - rows, axis=2)
    exact[groups[:, None] == groups] = np.inf
    found, distances = nearest(rows, rows, 3, (groups, groups))
    np.testing.assert_allclose(distances, np.sort(exact)[:, :3], atol=1e-3)
    np.testing.assert_allclose(np.take_along_axis(exact, found, 1), distances, atol=1e-3)


def test_a_large_search_looks_only_nearby_and_still_finds_the_neighbours(rng):
    centres = rng.standard_normal((30, 16), np.float32)
    rows = np.repeat(centres, 100, axis=0) + 0.3 * rng.standard_normal((3000, 16), np.float32)
    candidates = np.arange(0, 3000, 2)
    exact, found = candidates[nearest(rows, rows[candidates], 5)[0]], np.full((3000, 5), -1)
    for members, near in vicinities(rows, candidates, 0, most=300):
        assert len(near) == 300
        found[members] = near[nearest(rows[members], rows[near], 5)[0]]
    assert np.mean(found == exact) > 0.98


def test_anomalies_among_the_normal_labels_do_not_hide_their_like(rng):
    samples = rng.standard_normal((400, 1, 6), np.float32)
    samples[:13, :, 0] += 12
    bank = NormalBank.fit(samples[1:300], rng)
    assert bank.distances(samples[:1]) > bank.distances(samples[300:]).max()


def test_a_threshold_is_chosen_without_the_fold_that_it_cuts():
    truth = np.array([False, True, False, True])
    scores = np.array([1.0, 2.0, 3.0, 4.0])
    assert decisions(truth, scores, np.array([0, 0, 1, 1]), beta=1).tolist() == [False, False, True, True]
