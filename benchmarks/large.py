"""Workspaces of any size."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from lofar_curator import Workspace
from lofar_curator.catalogue import labels, samples, sheets
from lofar_curator.demo.simulator import mislabel, simulate_campaign
from lofar_curator.model.labels import Label, Statement
from lofar_curator.model.names import SheetName
from lofar_curator.model.records import ChangeKind
from tests.support import fill

DISTINCT_SHEETS = 8


def make_campaign(path, samples, size, stations=50):
    """Samples of `size` x `size` x 4 that all differ. Of their labels, 8% are wrong."""
    with Workspace.create(path, simulated=True) as workspace:
        campaign = simulate_campaign(
            104, -(-samples // stations), stations=stations, times=size, subbands=size
        )
        for seed, observation in enumerate(campaign):
            observation.truth = mislabel(observation.truth, 0.08, seed)
            fill(workspace, [observation], labelled=True)
    return path


def make_large(path, size):
    """76 stations a sheet, of 256 x 244 x 4. The first sheets have data of their own; a tenth is unlabelled."""
    campaign = simulate_campaign(9, 40, stations=76, times=256, subbands=244)
    with Workspace.create(path, simulated=True) as workspace:
        while len(workspace.samples()) < 76 * DISTINCT_SHEETS:
            if (observation := next(campaign)).band == "HBA":
                fill(
                    workspace,
                    [replace(observation, name=f"L{100_000 + len(workspace.samples()) // 76}")],
                    labelled=True,
                )
        originals = workspace.samples()
        rng = np.random.default_rng(0)
        with workspace.catalogue.edit(workspace.actor, ChangeKind.DATA) as edit:
            for number in range(DISTINCT_SHEETS, -(-size // 76)):
                start = 76 * (number % DISTINCT_SHEETS)
                like, name = originals[start : start + 76], SheetName(f"L{100_000 + number}")
                arrays = {each.station: each.array for each in like}
                sheets.put(
                    edit, sheets.NewSheet(name, arrays, "HBA", like[0].sheet.start + timedelta(hours=number))
                )
                if rng.random() < 0.9:
                    ids = samples.ids_of(edit, map(name.sample, arrays))
                    labels.write(
                        edit,
                        {id_: Statement(Label.of(each.labels)) for id_, each in zip(ids, like, strict=True)},
                    )
    return path
