"""A small campaign of plain faults under names that the simulator does not have, with planted mistakes."""

import numpy as np

from lofar_curator import Workspace, scoring
from lofar_curator.demo.simulator import SimulatedObservation
from lofar_curator.model.labels import Label
from tests.support import fill

QUICK = scoring.Training(steps=20)
STATIONS, TIMES, SUBBANDS = 12, 48, 40
STORMY = {1, 4, 7, 9}
MISSED_STORM = "L9"
UNLABELLED = "L11"
NOVELTY = "L11_SAP000_CS005"


def observe(number):
    rng = np.random.default_rng(number)
    power = 1 + 0.01 * rng.standard_normal((STATIONS, TIMES, SUBBANDS, 4))
    power[:, :, rng.integers(SUBBANDS)] += rng.exponential(0.2, (STATIONS, TIMES, 1))
    truth = [set() for _ in range(STATIONS)]
    if number in STORMY:
        power[:10, rng.choice(TIMES, 4, replace=False)] += rng.uniform(0.1, 0.4, (10, 4, 1, 1))
        truth[:10] = [{"flash"} for _ in range(10)]
    power[number % 4, :, rng.integers(SUBBANDS)] = np.nan
    truth[number % 4].add("hole")
    start = rng.integers(5, 25)
    power[6 + number % 4, start : start + 15, :, 0] += rng.uniform(0.1, 0.3)
    truth[6 + number % 4].add("<b>hum</b>")
    if f"L{number}" == UNLABELLED:
        power[5, 32:46, 2:16] += 0.5 * np.sin(np.add.outer(np.arange(14), np.arange(14)) / 2)[..., None] ** 2
    return SimulatedObservation(
        name=f"L{number}",
        band="LBA",
        stations=[f"CS{station:03d}" for station in range(STATIONS)],
        amplitude=(1e6 * power).astype(np.float32),
        flagged=np.zeros(power.shape, bool),
        times=5.1e9 + 10.0 * np.arange(TIMES),
        frequencies=np.linspace(30e6, 70e6, SUBBANDS),
        truth=[frozenset(classes) for classes in truth],
    )


def scored_workspace(path):
    """Returns the right label of each sample that was given a wrong one on its own."""
    wrong = {
        "L0_SAP000_CS000": "normal",
        "L1_SAP000_CS004": "normal",
        "L2_SAP000_CS011": "hole",
        "L3_SAP000_CS009": "flash",
        "L5_SAP000_CS004": "<b>hum</b>",
    }
    observations = [observe(number) for number in range(12)]
    observations[9].truth = [classes - {"flash"} for classes in observations[9].truth]
    with Workspace.create(path) as workspace:
        for name in ("flash", "hole", "<b>hum</b>"):
            workspace.add_class(name)
        fill(workspace, observations[:11], labelled=True)
        fill(workspace, observations[11:])
        right: dict[str, Label] = {name: workspace.sample(name).label for name in wrong}
        for name, label in wrong.items():
            workspace.label(name, label)
        scoring.score(workspace, QUICK)
    return right
