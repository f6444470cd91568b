import json

import numpy as np
import pytest
import safetensors.torch

from lofar_curator import scoring
from lofar_curator.errors import InvalidError
from lofar_curator.model.spectrogram import Spectrogram
from lofar_curator.scoring import Detector, Encoder, Training
from lofar_curator.scoring.encoder import FORMAT
from lofar_curator.scoring.runs import RUN_FILE
from tests.scoring.campaign import MISSED_STORM, NOVELTY, QUICK, SUBBANDS, observe
from tests.support import fill, label_words

ENCODER = "encoder-contrastive.safetensors"


def stages_of(workspace, *arguments, **options):
    stages = set()
    scoring.score(workspace, *arguments, progress=lambda stage, *_: stages.add(stage), **options)
    return stages


def test_scoring_again_reuses_the_encoder_repeats_its_result_and_changes_nothing(scored):
    labels, history, before = label_words(scored), scored.history(), scoring.suspects(scored)
    assert "Training the encoder" not in stages_of(scored, QUICK)
    assert (label_words(scored), scored.history()) == (labels, history)
    assert scoring.suspects(scored) == before


def test_a_stopped_run_leaves_the_last_one_in_place(scored):
    def stop(stage, done, total):
        if stage == "Comparing with normal samples":
            raise KeyboardInterrupt

    before = (scored.models / RUN_FILE).read_bytes()
    with pytest.raises(KeyboardInterrupt):
        scoring.score(scored, QUICK, progress=stop)
    assert (scored.models / RUN_FILE).read_bytes() == before
    assert sorted(path.name for path in scored.models.iterdir()) == [ENCODER, RUN_FILE]


def test_another_workspace_of_one_observation_is_scored_with_a_saved_encoder(workspace, campaign):
    for name in ("flash", "hole", "<b>hum</b>"):
        workspace.add_class(name)
    fill(workspace, [observe(4)], labelled=True)
    ranking = scoring.score(workspace, encoder=campaign.path / "models" / ENCODER)
    assert not (workspace.models / ENCODER).exists()
    assert "Only one observation" in " ".join(ranking.notes)
    assert "too few examples to judge hole" in " ".join(ranking.notes)
    assert len(scoring.suspects(workspace, everything=True)) == 12
    assert scoring.suspects(workspace) == scoring.suspect_observations(workspace) == []


@pytest.mark.parametrize("shapes", [[(1, 1, 1)], [(3, 200, 2), (150, 2, 4), (9, 9, 1)]])
def test_a_few_odd_unlabelled_samples_are_scored(workspace, shapes):
    for number, shape in enumerate(shapes):
        workspace.add(f"L{number}", "CS001", Spectrogram.from_arrays(np.full(shape, float(number))))
    assert "Nothing is labelled" in scoring.score(workspace, Training(steps=2)).notes[0]
    assert len(scoring.suspects(workspace, "unlabelled")) == len(shapes)
    workspace.label("L0_SAP000_CS001", "normal")
    assert len(scoring.suspects(workspace, everything=True)) == 1


def test_an_empty_workspace_and_a_file_that_is_no_encoder_are_refused(workspace):
    with pytest.raises(InvalidError, match="no samples"):
        scoring.score(workspace)
    with pytest.raises(InvalidError, match="Cannot read the encoder"):
        Encoder.load(workspace.path / "workspace.toml")


def test_an_encoder_with_damaged_settings_or_weights_is_refused(campaign, tmp_path):
    weights = safetensors.torch.load_file(campaign.path / "models" / ENCODER)
    uncounted = {"format": FORMAT, "objective": "contrastive", "steps": 1, "seed": 0}
    spoilt = weights | {"layers.0.0.weight": weights["layers.0.0.weight"] * np.nan}
    for tensors, settings in ((weights, []), (weights, uncounted), (spoilt, uncounted | {"samples": 9})):
        safetensors.torch.save_file(tensors, tmp_path / ENCODER, {"settings": json.dumps(settings)})
        with pytest.raises(InvalidError, match=ENCODER):
            Encoder.load(tmp_path / ENCODER)


def test_a_detector_scores_new_samples_against_the_normal_ones(scored):
    normal = [sample for sample in scored.samples(states="normal") if sample.observation != MISSED_STORM]
    detector = Detector(Encoder.load(scored.models / ENCODER), map(scored.spectrogram, normal))
    new = [NOVELTY, "L11_SAP000_CS003", "L11_SAP000_CS000"]
    novel, holed, healthy = detector(map(scored.spectrogram, new)).score
    assert min(novel, holed) > max(3, 2 * healthy)

    own = detector(map(scored.spectrogram, normal)).score
    assert abs(np.median(own)) < 3
    assert own.min() > -10
    assert detector([]).score.shape == (0,)
    with pytest.raises(InvalidError, match="from_arrays"):
        detector([np.ones((48, 40, 4))])
    with pytest.raises(InvalidError, match="a list"):
        detector(scored.spectrogram(NOVELTY))


@pytest.mark.parametrize(
    "gain", [[1, 1, 1, 0.2], 1 + 0.3 * np.sin(np.arange(SUBBANDS))[:, None]], ids=["weak hand", "ripple"]
)
def test_a_fault_that_never_changes_is_an_anomaly_and_another_gain_is_not(scored, gain):
    healthy = observe(11).amplitude[0]
    faulty = scored.add("L11", "A", Spectrogram.from_arrays(healthy * gain))
    louder = scored.add("L11", "B", Spectrogram.from_arrays(healthy * 1000))
    scoring.score(scored, QUICK)
    found = {sample.name: finding for sample, finding in scoring.suspects(scored, "unlabelled")}
    usual = found["L11_SAP000_CS000"].score
    assert found[faulty.name].score > usual + 3
    assert found[louder.name].score == pytest.approx(usual, abs=0.1)
    assert "from start to end" in found[faulty.name].reason


def test_evaluate_sets_the_scorer_beside_baselines_and_queues_its_misses(scored, campaign, tmp_path):
    rows = scoring.evaluate(scored, tmp_path / "out", QUICK)
    assert json.loads((tmp_path / "out" / "evaluation.json").read_text()) == rows
    assert {path.name for path in (tmp_path / "out").glob("*.png")} == {"curves.png", "classes.png"}
    overall = {row["method"]: row["auroc"] for row in rows if row["class"] == "any anomaly"}
    assert {"pixel mean", "isolation forest", "LOF", "untrained + KNN", "SSL + KNN"} < overall.keys()
    assert overall["class head"] > 0.85
    floor = next(row for row in rows if row["class"] == "any anomaly")
    assert floor["method"] == "call everything anomalous"
    assert floor["f2"] == pytest.approx(
        5 * floor["positives"] / (5 * floor["positives"] + floor["negatives"])
    )
    assert {row["class"] for row in rows if row["task"] == "classify"} == {"flash", "hole", "<b>hum</b>"}
    assert campaign.planted.keys() <= {sample.name for sample, _ in scoring.suspects(scored, "misclassified")}


def test_evaluate_needs_observations_to_hold_out(filled, tmp_path):
    with pytest.raises(InvalidError, match="at least two"):
        scoring.evaluate(filled, tmp_path)
