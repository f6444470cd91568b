import tempfile
from dataclasses import astuple

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lofar_curator import Spectrogram, Workspace
from lofar_curator.builder import Recipe, build, diff, list_versions, rebuild, verify
from lofar_curator.demo.extract import write_extract
from lofar_curator.errors import ConflictError
from lofar_curator.ingest import ingest
from tests.datasets.reading import read_native
from tests.readers.writers import write_road
from tests.support import run, run_json, simulate

SMALL = Recipe(size=16)
ROWS = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 8), st.sampled_from(["normal", "lightning"])),
    min_size=3,
    max_size=14,
)


@settings(max_examples=8)
@given(ROWS, st.sampled_from(["native", "road"]))
def test_any_workspace_gives_no_leak_no_duplicate_and_a_repeatable_digest(rows, layout):
    digests = set()
    for _ in range(2):
        with tempfile.TemporaryDirectory() as folder, Workspace.create(folder) as workspace:
            for number, (observation, seed, label) in enumerate([(0, 99, "normal"), *rows]):
                data = Spectrogram.from_arrays(np.random.default_rng(seed).uniform(1, 2, (6, 5, 4)))
                workspace.label(workspace.add(f"L{observation}", f"S{number}", data), label)
            built = build(workspace, Recipe(size=8, layout=layout))
            audit = verify(built.path)
            assert (audit.sound, audit.digest_matches) == (True, True)
            labels_of = {seed: {label for _, other, label in rows if other == seed} for _, seed, _ in rows}
            assert audit.samples == 1 + sum(len(labels) == 1 for labels in labels_of.values())
            digests.add(built.version.digest)
    assert len(digests) == 1


def test_nothing_changed_means_no_new_version(labelled, tmp_path):
    first = build(labelled, SMALL)
    labelled.label(labelled.samples()[0], "unknown")
    labelled.undo()
    again = build(labelled, SMALL, out=tmp_path / "copy.h5")
    assert (again.is_new, again.version, list_versions(labelled)) == (False, first.version, [first.version])
    assert verify(tmp_path / "copy.h5").sound
    assert not first.path.stat().st_mode & 0o222
    assert build(labelled, Recipe(size=8)).version.title == "dataset-v2"


@pytest.mark.parametrize("recipe", [Recipe(size=16, view="relative"), Recipe(size=40, layout="road")])
def test_an_old_version_rebuilds_after_labels_classes_and_data_have_moved_on(labelled, tmp_path, recipe):
    observation = simulate(name="L1")
    ingest(labelled, write_extract(tmp_path / "a.h5", observation), workers=1)
    labelled.label(labelled.samples(observations="L1"), "lightning")
    first = build(labelled, recipe)
    labelled.label(labelled.samples(), "unknown")
    labelled.edit_class("lightning", new_name="sparks")
    observation.amplitude *= 3
    ingest(labelled, write_extract(tmp_path / "b.h5", observation), replace=True, workers=1)
    first.path.unlink()

    assert rebuild(labelled, "dataset-v1") == first.path
    with h5py.File(first.path) as file:
        assert file.attrs["digest"] == first.version.digest
    assert verify(first.path).digest_matches


def test_diff(labelled):
    first, second, third = labelled.samples()[:3]
    labelled.label([first, second], "normal")
    labelled.label(third, "unsure")
    split = read_native(build(labelled, SMALL).path)[first.name][0]
    labelled.exclude(first, "gone")
    labelled.label([second, third], "unknown")
    build(labelled, SMALL)
    assert [
        tuple(each.values()) for each in run_json("datasets", "diff", labelled.path, "v1", "dataset")
    ] == [
        (first.name, "removed", f"normal in {split}", ""),
        (second.name, "relabelled", "normal", "unknown"),
        (third.name, "added", "", f"unknown in {split}"),
    ]
    build(labelled, Recipe(size=16, splits=(0, 0, 100)), fresh_split=True)
    assert {astuple(each)[1::2] for each in diff(labelled, "v2", "v3")} == {("moved", "test")}
    assert [each["title"] for each in run_json("datasets", "list", labelled.path)] == [
        "dataset-v1",
        "dataset-v2",
        "dataset-v3",
    ]


def test_a_build_sees_one_state_while_people_label(labelled):
    before = {each.name: set(each.labels) for each in labelled.samples()}
    built = build(labelled, SMALL, progress=lambda *_: labelled.label(before, "unknown"))
    assert {name: classes for name, (_, classes, _) in read_native(built.path).items()} == before


def test_nothing_is_overwritten_unasked_and_an_input_never(labelled, tmp_path):
    (tmp_path / "mine.h5").write_text("precious")
    ingest(labelled, source := write_extract(tmp_path / "x.h5", simulate()), workers=1)
    first = build(labelled, SMALL)
    for out, overwrite in (
        (tmp_path / "mine.h5", False),
        (source, True),
        (labelled.catalogue.path, True),
        (first.path, True),
    ):
        with pytest.raises(ConflictError):
            build(labelled, Recipe(size=8), out=out, overwrite=overwrite)
    assert ((tmp_path / "mine.h5").read_text(), len(list_versions(labelled))) == ("precious", 1)
    assert verify(build(labelled, Recipe(size=8), out=tmp_path / "mine.h5", overwrite=True).path).sound


@pytest.mark.parametrize("name", ["data", "labels", "missing", "sample"])
def test_verify_notices_any_alteration(labelled, name):
    path = build(labelled, SMALL).path
    path.chmod(0o644)
    with h5py.File(path, "a") as file:
        values = file["test"][name]
        values[0] = "other" if name == "sample" else np.logical_not(values[0])
    assert verify(path).digest_matches is False


def test_verify_audits_a_road_file_made_elsewhere(tmp_path):
    data = [(lambda seed=seed: np.random.default_rng(seed).random((8, 8, 4))) for seed in range(3)]
    both = ("L3_SAP000_CS001HBA0", "lightning-solar_storm", data[2])
    groups = {
        "train_data": [("L1_SAP000_CS001HBA0", "", data[0]), ("L2_SAP000_CS001HBA0", "", data[0])],
        "test_data": [("L1_SAP001_CS002HBA0", "", data[1])],
        "anomaly_data/lightning": [both],
        "anomaly_data/solar_storm": [both],
    }
    path = write_road(tmp_path / "road.h5", groups, np.arange(8.0))
    assert run("datasets", "verify", path, succeeds=False).stdout.splitlines() == [
        "samples: 4",
        "digest: the file carries none",
        "duplicates: 1 array held more than once: L1_SAP000_CS001HBA0_road = L2_SAP000_CS001HBA0_road",
        "leakage: 1 observation in more than one split: L1 (train and test)",
    ]


def test_files_that_the_catalogue_does_not_know_are_not_overwritten(labelled, tmp_path):
    labelled.datasets.mkdir()
    for stray in (labelled.datasets / "dataset-v1.h5", tmp_path / "x.examples.png"):
        stray.write_text("precious")
    with pytest.raises(ConflictError, match="examples"):
        build(labelled, SMALL, out=tmp_path / "x.h5")
    assert build(labelled, SMALL).version.title == "dataset-v2"
    assert (labelled.datasets / "dataset-v1.h5").read_text() == "precious"
