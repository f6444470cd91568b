import h5py
import numpy as np
import pytest

from lofar_curator import Spectrogram, Workspace
from lofar_curator.builder import Recipe, build
from lofar_curator.builder.layouts import ROAD_CLASSES
from lofar_curator.builder.versions import companions
from lofar_curator.ingest import ingest
from tests.datasets.reading import read_native
from tests.support import label_words


def test_the_native_layout_explains_itself(workspace):
    amplitude = np.arange(1.0, 1 + 512 * 256 * 2).reshape(512, 256, 2)
    amplitude[:, 7] = np.nan
    data = Spectrogram.from_arrays(
        amplitude, flagged=amplitude < 1025, times=5e9 + np.arange(512), frequencies=1e8 + np.arange(256)
    )
    workspace.label(workspace.add("L1", "CS001HBA0", data), ["lightning", "data_loss"])
    with h5py.File(build(workspace).path) as file:
        train = file["train"]
        assert (train["data"].shape, train["data"].dtype, file["val/data"].shape) == (
            (1, 256, 256, 4),
            np.float32,
            (0, 256, 256, 4),
        )
        assert set(file.attrs["classes"][train["labels"][0]]) == {"lightning", "data_loss"}
        expected = np.full((256, 256, 4), np.nan)
        expected[..., [0, 3]] = (amplitude[::2] + amplitude[1::2]) / 2
        np.testing.assert_allclose(train["data"][0], np.nan_to_num(expected), rtol=1e-6)
        np.testing.assert_array_equal(train["missing"][0], np.isnan(expected))
        assert np.flatnonzero(train["flagged"][0].any(axis=(1, 2))).tolist() == [0]
        np.testing.assert_array_equal(train["times"][0], 5e9 + 0.5 + 2 * np.arange(256))
        assert [train[name].asstr()[0] for name in ("observation", "station", "polarisations")] == [
            "L1",
            "CS001HBA0",
            "XX,YY",
        ]
        assert all(values.attrs["description"] for values in train.values())


def test_a_view_is_applied_when_asked_for_and_cannot_be_ingested(labelled):
    path = build(labelled, Recipe(size=(32, 24), view="db")).path
    sample = labelled.samples()[0]
    np.testing.assert_allclose(
        read_native(path)[sample.name][2],
        np.nan_to_num(10 * np.log10(labelled.spectrogram(sample).amplitude)),
        rtol=1e-6,
    )
    assert "view db" in ingest(labelled, path, workers=1).problems[0].cause


def test_the_road_layout_has_what_roads_loader_opens_and_tests_on_test_observations_only(labelled):
    labelled.label(labelled.samples()[::4], ["lightning", "solar_storm"])
    with h5py.File(build(labelled, Recipe(layout="road")).path) as file:
        tested = [file["test_data"], *(file["anomaly_data"][name] for name in ROAD_CLASSES)]
        joined = {
            name: np.concatenate([group[name][:] for group in tested])
            for name in ("data", "frequency_band", "labels", "source", "ids")
        }
        assert (joined["data"].shape[1:], joined["frequency_band"].shape[1:]) == (
            (256, 256, 4),
            (256, 256, 1),
        )
        assert {joined[name].dtype for name in ("labels", "source", "ids")} == {np.dtype("S100")}
        assert (np.diff(joined["frequency_band"], axis=1) == 0).all()
        assert joined["data"].min() >= 0
        assert set(file["train_data/labels"][:]) == {b""}
        assert all(
            b"lightning-solar_storm" in file["anomaly_data"][name]["labels"][:]
            for name in ("lightning", "solar_storm")
        )
        assert {source[:7] for source in joined["source"]}.isdisjoint(
            source[:7] for source in file["train_data/source"]
        )


@pytest.mark.parametrize("layout", ["native", "road"])
def test_both_layouts_ingest_back_with_the_same_labels(labelled, tmp_path, layout):
    labelled.add_class("a/b é")
    labelled.label(labelled.samples()[0], ["a/b é", "lightning"])
    path = build(labelled, Recipe(layout=layout, size=(32, 24))).path
    with Workspace.create(tmp_path / "colleague") as other:
        assert ingest(other, path, workers=1).problems == []
        assert label_words(other) == label_words(labelled)
        for sample in other.samples():
            np.testing.assert_array_equal(
                other.spectrogram(sample).amplitude, labelled.spectrogram(sample.name).amplitude
            )


def test_the_data_sheet(labelled):
    labelled.exclude(labelled.samples()[0], "<script>|[x](y)")
    built = build(labelled, Recipe(size=8))
    sheet, picture = companions(built.path)
    for text in (
        built.version.digest,
        "| excluded | 1 |",
        r"\<script\>\|\[x\](y)",
        "| lightning |",
        f"({picture.name})",
    ):
        assert text in sheet.read_text()
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_road_layout_spells_roads_classes_as_its_loader_does(labelled):
    labelled.add_class("Galactic plane")
    labelled.label(labelled.samples(), "Galactic plane")
    with h5py.File(build(labelled, Recipe(layout="road", size=4)).path) as file:
        assert set(file["anomaly_data/galactic_plane/labels"]) == {b"galactic_plane"}
