"""One small project, in every format that Label Studio 1.23 exports."""

import json
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest

from lofar_curator import Spectrogram
from lofar_curator.errors import InputError
from lofar_curator.label_files import import_labels, reading
from lofar_curator.model.names import ADDER_SUFFIX
from tests.support import DATA, label_words

EXPECTED = {
    "L785143_SAP000_CS001HBA0": "lightning",
    "L785143_SAP000_CS001HBA1": "data_loss;lightning;scintillation",
    "L785143_SAP000_CS002HBA0": "normal",  # Nothing ticked.
    "L785143_SAP000_CS002HBA1": "normal",  # Ticked and unticked.
    "L785143_SAP000_CS003HBA0": None,  # Skipped.
    "L785143_SAP000_CS003HBA1": None,  # Ticked, then skipped.
    "L785143_SAP000_CS004HBA0": "disputed",  # Two tasks for one picture, with different labels.
    "L785143_SAP000_CS004HBA1": "data_loss",  # The class `empty`.
    "L785143_SAP000_CS005HBA0": "high_noise_elements;oscillating_tile",
    "L785143_SAP000_CS005HBA1": "unknown",
    "L796358_SAP000_SE607HBA": "disputed",
    "L796358_SAP000_UK608HBA": "disputed",  # They agree in part.
    "L796448_SAP000_CS001HBA0": "data_loss;lightning",  # They agree, in another order.
    "L796448_SAP000_CS001HBA1": "solar_storm",  # One skipped it.
    "L796448_SAP000_CS002HBA0": "data_loss",  # Updated.
    "L796448_SAP000_CS002HBA1": "normal",  # Updated to nothing.
    "L788458_SAP000_DE605HBA": "disputed",
    "L788458_SAP000_DE609HBA": "scintillation",  # One annotator twice: the later counts.
    "L788458_SAP000_FR606HBA": None,  # Only a prediction.
    "L788458_SAP000_IE613HBA": None,  # Only an empty prediction.
    "L788458_SAP000_PL610HBA": "normal",  # `other`, against a prediction.
    "L788458_SAP000_PL612HBA": None,
    "L788458_SAP000_RS106HBA": None,  # A draft.
    "L788458_SAP000_RS205HBA": None,  # Deleted.
    "L789264_SAP001_CS101LBA": "solar_storm",
    "L789264_SAP001_CS103LBA": "real_high_noise",  # Not in the project's configuration.
    "L789264_SAP001_CS201LBA": "normal",  # An empty list of choices.
    "L789264_SAP001_CS302LBA": "strong_radio_emitter",  # An uploaded file.
    "L789264_SAP001_CS401LBA": "data_loss;lightning",  # Uploaded twice.
}
FILES = [
    f"{scope}.{kind}" for scope in ("default", "all_tasks") for kind in ("json", "min.json", "csv", "tsv")
]


@pytest.mark.parametrize("name", [*FILES, "zipped"])
def test_every_case_in_every_format(workspace, tmp_path, name):
    for sample in EXPECTED:
        observation, sap, station = sample.split("_")
        workspace.add(observation, station, Spectrogram.from_arrays(np.ones((2, 2))), sap=int(sap[3:]))
    path = tmp_path / "export.csv"
    if name == "zipped":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(DATA / "label-studio" / "all_tasks.json", "project/result.json")
            archive.writestr("__MACOSX/project/._result.json", "")
    else:
        path.write_bytes((DATA / "label-studio" / name).read_bytes())

    report = import_labels(workspace, path, stations="as-named")
    assert (report.complete, report.labels.new_classes) == (True, ["real_high_noise"])
    assert label_words(workspace) == {sample: label for sample, label in EXPECTED.items() if label}
    first, second = workspace.sample("L785143_SAP000_CS001HBA0"), workspace.sample("L796448_SAP000_CS001HBA1")
    assert (first.annotator, second.annotator) == ("annotator 1", "annotator 2")
    assert first.labelled_at == datetime(2023, 1, 2, 7, 20, 28, 962763, UTC)
    assert workspace.sample("L788458_SAP000_DE605HBA").annotator == "annotator 1"
    assert import_labels(workspace, path, stations="as-named").change is None


def test_a_zip_that_unpacks_past_the_limit_is_refused(workspace, tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x.json", "w") as member,
    ):
        for _ in range((reading.MAX_BYTES >> 20) + 1):
            member.write(bytes(1 << 20))
    with pytest.raises(InputError, match="limit"):
        import_labels(workspace, tmp_path / "x.zip")


def test_a_tasks_own_data_are_not_taken_for_choices_and_half_a_task_is_not_imported():
    plot = f"L1_SAP000_CS001HBA0{ADDER_SUFFIX}"
    row = {"image": plot, "band": "HBA", "annotator": 1, "annotation_id": 1}
    flat = reading.parse(
        json.dumps([row | {"id": 1}, row | {"id": 2, "fault": {"choices": ["a", "b"]}}]).encode()
    )
    assert [str(vote.opinion.label) for vote in flat.votes] == ["normal", "a;b"]

    halved = reading.parse(
        json.dumps([{"data": {"image": plot}, "annotations": [{}, {"updated_at": "never"}]}]).encode()
    )
    assert (halved.votes, len(halved.unreadable)) == ([], 1)
