import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from lofar_curator import Workspace
from tests.scoring.campaign import scored_workspace


@dataclass
class Scored:
    """`planted` has the right label of each sample that was given a wrong one."""

    path: Path
    planted: dict


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    path = tmp_path_factory.mktemp("scored") / "ws"
    return Scored(path, scored_workspace(path))


@pytest.fixture
def scored(campaign, tmp_path):
    """A copy of the scored campaign that a test may change."""
    with Workspace.open(shutil.copytree(campaign.path, tmp_path / "ws")) as workspace:
        yield workspace
