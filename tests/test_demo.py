import csv

import pytest

from lofar_curator import CuratorError, Workspace
from lofar_curator.demo.simulator import CLASSES
from lofar_curator.demo.workspace import TRUTH_FILE, make_demo
from tests.server import Server
from tests.support import label_words


def test_the_demo_has_every_class_a_few_wrong_labels_and_says_that_it_is_simulated(tmp_path):
    make_demo(tmp_path, observations=11)
    rows = list(csv.DictReader((tmp_path / TRUTH_FILE).read_text().splitlines()))
    assert {name for row in rows for name in row["truth"].split(";")} == {"normal", *CLASSES}
    assert 0 < sum(row["labels"] not in ("", row["truth"]) for row in rows) < len(rows) / 8

    with Workspace.open(tmp_path) as workspace:
        assert label_words(workspace) == {row["sample"]: row["labels"] for row in rows if row["labels"]}
        assert {each.sheet.band for each in workspace.samples()} == {"LBA", "HBA"}
        workspace.label(rows[0]["sample"], "unknown")
        with Server(tmp_path, "demo") as server, server.client() as client:
            assert "Simulated data" in client.get("/").text
        assert workspace.sample(rows[0]["sample"]).labels == ["unknown"]


def test_the_demo_does_not_mix_with_real_data(workspace):
    with pytest.raises(CuratorError, match="real data"):
        make_demo(workspace.path)
