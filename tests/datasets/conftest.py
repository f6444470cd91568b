import pytest

from lofar_curator.demo.simulator import simulate_campaign
from tests.support import fill


@pytest.fixture
def labelled(workspace):
    """Ten small observations of eight stations, with their true labels."""
    fill(workspace, simulate_campaign(3, 10, stations=8, times=32, subbands=24), labelled=True)
    return workspace
